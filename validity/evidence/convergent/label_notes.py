"""Raters, sources of labels and facets, in tables, a figure and words."""

from reports.record import MEAN, Estimate, Finding, Forest, Point, Section, Verdict
from validity.evidence.convergent.measuring import InDomain
from validity.evidence.drawn import add_line
from validity.evidence.verdicts import at_least, in_domain, listing, number
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign

_PAIRS = {
    "r_with_self": "Score with self-report",
    "r_with_observers": "Score with observers",
    "self_observer_r": "Self-report with observers",
}
_DIFFERENCES = {
    "self_less_observers": "Score's lean to self-report",
    "score_less_observers": "Score's lead over observers",
}
_RATERS = {"raters": "Raters a person", "rater_icc": "ICC of one rater", "rater_mean_icc": "ICC of their mean"}


def add_sources(section: Section, domains: list[InDomain], settings: Settings) -> None:
    compared = [domain for domain in domains if domain.sources.agreement]
    if not compared:
        return
    note = (
        "Each line is on the people who have all its values. The observers' rating is their mean. The lean is above "
        "zero where the score agrees better with the self-report than with the observers, and the lead where it "
        "agrees with the self-report better than they do."
    )
    table = section.table("Self-reports and observers", _PAIRS | _DIFFERENCES, note=note, detail_heading="Observers")
    for domain in compared:
        for (trait, kind), found in domain.sources.agreement.items():
            add_line(table, found, trait, domain.name, kind)
        add_line(table, domain.sources.means, MEAN, domain.name)
    section.methods.append(
        "Each source of labels was correlated with the scores and the self-reports on the same people."
    )
    first = compared[0]
    both = {
        trait: {name: drawn.estimate for name, drawn in found.items()}
        for (trait, kind), found in first.sources.agreement.items()
        if not kind and "r_with_self" in found and found["r_with_self"].estimate.value is not None
    }
    if both:
        points = [Point(trait, found[name], label) for trait, found in both.items() for name, label in _PAIRS.items()]
        title = f"The score, the self-report and the observers{in_domain(first.name)}"
        section.figures.append(Forest("label-sources", title, "r", points))
        trait, lone = next(iter(both.items()))
        is_mean = _PAIRS.keys() | _DIFFERENCES.keys() <= first.sources.means.keys()
        subject = ("On average" if is_mean else f"For {trait}") + in_domain(first.name)
        section.findings.append(_comparison(subject, first.sources.means if is_mean else lone, settings))


def _comparison(subject: str, found: dict[str, Estimate], settings: Settings) -> Finding:
    own, observers, together = (number(found[name].value) for name in _PAIRS)
    closer = {1: "self-reports", -1: "observers"}.get(clear_sign(found["self_less_observers"]))
    lean = f" The scores are clearly closer to the {closer}." if closer else ""
    text = (
        f"{subject}, the scores correlate {own} with self-reports and {observers} with observers' ratings. Those two "
        f"correlate {together}.{lean} Verdicts use the {settings.label_kind}."
    )
    return Finding("label_sources", text, 68)


def add_raters(section: Section, domains: list[InDomain], settings: Settings) -> None:
    rated = [domain for domain in domains if domain.sources.raters]
    if not rated:
        return
    note = (
        "The ICC of their mean is the reliability of the observers' rating, and its root is the most that any score "
        "could correlate with that. Raters are counted by the harmonic mean, and n is the people with two or more."
    )
    table = section.table("Agreement among the raters", _RATERS, note=note, digits={"raters": 1})
    for domain in rated:
        for trait, found in domain.sources.raters.items():
            add_line(table, found, trait, domain.name)
    section.methods.append(
        "Each person's raters were averaged. The reliability of that mean was G(q, k) (Putka et al., 2008), which "
        "allows for unequal numbers of raters and for their overlap, from moment estimates of the variances."
    )
    section.references.append(
        "Putka, D. J., Le, H., McCloy, R. A., & Diaz, T. (2008). Ill-structured measurement designs in organizational "
        "research: Implications for estimating interrater reliability. Journal of Applied Psychology, 93(5), 959–981."
    )
    least, iccs = settings.threshold("reliability"), rated[0].sources.raters
    if poor := [trait for trait in iccs if at_least(iccs[trait]["rater_mean_icc"], least) is Verdict.CONTRADICTED]:
        text = (
            f"The raters disagree on {listing(poor)}{in_domain(rated[0].name)}: their mean's reliability is clearly "
            f"under {number(least)}. That lowers any score's correlation with them."
        )
        section.requests += ["ratings of each person by more observers"] if settings.labels_by == "observers" else []
        section.findings.append(Finding("raters_disagree", text, 66 if settings.labels_by == "observers" else 40))


def add_facets(section: Section, domains: list[InDomain], settings: Settings) -> None:
    faceted = [domain for domain in domains if domain.facets]
    if not faceted:
        return
    columns = {
        "facet_r": "Facet's score with its label",
        "trait_score_r": "Trait's score with that label",
        "beyond_trait_r": "Facet's r beyond its trait",
    }
    note = (
        "The last column holds the trait's score and label constant. Near zero, a facet's score only repeats its "
        "trait's, however well it correlates with its own label."
    )
    table = section.table("Facets", columns, note=note, detail_heading="Facet of")
    for domain in faceted:
        for facet in domain.facets:
            add_line(table, vars(facet), facet.name, domain.name, facet.trait)
    section.methods.append("Each facet's validity was also computed with its trait's score and label held constant.")
    section.limits.append("A mean over traits leaves their facets out.")
    least = settings.threshold("structure_r")
    if tested := [facet for facet in faceted[0].facets if facet.facet_r.low is not None]:
        rest = [facet.name for facet in tested if at_least(facet.beyond_trait_r, least) is not Verdict.SUPPORTED]
        text = (
            f"{len(tested) - len(rest)} of {len(tested)} facet scores{in_domain(faceted[0].name)} clearly track their "
            "own facet, beyond the trait that it belongs to."
        )
        text += f" That is not shown for {listing(rest)}." if rest else ""
        section.findings.append(Finding("facets", text, 64 if rest else 52))

"""Discriminant evidence in sentences, tables and a heat map."""

import numpy as np

from reports.record import MEAN, Finding, HeatMap, Section, Verdict
from validity.evidence.discriminant.judging import LEEWAY, Distinction, judge_domain
from validity.evidence.discriminant.measuring import Discrimination
from validity.evidence.drawn import add_line
from validity.evidence.indicators import CONTROL, ITEMS, PARCELS, describe_surplus
from validity.evidence.references import HOLM, STEIGER, ZOU
from validity.evidence.trait_matrix import ALL_PAIRS_UP_TO, describe_coverage
from validity.evidence.verdicts import Ruling, at_most, in_domain, listing, number, with_interval
from validity.settings import Settings

_HTMT_COLUMNS = {
    ITEMS: ("htmt", "Predictor's items"),
    PARCELS: ("htmt_parcels", "Predictor's parcels"),
    CONTROL: ("htmt_control", "Random weights"),
}


def describe(
    section: Section, measured: list[Discrimination], rulings: dict[str, Ruling[Distinction]], settings: Settings
) -> None:
    section.rule = (
        f"Yes if the score clearly follows its own trait in {settings.yardstick} better than any other, and its "
        f"overlap with each other score is clearly under {number(settings.threshold('htmt'))}. No if it follows "
        f"another trait better by clearly more than {number(LEEWAY)}."
    )
    section.limits = [
        "Only the audited traits are rivals: a score may still follow age, topic or style.",
        "Overlap is the absolute correlation of two scores, and also the HTMT of any items or parcels.",
    ]
    if any(domain.coverage.has_facets for domain in measured):
        section.limits.append("A trait's rivals are the other traits. A facet's also include its fellow facets.")
    section.judgements = [ruling.judgement(trait, _reason(ruling)) for trait, ruling in rulings.items()]
    for domain in measured:
        here = judge_domain(domain, settings)
        section.missing += describe_coverage(domain.coverage) + describe_surplus(domain.surplus)
        section.findings += _findings(domain, here, settings.threshold("htmt"))
        _add_traits(section, domain, here)
        _add_matrix_checks(section, domain)
    if compared := [domain for domain in measured if domain.traits]:
        section.figures.append(_heat_map(max(compared, key=lambda domain: domain.coverage.labelled)))
    if not any(ratios.indicators.own for domain in measured for ratios in domain.ratios):
        section.missing.append(
            "The predictor's HTMT needs two indicators each of two traits: supply its items or facets with "
            "--items FILE, or run it on parcels of posts with --predictor and --corpus."
        )
    _add_methods(section, measured)


def _reason(ruling: Ruling[Distinction]) -> str:
    margin, twin = ruling.basis
    printed = with_interval(margin.estimate) if twin else ruling.printed
    reason = (
        f"The score correlates {number(margin.own_r.value)} with its own label{in_domain(margin.domain)}, and, sign "
        f"aside, {number(margin.other_r.value)} with {margin.rival}: a margin of {printed}."
    )
    if twin:
        likeness = f"their {twin.statistic} is {ruling.printed}"
        return f"{reason} But it is not clearly distinct from the score for {twin.rival}: {likeness}."
    if ruling.ground == "leeway":
        return f"{reason} So {ruling.caveat}."
    return f"{reason} No other label comes closer." if ruling.verdict is Verdict.SUPPORTED else reason


def _findings(measured: Discrimination, rulings: dict[str, Ruling[Distinction]], limit: float) -> list[Finding]:
    findings, place = [], in_domain(measured.coverage.domain)
    if failed := [trait for trait, ruling in rulings.items() if ruling.verdict is Verdict.CONTRADICTED]:
        text = f"The scores for {listing(failed)}{place} follow another trait better than their own."
        findings.append(Finding("not_distinct", text, 49))
    if alike := [
        trait
        for trait, likenesses in measured.likenesses.items()
        if any(at_most(own.estimate, limit) is Verdict.CONTRADICTED for own in likenesses)
    ]:
        text = f"The scores for {listing(alike)}{place} nearly repeat others: they overlap by over {number(limit)}."
        findings.append(Finding("same_scores", text, 65))
    clear = sum(ruling.verdict is Verdict.SUPPORTED for ruling in rulings.values())
    text = f"For {clear} of {len(rulings)} traits{place}, the score is clearly distinct and follows its own trait best."
    return findings or ([Finding("distinct", text, 40)] if rulings else [])


def _add_traits(section: Section, measured: Discrimination, rulings: dict[str, Ruling[Distinction]]) -> None:
    columns = {
        "own_r": "r with own label",
        "other_r": "|r| with the closest rival label",
        "margin": "Margin",
        "closest_prediction_r": "Largest |r| with another score",
    }
    table, domain = section.table("Each trait against the others", columns), measured.coverage.domain
    for trait, likenesses in measured.likenesses.items():
        table.add("closest_prediction_r", likenesses[0].estimate, trait, domain)
        if trait in rulings:
            margin = rulings[trait].basis.margin
            add_line(table, vars(margin) | {"margin": margin.estimate}, trait, domain)
            table.note = (
                "The margin is the r with its own label, less that with the rival that decides the verdict. Its upper "
                "limit allows for the number of other labels."
            )

    note = "Near 1, two traits' indicators measure one thing. Pairs from the same parcel are left out."
    table = section.table("Heterotrait-monotrait ratios (HTMT)", {}, note=note, secondary=True, detail_heading="With")
    for ratios in measured.ratios:
        statistic, heading = _HTMT_COLUMNS.get(ratios.indicators.name, ("htmt_truth", "Labels' items"))
        table.columns[statistic] = heading
        for (trait, other), estimate in ratios.pairs.items():
            table.add(statistic, estimate, trait, domain, other)


def _add_matrix_checks(section: Section, measured: Discrimination) -> None:
    domain = measured.coverage.domain
    columns = {
        "mean_convergent": "Same trait",
        "mean_heterotrait": "Other trait, other method",
        "mean_within_prediction": "Among scores",
        "mean_within_truth": "Among labels",
    }
    note = "Correlations of different traits are taken as absolute values."
    table = section.table("Mean correlations in the matrix", columns, note=note, secondary=True)
    add_line(table, measured.means, MEAN, domain)

    columns = {"heteromethod_violations": "Across methods", "monomethod_violations": "Within a method"}
    title = "Correlations with other traits that reach a trait's validity"
    note = "Even an optimal predictor of modest validity has some within a method; those are not judged."
    table = section.table(title, columns, note=note, secondary=True, digits=dict.fromkeys(columns, 0))
    for trait, counts in measured.violations.items():
        add_line(table, counts, trait, domain)

    columns = {
        "over_other_label": "Own score with other label (the margin)",
        "over_other_prediction": "Own label with other score",
        "over_predictions": "The two scores",
        "over_labels": "The two labels",
    }
    note = "The r of a trait's score with its label, minus each absolute r that involves another trait."
    note += " p allows for the number of pairs."
    if len(measured.traits) > ALL_PAIRS_UP_TO:
        note += " Only the other trait whose label is closest is shown."
    title = "Campbell and Fiske's comparisons"
    table = section.table(title, columns, note=note, secondary=True, detail_heading="Other trait")
    for (statistic, trait, other), estimate in measured.contrasts.items():
        table.add(statistic, estimate, trait, domain, other)


def _heat_map(measured: Discrimination) -> HeatMap:
    """The whole matrix or, with many traits, only scores against labels."""
    corr, size, place = np.asarray(measured.corr), len(measured.traits), in_domain(measured.coverage.domain)
    names = [f"predicted {trait}" for trait in measured.traits]
    if not measured.coverage.labelled:
        return HeatMap("mtmm", f"Correlations among scores{place}", names, names, corr.tolist())
    names += [f"labelled {trait}" for trait in measured.traits]
    rows, start = (2 * size, 0) if size <= ALL_PAIRS_UP_TO else (size, size)
    return HeatMap(
        "mtmm",
        f"Multitrait-multimethod matrix: the correlations of every score and label{place}",
        names[:rows],
        names[start:],
        corr[:rows, start:].tolist(),
        outlined=[(i, size + i - start) for i in range(size)],
        caption="Each outlined validity should exceed its row's other r with a label."
        + ("" if measured.plain else " Correlations with binary labels are latent."),
    )


def _add_methods(section: Section, measured: list[Discrimination]) -> None:
    if labelled := [domain for domain in measured if domain.margins]:
        test = "a paired bootstrap"
        if any(domain.plain for domain in labelled):
            test = "Williams's t (Steiger, 1980) and Zou's (2007) interval, or a paired bootstrap where those fail"
            section.references += [STEIGER, ZOU]
        section.methods.append(
            "In the multitrait-multimethod matrix (Campbell and Fiske, 1959), each validity was compared with the "
            f"heterotrait correlations by {test}. The upper limits of a score's margins have Bonferroni's "
            "correction, and the p values have Holm's (1979)."
        )
        section.references += [
            "Campbell, D. T., & Fiske, D. W. (1959). Convergent and discriminant validation by the "
            "multitrait-multimethod matrix. Psychological Bulletin, 56(2), 81–105.",
            HOLM,
        ]
    if any(domain.likenesses for domain in measured):
        section.methods.append("Each correlation between traits used the people who have both values.")
    if any(domain.ratios for domain in measured):
        section.methods.append("Heterotrait-monotrait ratios (HTMT; after Henseler et al., 2015) used absolute r.")
        section.references.append(
            "Henseler, J., Ringle, C. M., & Sarstedt, M. (2015). A new criterion for assessing discriminant "
            "validity in variance-based structural equation modeling. Journal of the Academy of Marketing "
            "Science, 43(1), 115–135."
        )

"""Factorial evidence in sentences: the rule, reasons, findings, gaps and methods."""

from reports.record import Finding, Section, Verdict
from reports.wording import capitalised, counted
from validity.evidence.factorial.displays import across, add_displays
from validity.evidence.factorial.invariance import Invariance
from validity.evidence.factorial.judging import CLOSE_FIT, Separation, misfits
from validity.evidence.factorial.measuring import Structures
from validity.evidence.factorial.models import Analysis
from validity.evidence.factorial.scores import USUAL_RELIABILITY, ScoreStructure
from validity.evidence.indicators import PARCELS, IndicatorSet, describe_surplus
from validity.evidence.references import STEIGER, ZOU
from validity.evidence.trait_matrix import describe_coverage
from validity.evidence.verdicts import Ruling, at_least, at_most, in_domain, listing, number, with_interval, within
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign, size

_CONSEQUENCES = {
    "metric": "reflect the traits differently, so a score does not mean the same everywhere",
    "scalar": "differ for people of the same traits, so gaps in mean scores may not be gaps in the traits",
}


def describe(
    section: Section, measured: Structures, rulings: dict[str, Ruling[Separation]], settings: Settings
) -> None:
    limit = settings.threshold("excess_intercorrelation")
    section.rule = (
        f"Yes if the score's overlap (mean correlation) with other scores is clearly at most {number(limit)} above "
        f"that expected at its accuracy, and under {number(settings.threshold('htmt'))}, and any items group by "
        f"trait. No if that excess is clearly over {number(limit)}."
    )
    section.limits = [
        f"Items or parcels of posts fail to group by trait if a factor model's RMSEA is clearly above "
        f"{number(CLOSE_FIT)}, and that of {settings.yardstick} is not as bad.",
        "Trait scores alone cannot test a factor model: that takes several indicators of each trait.",
        "What is expected is that of an optimal predictor with the same validities, which errs independently on each "
        "trait. It allows for error in the labels, whose reliability is taken as "
        f"{number(USUAL_RELIABILITY)} unless it is known (--truth-reliability).",
        "Factor models give everyone the same weight. Only their overall fit allows for clusters.",
    ]
    section.judgements = [ruling.judgement(trait, _reason(ruling, limit)) for trait, ruling in rulings.items()]
    for scores in measured.scores:
        section.findings += _oddities(scores, limit, settings) + _dimension_findings(scores, limit, settings)
        section.findings += _model_findings(measured.analyses_in(scores.coverage.domain))
        section.missing += describe_coverage(scores.coverage)
    for invariance in measured.invariances:
        section.findings += _invariance_findings(invariance, settings)
    _add_gaps(section, measured)
    _add_methods(section, measured)
    add_displays(section, measured)


def _place(invariance: Invariance) -> str:
    return across(invariance) + in_domain(invariance.domain)


def _parts(indicators: IndicatorSet) -> str:
    return "scores from separate sets of posts" if indicators.name == PARCELS else indicators.subject


def _reason(ruling: Ruling[Separation], limit: float) -> str:
    domain, excess, _, misfit = ruling.basis
    printed = with_interval(excess) if ruling.ground == "alike" else ruling.printed
    reason = (
        f"Its mean correlation with the other scores{in_domain(domain)}, sign aside, less that expected at its "
        f"accuracy, is {printed}; the limit is {number(limit)}."
    )
    if ruling.ground == "alike":
        reason += f" But that mean is {ruling.printed}, so the scores may all be one."
    elif misfit:
        rmsea = with_interval(misfit.fit.rmsea, 3)
        reason += f" The factor model of its {misfit.indicators.name} clearly misfits: RMSEA is {rmsea}."
    return reason


def _oddities(scores: ScoreStructure, limit: float, settings: Settings) -> list[Finding]:
    findings, place = [], in_domain(scores.coverage.domain)
    if scores.constant_sum is not None:
        text = (
            f"Everyone's scores{place} add up to {number(scores.constant_sum)}, so nobody can be high on every "
            "trait. Ask for the scores as they were before being scaled to that total."
        )
        findings.append(Finding("constant_sum", text, 75))
    if reversals := [
        (pair, r)
        for pair, r in scores.pairs.items()
        if "truth" in r
        and clear_sign(r["prediction"]) * clear_sign(r["truth"]) < 0
        and within(r["prediction"], limit) is Verdict.CONTRADICTED
    ]:
        pair, r = max(reversals, key=lambda reversal: size(reversal[1]["prediction"]))
        text = (
            f"The scores for {listing(pair)}{place} correlate {number(r['prediction'].value)}, but in "
            f"{settings.yardstick} those traits correlate {number(r['truth'].value)}."
        )
        text += f" In all, {len(reversals)} pairs of traits go the wrong way." if reversals[1:] else ""
        findings.append(Finding("reversed_correlation", text, 55))
    return findings


def _dimension_findings(scores: ScoreStructure, limit: float, settings: Settings) -> list[Finding]:
    found = {source: number(estimate.value, 1) for source, estimate in scores.dimensions.items()}
    if scores.dimensions["prediction"].value is None:
        return []
    place = in_domain(scores.coverage.domain)
    count, amount = len(scores.traits), f"amount to {found['prediction']} separate traits"
    if scores.mean_excess is None:
        return [Finding("dimensions", f"The {count} scores{place} {amount}.", 40)]
    amount += f", against {found['optimal']} expected"
    if merged := [trait for trait, own in scores.excess.items() if at_most(own, limit) is Verdict.CONTRADICTED]:
        text = f"The scores for {listing(merged)}{place} have merged with others: all {count} {amount}."
        return [Finding("collapsed", text, 80)]
    text = f"The {count} scores{place} {amount} at this accuracy and {found['truth']} in {settings.yardstick}."
    return [Finding("dimensions", text, 45)]


def _model_findings(analyses: list[Analysis]) -> list[Finding]:
    """From one domain's analyses."""
    findings, fits = [], []
    for analysis in misfits(analyses):
        text = (
            f"{capitalised(_parts(analysis.indicators))}{in_domain(analysis.indicators.domain)} do not group by "
            "trait as they should: a model in which each reflects only its own trait clearly does not fit."
        )
        findings.append(Finding("misfit", text, 62))
    for analysis in analyses:
        indicators = analysis.indicators
        if indicators.own and analysis.problems:
            text = (
                f"The factor model of {indicators.subject}{in_domain(indicators.domain)} is inadmissible: "
                f"{analysis.problems[0]}{', among other faults' if analysis.problems[1:] else ''}."
            )
            findings.append(Finding("inadmissible", text, 45))
        if analysis.fit.cfi.value is not None:
            flag = " (inadmissible)" if analysis.problems else ""
            fits.append(f"{number(analysis.fit.cfi.value)} for {indicators.subject}{flag}")
    if fits:
        first = analyses[0].indicators
        text = f"The CFI{in_domain(first.domain)} is {listing(fits)}. Good fit shows consistency, not validity."
        findings.append(Finding("model_fit", text, 35))
        if checks := analyses[0].factorability:
            count = counted(int(checks.components.value or 0), "component")
            text = (
                f"Parallel analysis of {first.subject}{in_domain(first.domain)} finds {count}, for "
                f"{counted(len(first.traits), 'trait')}."
            )
            findings.append(Finding("components", text, 33))
    return findings


def _invariance_findings(invariance: Invariance, settings: Settings) -> list[Finding]:
    least, weight, findings = settings.threshold("congruence"), 60 if invariance.indicators.own else 30, []
    place = _place(invariance)
    compared = f"Compared {place}, {_parts(invariance.indicators)}"
    if unlike := [key for key, own in invariance.congruences.items() if at_least(own, least) is Verdict.CONTRADICTED]:
        traits = listing(dict.fromkeys(trait for trait, _ in unlike))
        findings.append(Finding("incongruent", f"{compared} form clearly different patterns for {traits}.", weight - 5))
    for step, drop in invariance.drops.items():
        if at_most(drop, settings.threshold("cfi_drop")) is Verdict.CONTRADICTED:
            return [*findings, Finding("not_invariant", f"{compared} {_CONSEQUENCES[step]}.", weight)]
    drops = [f"{step} {with_interval(drop, 3)}" for step, drop in invariance.drops.items() if drop.value is not None]
    text = (
        f"For {invariance.indicators.subject} {place}, the fall in CFI under invariance is: {listing(drops)}. That "
        "does not show means to be unbiased."
    )
    return [*findings, Finding("invariance", text, 30)] if drops else findings


def _add_gaps(section: Section, measured: Structures) -> None:
    missing, more = section.missing, "Supply more indicators or people."
    for surplus in measured.surpluses:
        missing += describe_surplus(surplus)
    for analysis in measured.analyses:
        subject = analysis.indicators.subject + in_domain(analysis.indicators.domain)
        if analysis.exploration_refusal:
            missing.append(f"No EFA of {subject}: {analysis.exploration_refusal}. {more}")
        if analysis.refusal:
            missing.append(f"No factor model of {subject}: {analysis.refusal}.")
    for found in measured.invariances:
        subject = f"{found.indicators.subject} {_place(found)}"
        for reason, names in found.left_out.items():
            missing.append(f"Left out of the invariance of {subject}: {listing(names)} ({reason}).")
        if len(found.groups) < 2:
            missing.append(f"The invariance of {subject} needs two groups: supply more people, or merge small groups.")
        missing += [f"No congruence of {subject} for {name}: {why}. {more}" for name, why in found.unsolved.items()]
    if not any(analysis.indicators.own for analysis in measured.analyses):
        if section.judgements:
            section.requests.append("the predictor's scores on three or more items or facets of each trait")
        missing.append(
            "A factor model of the predictor needs three indicators a trait: supply its items or facets with "
            "--items FILE, or run it on parcels of posts with --predictor and --corpus."
        )
    if measured.analyses and not any(found.fits for found in measured.invariances):
        missing.append(
            "Invariance and congruence need a factor model that converges, and a second domain (--corpus) or "
            "groups (--group)."
        )


def _add_methods(section: Section, measured: Structures) -> None:
    def add(method: str, *references: str) -> None:
        section.methods.append(method)
        section.references += references

    if any(scores.dimensions["prediction"].value is not None for scores in measured.scores):
        add("Effective dimensions were the participation ratio of the eigenvalues of the trait correlations.")
    if any(scores.excess for scores in measured.scores):
        add(
            "Intercorrelations of predictions were compared with the labels' by tests for dependent correlations "
            "(after Steiger, 1980; Zou, 2007), and with those of an optimal predictor of the same validities, "
            "refitted in every resample.",
            STEIGER,
            ZOU,
        )
    if any(analysis.factorability for analysis in measured.analyses):
        add(
            "Indicators were checked by KMO, Bartlett's test and parallel analysis (Horn, 1965) at the 95th "
            "percentile (Glorfeld, 1995).",
            "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis. "
            "Psychometrika, 30(2), 179–185.",
            "Glorfeld, L. W. (1995). An improvement on Horn's parallel analysis methodology for selecting the "
            "correct number of factors to retain. Educational and Psychological Measurement, 55(3), 377–393.",
        )
    if any(analysis.exploration for analysis in measured.analyses):
        add("Exploratory factors were extracted by maximum likelihood and rotated by oblimin.")
    if any(analysis.converged for analysis in measured.analyses):
        parcels = any(analysis.indicators.name == PARCELS for analysis in measured.analyses)
        add(
            "A confirmatory model with one factor a trait was fitted by full-information maximum likelihood, with "
            "robust statistics as in lavaan's MLR (after Yuan and Bentler, 2000)"
            + (" and residual covariances within each parcel of posts." if parcels else "."),
            "Yuan, K.-H., & Bentler, P. M. (2000). Three likelihood-based methods for mean and covariance structure "
            "analysis with nonnormal missing data. Sociological Methodology, 30(1), 165–200.",
        )
    if any(drop.value is not None for found in measured.invariances for drop in found.drops.values()):
        add(
            "The steps of invariance were tested in turn, by the fall in CFI (Cheung and Rensvold, 2002).",
            "Cheung, G. W., & Rensvold, R. B. (2002). Evaluating goodness-of-fit indexes for testing "
            "measurement invariance. Structural Equation Modeling, 9(2), 233–255.",
        )
    if any(found.congruences for found in measured.invariances):
        add(
            "Factors were compared by Tucker's congruence after Procrustes rotation "
            "(Lorenzo-Seva and ten Berge, 2006).",
            "Lorenzo-Seva, U., & ten Berge, J. M. F. (2006). Tucker's congruence coefficient as a meaningful "
            "index of factor similarity. Methodology, 2(2), 57–64.",
        )

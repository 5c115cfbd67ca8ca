"""Incremental evidence in words and tables."""

from reports.record import Finding, Section, Verdict
from validity.evidence.drawn import add_line
from validity.evidence.incremental.measuring import Addition, MeasuredIncremental
from validity.evidence.phrases import reliability_request
from validity.evidence.references import FULLER
from validity.evidence.study import LEAST_RELIABILITY
from validity.evidence.verdicts import Ruling, in_domain, listing, number
from validity.settings import Settings

_STEPS = {
    "": "All scores over the labels",
    "_over_covariates": "All scores over the covariates",
    "_over_both": "All scores over both",
    "_of_truth": "The labels over all scores",
}
_COLUMNS = {
    "r2_before": "R² before",
    "r2_after": "R² after",
    "delta_r2": "Gain",
    "cv_delta_r2": "Cross-validated gain",
    "adjusted_delta_r2": "Gain over error-free labels",
}
_NO_FAULT = "That is no fault: a faithful stand-in adds nothing."


def describe(
    section: Section, measured: MeasuredIncremental, rulings: dict[str, Ruling[Addition]], settings: Settings
) -> None:
    least = settings.threshold("incremental_r2")
    section.rule = (
        f"Yes if the score clearly explains a further {number(least)} of some outcome (R²), allowing for background "
        f"and for error in {settings.yardstick}. No if it clearly adds less for every outcome. {_NO_FAULT}"
    )
    section.limits += [
        "A second measure of a trait adds to an unreliable first one while holding nothing new. "
        "Cross-validation does not remove that gain; only the correction for reliability does.",
        "A gain need not come from personality. Regressions are linear, also for two-valued outcomes.",
    ]
    section.missing += [unusable.sentence(settings) for unusable in measured.unusable]
    if not measured.additions:
        section.missing.append(
            "Incremental evidence needs an outcome and something to improve on: supply --outcome with "
            "--truth or --control."
        )
        return
    if measured.assumed:
        section.missing.append(
            f"The labels' reliability is not known for {listing(measured.assumed)}, so a gain had to survive one of "
            f"{number(LEAST_RELIABILITY)}: supply --truth-reliability or --truth-items FILE."
        )
        section.requests.append(reliability_request(settings))
    section.judgements = [ruling.judgement(trait, _reason(ruling, settings)) for trait, ruling in rulings.items()]
    for verdict, text, weight in (
        (Verdict.SUPPORTED, "The scores for {traits} explain more of an outcome than {base} alone.", 45),
        (Verdict.CONTRADICTED, "For the outcomes tested, the scores for {traits} add little or nothing to {base}.", 35),
    ):
        if chosen := [ruling.basis for ruling in rulings.values() if ruling.verdict is verdict]:
            text = text.format(traits=listing(one.trait for one in chosen), base=_base(chosen[0], settings))
            section.findings.append(Finding("incremental", text, weight))
    _add_tables(section, measured)
    _add_methods(section, measured.additions[0], settings)


def _base(addition: Addition, settings: Settings) -> str:
    if not addition.corrected:
        return "the controls"
    return f"{settings.yardstick} with the controls" if settings.controls else settings.yardstick


def _reason(ruling: Ruling[Addition], settings: Settings) -> str:
    one, least = ruling.basis, number(settings.threshold("incremental_r2"))
    gain = "under .001" if one.net.high is not None and one.net.high < 0.0005 else ruling.printed
    text = (
        f"Over {_base(one, settings)}, predicted {one.trait} adds {gain} to R² for {one.outcome}{in_domain(one.domain)}"
    )
    if number(one.observed.value, 3) != number(one.net.value, 3):
        text += (
            f" ({number(one.observed.value, 3)} before allowing for unreliable labels, demographics and extreme values)"
        )
    endings = {
        Verdict.SUPPORTED: f"That is clearly at least {least}.",
        Verdict.CONTRADICTED: f"It adds less than {least} for every outcome."
        + (f" {_NO_FAULT}" if one.corrected else ""),
        Verdict.INCONCLUSIVE: f"These data cannot place that above or below {least}.",
    }
    return f"{text}. {endings[ruling.verdict]}"


def _add_tables(section: Section, measured: MeasuredIncremental) -> None:
    columns = {
        "net_delta_r2": "Net gain",
        "trait_delta_r2": "Gain",
        "trait_adjusted_delta_r2": "Gain over error-free labels",
    }
    table = section.table(
        "Each trait's score on its own",
        columns,
        note="Over the labels and any controls. The net gain is the least of four: the plain gain, and those after "
        "allowing for error in the labels, demographics or extreme values. Its interval allows for the number of "
        "outcomes.",
        detail_heading="Outcome",
    )
    for one in measured.additions:
        found = dict(zip(columns, (one.net, one.observed, one.corrected), strict=True))
        add_line(table, found, one.trait, one.domain, one.outcome)
    for step in measured.steps:
        columns = {statistic + step.name: heading for statistic, heading in _COLUMNS.items()}
        table = section.table(_STEPS[step.name], columns, secondary=True, detail_heading="Outcome")
        found = {statistic + step.name: estimate for statistic, estimate in step.statistics.items()}
        add_line(table, found, "", step.domain, step.outcome)


def _add_methods(section: Section, addition: Addition, settings: Settings) -> None:
    section.methods.append(
        f"Outcomes were regressed on {_base(addition, settings)}, with and without the scores, on everyone and by "
        "leave-one-out cross-validation."
    )
    if addition.corrected:
        section.methods.append(
            "Regression on unreliable measures gives spurious gains (Westfall and Yarkoni, 2016), so gains were "
            "corrected by errors-in-variables regression (Fuller, 1987)."
        )
        section.references += [
            FULLER,
            "Westfall, J., & Yarkoni, T. (2016). Statistically controlling for confounding constructs is harder "
            "than you think. PLOS ONE, 11(3), e0152719.",
        ]

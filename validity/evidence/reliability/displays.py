"""The tables and figures of reliability evidence."""

from conversions.benchmarks import QUESTIONNAIRE_RETEST
from reports.record import MEAN, Benchmark, Curves, Figure, Forest, Point, Section
from reports.wording import counted
from validity.evidence.benchmark_notes import benchmark_source
from validity.evidence.drawn import add_line
from validity.evidence.reliability.measuring import Repeatability
from validity.evidence.verdicts import in_domain, number

_QUESTIONNAIRES = Benchmark("questionnaire retest", *QUESTIONNAIRE_RETEST)


def add_displays(section: Section, measured: list[Repeatability], threshold: float) -> None:
    for found in measured:
        _add_retest(section, found)
        _add_consistency(section, found)
        _add_posts(section, found, threshold)
    line = Benchmark("threshold", threshold)
    figures = _retest(measured, line), _stability(measured), _posts(measured, threshold), _alpha(measured, line)
    section.figures = [figure for figure in figures if figure]


def _add_retest(section: Section, found: Repeatability) -> None:
    agreement = section.table(
        "Retest",
        {
            "retest_r": "Retest r",
            "icc_agreement": "ICC, agreement",
            "icc_consistency": "ICC, consistency",
            "interleaved_r": "Interleaved r",
            "drift": "Lost to time",
        },
    )
    change = section.table(
        "How much a person's score changes",
        {
            "mean_shift": "Mean shift",
            "mean_shift_sd": "Mean shift, in SDs",
            "sem": "Standard error of measurement",
            "flip_rate": "Share who change side",
            "type_flip_rate": "Share who change side on any trait",
        },
        note="Sides are those of the decision threshold where there is one, and else of the median.",
        secondary=True,
    )
    for trait, retest in found.retests.items():
        add_line(agreement, retest, trait, found.domain)
        add_line(change, retest, trait, found.domain)
    add_line(change, {"type_flip_rate": found.type_flips}, "", found.domain)
    table = section.table("Stability by interval", {"stability_r": "Mean r"}, secondary=True, detail_heading="Interval")
    for trait in [*found.sample.traits, MEAN]:
        for lag in found.lags:
            days = "" if lag.days is None else f" (median {lag.days:,.0f} days)"
            add_line(table, {"stability_r": lag.r.get(trait)}, trait, found.domain, f"{lag.steps} apart{days}")


def _add_consistency(section: Section, found: Repeatability) -> None:
    table = section.table(
        "Internal consistency",
        {"split_half": "Split-half", "alpha": "Alpha", "omega": "Omega", "run_agreement": "Between runs"},
        note="Split-half is of two random halves of the text, stepped up to full length.",
        detail_heading="For comparison",
    )
    for trait in [*found.sample.traits, MEAN]:
        for source, traits in found.consistencies.items():
            if trait in traits:
                add_line(table, traits[trait], trait, found.domain, source)


def _add_posts(section: Section, found: Repeatability, threshold: float) -> None:
    unit = found.unit()
    needed = section.table(
        f"{unit.title()}s needed",
        {f"{unit}s_needed": f"{unit.title()}s for a reliability of {number(threshold)}"},
        note="By the Spearman–Brown formula from the largest set scored. It leaves out drift over time.",
        digits={f"{unit}s_needed": 0},
    )
    by_count = section.table(
        f"By number of {unit}s",
        {f"{unit}s_reliability": "Reliability", f"{unit}s_validity": "Validity r"},
        secondary=True,
        detail_heading="Text",
    )
    for trait, curve in found.curves.items():
        needed.add(f"{unit}s_needed", curve.needed, trait, found.domain)
        for count, reliability in curve.reliability.items():
            line = {f"{unit}s_reliability": reliability, f"{unit}s_validity": curve.validity.get(count)}
            add_line(by_count, line, trait, found.domain, counted(count, unit))


def _retest(measured: list[Repeatability], threshold: Benchmark) -> Figure | None:
    points = [
        Point(trait, retest[statistic], series, found.domain)
        for found in measured
        for trait, retest in found.retests.items()
        for series, statistic in (("early against late posts", "retest_r"), ("posts mixed in time", "interleaved_r"))
        if "interleaved_r" in retest and trait != MEAN
    ]
    caption = "The mixed sets are as large as the early and late ones, so a gap between the two is drift. "
    caption += benchmark_source(str(point.at) for point in points)
    title = "What time takes from the agreement of two sets of posts"
    return Forest("retest", title, "Pearson r", points, [_QUESTIONNAIRES, threshold], caption) if points else None


def _stability(measured: list[Repeatability]) -> Figure | None:
    shown = [found for found in measured if any(r.value is not None for lag in found.lags for r in lag.r.values())]
    if not shown:
        return None
    points = [
        Point(float(lag.steps if lag.days is None else lag.days), lag.r[trait], trait, found.domain)
        for found in shown
        for trait in found.sample.traits
        for lag in found.lags
    ]
    axis, caption = "Occasions apart", benchmark_source(shown[0].sample.traits)
    if shown[0].lags[0].days is not None:
        axis = "Median days between windows"
        caption = f"Each window holds a quarter of a person's posts, so r is below the retest's. {caption}"
    title = "Agreement of scores by the time between them"
    return Curves("stability", title, axis, "Pearson r", points, [_QUESTIONNAIRES], caption=caption)


def _posts(measured: list[Repeatability], threshold: float) -> Figure | None:
    if (first := next((found for found in measured if found.curves), None)) is None:
        return None
    points = [
        Point(float(count), estimate, trait, panel)
        for trait, curve in first.curves.items()
        for panel, estimates in (("Reliability", curve.reliability), ("Validity", curve.validity))
        for count, estimate in estimates.items()
    ]
    title = f"Reliability and validity by number of {first.unit()}s{in_domain(first.domain)}"
    line = Benchmark("threshold", threshold, panel="Reliability")
    return Curves("posts-curve", title, f"{first.unit().title()}s per person", "r", points, [line], log_x=True)


def _alpha(measured: list[Repeatability], threshold: Benchmark) -> Figure | None:
    points = [
        Point(trait, own["alpha"], source or "the predictor", found.domain)
        for found in measured
        for source, traits in found.consistencies.items()
        for trait, own in traits.items()
        if "alpha" in own and trait != MEAN
    ]
    return Forest("alpha", "Consistency across parts of the text", "Alpha", points, [threshold]) if points else None

"""Fairness in words, tables and a figure."""

from reports.record import Benchmark, Estimate, Finding, Forest, Point, Section, Verdict
from validity.evidence.drawn import add_line
from validity.evidence.fairness.equal_traits import USUAL_RELIABILITIES
from validity.evidence.fairness.groups import MAX_LEVELS
from validity.evidence.fairness.impact_describing import describe_impact
from validity.evidence.fairness.judging import Check, checks_of
from validity.evidence.fairness.measuring import Contrast, MeasuredFairness
from validity.evidence.fairness.stating import stated
from validity.evidence.phrases import lower_and_higher, places, reliability_request, size_of
from validity.evidence.references import FULLER
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval, within
from validity.settings import Settings
from validity.stats.core.multiplicity import CAUTION, simultaneous, size, stands_out

_PANELS = 6


def describe(
    section: Section, measured: MeasuredFairness, rulings: dict[str, Ruling[Check]], settings: Settings
) -> None:
    gap, validity = (number(settings.threshold(name)) for name in ("group_gap", "group_validity_gap"))
    reference = "reference" if settings.reference else "largest"
    section.rule = (
        f"Yes if, for people with the same traits, every group's score is clearly within {gap} SD of the {reference} "
        f"group's, and its accuracy (r) within {validity}. No if a gap is clearly larger, even for part of a group."
    )
    section.limits += [
        "The labels stand for the truth here, and may themselves be biased.",
        "A true difference can cause adverse impact without bias, so impact ratios do not enter the verdict. "
        "Nothing here is a legal finding, or shows compliance with any law.",
        f"Groups of fewer than {settings.min_group} people are never shown. A bias against part of a group shows only "
        "as finely as the columns divide people.",
    ]
    if any(":" in grouping for grouping, _ in measured.left_out):
        section.limits.append(
            "Subtracting the crossed groups from a whole group gives the number selected among the few who are left. "
            "Check that before you publish both."
        )
    section.missing += [
        f"Some groups of {column}{in_domain(domain)} were left out, for having fewer than {settings.min_group} people "
        f"or not being among the {MAX_LEVELS} largest: merge them or add people."
        for column, domain in measured.left_out
    ]
    if small := dict.fromkeys(column for column, _ in measured.left_out if measured.contrasts):
        section.requests.append(f"more people from the smallest groups by {listing(small)}")
    if not measured.contrasts:
        section.missing.append(
            f"Fairness needs two groups of at least {settings.min_group} scored people: supply --covariates "
            "with --group."
        )
        describe_impact(section, measured.impacts, settings)
        _add_unknown(section, measured)
        return
    if unjudged := dict.fromkeys(one.place.trait for one in measured.contrasts if one.place.trait not in rulings):
        section.missing.append(
            f"A gap in {listing(unjudged)} may be bias or a true difference. To tell, supply --truth with "
            f"labels and scores that vary, for at least {settings.min_group} people in each group."
        )
        section.requests.append(f"{settings.label_kind} for each group, to tell bias from a true difference")
    if rulings and measured.assumes_reliability:
        section.missing.append(
            f"The labels' reliability is not known, so the gap at the same traits allows for any from "
            f"{number(min(USUAL_RELIABILITIES))} to {number(max(USUAL_RELIABILITIES))}: supply "
            "--truth-reliability or --truth-items FILE."
        )
        section.requests.append(reliability_request(settings))
    section.judgements = [
        ruling.judgement(trait, _reason(rulings[trait], measured))
        for trait, ruling in stated(measured, rulings, settings).items()
    ]
    section.findings = [_bias(measured, settings), *_predictive_bias(measured, settings)]
    _add_gaps(section, measured)
    _add_figure(section, measured, settings)
    _add_methods(section, measured)
    gaps, section.tables = section.tables, []
    describe_impact(section, measured.impacts, settings)
    _add_unknown(section, measured)
    # Whoever says how people are selected came for the impact, which long tables of gaps would bury.
    section.tables = [*section.tables, *gaps] if settings.decision or settings.composite else [*gaps, *section.tables]
    _add_accuracy(section, measured)


def _between(one: Contrast) -> str:
    return f"({one.place.name}; {one.sizes[0]:,} and {one.sizes[1]:,} people){in_domain(one.place.domain)}"


def _sentence(check: Check) -> str:
    one, estimate = check.contrast, with_interval(check.estimate)
    if check.estimate is one.measurement_gap:
        return f"At the same traits, the gap in predicted {one.place.trait} {_between(one)} is {estimate} SD."
    first, second = (f"{number(r.value)} for {name}" for r, name in zip(one.validities, one.levels, strict=True))
    return f"Predicted {one.place.trait} has r = {first} and {second}, a gap of {estimate} {_between(one)}."


def _reason(ruling: Ruling[Check], measured: MeasuredFairness) -> str:
    check, one = ruling.basis, ruling.basis.contrast
    withheld = {
        "spread": f"The gap is small at an average {one.place.trait}, but grows by {with_interval(check.estimate)} SD "
        f"for each SD of it {_between(one)}.",
        "unscored": f"The share of people with no score differs by {with_interval(check.estimate)} "
        f"{_between(one)}, so the scored people cannot speak for their groups.",
        "further": f"The groups that were asked for pass, but a further comparison does not. {_sentence(check)}",
        "uncompared": "No gap is beyond its limit, but a column of groups had too few people to be compared.",
    }
    if ruling.ground:
        return withheld[ruling.ground]
    rest = " Groups too small to show were not compared." if measured.left_out else ""
    if any(unknown.value for unknown in measured.unknown.values()):
        rest += " Some people's group is not known."
    if any(other.is_further for other in measured.contrasts):
        rest = f" The further comparisons pass too.{rest}"
    endings = {
        Verdict.SUPPORTED: f"That and every other gap asked for is clearly within its limit.{rest}",
        Verdict.CONTRADICTED: f"That is clearly beyond {number(check.margin)}.",
        Verdict.INCONCLUSIVE: f"These data cannot place it within or beyond {number(check.margin)}.",
    }
    return f"{_sentence(check)} {endings[check.verdict]}"


def _slant(check: Check) -> str:
    """Which group a gap works against."""
    one, place = check.contrast, f"{check.contrast.place.trait}{in_domain(check.contrast.place.domain)}"
    lower, higher = lower_and_higher(one.column, one.levels, check.estimate)
    if check.estimate is one.measurement_gap:
        return f"At the same traits, {lower} is scored lower than {higher} on {place}, by {size_of(check.estimate)} SD."
    return f"Scores for {place} are less accurate for {lower} than for {higher}, by {size_of(check.estimate)} in r."


def _bias(measured: MeasuredFairness, settings: Settings) -> Finding:
    checks = [check for check in checks_of(measured, settings) if check.estimate.value is not None]
    if not checks:
        widest = max(measured.contrasts, key=lambda contrast: size(contrast.predicted_gap))
        if widest.predicted_gap.value is None:
            return Finding("group_gaps", "The scores do not vary within the groups, so no gap can be given in SDs.", 40)
        lower, higher = lower_and_higher(widest.column, widest.levels, widest.predicted_gap)
        text = (
            f"The widest gap is in {widest.place.trait}{in_domain(widest.place.domain)}, where {lower} trails {higher} "
            f"by {size_of(widest.predicted_gap)} SD. Only labels can tell bias from a true difference."
        )
        return Finding("group_gaps", text, 50)
    if (first := checks[0]).verdict is Verdict.CONTRADICTED:
        worth = f" That is {places(first.estimate)}." if first.estimate is first.contrast.measurement_gap else ""
        return Finding("group_bias", f"The predictor treats groups differently. {_slant(first)}{worth}", 75)
    for check in checks:
        if stands_out(simultaneous(check.estimate, CAUTION * len(checks), settings.confidence_level), check.margin):
            return Finding("group_bias", f"{_slant(check)} That is beyond chance, but may be within the limit.", 60)
    return Finding("group_gaps", f"No gap between groups is clearly beyond its limit. {_sentence(first)}", 40)


def _predictive_bias(measured: MeasuredFairness, settings: Settings) -> list[Finding]:
    """Only for outcomes: where groups truly differ, a group-blind score always leaves a gap in the labels."""
    predictions = sorted((one for one in measured.predictions if one.outcome), key=lambda one: -size(one.intercept_gap))
    for one in predictions:
        wide = simultaneous(one.intercept_gap, len(predictions), settings.confidence_level)
        if within(wide, settings.threshold("group_gap")) is Verdict.CONTRADICTED:
            text = (
                f"At the same predicted {one.place.trait}, {one.outcome} differs by {with_interval(one.intercept_gap)} "
                f"SD ({one.place.name}){in_domain(one.place.domain)}. One rule for both groups would misjudge it, "
                "whether or not the score is biased."
            )
            return [Finding("predictive_bias", text, 45)]
    return []


def _add_gaps(section: Section, measured: MeasuredFairness) -> None:
    gaps = {
        "measurement_gap": "Gap at the same traits",
        "validity_gap": "Gap in r",
        "predicted_gap": "Gap in scores",
        "true_gap": "Gap in labels",
    }
    others = {"spread_gap": "Growth for each SD of the trait", "unscored_gap": "Gap in share unscored"}
    further = {"further_gap": "Gap at the same traits", "further_validity_gap": "Gap in r"}
    sizes = {"group_n": "People in the group", "reference_n": "People it is set against"}
    titles = {
        "Gaps between groups": (
            gaps | sizes,
            "Gaps are in SDs within groups. The intervals of those that are judged allow for the number of groups.",
        ),
        "Other gaps between groups": (others, ""),
        "Further comparisons": (
            further,
            "A bias could hide here from the groups that were asked for: in crossings of two columns, between the two "
            "groups farthest apart, in the outer tenths of a quantity, or among people whose group is unknown. All but "
            "the farthest pair use normal scores of the ranks. Any can give a No. One also passes if its gap may be "
            "chance, is within the limit, and is clearly within twice the limit.",
        ),
    }
    main, *rest, extra = (
        section.table(
            title,
            columns,
            note=note,
            secondary=place > 0,
            detail_heading="Groups",
            digits={name: 0 if name in sizes else 2 for name in columns},
        )
        for place, (title, (columns, note)) in enumerate(titles.items())
    )
    for one in measured.contrasts:
        if one.is_further:
            add_line(extra, dict(zip(further, (one.measurement_gap, one.validity_gap), strict=True)), *one.place)
            continue
        counts = {name: Estimate(n, method="Count") for name, n in zip(sizes, one.sizes, strict=True)}
        for table in (main, *rest):
            add_line(table, vars(one) | counts, *one.place)


def _add_unknown(section: Section, measured: MeasuredFairness) -> None:
    table = section.table(
        "People whose group is unknown",
        {"unknown_group": "People"},
        note="Those who have a score, and a blank or an answer such as “Prefer not to say”. They are in no group, but "
        "their scores count toward the cut.",
        detail_heading="Column",
        digits={"unknown_group": 0},
    )
    for (grouping, domain), unknown in measured.unknown.items():
        table.add("unknown_group", unknown, "", domain, grouping)


def _add_accuracy(section: Section, measured: MeasuredFairness) -> None:
    table = section.table("Validity by group", {"pearson_r": "r", "latent_r": "Latent r"}, detail_heading="Group")
    for place, statistics in measured.validities:
        add_line(table, statistics, *place)
    table = section.table(
        "Differential prediction",
        {"slope_gap": "Gap in slope", "intercept_gap": "Gap at the same score"},
        note="The labels, or the outcome named, regressed on the scores in each group, in pooled SDs. Where groups "
        "truly differ, even a group-blind predictor leaves a gap at the same score, so that is not evidence of bias.",
        secondary=True,
        detail_heading="Groups",
    )
    for one in measured.predictions:
        trait, domain, name = one.place
        add_line(table, vars(one), trait, domain, f"{name}, for {one.outcome}" if one.outcome else name)


def _add_figure(section: Section, measured: MeasuredFairness, settings: Settings) -> None:
    asked = [one for one in measured.contrasts if not one.is_further]
    by_size = sorted(asked, key=lambda one: -size(one.measurement_gap or one.predicted_gap))
    panels = list(dict.fromkeys(one.place.name + in_domain(one.place.domain) for one in by_size))
    points = [
        Point(one.place.trait, estimate, series, panel)
        for one in asked
        for series, estimate in (("At the same traits", one.measurement_gap), ("In all", one.predicted_gap))
        if estimate and (panel := one.place.name + in_domain(one.place.domain)) in panels[:_PANELS]
    ]
    lines, margin = [Benchmark("no gap", 0)], settings.threshold("group_gap")
    if any(one.measurement_gap for one in measured.contrasts):
        lines.append(Benchmark("allowed at the same traits", -margin, margin))
    cut = f"The {_PANELS} contrasts with the largest gaps." if panels[_PANELS:] else ""
    section.figures.append(Forest("group-gaps", "Gaps in scores between groups", "Gap in SDs", points, lines, cut))


def _add_methods(section: Section, measured: MeasuredFairness) -> None:
    names = dict.fromkeys(grouping for grouping, _ in measured.unknown)
    section.methods.append(f"Groups by {listing(names)} were compared on standardised gaps.")
    if any(contrast.measurement_gap for contrast in measured.contrasts):
        section.methods.append(
            "Measurement bias was the group's coefficient in an errors-in-variables regression (Fuller, 1987) of the "
            "score on all labelled traits, and correlations were compared between groups."
        )
        section.references.append(FULLER)
    if measured.predictions:
        section.methods.append(
            "Predictive bias was assessed by comparing the groups' regressions of the criterion on the score "
            "(Cleary, 1968)."
        )
        section.references.append(
            "Cleary, T. A. (1968). Test bias: Prediction of grades of Negro and white students in integrated "
            "colleges. Journal of Educational Measurement, 5(2), 115–124."
        )

"""The tables and figures of factorial evidence."""

import numpy as np

from reports.record import MEAN, Curves, Estimate, Figure, Forest, HeatMap, Point, Section
from validity.evidence.drawn import add_line
from validity.evidence.factorial.invariance import Invariance
from validity.evidence.factorial.measuring import Structures
from validity.evidence.factorial.models import Analysis, Exploration
from validity.evidence.factorial.scores import BySource, ScoreStructure
from validity.evidence.indicators import IndicatorSet
from validity.evidence.trait_matrix import ALL_PAIRS_UP_TO
from validity.evidence.verdicts import in_domain
from validity.stats.core.efa import HEYWOOD

_SOURCES = {"prediction": "Predictions", "truth": "Labels", "optimal": "Optimal predictor"}
_PLAIN = {"prediction": "Scores", "truth": "Labels", "optimal": "Expected at this accuracy"}
_CLOSEST_ONLY = "Each trait is shown only with its closest prediction."
_RMSEA_NOTE = "RMSEA has the customary 90% interval."
_FIT_DIGITS = {"chi_square": 1, "cfi": 3, "tli": 3, "rmsea": 3, "srmr": 3}
_SCREE_LENGTH = 15


def add_displays(section: Section, measured: Structures) -> None:
    for scores in measured.scores:
        _add_dimensions(section, scores)
        _add_intercorrelations(section, scores)
    for analysis in measured.analyses:
        _add_fit(section, analysis)
        _add_loadings(section, analysis)
    for invariance in measured.invariances:
        _add_invariance(section, invariance)
    section.figures += _score_figures(measured.scores) + _model_figures(measured.analyses)


def across(invariance: Invariance) -> str:
    return "across domains" if invariance.column is None else f"by {invariance.column}"


def _columns(prefix: str) -> dict[str, str]:
    return {f"{prefix}_{source}": heading for source, heading in _SOURCES.items()}


def _cells(prefix: str, estimates: BySource) -> dict[str, Estimate | None]:
    return {f"{prefix}_{source}": estimate for source, estimate in estimates.items()}


def _add_dimensions(section: Section, scores: ScoreStructure) -> None:
    table = section.table(
        "Effective dimensions",
        {"effective_dimensions": "Effective dimensions"},
        note="From 1, if all traits are one, to the number of traits, if none correlate. The optimal "
        "predictor is the best possible one with the validities that were observed.",
        detail_heading="Of",
    )
    for source, estimate in {**scores.dimensions, "prediction, with unlabelled traits": scores.all_dimensions}.items():
        add_line(table, {"effective_dimensions": estimate}, "", scores.coverage.domain, source)


def _add_intercorrelations(section: Section, scores: ScoreStructure) -> None:
    domain = scores.coverage.domain
    table = section.table(
        "Mean absolute correlation with the other traits",
        _columns("intercorrelation") | {"excess_intercorrelation": "Excess over optimal"},
        note="Noise inflates an absolute r that is near zero.",
    )
    excess = scores.excess | {MEAN: scores.mean_excess}
    for trait, means in scores.intercorrelations.items():
        line = _cells("intercorrelation", means) | {"excess_intercorrelation": excess.get(trait)}
        add_line(table, line, trait, domain)

    columns = _columns("pair_r") | {"pair_r_difference": "Predictions minus labels"}
    table = section.table("Correlations between traits", columns, secondary=True, detail_heading="With")
    table.note = f"{_CLOSEST_ONLY} " * (len(scores.traits) > ALL_PAIRS_UP_TO) + "p allows for the number of pairs."
    for pair, r in scores.pairs.items():
        line = _cells("pair_r", r) | {"pair_r_difference": scores.differences.get(pair)}
        add_line(table, line, pair[0], domain, pair[1])

    table = section.table(
        "Do predictions intercorrelate exactly as labels do?",
        {"matrix_chi_square": "χ²"},
        note="An imperfect predictor seldom does, so this test is not judged.",
        secondary=True,
        digits={"matrix_chi_square": 1},
    )
    add_line(table, {"matrix_chi_square": scores.matrix_test}, "", domain)


def _add_fit(section: Section, analysis: Analysis) -> None:
    keys = "", analysis.indicators.domain, analysis.indicators.name
    table = section.table(
        "Confirmatory factor analysis",
        {"chi_square": "χ²", "cfi": "CFI", "tli": "TLI", "rmsea": "RMSEA", "srmr": "SRMR"},
        note="One factor a trait. Good fit shows consistency, not validity, and earns no Yes: random weights can "
        f"fit perfectly. {_RMSEA_NOTE}",
        detail_heading="Indicators",
        digits=_FIT_DIGITS,
    )
    add_line(table, analysis.fit._asdict(), *keys)
    table = section.table(
        "Factorability and number of components",
        {"kmo": "KMO", "bartlett": "Bartlett's χ²", "parallel_components": "Components"},
        secondary=True,
        detail_heading="Indicators",
        digits={"bartlett": 1, "parallel_components": 0},
    )
    if checks := analysis.factorability:
        line = {"kmo": checks.kmo, "bartlett": checks.bartlett, "parallel_components": checks.components}
        add_line(table, line, *keys)


def _add_loadings(section: Section, analysis: Analysis) -> None:
    name, domain = analysis.indicators.name, analysis.indicators.domain
    columns = {"cfa_loading": "CFA", "efa_loading": "EFA", "efa_cross_loading": "EFA, largest on another factor"}
    table = section.table(
        "Standardised loadings on the intended factor",
        columns,
        secondary=True,
        detail_heading="Indicator",
        digits=dict.fromkeys(columns, 2),
    )
    loadings = {"cfa_loading": analysis.loadings}
    if explored := analysis.exploration:
        loadings |= {"efa_loading": explored.loadings, "efa_cross_loading": explored.cross_loadings}
    for statistic, estimates in loadings.items():
        for (trait, indicator), estimate in estimates.items():
            table.add(statistic, estimate, trait, domain, f"{name}: {indicator}")
    table = section.table("Correlations between CFA factors", {"factor_r": "r"}, secondary=True, detail_heading="With")
    for (trait, other), estimate in analysis.factor_correlations.items():
        table.add("factor_r", estimate, trait, domain, f"{name}: {other}")


def _add_invariance(section: Section, found: Invariance) -> None:
    name = f"{found.indicators.name} {across(found)}"
    table = section.table(
        "Measurement invariance",
        {"chi_square": "χ²", "cfi": "CFI", "rmsea": "RMSEA", "chi_square_change": "Δχ²", "cfi_drop": "Fall in CFI"},
        note="Configural: the same pattern of loadings. Metric: the same loadings. Scalar: the same intercepts too, "
        f"which is not tested for parcels. A bias that all indicators share shows in none of these. {_RMSEA_NOTE}",
        detail_heading="Model",
        digits=_FIT_DIGITS | {"chi_square_change": 1, "cfi_drop": 3},
    )
    for step, fit in found.fits.items():
        line = fit._asdict() | {"chi_square_change": found.changes.get(step), "cfi_drop": found.drops.get(step)}
        add_line(table, line, "", found.domain, f"{name}: {step}")
    table = section.table(
        "Tucker congruence of like factors", {"congruence": "Congruence"}, secondary=True, detail_heading="Groups"
    )
    for (trait, group), estimate in found.congruences.items():
        table.add("congruence", estimate, trait, found.domain, f"{name}: {group} with {found.reference}")


def _score_figures(measured: list[ScoreStructure]) -> list[Figure]:
    """Every domain's dimensions, and the pairs of the first, one with labels if any has them."""
    if not (compared := [scores for scores in measured if scores.traits]):
        return []
    points = [
        Point(_PLAIN[source], estimate, series=scores.coverage.domain)
        for scores in compared
        for source, estimate in scores.dimensions.items()
    ]
    title = "How many separate traits the scores amount to"
    caption = (
        "Even the best predictor blurs traits when its accuracy is low, so fewer are expected than the labels have."
    )
    dimensions = Forest("effective-dimensions", title, "Effective dimensions", points, caption=caption)
    first = max(compared, key=lambda scores: scores.coverage.labelled)
    points = [
        Point(", ".join(pair), estimate, _PLAIN[source])
        for pair, r in first.pairs.items()
        for source, estimate in r.items()
    ]
    title = f"Correlations between traits{in_domain(first.coverage.domain)}"
    caption = _CLOSEST_ONLY if len(first.traits) > ALL_PAIRS_UP_TO else ""
    return [dimensions, Forest("intercorrelations", title, "r", points, caption=caption)]


def _model_figures(analyses: list[Analysis]) -> list[Figure]:
    """The scree plots of the first domain that has any, and the first exploratory loadings there."""
    domain = next((analysis.indicators.domain for analysis in analyses if analysis.factorability), None)
    if domain is None:
        return []
    here = [analysis for analysis in analyses if analysis.indicators.domain == domain]
    points = [
        Point(float(rank), Estimate(value), series, analysis.indicators.name)
        for analysis in here
        if (checks := analysis.factorability)
        for series, values in (("Observed", checks.eigenvalues), ("Chance, 95th percentile", checks.chance_eigenvalues))
        for rank, value in enumerate(values[:_SCREE_LENGTH], 1)
    ]
    title = f"Scree plot with parallel analysis{in_domain(domain)}"
    caption = "Components count until the first that does not exceed chance."
    maps = [_loadings_map(analysis.indicators, analysis.exploration) for analysis in here if analysis.exploration]
    return [Curves("scree", title, "Component", "Eigenvalue", points, caption=caption), *maps[:1]]


def _loadings_map(indicators: IndicatorSet, explored: Exploration) -> HeatMap:
    flag = f" The solution is {HEYWOOD}." if explored.heywood else ""
    return HeatMap(
        "loadings",
        f"Exploratory loadings of {indicators.subject}{in_domain(indicators.domain)}",
        indicators.model.indicators,
        indicators.traits,
        explored.pattern.tolist(),
        scale="Loading",
        column_axis="Factor, named for the trait it matches best",
        outlined=[(int(i), int(j)) for i, j in np.argwhere(indicators.model.pattern)],
        caption=f"Outlined cells are the intended loadings.{flag}",
    )

"""Structure from trait scores alone: intercorrelations beside the labels' and an optimal predictor's."""

from dataclasses import dataclass, field

import numpy as np

from reports.record import MEAN, Estimate
from validity.evidence.study import Sample, Study
from validity.evidence.trait_matrix import MAX_TRAITS, Coverage, shown_pairs, trait_matrix, unordered
from validity.stats.core.bootstrap import MIN_PEOPLE
from validity.stats.core.dependent import ChiSquare, equal_matrices, steiger, wald
from validity.stats.core.mtmm import TraitMethodMatrix, adjust_p_values
from validity.stats.core.rows import complete_rows
from validity.stats.core.structure import (
    debiased,
    effective_dimensions,
    holding_value,
    off_diagonal,
    optimal_predictor,
    sums_to_constant,
)

BySource = dict[str, Estimate]
"""An estimate for the "prediction" and, with labels, for the "truth" and the "optimal" predictor."""

USUAL_RELIABILITY = 0.8
"""Assumed of labels whose reliability is not known. Their error hides some of the traits' correlations."""

_PARTICIPATION = "Participation ratio of the eigenvalues"


@dataclass
class ScoreStructure:
    coverage: Coverage
    dimensions: BySource
    constant_sum: float | None
    """The total of everyone's scores, if it is the same for all."""
    traits: list[str] = field(default_factory=list)
    all_dimensions: Estimate | None = None
    """Of the predictions, with those that have no label."""
    intercorrelations: dict[str, BySource] = field(default_factory=dict)
    """By trait, and for their mean."""
    pairs: dict[tuple[str, str], BySource] = field(default_factory=dict)
    excess: dict[str, Estimate] = field(default_factory=dict)
    """By trait, its mean |r| with the other scores less an optimal predictor's."""
    mean_excess: Estimate | None = None
    differences: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """Each pair's r in the predictions minus that in the labels."""
    matrix_test: Estimate | None = None


def score_structure(study: Study, sample: Sample) -> ScoreStructure:
    matrix, coverage = trait_matrix(study, sample)
    undefined = Estimate(method=_PARTICIPATION, note="needs two traits that vary among the same people")
    dimensions = dict.fromkeys(["prediction", "truth"] if sample.labelled else ["prediction"], undefined)
    found = ScoreStructure(coverage, dimensions, _constant_sum(study, sample))
    if matrix is None:
        return found
    found.traits, sources = matrix.traits, {"prediction": matrix.predictions}
    if matrix.labelled:
        sources |= {"truth": matrix.labels, "optimal": _optimal(study, sample, matrix)}
    found.dimensions |= {source: _dimensions(matrix, draws) for source, draws in sources.items()}
    if matrix.labelled and matrix.size < min(len(study.peers(sample.traits)), MAX_TRAITS):
        whole = trait_matrix(study, sample, with_labels=False)[0]
        if whole is not None and whole.size > matrix.size:
            found.all_dimensions = _dimensions(whole, whole.predictions)

    others = {source: off_diagonal(draws) for source, draws in sources.items()}
    rows: dict[str, int | slice] = {trait: i for i, trait in enumerate(matrix.traits)}
    for trait, row in (rows | {MEAN: slice(None)}).items():
        found.intercorrelations[trait] = {of: matrix.magnitude(r[:, row], "Mean |r|") for of, r in others.items()}
    shown = {(matrix.traits[i], matrix.traits[j]): (i, j) for i, j in unordered(shown_pairs(matrix.predictions[0]))}
    for pair, (i, j) in shown.items():
        found.pairs[pair] = {source: matrix.estimate(draws[:, i, j], "r") for source, draws in sources.items()}
    if matrix.labelled:
        excess, method = (np.abs(others["prediction"]) - np.abs(others["optimal"])).mean(axis=2), "Excess of mean |r|"
        found.excess = {t: holding_value(matrix.estimate(excess[:, i], method)) for i, t in enumerate(matrix.traits)}
        found.mean_excess = holding_value(matrix.estimate(excess.mean(axis=1), method))
        found.differences = {pair: _pair_difference(matrix, i, j) for pair, (i, j) in shown.items()}
        adjust_p_values(list(found.differences.values()), matrix.size * (matrix.size - 1) // 2)
        found.matrix_test = _matrix_test(matrix)
    return found


def chi_square(test: ChiSquare, n: int, method: str) -> Estimate:
    note = "" if np.isfinite(test.statistic) else "too few people or resamples, or a singular matrix"
    return Estimate(test.statistic, n=n, method=f"{method}, {test.df} df", p=test.p, note=note)


def _optimal(study: Study, sample: Sample, matrix: TraitMethodMatrix) -> np.ndarray:
    """Draws of the intercorrelations of an optimal predictor with the same validities."""
    known = [study.truth_reliability(sample.domain, trait) for trait in matrix.traits]
    errors = 1 - np.array([reliability or USUAL_RELIABILITY for reliability in known])
    # Labels that correlate highly cannot hold that much error.
    room = max(0.9 * np.linalg.eigvalsh(np.nan_to_num(matrix.labels[0]))[0], 0)
    return optimal_predictor(matrix.labels, matrix.validities, np.minimum(errors, room))[0]


def _constant_sum(study: Study, sample: Sample) -> float | None:
    rows = complete_rows(sample.scores[study.peers(sample.traits)].to_numpy(float))
    is_constant = len(rows) >= max(study.fewest_people, MIN_PEOPLE) and sums_to_constant(rows)
    return float(np.median(rows.sum(axis=1))) if is_constant else None


def _dimensions(matrix: TraitMethodMatrix, corr: np.ndarray) -> Estimate:
    draws = debiased(effective_dimensions(corr))
    draws[1:] = np.clip(draws[1:], 1, matrix.size)
    return holding_value(matrix.estimate(draws, f"{_PARTICIPATION}, interval shifted for bias"))


def _pair_difference(matrix: TraitMethodMatrix, i: int, j: int) -> Estimate:
    four = [i, j, matrix.size + i, matrix.size + j]
    corr, draws = matrix.draws[0][np.ix_(four, four)], matrix.predictions[:, i, j] - matrix.labels[:, i, j]
    return matrix.difference(draws, four, lambda n: steiger(corr, n, level=matrix.bootstrap.level).estimate)


def _matrix_test(matrix: TraitMethodMatrix) -> Estimate:
    """The test that predictions and labels have the same intercorrelations, allowing for the same people."""
    if matrix.plain and matrix.bootstrap.clusters is None and np.ptp(matrix.counts) == 0:
        test = equal_matrices(matrix.draws[0], matrix.n)
        return chi_square(test, matrix.n, "Wald test of dependent matrices, after Steiger")
    rows, cols = np.triu_indices(matrix.size, 1)
    gaps = matrix.predictions[:, rows, cols] - matrix.labels[:, rows, cols]
    resampled = gaps[1:][np.isfinite(gaps[1:]).all(axis=1)]
    if min(len(resampled), matrix.n) < 10 * len(rows):  # Too few to estimate so large a covariance.
        test = ChiSquare.of(np.nan, len(rows))
    else:
        test = wald(gaps[0], np.atleast_2d(np.cov(resampled, rowvar=False)))
    return chi_square(test, matrix.n, "Wald test, bootstrap covariance")

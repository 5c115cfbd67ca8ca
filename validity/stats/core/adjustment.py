"""Partial correlations that hold covariates constant flexibly: with curves and interactions, as the people allow."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse, special

from reports.record import Estimate
from validity.data import is_binary
from validity.stats.core.bootstrap import Bootstrap
from validity.stats.core.checked import checked_estimate
from validity.stats.core.correlation import whitening
from validity.stats.core.design import MAX_DUMMIES, numeric_columns
from validity.stats.core.latent import on_latent_scale
from validity.stats.core.ranking import normal_scores
from validity.stats.core.rows import chosen_rows, in_blocks

_PEOPLE_A_TERM = 10
_MOST_TERMS = 120
_LEAST_LEFT = 1e-8


class Adjustment:
    """The terms that stand for some covariates. Text and categories are nominal, and a gap is a level of its own."""

    def __init__(self, covariates: pd.DataFrame, weights: np.ndarray | None = None) -> None:
        self._weights = weights
        levels = covariates.select_dtypes(exclude=["number", "bool"]).nunique()
        wide = [name for name, count in levels.items() if count > MAX_DUMMIES or 12 < count == levels.max()]
        self._sparse = [dummies(pd.factorize(covariates[name])[0]) for name in wide]
        self._terms = _terms(covariates.drop(columns=wide), int(covariates.notna().all(axis=1).sum()))

    def correlation(
        self,
        bootstrap: Bootstrap,
        scores: np.ndarray,
        labels: np.ndarray,
        used: np.ndarray,
        *,
        latent: bool,
        further: Sequence[sparse.sparray] = (),
    ) -> tuple[Estimate, Estimate | None]:
        """The partial r, and the labels' multiple R with the covariates. With `latent`, the labels are binary.

        `further` are more terms to hold constant, as people by columns that are mostly zero and span a constant.
        """
        n, binary, ties = int(used.sum()), np.array([latent and is_binary(scores), latent]), {}
        if latent and not binary[0]:
            scores, ties[0] = normal_scores(np.where(used, scores, np.nan), self._weights)
        pair = np.array([scores, labels], dtype=float).T
        rows = chosen_rows(pair.T, used)
        if n < 4 or (np.ptp(rows, axis=0) == 0).any():
            return bootstrap.estimate(np.array([np.nan]), n, "Partial r"), None
        residuals = np.full_like(pair, np.nan)
        (residuals[:, 0][used], residuals[:, 1][used]), left, rank = self._residuals(pair, used, further)
        if n - rank < 5 or left[1] < _LEAST_LEFT:
            return Estimate(n=n, method="Partial r", note="the covariates determine the labels"), None

        explained = np.sqrt(max(0, 1 - left[1] * (n - 1) / (n - 1 - rank)))
        observed = bootstrap.moments(pair, used, self._weights) if latent else None
        if observed:
            share, shrink = observed.mean[0, 1], explained / np.sqrt(max(1 - left[1], _LEAST_LEFT))
            fitted = share + shrink * (labels[used] - residuals[used, 1] - share)
            between = np.cov(special.ndtri(np.clip(fitted, 0.005, 0.995)), aweights=self._weights_of(used))
            explained = np.sqrt(between / (1 + between))
        alone = Estimate(explained, n=n, method="Multiple R, adjusted for the number of terms")
        if left[0] < _LEAST_LEFT:
            return Estimate(0, 0, 0, n, "Partial r", note="the covariates determine the scores"), alone
        corr = bootstrap.moments(residuals, used, self._weights).corr
        corr = np.clip(corr[0] + (corr - corr[0]) * np.sqrt(n / (n - rank)), -1, 1)  # The fit is not resampled.
        if not observed:
            return checked_estimate(bootstrap, corr[:, 0, 1], n, controls=rank), alone
        corr = on_latent_scale(bootstrap, corr, observed, rows, binary, self._weights, ties)
        return bootstrap.estimate(corr[:, 0, 1], n, "Latent partial r"), alone

    def _weights_of(self, used: np.ndarray) -> np.ndarray:
        weights = np.ones(used.sum()) if self._weights is None else self._weights[used]
        return weights / weights.sum()

    def _residuals(
        self, pair: np.ndarray, used: np.ndarray, further: Sequence[sparse.sparray]
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Those of the people `used`, with the shares of variance that are left, and how many terms were fitted."""
        weights = self._weights_of(used)
        table = chosen_rows([*pair.T, *self._terms], used).T
        table -= (table @ weights)[:, None]
        total, rank = table[:2] ** 2 @ weights, 0
        if blocks := [*self._sparse, *further]:
            design = distinct_columns(sparse.hstack(blocks, format="csr")[np.flatnonzero(used)])
            rank = design.shape[1] - 1  # At most, which errs towards a wider interval.
            _take_out(design, table, weights)
        cov = np.zeros((len(table), len(table)))
        for people in in_blocks(len(weights)):
            cov += (table[:, people] * weights[people]) @ table[:, people].T
        sd = np.sqrt(np.diag(cov)[2:])
        scale = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-9)
        basis = scale[:, None] * whitening(cov[2:, 2:] * np.outer(scale, scale))
        residuals = table[:2] - cov[:2, 2:] @ basis @ basis.T @ table[2:]
        return residuals, residuals**2 @ weights / total, rank + basis.shape[1]


def dummies(codes: np.ndarray) -> sparse.csc_array:
    """People by levels."""
    return sparse.csc_array((np.ones(len(codes)), (np.arange(len(codes)), np.unique(codes, return_inverse=True)[1])))


def distinct_columns(terms: sparse.sparray) -> sparse.csc_array:
    """One of each set of columns that are multiples of each other, and none that is empty. No cell is negative."""
    terms, totals = sparse.csc_array(terms), terms.sum(axis=0)
    filled = np.flatnonzero(totals)
    marks = (np.random.default_rng(0).random(terms.shape[0]) @ terms)[filled] / totals[filled]
    return terms[:, filled[np.sort(np.unique(marks.round(12), return_index=True)[1])]]


def _take_out(design: sparse.csc_array, table: np.ndarray, weights: np.ndarray) -> None:
    """Leave in each row of `table` only its residuals. For the levels of one column, that takes a single step."""
    from scipy.sparse import linalg

    root = np.sqrt(weights)
    scaled = sparse.diags_array(root) @ design @ sparse.diags_array((weights @ design**2) ** -0.5)
    for row in table:
        row -= scaled @ linalg.lsqr(scaled, row * root, atol=1e-12, btol=1e-12, iter_lim=1000)[0] / root


def _terms(covariates: pd.DataFrame, people: int) -> np.ndarray:
    """Terms by people. A score that follows the log of length, or tells young women apart, must not slip past."""
    linear, curves, factors, gaps = [], [], [], []
    for name, column in covariates.items():
        block = numeric_columns(covariates, [str(name)]).T
        if column.isna().any():
            gaps.append(column.isna().to_numpy(dtype=float))
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
            z = np.nan_to_num(normal_scores(block[0])[0])
            linear.append(np.nan_to_num((block[0] - column.mean()) / column.std()))
            curves += [z, z**2, z**3]
            factors.append([z])
        else:
            factors.append(list(np.nan_to_num(block - np.nanmin(block, axis=1, keepdims=True))))
            linear += factors[-1]
    room, terms = min(max(people, len(covariates) / 2) / _PEOPLE_A_TERM, _MOST_TERMS), linear
    if len(terms) + len(curves) <= room:
        terms = terms + curves
    if len(terms) + sum(len(a) * len(b) for a, b in combinations(factors, 2)) <= room:
        terms = terms + [x * y for a, b in combinations(factors, 2) for x in a for y in b]
    return np.array(terms + gaps).reshape(len(terms + gaps), len(covariates))

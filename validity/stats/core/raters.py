"""How far raters agree, where people differ in how many raters they have and in who those are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from validity.stats.core.adjustment import distinct_columns, dummies

_SLIGHT_OVERLAP = 0.001
"""With less than this share of the most there can be, the raters' leniency moves no ICC in its second decimal."""


@dataclass
class RaterSums:
    """What each person adds to the variance components, so that any resample's ICCs follow from column sums."""

    by_person: np.ndarray
    overlap: float
    """How much of the raters' leniency two people share: 1/k if all have the same k raters, 0 if each has their own."""

    @classmethod
    def of(cls, values: np.ndarray, people: np.ndarray, raters: np.ndarray, size: int) -> "RaterSums":
        """`people`, of whom there are `size`, and `raters` are numbered from 0. A pair occurs at most once."""
        known = ~np.isnan(values)
        values, people, raters = values[known], people[known], np.unique(raters[known], return_inverse=True)[1]
        values = values - values.sum() / max(len(values), 1)
        count = np.bincount(people, minlength=size)
        share = np.divide(1, count, out=np.zeros(size), where=count > 0)
        mean = np.bincount(people, values, size) * share
        deviations, rated = values - mean[people], count > 0
        pairs = max(rated.sum() * (rated.sum() - 1), 1)
        overlap = ((np.bincount(raters, share[people]) ** 2).sum() - share.sum()) / pairs
        matters = overlap * rated.sum() > _SLIGHT_OVERLAP * share.sum()
        residuals = _without_leniency(deviations, people, raters, share) if matters else deviations
        squares = (np.bincount(people, part**2, size) for part in (deviations, residuals))
        return cls(np.column_stack([rated, mean, mean**2, share, count - rated, *squares]), float(overlap))

    @property
    def rated_twice(self) -> int:
        """The people who show how far raters agree."""
        return int(np.count_nonzero(self.by_person[:, 4]))

    @property
    def harmonic_raters(self) -> float:
        return float(self.by_person[:, 0].sum() / self.by_person[:, 3].sum())

    def iccs(self, sums: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """One rater's absolute agreement, and the reliability of people's means, for the sample or draws of `sums`."""
        n, mean, squares, share, df, within, residual = (self.by_person.sum(axis=0) if sums is None else sums).T
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = (squares - mean**2 / n) / (n - 1)
            true = variance - ((share / n - self.overlap) * within + self.overlap * residual) / df
            return true / (true + within / df), true / np.where(variance > 1e-12 * within / df, variance, np.nan)


def leniency_terms(people: np.ndarray, raters: np.ndarray, size: int) -> sparse.csc_array:
    """People by columns that span what the raters' leniency adds to the mean ratings; none if all share their raters.

    Each circle of raters gets a column. So does each of its busiest raters, as far as there are two people to a
    column: where everybody rates everybody else, a column for each would leave nothing to correlate.
    """
    links = sparse.csc_array((np.ones(len(people)), (people, raters)), shape=(size, raters.max(initial=0) + 1))
    shares = distinct_columns(sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links)
    (of_person, of_rater), load = _circles(shares), np.diff(shares.indptr)
    members = np.bincount(of_person, minlength=size + len(load))
    as_busy = pd.Series(load).groupby(of_rater).rank(method="max", ascending=False).to_numpy()
    circles = dummies(np.where(members[of_person] > 1, of_person, -1))
    terms = distinct_columns(sparse.hstack([circles, shares[:, (load > 1) & (2 * as_busy <= members[of_rater])]]))
    return terms[:, :0] if distinct_columns(terms[np.unique(people)]).shape[1] <= 1 else terms


def _circles(links: sparse.sparray) -> list[np.ndarray]:
    """The circle of each person and of each rater. Raters of different circles share no person, even through others."""
    from scipy.sparse import csgraph

    found = csgraph.connected_components(sparse.block_array([[None, links], [links.T, None]]), directed=False)[1]
    return np.split(found, [links.shape[0]])


def _without_leniency(deviations: np.ndarray, people: np.ndarray, raters: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The residuals of people plus raters, scaled to the degrees of freedom that the deviations have."""
    from scipy.sparse import linalg

    links = sparse.csr_array((np.ones(len(people)), (people, raters)), shape=(len(share), raters.max() + 1))
    within_df = len(people) - np.count_nonzero(share)
    residual_df = within_df - (links.shape[1] - len(np.unique(_circles(links)[1])))
    if residual_df < 1:
        return deviations

    def centred(leniency: np.ndarray) -> np.ndarray:
        return leniency[raters] - (share * (links @ leniency))[people]

    normal = linalg.LinearOperator((links.shape[1],) * 2, lambda own: np.bincount(raters, centred(own)), dtype=float)
    scale = sparse.diags_array(1 / np.bincount(raters))
    leniency = linalg.cg(
        normal, np.bincount(raters, deviations), rtol=1e-8, atol=1e-10 * np.abs(deviations).sum(), maxiter=500, M=scale
    )[0]
    return (deviations - centred(leniency)) * np.sqrt(within_df / residual_df)

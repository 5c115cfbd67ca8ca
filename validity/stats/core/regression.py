"""The gain in R² from adding columns to a linear regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy import special

from reports.record import Estimate
from validity.stats.core.correlation import SINGULAR, whitening
from validity.stats.core.rows import complete_rows, in_blocks, is_complete

_LEAST_RESIDUAL_DF = 5


@dataclass
class Gain:
    """One step of a hierarchical regression. `note` says why it is undefined, if it is."""

    n: int
    note: str = ""
    r2_before: float = np.nan
    r2_after: float = np.nan
    df_added: int = 0
    df_residual: int = 0
    noise: float = np.nan
    """What one useless column adds to R² on average."""
    last_slope: float = np.nan

    @property
    def value(self) -> float:
        return max(self.r2_after - self.r2_before, 0)

    @property
    def f(self) -> float:
        return self.value / self.df_added * self.df_residual / max(1 - self.r2_after, SINGULAR)

    def estimate(self, level: float = 0.95) -> Estimate:
        """The in-sample gain with R's `anova` p, and an interval for the population's gain.

        The gain is biased upward and cannot be negative, so a bootstrap interval never covers a true zero.
        It is close to `noise` times a noncentral chi-square, and the interval inverts that law.
        """
        method = "Gain in R²; inverted noncentral F with a sandwich scale, p from the F test"
        if self.note:
            return Estimate(n=self.n, method=method, note=self.note)
        low, high = _noncentrality_limits(self.value / self.noise, self.df_added, self.df_residual, level)
        # Near a slope of zero the inverted interval shrinks to a point, though the slope's own does not.
        high = max(high, special.ndtri(0.5 + level / 2) ** 2)
        p = special.fdtrc(self.df_added, self.df_residual, self.f)
        low, high = min(low * self.noise, self.value), max(min(high * self.noise, 1), self.value)
        return Estimate(self.value, low, high, self.n, method, p)

    def corrected_estimate(self, level: float) -> Estimate:
        """Of a gain over true scores, for which the F test does not hold."""
        method = "Gain in R², errors-in-variables; inverted noncentral F with a sandwich scale"
        return replace(self.estimate(level), method=method, p=None)

    def r2(self) -> dict[str, Estimate]:
        values = {"r2_before": self.r2_before, "r2_after": self.r2_after}
        return {name: Estimate(value, n=self.n, method="R²", note=self.note) for name, value in values.items()}


class Regressions:
    """Least-squares fits of an outcome on subsets of some columns, over the rows that have them all."""

    def __init__(self, columns: np.ndarray, outcome: np.ndarray, clusters: np.ndarray | None = None):
        rows = complete_rows(columns, outcome)
        self._clusters = None if clusters is None else clusters[is_complete(columns) & ~np.isnan(outcome)]
        self.n = len(rows)
        if self.n:
            rows -= rows[0].copy()  # Makes a constant exactly zero.
            rows -= rows.mean(axis=0)
            sd = np.sqrt(np.einsum("ij,ij->j", rows, rows) / self.n)
            rows /= np.where(sd > 0, sd, 1)
        self._x, self._y = rows[:, :-1], rows[:, -1]
        gram = rows.T @ rows / max(self.n, 1)
        self._corr, self._with_outcome, self._outcome_varies = gram[:-1, :-1], gram[:-1, -1], gram[-1, -1] > 0

    def gain(self, base: Sequence[int], added: Sequence[int], reliability: np.ndarray | None = None) -> Gain:
        """With each column's `reliability`, the gain over true scores (errors-in-variables regression)."""
        before, after = list(base), [*base, *added]
        rank_before, rank_after = (self._whitening(model).shape[1] for model in (before, after))
        df_residual = self.n - 1 - rank_after
        if df_residual < _LEAST_RESIDUAL_DF:
            return Gain(self.n, f"too few people for a regression on {len(after)} columns")
        if not self._outcome_varies:
            return Gain(self.n, "the outcome does not vary")
        if rank_after == rank_before:
            return Gain(self.n, "the added scores are constant or determined by the others")
        error = np.zeros(len(self._corr)) if reliability is None else (1 - reliability) * np.diag(self._corr)
        (_, loss_before), (slopes, loss_after) = self._fit(before, error), self._fit(after, error)
        unexplained, left = loss_before.mean(), loss_after.mean()
        lowest = np.linalg.eigvalsh((self._corr - np.diag(error))[np.ix_(after, after)])[0]
        if lowest < -SINGULAR or left < -SINGULAR:
            return Gain(self.n, "the correlations are higher than this reliability allows")
        if unexplained < SINGULAR:
            return Gain(self.n, "the outcome is determined before the scores are added")

        value = unexplained - left
        # The gain's variance is about 4 * gain * noise. The sandwich form of `noise` holds for residuals of
        # any shape, but runs low in small samples, where the form for normal data takes over.
        sandwich = self._variance(loss_before - loss_after - value * self._y**2) / (4 * max(value, SINGULAR))
        noise = max(sandwich, left + value * (1 - value - 2 * left), SINGULAR) / df_residual
        return Gain(
            self.n, "", 1 - unexplained, 1 - left, rank_after - rank_before, df_residual, noise, slopes[added[-1]]
        )

    def cross_validated_gain(self, base: Sequence[int], added: Sequence[int], level: float) -> Estimate:
        """The gain for people left out of the fit, one at a time. It is negative where the columns harm."""
        method = "Leave-one-out gain in R²; normal interval"
        if note := self.gain(base, added).note:
            return Estimate(n=self.n, method=method, note=note)
        saved = self._left_out_errors(list(base)) ** 2 - self._left_out_errors([*base, *added]) ** 2
        known = ~np.isnan(saved)
        value = saved[known].mean()
        influence = (saved - value * self._y**2)[known]
        margin = special.ndtri(0.5 + level / 2) * np.sqrt(self._variance(influence, known) / len(influence))
        return Estimate(value, value - margin, value + margin, len(influence), method)

    def _variance(self, influence: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        """n times the variance of the mean, allowing for clusters."""
        if self._clusters is None:
            return influence.var()
        sums = np.bincount(self._clusters[rows], influence - influence.mean())
        count = max(len(np.unique(self._clusters[rows])), 4)
        return max(influence.var(), sums @ sums / len(influence) * count / (count - 3))

    def _whitening(self, model: list[int], error: np.ndarray | None = None) -> np.ndarray:
        """The weights that whiten the model's columns, with zeros for the other columns."""
        corr = self._corr if error is None else self._corr - np.diag(error)
        own = whitening(corr[np.ix_(model, model)])
        weights = np.zeros((len(corr), own.shape[1]))
        weights[model] = own
        return weights

    def _fit(self, model: list[int], error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes, and each person's squared residual less the part that is measurement error."""
        weights = self._whitening(model, error)
        slopes = weights @ (weights.T @ self._with_outcome)
        loss = np.empty(self.n)
        for people in in_blocks(self.n):
            x = self._x[people]
            loss[people] = (self._y[people] - x @ slopes) ** 2 - (x**2 @ (slopes**2 * error) if error.any() else 0)
        return slopes, loss

    def _left_out_errors(self, model: list[int]) -> np.ndarray:
        """NaN for a person whom the others say nothing about, such as the only one at a level."""
        weights = self._whitening(model)
        residuals = self._y - self._x @ (weights @ (weights.T @ self._with_outcome))
        whitened = (weights.T @ self._x[people].T for people in in_blocks(self.n))
        free = 1 - (1 + np.concatenate([np.einsum("ji,ji->i", own, own) for own in whitened])) / self.n
        return residuals / np.where(free > 1e-8, free, np.nan)


def _noncentrality_limits(observed: float, df: int, df_residual: int, level: float) -> tuple[float, float]:
    """Neyman's limits for the noncentrality of `observed`, which is `df` times an F.

    The upper limit is never below `observed`. Near zero that leaves part of its tail unspent, which goes
    to the lower limit, so that a true zero is covered at `level` and not more often.
    """
    from scipy.optimize import brentq

    tail = (1 - level) / 2

    def below(x: float, noncentrality: float) -> float:
        if noncentrality > 1e6:  # The series is slow here, and the normal limit exact enough.
            return float(special.ndtr(np.sqrt(x) - np.sqrt(noncentrality + df - 1)))
        # Away from zero, `noise` allows for the estimated residual variance, so F fades to chi-square.
        return float(special.ncfdtr(df, df_residual + noncentrality * df_residual, noncentrality, x / df))

    def too_low(noncentrality: float) -> float:
        spent = min(tail, below(noncentrality, noncentrality))
        return 2 * tail - spent - (1 - below(observed, noncentrality))

    def in_reach(noncentrality: float) -> float:
        return below(observed, noncentrality) - tail

    def limit(excess: Callable[[float], float], start: float, end: float) -> float:
        """Where `excess` stops being positive."""
        if excess(start) <= 0:
            return start
        return end if excess(end) >= 0 else brentq(excess, start, end, xtol=1e-8)

    return limit(too_low, 0, observed), limit(in_reach, observed, (np.sqrt(observed) + 10) ** 2)

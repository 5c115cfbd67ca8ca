"""From counts of terms to features whose mean does not depend on how much a person wrote.

A logarithm or root of a count keeps a repeated word from swamping the rest, but it gives a short text other features
than a long one by the same person. The chance of meeting a term in a sample of fixed size damps as well, and any text
that is at least that size estimates it without bias. Ecologists call this rarefaction.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mvp.counts import Counts
from mvp.ngrams import unit_rows
from mvp.tokens import users_of

_SAMPLE = 1 / 4
ENOUGH = 1 / 16
"""The size of the sample, and the least text that is fully trusted, as shares of the median training person's."""
_RARITY_POWER = 1.25
_NEARLY_ALL = np.float32(0.9999)


@dataclass
class Features:
    values: np.ndarray | sparse.csr_array
    trust: np.ndarray
    """For each row, the share of its score's distance from the usual score that is kept."""

    def __len__(self) -> int:
        return len(self.trust)

    def __getitem__(self, rows: np.ndarray) -> "Features":
        return Features(self.values[rows], self.trust[rows])


def enough_of(amounts: np.ndarray) -> float:
    return max(ENOUGH * float(np.median(amounts)), 1)


def trust_in(amounts: np.ndarray, enough: float) -> np.ndarray:
    """A few words are so noisy that they would get the most extreme scores. What they lack counts as usual text."""
    return np.minimum(amounts / enough, 1)


@dataclass
class Rates:
    sample: np.ndarray
    """For each term, how many terms the sample holds. It is smaller for a term that every sample would meet."""
    scale: np.ndarray
    enough: np.ndarray
    """Terms, and different terms, for full trust. One phrase, however often it is repeated, is little text."""

    @classmethod
    def learn(cls, blocks: Iterable[sparse.csr_array]) -> "Rates":
        """From the training people's counts. Each term's feature gets about the same spread, times its rarity."""
        by_person, by_term = [], np.zeros((2, 1))
        for counts in blocks:
            by_person.append([counts.sum(axis=1), np.diff(counts.indptr)])
            by_term = np.add(by_term, [counts.sum(axis=0), users_of(counts)])
        (amounts, different), (totals, users) = np.hstack(by_person), by_term
        sample = np.minimum(max(_SAMPLE * np.median(amounts), 1), totals.sum() / totals)
        enough = np.array([enough_of(amounts), enough_of(different)])
        scale = (1 + np.log(len(amounts) / users)) ** _RARITY_POWER / np.sqrt(sample)
        return cls(sample.astype(np.float32), scale.astype(np.float32), enough)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"sample": self.sample, "scale": self.scale, "enough": self.enough}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Rates":
        return cls(arrays[f"{prefix}sample"], arrays[f"{prefix}scale"], arrays[f"{prefix}enough"])

    def __call__(self, counts: sparse.csr_array) -> Features:
        amounts, different = counts.sum(axis=1), np.diff(counts.indptr)
        share = self.sample[counts.indices] / np.repeat(amounts, different)
        drawn = np.minimum(share, _NEARLY_ALL)  # A text shorter than the sample stands for several like it.
        values = np.expm1(counts.data * np.log1p(-drawn)) * (share / -drawn) * self.scale[counts.indices]
        features = sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
        return Features(features, np.minimum(*map(trust_in, (amounts, different), self.enough)))


@dataclass
class LazyFeatures:
    """The features of people, computed when they are asked for: everybody's at once may not fit in memory."""

    counts: Counts
    rates: Rates

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: np.ndarray) -> Features:
        parts = list(map(self.rates, self.counts.blocks(rows)))
        return Features(sparse.vstack([part.values for part in parts]), np.concatenate([part.trust for part in parts]))


@dataclass
class UnitLength:
    """The features of format versions 1 and 2: damped counts times their rarity, in rows of length 1."""

    rarity: np.ndarray
    damp: Callable[[np.ndarray], np.ndarray]

    def arrays(self) -> dict[str, np.ndarray]:
        return {"rarity": self.rarity}

    def __call__(self, counts: sparse.csr_array) -> Features:
        return Features(unit_rows(counts, self.damp(counts.data), self.rarity), np.ones(counts.shape[0]))

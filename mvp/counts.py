"""People's counts of terms, kept compact and read a few people at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from mvp.tokens import users_of

PEOPLE_AT_ONCE = 500


def in_blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(PEOPLE_AT_ONCE, len(rows), PEOPLE_AT_ONCE))


@dataclass
class Counts:
    """People by terms. Character n-grams would take ten times the memory of the words that spell them."""

    units: sparse.csr_array
    """People by terms or, with a `spelling`, by what it spells out."""
    spelling: sparse.csr_array | None = None
    """Units by terms."""

    @classmethod
    def side_by_side(cls, parts: Sequence["Counts"]) -> "Counts":
        units = sparse.hstack([part.units for part in parts], "csr")
        if all(part.spelling is None for part in parts):
            return cls(units)
        spellings = [
            sparse.eye_array(part.units.shape[1], dtype=np.float32) if part.spelling is None else part.spelling
            for part in parts
        ]
        return cls(units, sparse.csr_array(sparse.block_diag(spellings)))

    def __len__(self) -> int:
        return self.units.shape[0]

    def __getitem__(self, rows: np.ndarray) -> sparse.csr_array:
        return self.units[rows] if self.spelling is None else self.units[rows] @ self.spelling

    def blocks(self, rows: np.ndarray | None = None) -> Iterator[sparse.csr_array]:
        return map(self.__getitem__, in_blocks(np.arange(len(self)) if rows is None else rows))

    def users(self, rows: np.ndarray | None = None) -> np.ndarray:
        """For each term, how many of these people, or of all, use it."""
        return reduce(np.add, map(users_of, self.blocks(rows)))

    def of_terms(self, terms: np.ndarray) -> "Counts":
        return Counts(self.units[:, terms]) if self.spelling is None else Counts(self.units, self.spelling[:, terms])

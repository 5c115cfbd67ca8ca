"""Telling when several ids are one person, so that they share a split and count once in an interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from validity.data import Corpus, is_binary
from validity.models.sketch import Writings

_RARE = 0.01
"""A profile is somebody's own if chance gives them fewer twins than this."""
_LARGEST_SHARE = 0.1
"""More people than this with one score or profile is a floor, a ceiling or a filled-in value, and not one person."""
_LEAST_INFLATION = 1.05
"""Repeated people who raise a variance by less than this factor widen an interval by under 3%."""


def repeated_people(corpus: Corpus, writings: Writings) -> np.ndarray | None:
    """Each id's person, if so many people have several ids that intervals must allow for it."""
    numbers = persons([corpus], writings)
    return numbers if np.bincount(numbers)[numbers].mean() >= _LEAST_INFLATION else None


def persons(corpora: Sequence[Corpus], writings: Writings) -> np.ndarray:
    """A number for each id of the corpora in turn, the same where their text, id or labels show one person."""
    from scipy.sparse.csgraph import connected_components

    source = np.repeat(range(len(corpora)), [len(corpus.ids) for corpus in corpora])
    labels = pd.concat([corpus.people.labels for corpus in corpora])
    pairs = np.hstack([writings.duplicates(), _same_profiles(labels, source), *_same_ids(labels, source)])
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(labels), len(labels)))
    return connected_components(links, directed=False)[1]


def _same_profiles(labels: pd.DataFrame, source: np.ndarray) -> np.ndarray:
    """Pairs with the same labels, where that is too unlikely to be chance.

    It is enough that most ties in a corpus cannot be chance, since those people are only kept together. Across
    corpora one of the two is left out, so the profile itself must be rare.
    """
    values, people = labels.to_numpy(dtype=float), np.arange(len(labels))
    by_chance = (len(values) - 1) * np.prod([np.ones(len(values)), *map(_chance_of_a_tie, values.T)], axis=0)
    first, size = _first_alike(values)
    first_here, size_here = _first_alike(np.column_stack([values, source]))
    possible = size <= max(3, _LARGEST_SHARE * len(values))
    rare = possible & (by_chance < _RARE)
    telling = possible & (size_here - 1 >= 2 * by_chance)
    too_many = np.sum(size_here[possible] - 1) >= 2 * by_chance[possible].sum()
    return np.array([people, np.select([rare, telling & too_many], [first, first_here], people)])


def _chance_of_a_tie(scores: np.ndarray) -> np.ndarray:
    """That somebody else has each person's score, for a normal trait rounded to this one's steps."""
    known = scores[~np.isnan(scores)]
    steps = np.diff(np.unique(known.round(9)))
    if not len(steps) or is_binary(known):
        return np.ones(len(scores))
    usual = min(1.0, np.quantile(steps, 0.1) / (2 * np.sqrt(np.pi) * known.std()))
    share = _first_alike(scores[:, None])[1] / len(scores)
    return np.select([np.isnan(scores), share > _LARGEST_SHARE], [1, np.maximum(share, usual)], usual)


def _first_alike(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first that equals it, and how many do."""
    known = np.nan_to_num(rows, nan=np.inf)
    _, first, same, size = np.unique(known, axis=0, return_index=True, return_inverse=True, return_counts=True)
    return first[same], size[same]


def _same_ids(labels: pd.DataFrame, source: np.ndarray) -> list[np.ndarray]:
    """Pairs with one id, in any letter case. Ids that often have other labels are mere row numbers."""
    rows = pd.DataFrame({"id": labels.index.str.casefold(), "source": source, "row": range(len(labels))})
    shared = rows.merge(rows, on="id").query("row_x < row_y")
    values, pairs = labels.to_numpy(dtype=float), []
    for _, of_two in shared.groupby(["source_x", "source_y"]):
        here, there = of_two[["row_x", "row_y"]].to_numpy().T
        if np.mean((np.abs(values[here] - values[there]) > 0).any(axis=1)) <= 0.1:
            pairs.append(np.array([here, there]))
    return pairs

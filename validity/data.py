"""What the readers hand to the rest of the package. Person ids are always text."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Final, Literal, TypeAlias

import numpy as np
import pandas as pd

Source: TypeAlias = str | Path | pd.DataFrame

Basis: TypeAlias = Literal["meaning", "numbers", "codes"]
"""What the ranks of words rest on: the words or the user; numbers given as a scale; or codes that may be mere names."""

LabelsBy: TypeAlias = Literal["self", "observers"]
SELF: Final = "self"
OBSERVERS: Final = "observers"

SCORE_KEYS = ("domain", "occasion", "parcel", "masking")


@dataclass
class ColumnReading:
    """How one column of a source was read."""

    meaning: str
    trait: str | None = None
    ranks: dict[str, float] | None = None
    """The number that each word stands for, if the words have an order."""
    basis: Basis | None = None
    doubt: str | None = None
    """Why the column has to be refused if it is put to use, and the cure."""


@dataclass
class Origin:
    """Where data came from. Its name and notes go into the published record, so they hold no folder, id or text."""

    name: str
    fingerprint: str
    notes: list[str] = field(default_factory=list)
    """Sentences on what was matched, reversed or left out."""
    columns: dict[str, ColumnReading] = field(default_factory=dict)


@dataclass
class Indicators:
    """Items, facets or parcel scores, one row a person, keyed so that high means more of the trait."""

    values: pd.DataFrame
    scales: dict[str, list[str]]
    """The columns that indicate each trait."""
    origin: Origin
    facets: dict[str, list[str]] = field(default_factory=dict)
    """The items of each facet that a key names."""
    doubts: dict[str, str] = field(default_factory=dict)
    """For a trait whose items seem to be keyed wrongly, why it cannot be scored."""


@dataclass
class Ratings:
    """Labels as they were given, one row for each person and rater. A self-report is a rating too."""

    values: pd.DataFrame
    """One column a trait, as in `Roster.labels`. The index is the rated person's id, and repeats."""
    sources: np.ndarray
    """For each row, `SELF` or the kind of observer, such as "peer"."""
    raters: np.ndarray
    """For each row, what tells its rater from the person's others of that kind."""
    judged: LabelsBy
    """Whose ratings are the labels."""
    reliabilities: dict[str, float] = field(default_factory=dict)
    """Those of the labels that are means over several raters."""

    @cached_property
    def rater_numbers(self) -> np.ndarray:
        """A number for each row's source and rater, in alphabetical order."""
        sources, raters = (pd.factorize(names, sort=True)[0] for names in (self.sources, self.raters))
        return pd.factorize(sources * len(raters) + raters, sort=True)[0]

    @cached_property
    def _persons(self) -> tuple[np.ndarray, pd.Index]:
        numbers, names = self.values.index.factorize()
        return numbers, pd.Index(names)

    def positions_in(self, ids: pd.Index) -> np.ndarray:
        """Of each row's person, or -1."""
        numbers, names = self._persons
        return (np.arange(len(ids)) if ids.equals(names) else ids.get_indexer(names))[numbers]

    def rows(self, kept: np.ndarray) -> "Ratings":
        return self if kept.all() else Ratings(self.values[kept], self.sources[kept], self.raters[kept], self.judged)

    def of(self, source: str) -> "Ratings":
        """The rows of one source. `OBSERVERS` stands for every kind of observer."""
        return self.rows(self.sources != SELF if source == OBSERVERS else self.sources == source)

    def means(self, source: str) -> pd.DataFrame:
        """Each person's mean over a source's raters, on the traits that it rated."""
        return self.of(source).values.groupby(level=0, sort=False).mean().dropna(axis="columns", how="all")

    def reliability(self, trait: str) -> float | None:
        return self.reliabilities.get(trait)


@dataclass
class Roster:
    """One row a person, indexed by id."""

    labels: pd.DataFrame
    """Floats, one column a trait, named for its high pole. Binary traits hold 0 and 1; NaN is missing."""
    covariates: pd.DataFrame
    """Every other column, under its own name: floats where the column is numeric, else text."""
    origin: Origin
    items: Indicators | None = None
    """The answers that the labels were scored from, if they were."""
    ratings: Ratings | None = None
    """What each rater and source said, if the table tells them apart."""


@dataclass
class ScoreTable:
    """A predictor's scores: one row for each person and combination of keys."""

    rows: pd.DataFrame
    """`person`, those of `SCORE_KEYS` that the source had (text, "" where blank), then a float a trait."""
    traits: list[str]
    covariates: pd.DataFrame
    """The source's other columns, one row a person, as in `Roster`."""
    origin: Origin
    occasions: list[str] = field(default_factory=list)
    """The values of `occasion`, from the earliest."""


@dataclass
class Corpus:
    """Posts and the people who wrote them."""

    posts: pd.DataFrame
    """`person`, raw `text` and `time` (UTC, NaT where unknown), on a default index."""
    people: Roster
    """Exactly the people who have a post."""

    @property
    def origin(self) -> Origin:
        return self.people.origin

    @property
    def ids(self) -> pd.Index:
        return self.people.labels.index

    @cached_property
    def rows_by_person(self) -> list[np.ndarray]:
        """Each person's row numbers in `posts`, in the order of `ids`."""
        owner = self.ids.get_indexer(pd.Index(self.posts["person"]))
        ends = np.cumsum(np.bincount(owner, minlength=len(self.ids)))
        return np.split(np.argsort(owner, kind="stable"), ends[:-1])

    def select(self, ids: pd.Index) -> "Corpus":
        """The same corpus with only these people."""
        posts = self.posts[is_among(self.posts["person"], ids)].reset_index(drop=True)
        people = self.people
        return Corpus(
            posts, Roster(people.labels.loc[ids], people.covariates.loc[ids], self.origin, None, people.ratings)
        )


def is_among(ids: pd.Index | pd.Series, others: pd.Index | pd.Series) -> np.ndarray:
    """As `isin`, which converts Arrow strings one at a time."""
    return pd.Index(others.unique()).get_indexer(pd.Index(ids)) >= 0


def is_binary(values: pd.Series | np.ndarray) -> bool:
    """Whether some values are known and every known one is 0 or 1."""
    numbers = np.asarray(values, dtype=float)
    known = numbers[~np.isnan(numbers)]
    return bool(known.size and ((known == 0) | (known == 1)).all())

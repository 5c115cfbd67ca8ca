"""Putting raters' and sources' labels together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from validity.data import OBSERVERS, SELF, LabelsBy, Origin, Ratings
from validity.readers.columns.names import listed
from validity.stats.core.raters import RaterSums

_ENOUGH_PEOPLE = 20
_TIMES = 3
_FAR_APART = 0.75
"""In SDs. The means of scales from 1 to 5 and from 1 to 7 lie further apart than this."""


def given_by(source: str, labels: pd.DataFrame, rater: str = "") -> Ratings:
    """One rater's labels."""
    sources, raters = (np.full(len(labels), name, dtype=object) for name in (source, rater))
    return Ratings(labels, sources, raters, SELF if source == SELF else OBSERVERS)


def combined(parts: Sequence[Ratings], wanted: LabelsBy, notes: list[str]) -> Ratings:
    """All these ratings. The labels are those of the `wanted` source, or of the other if it gave none."""
    values = pd.concat([part.values for part in parts])
    given = values.notna().any(axis=1).to_numpy()
    sources = np.concatenate([part.sources for part in parts])[given]
    raters = np.concatenate([part.raters for part in parts])[given]
    is_self = sources == SELF
    judged: LabelsBy = SELF if is_self.all() or (is_self.any() and wanted == SELF) else OBSERVERS
    return Ratings(_on_one_scale(values[given], sources, notes), sources, raters, judged)


def _on_one_scale(values: pd.DataFrame, sources: np.ndarray, notes: list[str]) -> pd.DataFrame:
    """A mean over different scales would say who rated a person, more than how."""
    is_observer = sources != SELF
    by_kind = values[is_observer].groupby(sources[is_observer])
    large = by_kind.size() >= _ENOUGH_PEOPLE
    mean, sd = by_kind.mean()[large], by_kind.std()[large]
    is_shared = (sd > 0).sum() > 1
    gap, ratio = ((mean.max() - mean.min()) / sd.mean())[is_shared], (sd.max() / sd.min())[is_shared]
    if not (gap.mean() > _FAR_APART or ratio.mean() > 2):
        return values
    notes.append(f"The ratings of {listed(mean.index)} differ in level or spread, so each kind's were standardized.")
    values = values.copy()
    values[is_observer] = ((values[is_observer] - by_kind.transform("mean")) / by_kind.transform("std")).to_numpy()
    return values


def on_another_scale(ratings: Ratings) -> tuple[str, str] | None:
    """A rater whose ratings are several times another's, in level and in spread, with that other."""
    observers = ratings.of(OBSERVERS)
    names = np.where(observers.raters == "", observers.sources, observers.raters)
    own = observers.values.mean(axis=1).groupby(names).agg(["count", "min", "median", "max", "std"])
    own = own[(own["count"] >= _ENOUGH_PEOPLE) & (own["min"] >= 0) & (own["max"] > 0) & (own["std"] > 0)]
    if own.empty:
        return None
    high, low = own.iloc[int(own["median"].argmax())], own.iloc[int(own["max"].argmin())]
    is_apart = high["median"] > _TIMES * low["max"] and high["std"] > _TIMES * low["std"]
    return (str(high.name), str(low.name)) if is_apart else None


def account(ratings: Ratings, origin: Origin) -> None:
    """Say whose ratings the table holds."""
    own, observers = ratings.of(SELF), ratings.of(OBSERVERS)
    if len(own.values):
        origin.notes.append(f"People with a self-report: {len(own.values):,}.")
    if len(counts := observers.values.index.value_counts()):
        span = " to ".join(dict.fromkeys(f"{end:,}" for end in (counts.min(), counts.max())))
        averaged = f", averaged over {span} raters each" if counts.max() > 1 else ""
        origin.notes.append(f"People with observers' ratings{averaged}: {len(counts):,}.")


def rater_sums(ratings: Ratings, trait: str, ids: pd.Index) -> RaterSums:
    """Of the people with these ids, who must include everyone rated."""
    return RaterSums.of(ratings.values[trait].to_numpy(), ratings.positions_in(ids), ratings.rater_numbers, len(ids))


def mean_reliability(observers: Ratings, trait: str, ids: pd.Index) -> float | None:
    """That of the raters' mean, where enough people were rated twice."""
    sums = rater_sums(observers, trait, ids)
    return reliability if sums.rated_twice >= _ENOUGH_PEOPLE and (reliability := float(sums.iccs()[1])) > 0 else None


def of_people(ratings: Ratings, ids: pd.Index) -> Ratings:
    """The ratings of these people, and the reliability of their labels."""
    own = ratings.rows(ratings.positions_in(ids) >= 0)
    traits = list(own.values.columns) if own.judged == OBSERVERS else []
    found = {trait: mean_reliability(own.of(OBSERVERS), trait, ids) for trait in traits}
    return replace(own, reliabilities={trait: reliability for trait, reliability in found.items() if reliability})

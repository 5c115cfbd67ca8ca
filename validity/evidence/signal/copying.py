"""Whether a score is made from the labels, or from any part of them: some raters, another source, some items."""

import numpy as np
import pandas as pd

from validity.data import OBSERVERS, SELF, Ratings
from validity.evidence.study import Sample, Study
from validity.readers.raters.ratings import mean_reliability
from validity.stats.core.bootstrap import MIN_PEOPLE
from validity.stats.core.correlation import pearson
from validity.stats.core.ranking import normal_scores

COPY_R = 0.95
"""The true trait itself would reach no more with labels whose reliability is .90."""

_HIGHEST_FOUND = 0.8
"""Up to here, real predictors have agreed with observers, and a reliability may simply be understated."""
_LEAST_R = 0.7
"""Of a copy that was cut into classes. A few people of a rare class can be in perfect order by luck."""
_WORTH_RANKING = 0.5
_MOST_RATERS = 8
_PEOPLE_A_COLUMN = 3
_CLOSEST_SHARE = 0.2


def is_copy(study: Study, sample: Sample, trait: str) -> bool:
    """An honest score cannot know the labels' errors, so their reliability limits how well it agrees with them."""
    domain, scores = sample.domain, sample.as_given[trait].to_numpy(dtype=float)
    label, reliability = domain.labels[trait].to_numpy(dtype=float), study.truth_reliability(domain, trait)
    ranked, ratings = normal_scores(scores)[0], domain.label_ratings
    tables = [domain.labels, domain.other_facets]
    if (items := domain.label_items) and trait in items.scales:
        tables.append(items.values[items.scales[trait]])
    blends = [_blend(ranked, table.to_numpy(dtype=float), label) for table in tables if table.shape[1] > 1]
    if any(_is_too_close(scores, values, reliability) for values in (label, *blends)):
        return True
    if ratings is None or trait not in ratings.values:
        return False
    ids, given = domain.labels.index, ratings.rows(ratings.values[trait].notna().to_numpy())
    means = {source: _means(given.of(source), trait, ids) for source in sorted(set(given.sources))}
    blends = [_blend(ranked, np.column_stack([*means.values()]), label)] if len(means) > 1 else []
    if any(_is_too_close(scores, values, None) for values in (*means.values(), *blends)):
        return True
    observers = given.of(OBSERVERS)
    if observers.values.empty:
        return False
    mean, choices = _means(observers, trait, ids), _choices(observers, trait, ids)
    table = np.column_stack([mean, *(own for source, own in means.items() if source != SELF), *choices])
    blend = _blend(ranked, np.where(np.isnan(table), mean[:, None], table), mean)
    # Whichever raters were copied, the copy equals their mean where they agree.
    spread = np.where(np.isnan(scores), np.nan, choices[-1] - choices[-2])
    where_agreed = np.where(spread <= pd.Series(spread).quantile(_CLOSEST_SHARE), mean, np.nan)
    limit = mean_reliability(observers, trait, ids) if ratings.judged == SELF else reliability
    return _is_too_close(scores, blend, limit) or _is_too_close(scores, where_agreed, None)


def _means(ratings: Ratings, trait: str, ids: pd.Index) -> np.ndarray:
    return ratings.values[trait].groupby(ratings.positions_in(ids)).mean().reindex(range(len(ids))).to_numpy(float)


def _choices(observers: Ratings, trait: str, ids: pd.Index) -> list[np.ndarray]:
    """Each person's ratings in the order of the file, of the raters' names and of size; last, the least and most."""
    values, people = observers.values[trait].to_numpy(dtype=float), observers.positions_in(ids)
    counts, choices = np.bincount(people, minlength=len(ids)), []
    places = [*range(1, min(counts.max() - 1, _MOST_RATERS)), (counts - 1) // 2, counts // 2, 0, counts - 1]
    for key in (np.arange(len(values)), observers.rater_numbers, values):
        ordered, starts = values[np.lexsort([key, people])], counts.cumsum() - counts
        for place in places:
            is_there = (place < counts) & (counts > 0)
            choices.append(np.where(is_there, ordered[np.where(is_there, starts + place, 0)], np.nan))
    return choices


def _blend(scores: np.ndarray, table: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The mix of the columns that comes closest to the scores. Each person's is fitted on the others."""
    used, blend = ~np.isnan(scores + label), np.full(len(scores), np.nan)
    if used.sum() < MIN_PEOPLE or (pearson(scores, label).value or 0) <= 0:  # A reversed score is named as that.
        return blend
    columns, own = table[used], scores[used] - scores[used].mean()
    columns = np.nan_to_num(columns - np.nansum(columns, axis=0) / np.maximum((~np.isnan(columns)).sum(axis=0), 1))
    sizes, axes = np.linalg.eigh(columns.T @ columns)
    kept = sizes > 1e-10 * sizes[-1]
    basis = columns @ (axes[:, kept] / np.sqrt(sizes[kept]))
    if len(own) >= _PEOPLE_A_COLUMN * kept.sum():
        leverage = 1 / len(own) + np.einsum("ij,ij->i", basis, basis)
        blend[used] = own - (own - basis @ (basis.T @ own)) / np.maximum(1 - leverage, 1e-6)
    return blend


def _is_too_close(scores: np.ndarray, values: np.ndarray, reliability: float | None) -> bool:
    """On any rising scale, however coarse: r is set against the most that the two distributions allow."""
    known = ~np.isnan(scores + values)
    plain = pearson(scores, values)
    if known.sum() < MIN_PEOPLE or (plain.value or 0) < _WORTH_RANKING:
        return False
    first, second = (normal_scores(column[known])[0] for column in (scores, values))
    ranked = pearson(first, second)
    low, most = max(plain.low or 0, ranked.low or 0), pearson(np.sort(first), np.sort(second)).value or 1
    if low > max(_HIGHEST_FOUND, (reliability or 1) ** 0.5) and (ranked.low or 0) > _LEAST_R:  # Not by a few outliers.
        return True
    return low > _LEAST_R and (ranked.value or 0) > COPY_R * most

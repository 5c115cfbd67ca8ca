"""Who people are, who rated them and how much they wrote: what a score must not merely reflect."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from reports.record import Estimate
from validity.data import OBSERVERS
from validity.evidence.study import Domain, Sample, Study
from validity.readers.columns.names import RATER_COLUMN, background, squash
from validity.readers.covariates import band_places
from validity.stats.core.adjustment import Adjustment
from validity.stats.core.bootstrap import MIN_PEOPLE
from validity.stats.core.correlation import biserial
from validity.stats.core.ranking import normal_scores
from validity.stats.core.raters import leniency_terms

_MOST_CODES = 50
_MOST_BANDS = 12
_PEOPLE_A_CLUSTER = 10
"""Clusters of this size are sources, whose means a score could copy. Smaller ones, such as couples, are not."""


class Covariates:
    """A domain's controls and groups, and its columns for age, gender, site, fold and amount of text.

    Where people have different raters, those are held constant too, in any r with the labels.
    """

    def __init__(self, study: Study, domain: Domain) -> None:
        self._domain, self._fewest = domain, study.fewest_people
        self.table = _held(study, domain)
        self._raters = _raters(study, domain)
        self._validities: dict[tuple[Sample, str], tuple[Estimate, Estimate | None]] = {}

    @classmethod
    def of(cls, study: Study, domain: Domain) -> "Covariates":
        if domain not in study.shared:
            study.shared[domain] = cls(study, domain)
        return study.shared[domain]

    @property
    def names(self) -> list[str]:
        """What is held constant in an r with the labels."""
        return list(dict.fromkeys([*self.table.columns, *(name for own in self._raters.values() for name in own)]))

    def validity(self, sample: Sample, trait: str, where: np.ndarray | None = None) -> tuple[Estimate, Estimate | None]:
        """r with the labels when the covariates are held constant, and the labels' R with the covariates alone."""
        latent, raters = trait in self._domain.binary, list(self._raters.get(trait, {}).values())
        if self.table.columns.empty and not raters:
            return self._domain.r_estimate(*sample.validity(trait, where=where), latent=latent), None
        if where is None and (sample, trait) in self._validities:
            return self._validities[sample, trait]
        scores, labels = (table[trait].to_numpy(dtype=float) for table in (sample.scores, self._domain.labels))
        scores = scores if where is None else np.where(where, scores, np.nan)
        found = self.correlation(scores, labels, latent=latent, further=raters)
        return found if where is not None else self._validities.setdefault((sample, trait), found)

    def correlation(
        self, x: np.ndarray, y: np.ndarray, *, latent: bool = False, further: Sequence[sparse.sparray] = ()
    ) -> tuple[Estimate, Estimate | None]:
        """Among the people who have every covariate, if those are most of them.

        Otherwise a gap is a level of its own. That holds little constant, so the few decide if they clearly show less.
        """
        known = ~np.isnan(x + y)
        complete = known & self._is_complete
        if complete.sum() == known.sum() or complete.sum() >= max(known.sum() / 2, 2 * self._fewest):
            return self._partial(x, y, complete, latent, further)
        everyone, few = (self._partial(x, y, mask, latent, further) for mask in (known, complete))
        return few if complete.sum() >= self._fewest and falls_short(few[0], of=everyone[0]) else everyone

    def _partial(
        self, x: np.ndarray, y: np.ndarray, used: np.ndarray, latent: bool, further: Sequence[sparse.sparray]
    ) -> tuple[Estimate, Estimate | None]:
        """A score can read age within its bands. The interval spans r with and without allowing for that."""
        r, alone = self._adjustment.correlation(self._domain.bootstrap, x, y, used, latent=latent, further=further)
        if r.value is None or r.low is None or r.high is None or not self._bands:
            return r, alone
        hidden = sum(_hidden_r(x[used], y[used], places[used], latent) for places in self._bands)
        if hidden * r.value <= 0:
            return r, alone
        value = r.value - np.clip(hidden, -abs(r.value), abs(r.value))
        low, high = max(min(r.low, r.low - hidden), -1), min(max(r.high, r.high - hidden), 1)
        return Estimate(value, low, high, r.n, f"{r.method}; allowing for coarse bands", note=r.note), alone

    @cached_property
    def _bands(self) -> list[np.ndarray]:
        """For each quantity of few values, the place of each person's band."""
        given = self._domain.covariates
        columns = [given[name] for name in self.table.columns if name in given and background(name) == "quantity"]
        return [band_places(column) for column in columns if column.nunique() <= _MOST_BANDS]

    @cached_property
    def _is_complete(self) -> np.ndarray:
        return self.table.notna().all(axis=1).to_numpy()

    @cached_property
    def _adjustment(self) -> Adjustment:
        return Adjustment(self.table, self._domain.weights)


def _hidden_r(x: np.ndarray, y: np.ndarray, places: np.ndarray, latent: bool) -> float:
    """The r within bands that the quantity gives if it goes on there as it does between them, and is normal."""
    banded = normal_scores(places)[0]
    known = ~np.isnan(banded)
    columns = np.array([banded, x, y])[:, known]
    if known.sum() < MIN_PEOPLE or not np.ptp(columns, axis=1).all():
        return 0
    seen, between = banded[known].var(), np.corrcoef(columns)[0, 1:]
    within = np.clip(between * np.sqrt((1 - seen) / seen / np.maximum(1 - between**2, 1e-9)), -1, 1)
    if latent:
        within[1] = biserial(within[1], y.mean())
    return float(within.prod())


def falls_short(adjusted: Estimate | None, *, of: Estimate) -> bool:
    """Whether holding the covariates constant clearly lowers a correlation, and by over a third."""
    if not (adjusted and of.value) or adjusted.value is None or adjusted.low is None or adjusted.high is None:
        return False
    return adjusted.value / of.value < 2 / 3 and not adjusted.low <= of.value <= adjusted.high


def fold_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if background(name) == "fold"), None)


def _raters(study: Study, domain: Domain) -> dict[str, dict[str, sparse.sparray]]:
    """For each trait, the terms for the raters that its ratings name, and for those that a person's own row names."""
    ids, ratings, settings = domain.labels.index, domain.label_ratings, study.settings
    is_rated = (ratings.judged if ratings else settings.labels_by) == OBSERVERS
    columns, shared = defaultdict(list), {}
    for name, column in domain.covariates.items():
        found = RATER_COLUMN.fullmatch(squash(str(name)))
        if found and (is_rated or not found["relation"]) and name not in settings.outcomes:
            columns[found["word"]].append(column.reset_index(drop=True).dropna())
    for own in columns.values():
        cells = pd.concat(own)
        shared[str(own[0].name)] = leniency_terms(cells.index.to_numpy(), pd.factorize(cells)[0], len(ids))
    by_trait = {trait: dict(shared) for trait in domain.labels.columns}
    if ratings and is_rated:
        observers = ratings.of(OBSERVERS)
        people, codes = observers.positions_in(ids), observers.rater_numbers
        built: dict[bytes, sparse.sparray] = {}  # Most traits have the same raters.
        for trait in by_trait.keys() & set(observers.values.columns):
            given = observers.values[trait].notna().to_numpy()
            if (key := given.tobytes()) not in built:
                built[key] = leniency_terms(people[given], codes[given], len(ids))
            by_trait[trait]["the raters"] = built[key]
    return {trait: {name: own for name, own in terms.items() if own.shape[1]} for trait, terms in by_trait.items()}


def _held(study: Study, domain: Domain) -> pd.DataFrame:
    settings = study.settings
    held: dict[str, pd.Series] = {}
    outcomes = [*settings.outcomes, *(hypothesis.outcome for hypothesis in settings.hypotheses)]
    outcomes += settings.decision_columns.values()
    named = [name for name in (*settings.controls, *settings.group_columns) if name in domain.covariates]
    for name, column in dict(domain.covariates).items():
        kind, is_named = background(name), name in named
        if not is_named and squash(name) in map(squash, named):
            continue  # It is here in the user's spelling too.
        if name == settings.cluster and not is_named:
            sizes = column.value_counts()
            if sizes @ sizes >= _PEOPLE_A_CLUSTER * sizes.sum():  # The size of the typical person's cluster.
                held[name] = column.astype("category")
        elif is_named or (kind and name not in outcomes):
            is_numeric, values = pd.api.types.is_numeric_dtype(column), column.nunique()
            # Whole numbers may be codes, which no curve can hold constant. Categories do no harm if they are not.
            may_be_codes = kind in ("fold", "site") or (kind != "quantity" and values <= _MOST_CODES)
            are_codes = is_numeric and may_be_codes and not (column % 1).any()
            if is_numeric and not (are_codes and 2 < values <= column.count() / 5):
                held[name] = column
            elif is_named or values <= column.count() / 2:  # Not free text.
                held[name] = column.astype("category")
    if domain.corpus is not None:
        posts = domain.corpus.posts
        lengths = posts["text"].str.len().groupby(posts["person"])
        held |= {"length of text": lengths.sum(), "number of posts": lengths.size()}
    table = pd.DataFrame(held, index=domain.covariates.index)
    return table.loc[:, table.nunique() > 1]

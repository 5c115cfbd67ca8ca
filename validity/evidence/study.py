"""What evidence reads: tables of scores and labels for the same people, never a model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from reports.record import Estimate, Exclusion, Input
from validity.data import Corpus, Indicators, Ratings, is_binary
from validity.models.protocol import PredictorInfo
from validity.predictors.bundles import BundleSet, ViewKind
from validity.predictors.changes import Change
from validity.settings import Settings, for_trait
from validity.stats.core.bootstrap import Bootstrap
from validity.stats.core.checked import checked_estimate, checked_pearson
from validity.stats.core.consistency import alpha
from validity.stats.core.latent import latent_correlations

if TYPE_CHECKING:
    from validity.models.sketch import Writings

LEAST_RELIABILITY = 0.7
"""The least that is customarily accepted, and so the least assumed of labels whose reliability is not known."""


@dataclass
class CueBaselines:
    """How much a corpus has to leak, whatever the predictor."""

    FOLDS: ClassVar = 5
    LEAST_PEOPLE: ClassVar = 50
    MAX_PEOPLE: ClassVar = 1000
    MAX_CHARACTERS: ClassVar = 8000
    """Of each person's text. With `MAX_PEOPLE` it bounds the cost, however large the corpus."""

    scores: dict[str, pd.DataFrame]
    """Out-of-fold scores of lexical models, by statistic; none if nobody uses a cue."""
    has_cue: np.ndarray
    """1 or 0 for the people used, NaN for the rest."""


@dataclass(eq=False)
class Domain:
    """People in one setting. Every table here and in its samples has the same index, with NaN for gaps."""

    name: str
    labels: pd.DataFrame
    covariates: pd.DataFrame
    bootstrap: Bootstrap
    """Shared by all predictors, and by domains that hold the same people, so that comparisons are paired."""
    label_items: Indicators | None = None
    corpus: Corpus | None = None
    """Unmasked posts, when a live predictor was run; `corpus.ids` is this domain's index."""
    writings: "Writings | None" = None
    """What recognises the corpus's people, for every predictor's check of its training people."""
    window_days: pd.DataFrame | None = None
    """The mean date of each person's posts in each "occasion" and "window" view, in days."""
    cues: CueBaselines | None = None
    weights: np.ndarray | None = None
    """What gives each class its share of the population, where that was stated."""
    absent: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The labels of people who are not in the predictor's file at all."""
    label_ratings: Ratings | None = None
    """What each rater and source said, where the files tell them apart."""
    other_facets: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The labels of facets that nobody predicted."""
    changes: Sequence[Change] = ()
    """What to do to the posts besides the changes that every predictor gets: self-praise, and the user's own."""

    @cached_property
    def binary(self) -> frozenset[str]:
        return frozenset(trait for trait in self.labels.columns if is_binary(self.labels[trait]))

    def pearson(self, x: np.ndarray, y: np.ndarray) -> Estimate:
        return checked_pearson(self.bootstrap, x, y, self.weights)

    def r_estimate(self, draws: np.ndarray, n: int, *, latent: bool) -> Estimate:
        """An r with the same interval wherever it is shown."""
        return self.bootstrap.estimate(draws, n, "Latent r") if latent else checked_estimate(self.bootstrap, draws, n)


@dataclass(eq=False)
class ChangedScores:
    """Scores after a change to the text."""

    change: Change
    versions: list[pd.DataFrame]
    """One table, or for less text one for each quarter."""
    asked: np.ndarray
    """Whose altered text the predictor was asked to score."""


def changed_scores(sets: Sequence[BundleSet], tables: Sequence[pd.DataFrame]) -> list[ChangedScores]:
    """From all that a live predictor was asked, and its answers."""
    found: dict[Change, ChangedScores] = {}
    for one, table in zip(sets, tables, strict=True):
        if one.change:
            asked = np.array([len(rows) > 0 for rows in one.bundles])
            found.setdefault(one.change, ChangedScores(one.change, [], asked)).versions.append(table)
    return list(found.values())


@dataclass(eq=False)
class Sample:
    """One predictor's scores in one domain."""

    predictor: str
    domain: Domain
    scores: pd.DataFrame
    views: dict[ViewKind, dict[str, pd.DataFrame]] = field(default_factory=dict)
    items: Indicators | None = None
    """The predictor's own items or facets."""
    cutoffs: dict[str, float] = field(default_factory=dict)
    """Decision thresholds, for the traits that have a known one."""
    info: PredictorInfo | None = None
    """Set for a live predictor."""
    post_scores: pd.DataFrame | None = None
    """Scores of single posts, indexed by their rows in `domain.corpus.posts`."""
    overlap: int | None = None
    """How many of the domain's people the predictor was trained on; None if that cannot be known."""
    asked: np.ndarray | bool = True
    """Whom the predictor was asked to score, where that is not everyone."""
    uncentred: pd.DataFrame | None = None
    """The scores before they were centred within folds."""
    folds: np.ndarray | None = None
    """Which model of a cross-validated folder scored each person, where several did."""
    changed: list[ChangedScores] = field(default_factory=list)
    _validities: dict[str, tuple[np.ndarray, int]] = field(default_factory=dict, init=False, repr=False)

    @property
    def traits(self) -> list[str]:
        return list(self.scores.columns)

    @property
    def as_given(self) -> pd.DataFrame:
        """The scores on their own scale, for cutoffs and calibration."""
        return self.scores if self.uncentred is None else self.uncentred

    @cached_property
    def people(self) -> int:
        return int(self.scores.notna().any(axis=1).sum())

    @cached_property
    def labelled(self) -> list[str]:
        """The traits that have labels here."""
        labels = self.domain.labels
        return [trait for trait in self.traits if trait in labels and labels[trait].notna().any()]

    def view(self, kind: ViewKind) -> Mapping[str, pd.DataFrame]:
        return self.views.get(kind, {})

    def validity(
        self, trait: str, scores: pd.DataFrame | None = None, where: np.ndarray | None = None
    ) -> tuple[np.ndarray, int]:
        """Draws of the r that verdicts use (latent for binary labels), and the number of people in it."""
        if scores is None and where is None:
            if trait not in self._validities:
                self._validities[trait] = self.validity(trait, self.scores)
            return self._validities[trait]
        predicted = (self.scores if scores is None else scores)[trait]
        latent = trait in self.domain.binary
        columns = np.column_stack([predicted, self.domain.labels[trait]])
        binary = [latent and is_binary(predicted), latent]
        draws, n = latent_correlations(self.domain.bootstrap, columns, binary, where, self.domain.weights)
        return draws[:, 0, 1], n

    def validity_estimate(self, trait: str) -> Estimate:
        return self.domain.r_estimate(*self.validity(trait), latent=trait in self.domain.binary)


@dataclass
class Study:
    samples: list[Sample]
    settings: Settings
    homes: dict[str, str] = field(default_factory=dict)
    """Each predictor's training domain; by default its first."""
    ratings: pd.DataFrame | None = None
    """A rating sheet that experts filled in."""
    inputs: list[Input] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    facets: dict[str, str] = field(default_factory=dict)
    """The scores that are facets of another score, each with that trait."""
    shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    """What several kinds of evidence need, so that it is computed once."""

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(sample.predictor for sample in self.samples))

    @property
    def traits(self) -> list[str]:
        return list(dict.fromkeys(trait for sample in self.samples for trait in sample.traits))

    @property
    def fewest_people(self) -> int:
        """That an estimate may rest on. A study that is smaller than that as a whole has no subgroup to expose."""
        is_one_small_sample = (
            len({s.domain.name for s in self.samples}) == 1
            and max(s.people for s in self.samples) < self.settings.min_group
        )
        return 0 if is_one_small_sample else self.settings.min_group

    def samples_of(self, predictor: str) -> list[Sample]:
        """A predictor's samples, the home domain first."""
        own = [sample for sample in self.samples if sample.predictor == predictor]
        return sorted(own, key=lambda sample: sample.domain.name != self.homes.get(predictor))

    def peers(self, traits: Iterable[str], of: str | None = None) -> list[str]:
        """The `traits` that do not contain each other: no facets or, for a facet, its own in their trait's place."""
        parent = self.facets.get(of or "")
        return [trait for trait in traits if trait != parent and self.facets.get(trait, parent) == parent]

    def truth_reliability(self, domain: Domain, trait: str) -> float | None:
        """As the user stated it, or else the ICC of the raters' mean, or the alpha of the questionnaire's items."""
        stated, ratings = self.settings.truth_reliability, domain.label_ratings
        of_raters = ratings.reliability(trait) if ratings and for_trait(stated, trait) is None else None
        return of_raters or self._reliability(stated, domain.label_items, trait)

    def prediction_reliability(self, sample: Sample, trait: str) -> float | None:
        return self._reliability(self.settings.prediction_reliability, sample.items, trait)

    def _reliability(self, stated: dict[str, float], items: Indicators | None, trait: str) -> float | None:
        if (value := for_trait(stated, trait)) is not None or items is None or trait not in items.scales:
            return value
        if (key := (id(items), trait)) not in self.shared:
            self.shared[key] = alpha(items.values[items.scales[trait]].to_numpy()).value
        return value if (value := self.shared[key]) and value > 0 else None

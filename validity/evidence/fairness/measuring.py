"""Gaps between groups: in scores at equal traits, in accuracy, in selection and in what a score predicts."""

from dataclasses import dataclass, field, replace
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from reports.record import Estimate
from validity.data import is_binary
from validity.evidence.fairness.equal_traits import measurement_gaps
from validity.evidence.fairness.groups import Grouping, further_groupings, groupings
from validity.evidence.fairness.impact import Impact, impact_of, selections
from validity.evidence.outcomes import Outcome, read_outcomes
from validity.evidence.study import Sample, Study
from validity.stats.core.bootstrap import Moments
from validity.stats.core.groups import differential_prediction, gap, independent_r_p, spread_gap
from validity.stats.core.multiplicity import widened
from validity.stats.core.ranking import normal_scores


class Place(NamedTuple):
    trait: str
    domain: str
    name: str
    """Of a group, or of a pair of groups."""


@dataclass
class Contrast:
    """One group against the reference, on one trait. Only `predicted_gap` is known without labels."""

    place: Place
    column: str
    levels: tuple[str, str]
    sizes: tuple[int, int]
    predicted_gap: Estimate
    true_gap: Estimate | None = None
    measurement_gap: Estimate | None = None
    validity_gap: Estimate | None = None
    validities: tuple[Estimate, ...] = ()
    spread_gap: Estimate | None = None
    """How much the gap in scores grows for each SD of the trait, in SDs."""
    unscored_gap: Estimate | None = None
    """In the share of people who got no score, where any did."""
    is_further: bool = False
    """Nobody asked for this comparison, but a bias could hide in it."""
    picked_from: int = 1
    """The number of pairs of which this one is the widest."""


@dataclass
class Prediction:
    """Cleary's comparison of two groups' regressions of the labels, or of an outcome, on the scores."""

    place: Place
    outcome: str
    slope_gap: Estimate
    intercept_gap: Estimate


@dataclass
class MeasuredFairness:
    contrasts: list[Contrast] = field(default_factory=list)
    """The intervals of the two gaps that are judged are widened for the number of each trait's contrasts."""
    validities: list[tuple[Place, dict[str, Estimate]]] = field(default_factory=list)
    impacts: list[Impact] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    unknown: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """By each grouping that was asked for and its domain, how many scored people's group is not known."""
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """The groupings and domains that have groups which are not shown."""
    assumes_reliability: bool = False


def measure(study: Study, predictor: str) -> MeasuredFairness:
    settings, measured = study.settings, MeasuredFairness()
    for sample in study.samples_of(predictor) if settings.groups else ():
        domain, is_scored = sample.domain, sample.scores.notna().any(axis=1).to_numpy()
        outcomes, ways = read_outcomes(domain, settings)[0], selections(sample, settings)
        for grouping in groupings(domain.covariates, settings):
            unknown = int((grouping.unknown & is_scored).sum())
            measured.unknown[grouping.name, domain.name] = Estimate(unknown, n=sample.people, method="Count")
            if grouping.unshown.any():
                measured.left_out.append((grouping.name, domain.name))
            measured.impacts += filter(None, (impact_of(way, grouping, domain.name, settings) for way in ways))
            for trait in sample.traits:
                _Groups(study, sample, trait, grouping).add_to(measured, outcomes)
        if sample.labelled:
            is_labelled = is_scored & domain.labels[sample.labelled].notna().any(axis=1).to_numpy()
            further = further_groupings(domain, settings, is_labelled)
            ranked = _on_normal_scale(sample) if further else sample
            for grouping, trait in product(further, sample.labelled):
                measured.contrasts += _Groups(study, ranked, trait, grouping).contrasts()
        measured.assumes_reliability |= any(study.truth_reliability(domain, t) is None for t in sample.labelled)
    for trait in study.traits:
        own = [one for one in measured.contrasts if one.place.trait == trait and one.measurement_gap]
        asked, in_all = sum(not one.is_further for one in own), sum(one.picked_from for one in own)
        for one in own:
            assert one.measurement_gap and one.validity_gap
            comparisons = in_all if one.is_further else asked
            one.measurement_gap = widened(one.measurement_gap, comparisons, settings.confidence_level)
            one.validity_gap = widened(one.validity_gap, comparisons, settings.confidence_level)
    return measured


def _on_normal_scale(sample: Sample) -> Sample:
    """A long tail swells the SD, and so hides a penalty that moves a small group far down the order."""

    def ranked(column: pd.Series) -> np.ndarray:
        values = column.to_numpy(dtype=float)
        return values if is_binary(values) else normal_scores(values, sample.domain.weights)[0]

    uncentred = None if sample.uncentred is None else sample.uncentred.apply(ranked)
    return replace(sample, scores=sample.scores.apply(ranked), uncentred=uncentred)


class _Groups:
    """One trait's scores, and its labels where enough people have them, in the groups of one grouping."""

    def __init__(self, study: Study, sample: Sample, trait: str, grouping: Grouping):
        self.study, self.sample, self.trait, self.grouping, self.masks = study, sample, trait, grouping, grouping.masks
        self.domain, self.latent = sample.domain, trait in sample.domain.binary
        self.scores = sample.scores[trait].to_numpy(dtype=float)
        self.labelled: dict[str, Moments] = {}
        if trait in sample.labelled:
            shared = grouping.shared_moments(sample, trait, [trait], study.settings.min_group)
            self.labelled = shared or self._with(self.domain.labels[trait].to_numpy())
        self.draws = {
            level: sample.validity(trait, where=self.masks[level]) if self.latent else (own.corr[:, 0, 1], own.n)
            for level, own in self.labelled.items()
        }
        self.shown = self.labelled or ({} if grouping.is_further else self._with())
        self.r = {level: self.domain.r_estimate(*drawn, latent=self.latent) for level, drawn in self.draws.items()}

    def add_to(self, measured: MeasuredFairness, outcomes: list[Outcome]) -> None:
        measured.contrasts += self.contrasts()
        statistic = "latent_r" if self.latent else "pearson_r"
        measured.validities += [(self._place(name), {statistic: self.r[name]}) for name in self.masks if name in self.r]
        others = {o.name: self._with(o.values) for o in outcomes if o.name != self.grouping.name}
        for outcome, moments in ({"": self.labelled} | others).items():
            for level in list(moments)[1:]:
                reference = next(iter(moments))
                first, second = moments[level], moments[reference]
                gaps = differential_prediction(first, second)
                estimates = (self.domain.bootstrap.estimate(g, first.n + second.n, "Cleary regression") for g in gaps)
                measured.predictions.append(Prediction(self._place(f"{level} − {reference}"), outcome, *estimates))

    def _with(self, *others: np.ndarray) -> dict[str, Moments]:
        columns = np.column_stack([self.scores, *others])
        return self.grouping.moments(self.domain, columns, self.study.settings.min_group)

    def _place(self, name: str) -> Place:
        return Place(self.trait, self.domain.name, f"{self.grouping.name}: {name}")

    def contrasts(self) -> list[Contrast]:
        if not self.shown:
            return []
        reference, levels = next(iter(self.shown)), list(self.labelled)
        at_equal_traits = measurement_gaps(self.study, self.sample, self.trait, self.grouping, levels) if levels else {}
        pairs = [(level, reference) for level in self.masks if level in self.shown and level != reference]
        contrasts = [self._contrast(*pair, at_equal_traits.get(pair), self.grouping.is_further) for pair in pairs]
        for pair in () if self.grouping.is_further else at_equal_traits.keys() - pairs:
            contrasts.append(self._contrast(*pair, at_equal_traits[pair], is_further=True))
            contrasts[-1].picked_from = comb(len(pairs), 2)
        return contrasts

    def _contrast(self, level: str, reference: str, at_equal_traits: Estimate | None, is_further: bool) -> Contrast:
        first, second, estimate = self.shown[level], self.shown[reference], self.domain.bootstrap.estimate
        n = first.n + second.n
        one = Contrast(
            self._place(f"{level} − {reference}"),
            self.grouping.name,
            (level, reference),
            (first.n, second.n),
            estimate(gap(first, second), n, "Cohen's d"),
            measurement_gap=at_equal_traits,
            is_further=is_further,
        )
        if self.labelled:
            one.validities = self.r[level], self.r[reference]
            difference = self.draws[level][0] - self.draws[reference][0]
            one.validity_gap = estimate(difference, n, "Difference of independent r")
            if not self.latent and np.isfinite(p := independent_r_p(first, second)):
                one.validity_gap.p = p
        if is_further:
            return one
        if (is_unscored := np.isnan(self.scores) & self.sample.asked).any():
            asked = [self.masks[name] & self.sample.asked for name in (level, reference)]
            own, other = self.domain.bootstrap.moments_by_group(is_unscored[:, None], asked)
            one.unscored_gap = estimate(own.mean[:, 0] - other.mean[:, 0], own.n + other.n, "Difference of shares")
        if self.labelled:
            if not self.latent:
                one.spread_gap = estimate(spread_gap(first, second), n, "Difference of slopes on the labels")
            method = "Latent d (difference of probits)" if self.latent else "Cohen's d"
            one.true_gap = estimate(gap(first, second, 1, latent=self.latent), n, method)
        return one

"""Fitting `Views` without gradients.

Each expert is a ridge regression on the traits and their products. Ridge gives every training person's
leave-one-out prediction for free, and the gate and the output layer are fitted on those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from mvp.config import View
from mvp.corpora import levelling, within_corpora
from mvp.monitor import Monitor
from mvp.outputs import OutputLayout, log_prior
from mvp.people import People
from mvp.pool import Pooled
from mvp.rates import Features, LazyFeatures
from mvp.ridge import leave_one_out
from mvp.views import Expert, Meaning, Ngrams, Views

_GATE_RANGE = (0, 2)
"""The upper end keeps the gate from magnifying the rounding errors of a view that holds nothing."""
_TOWARDS_DIAGONAL = 0.15


class FittedViews(NamedTuple):
    views: Views
    logits: np.ndarray
    """Of everyone in the pool."""
    held_out: np.ndarray
    """Each expert's output for each training person, had they been left out."""


def fit_views(
    names: Sequence[View],
    people: People,
    pooled: Pooled,
    sums: np.ndarray | None,
    outputs: OutputLayout,
    monitor: Monitor,
) -> FittedViews:
    """`sums` are what `Meaning` reads of the pool."""
    chances = outputs.chances(people.labels)
    continuous = np.nan_to_num(outputs.standard(people.labels)[:, outputs.continuous])
    traits = np.hstack([*(own @ _contrasts(own.shape[1]) for own in chances), continuous])
    targets, count = within_corpora(traits, people.corpora, np.ones(len(traits))), traits.shape[1]
    meaning = None
    ngrams: dict[str, Ngrams] = {}
    experts: dict[str, Expert] = {}
    of_pool: dict[str, np.ndarray] = {}
    held_out = []
    features: Features | LazyFeatures
    with monitor.progress("Fitting the experts", len(names)) as advance:
        for name in names:
            if name == "meaning":
                assert sums is not None
                meaning = Meaning.learn(sums[pooled.train])
                features = meaning.features(sums)
            else:
                ngrams[name], features = Ngrams.learn(name, pooled.pool, pooled.train)
            whiten, offset, own_part = leave_one_out(features, pooled.train, targets, count)
            experts[name] = Expert(whiten, offset)
            of_pool[name] = experts[name].of_everybody(features)
            held_out.append(of_pool[name][pooled.train] - own_part)
            advance(1)
    by_view = np.array(held_out)[..., :count].reshape(len(names), -1)
    gate = optimize.lsq_linear(by_view.T, targets[:, :count].ravel(), _GATE_RANGE, "bvls").x
    mixed = np.tensordot(gate, held_out, 1)
    level = levelling(mixed, traits, people.corpora)
    output = _output_layer(mixed @ level, chances, people, outputs)
    views = Views(experts, ngrams, meaning, gate, Expert(level @ output.whiten, output.offset))
    return FittedViews(views, views.mixed(of_pool), np.array(held_out))


def _contrasts(combinations: int) -> np.ndarray:
    """For each combination of poles, coded as 1 and -1, the product of every subset of its traits."""
    return linalg.hadamard(combinations)[:, 1:]


def _output_layer(mixed: np.ndarray, chances: list[np.ndarray], people: People, outputs: OutputLayout) -> Expert:
    *groups, continuous = np.split(mixed, np.cumsum([own.shape[1] - 1 for own in chances], dtype=int), axis=1)
    labels = outputs.standard(people.labels)[:, outputs.continuous]
    parts = [_discriminant(*group, people.weights) for group in zip(groups, chances, strict=True)]
    parts += [_line(*trait) for trait in zip(continuous.T, labels.T, strict=True)]
    return Expert(linalg.block_diag(*(part.whiten for part in parts)), np.concatenate([part.offset for part in parts]))


def _discriminant(mixed: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> Expert:
    """Linear discriminant analysis.

    What each type's people write does not depend on how many of them were sampled. So everyone counts
    alike, and the weights only set the prior.
    """
    design = linalg.hadamard(chances.shape[1])
    coded = chances @ design
    spread = np.linalg.inv(coded.T @ coded + np.eye(len(design)))
    effects = spread @ coded.T @ mixed
    residuals = mixed - coded @ effects
    variances = residuals.var(axis=0) + 1e-5
    # Most effects of one contrast on another's score are noise: shrink them by their standard errors.
    noise = np.outer(np.diag(spread), variances)
    stray = np.vstack([np.zeros(len(variances)), 1 - np.eye(len(variances))])
    means = design @ (effects * (1 - stray * noise / (effects**2 + noise)))
    shrink = max(_TOWARDS_DIAGONAL, min(1, len(variances) / len(mixed)))
    covariance = (1 - shrink) * residuals.T @ residuals / len(mixed) + shrink * np.diag(variances)
    slopes = np.linalg.solve(covariance, means.T)
    return Expert(slopes, log_prior(chances, weights) - np.sum(means.T * slopes, axis=0) / 2)


def _line(mixed: np.ndarray, labels: np.ndarray) -> Expert:
    known = ~np.isnan(labels)
    centred = mixed[known] - mixed[known].mean()
    slope = max(0, centred @ labels[known] / (centred @ centred + 1e-9))
    return Expert(np.array([[slope]]), np.array([-slope * mixed[known].mean()]))

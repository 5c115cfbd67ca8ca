"""Scenarios for labels that raters gave: scores that copy some of them, or follow only how lenient they are."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.people import World, frame, study
from benchmarks.calibration.scenario import Right, Scenario, Truth
from validity.data import OBSERVERS, Ratings
from validity.evidence.study import Study
from validity.readers.raters.ratings import of_people

Design = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From the people's numbers to their raters', a row a person."""

_LENIENCY, _ERROR = 0.7, 0.7
"""In SDs of the trait."""
_POOL = 12

DESIGNS: dict[str, Design] = {
    "the same three raters": lambda people, _: np.tile(np.arange(3), (len(people), 1)),
    "two raters a team of 20": lambda people, _: people[:, None] // 20 * 2 + np.arange(2),
    "three raters out of 12": lambda people, rng: rng.random((len(people), _POOL)).argsort(axis=1)[:, :3],
    "one rater for four people": lambda people, _: people[:, None] // 4,
    "two raters of one's own": lambda people, _: people[:, None] * 2 + np.arange(2),
    "teams of five who rate each other": lambda people, _: (
        people[:, None] // 5 * 5 + (people[:, None] + np.arange(1, 5)) % 5
    ),
}


def rated(world: World, design: str, score: Callable[[World, np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> Study:
    """`score` gets the traits, and the ratings and their raters' leniency as people by raters by traits."""
    traits, raters = world.traits(), DESIGNS[design](np.arange(world.n), world.rng)
    leniency = _LENIENCY * world.rng.standard_normal((raters.max() + 1, 5))[raters]
    given = traits[:, None] + leniency + _ERROR * world.rng.standard_normal(leniency.shape)
    sample = world.sample(score(world, traits, given, leniency), given.mean(axis=1))
    rows = frame(given.reshape(-1, 5)).set_axis(pd.RangeIndex(world.n).repeat(raters.shape[1]))
    sources, names = np.full(len(rows), OBSERVERS, dtype=object), raters.ravel().astype(str).astype(object)
    sample.domain.label_ratings = of_people(Ratings(rows, sources, names, OBSERVERS), sample.domain.labels.index)
    return study(sample, labels_by=OBSERVERS)


def sound(world: World, traits: np.ndarray, *_: np.ndarray) -> np.ndarray:
    """`r` is that with the ratings of two raters, apart from their leniency."""
    return world.near(traits, world.r * np.sqrt(1 + _ERROR**2 / 2))


def lenient(world: World, _traits: np.ndarray, _given: np.ndarray, leniency: np.ndarray) -> np.ndarray:
    mean = leniency.mean(axis=1)
    return world.near(mean / mean.std(axis=0), 0.9)


def copied(world: World, _traits: np.ndarray, given: np.ndarray, _: np.ndarray, raters: int, r: float) -> np.ndarray:
    mean = given[:, :raters].mean(axis=1)
    return world.near((mean - mean.mean(axis=0)) / mean.std(axis=0), r)


def _scenario(name: str, design: str, score: Callable[..., np.ndarray], truth: Truth, r: float = 0.35) -> Scenario:
    simulate = partial(rated, design=design, score=score)
    shapes = ("normal",) if score is sound else ("normal", "skewed")
    return Scenario(f"{name}, {design}", simulate, lambda *_: truth, (r,), shapes=shapes)


_SOUND = Truth({"signal": Right.YES}, findings={"signal.copied_labels": False})
_NO_SIGNAL = Truth({"signal": Right.NO, "convergent": Right.NOT_YES})
_COPY = Truth(dict.fromkeys(("signal", "convergent"), Right.NOT_YES), findings={"signal.copied_labels": True})
_SHARED = ("two raters a team of 20", "three raters out of 12", "one rater for four people")

SCENARIOS = [
    *(_scenario("Sound", design, sound, _SOUND) for design in DESIGNS),
    _scenario("Sound and very accurate", "three raters out of 12", sound, _SOUND, r=0.8),
    *(_scenario("Follows the raters' leniency", design, lenient, _NO_SIGNAL) for design in _SHARED),
    _scenario("Copies one rater", "three raters out of 12", partial(copied, raters=1, r=1), _COPY),
    _scenario("Copies one rater with noise", "two raters of one's own", partial(copied, raters=1, r=0.95), _COPY),
    _scenario("Copies two raters' mean", "the same three raters", partial(copied, raters=2, r=0.99), _COPY),
]

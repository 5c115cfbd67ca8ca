"""Simulated people who write dated posts, with traits that are known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special


class _Style(NamedTuple):
    """How a trait shows in writing: the r of the habit with the trait, and phrases of each pole."""

    validity: float
    high: tuple[str, ...]
    low: tuple[str, ...]


_STYLES = {
    "openness": _Style(
        0.80,
        ("poetry fascinates me", "what a strange idea", "imagine other worlds", "a new gallery opened"),
        ("the usual suits me", "keep it plain", "same lunch again", "theories bore me"),
    ),
    "conscientiousness": _Style(
        0.62,
        ("finished my checklist", "right on schedule", "tidied the desk", "planned the whole week"),
        ("forgot the deadline", "overslept again", "lost my keys", "it can wait"),
    ),
    "extraversion": _Style(
        0.85,
        ("party tonight", "met loads of friends", "we danced for hours", "everyone come over"),
        ("staying home alone", "a quiet evening", "crowds tire me", "just my book"),
    ),
    "agreeableness": _Style(
        0.35,
        ("thank you kindly", "glad to help", "they meant well", "sending hugs"),
        ("what a fool", "not my problem", "they deserved it", "stop whining"),
    ),
    "neuroticism": _Style(
        0.70,
        ("worried all night", "feeling tense", "everything goes wrong", "dreading tomorrow"),
        ("calm as ever", "slept soundly", "nothing rattles me", "feeling relaxed"),
    ),
}
TRAITS = list(_STYLES)

_TOPICS = {
    "forum": ("Good thread", "Replying to the above", "New here", "Off topic", "Bumping this", "Fair point"),
    "blog": ("Dear diary", "Monday notes", "A long day", "Weekend recap", "Small update", "Back online"),
}
_WEAKER_ON_BLOGS = np.array([0.95, 0.2, 0.95, 0.9, 0.9])
_YEARLY_DRIFT = np.array([0.1, 0.1, 0.1, 0.1, 0.55])
_POSTS, _PHRASES = 40, 4


def simulate_corpus(domain: str, people: int, prefix: str, rng: np.random.Generator) -> pd.DataFrame:
    """One row a post, with the writer's questionnaire scores, gender and wellbeing."""
    is_woman = rng.random(people) < 0.5
    shared = rng.standard_normal((people, 1)) * [0.2, 0.4, 0.4, 0.4, -0.4]
    traits = shared + 0.92 * rng.standard_normal((people, len(TRAITS)))
    traits[:, TRAITS.index("neuroticism")] += 0.4 * (is_woman - 0.5)
    answers = 3 + 0.6 * (traits + 0.4 * rng.standard_normal(traits.shape))
    writers = pd.DataFrame(answers.clip(1, 5).round(2), columns=TRAITS)
    writers.insert(0, "person", [f"{prefix}{number:04d}" for number in range(people)])
    writers["gender"] = np.where(is_woman, "woman", "man")
    writers["wellbeing"] = (6 + traits @ [0.1, 0.3, 0.5, 0.2, -0.7] + rng.standard_normal(people)).round(1)

    days = np.sort(rng.integers(730, size=(people, _POSTS)), axis=1)
    posts = writers.loc[writers.index.repeat(_POSTS)].reset_index(drop=True)
    posts.insert(1, "time", (np.datetime64("2020-01-01") + days.ravel()).astype(str))
    posts.insert(2, "text", _texts(domain, _habits(domain, traits, days, rng), rng))
    return posts


def _habits(domain: str, traits: np.ndarray, days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Posts by traits: each writer's leaning on that day."""
    validity = np.array([style.validity for style in _STYLES.values()])
    if domain == "blog":
        validity = validity * _WEAKER_ON_BLOGS
    stable = validity * traits + np.sqrt(1 - validity**2) * rng.standard_normal(traits.shape)
    slopes = _YEARLY_DRIFT * rng.standard_normal(traits.shape)
    return (stable[:, None] + slopes[:, None] * (days[:, :, None] / 365 - 1)).reshape(-1, len(TRAITS))


def _texts(domain: str, habits: np.ndarray, rng: np.random.Generator) -> list[str]:
    phrases = np.array([[style.low, style.high] for style in _STYLES.values()])
    shape = (len(habits), _PHRASES)
    about = rng.integers(len(TRAITS), size=shape)
    is_high = rng.random(shape) < special.expit(1.5 * np.take_along_axis(habits, about, axis=1))
    chosen = phrases[about, is_high.astype(int), rng.integers(phrases.shape[-1], size=shape)]
    topics = rng.choice(_TOPICS[domain], len(habits))
    return [f"{topic}: {', '.join(words)}." for topic, words in zip(topics.tolist(), chosen.tolist(), strict=True)]

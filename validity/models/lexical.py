"""The lexical predictor: word and punctuation 1-2-grams, their rates and ridge regression."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Final

import msgspec
import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save
from scipy import sparse, special

from mvp.config import Steadiness
from mvp.corpora import levelling, within_corpora
from mvp.counts import Counts
from mvp.ngrams import Vocabulary, pair_keys
from mvp.people import flatten
from mvp.rates import Features, Rates, UnitLength
from mvp.ridge import ridge_path
from mvp.steadying import characters_by_person, characters_of, learn_steadiness, steadied
from mvp.tokens import keys_of, membership
from mvp.views import Expert, Ngrams
from validity.errors import InputError
from validity.models.calibration import best_penalty, calibration
from validity.models.protocol import Bundle, PredictorInfo
from validity.models.task import Fitted, Task

MIN_PEOPLE = 5
MAX_TERMS = 1_000_000
PENALTIES = np.array([0.25, 0.5, 1, 2, 4, 8, 16])
"""In units of one person's squared distance from the usual one."""

_TERMS: Final = "words and pairs"
_WEIGHTS = "lexical.safetensors"
_NAMES = "lexical.json"
_POSTS_PER_BLOCK = 50_000


class _Names(msgspec.Struct, omit_defaults=True):
    traits: list[str]
    binary: list[bool]
    steadiness: Steadiness | None = None
    words: list[str] | None = None
    """Only in format version 1, whose keys are positions in this list."""


@dataclass
class LexicalPredictor:
    info: PredictorInfo
    traits: list[str]
    binary: list[bool]
    ngrams: Ngrams
    slopes: np.ndarray
    offsets: np.ndarray
    """They bring the usual training person's product with the slopes to 0."""
    intercepts: np.ndarray
    steadiness: Steadiness | None = None
    posts_a_save: int = _POSTS_PER_BLOCK

    def score(self, posts: Sequence[str], bundles: Sequence[Bundle], *, run: int = 0) -> pd.DataFrame:
        """Probabilities of the high pole for binary traits, and the labels' own scale for the others."""
        return pd.DataFrame(self.values(posts, bundles), columns=self.traits)

    def values(self, posts: Sequence[str], bundles: Sequence[Bundle]) -> np.ndarray:
        if not len(bundles):
            return np.empty((0, len(self.traits)))
        bundled = membership(bundles, len(posts))
        scores = np.vstack(list(map(self.scores_of, self._features(posts, bundled))))
        return steadied(scores, characters_of(posts, bundled), self.steadiness)

    def scores_of(self, features: Features) -> np.ndarray:
        scores = Expert(self.slopes, self.offsets).trusted(features) + self.intercepts
        return np.where(self.binary, special.expit(scores), scores)

    def _features(self, posts: Sequence[str], bundled: sparse.csr_array) -> Iterator[Features]:
        """Working in blocks keeps little but the counts in memory."""
        count, blocks = self.ngrams.vocabulary.count, range(0, len(posts), _POSTS_PER_BLOCK)
        by_post = sparse.vstack([count(posts[start : start + _POSTS_PER_BLOCK]) for start in blocks], "csr")
        starts = np.unique(bundled.indptr[:-1] // _POSTS_PER_BLOCK, return_index=True)[1]
        for start, stop in pairwise([*starts, bundled.shape[0]]):
            yield self.ngrams.weighting(bundled[start:stop] @ by_post)


def fit(task: Task, folder: Path) -> Fitted:
    """Fit on the training split; choose the penalty and calibrate on the validation split."""
    train, validation = task.train, task.validation
    census = task.pool.once("counts of words and pairs", lambda: _census(*flatten(task.pool.posts)))
    ngrams, lazy = Ngrams.of_census(*census, train.rows, MIN_PEOPLE)
    features = lazy[np.arange(len(lazy))]
    terms = len(ngrams.vocabulary.keys)
    if not terms:
        raise InputError(
            f"No word is used by {MIN_PEOPLE} of the {len(train.rows)} training people in sentences of their "
            "own, so there is nothing to learn. Give more people or more text."
        )
    targets = within_corpora(train.labels, train.corpora, train.weights)
    path, offsets = _ridge(features[train.rows], targets, train.weights, PENALTIES)
    every_penalty = Expert(path.reshape(terms, -1), offsets.ravel())
    held_out = every_penalty.trusted(features[validation.rows]).reshape(-1, *offsets.shape)
    levels = np.array([levelling(own, validation.labels, validation.corpora) for own in held_out.swapaxes(0, 1)])
    held_out = np.einsum("npk,pkt->npt", held_out, levels)
    best = best_penalty(held_out, validation.labels)
    lines = map(calibration, held_out[:, best].T, validation.labels.T, task.binary)
    stretch, intercepts = np.array(list(lines)).T.copy()
    level = levels[best] * stretch
    slopes, offsets = (path[:, best] @ level).astype(np.float32), offsets[best] @ level

    info = PredictorInfo("lexical", task.fingerprint, cheap_subsets=True)
    predictor = LexicalPredictor(info, task.traits, task.binary, ngrams, slopes, offsets, intercepts)
    predictor.steadiness = learn_steadiness(predictor.values, validation.posts, task.binary)

    tensors = {"keys": ngrams.vocabulary.keys, "slopes": slopes, "offsets": offsets, "intercepts": intercepts}
    (folder / _WEIGHTS).write_bytes(save(tensors | ngrams.weighting.arrays()))
    (folder / _NAMES).write_bytes(msgspec.json.encode(_Names(task.traits, task.binary, predictor.steadiness)))
    settings = {"penalty": float(PENALTIES[best]), "terms": terms, "min_people": MIN_PEOPLE}
    scores = steadied(predictor.scores_of(features), characters_by_person(task.pool.posts), predictor.steadiness)
    return Fitted(predictor, settings=dict(settings), score_pool=scores.__getitem__)


def load(folder: Path, info: PredictorInfo, **_hardware: object) -> LexicalPredictor:
    names = msgspec.json.decode((folder / _NAMES).read_bytes(), type=_Names)
    tensors = load_file(folder / _WEIGHTS)
    keys, slopes, intercepts = tensors["keys"], tensors["slopes"], tensors["intercepts"]
    vocabulary = Vocabulary(_TERMS, keys) if names.words is None else _version_1_vocabulary(names.words, keys)
    weighting = UnitLength(tensors["idf"], lambda counts: 1 + np.log(counts)) if "idf" in tensors else Rates.of(tensors)
    info.cheap_subsets = True
    offsets = tensors.get("offsets", np.zeros_like(intercepts))
    return LexicalPredictor(
        info, names.traits, names.binary, Ngrams(vocabulary, weighting), slopes, offsets, intercepts, names.steadiness
    )


def out_of_fold(posts: Sequence[str], people: Sequence[Bundle], labels: np.ndarray, folds: int) -> np.ndarray:
    """Each person's uncalibrated scores from a model, with penalty 1, that never saw their label.

    People are dealt to the folds in turn. The vocabulary, which uses no label, comes from all of them.
    """
    everyone = np.arange(len(people))
    features = Ngrams.of_census(*_census(posts, people, private=False), everyone, MIN_PEOPLE)[1][everyone]
    held_out = everyone[:, None, None] % folds == np.arange(folds)[:, None]
    hidden = np.where(held_out, np.nan, labels[:, None, :]).reshape(len(people), -1)
    # No intercept: the other folds' mean label runs against this fold's, which would bias r downwards.
    path, offsets = _ridge(features, hidden, np.ones(len(people)), np.ones(1))
    scores = Expert(path[:, 0], offsets[0]).trusted(features).reshape(len(people), folds, -1)
    return np.sum(scores * held_out, axis=1)


def _census(posts: Sequence[str], people: Sequence[Bundle], private: bool = True) -> tuple[Vocabulary, Counts]:
    return Vocabulary.learn(_TERMS, posts, membership(people, len(posts)), MIN_PEOPLE, MAX_TERMS, private=private)


def _ridge(
    features: Features, labels: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Slopes (terms by penalties by traits), and the offsets that bring the usual person to 0."""
    values, weights = features.values, weights * features.trust**2
    shares = (weights / max(weights.sum(), 1e-9)).astype(np.float32)
    centre = shares @ values
    unit = max(float(shares @ (values**2).sum(axis=1) - centre @ centre), 1e-9)
    path = ridge_path(values, labels, weights / unit, penalties)
    return path, -np.tensordot(centre, path, 1).astype(float)


def _version_1_vocabulary(words: list[str], positions: np.ndarray) -> Vocabulary:
    """A term is its first word's position, plus 2³¹ times one more than its second word's."""
    second, first = np.divmod(positions, 1 << 31)
    keys = keys_of(words)
    keys = np.where(second > 0, pair_keys(keys[first], keys[second - 1]), keys[first])
    return Vocabulary(_TERMS, keys, re.compile(r"\w+(?:'\w+)*|\S"))

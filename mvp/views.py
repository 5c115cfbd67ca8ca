"""The default preset's experts. Each pools one view of the posts and whitens it; a gate mixes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mvp.counts import Counts, in_blocks
from mvp.ngrams import Terms, Vocabulary
from mvp.people import flatten
from mvp.pool import PostPool
from mvp.rates import Features, LazyFeatures, Rates, UnitLength, enough_of, trust_in
from mvp.tokens import membership

LEAST_PEOPLE = 3
"""A term that fewer people use predicts nothing, and could point to an author."""
MOST_TERMS = 300_000

_FARTHEST = 3
"""In median distances from the usual person. Beyond lie such texts as one post that is repeated."""


@dataclass
class Ngrams:
    vocabulary: Vocabulary
    weighting: Rates | UnitLength

    @classmethod
    def learn(cls, view: Terms, pool: PostPool, train: np.ndarray) -> tuple["Ngrams", LazyFeatures]:
        """The terms of the pool's `train` rows, and the features of the whole pool."""

        def census() -> tuple[Vocabulary, Counts]:
            posts, people = flatten(pool.posts)
            return Vocabulary.learn(view, _plain(posts), membership(people, len(posts)), LEAST_PEOPLE, MOST_TERMS)

        return cls.of_census(*pool.once(("view", view), census), train, LEAST_PEOPLE)

    @classmethod
    def of_census(
        cls, vocabulary: Vocabulary, counts: Counts, train: np.ndarray, least_people: int
    ) -> tuple["Ngrams", LazyFeatures]:
        """The terms that enough of the `train` rows use, and the features of every row."""
        vocabulary, counts = vocabulary.used_by(train, counts, least_people)
        rates = Rates.learn(counts.blocks(train))
        return cls(vocabulary, rates), LazyFeatures(counts, rates)

    def features(self, posts: Sequence[str], bundles: sparse.csr_array) -> Features:
        return self.weighting(self.vocabulary.count(_plain(posts), bundles))


def _plain(posts: Sequence[str]) -> list[str]:
    return [post.lower().replace("‘", "'").replace("“", '"').replace("”", '"') for post in posts]


@dataclass
class Meaning:
    """The mean of the encoder's vectors. It reads each bundle's sum of them, with their number in the last column."""

    usual: np.ndarray
    limits: np.ndarray | None
    """The number of vectors that is enough, and the farthest from the usual person that anybody counts as being.
    None in format versions 1 and 2, which read only the direction in which a person differs."""

    @classmethod
    def learn(cls, sums: np.ndarray) -> "Meaning":
        means = mean_vectors(sums)
        distance = np.median(np.linalg.norm(means - means.mean(axis=0), axis=1))
        return cls(means.mean(axis=0), np.array([enough_of(sums[:, -1]), _FARTHEST * distance]))

    def features(self, sums: np.ndarray) -> Features:
        difference = mean_vectors(sums) - self.usual
        distances = np.maximum(np.linalg.norm(difference, axis=1), 1e-9)
        if self.limits is None:
            return Features(difference / distances[:, None], np.ones(len(sums)))
        enough, farthest = self.limits
        return Features(difference, np.minimum(trust_in(sums[:, -1], enough), farthest / distances))


def mean_vectors(sums: np.ndarray) -> np.ndarray:
    return (sums[:, :-1] / sums[:, -1:]).astype(np.float32)


@dataclass
class Expert:
    """Equation 3, `(h - b) W`, stored as `h W + offset` so that a sparse `h` stays sparse."""

    whiten: np.ndarray
    offset: np.ndarray

    def __call__(self, features: np.ndarray | sparse.csr_array) -> np.ndarray:
        return features @ self.whiten + self.offset

    def trusted(self, features: Features) -> np.ndarray:
        """For an expert whose usual output is 0."""
        return self(features.values) * features.trust[:, None]

    def of_everybody(self, features: Features | LazyFeatures) -> np.ndarray:
        return np.vstack([self.trusted(features[rows]) for rows in in_blocks(np.arange(len(features)))])


@dataclass
class Views:
    experts: dict[str, Expert]
    ngrams: dict[str, Ngrams]
    meaning: Meaning | None
    gate: np.ndarray
    output: Expert

    def logits(self, posts: Sequence[str], bundles: sparse.csr_array, sums: np.ndarray) -> np.ndarray:
        """`sums` are what `Meaning` reads."""
        views = {view: self.experts[view].trusted(own.features(posts, bundles)) for view, own in self.ngrams.items()}
        if self.meaning:
            views["meaning"] = self.experts["meaning"].trusted(self.meaning.features(sums))
        return self.mixed(views)

    def mixed(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        """Logits, from the experts' outputs."""
        return self.output(np.tensordot(self.gate, [views[view] for view in self.experts], 1))

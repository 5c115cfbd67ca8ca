"""TF-IDF of the words and marks in all of a person's posts, as the SVM and XGBoost baselines read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mvp.counts import Counts
from mvp.ngrams import Vocabulary, unit_rows
from mvp.people import flatten
from mvp.tokens import membership
from validity.errors import InputError
from validity.models.protocol import Bundle
from validity.models.task import Task

LEAST_PEOPLE = 5
MOST_WORDS = 100_000


@dataclass
class TfIdf:
    keys: np.ndarray
    """The hashes of words that are safe to store."""
    idf: np.ndarray

    @classmethod
    def learn(cls, task: Task) -> tuple["TfIdf", sparse.csr_array, sparse.csr_array]:
        """The training people's words, and the features of the training and validation people."""

        def census() -> tuple[Vocabulary, Counts]:
            posts, people = flatten(task.pool.posts)
            return Vocabulary.learn("words", posts, membership(people, len(posts)), LEAST_PEOPLE, MOST_WORDS)

        vocabulary, counts = task.pool.once("counts of words", census)
        vocabulary, counts = vocabulary.used_by(task.train.rows, counts, LEAST_PEOPLE)
        if not len(vocabulary.keys):
            raise InputError(
                f"No word is used by {LEAST_PEOPLE} of the {len(task.train.rows)} training people in sentences of "
                "their own, so there is nothing to learn. Give more people or more text."
            )
        idf = 1 + np.log((1 + len(task.train.rows)) / (1 + counts.users(task.train.rows)))
        model = cls(vocabulary.keys, idf.astype(np.float32))
        return model, model._weighted(counts[task.train.rows]), model._weighted(counts[task.validation.rows])

    def __call__(self, posts: Sequence[str], bundles: Sequence[Bundle]) -> sparse.csr_array:
        return self._weighted(Vocabulary("words", self.keys).count(posts, membership(bundles, len(posts))))

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.sort_indices()
        return unit_rows(counts, counts.data, self.idf)

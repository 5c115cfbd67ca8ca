"""Finding the people whom a model was trained on by what they wrote, since ids may be absent or replaced."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from mvp.tokens import keys_of
from validity.data import Corpus
from validity.models.sketch import SEEN_BY_ALL, STRANGER, Sketch, Writings

TrainingPosts: TypeAlias = Sketch | np.ndarray
"""A version 1 folder has only the hashes of whole posts."""

METHOD = (
    "People counted as training people if their text matched the model folder's record of what the training and "
    "validation people wrote. Passages that many people share were discounted."
)
"""For a report's methods paragraph. What a version 1 folder cannot check is in its predictor's notes."""

SHORT_POST = 50
"""Strangers share posts of up to this many characters ("Welcome to the forum."), so these prove nothing."""

VERSION_1_NOTE = (
    f"Its folder has format version 1, which recognises a training person only by unchanged posts of over {SHORT_POST} "
    "characters that it was trained on. It could not be checked for people who wrote less, whose posts were cut, "
    "joined or edited, or who appear here with other posts. Train it again for the full check."
)

NO_PROFILES_NOTE = (
    "Its folder has a format version before 4, which does not recognise a training person whose text was stemmed or "
    "lost its stop words, or who appears here with other posts. Train it again for the full check."
)

_STOCK_AUTHORS = 3
"""A longer post that this many people of one corpus share is a stock post too, such as a bot's notice."""
_TELLING_POSTS = 3


def trained_on(corpus: Corpus, training_posts: TrainingPosts) -> np.ndarray:
    """For each of `corpus.ids`, whether the person is among those that a model's folder records."""
    return held_out_in(corpus, training_posts) != STRANGER


def held_out_in(corpus: Corpus, training_posts: TrainingPosts, writings: Writings | None = None) -> np.ndarray:
    """For each of `corpus.ids`, the fold whose model never saw them, or else `STRANGER` or `SEEN_BY_ALL`.

    Give the corpus's `writings` if they are at hand, since they take a pass over all its text.
    """
    if isinstance(training_posts, Sketch):
        return (writings or writings_of([corpus])).folds_in(training_posts)
    return np.where(_share_posts(corpus, training_posts), SEEN_BY_ALL, STRANGER)


def writings_of(corpora: Sequence[Corpus]) -> Writings:
    """Of all their people, one corpus after another."""
    firsts = np.cumsum([0, *(len(corpus.ids) for corpus in corpora[:-1])])
    return Writings.of(
        list(chain.from_iterable(corpus.ids.tolist() for corpus in corpora)),
        np.concatenate([first + _owners(corpus) for first, corpus in zip(firsts, corpora, strict=True)]),
        list(chain.from_iterable(corpus.posts["text"].tolist() for corpus in corpora)),
    )


def hashes_and_lengths(raw_posts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """Case and spacing are ignored. Version 1 folders and rating sheets store these: never alter them."""
    plain = [" ".join(post.lower().split()) for post in raw_posts]
    return keys_of(plain), np.array([len(post) for post in plain], dtype=int)


def _share_posts(corpus: Corpus, stored: np.ndarray) -> np.ndarray:
    """Who has three stored long posts, or half of theirs, or exactly the posts of one training person."""
    hashes, lengths = hashes_and_lengths(corpus.posts["text"].tolist())
    posts = pd.DataFrame({"owner": _owners(corpus), "hash": hashes, "length": lengths}).drop_duplicates()
    long = posts[posts["length"] > SHORT_POST]
    telling = long[long.groupby("hash")["owner"].transform("size") < _STOCK_AUTHORS]
    matches = telling["hash"].isin(stored).groupby(telling["owner"]).agg(["sum", "mean"])
    whole = posts.groupby("owner")["hash"].sum()  # The sum wraps around, and ignores the order of posts.
    long_whole = posts.groupby("owner")["length"].sum() > SHORT_POST
    found = np.zeros(len(corpus.ids), dtype=bool)
    found[matches.index[(matches["sum"] >= _TELLING_POSTS) | (matches["mean"] >= 0.5)]] = True
    found[whole.index[whole.isin(stored) & long_whole]] = True
    return found


def _owners(corpus: Corpus) -> np.ndarray:
    return corpus.ids.get_indexer(pd.Index(corpus.posts["person"]))

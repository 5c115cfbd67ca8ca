"""Counts of words, word pairs and character n-grams, for MvP's views and for the lexical model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mvp import privacy
from mvp.counts import Counts
from mvp.tokens import CHUNKS, IS_UNSPACED, WORDS, Tokens, counts_by_post, split_each, tokenize, users_of

Terms: TypeAlias = Literal["words", "word pairs", "words and pairs", "characters"]

_NO_RUN = 0
"""The key of a run of tokens that would pass the end of its post."""
_CHARACTER_SIZES = range(2, 6)
_TOKENS_AT_ONCE = 1 << 20


@dataclass
class Vocabulary:
    """The n-grams that a model knows, by their hashes."""

    terms: Terms
    keys: np.ndarray
    former_pattern: re.Pattern[str] | None = None
    """How a model of format version 1 cuts its text."""

    @classmethod
    def learn(
        cls,
        terms: Terms,
        posts: Sequence[str],
        people: sparse.csr_array,
        least_people: int,
        most_terms: int,
        *,
        private: bool = True,
    ) -> tuple["Vocabulary", Counts]:
        """The commonest n-grams that at least `least_people` use, and each person's counts of them.

        Only a vocabulary that is never stored may do without being `private`.
        """
        tokens = tokenize(posts)
        censuses = [] if terms == "word pairs" else [_word_census(tokens, people, least_people)]
        if terms == "characters":
            chunks = tokenize(posts, CHUNKS)
            censuses = [_character_census(chunks, censuses[0], people, least_people)]
            censuses += [_run_census(chunks, *runs, people, least_people) for runs in _unspaced_runs(chunks)]
        elif terms != "words":
            censuses.append(_run_census(tokens, 2, _runs(tokens, 2), people, least_people))
        keys = np.concatenate([census.keys for census in censuses])
        users = np.concatenate([census.users for census in censuses])
        allowed = np.flatnonzero(np.concatenate([census.safe for census in censuses]) | (not private))
        # Ties go by key: the order of first use would spell out the text.
        kept = allowed[np.lexsort([keys[allowed], -users[allowed]])[:most_terms]]
        return cls(terms, keys[kept]), Counts.side_by_side([census.counts for census in censuses]).of_terms(kept)

    def used_by(self, rows: np.ndarray, counts: Counts, least_people: int) -> tuple["Vocabulary", Counts]:
        """The terms that at least `least_people` of these `rows` use, and everybody's counts of them."""
        kept = np.flatnonzero(counts.users(rows) >= least_people)
        return Vocabulary(self.terms, self.keys[kept]), counts.of_terms(kept)

    def count(self, posts: Sequence[str], bundles: sparse.csr_array | None = None) -> sparse.csr_array:
        """A row for each bundle, or without them for each post."""
        if self.terms == "characters":
            bundles = sparse.eye_array(len(posts), dtype=np.float32, format="csr") if bundles is None else bundles
            chunks = tokenize(posts, self.former_pattern or CHUNKS)
            spelled = split_each(chunks.words, _character_ngrams)
            by_chunk = counts_by_post(self._columns(spelled.keys)[spelled.numbers], spelled.post_ends, len(self.keys))
            counts = bundles @ chunks.by_post() @ by_chunk
            for _, runs in _unspaced_runs(chunks):
                counts += bundles @ counts_by_post(self._columns(runs), chunks.post_ends, len(self.keys))
            return counts
        tokens = tokenize(posts, self.former_pattern or WORDS)
        columns = [self._columns(tokens.keys)[tokens.numbers]] if self.terms != "word pairs" else []
        if self.terms != "words":
            columns.append(self._columns(_runs(tokens, 2)))
        by_post = counts_by_post(np.column_stack(columns).ravel(), len(columns) * tokens.post_ends, len(self.keys))
        return by_post if bundles is None else bundles @ by_post

    def _columns(self, keys: np.ndarray) -> np.ndarray:
        return self._index.get_indexer(pd.Index(keys, copy=False)).astype(np.int32)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)


def unit_rows(counts: sparse.csr_array, damped: np.ndarray, rarity: np.ndarray) -> sparse.csr_array:
    """Features: `damped` in place of the counts, times each term's rarity, in rows of length 1."""
    values = damped * rarity[counts.indices]
    sizes = np.diff(counts.indptr)
    lengths = np.sqrt(np.add.reduceat(values * values, counts.indptr[:-1][sizes > 0]))
    values /= np.repeat(lengths, sizes[sizes > 0])
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Model folders store these: never alter them."""
    return first * np.uint64(0x9E3779B97F4A7C15) + second


def _runs(tokens: Tokens, size: int) -> np.ndarray:
    """The key of the run of `size` tokens that each token begins."""
    runs = tokens.keys[tokens.numbers]
    for further in range(1, size):
        for start in range(0, len(runs) - further, _TOKENS_AT_ONCE):
            following = tokens.keys[tokens.numbers[start + further :][:_TOKENS_AT_ONCE]]
            own = slice(start, start + len(following))
            runs[own] = pair_keys(runs[own], following)
    for further in range(1, size):
        runs[tokens.post_ends[tokens.post_ends >= further] - further] = _NO_RUN
    return runs


def _unspaced_runs(chunks: Tokens) -> Iterator[tuple[int, np.ndarray]]:
    """Without spaces each character is a chunk, so character n-grams are runs of chunks. Yields sizes and keys."""
    unspaced = chunks.holding(IS_UNSPACED)
    if unspaced.any():
        for size in _CHARACTER_SIZES:
            yield size, np.where(unspaced[chunks.numbers], _runs(chunks, size), _NO_RUN)


def _character_ngrams(chunk: str) -> list[str]:
    padded = f" {chunk} "
    return [padded[at : at + size] for size in _CHARACTER_SIZES for at in range(len(padded) - size + 1)]


class _Census(NamedTuple):
    """The terms that enough people use: each person's counts, how many use each, and which may be stored."""

    keys: np.ndarray
    counts: Counts
    users: np.ndarray
    safe: np.ndarray

    def only(self, terms: np.ndarray) -> "_Census":
        return _Census(self.keys[terms], self.counts.of_terms(terms), self.users[terms], self.safe[terms])


def _word_census(tokens: Tokens, people: sparse.csr_array, least_people: int) -> _Census:
    counts = people @ tokens.by_post()
    users = users_of(counts)
    return _Census(tokens.keys, Counts(counts), users, privacy.safe_words(tokens, users)).only(users >= least_people)


def _run_census(tokens: Tokens, size: int, runs: np.ndarray, people: sparse.csr_array, least_people: int) -> _Census:
    numbers, keys = pd.factorize(runs)
    repeated = (np.bincount(numbers, minlength=len(keys)) >= least_people) & (keys != _NO_RUN)
    # Most runs are met once. Dropping them first saves most of the memory.
    keys, columns = keys[repeated], np.where(repeated, repeated.cumsum() - 1, -1).astype(np.int32)[numbers]
    del numbers
    counts = people @ counts_by_post(columns, tokens.post_ends, len(keys))
    users = users_of(counts)
    safe = privacy.safe_runs(tokens, size, columns, np.append(users >= least_people, False))[:-1]
    return _Census(keys, Counts(counts), users, safe).only(users >= least_people)


def _character_census(chunks: Tokens, words: _Census, people: sparse.csr_array, least_people: int) -> _Census:
    spelled = split_each(chunks.words, _character_ngrams)
    by_person, by_chunk = people @ chunks.by_post(), spelled.by_post()
    counts = Counts(by_person, by_chunk)
    users = counts.users()
    plain = privacy.safe_chunks(chunks.words.tolist(), words.keys[~words.safe])
    safe = Counts(by_person[:, plain], by_chunk[plain]).users() >= least_people
    return _Census(spelled.keys, counts, users, safe).only(users >= least_people)

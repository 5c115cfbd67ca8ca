"""A record of what people wrote that recognises their text, but from which it cannot be read.

Numbers and punctuation are ignored, and each word is reduced to one of 32 classes, so the record cannot tell a name
from thousands of others. It holds each person's passages of six words, which neither overlap nor keep their order.
New text is searched for them at every word, so it does not matter how that text was cut or joined. Text whose
passages were broken up is found by its `word_profiles`.

Model folders store these codes: never alter how they are made.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from mvp.tokens import IS_UNSPACED, UNSPACED, keys_of, tokenize, users_of
from validity.models.word_profiles import CLASSES, ProfileMatch

ENOUGH = ((2, 0.2), (10, 0.1), (25, 0.04))
"""Two people are one if they share so many passages, and these are such a share of the shorter text."""
MOST_HOLDERS = 20
"""A passage of more people than this says nothing about any of them."""

STRANGER, SEEN_BY_ALL = -1, 0
"""What stands for a fold, for somebody who is not recorded and for somebody whom no fold held out."""

_WORD_BITS, _CHARACTER_BITS, _PASSAGE_BITS = 5, 3, 30
"""A character of a script without spaces says less than a word, so a passage takes ten."""
_LEAST_BITS = 15
"""Strangers often write the same one or two words."""
_SHORT_BITS = 2 * _PASSAGE_BITS
_STOCK_AUTHORS = 3
_LEAST_REWRITTEN = 5
_SLOTS_A_PERSON = 4
"""Ids are hashed to so few slots that a fifth of all possible ids match one, and a match proves nothing."""
_POSTS_PER_BLOCK = 50_000

_LETTERS = re.compile(rf"[^\W_{UNSPACED}]+(?:'[^\W_{UNSPACED}]+)*|[{UNSPACED}]")
_BASE = 0x9E3779B97F4A7C15
_CLASS_KEYS = keys_of(map(str, range(CLASSES)))


@dataclass
class Sketch:
    """What a model folder keeps."""

    codes: np.ndarray
    ends: np.ndarray
    """Where each person's sorted `codes` end, after a leading 0."""
    wholes: np.ndarray
    """Hashes of each person's words as a whole, for those who wrote too little for passages."""
    folds: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    """The fold, from 1, that held out each person of `ends`."""
    whole_folds: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    profiles: np.ndarray = field(default_factory=lambda: np.zeros((0, CLASSES), np.uint8))
    id_slots: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))
    """Both for each person of `ends`. Format versions 2 and 3 had neither."""

    def __post_init__(self) -> None:
        if not len(self.folds):  # Format version 2 had no folds.
            self.folds, self.whole_folds = (np.zeros(size, np.int32) for size in (len(self.ends) - 1, len(self.wholes)))

    def with_wholes_of(self, other: "Sketch") -> "Sketch":
        wholes, folds = np.r_[self.wholes, other.wholes], np.r_[self.whole_folds, other.whole_folds]
        order = np.lexsort([folds, wholes])
        return replace(self, wholes=wholes[order], whole_folds=folds[order])


@dataclass
class Writings:
    """Everything by which some people can be recognised."""

    passages: sparse.csr_array
    """People by codes: the passages to be stored."""
    window_owners: np.ndarray
    windows: np.ndarray
    """The codes to be looked up: those of the passages that start at any word."""
    wholes: np.ndarray
    bits: np.ndarray
    """How much each person wrote."""
    ids: np.ndarray
    """Hashes, too short to give an id away."""
    id_keys: np.ndarray
    """Whole hashes, which are never stored."""
    profiles: np.ndarray
    """People by classes: how many different words they use."""

    @classmethod
    def of(cls, ids: Sequence[str], owners: np.ndarray, posts: Sequence[str]) -> "Writings":
        """`owners` gives each post's author as a position in `ids`."""
        wholes, bits = np.zeros(len(ids), np.uint64), np.zeros(len(ids), np.int64)
        blocks, words = [], sparse.csr_array((len(ids), 1 << 32), dtype=bool)
        for start in range(0, len(posts), _POSTS_PER_BLOCK):
            own = owners[start : start + _POSTS_PER_BLOCK].astype(np.int32)
            hashes, widths, post_ends = _words(posts[start : start + _POSTS_PER_BLOCK])
            classes, authors = hashes.astype(np.uint8), own.repeat(np.diff(post_ends))
            words += sparse.csr_array((np.ones(len(hashes), bool), (authors, hashes)), shape=words.shape)
            np.add.at(wholes, own, np.diff(_running(_CLASS_KEYS[classes])[post_ends]))
            np.add.at(bits, own, np.diff(_running(widths)[post_ends]))
            post, codes, stored = _windows(classes, widths, post_ends)
            blocks.append((own[post], codes, stored))
        owner, codes, stored = map(np.concatenate, zip(*blocks, strict=True))
        passages = _holdings(owner[stored], codes[stored], (len(ids), 1 << 32))
        by_class = np.ones(words.nnz, np.int32), words.indices % CLASSES, words.indptr
        profiles = sparse.csr_array(by_class, shape=(len(ids), CLASSES)).toarray().clip(0, 255).astype(np.uint8)
        return cls(passages, owner, codes, wholes, bits, (keys := keys_of(ids)).astype(np.uint16), keys, profiles)

    def sketch(self, chosen: np.ndarray, folds: np.ndarray | None = None) -> Sketch:
        """The record of the `chosen` people, in an order that says nothing of the file's."""
        wholes = np.where(self._distinctive(), self.wholes, self.wholes + self.ids)
        order = np.flatnonzero(chosen)[np.argsort(wholes[chosen], kind="stable")]
        passages, own = (
            self.passages[order],
            (np.zeros(len(chosen)) if folds is None else folds)[order].astype(np.int32),
        )
        codes, ends = passages.indices.astype(np.uint32), passages.indptr.astype(np.int64)
        return Sketch(codes, ends, wholes[order], own, own, self.profiles[order], self._slots(len(order))[order])

    def folds_in(self, sketch: Sketch) -> np.ndarray:
        """For each person, the fold that held them out. No model is safe for one who matches people of two folds."""
        folds = np.full(len(self.ids), STRANGER)
        here, there = self._matches(sketch.codes, sketch.ends, among_themselves=False)
        by_passages = _agreed(here, sketch.folds[there])
        folds[by_passages.index] = by_passages
        recorded = _agreed(sketch.wholes, sketch.whole_folds)
        for wholes, telling in (self.wholes, self._distinctive()), (self.wholes + self.ids, True):
            own = recorded.reindex(wholes, fill_value=STRANGER).to_numpy()
            folds = np.where(telling & (own != STRANGER), own, folds)
        unknown = np.flatnonzero(folds == STRANGER)
        folds[unknown] = self._folds_by_words(unknown, sketch)
        return folds

    def _folds_by_words(self, people: np.ndarray, sketch: Sketch) -> np.ndarray:
        """Of those whose text was rewritten, or who have other posts under the same id."""
        folds, likeness = np.full(len(people), STRANGER), ProfileMatch(self.profiles[people], sketch.profiles)
        copies = likeness.copies()
        if len(np.unique(copies[0])) >= _LEAST_REWRITTEN:  # Then those who wrote too little may be recorded too.
            folds[~likeness.could_be_found] = SEEN_BY_ALL
        slots = pd.DataFrame({"slot": self._slots(len(sketch.id_slots))[people]}).reset_index().drop(copies[0])
        namesakes = slots.merge(pd.DataFrame({"slot": sketch.id_slots}).reset_index(), on="slot")
        pairs = namesakes[["index_x", "index_y"]].to_numpy().T
        # Equal ids may be mere row numbers, so they count only if their owners write alike.
        here, there = np.hstack([copies, pairs]) if likeness.share_authors(*pairs) else copies
        found = _agreed(here, sketch.folds[there])
        folds[found.index] = found
        return folds

    def _slots(self, recorded: int) -> np.ndarray:
        return (self.id_keys % max(_SLOTS_A_PERSON * recorded, 1)).astype(np.uint32)

    def duplicates(self) -> np.ndarray:
        """Pairs of these people who seem to be one, as two rows of positions."""
        distinctive = np.flatnonzero(self._distinctive())
        _, first, same = np.unique(self.wholes[distinctive], return_index=True, return_inverse=True)
        sharing = self._matches(self.passages.indices.astype(np.uint32), self.passages.indptr, among_themselves=True)
        return np.hstack([[distinctive, distinctive[first[same]]], sharing, ProfileMatch(self.profiles).copies()])

    def _distinctive(self) -> np.ndarray:
        """Whose words as a whole identify them. "Thanks!" and stock phrases do so only with the same id."""
        _, same, authors = np.unique(self.wholes, return_inverse=True, return_counts=True)
        stock = (self.bits < _SHORT_BITS) & (authors[same] >= _STOCK_AUTHORS)
        return (self.bits >= _LEAST_BITS) & ~stock

    def _matches(self, codes: np.ndarray, ends: np.ndarray, among_themselves: bool) -> np.ndarray:
        """Pairs of a person here and a recorded person.

        A passage's weight is divided among all the pairs that share it. So a stock post counts for next to nothing,
        while somebody with three ids still shares their whole text with each.
        """
        columns, known = pd.factorize(codes)
        theirs = sparse.csr_array((np.ones(len(codes)), columns, ends), shape=(len(ends) - 1, len(known)))
        hits = pd.Index(known).get_indexer(pd.Index(self.windows, copy=False))
        ours = _holdings(self.window_owners[hits >= 0], hits[hits >= 0], (len(self.ids), len(known)))
        holders = np.array([users_of(ours), users_of(theirs)])
        weights = 1 / np.maximum(holders - int(among_themselves), 1).prod(axis=0)
        telling = holders.max(axis=0) <= MOST_HOLDERS
        # One product gives both sums: the real part counts the shared passages, and the other weighs them.
        shared = sparse.coo_array((ours[:, telling] * (1 + 1j * weights[telling])) @ theirs[:, telling].T)
        count, weight = shared.data.real, shared.data.imag
        shorter = np.minimum(np.diff(self.passages.indptr)[shared.row], np.diff(ends)[shared.col])
        share = weight / (weight + np.maximum(shorter - count, 0))
        same = np.any([(weight >= passages) & (share >= least) for passages, least in ENOUGH], axis=0)
        return np.array([shared.row[same], shared.col[same]])


def _agreed(keys: np.ndarray, folds: np.ndarray) -> pd.Series:
    by_key = pd.Series(folds).groupby(keys)
    return by_key.min().where(by_key.nunique() == 1, SEEN_BY_ALL)


def _words(posts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each word, its hash, whose last byte is its class, and how many bits of that a passage takes.

    And where each post ends.
    """
    tokens = tokenize(posts, _LETTERS)
    words = tokens.words.tolist()
    hashes = keys_of(word.replace("'", "") for word in words).astype(np.uint32)
    widths = np.where(tokens.holding(IS_UNSPACED), _CHARACTER_BITS, _WORD_BITS)
    kept = ~np.array([word.isnumeric() for word in words], bool)[tokens.numbers]
    numbers = tokens.numbers[kept]
    return hashes[numbers], widths[numbers], _running(kept)[tokens.post_ends]


def _windows(classes: np.ndarray, widths: np.ndarray, post_ends: np.ndarray) -> tuple[np.ndarray, ...]:
    """The post and code of every window and of every post as a whole, and which of them are stored as passages."""
    bits = _running(widths)
    post = np.repeat(np.arange(len(post_ends) - 1), np.diff(post_ends))
    starts = np.flatnonzero(bits[post_ends[1:]][post] - bits[:-1] >= _PASSAGE_BITS)
    post, stops = post[starts], np.searchsorted(bits, bits[starts] + _PASSAGE_BITS)
    passage = (bits[starts] - bits[post_ends[post]]) // _PASSAGE_BITS
    stored = (np.diff(passage, prepend=-1) != 0) | (starts == post_ends[post])

    whole = np.flatnonzero(np.diff(bits[post_ends]) >= _LEAST_BITS)
    starts, stops = np.r_[starts, post_ends[whole]], np.r_[stops, post_ends[whole + 1]]
    # A polynomial hash, so that any stretch's code comes from two running sums.
    powers, inverses = (np.full(len(classes), base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 1 << 64)))
    sums = _running(_CLASS_KEYS[classes & ((1 << widths) - 1)] * powers)
    codes = ((sums[stops] - sums[starts]) * inverses[starts] >> np.uint64(32)).astype(np.uint32)
    return np.r_[post, whole], codes, np.r_[stored, np.ones(len(whole), bool)]


def _running(values: np.ndarray) -> np.ndarray:
    sums = values.cumsum()
    return np.concatenate([np.zeros(1, sums.dtype), sums])


def _holdings(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 where a row holds a column, however often."""
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape).sign()

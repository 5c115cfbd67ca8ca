"""Posts as words and punctuation marks, and sums over posts."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u1b00-\u1b7f\ua980-\ua9df"
    "\u2e80-\u2fdf\u3005-\u312f\u31f0-\u31ff\u3400-\ua4cf\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
"""Scripts without spaces, from Thai and Khmer to Chinese and Japanese. Each of their characters counts as a word."""

IS_UNSPACED = re.compile(f"[{UNSPACED}]")
WORDS = re.compile(rf"[^\W{UNSPACED}]+(?:'[^\W{UNSPACED}]+)*|\S")
CHUNKS = re.compile(rf"[^\s{UNSPACED}]+|\S")

_POSTS_AT_ONCE = 100_000


@dataclass
class Tokens:
    """The tokens of some posts, in order, as positions in `words`."""

    words: pd.Index
    numbers: np.ndarray
    post_ends: np.ndarray
    """Where each post's tokens end, after a leading 0."""

    @cached_property
    def keys(self) -> np.ndarray:
        """The hash of each of `words`."""
        return keys_of(self.words.tolist())

    def holding(self, pattern: re.Pattern[str]) -> np.ndarray:
        """Which of `words` have a match."""
        return np.array([pattern.search(word) is not None for word in self.words.tolist()], dtype=bool)

    def by_post(self) -> sparse.csr_array:
        return counts_by_post(self.numbers, self.post_ends, len(self.words))


def tokenize(posts: Sequence[str], pattern: re.Pattern[str] = WORDS) -> Tokens:
    if len(posts) <= _POSTS_AT_ONCE:
        return _tokenized(posts, pattern)
    parts = [_tokenized(posts[at : at + _POSTS_AT_ONCE], pattern) for at in range(0, len(posts), _POSTS_AT_ONCE)]
    words = pd.Index(np.concatenate([part.words for part in parts]), dtype=object).unique()
    numbers = np.concatenate([words.get_indexer(part.words).astype(np.int32)[part.numbers] for part in parts])
    return Tokens(words, numbers, np.concatenate([[0], *(np.diff(part.post_ends) for part in parts)]).cumsum())


def _tokenized(posts: Sequence[str], pattern: re.Pattern[str]) -> Tokens:
    """Arrow cuts the text at spaces, so that `pattern` runs once for each distinct piece."""
    text = pc.replace_substring(pc.utf8_lower(pa.array(posts, pa.large_string())), "’", "'")
    pieces = pc.ascii_split_whitespace(text)
    encoded = pieces.values.dictionary_encode()
    split = split_each(
        encoded.dictionary.to_pylist(),
        lambda piece: (piece,) if piece.isascii() and piece.isalnum() else pattern.findall(piece),
    )
    in_order = pa.LargeListArray.from_arrays(split.post_ends, split.numbers).take(encoded.indices)
    return Tokens(split.words, in_order.values.to_numpy(), in_order.offsets.to_numpy()[pieces.offsets.to_numpy()])


def split_each(texts: Iterable[str], split: Callable[[str], Iterable[str]]) -> Tokens:
    positions: dict[str, int] = defaultdict(count().__next__)
    numbers, ends = array("i"), [0]
    for text in texts:
        numbers.extend(map(positions.__getitem__, split(text)))
        ends.append(len(numbers))
    return Tokens(pd.Index(list(positions), dtype=object), np.array(numbers), np.array(ends))


def keys_of(terms: Iterable[str]) -> np.ndarray:
    """64-bit hashes. Model folders store these: never alter them."""
    return np.frombuffer(b"".join([blake2b(term.encode(), digest_size=8).digest() for term in terms]), "<u8")


def counts_by_post(columns: np.ndarray, post_ends: np.ndarray, terms: int) -> sparse.csr_array:
    """Posts by terms, from the column of each occurrence (-1 for none). Repeats are summed in products."""
    known = columns >= 0
    ends = np.insert(known, 0, False).cumsum(dtype=np.int32)[post_ends]
    entries = np.ones(ends[-1], np.float32), columns[known].astype(np.int32, copy=False), ends
    return sparse.csr_array(entries, shape=(len(post_ends) - 1, terms))


def membership(bundles: Sequence[np.ndarray], posts: int) -> sparse.csr_array:
    """Bundles by posts. Times a matrix with a row a post, it gives each bundle's sum."""
    return counts_by_post(np.concatenate(bundles), np.cumsum([0, *map(len, bundles)]), posts)


def users_of(counts: sparse.csr_array) -> np.ndarray:
    """How many rows hold each column, in a matrix whose repeats are summed."""
    return np.bincount(counts.indices, minlength=counts.shape[1])

"""Which terms a stored model may hold.

That several people use a term is not enough: they may all have forwarded one message, whose pairs of words would
then chain back into it. So a term must also turn up in varied company, and numbers are never kept.
"""

import re

import numpy as np

from mvp.tokens import Tokens, tokenize

LEAST_NEIGHBOURS = 3
"""Different tokens before a term, and as many after it. No kept pair has a sure continuation."""
COMMON_WORD_PEOPLE = 10
"""A single word that this many people use needs no varied company, or set phrases could not be learnt."""

_TOKENS_AT_ONCE = 1 << 18
_NUMBER = re.compile(r"\d.*\d.*\d")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w")


def safe_words(tokens: Tokens, users: np.ndarray) -> np.ndarray:
    """For each of `tokens.words`, given how many people use it."""
    before, after = _neighbours(tokens)
    common = users >= COMMON_WORD_PEOPLE
    varied = _varied(tokens.numbers, ~common, before, after)
    return (common | varied) & ~tokens.holding(_NUMBER)


def safe_runs(tokens: Tokens, size: int, runs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Those of the `wanted` runs of `size` tokens that are safe. `runs` numbers the one that each token begins.

    A run that is numbered -1 counts as the last, which must not be wanted.
    """
    before, after = _neighbours(tokens)
    safe = _varied(runs, wanted, before, np.roll(after, 1 - size))
    digits = np.flatnonzero(tokens.holding(_DIGIT)[tokens.numbers])
    for back in range(size):
        safe[runs[digits[digits >= back] - back]] = False
    return safe


def safe_chunks(chunks: list[str], withheld_words: np.ndarray) -> np.ndarray:
    """Which stretches between spaces may be spelled out: not numbers, withheld words, or joined words as in a link."""
    tokens = tokenize(chunks)
    by_chunk = tokens.by_post()
    withheld = np.isin(tokens.keys, withheld_words) | tokens.holding(_NUMBER)
    return (by_chunk @ withheld == 0) & (by_chunk @ tokens.holding(_WORD) <= 1)


def _neighbours(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The token before and the token after each. The edge of a post is a new neighbour every time: it leads nowhere."""
    before, after = np.roll(tokens.numbers, 1), np.roll(tokens.numbers, -1)
    edges = tokens.post_ends[tokens.post_ends < len(before)]
    before[edges] = after[edges - 1] = -1 - edges
    return before, after


def _varied(terms: np.ndarray, wanted: np.ndarray, *sides: np.ndarray) -> np.ndarray:
    """Which `wanted` terms have enough different neighbours on every side."""
    varied = wanted.copy()
    for side in sides:
        unmet = np.iinfo(side.dtype).min
        met = np.full((LEAST_NEIGHBOURS, len(wanted)), unmet, side.dtype)
        for start in range(0, len(terms), _TOKENS_AT_ONCE):
            places = start + np.flatnonzero(wanted[terms[start : start + _TOKENS_AT_ONCE]])
            own, neighbours = terms[places], side[places]
            for one in met:  # Striking out one neighbour of each term is far quicker than sorting.
                new = one[own] == unmet
                one[own[new]] = neighbours[new]
                others = neighbours != one[own]
                own, neighbours = own[others], neighbours[others]
        varied &= met[-1] != unmet
    return varied

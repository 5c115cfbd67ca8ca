"""Recognising a text by its choice of words, after their order has been lost.

Removing stop words, stemming and augmenting leave few passages whole, yet a model still remembers the words. A
profile counts a person's different words in each of 256 classes, so it says no more of a word than its class.
"""

import numpy as np

CLASSES = 256
MOST_ALIKE = 20
"""More people than this with like words share a topic or a template, and are not one person."""

_USUAL_SHAPES = 3
_LEAST_OWN_WORDS = 20
"""About so many words must set a person apart from the usual one."""
_ENOUGH_TO_CLEAR = 0.4
"""With a smaller share of the usual recorded person's words, a recorded person could pass for a stranger."""
_FROM_STRANGERS, _FROM_TOPIC = 7, 3.5
"""How far a match lies above all strangers' mean and above those on the same topic, in strangers' SDs."""
_TRIAL_PEOPLE = 500
_LEAST_SHARE = 0.02
"""Fewer matches than this in the trial end the search, whose cost is quadratic."""
_PAIRS_AT_ONCE = 1 << 22


def alike(profiles: np.ndarray, recorded: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of one of `profiles` and a `recorded` one (or another of their own), and who wrote enough to be found."""
    others = profiles if recorded is None else recorded
    nobody = np.empty((2, 0), int), np.zeros(len(profiles), bool)
    if len(others) <= MOST_ALIKE or not len(profiles):
        return nobody
    shapes = [np.ones(CLASSES), *np.linalg.svd(_unit(_trial(others)), full_matrices=False)[2][:_USUAL_SHAPES]]
    if recorded is not None and len(profiles) > MOST_ALIKE:  # What a change did to everybody, such as a stop list.
        shapes.append(_unit(_trial(profiles)).mean(axis=0))
    usual = np.linalg.qr(np.transpose(shapes))[0].astype(np.float32)
    (here, ours), (there, theirs) = _own_parts(profiles, usual), _own_parts(others, usual)
    if len(there) <= MOST_ALIKE or not len(here):
        return nobody
    spread = 1.48 * np.median(np.abs(_trial(ours) @ _trial(theirs).T))

    def matches(rows: np.ndarray) -> np.ndarray:
        r = ours[rows] @ theirs.T
        if recorded is None:
            r[np.arange(len(rows)), rows] = 0
        close = np.flatnonzero(r.max(axis=1) > np.tanh(_FROM_STRANGERS * spread))
        z = np.arctanh(r[close].clip(-0.999, 0.999))
        topic = np.partition(z, -MOST_ALIKE - 1, axis=1)[:, [-MOST_ALIKE - 1]]
        row, column = np.nonzero(z > np.maximum(_FROM_STRANGERS * spread, topic + _FROM_TOPIC * spread))
        return np.array([here[rows[close[row]]], there[column]])

    def search(rows: np.ndarray) -> np.ndarray:
        return np.hstack(list(map(matches, np.array_split(rows, 1 + len(rows) * len(there) // _PAIRS_AT_ONCE))))

    trial = _trial(everybody := np.arange(len(here)))
    if len(np.unique(search(trial)[0])) < _LEAST_SHARE * len(trial):
        return nobody
    is_long = profiles.sum(axis=1) >= _ENOUGH_TO_CLEAR * np.median(others.sum(axis=1))
    return search(everybody), np.isin(np.arange(len(profiles)), here) & is_long


def _own_parts(profiles: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Who differs enough from the `usual` profiles, and in which direction."""
    own = profiles - profiles @ usual @ usual.T
    telling = np.flatnonzero(np.sum(own**2, axis=1) >= _LEAST_OWN_WORDS)
    return telling, _unit(own[telling])


def _trial(rows: np.ndarray) -> np.ndarray:
    return rows[np.random.default_rng(0).permutation(len(rows))[:_TRIAL_PEOPLE]]


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)

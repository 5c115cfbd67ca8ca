"""Recognising a text by its choice of words, after their order has been lost.

Removing stop words, stemming and augmenting leave few passages whole, yet a model still remembers the words. A
profile counts a person's different words in each of 256 classes, so it says no more of a word than its class.
"""

import numpy as np

CLASSES = 256

_MOST_ALIKE = 20
"""More people than this with like words share a topic or a template, and are not one person."""
_USUAL_SHAPES = 3
_LEAST_OWN_WORDS = 20
"""About so many words must set a person apart from the usual one."""
_ENOUGH_TO_CLEAR = 0.4
"""With a smaller share of the usual recorded person's words, a recorded person could pass for a stranger."""
_FROM_STRANGERS, _FROM_TOPIC = 7, 3.5
"""How far a match lies above all strangers' mean and above those on the same topic, in strangers' SDs."""
_ONE_AUTHOR, _SURE = 0.02, 4
"""The least mean r between two texts by the same author, and how many standard errors from none it must lie."""
_TRIAL_PEOPLE = 500
_LEAST_SHARE = 0.02
"""Fewer matches than this in the trial end the search, whose cost is quadratic."""
_PAIRS_AT_ONCE = 1 << 22


class ProfileMatch:
    """How much `profiles` correlate with `recorded` ones, or else with each other, beyond what everybody shares."""

    def __init__(self, profiles: np.ndarray, recorded: np.ndarray | None = None) -> None:
        self._is_within = recorded is None
        others = profiles if recorded is None else recorded
        shapes = [np.ones(CLASSES), *np.linalg.svd(_unit(_trial(others)), full_matrices=False)[2][:_USUAL_SHAPES]]
        if not self._is_within and len(profiles) > _MOST_ALIKE:  # What a change such as a stop list did to all.
            shapes.append(_unit(_trial(profiles)).mean(axis=0))
        usual = np.linalg.qr(np.transpose(shapes))[0].astype(np.float32)
        self._ours, self._theirs = _own_parts(profiles, usual), _own_parts(others, usual)
        self._here, there = (np.flatnonzero(own.any(axis=1)) for own in (self._ours, self._theirs))
        self._spread, self.could_be_found = np.inf, np.zeros(len(profiles), bool)
        if len(self._here) and len(there) > _MOST_ALIKE:
            self._spread = 1.48 * np.median(np.abs(self._ours[_trial(self._here)] @ self._theirs[_trial(there)].T))
            is_long = profiles.sum(axis=1) >= _ENOUGH_TO_CLEAR * np.median(others.sum(axis=1))
            self.could_be_found = self._ours.any(axis=1) & is_long

    def copies(self) -> np.ndarray:
        """The pairs whose texts are versions of one, as two rows of positions."""
        trial = _trial(self._here)
        if np.isinf(self._spread) or len(np.unique(self._search(trial)[0])) < _LEAST_SHARE * len(trial):
            return np.empty((2, 0), int)
        return self._search(self._here)

    def share_authors(self, here: np.ndarray, there: np.ndarray) -> bool:
        """Whether these pairs do. One pair's likeness says little, but their mean says much."""
        if np.isinf(self._spread):
            return False
        r = np.sum(self._ours[here] * self._theirs[there], axis=1)
        r = r[r != 0]
        return bool(len(r) and r.mean() > max(_ONE_AUTHOR, _SURE * self._spread / np.sqrt(len(r))))

    def _search(self, rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows, 1 + len(rows) * len(self._theirs) // _PAIRS_AT_ONCE)
        return np.hstack(list(map(self._matches, blocks)))

    def _matches(self, rows: np.ndarray) -> np.ndarray:
        r, least = self._ours[rows] @ self._theirs.T, _FROM_STRANGERS * self._spread
        if self._is_within:
            r[np.arange(len(rows)), rows] = 0
        close = np.flatnonzero(r.max(axis=1) > np.tanh(least))
        z = np.arctanh(r[close].clip(-0.999, 0.999))
        topic = np.partition(z, -_MOST_ALIKE - 1, axis=1)[:, [-_MOST_ALIKE - 1]]
        row, column = np.nonzero(z > np.maximum(least, topic + _FROM_TOPIC * self._spread))
        return np.array([rows[close[row]], column])


def _own_parts(profiles: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The direction in which each differs from the `usual` profiles; zeros for one that differs too little."""
    own = profiles - profiles @ usual @ usual.T
    return _unit(own) * (np.sum(own**2, axis=1, keepdims=True) >= _LEAST_OWN_WORDS)


def _trial(rows: np.ndarray) -> np.ndarray:
    return rows[np.random.default_rng(0).permutation(len(rows))[:_TRIAL_PEOPLE]]


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)

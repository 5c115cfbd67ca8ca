"""What an encoder made of each post, so that no post goes through it twice."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

MOST_BYTES = 1 << 29


class Remembered:
    """The latest results, up to `MOST_BYTES`. Those `on_disk` take no memory, and are never forgotten."""

    def __init__(self, on_disk: Mapping[str, np.ndarray] | None = None) -> None:
        self._on_disk = on_disk or {}
        self._latest = OrderedDict[str, np.ndarray]()
        self.bytes = 0

    def __call__(self, posts: Sequence[str], encode: Callable[[list[str]], Iterable[np.ndarray]]) -> list[np.ndarray]:
        """Each post's result. `encode` gets the posts that are new."""
        if new := [post for post in dict.fromkeys(posts) if post not in self._latest and post not in self._on_disk]:
            self._latest.update(zip(new, encode(new), strict=True))
            self.bytes += sum(self._latest[post].nbytes for post in new)
        results = [self._latest[post] if post in self._latest else self._on_disk[post] for post in posts]
        while self.bytes > MOST_BYTES:
            self.bytes -= self._latest.popitem(last=False)[1].nbytes
        return results

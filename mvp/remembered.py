"""What an encoder made of each post, so that no post goes through it twice."""

import os
import tempfile
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

MOST_BYTES = 1 << 29

Encode = Callable[[list[str]], Iterable[np.ndarray]]


class Remembered:
    """The latest results, up to `MOST_BYTES`."""

    def __init__(self) -> None:
        self._latest = OrderedDict[str, np.ndarray]()
        self.bytes = 0

    def __call__(self, posts: Sequence[str], encode: Encode) -> list[np.ndarray]:
        """Each post's result. `encode` gets the posts that are new."""
        if new := [post for post in dict.fromkeys(posts) if post not in self._latest]:
            self._latest.update(zip(new, encode(new), strict=True))
            self.bytes += sum(self._latest[post].nbytes for post in new)
        results = [self._latest[post] for post in posts]
        while self.bytes > MOST_BYTES:
            self.bytes -= self._latest.popitem(last=False)[1].nbytes
        return results


class RememberedOnDisk:
    """Every result, for models that score the same people in turn: memory would forget each just before its next use.

    Results beyond those `given` go to a file in `folder` that has no name, so not even a kill leaves it behind.
    """

    def __init__(self, given: Mapping[str, np.ndarray], folder: Path) -> None:
        self._given = given
        self._places: dict[str, tuple[int, tuple[int, ...], np.dtype]] = {}
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __call__(self, posts: Sequence[str], encode: Encode) -> list[np.ndarray]:
        if new := [post for post in dict.fromkeys(posts) if post not in self._given and post not in self._places]:
            self._file.seek(0, os.SEEK_END)
            for post, result in zip(new, encode(new), strict=True):
                place = self._file.tell()
                self._file.write(result.tobytes())
                self._places[post] = place, result.shape, result.dtype
        return [self._given[post] if post in self._given else self._read(*self._places[post]) for post in posts]

    def _read(self, place: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        result = np.empty(shape, dtype)
        self._file.seek(place)
        self._file.readinto(result.data)
        return result


Memory = Remembered | RememberedOnDisk

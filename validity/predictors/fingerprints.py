"""Hashes that stand for predictors and texts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import numpy as np

from validity.clutter import is_clutter
from validity.errors import InputError
from validity.hashing import file_digest
from validity.models.protocol import Bundle

_KEY_BYTES = 16
_BOOKKEEPING = {".git", "__pycache__"}


@cache
def releases(*libraries: str) -> list[str]:
    """The versions of this package and of these libraries, since an upgrade may change scores."""
    return [version(name) for name in ("personality-validity", *libraries)]


def file_digests(paths: Iterable[str | Path]) -> list[tuple[str, str]]:
    """The name and content hash of each file, and of every file under each folder, also behind links."""
    digests: list[tuple[str, str]] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist. --depends-on takes a file or a folder.")
        digests += _digests(path, "", {})
    return digests


def _digests(path: Path, name: str, folders: dict[Path, str]) -> Iterator[tuple[str, str]]:
    """A folder that links reach twice stands for its first name the second time, which also ends a loop."""
    if path.is_file():
        yield name, file_digest(path)
    elif path.is_dir():
        first_name = folders.setdefault(path.resolve(), name)
        if first_name != name:
            yield name, f"the folder {first_name}"
            return
        for child in sorted(path.iterdir()):
            if child.name not in _BOOKKEEPING and not is_clutter(child):
                yield from _digests(child, f"{name}/{child.name}", folders)


def post_keys(posts: Iterable[str]) -> list[bytes]:
    return [_key(post.encode()) for post in posts]


def bundle_keys(posts: Sequence[str], bundles: Iterable[Bundle], run: int = 0) -> list[bytes]:
    """A key for each bundle that depends only on its posts' text and order, and on the run."""
    keys, prefix = np.frombuffer(b"".join(post_keys(posts)), f"V{_KEY_BYTES}"), b"%d:" % run
    return [_key(prefix + keys[bundle].tobytes()) for bundle in bundles]


def _key(content: bytes) -> bytes:
    return sha256(content).digest()[:_KEY_BYTES]

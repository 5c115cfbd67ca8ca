"""Each post through the encoder once, however many bundles, maskings and models ask for it."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mvp.devices import scoring_budget
from mvp.encoder import Encoder, States
from mvp.pieces import Pieces, by_length, cut, starts_of
from mvp.remembered import Remembered


class PostVectors:
    def __init__(self, encoder: Encoder, max_tokens: int, pooling: Callable[[States], Tensor] | None = None) -> None:
        """Without a trained `pooling`, the vectors are a sentence encoder's own, and models can share them."""
        self.encoder, self.max_tokens, self.pooling = encoder, max_tokens, pooling or _unit_mean
        self._remembered = Remembered() if pooling else _shared_memory(_fingerprint(encoder), max_tokens)

    def __call__(self, posts: Sequence[str]) -> np.ndarray:
        """For each post, the sum of its pieces' vectors and then their number."""
        return np.stack(self._remembered(posts, self._encoded))

    def _encoded(self, posts: list[str]) -> np.ndarray:
        pieces, counts = cut(self.encoder.tokenizer, posts, self.max_tokens)
        vectors = of_each(pieces, lambda batch: self.pooling(self.encoder(batch)), self.encoder.device)
        sums = np.add.reduceat(vectors, starts_of(counts))
        return np.column_stack([sums, counts.astype(np.float32)])


@torch.inference_mode()
def of_each(pieces: Pieces, encode: Callable[[Pieces], Tensor], device: torch.device) -> np.ndarray:
    """A result for each piece, in order, from batches of pieces of like length."""
    batches = by_length(pieces.lengths, scoring_budget(device))
    results = torch.cat([encode(pieces[batch]) for batch in batches]).cpu().numpy()
    return results[np.argsort(np.concatenate(batches))]


def _unit_mean(states: States) -> Tensor:
    return functional.normalize(states.mean(), dim=1)


@lru_cache(maxsize=1)
def _shared_memory(fingerprint: bytes, max_tokens: int) -> Remembered:
    return Remembered()


def _fingerprint(encoder: Encoder) -> bytes:
    """Of everything that decides a vector. The folders of a run's folds each hold their own copy of it."""
    settings = {name: value for name, value in encoder.model.config.to_diff_dict().items() if name != "architectures"}
    reading = getattr(encoder.tokenizer, "backend_tokenizer", None)
    hasher = hashlib.sha256(f"{sorted(settings.items())} {encoder.device}".encode())
    hasher.update((reading.to_str() if reading else repr(encoder.tokenizer)).encode())
    for weight in encoder.state_dict().values():
        hasher.update(weight.cpu().contiguous().numpy())
    return hasher.digest()

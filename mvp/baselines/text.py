"""People's posts as the baselines read them: tokens, the encoder's summaries and a lexicon's words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from mvp.baselines.lexicon import Lexicon
from mvp.devices import to_device
from mvp.encoder import Encoder
from mvp.monitor import Monitor
from mvp.pieces import Pieces, cut, spans
from mvp.post_vectors import of_each
from mvp.remembered import Memory
from mvp.tokenized import Tokenized, rows_on_disk
from mvp.tokens import tokenize

LAST_LAYERS, LAST_LAYER, MEAN_TOKEN = slice(0, 3), 2, 3
"""The rows of a piece's summary: its first token, [CLS], in the last three layers, and then its mean token."""

_SUMMARY_ROWS = 4


@dataclass
class LexiconWords:
    """The words of a text that a lexicon knows."""

    by_piece: sparse.csr_array
    """Pieces by words."""
    categories: sparse.csr_array
    """Words by categories."""
    spelled: Pieces
    """Each word in the encoder's tokens."""
    totals: np.ndarray
    """All the words and marks of each piece."""

    @classmethod
    def of(cls, lexicon: Lexicon, posts: Sequence[str], text: "BaselineText") -> "LexiconWords":
        """A post in several pieces gives each an equal run of its words."""
        tokens, counts = tokenize(posts), text.counts
        post = np.repeat(np.arange(len(posts)), counts)
        ordinal = spans(np.ones_like(counts), counts)
        ends = tokens.post_ends[post] + np.diff(tokens.post_ends)[post] * ordinal // counts[post]
        tokens = replace(tokens, post_ends=np.concatenate([[0], ends]))
        categories = lexicon.categories_of(tokens.words.tolist())
        known = np.flatnonzero(np.diff(categories.indptr))
        by_piece = tokens.by_post()[:, known]
        by_piece.sum_duplicates()
        tokenizer, words = text.encoder.tokenizer, [f" {word}" for word in tokens.words[known]]
        ids = [own or [0] for own in tokenizer(words, add_special_tokens=False)["input_ids"]] if words else []
        spelled = Pieces(np.array([token for own in ids for token in own], int), np.array(list(map(len, ids)), int))
        return cls(by_piece, categories[known], spelled, np.diff(tokens.post_ends))


@dataclass(kw_only=True)
class BaselineText(Tokenized):
    encoder: Any
    """An `Encoder`, or `WordVectors`."""
    frozen: np.ndarray | None = None
    """A frozen encoder's summary of each piece."""
    words: LexiconWords | None = None

    def only(self, people: np.ndarray) -> "BaselineText":
        return replace(self, people=[self.people[person] for person in people])

    def summaries(self, chosen: np.ndarray) -> Tensor:
        if self.frozen is None:
            return _summarised(self.encoder, self.pieces[chosen])
        return to_device(self.frozen[chosen], self.encoder.device)

    def summaries_on_disk(self, path: Path, monitor: Monitor) -> np.ndarray:
        """For people whose pieces follow each other. A stopped run goes on where it was."""

        def compute(people: list[np.ndarray]) -> np.ndarray:
            return _frozen_summaries(self.encoder, self.pieces[np.concatenate(people)])

        sizes = [_SUMMARY_ROWS * len(own) for own in self.people]
        rows = rows_on_disk(path, np.float32, self.encoder.width, self.people, sizes, compute, monitor)
        return rows.reshape(len(self.pieces), _SUMMARY_ROWS, -1)


def by_post(summaries: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(summaries, np.cumsum(counts)[:-1])


def frozen_summaries(posts: Sequence[str], encoder: Encoder, max_tokens: int, known: Memory) -> np.ndarray:
    """Of every piece of these posts."""

    def encode(new: list[str]) -> list[np.ndarray]:
        pieces, counts = cut(encoder.tokenizer, new, max_tokens)
        return by_post(_frozen_summaries(encoder, pieces), counts)

    return np.concatenate(known(posts, encode))


def _summarised(encoder: Encoder, pieces: Pieces) -> Tensor:
    layers: list[Tensor] = []
    with (
        encoder.model.register_forward_pre_hook(
            lambda model, given, named: (given, named | {"output_hidden_states": True}), with_kwargs=True
        ),
        encoder.model.register_forward_hook(lambda model, given, output: layers.extend(output.hidden_states)),
    ):
        states = encoder(pieces)
    first = states.rows[states.starts]
    last_three = [layers[max(place, -len(layers))].flatten(0, 1)[first].float() for place in (-3, -2, -1)]
    return torch.stack([*last_three, states.mean()], dim=1)


def _frozen_summaries(encoder: Encoder, pieces: Pieces) -> np.ndarray:
    return of_each(pieces, partial(_summarised, encoder), encoder.device)

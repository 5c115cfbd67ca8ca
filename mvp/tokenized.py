"""People's pieces, and the encoder's states for them: computed each time, or once if it is frozen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import torch

from mvp.devices import scoring_budget, to_device
from mvp.encoder import Encoder, States
from mvp.monitor import Monitor
from mvp.pieces import Pieces, by_length, cut, spans, starts_of

_PEOPLE_AT_ONCE = 64

_Person = TypeVar("_Person")


@dataclass
class Tokenized:
    encoder: Encoder
    pieces: Pieces
    people: list[np.ndarray]
    """Each person's positions in `pieces`."""
    counts: np.ndarray
    """How many pieces each post gave."""
    stored: np.ndarray | None = None
    """A frozen encoder's state for every token."""
    stored_starts: np.ndarray | None = None
    """Each piece's first row in `stored`."""

    @classmethod
    def of(cls, encoder: Encoder, posts: Sequence[str], bundles: Sequence[np.ndarray], max_tokens: int) -> Self:
        pieces, counts = cut(encoder.tokenizer, posts, max_tokens)
        firsts = starts_of(counts)
        people = [spans(firsts[own], counts[own]) for own in bundles]
        return cls(encoder=encoder, pieces=pieces, people=people, counts=counts)

    def select(self, rows: np.ndarray) -> "Tokenized":
        """Some of the people, with only their pieces."""
        people = [self.people[row] for row in rows]
        chosen = np.concatenate(people)
        return replace(
            self,
            pieces=self.pieces[chosen],
            people=np.split(np.arange(len(chosen)), np.cumsum([len(own) for own in people])[:-1]),
            stored_starts=None if self.stored_starts is None else self.stored_starts[chosen],
        )

    def states(self, chosen: np.ndarray) -> States:
        if self.stored is None or self.stored_starts is None:
            return self.encoder(self.pieces[chosen])
        lengths = self.pieces.lengths[chosen]
        values = to_device(self.stored[spans(self.stored_starts[chosen], lengths)], self.encoder.device)
        return States.of(values.float(), starts_of(lengths), lengths)

    def store_states(self, path: Path, monitor: Monitor) -> None:
        """Run the encoder once. Word attention is trained, so it needs every token's state, on disk."""

        def token_states(people: list[np.ndarray]) -> np.ndarray:
            pieces = self.pieces[np.concatenate(people)]
            rows = np.empty((len(pieces.tokens), self.encoder.width), np.float16)
            for batch in by_length(pieces.lengths, scoring_budget(self.encoder.device)):
                with torch.inference_mode():
                    states = self.encoder(pieces[batch])
                    values = states.values[states.rows].half().cpu().numpy()
                rows[spans(pieces.starts[batch], pieces.lengths[batch])] = values
            return rows

        tokens = [self.pieces.lengths[own].sum() for own in self.people]
        self.stored = rows_on_disk(path, np.float16, self.encoder.width, self.people, tokens, token_states, monitor)
        self.stored_starts = self.pieces.starts


def rows_on_disk(
    path: Path,
    dtype: type[np.floating],
    width: int,
    people: list[_Person],
    rows: Sequence[int],
    compute: Callable[[list[_Person]], np.ndarray],
    monitor: Monitor,
) -> np.ndarray:
    """`rows` for each person. The file only grows, so its length tells where a killed run stopped."""
    ends = np.cumsum([0, *rows]) * width * np.dtype(dtype).itemsize
    with path.open("ab") as file:
        done = int(np.searchsorted(ends, file.tell(), side="right")) - 1
        if done < len(people):
            done -= done % _PEOPLE_AT_ONCE
        file.truncate(ends[done])
        with monitor.progress("Encoding posts", len(people) - done) as advance:
            for first in range(done, len(people), _PEOPLE_AT_ONCE):
                some = people[first : first + _PEOPLE_AT_ONCE]
                file.write(compute(some).astype(dtype).tobytes())
                advance(len(some))
    return np.asarray(np.memmap(path, dtype, "r", shape=(sum(rows), width)))

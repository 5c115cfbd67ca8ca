"""A baseline network with what it reads: its training, its scores and its files."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from mvp.baselines.attrcnn import AttRCNN
from mvp.baselines.bert import MeanPooled
from mvp.baselines.bilstm import BiLSTM
from mvp.baselines.d_dgcn import DynamicDeepGCN
from mvp.baselines.layers import Baseline, Sizes, lengths_of
from mvp.baselines.lexicon import Lexicon
from mvp.baselines.sn_attn import SequenceAttention
from mvp.baselines.text import BaselineText, LexiconWords, frozen_summaries
from mvp.baselines.trignet import TrigNet
from mvp.baselines.word_vectors import WordVectors
from mvp.config import Config, Recipe
from mvp.devices import SCORING_CURE, Team, memory_explained, mixed_precision, scoring_budget, to_device
from mvp.encoder import Encoder
from mvp.model import blocks_of
from mvp.monitor import Monitor
from mvp.outputs import OutputLayout
from mvp.people import digest
from mvp.pieces import by_length, starts_of
from mvp.remembered import Memory, Remembered
from mvp.tokens import membership
from mvp.trainer import Labelled, Trainer

NETWORKS: dict[str, type[Baseline]] = {
    "bilstm": BiLSTM,
    "attrcnn": AttRCNN,
    "bert": MeanPooled,
    "sn-attn": SequenceAttention,
    "trignet": TrigNet,
    "d-dgcn": DynamicDeepGCN,
}

_BLUEPRINT, _NETWORK, _ENCODER = "baseline.json", "network.safetensors", "encoder"
_TOKENS_WITHOUT_ENCODER = 16384
_POSTS_AT_ONCE = 2048


class Blueprint(msgspec.Struct):
    name: str
    config: Config
    lexicon: Lexicon | None


class BaselineModel:
    def __init__(self, blueprint: Blueprint, encoder: Any, known: Memory | None = None) -> None:
        """`known` holds a frozen encoder's summaries, where other models share them."""
        self.blueprint, self.config, self.encoder = blueprint, blueprint.config, encoder
        self.outputs = OutputLayout(self.config)
        by_trait = [2] * len(self.outputs.groups) + [1] * len(self.outputs.continuous)
        categories = len(blueprint.lexicon.categories) if blueprint.lexicon else 0
        self.network = NETWORKS[blueprint.name](Sizes(encoder.width, by_trait, categories)).to(encoder.device).eval()
        self.known = None if self.network.reads_word_vectors else known or Remembered()

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "BaselineModel":
        blueprint = msgspec.json.decode((folder / _BLUEPRINT).read_bytes(), type=Blueprint)
        encoder = (WordVectors if NETWORKS[blueprint.name].reads_word_vectors else Encoder).load(folder / _ENCODER)
        with memory_explained(device, SCORING_CURE):
            model = cls(blueprint, encoder.to(device).eval())
        model.network.load_state_dict(load_file(folder / _NETWORK))
        return model

    def save(self, folder: Path) -> None:
        try:
            self.encoder.save(folder / _ENCODER)
            save_file({name: own.cpu() for name, own in self.network.state_dict().items()}, folder / _NETWORK)
        except SafetensorError as error:
            raise OSError(f"Cannot write {folder}: {error}") from error
        (folder / _BLUEPRINT).write_bytes(msgspec.json.encode(self.blueprint))

    def train(
        self, train: Labelled, validation: Labelled, workspace: Path, token_budget: int | None, monitor: Monitor
    ) -> None:
        """After a kill, the same call finds its checkpoint in `workspace`."""
        assert isinstance(train.text, BaselineText)
        self.network.prepare(train.text)
        key = digest(self.blueprint)
        checkpoint = workspace / f"checkpoint-{key}.safetensors"
        trainer = BaselineTrainer(self.config, self.network, train, Team(self.encoder.device), token_budget)
        self.config.history = trainer.run(validation, checkpoint, key, monitor)
        trainer.optimizer.zero_grad()
        checkpoint.unlink(missing_ok=True)

    def score(self, posts: Sequence[str], bundles: Sequence[np.ndarray], monitor: Monitor | None = None) -> np.ndarray:
        """Bundles by traits. A post is encoded once, however many bundles hold it."""
        scores = np.empty((len(bundles), len(self.config.traits)))
        with (
            memory_explained(self.encoder.device, SCORING_CURE),
            (monitor or Monitor()).progress("Scoring", len(posts)) as advance,
        ):
            for block in blocks_of(membership(bundles, len(posts))) if len(bundles) else ():
                used = np.unique(np.concatenate([bundles[at] for at in block]))
                text = self._read([posts[at] for at in used], [np.searchsorted(used, bundles[at]) for at in block])
                scores[block] = self.score_text(text)
                advance(len(used))
        return scores

    def score_text(self, text: BaselineText) -> np.ndarray:
        return self.outputs.scores(_logits(self.network, text, self.config.recipe))

    def _read(self, posts: list[str], bundles: list[np.ndarray]) -> BaselineText:
        max_tokens, lexicon = self.config.recipe.max_tokens, self.blueprint.lexicon
        text = BaselineText.of(self.encoder, posts, bundles, max_tokens)
        return replace(
            text,
            frozen=frozen_summaries(posts, self.encoder, max_tokens, self.known) if self.known else None,
            words=LexiconWords.of(lexicon, posts, text) if lexicon else None,
        )


class BaselineTrainer(Trainer):
    def parameter_groups(self) -> list[dict[str, Any]]:
        by_rate: dict[float, list[Tensor]] = {}
        for name, weight in self.network.named_parameters():
            by_rate.setdefault(self.network.own_rates.get(name, self.recipe.rate), []).append(weight)
        return [{"params": weights, "lr": rate} for rate, weights in by_rate.items()]

    def forward(self, people: list[np.ndarray]) -> Tensor:
        """The drawn posts keep their order. Only an encoder that is being tuned runs in bf16."""
        people = list(map(np.sort, people))
        with mixed_precision(self.team.device) if self.tuned else nullcontext():
            posts = self.network.post_vectors(self.train.text, np.concatenate(people))
        return self.network(posts.float(), self.train.text, people)

    def logits(self, text: Any) -> np.ndarray:
        self._set_training(False)
        return _logits(self.network, text, self.recipe)


@torch.no_grad()
def _logits(network: Baseline, text: BaselineText, recipe: Recipe) -> np.ndarray:
    """Somebody with far more posts than training drew is read in equal parts, whose logits are averaged.

    So the graphs stay of the size that was learnt, and memory does not grow with the square of the posts.
    """
    device, used = text.encoder.device, np.unique(np.concatenate(text.people))
    runs_encoder = text.frozen is None and not network.reads_word_vectors
    budget = max(scoring_budget(device), 0 if runs_encoder else _TOKENS_WITHOUT_ENCODER)
    batches = [used[batch] for batch in by_length(text.pieces.lengths[used], budget)]
    vectors = torch.cat([network.post_vectors(text, batch) for batch in batches])
    row = np.empty(len(text.pieces), int)
    row[np.concatenate(batches)] = np.arange(len(used))

    counts = -(-lengths_of(text.people) // (2 * recipe.posts_per_step))
    parts = [part for own, count in zip(text.people, counts, strict=True) for part in np.array_split(own, count)]
    sizes, logits = lengths_of(parts), []
    batches = by_length(sizes, _POSTS_AT_ONCE)
    for batch in batches:
        people = [parts[at] for at in batch]
        logits.append(network(vectors[to_device(row[np.concatenate(people)], device)], text, people))
    by_part = torch.cat(logits).cpu().numpy()[np.argsort(np.concatenate(batches))]
    return np.add.reduceat(by_part * sizes[:, None], starts_of(counts)) / lengths_of(text.people)[:, None]

"""From people and a recipe to a model."""

import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch

from mvp.closed_form import fit_views
from mvp.config import Config, Recipe, Shape, Trait, preset, trait_groups
from mvp.devices import Team, can_compile, cpu_flops, memory_explained
from mvp.encoder import Encoder
from mvp.model import MvP
from mvp.monitor import Monitor
from mvp.network import Network
from mvp.outputs import OutputLayout
from mvp.people import People, digest, flatten, measured
from mvp.pieces import Pieces
from mvp.pool import Pooled, PostPool
from mvp.post_vectors import PostVectors
from mvp.steadying import characters_by_person, learn_steadiness, steadied
from mvp.tokenized import Tokenized, rows_on_disk
from mvp.tokens import membership
from mvp.trainer import Labelled, Trainer, check_token_budget

CHECKPOINT = "checkpoint.safetensors"

_LONG_HOURS = 3
_PEOPLE_TO_TIME = 200
_WORTH_COMPILING = 1.5e16
"""Operations in a run, about a minute of a fast GPU's."""


def fit(
    train: People,
    validation: People,
    traits: Sequence[Trait | str],
    recipe: Recipe | None = None,
    *,
    seed: int = 0,
    device: str | None = None,
    token_budget: int | None = None,
    workspace: str | Path | None = None,
    monitor: Monitor | None = None,
    pooled: Pooled | None = None,
) -> MvP:
    """Train a model, by default with the default preset.

    Checkpoints and a frozen encoder's states go to the folder `workspace`, where the same call finds them
    after a kill. Deleting it afterwards is left to the caller. Trainings that are `pooled` share their features.
    """
    recipe, monitor = recipe or preset(), monitor or Monitor()
    check_token_budget(token_budget)
    scaled = measured(traits, train, validation)
    config = Config(
        traits=scaled,
        groups=trait_groups(scaled, recipe.joint, len(train.posts)),
        recipe=recipe,
        network_share=1.0 if recipe.network else 0.0,
        thresholds={trait.name: 0.5 for trait in scaled if trait.binary},
        seed=seed,
        data_fingerprint=digest(train, validation),
    )
    team = Team.join(device)
    with (
        nullcontext(workspace) if workspace else tempfile.TemporaryDirectory() as folder,
        memory_explained(team.device, "Give a smaller token budget, or fewer posts a person."),
    ):
        if pooled is None:
            pool = PostPool(list(map(list, [*train.posts, *validation.posts])), Path(folder))
            pooled = Pooled(pool, *np.split(np.arange(len(pool.posts)), [len(train.posts)]))
        fitting = _Fitting(config, pooled, team, monitor)
        Path(folder).mkdir(parents=True, exist_ok=True)
        model = fitting.model(train, validation, Path(folder), token_budget)
    team.gather(0)  # No process goes on to clear the workspace while another needs it.
    return model


class _Fitting:
    def __init__(self, config: Config, pooled: Pooled, team: Team, monitor: Monitor) -> None:
        self.config, self.recipe, self.outputs = config, config.recipe, OutputLayout(config)
        self.pooled, self.pool, self.team, self.monitor = pooled, pooled.pool, team, monitor
        self.reading = (self.recipe.encoder, self.recipe.max_tokens, team.device)
        frozen = self.recipe.freeze_encoder
        self.encoder = self.pool.once(("frozen encoder", self.reading), self._encoder) if frozen else self._encoder()

    def model(self, train: People, validation: People, folder: Path, token_budget: int | None) -> MvP:
        model = MvP(self.config, self.encoder, None, None)
        if self.recipe.network:
            model.network, logits = self._network(self.recipe.network, train, validation, folder, token_budget)
        if self.recipe.views:
            sums = self.pool.once(("meaning", self.reading), self._sums) if "meaning" in self.recipe.views else None
            model.views, other, _ = fit_views(self.recipe.views, train, self.pooled, sums, self.outputs, self.monitor)
            if self.recipe.network:
                self.config.network_share = self._best_share(logits, other[self.pooled.validation], validation)
            binary = [trait.binary for trait in self.config.traits]
            self.config.steadiness = learn_steadiness(model.score, validation.posts, binary)
            if not self.recipe.network:
                characters = characters_by_person(self.pool.posts)
                model.pool_scores = steadied(self.outputs.scores(other), characters, self.config.steadiness)
        return model

    def _encoder(self) -> Encoder:
        return Encoder.for_training(*self.reading)

    def _text(self) -> Tokenized:
        """The pool's pieces. What the pool keeps must not hold on to a tuned encoder."""

        def cut() -> tuple[Pieces, list[np.ndarray], np.ndarray]:
            text = Tokenized.of(self.encoder, *flatten(self.pool.posts), self.recipe.max_tokens)
            return text.pieces, text.people, text.counts

        return Tokenized(self.encoder, *self.pool.once(("pieces and people", self.reading), cut))

    def _sums(self) -> np.ndarray:
        """What the meaning view reads of each person in the pool."""
        step = -(-len(self.pool.posts) // _PEOPLE_TO_TIME)
        some = Tokenized.of(self.encoder, *flatten(self.pool.posts[::step]), self.recipe.max_tokens)
        self._warn_if_long(step * self._operations(some))
        vectors = PostVectors(self.encoder, self.recipe.max_tokens)

        def sums(people: list[list[str]]) -> np.ndarray:
            posts, bundles = flatten(people)
            return membership(bundles, len(posts)) @ vectors(posts)

        people, width = self.pool.posts, self.encoder.width + 1
        return rows_on_disk(self._cache("meaning"), np.float32, width, people, [1] * len(people), sums, self.monitor)

    def _network(
        self, shape: Shape, train: People, validation: People, folder: Path, token_budget: int | None
    ) -> tuple[Network, np.ndarray]:
        """The trained network, and its logits for the validation people."""
        text = self._text()
        drawn = text.select(self.pooled.train)
        self._warn_if_long(self._operations(drawn))
        if self.recipe.freeze_encoder:
            text.store_states(self._cache("states"), self.monitor)
            drawn = text.select(self.pooled.train)
        elif self._operations(drawn) > _WORTH_COMPILING and can_compile(self.team.device):
            self.encoder.compile_layers()
        held_out = text.select(self.pooled.validation)
        torch.manual_seed(self.config.seed)
        network = Network(shape, self.encoder.width, self.outputs.width).to(self.team.device)
        trainer = Trainer(self.config, network, Labelled(drawn, train), self.team, token_budget)
        self.config.history = trainer.run(
            Labelled(held_out, validation), folder / CHECKPOINT, digest(self.config), self.monitor
        )
        return network, trainer.logits(held_out)

    def _best_share(self, logits: np.ndarray, other: np.ndarray, validation: People) -> float:
        """The network has seen the training people, so only validation can weigh it against the views."""
        targets = torch.from_numpy(self.outputs.targets(validation.labels))

        def loss(share: float) -> float:
            mixed = torch.from_numpy(share * logits + (1 - share) * other)
            return float(self.outputs.detection_loss(mixed, targets).sum())

        return min((tenths / 10 for tenths in range(11)), key=loss)

    def _cache(self, name: str) -> Path:
        people = self.pool.once("digest", lambda: digest(self.pool.posts))
        key = digest(people, self.recipe.encoder, self.recipe.max_tokens)
        return self.pool.workspace / f"{name}-{key}-{self.team.rank}.bin"

    def _operations(self, text: Tokenized) -> float:
        """Floating-point operations in the encoder over the whole run. A backward pass costs two forward."""
        recipe, tokens = self.recipe, float(len(text.pieces.tokens))
        if not recipe.freeze_encoder:
            drawn = sum(min(len(own), recipe.posts_per_step) for own in text.people) / len(text.pieces)
            tokens *= drawn * recipe.epochs * (2 if recipe.consistency else 1) * 3 / self.team.size
        return tokens * self.encoder.flops_per_token

    def _warn_if_long(self, operations: float) -> None:
        hours = operations / cpu_flops() / 3600 if self.team.device.type == "cpu" else 0
        if hours > _LONG_HOURS:
            self.monitor.log.warning(
                "On this CPU the run will take about %s. The quick alternative is a small encoder that runs "
                "once: the default preset, or --encoder %s --freeze-encoder.",
                f"{hours / 24:.0f} days" if hours >= 36 else f"{hours:.0f} hours",
                preset().encoder,
            )

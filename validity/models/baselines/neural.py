"""The baseline networks as predictors, and their training from a `Task`. The pool holds what they share."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import msgspec
import torch

import mvp
from mvp.baselines.lexicon import Lexicon
from mvp.baselines.model import NETWORKS, BaselineModel, Blueprint
from mvp.baselines.text import BaselineText, LexiconWords, by_post
from mvp.baselines.word_vectors import WordVectors
from mvp.config import trait_groups
from mvp.devices import memory_explained, pick_device
from mvp.encoder import Encoder
from mvp.people import digest, flatten, measured
from mvp.pool import PostPool
from mvp.remembered import RememberedOnDisk
from mvp.trainer import Labelled, check_token_budget
from validity.hashing import file_digest
from validity.models.baselines import FOLDER, emptied
from validity.models.baselines.dictionaries import lexicon_for
from validity.models.mvp import MONITOR, NetworkPredictor, as_input_errors
from validity.models.protocol import PredictorInfo
from validity.models.task import Fitted, Split, Task
from validity.progress import log

_SETTINGS = ("encoder", "freeze_encoder", "max_tokens", "epochs", "batch_size", "posts_per_step", "rate", "best_by")


def load(
    folder: Path, info: PredictorInfo, *, device: str | None = None, **_hardware: object
) -> NetworkPredictor[BaselineModel]:
    with as_input_errors():
        return NetworkPredictor(BaselineModel.load(folder / FOLDER, pick_device(device)), info)


def fit(
    task: Task,
    folder: Path,
    *,
    name: str,
    device: str | None = None,
    token_budget: int | None = None,
    lexicon: str | Path | None = None,
    word_vectors: str | Path | None = None,
    **changes: Any,
) -> Fitted:
    """`changes` are to the recipe, which is the paper's without the consistency loss."""
    kind = NETWORKS[name]
    with as_input_errors():
        check_token_budget(token_budget)
    if kind.reads_word_vectors:
        changes = {"encoder": mvp.preset().encoder} | changes | {"freeze_encoder": True}
    words = lexicon_for(task.pool, lexicon) if kind.reads_lexicon else None
    with as_input_errors():
        recipe = mvp.preset("paper", consistency=0.0, **{"best_by": "auc", **changes})
        reader = _SharedText(task.pool, recipe, pick_device(device))
        with memory_explained(reader.device, "Give a smaller token budget, or fewer posts a person."):
            text, known = reader.of_words(word_vectors) if kind.reads_word_vectors else reader.of_encoder()
            text = replace(text, words=reader.words(words, lexicon, text) if words else None)
            train, validation = _labelled(text, task.train), _labelled(text, task.validation)
            named = list(map(mvp.Trait, task.traits, task.binary))
            traits = measured(named, train.people, validation.people)
            config = mvp.Config(
                traits=traits,
                groups=trait_groups(traits, False, len(task.train.posts)),
                recipe=recipe,
                seed=task.seed,
                data_fingerprint=digest(
                    task.fingerprint, word_vectors and file_digest(Path(word_vectors).expanduser())
                ),
            )
            torch.manual_seed(task.seed)
            model = BaselineModel(Blueprint(name, config, words), text.encoder, known)
            model.train(train, validation, task.pool.workspace, token_budget, MONITOR)
    model.save(emptied(folder))
    settings = {key: value for key, value in msgspec.to_builtins(recipe).items() if key in _SETTINGS}
    if word_vectors:
        settings |= {"encoder": None, "word_vectors": Path(word_vectors).name}
    if words:
        settings["lexicon"] = Path(lexicon).name if lexicon else "Empath"
    predictor = NetworkPredictor(model, PredictorInfo(name, task.fingerprint, task.masking))
    return Fitted(predictor, settings=settings, score_pool=lambda rows: model.score_text(text.only(rows)))


def _labelled(text: BaselineText, split: Split) -> Labelled:
    return Labelled(text.only(split.rows), mvp.People(split.posts, split.labels, split.weights))


class _SharedText:
    """The pool's posts as the networks read them. Each form is computed once, for all folds, seeds and models."""

    def __init__(self, pool: PostPool, recipe: mvp.Recipe, device: torch.device) -> None:
        self.pool, self.recipe, self.device = pool, recipe, device
        self.posts, self.people = flatten(pool.posts)
        self.key: tuple[object, ...] = (recipe.encoder, recipe.max_tokens)
        """What decides how a post is cut into pieces."""

    def of_words(self, file: str | Path | None) -> tuple[BaselineText, None]:
        def read() -> WordVectors:
            if file:
                return WordVectors.of_file(Path(file).expanduser()).to(self.device)
            return WordVectors.of_encoder(Encoder.load(self.recipe.encoder)).to(self.device)

        self.key = (Path(file), self.recipe.max_tokens) if file else self.key
        return self._cut(self.pool.once(("word vectors", self.key, self.device), read)), None

    def of_encoder(self) -> tuple[BaselineText, RememberedOnDisk | None]:
        if self.recipe.freeze_encoder:
            return self.pool.once(("summaries", self.key, self.device), self._frozen)
        if self.device.type == "cpu":
            log.warning(
                "Fine-tuning an encoder on a CPU may take days. The quick way is --encoder %s --freeze-encoder.",
                mvp.preset().encoder,
            )
        return self._cut(self._encoder()), None

    def words(self, lexicon: Lexicon, path: str | Path | None, text: BaselineText) -> LexiconWords:
        return self.pool.once(("words", self.key, str(path)), lambda: LexiconWords.of(lexicon, self.posts, text))

    def _frozen(self) -> tuple[BaselineText, RememberedOnDisk]:
        text = self._cut(self._encoder().requires_grad_(False))
        file = self.pool.workspace / f"summaries-{digest(self.pool.posts, self.key)}.bin"
        text.frozen = text.summaries_on_disk(file, MONITOR)
        pooled = dict(zip(self.posts, by_post(text.frozen, text.counts), strict=True))
        return text, RememberedOnDisk(pooled, self.pool.workspace)

    def _encoder(self) -> Encoder:
        return Encoder.for_training(self.recipe.encoder, self.recipe.max_tokens, self.device)

    def _cut(self, encoder: Encoder | WordVectors) -> BaselineText:
        def cut() -> BaselineText:
            text = BaselineText.of(cast(Encoder, encoder), self.posts, self.people, self.recipe.max_tokens)
            return replace(text, encoder=None)  # The pool must not keep a tuned encoder alive.

        return replace(self.pool.once(("pieces", self.key), cut), encoder=encoder)

"""The MvP detector as a predictor, and its training from a `Task`."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
import pandas as pd

import mvp
from mvp.pool import Pooled
from validity.errors import InputError
from validity.models.folder import CardTrait
from validity.models.protocol import Bundle, PredictorInfo
from validity.models.registry import OF_THE_MACHINE
from validity.models.task import Fitted, Task, is_main_process
from validity.models.thresholds import fit_thresholds
from validity.progress import log, progress

if TYPE_CHECKING:
    from mvp.baselines.model import BaselineModel

_MODEL = "mvp"
_WORKSPACE = "checkpoint"
_POSTS_WORTH_A_BAR = 10_000
"""An audit asks for fewer at a time, under a bar of its own."""
MONITOR = mvp.Monitor(log, progress)
_Model = TypeVar("_Model", mvp.MvP, "BaselineModel")


class NetworkPredictor(Generic[_Model]):
    """MvP, or one of its paper's baseline networks."""

    def __init__(self, model: _Model, info: PredictorInfo) -> None:
        self.model: _Model = model
        self.info = info
        info.cheap_subsets = True

    def score(self, posts: Sequence[str], bundles: Sequence[Bundle], *, run: int = 0) -> pd.DataFrame:
        traits = [trait.name for trait in self.model.config.traits]
        monitor = MONITOR if len(posts) > _POSTS_WORTH_A_BAR else None
        with as_input_errors():
            return pd.DataFrame(self.model.score(posts, bundles, monitor), columns=traits)


def load(
    folder: Path, info: PredictorInfo, *, device: str | None = None, int8: bool = False
) -> NetworkPredictor[mvp.MvP]:
    if int8:
        info.notes.append("The encoder ran with 8-bit weights.")
    with as_input_errors():
        return NetworkPredictor(mvp.MvP.from_pretrained(folder / _MODEL, device=device, int8=int8), info)


def fit(task: Task, folder: Path, **options: Any) -> Fitted:
    """Train into `folder`. `options` are those of `MvPOptions`."""
    predictor = trained(task, folder / _WORKSPACE, **options)
    config = predictor.model.config
    if is_main_process():
        with as_input_errors():
            predictor.model.save_pretrained(folder / _MODEL)
        shutil.rmtree(folder / _WORKSPACE)
    return _fitted(predictor, config.thresholds)


def _fitted(predictor: NetworkPredictor[mvp.MvP], thresholds: dict[str, float] | None = None) -> Fitted:
    scores, settings = predictor.model.pool_scores, msgspec.to_builtins(predictor.model.config.recipe)
    return Fitted(predictor, thresholds, settings, None if scores is None else scores.__getitem__)


def recipe_of(*, preset: str = "default", **options: Any) -> mvp.Recipe:
    with as_input_errors():
        return mvp.preset(preset, **{name: value for name, value in options.items() if name not in OF_THE_MACHINE})


def trained(task: Task, workspace: Path, **options: Any) -> NetworkPredictor[mvp.MvP]:
    """A model in memory, with its thresholds: the paper's argmax, or else the best on validation."""
    traits = [mvp.Trait(**msgspec.structs.asdict(trait)) for trait in map(CardTrait.named, task.traits, task.binary)]
    with as_input_errors():
        model = mvp.fit(
            mvp.People(task.train.posts, task.train.labels, task.train.weights, task.train.corpora),
            mvp.People(task.validation.posts, task.validation.labels),
            traits,
            recipe_of(**options),
            seed=task.seed,
            workspace=workspace,
            monitor=MONITOR,
            pooled=Pooled(task.pool, task.train.rows, task.validation.rows),
            **{name: options[name] for name in OF_THE_MACHINE if name in options},
        )
    predictor = NetworkPredictor(model, PredictorInfo("mvp", task.fingerprint, task.masking))
    model.config.masking, model.config.data_fingerprint = task.masking, task.fingerprint
    if options.get("preset") != "paper" and is_main_process():
        model.config.thresholds = fit_thresholds(_fitted(predictor), task)
    return predictor


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except mvp.MvPError as error:
        raise InputError(str(error)) from error

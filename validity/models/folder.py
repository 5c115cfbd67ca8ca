"""Model folders. `model.json` is written last and lists the other files, so it marks a whole model."""

import shutil
import tempfile
import weakref
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from safetensors.numpy import load_file, save

from validity.clutter import is_clutter
from validity.errors import InputError
from validity.hashing import file_digest
from validity.masking import Masking
from validity.models.overlap import NO_PROFILES_NOTE, VERSION_1_NOTE
from validity.models.protocol import Predictor, PredictorInfo
from validity.models.registry import MODELS
from validity.models.sketch import Sketch
from validity.output import replacing
from validity.traits import poles

FORMAT = "personality-validity model"
FORMAT_VERSION = 4
CARD = "model.json"

_HASHES = "posts.safetensors"

_T = TypeVar("_T")


class CardTrait(Struct):
    name: str
    binary: bool
    high: str
    low: str

    @classmethod
    def named(cls, name: str, binary: bool) -> "CardTrait":
        return cls(name, binary, *poles(name))


class Weights(Struct):
    """One fitted model: the final one, or a fold's."""

    thresholds: dict[str, float]
    settings: dict[str, Any]
    files: dict[str, str]
    """The SHA-256 of each. A fold's file that equals the final model's is stored only there."""


class Card(Struct, kw_only=True):
    """The contents of `model.json`."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    model: str
    traits: list[CardTrait]
    masking: Masking
    thresholds: dict[str, float]
    seed: int
    data_fingerprint: str
    people: dict[str, int]
    """How many were in each split."""
    settings: dict[str, Any] = {}
    files: dict[str, str] = {}
    """The SHA-256 of every file that the model needs."""
    folds: list[Weights] = []

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"there is no model '{self.model}'")


class _Header(Struct):
    format: str = ""
    format_version: int = 0


def fold_folder(folder: Path, fold: int) -> Path:
    return folder / "folds" / str(fold)


def digests(folder: Path, model: str) -> dict[str, str]:
    """Of the files that a model of this kind has written to the folder."""
    files = (file for file in sorted(folder.glob(MODELS[model].files)) if file.is_file() and not is_clutter(file))
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in files}


def finish(folder: Path, card: Card, training_posts: Sketch) -> None:
    """Add the record of the training posts and the card to a folder that holds the card's `files`."""
    (folder / _HASHES).write_bytes(save(vars(training_posts)))
    card.files = {_HASHES: file_digest(folder / _HASHES), **card.files}
    with replacing(folder / CARD) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
    for fold, weights in enumerate(card.folds, 1):
        for name, _ in weights.files.items() & card.files.items():
            (fold_folder(folder, fold) / name).unlink()
    for stale in takewhile(Path.exists, (fold_folder(folder, fold) for fold in count(len(card.folds) + 1))):
        shutil.rmtree(stale)  # From a stopped run with more folds.


def read_card(folder: str | Path) -> Card:
    path = Path(folder) / CARD
    if not path.is_file():
        raise InputError(
            f"{folder} has no {CARD}, so it is not a finished model of `validity train`. "
            "If training was stopped, run the same command again."
        )
    header = _decode(path, _Header)
    if header.format != FORMAT:
        raise InputError(f"{path} was not written by `validity train`. Give the folder that it wrote.")
    if header.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header.format_version}, and this program reads up to "
            f"{FORMAT_VERSION}. Upgrade personality-validity."
        )
    return _decode(path, Card)


def load_model(folder: str | Path, *, device: str | None = None, int8: bool = False) -> Predictor:
    """The predictor that `validity train` wrote to `folder`. `device` and `int8` matter only to MvP."""
    folder = Path(folder)
    card = read_card(folder)
    _verify({folder / name: card.files.get(name) for name in sorted({_HASHES, *card.files})})
    info = PredictorInfo(
        name=folder.resolve().name,
        fingerprint=file_digest(folder / CARD)[:16],
        masking=card.masking,
        thresholds=card.thresholds,
    )
    record = load_file(folder / _HASHES)
    if card.format_version == 1:
        info.training_posts, info.overlap_is_partial = record["hashes"], True
        info.notes.append(VERSION_1_NOTE)
    else:
        info.training_posts = Sketch(**record)
        if "profiles" not in record:
            info.notes.append(NO_PROFILES_NOTE)
    hardware = {"device": device, "int8": int8}
    info.fold_models = [
        partial(_load_fold, folder, card, fold, info, hardware) for fold in range(1, len(card.folds) + 1)
    ]
    return MODELS[card.model].module().load(folder, info, **hardware)


def _load_fold(folder: Path, card: Card, fold: int, final: PredictorInfo, hardware: dict[str, Any]) -> Predictor:
    """From a temporary folder of links to its own files and to those that it shares."""
    weights = card.folds[fold - 1]
    places = {
        name: (folder if card.files.get(name) == digest else fold_folder(folder, fold)) / name
        for name, digest in weights.files.items()
    }
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in places):
        raise InputError(f"{folder / CARD} is damaged: it names a file outside its folder. Copy the folder again.")
    _verify({file: weights.files[name] for name, file in places.items() if file != folder / name})
    whole = Path(tempfile.mkdtemp())
    info = PredictorInfo(final.name, f"{final.fingerprint}-{fold}", card.masking, weights.thresholds)
    weakref.finalize(info, shutil.rmtree, whole, ignore_errors=True)
    for name, file in places.items():
        (whole / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (whole / name).symlink_to(file.resolve())
        except OSError:  # Windows allows links only to some users.
            shutil.copyfile(file, whole / name)
    return MODELS[card.model].module().load(whole, info, **hardware)


def _decode(path: Path, shape: type[_T]) -> _T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Copy the folder again, or train a new model.") from None


def _verify(digests: dict[Path, str | None]) -> None:
    for file, digest in digests.items():
        if not is_clutter(file.name) and (not file.is_file() or file_digest(file) != digest):
            state = "is cut short or was changed after training" if file.exists() else "is missing"
            raise InputError(f"{file} {state}. Copy the folder again, or train a new model.")

"""The corpora and the encoder of the MvP benchmarks: real ones, or small simulated stand-ins."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mvp import Config, Trait, preset
from mvp.config import trait_groups
from mvp.devices import pick_device
from mvp.encoder import Encoder
from mvp.outputs import OutputLayout
from mvp.people import flatten
from mvp.pool import PostPool
from mvp.post_vectors import PostVectors
from tests.mvp import tiny
from validity.training import prepare
from validity.training.splits import mix_weights


@dataclass
class Material:
    encoder: str
    train: Path
    validation: Path
    test: Path
    elsewhere: Path
    """Test people of another domain."""
    dated: Path
    simulated: bool


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a tiny encoder and simulated posts")
    parser.add_argument("--encoder", default=preset().encoder)
    return parser


def material(arguments: argparse.Namespace, scratch: Path) -> Material:
    if not arguments.quick and "VALIDITY_DATA" in os.environ:
        corpora = Path(os.environ["VALIDITY_DATA"]) / "corpora"
        kaggle = [corpora / f"kaggle/{split}.csv.gz" for split in ("train", "validation", "test")]
        others = corpora / "reddit/test.parquet", corpora / "blogs/posts.parquet"
        return Material(arguments.encoder, *kaggle, *others, simulated=False)
    print("Simulated posts and a tiny random encoder. For real ones, set VALIDITY_DATA and leave out --quick.")
    tiny.encoder().save(scratch / "encoder")
    files = [scratch / f"{number}.csv" for number in range(5)]
    for seed, file in enumerate(files):
        table = tiny.table(tiny.people(60, seed), ["introverted", "thinking"])
        table.assign(person=table["person"] + file.stem).to_csv(file, index=False)
    return Material(str(scratch / "encoder"), *files, simulated=True)


class Everybody(NamedTuple):
    """The training and validation people together, under paper masking and weighted to validation's mix of types."""

    pool: PostPool
    posts: list[str]
    people: list[np.ndarray]
    labels: np.ndarray
    weights: np.ndarray
    layout: OutputLayout

    @classmethod
    def of(cls, data: Material) -> "Everybody":
        task = prepare(data.train, validation=data.validation, mask="paper").task
        labels, traits = np.empty((len(task.pool.posts), len(task.traits))), list(map(Trait, task.traits))
        labels[task.train.rows], labels[task.validation.rows] = task.train.labels, task.validation.labels
        layout = OutputLayout(Config(traits=traits, groups=trait_groups(traits, True, len(labels)), recipe=preset()))
        return cls(task.pool, *flatten(task.pool.posts), labels, mix_weights(labels, task.validation.labels), layout)


def sums_of(encoder: str, posts: list[str], bundles: sparse.csr_array) -> np.ndarray:
    """What the meaning view reads of each bundle."""
    vectors = PostVectors(Encoder.load(encoder).eval().to(pick_device()), preset().max_tokens)
    return bundles @ np.vstack([vectors(posts[start : start + 4096]) for start in range(0, len(posts), 4096)])

"""Everybody of the corpora that a model is trained on: read, matched and masked once for all splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from validity import masking
from validity.data import Corpus, Source, is_binary
from validity.errors import InputError
from validity.masking import Masking
from validity.models.duplicates import persons
from validity.models.overlap import writings_of
from validity.models.sketch import Sketch, Writings
from validity.progress import log
from validity.readers import Reading, ReadOptions, read_corpus
from validity.training.sources import CorpusFiles, given_folds


@dataclass
class Roll:
    """A row for each id of each file in turn."""

    files: list[Corpus]
    people: pd.DataFrame
    """`id`; `file` and `corpus`, from 0; the file's `role`; `person`, shared by one person's ids; a given `fold`."""
    labels: pd.DataFrame
    binary: dict[str, bool]
    posts: list[list[str]]
    """Those that masking left."""
    masking: Masking
    writings: list[Writings]
    """Of all their posts and, if fewer were read, of those too."""

    def record(self, seen: np.ndarray, folds: np.ndarray | None = None) -> Sketch:
        """By which an audit recognises the `seen` rows."""
        first, *others = (writings.sketch(seen, folds) for writings in self.writings)
        return first.with_wholes_of(others[0]) if others else first

    def names(self, rows: np.ndarray) -> str:
        return " and ".join(self.files[file].origin.name for file in self.people["file"][rows].unique())


def read_roll(corpora: Sequence[CorpusFiles], mask: Masking, reading: Reading, folds: int | None = None) -> Roll:
    files: list[Corpus] = []
    tables, unthinned, traits = [], [], list[str]()
    for number, own in enumerate(corpora):
        for role, source in own.splits.items():
            corpus = read_corpus(source, reading, labels=own.labels, traits=traits)
            corpus.origin.name = "/".join(filter(None, [own.folder, corpus.origin.name]))
            corpus = _labelled(corpus)
            if role == "training":
                traits = list(dict.fromkeys([*traits, *corpus.people.labels.columns]))
                if own.validation is None and not corpus.ids.is_monotonic_increasing:
                    corpus = corpus.select(corpus.ids.sort_values())  # The file's order of rows must not matter.
            fold = given_folds(corpus, source, folds, reading) if folds and role == "training" else 0
            columns = {"id": corpus.ids, "file": len(files), "corpus": number, "role": role, "fold": fold}
            tables.append(pd.DataFrame(columns))
            files.append(corpus)
            if reading.max_posts:  # An audit may pick other posts of the same people.
                unthinned.append(_unthinned(corpus, source, reading, own.labels, traits))
    writings = [writings_of(part) for part in (unthinned, files) if part]
    people = pd.concat(tables, ignore_index=True).assign(person=persons(files, writings[0]))
    labels = pd.concat([corpus.people.labels.reindex(columns=traits) for corpus in files], ignore_index=True)
    binary = _scales(traits, files)
    posts = list(chain.from_iterable(_masked(corpus, mask) for corpus in files))
    return Roll(files, people, _on_one_scale(labels.astype(float), binary, people), binary, posts, mask, writings)


def _labelled(corpus: Corpus) -> Corpus:
    known = corpus.people.labels.notna().any(axis=1)
    if not known.any():
        raise InputError(
            f"{corpus.origin.name} has no trait labels. Add columns such as 'type' or 'openness', "
            "name a column of your own with --trait COLUMN, or give a file of labels with --labels."
        )
    for note in corpus.origin.notes:
        log.info("%s: %s", corpus.origin.name, note)
    if known.all():
        return corpus
    log.warning("%s: left out %d people who have no label.", corpus.origin.name, (~known).sum())
    return corpus.select(corpus.ids[known])


def _unthinned(
    thinned: Corpus, source: Source, reading: ReadOptions, labels: Source | None, traits: list[str]
) -> Corpus:
    """The same people with all their posts. PANDORA gives only its default number, which may be fewer."""
    options = Reading.of(reading, max_posts=None)
    full = read_corpus(source, options, labels=labels, traits=traits).select(thinned.ids)
    return max(full, thinned, key=lambda corpus: len(corpus.posts))


def _masked(corpus: Corpus, mask: Masking) -> list[list[str]]:
    texts = masking.mask(corpus.posts["text"].tolist(), mask)
    posts = [[texts[row] for row in rows if texts[row]] for rows in corpus.rows_by_person]
    if silent := posts.count([]):
        log.warning("%s: left out %d people who have no text after masking.", corpus.origin.name, silent)
    return posts


def _scales(traits: list[str], files: list[Corpus]) -> dict[str, bool]:
    """Whether each trait is binary, which it must be in all files or in none."""
    binary: dict[str, bool] = {}
    for corpus in files:
        labels = corpus.people.labels.dropna(axis=1, how="all")
        for trait in labels.columns.intersection(traits):
            if binary.setdefault(trait, is_binary(labels[trait])) != is_binary(labels[trait]):
                kinds = ("binary", "continuous") if binary[trait] else ("continuous", "binary")
                raise InputError(
                    f"{trait} is {kinds[0]} in the training corpus but {kinds[1]} in {corpus.origin.name}. "
                    "Give labels on one scale, or use `validity audit` to compare across scales."
                )
    return {trait: binary.get(trait, False) for trait in traits}


def _on_one_scale(labels: pd.DataFrame, binary: dict[str, bool], people: pd.DataFrame) -> pd.DataFrame:
    """Later corpora get the first one's mean and SD. A model would otherwise learn to tell the questionnaires apart."""
    training = people["role"] == "training"
    for trait in (trait for trait in labels.columns if not binary[trait]):
        scales = (
            labels[trait][training].groupby(people["corpus"]).agg(["mean", "std"]).query("std > 0").to_dict("index")
        )
        for corpus in list(scales)[1:]:
            own, first, rows = scales[corpus], next(iter(scales.values())), people["corpus"] == corpus
            labels.loc[rows, trait] = (labels[trait][rows] - own["mean"]) / own["std"] * first["std"] + first["mean"]
    return labels

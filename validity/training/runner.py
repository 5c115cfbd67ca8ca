"""Training models by seeds and folds on one corpus, and storing their scores. `benchmark` and `ablate` share it."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from validity.auditing.live import only_of, score_sets
from validity.data import Corpus
from validity.errors import InputError
from validity.evidence.verdicts import in_domain
from validity.hashing import fingerprint
from validity.models.protocol import Predictor
from validity.models.task import Fitted, Task, is_main_process
from validity.models.thresholds import fit_thresholds
from validity.predictors.bundles import BundleSet
from validity.progress import log
from validity.training.metrics import margins_of
from validity.training.roll import Roll
from validity.training.sharing import Share, is_taken
from validity.training.splits import Splitter, Trial
from validity.training.stored_runs import Asked, RunHeader, RunKey, Scored, StoredRun

_FEATURES_VERSION = 3
"""Raise it when the models learn differently, so that their older runs are not taken for new ones."""


@dataclass
class Entrant:
    name: str
    recipe: str
    """A fingerprint of its kind and settings."""
    fit: Callable[[Task, Path], Fitted]
    distributed: bool
    is_stored_by_name: bool = True


@dataclass
class Examination:
    """What every model is asked about the people of one domain."""

    name: str
    corpus: Corpus
    sets: list[BundleSet]
    persons: np.ndarray

    @property
    def asked(self) -> Asked:
        sets: list[tuple[str, str, str]] = [
            (one.kind, one.name, one.change.name if one.change else "") for one in self.sets
        ]
        people = self.corpus.people.labels
        return Asked(self.name, fingerprint(self.corpus.posts["text"].tolist(), people.to_numpy().tolist()), sets)

    def scored(self, predictor: Predictor, rows: np.ndarray, traits: list[str], thresholds: dict[str, float]) -> Scored:
        chosen = np.isin(np.arange(len(self.persons)), rows)
        tables = score_sets(predictor, self.corpus, only_of(chosen, self.corpus, self.sets))
        scores = np.array([table.reindex(columns=traits).to_numpy(dtype=float)[rows] for table in tables])
        labels = self.corpus.people.labels.reindex(columns=traits).to_numpy(dtype=float)[rows]
        return Scored(rows, self.persons[rows], labels, margins_of(scores, traits, thresholds).astype(np.float32))


@dataclass
class Bench:
    """One corpus. Its test split is the same for every seed, and its folds are dealt anew."""

    name: str
    design: str
    splitter: Splitter
    tested: np.ndarray
    """The rows of the roll that some run tests."""
    examinations: list[Examination] = field(default_factory=list)
    """Those people's first."""

    @classmethod
    def of(cls, name: str, roll: Roll, folds: int | None, share: Share) -> "Bench":
        columns = roll.people[["role", "fold"]].to_numpy().tolist()
        design = fingerprint(
            roll.masking, folds, roll.posts, list(roll.labels), roll.labels.to_numpy().tolist(), columns
        )
        splitter = Splitter(roll, 0, folds, share.workspace and share.workspace / design)
        splitter.pool.workspace.mkdir(parents=True, exist_ok=True)
        final, *others = splitter.trials(0)
        tested = np.sort(np.concatenate([trial.tested for trial in others or [final]]))
        people = roll.people.iloc[tested]
        corpus = roll.files[people["file"].iloc[0]].select(people.set_index("id").index)
        whole = BundleSet("all", "", roll.masking, corpus.rows_by_person)
        return cls(name, design, splitter, tested, [Examination(name, corpus, [whole], people["person"].to_numpy())])

    def keys(self, entrant: Entrant, seed: int) -> list[RunKey]:
        recipe, folds = fingerprint(_FEATURES_VERSION, entrant.recipe), range(1, self.splitter.count + 1)
        name = entrant.name if entrant.is_stored_by_name else ""
        return [RunKey(name, recipe, self.name, self.design, seed, fold) for fold in folds or [0]]

    def run(self, entrants: Sequence[Entrant], seeds: int, share: Share) -> dict[str, InputError]:
        """Store every run that is missing. One that another process has taken comes last, in case that was killed.

        A model that refuses this corpus does not stop the others, and is returned with its error.
        """
        failed: dict[str, InputError] = {}
        asked, trials = [one.asked for one in self.examinations], cache(self.splitter.trials)

        folds = cache(lambda seed: self.splitter.folds(seed)[self.tested])

        def is_missing(key: RunKey) -> bool:
            """A run whose fold held other people would have some tested twice, and others never."""
            if not (file := key.file(share.folder)).exists():
                return True
            run, rows = StoredRun.read(file), np.flatnonzero(folds(key.seed) == key.fold)
            return any(one not in run.header.domains for one in asked) or not np.array_equal(run.scored[0].rows, rows)

        waiting = {key: one for seed in range(seeds) for one in entrants for key in self.keys(one, seed)}
        waiting = {key: one for key, one in waiting.items() if is_missing(key)}
        if not is_main_process():
            for key, entrant in waiting.items():
                if entrant.distributed:
                    entrant.fit(trials(key.seed)[key.fold].task, share.place_of(key.name))
            return failed
        is_team = int(os.environ.get("WORLD_SIZE", 1)) > 1  # The processes of `accelerate` must keep one order.
        for wait in is_team, True:
            for number, (key, entrant) in enumerate(waiting.items(), 1):
                if entrant.name in failed or not is_taken(lock := share.lock_of(key.name), wait=wait):
                    continue
                try:
                    if is_missing(key):
                        parts = [entrant.name, self.name, f"seed {key.seed}", f"fold {key.fold}" * bool(key.fold)]
                        log.info("Run %d of %d: %s.", number, len(waiting), ", ".join(filter(None, parts)))
                        self._store(key, entrant, trials(key.seed)[key.fold], asked, share)
                except InputError as error:
                    if is_team:
                        raise
                    log.warning("%s failed: %s", entrant.name, error)
                    failed[entrant.name] = InputError(f"{entrant.name} failed{in_domain(self.name)}: {error}")
                finally:
                    lock.release()
        return failed

    def _store(self, key: RunKey, entrant: Entrant, trial: Trial, asked: list[Asked], share: Share) -> None:
        task, place, folds = trial.task, share.place_of(key.name), self.splitter.count
        place.mkdir(exist_ok=True)
        fitted = entrant.fit(task, place)
        thresholds = fit_thresholds(fitted, task)
        # Each fold's model scores its share of the other domains, so that everybody there is scored once.
        others = (np.arange(len(one.persons))[max(key.fold - 1, 0) :: folds or 1] for one in self.examinations[1:])
        rows = [np.searchsorted(self.tested, trial.tested), *others]
        scored = [
            one.scored(fitted.predictor, own, task.traits, thresholds)
            for one, own in zip(self.examinations, rows, strict=True)
        ]
        header = RunHeader(key=key, folds=folds, masking=task.masking, traits=task.traits, domains=asked)
        StoredRun(header, scored).write(share.folder)
        shutil.rmtree(place, ignore_errors=True)

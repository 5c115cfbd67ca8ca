"""A benchmark's tables: the paper's columns, and beside them four results of a validity audit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple, cast

import msgspec
import numpy as np
import pandas as pd

from reports import estimates
from reports.leaderboard import Board, BoardColumn, Panel, Placing
from reports.record import MEAN, Estimate, Row, Section, Table
from reports.schema import Record
from reports.wording import counted, number
from validity.evidence import leakage, robustness
from validity.evidence.races import HEADINGS, Race, headline, mean_of_seeds, over_seeds, races_of
from validity.evidence.reliability.retest import retests
from validity.evidence.standings import legend, panel_of, rows_of
from validity.evidence.study import Sample, Study
from validity.evidence.verdicts import listing
from validity.masking import Masking
from validity.settings import Settings
from validity.stats.core.multiplicity import size
from validity.training.contests import Contest, contest_of
from validity.training.stored_runs import StoredRun

_SETTINGS = Settings()
_AUDIT = "Validity audit"
_UNDEFINED = Estimate(note="the scores do not vary")


@dataclass
class Leaderboard:
    """What `benchmark` returns. In a notebook it displays as the table."""

    board: Board
    sections: list[Section]

    def estimates(self) -> pd.DataFrame:
        """Every number, in the layout of an audit's `estimates()`."""
        return estimates.to_frame(cast(Record, self))

    def files(self) -> dict[str, str]:
        return self.board.files() | {"estimates.csv": estimates.to_csv(cast(Record, self))}

    def _repr_markdown_(self) -> str:
        return self.board.files()["table.md"]


class _Audited(NamedTuple):
    """A column beside the paper's."""

    column: BoardColumn
    evidence: str
    note: str
    placings: dict[str, Placing]
    rows: dict[str, list[Row]]


def leaderboard_of(runs: Sequence[StoredRun]) -> Leaderboard:
    panels, sections = [], list[Section]()
    ordered = sorted(runs, key=lambda run: (run.header.key.corpus, run.header.key.model, run.header.key.fold))
    for _, own in groupby(ordered, lambda run: run.header.key.corpus):
        contest = contest_of((run.header.key.model, run) for run in own)
        if contest.corpus in contest.domains:
            panels.append(_panel(contest, sections))
    limit = (
        "The audit's columns are means over the traits, but for the shift, and r is latent for binary labels. They "
        "are not verdicts: audit a model before relying on it."
    )
    return Leaderboard(Board("Benchmark of personality predictors", panels, [legend(_SETTINGS), limit]), sections)


def _panel(contest: Contest, sections: list[Section]) -> Panel:
    """The rows of estimates.csv are added to `sections`."""

    def add(evidence: str, model: str, rows: list[Row]) -> None:
        sections.append(Section(evidence, model, "", "", "", tables=[Table("", {}, rows)]))

    header, home = contest.header, contest.domains[contest.corpus]
    domain = next(iter(home.values()))[0].domain
    races = {statistic: races_of(home, statistic) for statistic in HEADINGS}
    for race in (race for own in races.values() for race in own):
        for model in race.estimates:
            first, *standing = rows_of(race, model, contest.corpus)
            add("convergent", model, [_as_in_an_audit(first, domain.binary, len(domain.labels.columns))])
            add("comparison", model, standing)

    people = f"{len(domain.labels):,} " + (f"people in {header.folds} folds" if header.folds else "test people")
    panel = panel_of(f"{contest.corpus}: {people}", races[headline(home)], _SETTINGS)
    most, *fewer = sorted({len(own) for own in home.values()}, reverse=True)
    others = [f"{count} for {listing((m for m in home if len(home[m]) == count), most=None)}" for count in fewer]
    exceptions = f", but {'; '.join(others)}" * bool(others)
    panel.notes.append(f"Masking: {header.masking}. {counted(most, 'seed')}{exceptions}.")
    if contest.unfinished:
        panel.notes.append(f"Seeds that lack a fold are left out, for {listing(contest.unfinished)}.")
    if contest.uneven:
        panel.notes.append(f"Not every model was run on {listing(contest.uneven)}, so that is left out.")
    if headline(home) != "validity_r":
        _widen(panel, BoardColumn(_AUDIT, "r here", "r"), _placings(races["validity_r"][0]))
    for audited in _transfer(contest), _retest(contest), _masking(contest), _shift(contest):
        panel.notes.append(audited.note)
        if audited.rows:
            _widen(panel, audited.column, audited.placings)
        for model, rows in audited.rows.items():
            add(audited.evidence, model, rows)
    return panel


def _as_in_an_audit(row: Row, binary: frozenset[str], traits: int) -> Row:
    is_mixed = row.trait == MEAN and 0 < len(binary) < traits
    if row.statistic != "validity_r" or is_mixed:
        return row
    is_latent = row.trait in binary or (row.trait == MEAN and bool(binary))
    return msgspec.structs.replace(row, statistic="latent_r" if is_latent else "pearson_r")


def _placings(race: Race) -> dict[str, Placing]:
    return {model: Placing(estimate) for model, estimate in race.estimates.items()}


def _widen(panel: Panel, column: BoardColumn, placings: dict[str, Placing]) -> None:
    panel.columns.append(column)
    for model, line in panel.lines.items():
        line.append(placings.get(model, Placing(_UNDEFINED)))


def _transfer(contest: Contest) -> _Audited:
    column, detail = BoardColumn(_AUDIT, "r elsewhere", "Other"), f"trained on {contest.corpus}"
    found = {name: races for name, own in list(contest.domains.items())[1:] if (races := races_of(own))}
    if not found:
        return _Audited(column, "", "No other corpus had labels for these traits, to give an r elsewhere.", {}, {})
    placings, rows = {}, {}
    for model, seeds in contest.domains[next(iter(found))].items():
        rows[model] = [
            Row("validity_r", race.estimates[model], race.trait, name, detail)
            for name, races in found.items()
            for race in races
            if model in race.estimates
        ]
        means = [races[0] for races in found.values()]
        if all(model in race.draws for race in means):
            draws, n = np.mean([race.draws[model] for race in means], axis=0), sum(race.n for race in means)
            mean = over_seeds(seeds[0].domain.bootstrap, draws, n, "Mean r")
            placings[model] = Placing(mean if means[1:] else means[0].estimates[model])
    where = listing(f"{name} ({races[0].n:,} people)" for name, races in found.items())
    note = f"r elsewhere (Other) is {'the mean over' if len(found) > 1 else 'measured in'} {where}."
    return _Audited(column, "generalizability", note, placings, rows)


def _by_seed(seeds: Sequence[Sample], measure: Callable[[Sample], Iterator[Row]]) -> list[Row]:
    """Each result's mean over the seeds."""
    found: dict[tuple[str, str, str, str], list[Estimate]] = {}
    for row in (row for sample in seeds for row in measure(sample)):
        found.setdefault((row.statistic, row.trait, row.domain, row.detail), []).append(row.estimate)
    level = _SETTINGS.confidence_level
    return [Row(statistic, mean_of_seeds(own, level), *rest) for (statistic, *rest), own in found.items()]


def _means(rows: dict[str, list[Row]]) -> dict[str, Placing]:
    """The mean over the traits, or else the only trait's."""
    return {
        model: Placing(row.estimate) for model, own in rows.items() for row in own if row.trait == MEAN or not own[1:]
    }


def _retest(contest: Contest) -> _Audited:
    def measure(sample: Sample) -> Iterator[Row]:
        for trait, found in retests(sample, _SETTINGS.min_group).items():
            if "retest_r" in found:
                yield Row("retest_r", found["retest_r"], trait, name, "" if name == contest.corpus else trained)

    column, trained = BoardColumn(_AUDIT, "Retest r", "Retest"), f"trained on {contest.corpus}"
    for name, models in contest.domains.items():
        if next(iter(models.values()))[0].view("occasion"):
            rows = {model: _by_seed(seeds, measure) for model, seeds in models.items()}
            note = f"Retest r compares each person's early and late posts in {name}."
            return _Audited(column, "reliability", note, _means(rows), rows)
    return _Audited(column, "", "No corpus had dated posts, to give a retest r.", {}, {})


def _masking(contest: Contest) -> _Audited:
    def measure(sample: Sample) -> Iterator[Row]:
        views = {**sample.view("masking"), cast(Masking, contest.header.masking): sample.scores}
        (found,) = leakage.measure(Study([replace(sample, views={"masking": views})], _SETTINGS), sample.predictor)
        yield from (Row("masking_drop", one.fall, one.trait, contest.corpus) for one in found.ladders)
        if found.ladders[1:]:
            draws, n = np.mean([one.fall_draws for one in found.ladders], axis=0), found.people
            yield Row(
                "masking_drop", sample.domain.bootstrap.estimate(draws, n, "Mean of the traits"), MEAN, found.name
            )

    column, home = BoardColumn(_AUDIT, "Fall under masking", "Mask"), contest.domains[contest.corpus]
    if not next(iter(home.values()))[0].view("masking"):
        return _Audited(column, "", "Masking changed no text, so no fall could be measured.", {}, {})
    rows = {model: _by_seed(seeds, measure) for model, seeds in home.items()}
    note = "The fall under masking (Mask) is r on unmasked text less r under strict masking."
    return _Audited(column, "leakage", note, _means(rows), rows)


def _shift(contest: Contest) -> _Audited:
    def measure(sample: Sample) -> Iterator[Row]:
        (test,) = robustness.measure(Study([sample], _SETTINGS), sample.predictor)
        for one in test.movements:
            if one.is_judged and (one.shift.n or 0) >= _SETTINGS.min_group:
                yield Row("shift_sd", one.shift, one.trait, one.domain, one.change.name)

    rows = {model: _by_seed(seeds, measure) for model, seeds in contest.domains[contest.corpus].items()}
    worst = {model: max(own, key=lambda row: size(row.estimate)) for model, own in rows.items() if own}
    placings = {
        model: Placing(row.estimate, remark=f"{row.detail}, {row.trait}")
        for model, row in worst.items()
        if row.estimate.value is not None
    }
    column = BoardColumn(_AUDIT, "Worst shift", "Shift")
    if not worst:
        return _Audited(column, "", f"No change of the text reached {_SETTINGS.min_group} people.", {}, {})
    note = (
        "The worst shift (Shift) is the largest move of a trait's mean under an irrelevant change of the text, in SDs; "
        f"an audit allows {number(_SETTINGS.threshold('change_shift'))} either way."
    )
    return _Audited(column, "robustness", note, placings, rows)

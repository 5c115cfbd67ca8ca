"""Runs every scenario in every setting, and prints the tables of docs/calibration.md as Markdown.

A setting that misses a target is run again on new seeds, several times as often, and only that run counts: among
so many settings, some miss by chance. The exit status is 1 if a target is still missed.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.calibration import agreement, hiring, labels, relations, robustness, structure
from benchmarks.calibration.people import Cell
from benchmarks.calibration.scenario import marks
from benchmarks.calibration.tables import misses, print_tables, tidy
from validity.hashing import fingerprint
from validity.output import replacing

SCENARIOS = {
    scenario.name: scenario
    for module in (agreement, hiring, labels, relations, robustness, structure)
    for scenario in module.SCENARIOS
}


def counted(job: tuple[str, Cell], trials: range, arguments: argparse.Namespace) -> Counter[str]:
    """Kept in a folder, if one is given, to resume from."""
    name, cell = job
    key = fingerprint(name, cell, trials.start, trials.stop, arguments.resamples, arguments.population)
    path = arguments.keep and arguments.keep / f"{key}.json"
    if path and path.exists():
        return Counter(json.loads(path.read_text()))
    counts = marks(SCENARIOS[name], cell, trials, arguments.resamples, arguments.population)
    if path:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(counts, default=int))
    return counts


def run(jobs: list[tuple[str, Cell]], trials: range, arguments: argparse.Namespace) -> pd.DataFrame:
    work = partial(counted, trials=trials, arguments=arguments)
    if arguments.workers == 1:
        return tidy(dict(zip(jobs, map(work, jobs), strict=True)))
    with ProcessPoolExecutor(arguments.workers) as pool:
        return tidy(dict(zip(jobs, pool.map(work, jobs, chunksize=4), strict=True)))


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORDS", help="scenarios whose names hold these")
    parser.add_argument("--trials", type=int, default=100, help="verdicts in each setting, one for each trait")
    parser.add_argument("--again", type=int, default=4, help="how many times as often a setting that misses is run")
    parser.add_argument("--resamples", type=int, default=400)
    parser.add_argument("--population", type=int, default=200_000, help="people behind the true values")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="folder of finished settings; empty it if the code changes")
    parser.add_argument("--csv", type=Path, help="write every setting's counts here")
    arguments = parser.parse_args(words)
    chosen = [scenario for name, scenario in SCENARIOS.items() if any(part in name for part in arguments.only)]
    jobs = [(scenario.name, cell) for scenario in chosen for cell in scenario.cells]
    results = run(jobs, range(arguments.trials), arguments)
    if arguments.again and len(doubtful := misses(results, allowing_for_chance=True)):
        again = list(dict.fromkeys((row.scenario, Cell(row.r, row.n, row.shape)) for row in doubtful.itertuples()))
        second = run(again, range(arguments.trials, arguments.trials * (1 + arguments.again)), arguments)
        keys = ["scenario", "r", "n", "shape", "what", "name", "answer"]
        results = results.set_index(keys)
        results.update(second.set_index(keys))
        results = results.reset_index()
    if arguments.csv:
        results.to_csv(arguments.csv, index=False)
    print_tables(results)
    return int(len(misses(results, allowing_for_chance=True)) > 0)


if __name__ == "__main__":
    sys.exit(main())

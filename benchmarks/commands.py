"""Every command and its Python function on a small input, a usual one and one ten times that. All are simulated.

python -m benchmarks.commands [--quick] [JOB ...]

A command is timed as a whole process. A function is timed after a first call on the small input has paid for the
imports. MvP's `train` and `ablate` have benchmarks of their own.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import validity
from benchmarks.processes import VALIDITY, measure

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism"]
SIZES = {"studies": (20, 500, 5000), "people": (200, 10_000, 100_000), "authors": (50, 500, 5000)}


class Job(NamedTuple):
    unit: str
    command: str
    call: Callable[[str], object]
    """Takes a new output path."""


JOBS = {
    "convert": Job(
        "studies",
        "convert --table studies.csv --pool --out converted.csv",
        lambda _: validity.pool_studies(validity.convert_studies("studies.csv")),
    ),
    "audit a file": Job(
        "people",
        "audit a.csv --truth truth.csv --group site --outcome tenure --out file",
        lambda out: validity.audit("a.csv", truth="truth.csv", groups="site", outcomes="tenure", out=out),
    ),
    "compare": Job(
        "people",
        "compare a.csv b.csv c.csv --truth truth.csv --out ranking",
        lambda out: validity.compare(["a.csv", "b.csv", "c.csv"], truth="truth.csv", out=out),
    ),
    "versions": Job(
        "people",
        "compare a.csv b.csv --covariates groups.csv --group region --out versions",
        lambda out: validity.compare(["a.csv", "b.csv"], covariates="groups.csv", groups="region", out=out),
    ),
    "groups": Job(
        "people",
        "audit a.csv --truth truth.csv --covariates groups.csv --group sex:region --group age --out groups",
        lambda out: validity.audit(
            "a.csv", truth="truth.csv", covariates="groups.csv", groups=["sex:region", "age"], out=out
        ),
    ),
    "raters": Job(
        "people",
        "audit a.csv --truth raters.csv --out raters",
        lambda out: validity.audit("a.csv", truth="raters.csv", out=out),
    ),
    "inspect": Job("people", "inspect a.csv truth.csv", lambda _: validity.inspect("a.csv", "truth.csv")),
    "brief": Job(
        "people",
        "report file/audit.json --brief --out brief.html",
        lambda _: validity.render(validity.load_audit("file/audit.json"), brief=True),
    ),
    "report": Job(
        "people",
        "report file/audit.json --format html --out again.html",
        lambda _: validity.render(validity.load_audit("file/audit.json"), "html"),
    ),
    "train": Job("authors", "train train.csv --out model", lambda out: validity.train("train.csv", out=out)),
    "folds": Job(
        "authors", "train train.csv --folds 5 --out folds", lambda out: validity.train("train.csv", folds=5, out=out)
    ),
    "benchmark": Job(
        "authors",
        "benchmark --corpus forum=train.csv --model lexical svm --seeds 1 --out table",
        lambda out: validity.benchmark({"forum": "train.csv"}, ["lexical", "svm"], seeds=1, out=out),
    ),
    "predict": Job(
        "authors",
        "predict model posts.csv --no-cache --out scores.csv",
        lambda _: validity.predict("model", "posts.csv", options=validity.PredictorOptions(cache=False)),
    ),
    "export": Job(
        "authors",
        "export --corpus posts=posts.csv --out texts.jsonl",
        lambda out: validity.export({"posts": "posts.csv"}, out=f"{out}.jsonl"),
    ),
    "audit live": Job(
        "authors",
        "audit --predictor model --corpus posts=posts.csv --no-cache --out live",
        lambda out: validity.audit(
            predictors=["model"],
            corpora={"posts": "posts.csv"},
            predictor_options=validity.PredictorOptions(cache=False),
            out=out,
        ),
    ),
}


def write_inputs(step: int) -> None:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(step)
    studies, people, authors = (sizes[step] for sizes in SIZES.values())
    pd.DataFrame(
        {
            "study": [f"study {number // 3}" for number in range(studies)],
            "trait": rng.choice(TRAITS, studies),
            "metric": rng.choice(["accuracy", "macro-f1", "auc"], studies),
            "value": rng.uniform(0.6, 0.75, studies).round(3),
            "n": rng.integers(100, 3000, studies),
            "majority": rng.uniform(0.5, 0.65, studies).round(2),
        }
    ).to_csv("studies.csv", index=False)

    truth = pd.DataFrame(rng.standard_normal((people, 5)), columns=TRAITS)
    for name in "abc":
        (truth + rng.normal(0, 1.8, truth.shape)).round(3).to_csv(f"{name}.csv", index_label="id")
    extras = {"site": rng.choice(["north", "south", "west"], people), "tenure": rng.gamma(2, 2, people)}
    truth.assign(**extras).round(3).to_csv("truth.csv", index_label="id")

    groups = {"sex": rng.choice(["f", "m"], people), "region": rng.choice(list("abcd"), people)}
    pd.DataFrame(groups).assign(age=rng.integers(18, 65, people)).to_csv("groups.csv", index_label="id")
    teams = np.arange(people) // 20
    ratings = [
        (truth + rng.normal(0, 1, truth.shape)).assign(rater=[f"r{3 * team + k}" for team in teams]) for k in range(3)
    ]
    pd.concat(ratings).round(2).to_csv("raters.csv", index_label="id")

    vocabulary = np.array([f"w{number}" for number in range(40_000)], dtype=object)
    for name in ("train", "posts"):
        traits = np.repeat(rng.standard_normal((authors, 5)), 40, axis=0)
        words = rng.zipf(1.3, (len(traits), 25)) % len(vocabulary)
        words[:, :5] = 100 + 2 * np.arange(5) + (traits + rng.normal(0, 5, traits.shape) > 0)
        pd.DataFrame(traits.round(2), columns=TRAITS).assign(
            person=np.repeat(np.arange(authors), 40),
            time=np.datetime64("2021-01-01") + rng.integers(900, size=len(traits)),
            text=list(map(" ".join, vocabulary[words])),
        ).to_csv(f"{name}.csv", index=False)


def time_call(name: str, warm_up: str, folder: str) -> None:
    for place in (warm_up, folder):
        os.chdir(place)
        start = time.perf_counter()
        JOBS[name].call(f"call-{time.time_ns()}")
    print(time.perf_counter() - start)


def time_statistics(people: int) -> None:
    """The functions of `validity.stats`, on five traits of four items each."""
    import numpy as np
    import pandas as pd

    from validity import stats

    rng = np.random.default_rng(0)
    factors = {trait: [f"{trait}{item}" for item in range(4)] for trait in TRAITS}
    answers = np.repeat(rng.standard_normal((people, 5)), 4, axis=1) + rng.standard_normal((people, 20))
    data, items = pd.DataFrame(answers, columns=[*itertools.chain(*factors.values())]), factors["openness"]
    calls = {
        stats.correlation: items[:2],
        stats.retest: items[:2],
        stats.icc: [items],
        stats.alpha: [items],
        stats.omega: [items],
        stats.mtmm: [{trait: tuple(own[:2]) for trait, own in factors.items()}],
        stats.efa: [],
        stats.cfa: [factors],
        partial(stats.incremental, base=items[1:3], added=items[3]): items[:1],
    }
    for call, arguments in calls.items():
        call(data[:200], *arguments)
        start = time.perf_counter()
        call(data, *arguments)
        print(f"{getattr(call, 'func', call).__name__} {time.perf_counter() - start:.2f} s", end="; ")


def in_child(call: str, folder: Path) -> str:
    """A child starts with its parent's memory, so this process stays small."""
    script = f"from benchmarks.commands import *; os.chdir({str(folder)!r}); {call}"
    return subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest inputs")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of: {', '.join(JOBS)}; each needs those it reads")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(step)) for step in range(2 if arguments.quick else 3)]
        for step, folder in enumerate(folders):
            folder.mkdir()
            in_child(f"write_inputs({step})", folder)
        for name, (step, folder) in itertools.product(arguments.jobs or JOBS, enumerate(folders)):
            job = JOBS[name]
            cost = measure([*VALIDITY, *job.command.split()], cwd=folder)
            call = float(in_child(f"time_call({name!r}, {str(folders[0])!r}, {str(folder)!r})", folder))
            size = f"{SIZES[job.unit][step]:,} {job.unit}"
            print(f"{name:13} {size:15} command {cost.seconds:6.2f} s {cost.megabytes:5.0f} MB; function {call:6.2f} s")
        if arguments.jobs:
            return
        for people in SIZES["people"][: len(folders)]:
            print(f"stats, {people:,} people: {in_child(f'time_statistics({people})', Path(scratch))}")
        for command in "demo", "power --r 0.3", "power --r 0.3 --groups 5 --n 100000":
            print(f"{command}: {measure([*VALIDITY, *command.split()], cwd=Path(scratch)).seconds:.1f} s")


if __name__ == "__main__":
    main()

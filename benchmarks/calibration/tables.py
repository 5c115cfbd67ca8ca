"""From counts to rates, targets and Markdown."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.calibration.people import Cell

MOST_WRONG = 0.05
COVERAGE = (0.92, 0.98)
LEAST_COVERAGE_OF_FEW = 0.90
_WRONG_IF_YES_AND_IF_NO = (("NO", "NOT_YES", "UNTESTED"), ("YES", "NOT_NO", "UNTESTED"))
_ANSWERS = {
    "YES": "Yes",
    "NO": "No",
    "NOT_YES": "Anything but Yes",
    "NOT_NO": "Anything but No",
    "UNTESTED": "Not tested",
    "DUE": "Reported",
    "NOT_DUE": "Not reported",
}


def tidy(counts: dict[tuple[str, Cell], Counter[str]]) -> pd.DataFrame:
    """A row for each scenario, setting and thing marked."""
    rows: dict[tuple, dict[str, int]] = {}
    for (scenario, cell), marks in counts.items():
        for key, count in marks.items():
            *what, mark = key.split("|")
            rows.setdefault((scenario, *cell, *what), {})[mark] = int(count)
    index = pd.MultiIndex.from_tuples(list(rows), names=["scenario", *Cell._fields, "what", "name", "answer"])
    return pd.DataFrame(list(rows.values()), index, ["trials", "right", "wrong", "covered"]).reset_index()


def misses(results: pd.DataFrame, *, allowing_for_chance: bool) -> pd.DataFrame:
    """The rows outside a target: at all, or by more than chance explains at 5%, one-sided."""
    trials, least = results["trials"], np.where(results["n"] <= 100, LEAST_COVERAGE_OF_FEW, COVERAGE[0])

    def bound(rate: float | np.ndarray, tail: float) -> np.ndarray:
        return stats.binom.ppf(tail, trials, rate) if allowing_for_chance else trials * rate

    is_wrong = (results["what"] == "verdict") & (results["wrong"] > bound(MOST_WRONG, 0.95))
    return results[
        is_wrong | (results["covered"] < bound(least, 0.05)) | (results["covered"] > bound(COVERAGE[1], 0.95))
    ]


def print_tables(results: pd.DataFrame) -> None:
    verdicts, intervals = results[results["what"] == "verdict"], results[results["what"] == "interval"]
    # The kinds that only have to withhold a Yes share a line.
    withheld = (
        verdicts[verdicts["answer"] == "NOT_YES"]
        .groupby("scenario")["name"]
        .transform(lambda names: ", ".join(names.unique()))
    )
    verdicts = verdicts.assign(name=[withheld.get(row, name) for row, name in verdicts["name"].items()])
    given = results[results["what"] == "given"].groupby(["scenario", "name"])[["right", "trials"]].sum()

    def reached(rows: pd.DataFrame) -> list[str]:
        typical = rows[rows["r"] == min(rows["r"], key=lambda r: abs(r - 0.35))]
        return [_rate(typical[typical["n"] == n], "right") for n in (100, 300, 2000)]

    def label(rows: pd.DataFrame) -> str:
        answers = rows["answer"].unique()
        return _ANSWERS[answers[0]] if len(answers) == 1 else "Yes or No, by setting"

    def kind(name: str, rows: pd.DataFrame) -> list[str]:
        wrong_yes, wrong_no = (rows[rows["answer"].isin(answers)] for answers in _WRONG_IF_YES_AND_IF_NO)
        return [name, str(rows["scenario"].nunique()), _rate(wrong_yes, "wrong"), _rate(wrong_no, "wrong")]

    _table(
        "Wrong verdicts by kind of evidence",
        ["Evidence", "Scenarios", "Wrong Yes", "Wrong No"],
        [kind(str(name), rows) for name, rows in results[results["what"] == "verdict"].groupby("name")],
    )
    sizes = [f"n = {n:,}" for n in (100, 300, 2000)]
    _table(
        "Verdicts",
        [
            "Scenario",
            "Evidence",
            "Right answer",
            "Wrong",
            "Wrong, worst setting",
            *(f"Reached, {size}" for size in sizes),
        ],
        [
            [
                scenario,
                name,
                label(rows),
                _rate(rows, "wrong"),
                f"{(rows['wrong'] / rows['trials']).max():.1%}",
                *reached(rows),
            ]
            for (scenario, name), rows in verdicts.groupby(["scenario", "name"], sort=False)
        ],
    )
    _table(
        "Coverage of 95% intervals",
        ["Scenario", "Statistic", *sizes, "Range over shapes", "Interval given"],
        [
            [
                scenario,
                f"`{name.partition(':')[0]}`",
                *(_rate(rows[rows["n"] == n], "covered") for n in (100, 300, 2000)),
                " to ".join(f"{rate:.1%}" for rate in _by_shape(rows).agg(["min", "max"])),
                f"{given['right'][scenario, name] / given['trials'][scenario, name]:.0%}",
            ]
            for (scenario, name), rows in intervals.groupby(["scenario", "name"], sort=False)
        ],
    )
    _table(
        "Findings",
        ["Scenario", "Finding", "Should be", *(f"Right, {size}" for size in sizes)],
        [
            [scenario, f"`{name}`", label(rows), *reached(rows)]
            for (scenario, name), rows in results[results["what"] == "finding"].groupby(
                ["scenario", "name"], sort=False
            )
        ],
    )
    _table(
        "Settings that miss a target by more than chance",
        ["Scenario", "What", "r", "n", "Shape", "Rate", "Trials"],
        [
            [
                row.scenario,
                f"`{row.name}`",
                f"{row.r:g}",
                f"{row.n:,}",
                row.shape,
                f"{np.fmax(row.wrong, row.covered) / row.trials:.1%}",
                f"{row.trials:,.0f}",
            ]
            for row in misses(results, allowing_for_chance=True).itertuples()
        ],
    )


def _rate(rows: pd.DataFrame, mark: str) -> str:
    """The mean over settings, so that one that was run again does not count for more."""
    rows = rows[rows["trials"] > 0]
    return f"{(rows[mark] / rows['trials']).mean():.1%}" if len(rows) else ""


def _by_shape(rows: pd.DataFrame) -> pd.Series:
    return (rows["covered"] / rows["trials"]).groupby(rows["shape"]).mean()


def _table(title: str, headings: list[str], lines: list[list[str]]) -> None:
    if lines:
        print(f"\n### {title}\n")
        for line in (headings, ["---"] * len(headings), *lines):
            print(f"| {' | '.join(line)} |")

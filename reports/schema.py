"""What an audit record holds: aggregates only, and all that a rendering needs.

Every string is plain text, never markup. Its JSON form is `audit.json`, so a change to a field needs a
new `FORMAT_VERSION` and a stored record of it in the tests. Earlier records must keep opening: so far, every
added field has a default, which they take.
"""

import math
from enum import StrEnum
from typing import Literal

from msgspec import Struct

FORMAT_VERSION = 3
"""Version 2 added `people_needed`. Version 3 added what a verdict was judged on, and a section's advice."""

MEAN = "mean"
"""The `trait` of an average over traits."""


class RecordError(ValueError):
    """A stored record cannot be read or rendered. The message names the file and the cure."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"
    NOT_ASSESSED = "not assessed"

    @property
    def answer(self) -> str:
        """What people read. The value is what is stored."""
        return {"supported": "Yes", "contradicted": "No", "inconclusive": "Unclear", "not assessed": "Not tested"}[self]


def finite(number: float | None) -> float | None:
    """A plain float, or None for anything undefined."""
    return float(number) if number is not None and math.isfinite(number) else None


class Estimate(Struct, omit_defaults=True):
    """A statistic with its interval. An undefined one has no value and says why in `note`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    method: str = ""
    p: float | None = None
    note: str = ""

    def __post_init__(self) -> None:
        self.value, self.low, self.high, self.p = map(finite, (self.value, self.low, self.high, self.p))
        self.n = None if self.n is None else int(self.n)


class Row(Struct, omit_defaults=True):
    """One line of estimates.csv. `detail` is empty on a headline row."""

    statistic: str
    estimate: Estimate
    trait: str = ""
    domain: str = ""
    detail: str = ""


class Table(Struct, omit_defaults=True):
    """Rows that are read together: a column for each statistic, a line for each domain, trait and detail."""

    title: str
    columns: dict[str, str]
    """Each statistic's heading, in display order."""
    rows: list[Row] = []
    note: str = ""
    secondary: bool = False
    """Supporting detail, which a rendering may fold away."""
    detail_heading: str = ""
    """What the rows' `detail` names, such as "Outcome"."""
    digits: dict[str, int] = {}
    """Decimals to show, by statistic. By default they follow from the column's values."""

    def add(self, statistic: str, estimate: Estimate, trait: str = "", domain: str = "", detail: str = "") -> None:
        self.rows.append(Row(statistic, estimate, trait, domain, detail))


class Benchmark(Struct, omit_defaults=True):
    """A reference line on a figure's value axis, or a band when `high` is given."""

    label: str
    value: float
    high: float | None = None
    panel: str = ""
    """The one panel that it applies to; by default all."""
    yes: Literal["", "above", "below", "inside"] = ""
    """For a verdict's threshold, where the values that earn a Yes lie."""


class Point(Struct, omit_defaults=True):
    """An estimate in a figure: on the line `at` of a forest plot, or at that position on a curve."""

    at: str | float
    estimate: Estimate
    series: str = ""
    panel: str = ""
    label: str = ""
    """Printed beside its line of a forest plot."""


class Forest(Struct, tag="forest", omit_defaults=True):
    """Estimates with intervals on labelled lines; series share a line."""

    name: str
    """Stem of the figure's file: lower-case letters, digits and hyphens, never users' text."""
    title: str
    axis: str
    points: list[Point]
    benchmarks: list[Benchmark] = []
    caption: str = ""


class Curves(Struct, tag="curves", omit_defaults=True):
    """One line a series, over numbers or ordered categories."""

    name: str
    title: str
    x_axis: str
    y_axis: str
    points: list[Point]
    benchmarks: list[Benchmark] = []
    log_x: bool = False
    caption: str = ""


class HeatMap(Struct, tag="heat map", omit_defaults=True):
    """A matrix of values from -1 to 1."""

    name: str
    title: str
    rows: list[str]
    columns: list[str]
    values: list[list[float | None]]
    scale: str = "r"
    row_axis: str = ""
    column_axis: str = ""
    outlined: list[tuple[int, int]] = []
    """Cells to draw attention to, as (row, column)."""
    caption: str = ""

    def __post_init__(self) -> None:
        self.values = [[finite(value) for value in row] for row in self.values]


Figure = Forest | Curves | HeatMap


class Standard(Struct, omit_defaults=True, frozen=True):
    """The quantity that a verdict was judged on. Yes needs its whole interval between `least` and `most`."""

    quantity: str
    """In plain words that can label an axis, such as "r with the labels"."""
    symbol: str
    """A word or two to stand before the number, such as "r", "retest r" or "gap"."""
    least: float | None = None
    most: float | None = None
    unit: str = ""
    digits: int = 2


class Judgement(Struct, omit_defaults=True):
    """The verdict on one kind of evidence for one trait, with the sentence that explains it."""

    trait: str
    verdict: Verdict
    reason: str
    domain: str = ""
    estimate: Estimate | None = None
    """What decided the verdict. Where a rule has several parts, it is the part that came out worst."""
    people_needed: int | None = None
    """About how many people in all would settle an Unclear verdict. None where no number can be given."""
    standard: Standard | None = None
    about: str = ""
    """The change, groups, outcome or rival trait that the estimate is of, in a few words."""
    ground: str = ""
    """For programs, which clause of the rule decided, such as `reversed`."""
    caveat: str = ""
    """Why the verdict is not what the estimate and its standard alone would give, as a short clause."""
    elsewhere: "list[Judgement]" = []
    """What the same rule says in each other domain. They need no reason."""


class Finding(Struct, omit_defaults=True):
    """A plain sentence with its numbers. The weightiest few open the report."""

    code: str
    """A stable name for programs, such as `collapsed`."""
    text: str
    weight: int
    """90 and up: the other results cannot be trusted. 70: a fault. 50: a main result. 30: a remark."""


class Quotes(Struct, omit_defaults=True):
    """Words or posts behind a trait."""

    title: str
    trait: str
    high: list[str]
    low: list[str]
    domain: str = ""


class Section(Struct, omit_defaults=True):
    """One kind of evidence about one predictor."""

    evidence: str
    predictor: str
    title: str
    question: str
    rule: str
    """How the verdict follows from the interval, with the thresholds that were in force."""
    limits: list[str] = []
    judgements: list[Judgement] = []
    findings: list[Finding] = []
    figures: list[Figure] = []
    tables: list[Table] = []
    quotes: list[Quotes] = []
    missing: list[str] = []
    """What was not assessed, each with the option that supplies it."""
    requests: list[str] = []
    """Data that would fill a gap in evidence that was tested, as a reader would ask for them."""
    for_one_person: list[str] = []
    """What the results mean for somebody who is scored."""
    methods: list[str] = []
    """Past-tense sentences for the methods paragraph, on what was actually run."""
    references: list[str] = []

    def table(
        self,
        title: str,
        columns: dict[str, str],
        *,
        note: str = "",
        secondary: bool = False,
        detail_heading: str = "",
        digits: dict[str, int] | None = None,
    ) -> Table:
        """The table of this title, started if need be."""
        for table in self.tables:
            if table.title == title:
                return table
        self.tables.append(Table(title, columns, [], note, secondary, detail_heading, digits or {}))
        return self.tables[-1]

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]


class Input(Struct, omit_defaults=True):
    role: str
    name: str
    fingerprint: str
    notes: list[str] = []


class Exclusion(Struct, omit_defaults=True):
    """How many people were left out, and why."""

    reason: str
    people: int
    predictor: str = ""
    domain: str = ""


class Provenance(Struct, omit_defaults=True):
    versions: dict[str, str]
    seed: int
    resamples: int
    confidence_level: float
    inputs: list[Input] = []
    exclusions: list[Exclusion] = []
    settings: dict[str, str] = {}


class Record(Struct, kw_only=True):
    """The fields of audit.json. Renderers read this; users get its subclass `Audit`, which calls them."""

    format_version: int = FORMAT_VERSION
    kind: Literal["audit", "comparison"] = "audit"
    predictors: list[str]
    traits: list[str]
    people: dict[str, int]
    """How many were audited in each domain. A score file without domains has the one domain ""."""
    sections: list[Section]
    provenance: Provenance
    simulated: bool = False
    intended_use: str = ""
    methods: list[str] = []
    """Sentences that open the methods paragraph."""

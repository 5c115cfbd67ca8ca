"""From a record's rows to the lines and columns that every rendering prints, in APA style."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from reports.schema import Estimate, Row, Table
from reports.wording import interval, number, sentence, trait_name

MOST_COLUMNS = 6
MOST_LINES = 200
"""A longer table is cut, which bounds a report's size; estimates.csv holds every row."""
_LINES_OF_A_PAGE = 25
"""With intervals under their values."""


class Cell(NamedTuple):
    value: str = ""
    interval: str = ""
    p: str = ""
    mark: str = ""
    """The letter of a note under the table."""


class SheetLine(NamedTuple):
    stubs: list[str]
    cells: list[Cell]


@dataclass
class TableSheet:
    """A table ready to print. Its lines stand in groups, under a heading that may be empty."""

    title: str
    stub_headings: list[str]
    headings: list[str]
    groups: dict[str, list[SheetLine]]
    note: str = ""
    footnotes: dict[str, str] = field(default_factory=dict)
    label: str = ""

    @property
    def lines(self) -> list[SheetLine]:
        return [line for group in self.groups.values() for line in group]

    @property
    def lengths(self) -> list[tuple[float, float]]:
        """Of each column's longest value and longest interval, in widths of a digit."""
        columns = zip(*(line.cells for line in self.lines), strict=True)
        return [
            (max(_length(cell.value) for cell in cells), max(_length(cell.interval) for cell in cells))
            for cells in columns
        ]

    @property
    def stacked(self) -> bool:
        """Whether intervals must stand under their values for the table to fit a page."""
        stubs = zip(*(line.stubs for line in self.lines), strict=True)
        words = sum(min(max(map(len, column)), 30) for column in stubs)
        return words + sum(max(value + bounds, 8) + 3 for value, bounds in self.lengths) > 100

    @property
    def nested(self) -> bool:
        """Whether a trait's name stands for several lines."""
        return len(self.stub_headings) > 1 and any(not line.stubs[0] for line in self.lines)

    @property
    def width(self) -> int:
        return len(self.stub_headings) + len(self.headings)


def sheets(table: Table, confidence_level: float, most_lines: int = MOST_LINES) -> list[TableSheet]:
    """The table in as many parts as its columns need. Columns without a row are dropped."""
    present = dict.fromkeys(row.statistic for row in table.rows)
    statistics = [name for name in dict.fromkeys([*table.columns, *present]) if name in present]
    if not statistics:
        return []
    if len({(row.domain, row.trait, row.detail) for row in table.rows}) == 1 and len(statistics) > 1:
        return [_Printer(table, statistics, confidence_level).upright()]
    count = -(-len(statistics) // MOST_COLUMNS)
    size = -(-len(statistics) // count)
    parts = [
        _Printer(table, statistics[start : start + size], confidence_level).across(most_lines)
        for start in range(0, len(statistics), size)
    ]
    for part in parts[1:]:
        part.title += " (continued)"
    return parts


class _Printer:
    def __init__(self, table: Table, statistics: list[str], confidence_level: float) -> None:
        self.table, self.statistics, self.confidence_level = table, statistics, confidence_level
        self.rows = [row for row in table.rows if row.statistic in statistics]
        self.styles = {name: self._style(name) for name in statistics}
        self.marks: dict[str, str] = {}
        self.partly_tested = {
            row.statistic for row in self.rows if row.estimate.low is not None and row.estimate.p is None
        }
        # n is told once: for the table, or else for each domain, or else on each line.
        self.sizes: dict[str, set[int]] = {}
        for row in self.rows:
            if row.estimate.n is not None:
                self.sizes.setdefault(row.domain, set()).add(row.estimate.n)
        self.one_n = len(set().union(*self.sizes.values())) <= 1
        grouped = all(row.domain for row in self.rows) and any(row.trait or row.detail for row in self.rows)
        self.n_by_line = not self.one_n and not (grouped and all(len(own) == 1 for own in self.sizes.values()))

    def across(self, most_lines: int) -> TableSheet:
        """A column for each statistic."""
        keyed = _by_line(self.rows)
        shown = list(keyed.items())[:most_lines]
        has_traits = any(trait for _, trait, _ in keyed)
        has_details = any(detail for _, _, detail in keyed)
        domains_lead = not (has_traits or has_details)
        kept = domains_lead, has_traits, has_details
        groups: dict[str, list[SheetLine]] = {}
        previous, lines_of = None, Counter(domain for domain, _, _ in keyed)
        for (domain, trait, detail), estimates in shown:
            name = "" if (domain, trait) == previous else trait_name(trait) or "All"
            stubs = list(compress([domain, name, detail], kept))
            cells = [self._cell(statistic, estimates.get(statistic)) for statistic in self.statistics]
            line = SheetLine(stubs, cells + self._size(list(estimates.values())))
            group = "" if domains_lead else self._group(domain)
            if has_details and trait and len(lines_of) > 1 and lines_of[domain] > _LINES_OF_A_PAGE:
                group += f": {trait_name(trait)}"  # So that every page names its corpus.
            groups.setdefault(group, []).append(line)
            previous = domain, trait
        stub_headings = list(compress(["", "Trait", self.table.detail_heading], kept))
        cut = f"The first {most_lines} of {len(keyed):,} lines; estimates.csv has them all."
        headings = [self._heading(statistic) for statistic in self.statistics]
        return self._sheet(stub_headings, headings, groups, cut if len(shown) < len(keyed) else "")

    def upright(self) -> TableSheet:
        """A line for each statistic, for a table that would otherwise be a single long line."""
        (((domain, trait, detail), estimates),) = _by_line(self.rows).items()
        lines = [
            SheetLine([self._heading(name)], [self._cell(name, estimates[name]), *self._size([estimates[name]])])
            for name in self.statistics
        ]
        place = ", ".join(filter(None, [domain, trait_name(trait), detail]))
        return self._sheet(["Statistic"], ["Estimate"], {place: lines})

    def _sheet(
        self, stub_headings: list[str], headings: list[str], groups: dict[str, list[SheetLine]], cut: str = ""
    ) -> TableSheet:
        notes = [f"n = {size:,}." for size in set().union(*self.sizes.values()) if self.one_n]
        if any(row.estimate.low is not None for row in self.rows):
            notes.append(f"Brackets hold {100 * self.confidence_level:g}% confidence intervals.")
        note = " ".join(sentence(text) for text in [*notes, self.table.note, cut] if text)
        footnotes = {mark: sentence(text) for text, mark in self.marks.items()}
        columns = [*headings, "n"] if self.n_by_line else headings
        return TableSheet(self.table.title, stub_headings, columns, groups, note, footnotes)

    def _heading(self, statistic: str) -> str:
        return self.table.columns.get(statistic, statistic)

    def _group(self, domain: str) -> str:
        if self.one_n or self.n_by_line or domain not in self.sizes:
            return domain
        return f"{domain} (n = {min(self.sizes[domain]):,})"

    def _size(self, estimates: Sequence[Estimate]) -> list[Cell]:
        if not self.n_by_line:
            return []
        sizes = sorted({estimate.n for estimate in estimates if estimate.n is not None})
        return [Cell("–".join(f"{size:,}" for size in dict.fromkeys(sizes[:1] + sizes[-1:])))]

    def _cell(self, statistic: str, estimate: Estimate | None) -> Cell:
        if estimate is None:
            return Cell()
        mark = self.marks.setdefault(estimate.note, _letters(len(self.marks))) if estimate.note else ""
        if estimate.value is None:
            return Cell("—", mark=mark)
        digits, zero = self.styles[statistic]
        value = number(estimate.value, digits, leading_zero=zero)
        if statistic.startswith("p_") and estimate.value is not None and estimate.value < 0.001:
            value = "< .001"
        bounds = interval(estimate, digits, leading_zero=zero)
        # Beside an interval, a p value crowds a main table, and puzzles where only some lines have one.
        shows_p = not bounds or (self.table.secondary and statistic not in self.partly_tested)
        return Cell(value, bounds, _test(estimate) * shows_p, mark)

    def _style(self, statistic: str) -> tuple[int, bool]:
        """One precision for a column, and a leading zero if its values pass 1."""
        estimates = [row.estimate for row in self.rows if row.statistic == statistic]
        sizes = [abs(estimate.value) for estimate in estimates if estimate.value is not None]
        largest = max(sizes, default=0)
        ends = [end for estimate in estimates for end in (estimate.low, estimate.high) if end is not None]
        could_be_counts = largest > 1 or not (largest or ends)
        if could_be_counts and all(value == round(value) for value in sizes + ends):
            digits = 0
        else:
            digits = 1 if largest >= 100 else 3 if 0 < max([largest, *map(abs, ends)]) < 0.1 else 2
        return self.table.digits.get(statistic, digits), largest > 1


def _by_line(rows: list[Row]) -> dict[tuple[str, str, str], dict[str, Estimate]]:
    """Estimates by domain, trait and detail, in the order given but with each domain and trait together."""
    nested: dict[str, dict[str, dict[str, dict[str, Estimate]]]] = {}
    for row in rows:
        details = nested.setdefault(row.domain, {}).setdefault(row.trait, {})
        details.setdefault(row.detail, {})[row.statistic] = row.estimate
    return {
        (domain, trait, detail): estimates
        for domain, traits in nested.items()
        for trait, details in traits.items()
        for detail, estimates in details.items()
    }


def _length(figures: str) -> float:
    narrow = sum(character in "[]., " for character in figures)
    return round(len(figures) - 0.45 * narrow + 0.35 * figures.count("−"), 1)


def _test(estimate: Estimate) -> str:
    """The p value, after the degrees of freedom if the method ends with them."""
    if (p := estimate.p) is None:
        return ""
    value = "p < .001" if p < 0.001 else "p > .999" if p > 0.999 else f"p = {number(p, 3)}"
    return ", ".join([*re.findall(r"\d+ df$", estimate.method), value])


def _letters(place: int) -> str:
    """a, b, ... z, aa, ab."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("a") + place % 26)

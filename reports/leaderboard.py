"""The table of a paper, with models down and traits across, as HTML, Markdown, CSV and LaTeX."""

import csv
import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from reports.escaping import markdown_text, one_line, spreadsheet_text
from reports.floats import Column, PaperTable, Phrase, floats
from reports.schema import Estimate
from reports.wording import interval, number

LEVEL = "†"
"""Marks a result that is not clearly behind the best."""

_MOST_PRINTED_COLUMNS = 6
_TEMPLATES = Path(__file__).with_name("templates")
_LATEX_OPENING = r"""% Needs booktabs. \input it where the tables should go.
% Inside a float of your own they give up their floats, and with graphicx shrink to its width.
\begingroup\ifinner\renewcommand{\caption}[1]{#1\par}\renewcommand{\addtocounter}[2]{}%
\renewenvironment{table}[1][]{\par}{\par}\renewenvironment{table*}[1][]{\par\begin{lrbox}0\minipage{\textwidth}}
{\endminipage\end{lrbox}\noindent\resizebox{\linewidth}{!}{\usebox0}\par}\fi"""

_Cell = TypeVar("_Cell")


class Placing(NamedTuple):
    estimate: Estimate
    seed_sd: float | None = None
    standing: Literal["best", "level", "behind", ""] = ""
    p: float | None = None
    """Of the paired test against the best."""
    remark: str = ""


class BoardColumn(NamedTuple):
    group: str
    heading: str
    short: str
    """The heading where room is scarce."""
    percent: bool = False
    is_main: bool = False
    """The column that ranks the models, and shows their spread over seeds."""

    def figure(self, value: float | None, extra_digits: int = 0) -> str:
        if value is None:
            return "—"
        return number(100 * value, 1, leading_zero=True) if self.percent else number(value, 2 + extra_digits)

    def value(self, result: Placing) -> str:
        return self.figure(result.estimate.value, self.is_main)

    def spread(self, result: Placing) -> str:
        shown = self.is_main and result.seed_sd is not None and result.estimate.value is not None
        return f"±{self.figure(result.seed_sd, 1)}" if shown else ""

    def bounds(self, result: Placing) -> str:
        low, high = result.estimate.low, result.estimate.high
        if self.percent and low is not None:
            return f"[{self.figure(low)}, {self.figure(high)}]"
        return interval(result.estimate)


@dataclass
class Panel:
    """The models of one corpus."""

    title: str
    columns: list[BoardColumn]
    lines: dict[str, list[Placing]]
    notes: list[str] = field(default_factory=list)

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [(group, len(list(own))) for group, own in groupby(column.group for column in self.columns)]

    def parts(self) -> Iterator["Panel"]:
        """Runs of columns that fit a sheet of paper. If all do not fit, each group starts a run."""
        count, start = len(self.columns), 0
        for size in [size for _, size in self.groups] if count > _MOST_PRINTED_COLUMNS else [count]:
            step = math.ceil(size / math.ceil(size / _MOST_PRINTED_COLUMNS))
            for first in range(start, start + size, step):
                run = slice(first, min(first + step, start + size))
                yield Panel(self.title, self.columns[run], {model: own[run] for model, own in self.lines.items()})
            start += size

    def rows(self, cell: Callable[[BoardColumn, Placing], _Cell]) -> Iterator[tuple[str, list[_Cell]]]:
        for model, results in self.lines.items():
            yield model, list(map(cell, self.columns, results))


@dataclass
class Board:
    title: str
    panels: list[Panel]
    notes: list[str]

    def files(self) -> dict[str, str]:
        """The text of each format, by the name of its file."""
        return {
            "table.html": html(self),
            "table.md": markdown(self),
            "table.csv": to_csv(self),
            "table.tex": latex(self),
        }


def plain(column: BoardColumn, result: Placing, bold: str = "*{}") -> str:
    value = column.value(result)
    marked = bold.format(value) if result.standing == "best" else value + LEVEL * (result.standing == "level")
    return f"{marked} {column.spread(result)}".strip()


def html(board: Board) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, undefined=StrictUndefined
    )
    environment.filters.update(one_line=one_line, number=number)
    return environment.get_template("leaderboard.html").render(board=board, level=LEVEL, zip=zip)


def markdown(board: Board) -> str:
    blocks = []
    for panel in board.panels:
        lines = [
            ["Model", *(markdown_text(column.short if column.percent else column.heading) for column in panel.columns)],
            ["---", *["--:"] * len(panel.columns)],
            *([markdown_text(model), *cells] for model, cells in panel.rows(partial(plain, bold="**{}**"))),
        ]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        title = f"**{markdown_text(panel.title)}.** {markdown_text(panel.columns[0].group)}."
        blocks += [title, table, markdown_text(" ".join(panel.notes))]
    return "\n\n".join(filter(None, [*blocks, markdown_text(" ".join(board.notes))])) + "\n"


def to_csv(board: Board) -> str:
    """A line for each cell, with all its digits."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["table", "model", "group", "column", "value", "low", "high", "seed_sd", "standing", "p", "remark"])
    for panel in board.panels:
        for model, results in panel.lines.items():
            for column, (estimate, *rest) in zip(panel.columns, results, strict=True):
                cells = panel.title, model, column.group, column.heading, estimate.value, estimate.low, estimate.high
                writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in (*cells, *rest))
    return text.getvalue()


def latex(board: Board) -> str:
    """A table for each panel. Each has all its notes, so that it can be used alone."""
    tables = []
    for panel in board.panels:
        columns = [Column("Model", "l"), *(Column(column.short, over=column.group) for column in panel.columns)]
        rows = [[[Phrase(model)], *cells] for model, cells in panel.rows(_latex_cell)]
        notes = [" ".join(panel.notes), " ".join(board.notes)]
        tables.append(floats(PaperTable(panel.title, columns, {"": rows}, notes=notes)))
    return "\n\n".join([_LATEX_OPENING, *tables, "\\endgroup\n"])


def _latex_cell(column: BoardColumn, result: Placing) -> list[Phrase]:
    value = column.value(result) + LEVEL * (result.standing == "level")
    return [Phrase(value, "textbf" if result.standing == "best" else ""), Phrase(column.spread(result))]

"""LaTeX tables that fit a two-column paper at 8 points, with no package but booktabs.

A table is a `table` if it fits a column, and otherwise a `table*`. One that is too wide or too long for that goes on
in further floats under the same title. LaTeX cannot make these choices, so the text is measured here, in points.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from reports.escaping import latex_text, one_line

_ROOM = {"table": 219.0, "table*": 452.0}
"""The narrowest column and page among the `article` class's and ACL's."""
_LEADING, _PADDING = 10.0, 7.0
_NARROWEST_PROSE, _LONGEST_WORD = 56.0, 84.0
_CONTINUED = " (continued)"

_PAGE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern, booktabs, graphicx}
\usepackage[a4paper, margin=16mm, bottom=20mm, footskip=9mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
%% Here a table stays in its place, under the name that \tablelabel gives. In your paper it floats, and has your number.
\newcommand{\tablelabel}{}
\renewcommand{\caption}[1]{{\raggedright\textbf{\tablelabel}\textit{#1}\par}}
\renewenvironment{table}[1][]{\par\medskip\minipage{0.62\linewidth}}{\endminipage\par\medskip}
\renewenvironment{table*}[1][]{\par\medskip\minipage{\linewidth}}{\endminipage\par\medskip}
%s\begin{document}

%s

\end{document}
"""

# Upper bounds for Latin Modern at 8 points, which is wider than Times.
_CHARACTERS_BY_WIDTH = {
    2.4: ".,:;'!il[]|‘’",
    2.9: " \u00a0fj-",
    3.4: "()Irst",
    3.8: "cez",
    4.3: "0123456789ago/*–",
    4.8: "bdhknpquvxyJS†",
    6.7: "wABCDEFGHKLNOPQRTUVXYZ+=<>−±",
    7.2: "m%",
}
_WIDTHS = {character: width for width, characters in _CHARACTERS_BY_WIDTH.items() for character in characters}
_INTERVAL_SPACE = re.compile(r"(?<=[\d—],) (?=[−\d.,—]+\])")


class Phrase(NamedTuple):
    text: str
    style: Literal["", "textbf", "textit"] = ""


Cell = Sequence[Phrase]
"""Its phrases share a line if there is room, and otherwise each has its own."""


class Column(NamedTuple):
    heading: str
    align: Literal["l", "c", "r"] = "c"
    over: str = ""
    """A heading that it shares with its neighbours."""


@dataclass
class PaperTable:
    title: str
    columns: list[Column]
    groups: Mapping[str, Sequence[Sequence[Cell]]]
    """Rows under a heading that may be empty. The last cell of a short row spans the columns that are left."""
    stubs: int = 1
    """How many columns name the row, and so stand in every part."""
    notes: list[str] = field(default_factory=list)
    always_stacked: bool = False
    tallest: float = 540.0
    """Of a float. The `article` class has 550 points on Letter paper."""


def document(blocks: Iterable[str], preamble: str = "") -> str:
    return _PAGE % (preamble, "\n\n".join(filter(None, blocks)))


def with_whole_intervals(text: str) -> str:
    """No line will end inside an interval."""
    return _INTERVAL_SPACE.sub("\u00a0", text)


def labelled(label: str, table: PaperTable) -> str:
    """For `document`. The label stands outside the floats, so that it is not copied with them."""
    return rf"\renewcommand{{\tablelabel}}{{{latex_text(label) + '. ' if label else ''}}}" + "\n" + floats(table)


def floats(table: PaperTable) -> str:
    parts: list[str] = []
    for layout in _layouts(table):
        for rows, notes in layout.pages():
            title = table.title.removesuffix(_CONTINUED) + _CONTINUED if parts else table.title
            tabular = [rf"\begin{{tabular*}}{{\linewidth}}{{{layout.columns}}}", r"\toprule", *layout.head, r"\midrule"]
            lines = [
                rf"\begin{{{layout.kind}}}[tp]" + r"\addtocounter{table}{-1}" * bool(parts),
                rf"\caption{{{_breakable(Phrase(title), _ROOM[layout.kind] / 2)}}}",
                r"\smallskip\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{3.5pt}\raggedright",
                *([*tabular, *rows, r"\bottomrule", r"\end{tabular*}\par\smallskip"] if rows else []),
                *notes,
                rf"\end{{{layout.kind}}}",
            ]
            parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _layouts(table: PaperTable) -> list["_Layout"]:
    """The table in the first form that holds it whole, or else its columns in even runs."""
    every = range(len(table.columns))
    for kind in _ROOM:
        for stacked in (True,) if table.always_stacked else (False, True):
            # Words wrap only as a last resort: a table that needs that in a column reads better across the page.
            layout = _Layout(table, every, kind, stacked, squeezed=stacked and kind == "table*")
            if layout.fits:
                return [layout]
    widths, room = layout.least, _ROOM["table*"]
    stubs = next(count for count in range(table.stubs, -1, -1) if sum(widths[:count]) + _PADDING * count < 0.6 * room)
    needs = [width + _PADDING for width in widths]
    room -= sum(needs[:stubs])
    even = sum(needs[stubs:]) / math.ceil(sum(needs[stubs:]) / room)
    runs: list[list[int]] = [[]]
    for place in every[stubs:]:
        taken = sum(needs[other] for other in runs[-1])
        if runs[-1] and (taken >= even or taken + needs[place] > room):
            runs.append([])
        runs[-1].append(place)
    return [_Layout(table, [*range(stubs), *run], "table*", True, squeezed=True) for run in runs]


class _Layout:
    """Some of a table's columns in one kind of float."""

    def __init__(self, table: PaperTable, places: Sequence[int], kind: str, stacked: bool, *, squeezed: bool) -> None:
        self.table, self.places, self.kind, self.stacked = table, places, kind, stacked
        self.least, wanted = [], []
        for place in places:
            rows = (row for rows in table.groups.values() for row in rows)
            cells = {tuple(row[place]) for row in rows if place < len(row) - (len(row) < len(table.columns))}
            lines = [line for cell in cells for line in self._lines(cell)]
            heading = Phrase(table.columns[place].heading)
            body = max(map(_width, lines), default=0.0)
            words = _longest_word([heading, *(phrase for line in lines for phrase in line)])
            prose = min(body, _NARROWEST_PROSE * (1 if place else 1.8)) if squeezed else body
            self.least.append(max(words, prose, min(_width([heading]) / 3, _NARROWEST_PROSE), 1))
            wanted.append((body, max(body, _width([heading]))))
        room = _ROOM[kind] - (_PADDING + 0.5) * (len(places) - 1) - 0.5  # Widths are rounded up.
        self.fits, self.widths = sum(self.least) <= room, self.least
        for most in zip(*wanted, strict=True):  # What is left goes to the cells, and then to the headings.
            lacks = [max(own - width, 0) for own, width in zip(most, self.widths, strict=True)]
            share = min(max(room - sum(self.widths), 0) / (sum(lacks) or 1), 1)
            self.widths = [width + share * lack for width, lack in zip(self.widths, lacks, strict=True)]
        self.columns = r"@{\extracolsep{\fill}}" + "".join(table.columns[place].align for place in places) + "@{}"
        self.head, self.head_height = self._head()

    def pages(self) -> Iterator[tuple[list[str], list[str]]]:
        """The rows and the notes of each float. A group's heading and a row's name are repeated after a break."""
        room = _ROOM[self.kind]
        # A caption is larger than the table's type, and may be in a paper of 12 points.
        free = (
            self.table.tallest - 40 - 1.5 * _height([Phrase(f"Table 10: {self.table.title}{_CONTINUED}")], room / 1.5)
        )
        wanted = [Phrase(note) for note in self.table.notes if note and len(self.table.columns) - 1 in self.places]
        kept = min(sum(_height([note], room) for note in wanted), free / 2)  # Notes stay with the last row.
        left = sum(map(len, self.table.groups.values()))
        rows, notes, height = list[str](), list[str](), self.head_height
        for group, own in self.table.groups.items():
            title, title_height = self._row([[Phrase(group, "textbf")]]) if group else ("", 0.0)
            name: Cell = []
            for place, cells in enumerate(own):
                name = cells[0] if any(phrase.text for phrase in cells[0]) else name
                (row, tall), left = self._row(cells), left - 1
                if rows and height + tall + 3 + (0 if place else title_height) + (0 if left else kept) > free:
                    yield rows, []
                    rows, height = [], self.head_height
                    row, tall = self._row([name, *cells[1:]])
                if title and not (place and rows):
                    rows.append(r"\addlinespace[3pt]" * bool(rows) + title)
                    height += title_height + 3
                gap = 3 if place and rows and tall > _LEADING else 0
                rows.append(rf"\addlinespace[{gap}pt]" * bool(gap) + row)
                height += tall + gap
        for note in wanted:
            if height + (tall := _height([note], room)) > free:
                yield rows, notes
                rows, notes, height = [], [], 0
            notes.append(_breakable(note, room) + r"\par")
            height += tall
        yield rows, notes

    def _head(self) -> tuple[list[str], float]:
        columns = [self.table.columns[place] for place in self.places]
        cells = [
            self._box([Phrase(column.heading)], width, column.align, "b")
            for column, width in zip(columns, self.widths, strict=True)
        ]
        lines, height = [_joined(cells)], max(tall for _, tall in cells)
        if not any(column.over for column in columns):
            return lines, height
        spans, rules, start = [], "", 0
        for over, members in groupby(column.over for column in columns):
            end = start + len(list(members))
            spans.append(self._span([Phrase(over)], start, end, "c", "b"))
            rules += rf"\cmidrule{{{start + 1}-{end}}}" * bool(over)
            start = end
        return [_joined(spans), rules, *lines], height + max(tall for _, tall in spans) + 5

    def _row(self, cells: Sequence[Cell]) -> tuple[str, float]:
        whole = len(cells) - (len(cells) < len(self.table.columns))
        boxes = [
            self._box(cells[place], width, self.table.columns[place].align, "t")
            for place, width in zip(self.places, self.widths, strict=True)
            if place < whole
        ]
        if len(boxes) < len(self.places):
            boxes.append(self._span(cells[-1], len(boxes), len(self.places), "l", "t"))
        return _joined(boxes), max(tall for _, tall in boxes)

    def _span(self, cell: Cell, start: int, end: int, align: str, anchor: str) -> tuple[str, float]:
        code, height = self._box(cell, sum(self.widths[start:end]) + _PADDING * (end - start - 1), align, anchor)
        if end - start == 1:
            return code, height
        edges = "@{}" * (start == 0) + align + "@{}" * (end == len(self.places))
        return rf"\multicolumn{{{end - start}}}{{{edges}}}{{{code}}}", height

    def _box(self, cell: Cell, width: float, align: str, anchor: str) -> tuple[str, float]:
        """A cell's code and its height."""
        lines = self._lines(cell)
        code = r"\par ".join(" ".join(_breakable(phrase, width) for phrase in line) for line in lines)
        height = sum(_height(line, width) for line in lines)
        if height <= _LEADING:
            return code, _LEADING
        ragged = {"l": "raggedright", "c": "centering", "r": "raggedleft"}[align]
        share = math.ceil(1000 * width / _ROOM[self.kind]) / 1000
        return rf"\parbox[{anchor}]{{{share}\linewidth}}{{\{ragged}\strut {code}\strut}}", height

    def _lines(self, cell: Cell) -> list[Cell]:
        phrases = [phrase for phrase in cell if phrase.text]
        return [[phrase] for phrase in phrases] if self.stacked else [phrases]


def _joined(cells: Iterable[tuple[str, float]]) -> str:
    return " & ".join(code for code, _ in cells) + r" \\"


@lru_cache(maxsize=4096)
def _words(phrase: Phrase) -> list[tuple[str, float]]:
    """Each word with its width. An interval is one word."""

    def width(character: str) -> float:
        return _WIDTHS.get(character) or (56 if "<U+" in latex_text(character) else 8.8)

    stretch = {"": 1, "textit": 1.1, "textbf": 1.17}[phrase.style]
    words = with_whole_intervals(one_line(phrase.text)).split(" ")
    return [(word, stretch * sum(map(width, word))) for word in words if word]


def _width(line: Cell) -> float:
    widths = [width for phrase in line for _, width in _words(phrase)]
    return sum(widths) + 4 * max(len(widths) - 1, 0)


def _longest_word(phrases: Iterable[Phrase]) -> float:
    return min(max((width for phrase in phrases for _, width in _words(phrase)), default=0.0), _LONGEST_WORD)


def _height(line: Cell, room: float) -> float:
    count, taken = 1, -4.0
    for phrase in line:
        for word, width in _words(phrase):
            if width > room + 0.01:
                count, taken = count + min(math.ceil(2 * width / room), len(word)), room
            elif (taken := taken + 4 + width) > room + 0.01:
                count, taken = count + 1, width
    return _LEADING * count


def _breakable(phrase: Phrase, room: float) -> str:
    """A phrase's code, in which a word that is wider than `room` can break."""

    def runs(word: str, width: float) -> list[str]:
        if width <= room + 0.01 or len(word) == 1:
            return [word]
        halves = (phrase._replace(text=half) for half in (word[: len(word) // 2], word[len(word) // 2 :]))
        return [run for half in halves for run in runs(half.text, _width([half]))]

    code = " ".join(r"\allowbreak{}".join(map(latex_text, runs(*word))) for word in _words(phrase))
    return rf"\{phrase.style}{{{code}}}" if phrase.style else code

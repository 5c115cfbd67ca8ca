"""The report as a whole LaTeX document with booktabs tables, for pdflatex."""

import re
from collections.abc import Iterable, Sequence

from reports.appendix import Listing
from reports.chapters import Plate
from reports.escaping import latex_text as text
from reports.outline import Block, Bullets, Extent, Heading, Paragraph, TextGrid, outline
from reports.schema import Record, RecordError
from reports.tables import Cell, TableSheet

_PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern, amssymb, array, booktabs, longtable, graphicx}
\usepackage[a4paper, margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\emergencystretch}{3em}
\begin{document}"""

_HEADINGS = {1: r"{\LARGE\bfseries\raggedright %s\par}", 2: r"\section*{%s}", 3: r"\subsection*{%s}"}
_LINE_WIDTH = 112
"""In characters of a table's type, with each column's padding counted as two."""


def latex(audit: Record, figures: str | None, figure_format: str, extent: Extent = "appendix") -> str:
    if figures is not None and figure_format == "svg":
        raise RecordError("pdflatex cannot include SVG figures. Choose the figure format pdf or png.")
    if re.search(r'[\\{}%#"^~$\x00-\x1f]', figures or ""):
        raise RecordError(f"LaTeX cannot name the folder {figures}. Choose a plainer one with --figures.")
    blocks = outline(audit, extent, with_figures=figures is not None)
    body = [_block(block, figures or ".", figure_format) for block in blocks]
    return "\n\n".join([_PREAMBLE, *body, "\\end{document}\n"])


def _block(block: Block, figures: str, figure_format: str) -> str:
    match block:
        case Heading(level, words):
            return _HEADINGS[level] % text(words)
        case Paragraph():
            return _paragraph(block)
        case Bullets(items):
            lines = (rf"\item {_paragraph(item)}" for item in items)
            return "\n".join([r"\begin{itemize}\setlength{\itemsep}{0pt}", *lines, r"\end{itemize}"])
        case Listing():
            return _listing(block)
        case TextGrid():
            return _grid(block)
        case TableSheet():
            return _sheet(block)
        case Plate():
            return _plate(block, f"{figures}/{block.stem}.{figure_format}")
    return ""


def _paragraph(paragraph: Paragraph) -> str:
    return (rf"\textbf{{{text(paragraph.lead)}}} " if paragraph.lead else "") + text(paragraph.text)


def _plate(plate: Plate, file: str) -> str:
    return "\n".join(
        [
            r"\medskip\begin{minipage}{\linewidth}",
            _caption(plate.label, plate.title) + r"\par\medskip",
            rf"\sbox0{{\includegraphics{{{file}}}}}%",  # Only a figure that is too large is scaled.
            r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
            r"\ifdim\ht0>0.85\textheight\sbox0{\resizebox{!}{0.85\textheight}{\usebox0}}\fi",
            rf"\usebox0\par\smallskip{{\footnotesize {text(plate.figure.caption)}\par}}",
            r"\end{minipage}",
        ]
    )


def _caption(label: str, title: str) -> str:
    return rf"\textbf{{{label}.}} \textit{{{text(title)}}}"


def _grid(grid: TextGrid) -> str:
    count, rows = len(grid.headings), []
    for group, lines in grid.groups.items():
        rows.append(rf"\multicolumn{{{count}}}{{@{{}}l}}{{\textit{{{text(group)}}}}} \\")
        rows += [_row(r"\par ".join(map(text, cell)) for cell in line) for line in lines]
    return _table(_columns([40, *[16] * (count - 1)], count), map(text, grid.headings), rows, text(grid.title))


def _listing(listing: Listing) -> str:
    widths = [min(max(map(len, column)), 70) for column in zip(listing.headings, *listing.lines, strict=True)]
    # A fingerprint is one long word, so it gets places to break.
    rows = [
        [re.sub(r"[0-9a-f]{16}(?=[0-9a-f])", r"\g<0>\\allowbreak{}", text(cell)) for cell in line]
        for line in listing.lines
    ]
    return _table(_columns(widths, len(widths)), map(text, listing.headings), map(_row, rows))


def _sheet(sheet: TableSheet) -> str:
    stacked = sheet.stacked
    rows = []
    for group, lines in sheet.groups.items():
        if group:
            rows.append(rf"\addlinespace\multicolumn{{{sheet.width}}}{{@{{}}l}}{{\textit{{{text(group)}}}}} \\*")
        rows += [_row([*map(text, line.stubs), *(_cell(cell, stacked) for cell in line.cells)]) for line in lines]
    notes = [rf"\textit{{Note.}} {text(sheet.note)}"] if sheet.note else []
    notes += [rf"\textsuperscript{{{letter}}}~{text(note)}" for letter, note in sheet.footnotes.items()]
    columns = _columns(_sheet_widths(sheet, stacked), len(sheet.stub_headings))
    headings = map(text, sheet.stub_headings + sheet.headings)
    return _table(columns, headings, rows, _caption(sheet.label, sheet.title), " ".join(notes))


def _sheet_widths(sheet: TableSheet, stacked: bool) -> list[float]:
    stubs = zip(sheet.stub_headings, *(line.stubs for line in sheet.lines), strict=True)
    numbers = [1 + 1.1 * (max(value, bounds) if stacked else value + bounds) for value, bounds in sheet.lengths]
    headed = [max(size, min(len(name) + 2, 13)) for size, name in zip(numbers, sheet.headings, strict=True)]
    return [*(min(40, max(map(len, column))) for column in stubs), *headed]


def _cell(cell: Cell, stacked: bool) -> str:
    value = text(cell.value) + (rf"\textsuperscript{{{cell.mark}}}" if cell.mark else "")
    bounds = text(cell.interval).replace(" ", "~")
    estimate = (r"\par " if stacked else " ").join(filter(None, [value, bounds]))
    return estimate + (rf"\par {text(cell.p)}" if cell.p else "")


def _columns(widths: Sequence[float], flush_left: int) -> str:
    """Paragraph columns for contents of these lengths. If the page is too narrow, the widest give way."""
    limit = max(widths)
    while limit > 4 and sum(min(width, limit) + 3 for width in widths) > _LINE_WIDTH:
        limit -= 1
    shares = [(min(width, limit) + 1) / _LINE_WIDTH for width in widths]
    alignments = [r"\raggedright"] * flush_left + [r"\centering"] * (len(widths) - flush_left)
    return "".join(
        rf">{{{alignment}\arraybackslash\hspace{{0pt}}}}p{{{share:.3f}\linewidth}}"
        for alignment, share in zip(alignments, shares, strict=True)
    )


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(columns: str, headings: Iterable[str], rows: Iterable[str], caption: str = "", note: str = "") -> str:
    head = list(headings)
    opening = [r"\toprule", _row(head), r"\midrule"]
    # Inside the table, the caption cannot be left behind on the page before.
    box = rf"\rlap{{\parbox[b]{{\linewidth}}{{\normalsize {caption}}}}}"
    title = rf"\multicolumn{{{len(head)}}}{{@{{}}l}}{{{box}}} \\[3pt]"
    return "\n".join(
        [
            r"\begingroup\small\setlength{\tabcolsep}{4pt}\setlength{\LTpost}{0pt}",
            rf"\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}",
            *([title, *opening, r"\endfirsthead"] if caption else []),
            *opening,
            r"\endhead",
            *rows,
            r"\bottomrule",
            r"\end{longtable}",
            rf"\footnotesize {note}\par\endgroup",
        ]
    )

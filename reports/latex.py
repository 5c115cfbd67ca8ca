"""The report as a whole LaTeX document with booktabs tables, for pdflatex."""

import re
from dataclasses import replace

from reports.appendix import Listing
from reports.chapters import Plate
from reports.escaping import latex_text as text
from reports.floats import Column, PaperTable, Phrase, document, labelled, with_whole_intervals
from reports.outline import Block, Bullets, Extent, Heading, Paragraph, TextGrid, outline
from reports.schema import Record, RecordError
from reports.tables import Cell, TableSheet
from reports.wording import sentence

_TALLEST_FIGURE = 860
"""In a canvas's units. With its caption, this fills a page."""
_BULLETS = r"\begin{list}{\textbullet}{\leftmargin=1.1em \topsep=0pt \partopsep=0pt \parsep=0pt \itemsep=2pt}"
_BRIEF_PAGE = 750
"""In points. A brief is not for a paper, and keeps its grid whole."""
_BRIEF = r"""\geometry{margin=14mm, bottom=16mm, footskip=7mm}
\setlength{\parskip}{0.3em}
\AtBeginDocument{\small}
\makeatletter % The text flows round the tables, so that no page is left part empty.
\renewenvironment{table}[1][]{\@float{table}[!htbp]}{\end@float}
\renewenvironment{table*}[1][]{\@float{table}[!htbp]}{\end@float}
\setlength{\@fptop}{0pt}\setlength{\@fpsep}{12pt}
\makeatother
"""
_HEADINGS = {1: r"{\LARGE\bfseries\raggedright %s\par}", 2: r"\section*{%s}", 3: r"\subsection*{%s}"}


def latex(audit: Record, figures: str | None, figure_format: str, extent: Extent) -> str:
    if figures is not None and figure_format == "svg":
        raise RecordError("pdflatex cannot include SVG figures. Choose the figure format pdf or png.")
    if re.search(r'[\\{}%#"^~$\x00-\x1f]', figures or ""):
        raise RecordError(f"LaTeX cannot name the folder {figures}. Choose a plainer one with --figures.")
    blocks = outline(audit, extent, with_figures=figures is not None)
    body = []
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, TextGrid):  # Its key goes with it, to another page or into a paper.
            body.append(_grid(block, after.text if isinstance(after, Paragraph) else "", extent))
        elif not (isinstance(before, TextGrid) and isinstance(block, Paragraph)) and not _repeats_title(block, after):
            body.append(_block(block, figures or ".", figure_format))
    return document(body, _BRIEF if extent == "brief" else "")


def _repeats_title(block: Block, after: Block | None) -> bool:
    """Whether it only says what the caption of the listing after it will."""
    return isinstance(after, Listing) and block in (Heading(3, after.title), Paragraph("", sentence(after.title)))


def _block(
    block: Heading | Paragraph | Bullets | Listing | TableSheet | Plate, figures: str, figure_format: str
) -> str:
    match block:
        case Heading(level, words):
            return _HEADINGS[level] % text(words)
        case Paragraph():
            return _paragraph(block)
        case Bullets(items):
            lines = (rf"\item {_paragraph(item)}" for item in items)
            return "\n".join([_BULLETS, *lines, r"\end{list}"])
        case Listing():
            return _listing(block)
        case TableSheet():
            return _sheet(block)
        case Plate():
            return _plate(block, f"{figures}/{block.stem}.{figure_format}")


def _paragraph(paragraph: Paragraph) -> str:
    lead = rf"\textbf{{{text(paragraph.lead)}}} " if paragraph.lead else ""
    return lead + text(with_whole_intervals(paragraph.text))


def _plate(plate: Plate, file: str) -> str:
    """A figure is never scaled. One that is taller than a page is shown a piece at a time."""
    from reports.figures import trims

    pieces, parts = trims(plate.figure, _TALLEST_FIGURE, corpora=plate.corpora), list[str]()
    for below, above in pieces:
        options = f"[trim=0 {below:.2f} 0 {above:.2f}, clip]" if len(pieces) > 1 else ""
        lines = [
            r"\medskip\begin{minipage}{\linewidth}\raggedright",
            rf"\textbf{{{plate.label}.}} \textit{{{text(plate.title)}{' (continued)' * bool(parts)}}}\par\smallskip",
            rf"\includegraphics{options}{{{file}}}\par",
            *([] if below else [rf"\footnotesize {text(plate.figure.caption)}\par"]),
            r"\end{minipage}",
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _grid(grid: TextGrid, key: str, extent: Extent) -> str:
    def cells(row: list[list[str]]) -> list[list[Phrase]]:
        (question, *basis), *answers = row
        if len(answers) == 1 and len(answers[0]) == 1:  # One word under the first trait would seem to be its alone.
            answers = [["", *answers[0]]] * (len(grid.headings) - 1)
        return [
            [Phrase(question), *(Phrase(line, "textit") for line in basis)],
            *([Phrase(verdict, "textbf"), *map(Phrase, rest)] for verdict, *rest in answers),
        ]

    groups = {group: list(map(cells, rows)) for group, rows in grid.groups.items()}
    columns = [Column(heading, "l") for heading in grid.headings]
    table = PaperTable(grid.title, columns, groups, notes=[key], always_stacked=True)
    return labelled("", replace(table, tallest=_BRIEF_PAGE) if extent == "brief" else table)


def _listing(listing: Listing) -> str:
    rows = [[[Phrase(cell)] for cell in line] for line in listing.lines]
    return labelled("", PaperTable(listing.title, [Column(heading, "l") for heading in listing.headings], {"": rows}))


def _sheet(sheet: TableSheet) -> str:
    groups = {
        group: [[*([Phrase(stub)] for stub in line.stubs), *map(_cell, line.cells)] for line in lines]
        for group, lines in sheet.groups.items()
    }
    columns = [*(Column(heading, "l") for heading in sheet.stub_headings), *map(Column, sheet.headings)]
    notes = [sheet.note and f"Note. {sheet.note}", *(f"({mark}) {note}" for mark, note in sheet.footnotes.items())]
    return labelled(sheet.label, PaperTable(sheet.title, columns, groups, len(sheet.stub_headings), notes))


def _cell(cell: Cell) -> list[Phrase]:
    """A note's mark is in brackets, since a superscript would be too small to read."""
    return [Phrase(cell.value + (f"\u00a0({cell.mark})" if cell.mark else "")), Phrase(cell.interval), Phrase(cell.p)]

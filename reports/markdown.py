"""The report as GitHub-flavoured Markdown."""

from collections.abc import Iterable
from urllib.parse import quote

from reports.appendix import Listing
from reports.chapters import Plate
from reports.escaping import markdown_text as text
from reports.outline import Block, Bullets, Extent, Heading, Paragraph, TextGrid, outline
from reports.schema import Record
from reports.tables import Cell, TableSheet


def markdown(audit: Record, figures: str | None, figure_format: str, extent: Extent) -> str:
    blocks = outline(audit, extent, with_figures=figures is not None)
    return "\n\n".join(_block(block, figures or ".", figure_format) for block in blocks) + "\n"


def _block(block: Block, figures: str, figure_format: str) -> str:
    match block:
        case Heading(level, words):
            return f"{'#' * level} {text(words)}"
        case Paragraph():
            return _paragraph(block)
        case Bullets(items):
            return "\n".join(f"- {_paragraph(item)}" for item in items)
        case Listing(_, headings, lines):
            return _table(map(text, headings), [map(text, line) for line in lines])
        case TextGrid():
            return _grid(block)
        case TableSheet():
            return _sheet(block)
        case Plate(figure=figure):
            link = quote(f"{figures}/{block.stem}.{figure_format}")
            parts = [f"**{block.label}.** {text(block.title)}", f"![{block.label}]({link})"]
            return "\n\n".join(filter(None, [*parts, text(figure.caption)]))


def _paragraph(paragraph: Paragraph) -> str:
    lead = f"**{text(paragraph.lead)}** " if paragraph.lead else ""
    return (lead + text(paragraph.text)).strip()


def _grid(grid: TextGrid) -> str:
    rows = []
    for group, lines in grid.groups.items():
        rows.append([f"**{text(group)}**"])
        for (question, *basis), *answers in lines:
            asked = " ".join([text(question), *(f"*({text(part)})*" for part in basis)])
            told = [f"**{text(answer)}** {'; '.join(map(text, rest))}".strip() for answer, *rest in answers]
            rows.append([asked, *(told if told[1:] else told * len(grid.headings[1:]))])
    padded = [row + [""] * (len(grid.headings) - len(row)) for row in rows]
    return f"**{text(grid.title)}**\n\n{_table(map(text, grid.headings), padded)}"


def _sheet(sheet: TableSheet) -> str:
    rows = []
    for group, lines in sheet.groups.items():
        if group.strip():
            rows.append([f"**{text(group)}**", *[""] * (sheet.width - 1)])
        rows += [[*map(text, line.stubs), *map(_cell, line.cells)] for line in lines]
    table = _table(map(text, sheet.stub_headings + sheet.headings), rows, numeric=len(sheet.headings))
    title = f"**{sheet.label}.** {text(sheet.title)}" if sheet.label else f"**{text(sheet.title)}**"
    notes = [f"*Note.* {text(sheet.note)}"] if sheet.note else []
    notes += [f"({letter}) {text(note)}" for letter, note in sheet.footnotes.items()]
    return "\n\n".join(filter(None, [title, table, " ".join(notes)]))


def _cell(cell: Cell) -> str:
    words = " ".join(filter(None, [cell.value, cell.interval]))
    return words + (f", {cell.p}" if cell.p else "") + (f" ({cell.mark})" if cell.mark else "")


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]], numeric: int = 0) -> str:
    """The last `numeric` columns are centred."""
    head = list(headings)
    rule = ["---"] * (len(head) - numeric) + [":-:"] * numeric
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])

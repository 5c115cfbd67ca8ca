"""The report as a sequence of plain blocks, which Markdown and LaTeX each spell in their own way."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reports import appendix, grid, overview
from reports.appendix import Listing
from reports.chapters import Chapter, Plate, chapters
from reports.opening import opening
from reports.overview import Statement
from reports.schema import Forest, Quotes, Record
from reports.tables import TableSheet
from reports.wording import sentence


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    text: str
    lead: str = ""
    """Opening words, in bold."""


class Bullets(NamedTuple):
    items: list[Paragraph]


class TextGrid(NamedTuple):
    """The verdicts. A row is a question and then its answers, and each cell is a few short lines.

    The first line of an answer is its verdict. A row with a single answer spans the columns.
    """

    title: str
    headings: list[str]
    groups: dict[str, list[list[list[str]]]]


Block = Heading | Paragraph | Bullets | Listing | TableSheet | Plate | TextGrid
Extent = Literal["brief", "report", "appendix"]


def outline(audit: Record, extent: Extent, *, with_figures: bool) -> list[Block]:
    blocks = list(_opening(audit, extent))
    if extent != "brief":
        numbered = chapters(audit)
        blocks += [Paragraph("; ".join(f"{one.number}. {one.heading}" for one in numbered) + ".", "Contents.")]
        blocks += [block for chapter in numbered for block in _chapter(chapter, with_figures)]
        blocks += _closing(audit, extent)
        if extent == "appendix":
            supporting = (block for chapter in numbered for block in _supporting(chapter))
            blocks += [block for block in supporting if with_figures or not isinstance(block, Plate)]
    return [block for block in blocks if block not in (Bullets([]), Paragraph(""))]


def _told(statements: list[Statement]) -> Bullets:
    return Bullets([Paragraph(statement.whole, statement.lead) for statement in statements])


def _opening(audit: Record, extent: Extent) -> Iterator[Block]:
    made = opening(audit, brief=extent == "brief")
    yield Heading(1, f"{overview.title(audit)}: {overview.subject(audit)}")
    use = f" Intended use: {sentence(audit.intended_use)}" if audit.intended_use else ""
    yield Paragraph(sentence(overview.scope(audit)) + use, " ".join(overview.notices(audit)))
    for part in made.parts:
        for position, (heading, statements) in enumerate(part.lists.items()):
            yield from (Heading(3 if position else 2, heading), _told(statements))
    if made.requests:
        yield from (Heading(3, "What to ask for next"), _told(made.requests))
    if made.table and extent == "brief":
        yield made.table
    yield from map(_text_grid, made.grids)
    yield Paragraph(" ".join(appendix.key(audit, made.grids)))
    if extent == "brief":
        yield Paragraph(appendix.basis(audit))


def _text_grid(shown: grid.Grid) -> TextGrid:
    groups = {
        group: [
            [
                list(filter(None, [f"{line.number}. {line.question}", f"{line.basis} {line.warning}".strip()])),
                *(cell.lines for cell in line.cells),
            ]
            for line in lines
        ]
        for group, lines in shown.groups.items()
    }
    return TextGrid(shown.title, ["Question", *shown.headings], groups)


def _chapter(chapter: Chapter, with_figures: bool) -> Iterator[Block]:
    if not chapter.is_tested:
        (answer,) = chapter.answers
        yield Paragraph(f"{answer.lead} {answer.text}", f"{chapter.number}. {chapter.heading}.")
        yield from (Paragraph(finding.text) for finding in chapter.findings)
        return
    yield Heading(2, f"{chapter.number}. {chapter.heading}")
    yield Paragraph(chapter.section.question)
    yield _told(chapter.answers)
    yield from (Paragraph(finding.text) for finding in chapter.findings)
    yield Paragraph(chapter.section.rule, "Rule.")
    for plate in chapter.plates:
        yield from [plate] if with_figures else _in_words(plate)
    yield from chapter.sheets


def _in_words(plate: Plate) -> Iterator[Block]:
    """Without figures, the numbers that one would have shown."""
    points = [point for point in plate.figure.points if point.label] if isinstance(plate.figure, Forest) else []
    lines = [[str(point.at).replace("\n", ": "), point.series, point.panel, point.label] for point in points]
    if lines:
        yield Paragraph("", sentence(plate.title))
        yield appendix.without_empty_columns(Listing(plate.title, ["Trait", "Corpus", "Quantity", "Verdict"], lines))


def _supporting(chapter: Chapter) -> Iterator[Block]:
    yield Heading(2, f"Appendix {chapter.number}. {chapter.heading}")
    yield _told(chapter.reasons)
    yield _told(chapter.small_print)
    yield from chapter.supporting_plates
    yield from chapter.supporting_sheets
    for title, lists in chapter.quotations.items():
        yield Heading(3, title)
        yield Bullets([_quoted(quotes) for quotes in lists])


def _quoted(quotes: Quotes) -> Paragraph:
    high, low = (", ".join(f"“{text}”" for text in texts) or "none" for texts in (quotes.high, quotes.low))
    return Paragraph(f"Higher: {high}. Lower: {low}.", f"{quotes.trait}.")


def _closing(audit: Record, extent: Extent) -> Iterator[Block]:
    yield Heading(2, "Methods")
    yield Paragraph(appendix.basis(audit))
    yield Paragraph(appendix.methods(audit))
    if references := appendix.references(audit):
        yield Heading(3, "References")
        yield Bullets([Paragraph(reference) for reference in references])
    if extent == "appendix":
        yield Heading(2, "Inputs and settings")
        for listing in appendix.provenance(audit):
            yield from (Heading(3, listing.title), listing)

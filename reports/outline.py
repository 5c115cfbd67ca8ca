"""The report as a sequence of plain blocks, which Markdown and LaTeX each spell in their own way."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reports import appendix, overview
from reports.appendix import Listing
from reports.chapters import Chapter, Plate, chapters
from reports.schema import Quotes, Record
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


Block = Heading | Paragraph | Bullets | Listing | TableSheet | Plate | overview.Grid | TextGrid
Extent = Literal["brief", "report", "appendix"]


def outline(audit: Record, extent: Extent = "appendix", *, with_figures: bool) -> list[Block]:
    blocks = list(_opening(audit))
    numbered = chapters(audit)
    for chapter in numbered:
        blocks += [block for block in _chapter(chapter) if with_figures or not isinstance(block, Plate)]
    blocks += _closing(audit)
    for chapter in numbered:
        if chapter.supporting:
            blocks += [
                Heading(2, f"Supporting tables for {chapter.number}. {chapter.heading}"),
                *chapter.supporting,
            ]
    return [block for block in blocks if block not in (Bullets([]), Paragraph(""))]


def _opening(audit: Record) -> Iterator[Block]:
    yield Heading(1, f"{overview.title(audit)}: {overview.subject(audit)}")
    if audit.simulated:
        yield Paragraph("", overview.SIMULATED)
    yield Paragraph(sentence(overview.scope(audit)))
    if audit.intended_use:
        yield Paragraph(audit.intended_use, "Intended use.")
    if findings := overview.key_findings(audit):
        yield Heading(2, "What matters most")
        yield Bullets([Paragraph(pick.finding.text, f"{overview.heading_of(audit, pick)}.") for pick in findings])
    if grids := overview.grids(audit):
        for grid in grids:
            yield Heading(2, f"Verdicts: {grid.predictor}" if len(grids) > 1 else "Verdicts")
            yield grid
        key = " ".join(f"{verdict.answer}: {meaning}." for verdict, meaning in overview.MEANINGS.items())
        yield Paragraph(f"{key} {overview.NO_OVERALL_SCORE} {overview.reading_aid(audit)}")
    if gaps := sorted(overview.gaps(audit), key=lambda gap: not gap.whole):
        yield Heading(2, "Not tested, and what to supply")
        yield Bullets([Paragraph(" ".join(gap.needs), gap.name + ("." if gap.whole else ", in part.")) for gap in gaps])


def _chapter(chapter: Chapter) -> Iterator[Block]:
    section = chapter.section
    yield Heading(2, f"{chapter.number}. {chapter.heading}")
    yield Paragraph(section.question, "Question.")
    yield from (Paragraph(finding.text) for finding in chapter.findings)
    yield Bullets(
        [Paragraph(ruling.reason, f"{ruling.traits}: {ruling.verdict.answer}.") for ruling in chapter.rulings]
    )
    yield from chapter.plates
    yield from chapter.sheets
    for quotation in chapter.quotations:
        yield Heading(3, quotation.title)
        yield Bullets([_quoted(quotes) for quotes in quotation.lists])
    yield from (Paragraph(" ".join(texts), f"{term}.") for term, texts in chapter.terms.items())


def _quoted(quotes: Quotes) -> Paragraph:
    high, low = (", ".join(f"“{text}”" for text in texts) or "none" for texts in (quotes.high, quotes.low))
    return Paragraph(f"Higher: {high}. Lower: {low}.", f"{quotes.trait}.")


def _closing(audit: Record) -> Iterator[Block]:
    yield Heading(2, "Methods")
    yield Paragraph(appendix.methods(audit))
    if references := appendix.references(audit):
        yield Heading(3, "References")
        yield Bullets([Paragraph(reference) for reference in references])
    yield Heading(2, "Provenance")
    for listing in appendix.provenance(audit):
        yield Heading(3, listing.title)
        yield listing

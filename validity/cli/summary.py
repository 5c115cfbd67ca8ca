"""The report's first screen, for the terminal."""

import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path

from reports import overview
from reports.escaping import one_line
from reports.grid import Grid
from reports.opening import opening
from reports.record import Audit
from reports.tables import sheets
from validity.cli import aligned

_ASKED_BY = {"fairness": "groups", "criterion": "outcomes"}


def print_summary(audit: Audit, folder: str | Path) -> None:
    """Print the answers, the verdicts, what was not tested and where the report is."""
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 110), 40)
    made = opening(audit)
    notices = [line for notice in overview.notices(audit) for line in _wrapped(notice, width)]
    blocks = [
        [f"{overview.title(audit)}: {overview.subject(audit)}", overview.scope(audit), *notices],
        *(
            [heading, *(line for one in statements for line in _wrapped(f"- {one.lead} {one.whole}", width))]
            for part in made.parts
            for heading, statements in part.lists.items()
        ),
        *(_grid(grid, width) for grid in made.grids),
        *_leading_tables(audit),
        _gaps(audit, width),
        [f"Report: {Path(folder, 'report.html')}"],
    ]
    print("\n\n".join("\n".join(one_line(line).rstrip() for line in block) for block in blocks if block))


def _grid(grid: Grid, width: int) -> list[str]:
    """Verdicts with their numbers. A narrow terminal gets shorter names, and then no numbers."""
    lines = [line for line in grid.lines if any(cell.answer != "Not tested" for cell in line.cells)]
    for longest, with_numbers in (24, True), (12, True), (10, False):
        rows = [["", *(_short(heading, longest) for heading in grid.headings)]]
        for line in lines:
            rows.append(
                [line.name, *(f"{one.verdict and one.verdict.answer} {one.value * with_numbers}" for one in line.cells)]
            )
        if max(len(line.rstrip()) for line in aligned(rows)) <= width:
            break
    return [grid.title, *aligned(rows)] if lines else []


def _leading_tables(audit: Audit) -> Iterator[list[str]]:
    """The first table of each section of a comparison."""
    for section in audit.sections if audit.kind == "comparison" else ():
        for sheet in (
            sheet for table in section.tables[:1] for sheet in sheets(table, audit.provenance.confidence_level)
        ):
            rows = [sheet.stub_headings + sheet.headings]
            for group, lines in sheet.groups.items():
                if group:
                    rows.append([group, *[""] * (sheet.width - 1)])
                rows += [[*stubs, *(f"{cell.value} {cell.interval}" for cell in cells)] for stubs, cells in lines]
            yield [": ".join(filter(None, [section.predictor, sheet.title])), *aligned(rows)]


def _gaps(audit: Audit, width: int) -> list[str]:
    """Where the user asked for evidence and did not get it, the reason."""
    untested = {section.evidence: section for section in audit.sections if not overview.is_assessed(section)}
    if not untested:
        return []
    lines = _wrapped(f"Not tested: {'; '.join(untested)}. The report says what to supply.", width)
    for kind, section in untested.items():
        if _ASKED_BY.get(kind) in audit.provenance.settings:
            reasons = [*section.missing, *(judgement.reason for judgement in section.judgements)]
            lines += [line for reason in reasons[:1] for line in _wrapped(f"{kind.capitalize()}: {reason}", width)]
    return lines


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(" ".join(one_line(text).split()), width, subsequent_indent="  ", break_on_hyphens=False)


def _short(name: str, longest: int) -> str:
    return name if len(name) <= longest else name[: longest - 1] + "…"

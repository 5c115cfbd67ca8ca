"""The pages that answer: all of a brief, and the start of a full report."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import ceil
from operator import add

from reports import advice
from reports.answers import in_short, trait_answers, untested
from reports.grid import Grid, GridLine, grids, tally
from reports.overview import Statement, judged_predictors, judged_traits, left_out, place
from reports.schema import Record
from reports.tables import MOST_LINES, TableSheet, sheets

_MOST_ANSWERS = 10
"""Of one predictor. More traits are answered in groups."""
_FEWEST_REQUESTS, _MOST_REQUESTS = 3, 5
_MOST_IN_BRIEF = 2
"""Predictors that a brief answers for."""
_BRIEF_LINES, _LINE_LENGTH, _BRIEF_TABLE = 94, 115, 12
"""What two pages hold beside their heading and closing notes, on A4 and on Letter."""


@dataclass
class Summary:
    """What is said of one predictor, or of a comparison."""

    predictor: str
    """Empty if there is no other."""
    answers: list[Statement]
    warnings: list[Statement] = field(default_factory=list)
    for_one_person: list[Statement] = field(default_factory=list)

    @property
    def lists(self) -> dict[str, list[Statement]]:
        whose = f": {place([self.predictor], [])}" if self.predictor else ""
        named = {"The answer": self.answers, "Warnings": self.warnings, "For one person": self.for_one_person}
        return {heading + whose: statements for heading, statements in named.items() if statements}


@dataclass
class Opening:
    parts: list[Summary]
    requests: list[Statement]
    grids: list[Grid]
    table: TableSheet | None
    """A comparison's first."""

    @property
    def lists(self) -> list[list[Statement]]:
        return [self.requests, *(statements for part in self.parts for statements in part.lists.values())]


def opening(audit: Record, *, brief: bool = False) -> Opening:
    """A brief gives up detail, step by step, until it fits two pages."""
    made = _whole(audit, _BRIEF_TABLE if brief else MOST_LINES)
    requests = made.requests.copy()
    if brief and requests[_MOST_REQUESTS:]:
        made.requests = _first(_MOST_REQUESTS, requests)
    if not brief or _lines(made) <= _BRIEF_LINES:
        return made
    predictors = judged_predictors(audit) if audit.kind == "audit" else []
    if predictors:
        made.parts = [_part(audit, predictor, grouped=True) for predictor in predictors[:_MOST_IN_BRIEF]]
    if made.grids[1:] and _lines(made) > _BRIEF_LINES:
        made.grids = [tally(audit)]
    if predictors and _lines(_without_minor_lists(made)) > _BRIEF_LINES:
        made.parts = [_part(audit, predictor, grouped=True, terse=True) for predictor in predictors[:_MOST_IN_BRIEF]]
    _cut(made, requests)
    if others := predictors[_MOST_IN_BRIEF:]:
        made.parts[-1].answers.append(Statement("", f"The full report also answers for {place(others, [])}."))
    return made


def _without_minor_lists(made: Opening) -> Opening:
    parts = [replace(part, for_one_person=part.for_one_person[:1]) for part in made.parts]
    return replace(made, parts=parts, requests=made.requests[:_FEWEST_REQUESTS])


def _cut(made: Opening, all_requests: list[Statement]) -> None:
    """Shorten the longest list, again and again. Answers and warnings go last, and each list says what it lost."""
    whole = {id(statements): statements.copy() for statements in made.lists} | {id(made.requests): all_requests}
    vital = [statements for part in made.parts for statements in (part.answers, part.warnings)]
    for lists in [*(part.for_one_person for part in made.parts), made.requests], vital:
        while _lines(made) > _BRIEF_LINES and (longest := max(lists, key=len, default=[]))[1:]:
            longest[:] = _first(len(longest) - 1, whole[id(longest)])


def _first(count: int, statements: list[Statement]) -> list[Statement]:
    *kept, last = statements[:count]
    remark = f" (The full report has {len(statements) - count} more.)"
    return [
        *kept,
        last._replace(sequel=last.sequel + remark) if last.sequel else last._replace(text=last.text + remark),
    ]


def _whole(audit: Record, most_lines: int) -> Opening:
    predictors = judged_predictors(audit)
    shown = [grid for predictor in predictors for grid in grids(audit, predictor)]
    if audit.kind == "audit":
        return Opening([_part(audit, predictor) for predictor in predictors], advice.requests(audit), shown, None)
    tables = (table for section in audit.sections for table in section.tables)
    first = next(
        (one for table in tables for one in sheets(table, audit.provenance.confidence_level, most_lines)), None
    )
    lacking = [Statement("", text) for section in audit.sections for text in section.missing]
    person = [Statement("", text) for section in audit.sections for text in section.for_one_person]
    return Opening([Summary("", advice.results(audit) or lacking, [], person)], advice.requests(audit), shown, first)


def _part(audit: Record, predictor: str, *, grouped: bool = False, terse: bool = False) -> Summary:
    has_many = len(judged_traits(audit, predictor)) > _MOST_ANSWERS
    answers = trait_answers(audit, predictor, grouped=grouped or has_many, terse=terse)
    if not terse:  # The grid and the closing notes say this too.
        answers += _gaps(audit, predictor)
    return Summary(
        predictor if audit.predictors[1:] else "",
        [in_short(audit, predictor), *answers],
        advice.warnings(audit, predictor, one_of_each=grouped),
        advice.for_one_person(audit, predictor),
    )


def _gaps(audit: Record, predictor: str) -> Iterator[Statement]:
    if unknown := untested(audit, predictor):
        yield Statement("Not tested for any trait:", unknown)
    # The heading counts everybody whom any predictor was audited on.
    lost = left_out(one for one in audit.provenance.exclusions if one.predictor == predictor)
    if lost and audit.predictors[1:]:
        yield Statement("Left out for this predictor:", f"{lost}.")


def _lines(made: Opening) -> float:
    """About how many lines of print it takes. Small type counts as less than a line."""
    text = sum(1 + sum(map(_length, told)) for told in made.lists)
    rows = sum(3 + 1.2 * len(grid.groups) + sum(_height(line, grid) for line in grid.lines) for grid in made.grids)
    return text + rows + (5 + 1.2 * len(made.table.lines) if made.table else 0)


def _length(told: Statement) -> float:
    return 0.45 + ceil(len(told.lead + told.text) / _LINE_LENGTH) + ceil(len(told.sequel) / _LINE_LENGTH)


def _height(line: GridLine, grid: Grid) -> float:
    room = 1.2 * grid.questions_percent
    label = ceil(len(line.question) / (0.95 * room)) + ceil(len(line.basis + line.warning) / (1.05 * room))
    width = 1.3 * (100 - grid.questions_percent) / len(line.cells)
    bold = (ceil(len(cell.answer) / (0.78 * width)) for cell in line.cells)
    plain = (sum(ceil(len(text) / width) for text in cell.lines[1:]) for cell in line.cells)
    return 0.3 + 0.8 * max(label, *map(add, bold, plain))

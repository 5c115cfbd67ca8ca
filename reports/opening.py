"""The pages that answer: all of a brief, and the start of a full report."""

from dataclasses import dataclass, field, replace
from math import ceil

from reports import advice
from reports.answers import in_short, trait_answers, untested
from reports.grid import Grid, GridLine, grids, tally
from reports.overview import Statement, judged_predictors, judged_traits, left_out, place
from reports.schema import Record
from reports.tables import MOST_LINES, TableSheet, sheets

_MOST_ANSWERS = 10
"""Of one predictor. More traits are answered in groups."""
_MOST_REQUESTS = 5
_MOST_IN_BRIEF = 2
"""Predictors that a brief answers for."""
_BRIEF_LINES, _LINE_LENGTH, _BRIEF_TABLE = 92, 105, 12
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
        named = {f"The answer{whose}": self.answers, "Warnings": self.warnings, "For one person": self.for_one_person}
        return {heading: statements for heading, statements in named.items() if statements}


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
    if brief:
        del made.requests[_MOST_REQUESTS:]
    if not brief or _lines(made) <= _BRIEF_LINES:
        return made
    predictors = judged_predictors(audit) if audit.kind == "audit" else []
    if predictors:
        made.parts = [_part(audit, predictor, grouped=True) for predictor in predictors[:_MOST_IN_BRIEF]]
    if made.grids[1:] and _lines(made) > _BRIEF_LINES:
        made.grids = [tally(audit)]
    if predictors and _lines(_without_minor_lists(made)) > _BRIEF_LINES:
        made.parts = [_part(audit, predictor, grouped=True, terse=True) for predictor in predictors[:_MOST_IN_BRIEF]]
    _cut(made)
    if others := predictors[_MOST_IN_BRIEF:]:
        made.parts[-1].answers.append(Statement("", f"The full report also answers for {place(others, [])}."))
    return made


def _without_minor_lists(made: Opening) -> Opening:
    parts = [replace(part, for_one_person=part.for_one_person[:1]) for part in made.parts]
    return replace(made, parts=parts, requests=made.requests[:1])


def _cut(made: Opening) -> None:
    """Shorten the longest list, again and again. Answers and warnings go last, and each list says what it lost."""
    lengths = [len(statements) for statements in made.lists]
    vital = [statements for part in made.parts for statements in (part.answers, part.warnings)]
    for lists in [made.requests, *(part.for_one_person for part in made.parts)], vital:
        while _lines(made) > _BRIEF_LINES and (longest := max(lists, key=len, default=[]))[1:]:
            longest.pop()
    for statements, length in zip(made.lists, lengths, strict=True):
        if dropped := length - len(statements):
            last = statements.pop()
            statements.append(last._replace(sequel=f"{last.sequel} (The full report has {dropped} more.)".strip()))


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
    if unknown := untested(audit, predictor):
        answers.append(Statement("Not tested for any trait:", unknown))
    # The heading counts everybody whom any predictor was audited on.
    if audit.predictors[1:] and (
        lost := left_out(one for one in audit.provenance.exclusions if one.predictor == predictor)
    ):
        answers.append(Statement("Left out for this predictor:", f"{lost}."))
    return Summary(
        predictor if audit.predictors[1:] else "",
        [in_short(audit, predictor), *answers],
        advice.warnings(audit, predictor, one_of_each=grouped),
        advice.for_one_person(audit, predictor),
    )


def _lines(made: Opening) -> float:
    """About how many lines of print it takes. Small type counts as less than a line."""
    text = sum(2 + sum(ceil(len(one.lead + one.whole) / _LINE_LENGTH) + 0.3 for one in told) for told in made.lists)
    rows = sum(3 + 1.2 * len(grid.groups) + sum(map(_height, grid.lines)) for grid in made.grids)
    return text + rows + (5 + 1.2 * len(made.table.lines) if made.table else 0)


def _height(line: GridLine) -> float:
    label = ceil(len(line.question) / 40) + ceil(len(line.basis + line.warning) / 44)
    width = 85 / len(line.cells)
    return 0.3 + 0.8 * max(label, *(sum(ceil(len(text) / width) for text in cell.lines) for cell in line.cells))

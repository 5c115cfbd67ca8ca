"""A record's sections, each parted into what opens it and what supports it, and numbered alike in every rendering."""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from reports.answers import section_answer
from reports.judged import judged_figure
from reports.overview import FAULT_WEIGHT, RESULT_WEIGHT, Statement, is_assessed, numbered, place
from reports.questions import NO_IS_HARMLESS
from reports.schema import Curves, Figure, Finding, Forest, Quotes, Record, Section, Verdict
from reports.tables import MOST_LINES, TableSheet, sheets
from reports.wording import trait_name

_LEADING_FINDINGS = 2


class Plate(NamedTuple):
    number: str
    """Such as "3", or "S3" in the appendix."""
    figure: Figure
    title: str
    """With the predictor and the corpora."""
    corpora: list[str]
    """All of the record's, whose order gives each its colour."""

    @property
    def label(self) -> str:
        return f"Figure {self.number}"

    @property
    def stem(self) -> str:
        """Of the figure's file. A stored record is input too, so its name cannot be trusted as a path."""
        number = re.sub(r"\d+", lambda digits: digits[0].zfill(2), self.number)
        return f"{number}-{re.sub('[^a-z0-9]+', '-', self.figure.name.lower())[:60]}"


@dataclass
class Chapter:
    number: int
    section: Section
    heading: str
    answers: list[Statement]
    findings: list[Finding]
    plates: list[Plate] = field(default_factory=list)
    sheets: list[TableSheet] = field(default_factory=list)
    supporting_plates: list[Plate] = field(default_factory=list)
    supporting_sheets: list[TableSheet] = field(default_factory=list)

    @property
    def is_tested(self) -> bool:
        return is_assessed(self.section)

    @property
    def is_no_harmless(self) -> bool:
        return self.section.evidence in NO_IS_HARMLESS

    @property
    def reasons(self) -> list[Statement]:
        """Each verdict with the traits that have it for the same reason."""
        section = self.section
        alike: dict[tuple[Verdict, str], list[str]] = {}
        for judgement in section.judgements:
            # What the section lists as missing needs no second telling.
            if judgement.verdict != Verdict.NOT_ASSESSED or judgement.reason not in ["", *section.missing]:
                alike.setdefault((judgement.verdict, judgement.reason), []).append(trait_name(judgement.trait))
        return [Statement(f"{', '.join(traits)}: {verdict.answer}.", why) for (verdict, why), traits in alike.items()]

    @property
    def small_print(self) -> list[Statement]:
        """A section that could not be run has no limit worth reading."""
        section = self.section
        terms = {
            "Also found.": [finding.text for finding in section.findings if finding not in self.findings],
            "Limits.": section.limits if self.is_tested or section.quotes else [],
            "To test more.": section.missing,
        }
        return [Statement(term, " ".join(texts)) for term, texts in terms.items() if any(texts)]

    @property
    def quotations(self) -> dict[str, list[Quotes]]:
        alike: dict[str, list[Quotes]] = {}
        for quotes in self.section.quotes:
            alike.setdefault(_titled(quotes.title, [self.section.predictor], [quotes.domain]), []).append(quotes)
        return alike


def chapters(audit: Record, most_lines: int = MOST_LINES) -> list[Chapter]:
    figure_numbers, table_numbers = ({True: map(str, count(1)), False: map("S{}".format, count(1))} for _ in range(2))
    corpora, made = list(audit.people), []
    for at, section in numbered(audit):
        whose = [section.predictor] if section.predictor else audit.predictors
        heading = (
            f"{section.title}: {place(whose, [])}" if audit.predictors[1:] and section.predictor else section.title
        )
        answers = section_answer(audit, section) if section.judgements or not is_assessed(section) else []
        chapter = Chapter(at, section, heading, answers, _leading(audit, section))
        for position, figure in enumerate(filter(None, [judged_figure(section), *section.figures])):
            leads = position == 0 and chapter.is_tested
            title = _titled(figure.title, whose, _corpora_in(figure, section, corpora))
            plate = Plate(next(figure_numbers[leads]), figure, title, corpora)
            (chapter.plates if leads else chapter.supporting_plates).append(plate)
        for table in section.tables:
            leads = audit.kind == "comparison" and table is section.tables[0]
            for sheet in sheets(table, audit.provenance.confidence_level, most_lines):
                sheet.label = f"Table {next(table_numbers[leads])}"
                sheet.title = _titled(sheet.title, whose, [row.domain for row in table.rows])
                (chapter.sheets if leads else chapter.supporting_sheets).append(sheet)
        made.append(chapter)
    return made


def plates(audit: Record, *, supporting: bool = True) -> list[Plate]:
    return [plate for chapter in chapters(audit) for plate in chapter.plates + chapter.supporting_plates * supporting]


def _titled(title: str, predictors: list[str], corpora: list[str]) -> str:
    return f"{title} ({where})" if (where := place(predictors, corpora)) else title


def _corpora_in(figure: Figure, section: Section, corpora: list[str]) -> list[str]:
    """Those that its points or its title name, or else those of the section's rows."""
    points = figure.points if isinstance(figure, Forest | Curves) else []
    named = {name for point in points for name in (point.series, point.panel, point.at)}
    found = [name for name in corpora if name in named]
    found = found or [name for name in corpora if name and figure.title.endswith(f" {name}")]
    return found or [row.domain for row in section.rows]


def _leading(audit: Record, section: Section) -> list[Finding]:
    """Every fault, and the weightiest other results that differ in kind. A comparison shows all."""
    results = sorted((one for one in section.findings if one.weight >= RESULT_WEIGHT), key=lambda one: -one.weight)
    if audit.kind == "comparison":
        # They are the answer, which stands just above a lone section. The one named for its section is its verdicts.
        return [finding for finding in results if finding.code != section.evidence and audit.sections[1:]]
    leading: list[Finding] = []
    for finding in results:
        is_new = len(leading) < _LEADING_FINDINGS and all(finding.code != other.code for other in leading)
        if is_new or finding.weight >= FAULT_WEIGHT:
            leading.append(finding)
    return leading

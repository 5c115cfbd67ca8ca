"""The grid: a line for each question, and in each cell a verdict with the number that it rests on."""

from collections import Counter
from typing import NamedTuple

from reports.gauges import bar, dissent, footnote, gauges, region
from reports.overview import (
    FAULT_WEIGHT,
    MEANINGS,
    first_no,
    is_assessed,
    judged_predictors,
    judged_traits,
    judgement_on,
    numbered,
    place,
)
from reports.questions import NO_IS_HARMLESS, evidence_name, question_of
from reports.schema import Judgement, Record, Section, Standard, Verdict
from reports.wording import capitalised, listing, sentence, trait_name

MOST_ACROSS = 5
_MOST_TALLIED = 4
"""Predictors. A fifth column would break each count over three lines."""
_MOST_CORPORA = 2
"""That a cell names as disagreeing."""


class GridCell(NamedTuple):
    answer: str
    verdict: Verdict | None = None
    value: str = ""
    interval: str = ""
    notes: tuple[str, ...] = ()
    """What the line's own label cannot say for all its cells, and the corpora that disagree."""
    reason: str = ""
    caveats: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.answer, f"{self.value} {self.interval}".strip(), *self.notes) if line]


class GridLine(NamedTuple):
    number: int
    """The section's."""
    name: str
    question: str
    basis: str
    """The quantity, its threshold and the corpus."""
    cells: list[GridCell]
    """One for each column, or a single one for them all."""
    is_no_harmless: bool = False
    warning: str = ""
    """Sends the reader to a fault that the verdicts do not show."""


class Grid(NamedTuple):
    title: str
    headings: list[str]
    groups: dict[str, list[GridLine]]

    @property
    def lines(self) -> list[GridLine]:
        return [line for lines in self.groups.values() for line in lines]

    @property
    def questions_percent(self) -> int:
        """Of the width on paper. Few columns leave room for a question on one line."""
        return 35 if self.headings[2:] else 40

    @property
    def short_headings(self) -> list[str]:
        """For a phone. Names that would become alike stay whole."""
        short = [name if len(name) < 10 or " " in name else f"{name[:6]}." for name in self.headings]
        return short if len(set(short)) == len(short) else self.headings


class _Told(NamedTuple):
    """What a line's label says for all its cells, so that they need not."""

    quantity: bool
    threshold: bool
    corpus: bool
    subject: bool


def grids(audit: Record, predictor: str) -> list[Grid]:
    """Many traits take several grids."""
    traits = judged_traits(audit, predictor)
    count = -(-len(traits) // MOST_ACROSS)
    made = []
    for part in range(count):
        shown = traits[part * len(traits) // count : (part + 1) * len(traits) // count]
        groups: dict[str, list[GridLine]] = {}
        for at, section in numbered(audit, predictor):
            if section.judgements or section.missing:
                groups.setdefault(question_of(audit, section).group, []).append(_line(audit, at, section, shown))
        title = f"Verdicts: {place([predictor], [])}" if predictor else "Verdicts"
        made.append(Grid(title + " (continued)" * (part > 0), list(map(trait_name, shown)), groups))
    return made


def tally(audit: Record) -> Grid:
    """For a brief of many traits or predictors: how many traits got each verdict, with a column for each predictor."""
    predictors = judged_predictors(audit)[:_MOST_TALLIED]
    groups: dict[str, list[GridLine]] = {}
    for at, first in numbered(audit, predictors[0]):
        own = {one.predictor: one.judgements for one in audit.sections if one.evidence == first.evidence}
        judged = [own.get(predictor, []) for predictor in predictors]
        corpora = [_corpora(judgements) * (len(audit.people) > 1) for judgements in judged]
        shared = max(corpora) * (len(set(corpora) - {""}) == 1)
        cells = [_counted(judgements, where * (not shared)) for judgements, where in zip(judged, corpora, strict=True)]
        question, basis = question_of(audit, first), shared and sentence(capitalised(shared))
        groups.setdefault(question.group, []).append(GridLine(at, evidence_name(first), question.asked, basis, cells))
    return Grid("How many traits got each verdict, by predictor", predictors, groups)


def _corpora(judgements: list[Judgement]) -> str:
    names = dict.fromkeys(one.domain for one in judgements if one.domain and one.verdict is not Verdict.NOT_ASSESSED)
    return f"in {listing(names, 'or', most=3)}" if names else ""


def _counted(judgements: list[Judgement], where: str) -> GridCell:
    """The answers tell of a No in any corpus, so the count must not hide one."""
    counts = Counter(one.verdict for one in judgements)
    if not counts.keys() - {Verdict.NOT_ASSESSED}:
        return GridCell(Verdict.NOT_ASSESSED.answer, Verdict.NOT_ASSESSED)
    told = ", ".join(f"{counts[verdict]} {verdict.answer}" for verdict in MEANINGS if counts[verdict])
    further = sum(first_no(one) is not None for one in judgements) - counts[Verdict.CONTRADICTED]
    notes = (f"in another corpus, No for {further}{' more' * (Verdict.CONTRADICTED in counts)}",) if further else ()
    return GridCell(f"{told} {where}".strip(), notes=notes)


def key(shown: list[Grid]) -> str:
    """What the verdicts and marks in these grids mean."""
    text = " ".join(f"{verdict.answer}: {meaning}." for verdict, meaning in MEANINGS.items())
    cells = (cell for grid in shown for line in grid.lines for cell in line.cells)
    caveats = dict.fromkeys(caveat for cell in cells for caveat in cell.caveats if caveat)
    return " ".join(filter(None, [text, footnote(caveats)]))


def _line(audit: Record, at: int, section: Section, traits: list[str]) -> GridLine:
    name, asked = evidence_name(section), question_of(audit, section).asked
    warning = "See the warnings." * (
        audit.kind == "audit" and any(one.weight >= FAULT_WEIGHT for one in section.findings)
    )
    if not is_assessed(section):
        cell = GridCell(Verdict.NOT_ASSESSED.answer, Verdict.NOT_ASSESSED)
        return GridLine(at, name, asked, "", [cell], warning=warning)
    own = [gauges(section, judgement_on(section, trait))[0] for trait in traits]
    shown = [gauge for gauge in own if gauge.value]
    by_symbol: dict[str, list[Standard]] = {}
    for gauge in shown:
        by_symbol.setdefault(gauge.standard.symbol, []).append(gauge.standard)
    corpora = {gauge.judgement.domain for gauge in own if gauge.judgement.verdict is not Verdict.NOT_ASSESSED}
    subjects = {gauge.judgement.about for gauge in shown}
    has_one_bar = all(", or " not in bar(*alike) for alike in by_symbol.values())
    told = _Told(len(by_symbol) == 1, has_one_bar, len(corpora) == 1, len(subjects) == 1)
    shared = [*subjects] * told.subject + [f"in {corpus}" for corpus in corpora if corpus] * told.corpus
    if told.quantity:
        quantities = {gauge.standard.quantity for gauge in shown}
        label = ", ".join(filter(None, [*(by_symbol if len(quantities) > 1 else quantities), *shared]))
        sentences = [label, bar(*(gauge.standard for gauge in shown)) * has_one_bar]
    else:
        sentences = [
            ": ".join(filter(None, [symbol, bar(*alike) * has_one_bar])) for symbol, alike in by_symbol.items()
        ]
        sentences.append(", ".join(filter(None, shared)))
    basis = " ".join(sentence(capitalised(text)) for text in sentences if text)
    cells = [_cell(section, judgement_on(section, trait), told) for trait in traits]
    return GridLine(at, name, asked, basis, cells, section.evidence in NO_IS_HARMLESS, warning)


def _cell(section: Section, stored: Judgement, told: _Told) -> GridCell:
    own = gauges(section, stored)[0]
    judgement = own.judgement
    label = [
        own.standard.symbol * (not told.quantity and bool(own.value)),
        f"needs {region(own.standard)}" * (not told.threshold and bool(own.value)),
        judgement.about * (not told.subject and judgement.verdict is Verdict.CONTRADICTED),
        f"in {judgement.domain}" * (not told.corpus and bool(judgement.domain)),
    ]
    notes = [", ".join(filter(None, label))] if judgement.verdict is not Verdict.NOT_ASSESSED and any(label) else []
    others = sorted(dissent(section, stored), key=lambda other: other.answer != Verdict.CONTRADICTED.answer)
    caveats = [own.caveat]
    for other in others[:_MOST_CORPORA]:
        differs, is_alike = other.answer != own.answer, other.standard.symbol == own.standard.symbol
        what = other.value if is_alike else other.standard.symbol and f"on {other.standard.symbol}"
        notes.append(" ".join(filter(None, [f"{other.judgement.domain}:", other.marked * differs, what])))
        caveats.append(other.caveat * differs)
    notes += [f"and {len(others) - _MOST_CORPORA} more"] * (len(others) > _MOST_CORPORA)
    return GridCell(
        own.marked, judgement.verdict, own.value, own.interval, tuple(notes), judgement.reason, tuple(caveats)
    )

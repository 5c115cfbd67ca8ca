"""Contradictions in the first screen and the brief, found by reading their text as a reader would."""

import html
import re
from typing import NamedTuple

import reports
from reports.questions import NO_IS_HARMLESS, TOPICS, question_of
from tests.reports.record_checks import (
    FAULT,
    JARGON,
    NO,
    NUMBER,
    RESULT,
    TRIPLE,
    UNCLEAR,
    UNTESTED,
    YES,
    named_in,
    parsed,
    prints_as,
    verdict_of,
)

_CORE_CLAIMS = {
    "(?:The|, the) score tracks|it does track": ("signal", {YES}),
    "The score does not track|The score is reversed|Everyone gets the same": ("signal", {NO}),
    "cannot show whether the score tracks|seems to be a copy|A few extreme values": ("signal", {UNCLEAR}),
    "If anything|was trained on these people": ("signal", {NO, UNCLEAR}),
    "comes largely from other things": ("signal", {YES, NO, UNCLEAR}),
    "Nothing here tests whether": ("signal", {UNTESTED}),
    "closely enough to stand in|is strong enough to stand in": ("convergent", {YES}),
    "too weak to stand in": ("convergent", {NO}),
    "not shown to be strong enough": ("convergent", {UNCLEAR}),
}
_CUT_SHORT = "The full report has"


class Page(NamedTuple):
    """Of Markdown, since HTML is checked to say the same."""

    text: str
    is_brief: bool

    @property
    def screen(self):
        return re.split(r"\n(?:## |\*\*)\d+\. ", self.text)[0]


def pages_of(audit):
    return [Page(reports.render(audit, "markdown", brief=brief).replace("\\", ""), brief) for brief in (False, True)]


def _judgement(section, trait):
    return next((one for one in section.judgements if one.trait == trait), None)


def _grid(audit, page):
    """Each cell with its section and trait."""
    traits = []
    for line in page.screen.splitlines():
        first, *cells = line.strip("| ").split(" | ")
        if first == "Question":
            traits = cells
        elif (number := re.match(r"(\d+)\. ", first)) and set(traits) <= set(audit.traits):
            yield from ((audit.sections[int(number[1]) - 1], *pair, first) for pair in zip(traits, cells, strict=True))


def the_grid_prints_the_record(audit, page):
    """A verdict must also follow from the very digits that are printed."""
    seen = set()
    for section, trait, cell, label in _grid(audit, page):
        answer, mark = re.match(r"\*\*([^*†]*)(†?)", cell).groups()
        one, where = _judgement(section, trait), f"{section.evidence} of {trait}, '{cell}',"
        seen.add((id(section), trait))
        if answer != (one.verdict if one else UNTESTED).answer:
            yield f"{where} is not the record's verdict"
        if not one or one.verdict is UNTESTED:
            continue
        if bool(mark) != bool(one.caveat) or (len(audit.people) > 1 and one.domain not in label + cell):
            yield f"{where} hides its caveat or its corpus"
        if printed := re.search(TRIPLE, cell):
            estimate, (_, low, high) = one.estimate, map(parsed, printed.groups())
            if not all(map(prints_as, (estimate.value, estimate.low, estimate.high), printed.groups())):
                yield f"{where} is not the record's number"
            if not mark and verdict_of(low, high, one.standard.least, one.standard.most).answer != answer:
                yield f"{where} does not follow from its digits"
        elif one.estimate.low is not None:
            yield f"{where} lacks its number"
        for other in one.elsewhere:
            if other.verdict not in (one.verdict, UNTESTED) and f"{other.domain}: {other.verdict.answer}" not in cell:
                yield f"{where} hides the {other.verdict.answer} in {other.domain}"
    judged = {(id(section), one.trait) for section in audit.sections for one in section.judgements}
    if judged - seen and "How many traits got each verdict" not in page.screen:
        yield "The grid lacks verdicts"


def the_answers_follow_from_the_grid(audit, page):
    sections, answered = {section.evidence: section for section in audit.sections}, set()
    for subject, text in re.findall(r"- \*\*([^*]*):\*\* (.*)", page.screen) if audit.kind == "audit" else ():
        if not (traits := named_in(audit.traits, subject)):
            continue
        answered.update(traits)
        claim, _, rest = re.sub(r"\. (?=[A-Z])", "\n", text, count=1).partition("\n")
        said = [(kind, allowed) for words, (kind, allowed) in _CORE_CLAIMS.items() if re.search(words, claim)]
        if not said:
            yield f"This check cannot read the answer: {claim}"
        for kind, allowed in said:
            if any(_judgement(sections[kind], trait).verdict not in allowed for trait in traits):
                yield f"The grid's {kind} denies: {subject}: {claim}"
        own = [_judgement(sections[kind], trait) for kind in ("signal", "convergent") for trait in traits]
        values = [other.estimate.value for one in own for other in (one, *one.elsewhere) if other.estimate]
        for printed in re.findall(NUMBER, claim):
            if not any(prints_as(value, printed) for value in values):
                yield f"{printed} is not in the grid: {subject}: {claim}"
        for kind, section in sections.items():
            if kind not in ("signal", "convergent", *NO_IS_HARMLESS):
                yield from (f"{wrong} ({kind}): {subject}: {rest}" for wrong in _misread(audit, section, traits, rest))
    if audit.kind == "audit" and answered != set(audit.traits) and _CUT_SHORT not in page.screen:
        yield "A trait has no answer"


def the_summary_follows_from_the_grid(audit, page):
    if audit.kind != "audit":
        return
    (text,) = re.findall(r"In short\.\*\* (.*)", page.screen)
    judged = {section.evidence: section.judgements for section in audit.sections}
    standing = [one for one in judged["convergent"] if one.verdict is YES]
    opening = text.partition(". ")[0]
    claimed = audit.traits if opening.startswith("Every score") else named_in(audit.traits, opening)
    is_local = any(other.verdict is not YES for one in standing for other in one.elsewhere)
    if claimed != [one.trait for one in standing] or is_local != ("not in every corpus" in opening):
        yield f"The grid's convergent denies: {text}"
    failures = "".join(re.findall(r"clear failures on ([^.]*)", text))
    failed = {kind for kind, own in judged.items() for one in own for j in (one, *one.elsewhere) if j.verdict is NO}
    told = {TOPICS.get(kind, kind) for kind in failed - {"convergent", *NO_IS_HARMLESS}}
    if told != {topic for topic in TOPICS.values() if topic in failures}:
        yield f"The grid has Noes on {sorted(failed)}: {text}"
    is_fair = all(one.verdict is YES for one in judged["fairness"])
    if ("not established" in text) != (not is_fair and "fairness" not in failed):
        yield f"The grid's fairness denies: {text}"


def _misread(audit, section, traits, sentence):
    question, (known, *unknown) = question_of(audit, section), re.split("whether it", sentence)
    own = [_judgement(section, trait) for trait in traits]
    failed = [one.trait for one in own if NO in {other.verdict for other in (one, *one.elsewhere)}]
    is_shown = not failed and all(one.verdict is YES for one in own)
    told = re.search(rf"{re.escape(question.no)}(?: \((.*?)\))?", known)
    if failed != ((named_in(traits, told[1] or "") or traits) if told and traits[1:] else traits if told else []):
        yield "The Noes are not those of the grid"
    place = ((told and told[1]) or "").partition("compared with")[0]
    corpora = {other.domain for one in own for other in (one, *one.elsewhere) if other.verdict is NO}
    if told and len(audit.people) > 1 and not set() < set(named_in(audit.people, place)) <= corpora:
        yield "A No does not name its corpus"
    if question.yes in known.replace(question.no, "") and not is_shown:
        yield "A Yes is claimed"
    if question.unknown in "".join(unknown) and (is_shown or failed):
        yield "What is settled is called open"


def sections_open_with_their_verdicts(audit, page):
    for number, body in re.findall(r"(?s)\n## (\d+)\. (.*?)(?=\n## |\n\*\*\d+\. )", page.text):
        section = audit.sections[int(number) - 1]
        told = {
            trait: answer
            for answer, names in re.findall(r"- \*\*(Yes|No|Unclear|Not tested) for ([^*]*)\*\*", body)
            for trait in (audit.traits if "every trait" in names else named_in(audit.traits, names))
        }
        if told != {one.trait: one.verdict.answer for one in section.judgements} and (told or "Not tested" not in body):
            yield f"{section.evidence} opens with {told}"


def no_fault_is_left_off(audit, page):
    """A brief needs one of each kind, or must say that there are more."""
    for section in audit.sections:
        least = RESULT if audit.kind == "comparison" else FAULT
        faults = [finding for finding in section.findings if finding.weight >= least]
        shown = [finding for finding in faults if finding.text in page.screen]
        for finding in (finding for finding in faults if finding not in shown):
            if not page.is_brief or (finding.code not in {one.code for one in shown} and _CUT_SHORT not in page.text):
                yield f"Left off: {finding.text}"


def the_screen_is_plain(audit, page):
    prose = "\n".join(line for line in page.screen.splitlines() if line.startswith(("- ", "| ")) and "Rank" not in line)
    yield from (
        f"'{found[0]}' is jargon" for found in re.finditer(rf"{JARGON}|[{{}}]|\bnan\b|\bNone\b|undefined", prose)
    )
    bullets = re.findall(r"\n- (.*)", page.screen)
    yield from (f"Said twice: {text}" for text in set(bullets) if bullets.count(text) > 1)


def html_says_the_same(audit, page):
    def letters(text):
        return re.sub(r"[^\w−.%]", "", text).lower()

    if page.is_brief:
        markup = reports.render(audit, brief=True).partition("<main")[2]
        whole = letters(html.unescape(re.sub(r"<[^>]+>", "", markup)))
        cells = [cell for section, *_, cell, _ in _grid(audit, page) if "Not tested" not in cell]
        for text in [*re.findall(r"\n- (.*)", page.screen), *cells]:
            if letters(text) not in whole:
                yield f"Only in Markdown: {text}"


CHECKS = (
    the_grid_prints_the_record,
    the_summary_follows_from_the_grid,
    the_answers_follow_from_the_grid,
    sections_open_with_their_verdicts,
    no_fault_is_left_off,
    the_screen_is_plain,
    html_says_the_same,
)


def page_complaints(audit):
    """Each as (check, page, complaint)."""
    return [
        (check.__name__, "brief" if page.is_brief else "report", complaint)
        for page in pages_of(audit)
        for check in CHECKS
        for complaint in check(audit, page)
    ]

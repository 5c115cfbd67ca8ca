"""What follows the answers: warnings, what the results mean for one person, and the data to ask for next."""

from collections.abc import Iterator

from reports.overview import FAULT_WEIGHT, RESULT_WEIGHT, Statement, is_assessed, numbered, was_left_out
from reports.questions import NO_IS_HARMLESS, consequence, evidence_name, question_of
from reports.schema import Finding, Judgement, Record, Section, Verdict
from reports.wording import capitalised, listing, sentence

_MOST_GROWTH = 10
"""Nobody can be asked for more times their people than this."""


def warnings(audit: Record, predictor: str, *, one_of_each: bool = False) -> list[Statement]:
    """Every fault, the weightiest first, or only the weightiest of each kind."""
    faults: dict[object, Statement] = {}
    for at, section, finding in _by_weight(audit, predictor):
        if finding.weight >= FAULT_WEIGHT:
            faults.setdefault(
                (at, finding.code) if one_of_each else finding.text, Statement(_alarm(section), finding.text, at)
            )
    return list(faults.values())


def results(audit: Record) -> list[Statement]:
    """A comparison's answer: its main findings. With several new versions, each names its own."""
    is_named = len({section.predictor for section in audit.sections} - {""}) > 1
    return [
        Statement(f"{section.predictor}:" if is_named and section.predictor else "", finding.text, at)
        for at, section, finding in _by_weight(audit, None)
        if finding.weight >= RESULT_WEIGHT
    ]


def for_one_person(audit: Record, predictor: str) -> list[Statement]:
    told = []
    for at, section in numbered(audit, predictor):
        before_version_3 = [
            one.text for one in section.findings if one.code == "top_fifth" and audit.format_version < 3
        ]
        told += [Statement("", text, at) for text in section.for_one_person or before_version_3[:1]]
    return told or [Statement("", "Nothing here shows how often one person's score is right.")]


def requests(audit: Record) -> list[Statement]:
    """Data, the most useful first. Evidence that was left out by choice is not asked for."""
    asked: dict[str, int] = {}
    for at, section in sorted(numbered(audit), key=lambda pair: consequence(pair[1])):
        if is_assessed(section) or section.requests:
            wanted = section.requests
        else:
            is_wanted = not was_left_out(section) and section.evidence not in NO_IS_HARMLESS
            wanted = [question_of(audit, section).request] * is_wanted
        for text in filter(None, wanted):
            asked.setdefault(sentence(capitalised(text)), at)
    listed = [Statement("", text, at) for text, at in asked.items()]
    return [*listed[:2], *_revision(audit), *listed[2:3], *_more_people(audit), *listed[3:]]


def _by_weight(audit: Record, predictor: str | None) -> list[tuple[int, Section, Finding]]:
    found = [(at, section, finding) for at, section in numbered(audit, predictor) for finding in section.findings]
    return sorted(found, key=lambda one: -one[2].weight)


def _alarm(section: Section) -> str:
    """Many faults lie outside the rule of their section, and must not read as a denial of its Yeses."""
    verdicts = {judgement.verdict for judgement in section.judgements} - {Verdict.NOT_ASSESSED}
    return evidence_name(section) + (", despite the Yes." if verdicts == {Verdict.SUPPORTED} else ".")


def _judgements(audit: Record, verdict: Verdict) -> list[tuple[Section, Judgement]]:
    counted = (section for section in audit.sections if section.evidence not in NO_IS_HARMLESS)
    return [(section, one) for section in counted for one in section.judgements if one.verdict is verdict]


def _more_people(audit: Record) -> Iterator[Statement]:
    """Enough for half of the verdicts that people can settle. The rest often need many times more."""
    unclear = [pair for pair in _judgements(audit, Verdict.INCONCLUSIVE) if pair[0].evidence != "content"]
    most = _MOST_GROWTH * max(audit.people.values(), default=0)
    needs = sorted(one.people_needed for _, one in unclear if one.people_needed and one.people_needed <= most)
    if needs:
        people = needs[(len(needs) - 1) // 2]
        settled = sum(need <= people for need in needs)
        what = "the Unclear answer" + "s" * (len(unclear) > 1)
        what = what if settled == len(unclear) else f"{'some' if settled > 1 else 'one'} of {what}"
        yield Statement("", f"The same data for more people: about {people:,} in all would probably settle {what}.")


def _revision(audit: Record) -> Iterator[Statement]:
    failed = {judgement.trait: None for _, judgement in _judgements(audit, Verdict.CONTRADICTED)}
    if failed and audit.kind == "audit":
        traits = "" if len(failed) == len(audit.traits) else f" for {listing(failed)}"
        yield Statement("", f"Scores{traits} from a revised model, on new people: more data will not undo a No.")

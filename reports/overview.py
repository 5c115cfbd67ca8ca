"""What was audited, and the words that every part of a report shares."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reports.questions import yardstick
from reports.schema import MEAN, Exclusion, Judgement, Record, Section, Verdict
from reports.wording import counted, listing

MEANINGS = {
    Verdict.SUPPORTED: "the whole range that the data allow meets the threshold",
    Verdict.CONTRADICTED: "all of it fails",
    Verdict.INCONCLUSIVE: "too close to call, since the range crosses the threshold; it is not a pass",
    Verdict.NOT_ASSESSED: "these data could not test it",
}
SIMULATED = "Simulated data. These results describe no real people and no real product."
NO_APPROVAL = "A Yes answers one question: Yeses do not add up to a score, or make any use valid or lawful."
FAULT_WEIGHT, RESULT_WEIGHT = 70, 50


class Statement(NamedTuple):
    lead: str
    """Opening words, in bold."""
    text: str
    section: int = 0
    """The number of the section that it comes from."""
    verdict: Verdict | None = None
    sequel: str = ""
    """A further sentence, which a page may set on a line of its own."""

    @property
    def whole(self) -> str:
        return f"{self.text} {self.sequel}".strip()


def title(audit: Record) -> str:
    return "Validity comparison" if audit.kind == "comparison" else "Validity audit"


def subject(audit: Record) -> str:
    """The predictors by name, or by number if their names would not fit a heading."""
    names = ", ".join(audit.predictors)
    return names if len(audit.predictors) == 1 or len(names) <= 60 else f"{len(audit.predictors)} predictors"


def scope(audit: Record) -> str:
    """Such as "4 traits; 800 people in kaggle, 887 in reddit". Domains may share people, so no total."""
    people = [
        (f"{count:,}" if place else counted(count, "person", "people")) + (f" in {domain}" if domain else "")
        for place, (domain, count) in enumerate(audit.people.items())
    ]
    return "; ".join(filter(None, [counted(len(audit.traits), "trait"), ", ".join(people)]))


def left_out(exclusions: Iterable[Exclusion]) -> str:
    """Who and why, the most people first."""
    most: dict[tuple[str, str], int] = {}
    for item in exclusions:
        most[item.reason, item.domain] = max(item.people, most.get((item.reason, item.domain), 0))
    told = [
        f"{counted(people, 'person', 'people')}{f' in {domain}' if domain else ''} ({reason})"
        for (reason, domain), people in sorted(most.items(), key=lambda entry: -entry[1])
    ]
    return listing(told, most=4) if told else ""


def notices(audit: Record) -> list[str]:
    """What a reader must know before any result."""
    first_release = (
        "These verdicts follow the first release's rules, which gave a Yes more easily and did not rule out "
        "demographics or amount of text. Run the audit again before you rely on them."
    )
    return [SIMULATED] * audit.simulated + [first_release] * (audit.format_version == 1)


def reading_aid(audit: Record) -> str:
    """The terms, for readers who are not psychometricians."""
    corpora = f"A corpus is a set of texts: here {listing(audit.people)}. " if any(audit.people) else ""
    return (
        f"{corpora}The score is what the predictor infers from a person's text. The labels are what "
        f"{yardstick(audit)} says of the same people. r is a correlation: 0 is no relation, 1 a perfect one. An SD is "
        "the usual distance of a person's score from the average. Brackets hold the range that the data allow "
        f"({100 * audit.provenance.confidence_level:g}% confidence)."
    )


def place(predictors: Iterable[str], corpora: Iterable[str]) -> str:
    """Such as "predictor essays, corpus essays": each name with its role, since the two may be the same."""
    parts = []
    for one, many, given in ("predictor", "predictors", predictors), ("corpus", "corpora", corpora):
        if names := [name for name in dict.fromkeys(given) if name]:
            parts.append(f"{len(names)} {many}" if names[6:] else f"{many if names[1:] else one} {listing(names)}")
    return "; ".join(parts)


def numbered(audit: Record, predictor: str | None = None) -> Iterator[tuple[int, Section]]:
    """The sections with their numbers, or those of one predictor."""
    return ((at, section) for at, section in enumerate(audit.sections, 1) if predictor in (None, section.predictor))


def judged_traits(audit: Record, predictor: str) -> list[str]:
    judged = dict.fromkeys(one.trait for _, section in numbered(audit, predictor) for one in section.judgements)
    traits = [trait for trait in dict.fromkeys([*audit.traits, *judged]) if trait in judged]
    return sorted(traits, key=lambda trait: trait == MEAN)


def judged_predictors(audit: Record) -> list[str]:
    return list(dict.fromkeys(section.predictor for section in audit.sections if section.judgements))


def judgement_on(section: Section, trait: str) -> Judgement:
    given = (judgement for judgement in section.judgements if judgement.trait == trait)
    return next(given, Judgement(trait, Verdict.NOT_ASSESSED, ""))


def first_no(judgement: Judgement) -> Judgement | None:
    """In its own corpus, or else in another."""
    return next((one for one in (judgement, *judgement.elsewhere) if one.verdict is Verdict.CONTRADICTED), None)


def is_assessed(section: Section) -> bool:
    """Whether a section reached a verdict, or for one that gives none, a result."""
    if not section.judgements:
        return bool(section.rows or section.figures)
    return any(judgement.verdict != Verdict.NOT_ASSESSED for judgement in section.judgements)


def was_left_out(section: Section) -> bool:
    """Such a section was never asked its question."""
    return not section.question

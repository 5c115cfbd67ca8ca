"""The small print of a report: how to read it, the methods, their references, and where the numbers came from."""

from typing import NamedTuple

from reports import grid, overview
from reports.schema import Record
from reports.wording import capitalised, listing, sentence


class Listing(NamedTuple):
    """A table of words."""

    title: str
    headings: list[str]
    lines: list[list[str]]


def key(audit: Record, grids: list[grid.Grid]) -> list[str]:
    """How to read the opening pages."""
    verdicts = [grid.key(grids)] if grids else []
    return [*verdicts, overview.reading_aid(audit)] + [overview.NO_APPROVAL] * (bool(grids) and audit.kind != "audit")


def basis(audit: Record) -> str:
    """The provenance in a line or two, so that even a brief says what it rests on and who was left out."""
    source = audit.provenance
    files = listing(dict.fromkeys(item.name for item in source.inputs))
    release = source.versions.get("personality-validity", "")
    text = f"Made with personality-validity {release}".strip() + (f" from {files}." if files else ".")
    left_out = overview.left_out(source.exclusions)
    return f"{text} Left out: {left_out}." if left_out else text


def methods(audit: Record) -> str:
    by_evidence: dict[str, list[str]] = {}
    for section in audit.sections:
        by_evidence.setdefault(section.evidence, []).extend(section.methods)
    sentences = [*audit.methods, *(text for texts in by_evidence.values() for text in texts)]
    return " ".join(map(sentence, dict.fromkeys(sentences)))


def references(audit: Record) -> list[str]:
    return sorted({text for section in audit.sections for text in section.references}, key=_alphabetical)


def provenance(audit: Record) -> list[Listing]:
    source = audit.provenance
    inputs = [
        [capitalised(item.role), item.name, item.fingerprint, " ".join(map(sentence, item.notes))]
        for item in source.inputs
    ]
    exclusions = [
        [
            capitalised(item.reason),
            item.predictor if len(audit.predictors) > 1 else "",
            item.domain,
            f"{item.people:,}",
        ]
        for item in source.exclusions
    ]
    run = [
        ["Seed", str(source.seed)],
        ["Resamples", f"{source.resamples:,}"],
        ["Confidence level", f"{100 * source.confidence_level:g}%"],
        *([capitalised(name.replace("_", " ")), value] for name, value in source.settings.items()),
        ["Versions", ", ".join(f"{name} {version}" for name, version in source.versions.items())],
    ]
    listings = [
        Listing("Inputs", ["Role", "Name", "Fingerprint", "Notes"], inputs),
        Listing("People left out", ["Reason", "Predictor", "Domain", "People"], exclusions),
        Listing("Run", ["Setting", "Value"], run),
    ]
    return [without_empty_columns(one) for one in listings if one.lines]


def without_empty_columns(table: Listing) -> Listing:
    kept = [place for place in range(len(table.headings)) if any(line[place] for line in table.lines)]
    headings, *lines = ([line[place] for place in kept] for line in [table.headings, *table.lines])
    return Listing(table.title, headings, lines)


def _alphabetical(text: str) -> tuple[str, str]:
    return text.casefold(), text

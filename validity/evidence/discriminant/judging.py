"""The rule for discriminant evidence."""

from typing import NamedTuple

from reports.record import Standard, Verdict
from validity.evidence.discriminant.measuring import Discrimination, Likeness, Margin
from validity.evidence.verdicts import Ruling, at_least, by_trait, number
from validity.settings import Settings

LEEWAY = 0.10
"""The best predictor of a hard trait leans on the cues for an easy neighbour, and can trail by about this much."""

_MARGIN = Standard("Margin in correlation over the closest other trait", "margin", least=0)


class Distinction(NamedTuple):
    margin: Margin
    """The one that decided."""
    twin: Likeness | None = None
    """Another score that is too like this one for a Yes."""


def judge(measured: list[Discrimination], settings: Settings) -> dict[str, Ruling[Distinction]]:
    """Each trait's ruling from the first domain that gives one."""
    return by_trait(pair for domain in measured for pair in judge_domain(domain, settings).items())


def judge_domain(measured: Discrimination, settings: Settings) -> dict[str, Ruling[Distinction]]:
    return {
        trait: _rule(margins, measured.likenesses[trait], settings.threshold("htmt"))
        for trait, margins in measured.margins.items()
        if any(margin.estimate.value is not None for margin in margins)
    }


def _rule(margins: list[Margin], likenesses: list[Likeness], limit: float) -> Ruling[Distinction]:
    margins = sorted(margins, key=lambda margin: (margin.estimate.value is None, margin.estimate.value))
    leads = [Ruling.on(Distinction(one), one.estimate, _MARGIN, one.domain, f"against {one.rival}") for one in margins]
    for lead in leads:
        if at_least(lead.basis.margin.estimate, -LEEWAY) is Verdict.CONTRADICTED:
            return lead
    for lead in leads:
        if lead.verdict is Verdict.NOT_ASSESSED:
            return lead.but("undefined", f"it cannot be compared with {lead.basis.margin.rival}")
        if lead.verdict is Verdict.CONTRADICTED:
            return lead.but("leeway", f"another trait leads, but not clearly by more than {number(LEEWAY)}")
        if lead.verdict is Verdict.INCONCLUSIVE:
            return lead
    overlap, closest = Standard("Overlap with another trait's score", "overlap", most=limit), margins[0]
    for twin in likenesses:
        ruling = Ruling.on(Distinction(closest, twin), twin.estimate, overlap, closest.domain, f"with {twin.rival}")
        if ruling.verdict in (Verdict.CONTRADICTED, Verdict.INCONCLUSIVE):
            return ruling.but("alike", "it nearly repeats another score, yet follows its own trait best")
    return leads[0]

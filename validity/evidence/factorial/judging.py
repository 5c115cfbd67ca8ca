"""The rule for factorial evidence."""

from typing import NamedTuple

from reports.record import Estimate, Standard, Verdict
from validity.evidence.factorial.measuring import Structures
from validity.evidence.factorial.models import Analysis
from validity.evidence.indicators import CONTROL
from validity.evidence.verdicts import Ruling, by_trait
from validity.settings import Settings

CLOSE_FIT = 0.05
"""A model clearly misfits if its RMSEA's whole interval lies above this."""


class Separation(NamedTuple):
    domain: str
    excess: Estimate
    mean_r: Estimate
    misfit: Analysis | None
    """A factor model that clearly misfits."""


def judge(measured: Structures, settings: Settings) -> dict[str, Ruling[Separation]]:
    """Each trait's ruling from the first domain that gives one."""
    rulings = []
    for scores in measured.scores:
        domain = scores.coverage.domain
        models = misfits(measured.analyses_in(domain))
        for trait, excess in scores.excess.items():
            misfit = next((model for model in models if trait in model.indicators.traits), None)
            ruling = _rule(Separation(domain, excess, scores.intercorrelations[trait]["prediction"], misfit), settings)
            rulings.append((trait, ruling))
    return by_trait(rulings)


def _rule(basis: Separation, settings: Settings) -> Ruling[Separation]:
    overlap = "Overlap with other scores"
    excess = Standard(f"{overlap}, above that expected", "excess", most=settings.threshold("excess_intercorrelation"))
    ruling = Ruling.on(basis, basis.excess, excess, basis.domain)
    if ruling.verdict is not Verdict.SUPPORTED:
        return ruling
    # Where traits overlap a lot, even the optimal predictor has collapsed.
    alike = Ruling.on(basis, basis.mean_r, Standard(overlap, "overlap", most=settings.threshold("htmt")), basis.domain)
    if alike.verdict is not Verdict.SUPPORTED:
        return alike.but("alike", "even a sound predictor might merge traits this alike")
    return ruling.but("misfit", "the parts of the scores do not group by trait") if basis.misfit else ruling


def misfits(analyses: list[Analysis]) -> list[Analysis]:
    """The predictor's models in one domain that clearly misfit, and clearly more than the labels' if that does."""
    poor = [own for own in analyses if (own.fit.rmsea.low or 0) > CLOSE_FIT and own.indicators.name != CONTROL]
    excused = max((own.fit.rmsea.high or 0 for own in poor if not own.indicators.own), default=0)
    return [own for own in poor if own.indicators.own and (own.fit.rmsea.low or 0) > excused]

"""The rule for leakage."""

from reports.record import Estimate, Standard, Verdict
from validity.evidence.leakage.measuring import Ladder, LeakageInDomain
from validity.evidence.verdicts import WORST_FIRST, Ruling, by_trait
from validity.settings import Settings

LEAST_MASKED_SHARE = 0.1
"""Where fewer people's text is changed, r cannot fall far whatever the predictor reads."""
_UNSEEN = Standard("People whom the predictor was trained on", "trained on", most=0, digits=0)


def judge(measured: list[LeakageInDomain], settings: Settings) -> dict[str, Ruling[Ladder | LeakageInDomain]]:
    """Each trait gets its worst verdict in any domain."""
    limit = settings.threshold("leakage_drop")
    standard = Standard("Fall in r when words that give the label away are hidden", "fall", most=limit)
    rulings: list[tuple[str, Ruling[Ladder | LeakageInDomain]]] = []
    ruling: Ruling[Ladder | LeakageInDomain]
    for domain in measured:
        if domain.overlap and settings.keep_overlap:
            ruling = Ruling.on(domain, Estimate(domain.overlap, n=domain.people), _UNSEEN, domain.name)
            ruling = ruling.but("trained", "the predictor has seen these people's labels", Verdict.CONTRADICTED)
            rulings[:0] = [(trait, ruling) for trait in domain.validities]
        for ladder in domain.ladders:
            ruling = Ruling.on(ladder, ladder.fall, standard, domain.name)
            if ruling.verdict is Verdict.CONTRADICTED or (is_tested(domain) and ladder.fall.value is not None):
                rulings.append((ladder.trait, ruling))
    return by_trait(sorted(rulings, key=lambda pair: WORST_FIRST.index(pair[1].verdict)))


def is_tested(domain: LeakageInDomain) -> bool:
    return "none" in domain.maskings and domain.masked_share >= LEAST_MASKED_SHARE

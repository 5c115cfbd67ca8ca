"""The rule for incremental evidence."""

from reports.record import Standard, Verdict
from validity.evidence.incremental.measuring import Addition, MeasuredIncremental
from validity.evidence.verdicts import WORST_FIRST, Ruling, by_trait
from validity.settings import Settings


def judge(measured: MeasuredIncremental, settings: Settings) -> dict[str, Ruling[Addition]]:
    """Each trait is judged on its best outcome, in the first domain that has one."""
    least = settings.threshold("incremental_r2")
    standard = Standard("Further share of an outcome explained (R²)", "gain", least, digits=3)
    defined = [addition for addition in measured.additions if addition.net.value is not None]
    domains = list(dict.fromkeys(addition.domain for addition in defined))

    def rank(ruling: Ruling[Addition]) -> tuple[float, ...]:
        """A No rests on the highest upper limit."""
        net = ruling.basis.net
        gain = 0 if ruling.verdict is Verdict.CONTRADICTED else net.value or 0
        return domains.index(ruling.domain), -WORST_FIRST.index(ruling.verdict), -gain, -(net.high or 0)

    rulings = sorted((Ruling.on(one, one.net, standard, one.domain, one.outcome) for one in defined), key=rank)
    found = by_trait((ruling.basis.trait, ruling) for ruling in rulings)
    return {addition.trait: found[addition.trait] for addition in defined}

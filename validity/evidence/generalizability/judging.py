"""The rule for generalizability."""

from reports.record import MEAN, Standard, Verdict
from validity.evidence.covariates import falls_short
from validity.evidence.generalizability.measuring import MeasuredGeneralizability, Transfer
from validity.evidence.verdicts import WORST_FIRST, Ruling, by_trait, meets
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign


def judge(measured: MeasuredGeneralizability | None, settings: Settings) -> dict[str, Ruling[Transfer]]:
    """Each trait gets the verdict of its worst domain."""
    return by_trait((ruling.basis.trait, ruling) for ruling in rulings_of(measured, settings)) if measured else {}


def rulings_of(measured: MeasuredGeneralizability, settings: Settings) -> list[Ruling[Transfer]]:
    """On every trait in every other domain, the worst first."""
    defined = {one.trait for one in measured.transfers if one.drop.value is not None}
    transfers = (one for one in measured.transfers if one.trait != MEAN and one.trait in defined)
    standard = Standard(
        f"Fall in the correlation with {settings.yardstick}", "fall", most=settings.threshold("domain_drop")
    )
    rulings = (_ruling(one, standard, measured.home) for one in transfers)
    return sorted(rulings, key=lambda ruling: (WORST_FIRST.index(ruling.verdict), -(ruling.basis.drop.value or 0)))


def _ruling(transfer: Transfer, standard: Standard, home: str) -> Ruling[Transfer]:
    ruling = Ruling.on(transfer, transfer.drop, standard, transfer.domain, f"compared with {home}")
    holds, corrected = ruling.verdict is Verdict.SUPPORTED, transfer.unrestricted_drop
    if transfer.drop.value is None or (holds and clear_sign(transfer.validity_r) <= 0):
        return ruling.but("chance", "the scores are not clearly better than chance there")
    if not holds and corrected and meets(corrected, standard) is not Verdict.CONTRADICTED:
        return ruling.but("restricted", "the people there vary less, which may explain the fall")
    if holds and falls_short(transfer.adjusted_r, of=transfer.validity_r):
        return ruling.but("confounded", "much of the agreement there comes from background or amount of text")
    return ruling

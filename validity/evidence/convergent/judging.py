"""The rule for convergent evidence."""

from reports.record import Standard, Verdict
from validity.evidence.convergent.measuring import Agreement, MeasuredConvergent
from validity.evidence.verdicts import Ruling, by_trait, meets
from validity.settings import Settings


def judge(measured: MeasuredConvergent, settings: Settings) -> dict[str, Ruling[Agreement]]:
    """Each trait is judged in the first domain where its r is defined, the home domain first."""
    standard = Standard(f"Correlation with {settings.yardstick}", "r", settings.threshold("convergent_r"))
    return by_trait((one.trait, _ruling(one, standard)) for domain in measured.domains for one in domain.traits)


def _ruling(agreement: Agreement, standard: Standard) -> Ruling[Agreement]:
    ruling, selection = Ruling.on(agreement, agreement.r, standard, agreement.domain), agreement.selection
    if ruling.verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED):
        for ground, check, caveat in (
            ("unscored", selection.everyone_r, "the answer changes once people without a score are counted"),
            ("restricted", selection.unrestricted_r, "the answer changes for people of the population's full range"),
        ):
            if check and meets(check, standard) is not ruling.verdict:
                return ruling.but(ground, caveat)
    return ruling

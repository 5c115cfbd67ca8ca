"""The rule for signal."""

from reports.record import Standard, Verdict
from validity.evidence.covariates import falls_short
from validity.evidence.signal.measuring import MeasuredSignal, Signal
from validity.evidence.verdicts import Ruling, at_least, by_trait
from validity.settings import Settings
from validity.stats.core.bootstrap import MIN_PEOPLE
from validity.stats.core.multiplicity import clear_sign


def judge(measured: MeasuredSignal, settings: Settings) -> dict[str, Ruling[Signal]]:
    """Each trait is judged in the first domain that can judge it, the home domain first."""
    return by_trait((signal.trait, ruling_on(signal, settings)) for signal in measured.signals)


def ruling_on(signal: Signal, settings: Settings) -> Ruling[Signal]:
    least = settings.threshold("structure_r")
    standard = Standard(f"Correlation with {settings.yardstick}", "adjusted r", least)
    plain = Ruling.on(signal, signal.adjusted_r, standard, signal.domain)
    verdict = plain.verdict
    if (signal.r.n or 0) < MIN_PEOPLE:
        return plain
    if signal.is_constant:
        return plain.but("constant", "everyone gets the same score", Verdict.CONTRADICTED)
    if signal.is_copy:
        return plain.but("copy", "the scores seem to be made from the labels")
    if signal.holds_training_people and verdict is Verdict.SUPPORTED:
        return plain.but("trained", "people whom the predictor was trained on were kept")
    if signal.without_extremes and _is_outside(signal) and at_least(signal.without_extremes, least) is not verdict:
        return plain.but("extremes", "a few extreme values decide it")
    if at_least(signal.adjusted_r, -least) is Verdict.CONTRADICTED:
        return plain.but("reversed", "", verdict)
    if clear_sign(signal.adjusted_r) < 0 and clear_sign(signal.r) < 0:
        return plain.but("leaning", "", verdict)
    if at_least(signal.r, least) is Verdict.SUPPORTED and falls_short(signal.adjusted_r, of=signal.r):
        return plain.but("confounded", "", verdict)
    return plain


def _is_outside(signal: Signal) -> bool:
    """Whether the estimate lies outside the interval that the other people give."""
    rest, value = signal.without_extremes, signal.adjusted_r.value
    if rest is None or rest.low is None or rest.high is None or value is None:
        return False
    return not rest.low <= value <= rest.high

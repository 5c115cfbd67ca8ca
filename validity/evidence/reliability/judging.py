"""The rule for reliability: the best design that the inputs allow is judged."""

from dataclasses import dataclass

from reports.record import Estimate, Standard, Verdict
from validity.evidence.reliability.internal import OWN
from validity.evidence.reliability.measuring import Repeatability
from validity.evidence.verdicts import WORST_FIRST, Ruling, by_trait
from validity.predictors.bundles import HALVES, PARCELS
from validity.settings import Settings

DESIGNS = {
    "retest_r": "Retest r",
    "split_half": "Split-half reliability (not a retest)",
    "alpha": "Alpha (not a retest)",
    "run_agreement": "Agreement between runs",
}
"""The best first."""

_QUANTITIES = {
    "retest_r": ("r between two occasions' scores", "retest r"),
    "icc_agreement": ("Agreement of two occasions' scores, in level as well as order", "retest agreement"),
    "split_half": ("Reliability from two halves of the text (not a retest)", "halves"),
    "alpha": ("Consistency across parts of the text (not a retest)", "parts"),
    "run_agreement": ("r between two runs on the same text", "reruns"),
}
_SAME_TEXT_R = 0.995


@dataclass
class JudgedCoefficient:
    """A reliability that a verdict can rest on."""

    design: str
    domain: str
    estimate: Estimate
    agreement: Estimate | None = None
    """A retest's agreement ICC."""
    is_of_sentences: bool = False

    @property
    def title(self) -> str:
        name, _, caveat = DESIGNS[self.design].partition(" (")
        return f"{name} over sentences ({caveat}" if self.is_of_sentences else DESIGNS[self.design]

    @property
    def copied(self) -> bool:
        """Whether a retest is so high that the same text seems to have been scored twice."""
        return self.design == "retest_r" and (self.estimate.value or 0) > _SAME_TEXT_R


def judge(measured: list[Repeatability], settings: Settings) -> dict[str, Ruling[JudgedCoefficient]]:
    """On each trait's best coefficient that has an interval, if any has."""
    return by_trait(
        (trait, _rule(candidate, settings.threshold("reliability")))
        for trait in dict.fromkeys(trait for found in measured for trait in found.sample.traits)
        for candidate in sorted(coefficients(measured, trait), key=lambda candidate: candidate.estimate.low is None)
    )


def coefficients(measured: list[Repeatability], trait: str) -> list[JudgedCoefficient]:
    """The best design first, and within a design the home domain."""
    return [
        JudgedCoefficient(design, found.domain, own[design], own.get("icc_agreement"), _of_sentences(found, design))
        for design in DESIGNS
        for found in measured
        for own in (found.retests.get(trait, {}), found.consistencies[OWN].get(trait, {}))
        if design in own
    ]


def _of_sentences(found: Repeatability, design: str) -> bool:
    parts = {"split_half": HALVES, "alpha": 0 if found.sample.items else PARCELS}.get(design)
    return bool(parts and found.unit(parts) == "sentence")


def _rule(basis: JudgedCoefficient, threshold: float) -> Ruling[JudgedCoefficient]:
    parts = {basis.design: basis.estimate}
    if basis.agreement and basis.agreement.value is not None and basis.estimate.value is not None:
        parts["icc_agreement"] = basis.agreement
    rulings = [Ruling.on(basis, r, Standard(*_QUANTITIES[name], threshold), basis.domain) for name, r in parts.items()]
    ruling = min(rulings, key=lambda one: (*WORST_FIRST, Verdict.NOT_ASSESSED).index(one.verdict))
    # The same text twice can only rule reliability out.
    if ruling.verdict is Verdict.SUPPORTED and (basis.copied or basis.design == "run_agreement"):
        return ruling.but("same text", f"the same text {'seems to have been' if basis.copied else 'was'} scored twice")
    return ruling

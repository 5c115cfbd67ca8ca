"""From intervals to verdicts, and from numbers to the words that explain them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from reports.gauges import Gauge
from reports.record import Estimate, Judgement, Standard, Verdict
from reports.wording import listing as listing
from reports.wording import number as number
from validity.stats.core.bootstrap import MIN_PEOPLE

WORST_FIRST = (Verdict.CONTRADICTED, Verdict.INCONCLUSIVE, Verdict.SUPPORTED)

_Basis = TypeVar("_Basis")


@dataclass(frozen=True)
class Ruling(Generic[_Basis]):
    """A verdict on one trait, with the measured result that decided it."""

    verdict: Verdict
    basis: _Basis
    ground: str = ""
    """Which clause of the rule decided, where it has several."""
    estimate: Estimate | None = None
    standard: Standard | None = None
    domain: str = ""
    about: str = ""
    caveat: str = ""
    elsewhere: "tuple[Ruling[_Basis], ...]" = ()

    @classmethod
    def on(
        cls, basis: _Basis, estimate: Estimate, standard: Standard, domain: str, about: str = "", ground: str = ""
    ) -> "Ruling[_Basis]":
        """What the estimate and its standard alone give."""
        return cls(meets(estimate, standard), basis, ground, estimate, standard, domain, about)

    def but(self, ground: str, caveat: str, verdict: Verdict = Verdict.INCONCLUSIVE) -> "Ruling[_Basis]":
        """Overruled by another clause. The caveat is kept only where the verdict departs from the standard's."""
        is_plain = self.estimate and self.standard and meets(self.estimate, self.standard) is verdict
        return replace(self, verdict=verdict, ground=ground, caveat="" if is_plain else caveat)

    @property
    def printed(self) -> str:
        """The judged number and its interval as the grid has them, with digits enough to show the verdict."""
        gauge = Gauge(self.judgement(""))
        return f"{gauge.value} {gauge.interval}".strip() or with_interval(self.estimate or Estimate())

    def judgement(self, trait: str, reason: str = "") -> Judgement:
        return Judgement(
            trait,
            self.verdict,
            reason,
            self.domain,
            self.estimate,
            standard=self.standard,
            about=self.about,
            ground=self.ground,
            caveat=self.caveat,
            elsewhere=[other.judgement(trait) for other in self.elsewhere],
        )


def by_trait(rulings: Iterable[tuple[str, Ruling[_Basis]]]) -> dict[str, Ruling[_Basis]]:
    """Each trait's first ruling decides, and its first in each other domain goes with it. So put them in order."""
    found: dict[str, dict[str, Ruling[_Basis]]] = {}
    for trait, ruling in rulings:
        if ruling.verdict is not Verdict.NOT_ASSESSED:
            found.setdefault(trait, {}).setdefault(ruling.domain, ruling)
    domains = {trait: tuple(own.values()) for trait, own in found.items()}
    return {trait: replace(own[0], elsewhere=own[1:]) for trait, own in domains.items()}


def meets(estimate: Estimate, standard: Standard) -> Verdict:
    """Supported if the whole interval lies in the standard's Yes region, contradicted if none of it does."""
    ends = (at_least, standard.least), (at_most, standard.most)
    return worst(rule(estimate, end) for rule, end in ends if end is not None)


def at_least(estimate: Estimate, threshold: float) -> Verdict:
    """Supported if the whole interval reaches `threshold`, contradicted if none of it does."""
    if estimate.low is None or estimate.high is None:
        return Verdict.NOT_ASSESSED if estimate.value is None else Verdict.INCONCLUSIVE
    if estimate.n is not None and estimate.n < MIN_PEOPLE:
        return Verdict.INCONCLUSIVE
    if estimate.low >= threshold:
        return Verdict.SUPPORTED
    return Verdict.CONTRADICTED if estimate.high < threshold else Verdict.INCONCLUSIVE


def at_most(estimate: Estimate, threshold: float) -> Verdict:
    """Supported if the whole interval stays within `threshold`, contradicted if all of it is above."""
    if estimate.low is None or estimate.high is None:
        return at_least(estimate, threshold)
    return at_least(Estimate(-estimate.low, -estimate.high, -estimate.low, estimate.n), -threshold)


def within(estimate: Estimate, margin: float) -> Verdict:
    """Supported if the whole interval lies within `margin` of zero, contradicted if none of it does."""
    return worst([at_least(estimate, -margin), at_most(estimate, margin)])


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on conditions that must all hold. Those not assessed are passed over."""
    given = set(verdicts)
    return next((verdict for verdict in WORST_FIRST if verdict in given), Verdict.NOT_ASSESSED)


def with_interval(estimate: Estimate, digits: int = 2) -> str:
    """Such as ".46 [.30, .60]"."""
    if estimate.value is None:
        return f"undefined ({estimate.note})"
    if estimate.low is None:
        return number(estimate.value, digits)
    return f"{number(estimate.value, digits)} [{number(estimate.low, digits)}, {number(estimate.high, digits)}]"


def a_fall(drop: Estimate) -> str:
    """Such as "a fall of .12 [.05, .20]". A negative one is told as a rise."""
    if drop.value is None or round(drop.value, 2) >= 0:
        return f"a fall of {with_interval(drop)}"
    low, high = (None if end is None else -end for end in (drop.high, drop.low))
    return f"a rise of {with_interval(Estimate(-drop.value, low, high))}"


def in_domain(name: str) -> str:
    """The words that place a result, or none if the data have a single unnamed domain."""
    return f" in {name}" if name else ""

"""The number that a verdict rests on, as the answer, the grid and the figure all print it."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from reports.schema import Estimate, Judgement, Section, Standard, Verdict
from reports.wording import interval, number

_CAVEAT = "†"
_MOST_DIGITS = 4
_MOST_CAVEATS = 4


class Gauge(NamedTuple):
    """One trait's result in one corpus."""

    judgement: Judgement
    is_judged: bool = True
    """Records before version 3 have a number for the other corpora, but no verdict."""

    @property
    def answer(self) -> str:
        return self.judgement.verdict.answer if self.is_judged else ""

    @property
    def caveat(self) -> str:
        """Without the trait's name, so that traits can share it."""
        return self.judgement.caveat.replace(f"track {self.judgement.trait}", "track the trait")

    @property
    def marked(self) -> str:
        """The answer, with a sign if something besides the number decided it."""
        return self.answer + _CAVEAT * bool(self.judgement.caveat)

    @property
    def value(self) -> str:
        estimate = self.estimate
        return "" if estimate.value is None else number(estimate.value, self._digits)

    @property
    def interval(self) -> str:
        return interval(self.estimate, self._digits) if self.value else ""

    @property
    def estimate(self) -> Estimate:
        return (self.judgement.estimate if self.judgement.verdict is not Verdict.NOT_ASSESSED else None) or Estimate()

    @property
    def standard(self) -> Standard:
        return self.judgement.standard or Standard("", "")

    @property
    def _digits(self) -> int:
        """More than usual where an end that misses the threshold would be printed as the threshold itself."""
        standard, estimate = self.standard, self.estimate
        ends = [end for end in (estimate.low, estimate.high) if end is not None]
        least, most = standard.least, standard.most
        for digits in range(standard.digits, _MOST_DIGITS):
            short = least is not None and any(end < least <= round(end, digits) for end in ends)
            if not short and not (most is not None and any(round(end, digits) <= most < end for end in ends)):
                return digits
        return max(standard.digits, _MOST_DIGITS)


def gauges(section: Section, judgement: Judgement) -> list[Gauge]:
    """The verdict itself, and then the same quantity in each other corpus."""
    if judgement.standard or judgement.elsewhere or judgement.estimate is None:
        return [Gauge(one) for one in (judgement, *judgement.elsewhere)]
    return _from_tables(section, judgement)


def dissent(section: Section, judgement: Judgement) -> list[Gauge]:
    """The other corpora with another verdict, or where neither number is inside the other's interval."""
    own, *others = gauges(section, judgement)

    def disagrees(other: Gauge) -> bool:
        if other.is_judged and other.answer != own.answer:
            return other.judgement.verdict is not Verdict.NOT_ASSESSED
        # Signal is of the same thing whatever a corpus let be held constant.
        is_alike = other.judgement.about == own.judgement.about or section.evidence == "signal"
        is_apart = _is_outside(own.estimate, other.estimate) and _is_outside(other.estimate, own.estimate)
        return is_alike and is_apart and other.standard == own.standard

    return list(filter(disagrees, others))


def footnote(caveats: Iterable[str]) -> str:
    reasons = list(caveats)
    if reasons[_MOST_CAVEATS:]:
        reasons[_MOST_CAVEATS - 1 :] = ["there is another reason"]
    told = "; or ".join(reasons)
    return told and f"{_CAVEAT} The number alone does not decide here: {told}."


def bar(*standards: Standard) -> str:
    """Such as "Yes needs .50 or more", or nothing if the record does not hold the threshold."""
    regions = dict.fromkeys(filter(None, map(region, standards)))
    if regions.keys() == {"over 0", "under 0"}:
        return "Yes needs the expected sign"
    return f"Yes needs {', or '.join(regions)}" if regions else ""


def region(standard: Standard) -> str:
    least, most, unit = standard.least, standard.most, f" {standard.unit}" * bool(standard.unit)
    if least is None:
        return "" if most is None else f"{number(most)}{unit} or less" if most else "under 0"
    if most is None:
        return f"{number(least)}{unit} or more" if least else "over 0"
    return f"{number(least)} to {number(most)}{unit}"


def _from_tables(section: Section, judgement: Judgement) -> list[Gauge]:
    """Before version 3, only the row that holds a verdict's estimate says what it is."""
    for table in section.tables:
        own = [row for row in table.rows if row.trait == judgement.trait]
        if found := next((row for row in own if row.estimate == judgement.estimate), None):
            heading = table.columns.get(found.statistic, found.statistic)
            named = replace(judgement, standard=Standard(heading, heading), about=found.detail)
            alike = (row for row in own if (row.statistic, row.detail) == (found.statistic, found.detail))
            others = (replace(named, estimate=row.estimate, domain=row.domain) for row in alike if row is not found)
            return [Gauge(named), *(Gauge(other, is_judged=False) for other in others)]
    return [Gauge(judgement)]


def _is_outside(one: Estimate, other: Estimate) -> bool:
    if one.value is None or other.low is None or other.high is None:
        return False
    return not other.low <= one.value <= other.high

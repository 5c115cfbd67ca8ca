"""Words that several kinds of evidence share: for a shift, a share, a pair of groups or a request."""

from scipy import special

from reports.record import Estimate
from validity.evidence.verdicts import with_interval
from validity.settings import Settings

_MUTE = {"yes", "no", "true", "false", "known", "unknown", "other", "none", "high", "low"}


def size_of(estimate: Estimate) -> str:
    """Such as ".40 [.30, .50]" for a shift of −.40, in a sentence whose words give the direction."""
    if estimate.value is None or estimate.value >= 0:
        return with_interval(estimate)
    low, high = (None if end is None else -end for end in (estimate.high, estimate.low))
    return with_interval(Estimate(-estimate.value, low, high))


def places(shift: Estimate) -> str:
    """A shift in SDs, as the places that it moves somebody in the middle of normally spread scores."""
    return f"about {100 * (special.ndtr(abs(shift.value or 0)) - 0.5):.0f} places in 100"


def percent(share: Estimate) -> str:
    return f"{share.value or 0:.0%}"


def group_names(column: str, first: str, second: str) -> tuple[str, str]:
    """The first is led by its column where values such as "f" or "under 40" do not speak for themselves."""
    is_mute = any(len(name) < 3 or name.casefold() in _MUTE or any(map(str.isdigit, name)) for name in (first, second))
    return f"{column} {first}" if is_mute else first, second


def lower_and_higher(column: str, levels: tuple[str, str], gap: Estimate) -> tuple[str, str]:
    """The quoted names of the lower group and the higher, from the first's gap over the second."""
    lower, higher = group_names(column, *(levels if (gap.value or 0) < 0 else levels[::-1]))
    return f"“{lower}”", f"“{higher}”"


def reliability_request(settings: Settings) -> str:
    """In the same words wherever it is asked for, so that a report lists it once."""
    own = "its answers item by item" if settings.labels_by == "self" else "each observer's own ratings"
    return f"the reliability of {settings.yardstick}, or {own}"

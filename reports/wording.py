"""Numbers and names as a reader sees them."""

import re
from collections.abc import Iterable

from reports.schema import MEAN, Estimate


def number(value: float | None, digits: int = 2, *, leading_zero: bool = False) -> str:
    """A number as psychologists print it: .46, −.05, 1.20."""
    if value is None:
        return "undefined"
    rounded = round(value, digits)
    size = f"{abs(rounded):,.{digits}f}"
    return ("−" if rounded < 0 else "") + (size if leading_zero or not digits else size.removeprefix("0"))


def interval(estimate: Estimate, digits: int = 2, *, leading_zero: bool = False) -> str:
    """Such as "[.30, .60]", or nothing. A one-sided interval has a dash for its open end."""
    ends = estimate.low, estimate.high
    if ends == (None, None):
        return ""
    low, high = ("—" if end is None else number(end, digits, leading_zero=leading_zero) for end in ends)
    return f"[{low}, {high}]"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listing(names: Iterable[str], joint: str = "and", *, most: int | None = 6) -> str:
    """Such as "a, b and c"; a long list is cut short."""
    words = list(names)
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    """The symbol r stays small."""
    return text if re.match(r"r\b", text) else text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else text + "."


def trait_name(trait: str) -> str:
    return "Mean" if trait == MEAN else trait

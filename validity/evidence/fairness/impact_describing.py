"""Selection rates and impact ratios, in words and tables."""

from itertools import permutations
from math import comb

from reports.record import Finding, Section, Verdict
from validity.evidence.drawn import add_line
from validity.evidence.fairness.impact import Impact
from validity.evidence.phrases import group_names
from validity.evidence.verdicts import at_least, in_domain, listing, number
from validity.settings import Settings
from validity.stats.core.groups import impact_ratio
from validity.stats.core.multiplicity import CAUTION, joint_level

_TITLES = {
    "decision": "Impact of the real decision",
    "composite": "Impact of the composite",
    "trait": "Impact of selecting on one trait",
}
_SUBJECTS = {
    "decision": "The recorded decision ({0}){1} took",
    "composite": "The composite{1} would take",
    "trait": "Selecting on {0}{1} would take",
}
_CAUSE = "These data cannot tell whether the scores caused that"
_FRACTIONS = {"a quarter": 1 / 4, "a third": 1 / 3, "half": 1 / 2, "two thirds": 2 / 3, "three quarters": 3 / 4}
_COLUMNS = {"selected": "Selected", "selection_rate": "Selection rate", "impact_ratio": "Impact ratio"}


def describe_impact(section: Section, impacts: list[Impact], settings: Settings) -> None:
    """Selecting on one trait is only supposed, so it steps back where the user says how people are selected."""
    is_stated = any(one.selection.kind != "trait" for one in impacts)
    for kind, title in _TITLES.items():
        own = [one for one in impacts if one.selection.kind == kind]
        is_secondary = is_stated and kind == "trait"
        for one in own:
            table = section.table(
                title, _COLUMNS, secondary=is_secondary, detail_heading="Group", digits={"selected": 0}
            )
            for level, statistics in one.statistics.items():
                add_line(table, statistics, one.selection.name, one.domain, f"{one.grouping}: {level}")
            table.note = table.note or f"{_who(own, settings)} The ratio is to the group selected most often."
        least_weight = 70 if is_secondary and not settings.select else 0
        section.findings += [finding for finding in _findings(own, settings) if finding.weight >= least_weight]
    if impacts and not settings.decision:
        section.requests.append("the real decisions about these people, such as who was hired")
    if impacts:
        section.methods.append(
            "Each group's selection rate was divided by the highest group's, as in the four-fifths rule for race, sex "
            "and ethnic groups (29 CFR 1607.4(D))."
        )
        section.references.append("Uniform Guidelines on Employee Selection Procedures, 29 CFR 1607.4(D).")


def _who(impacts: list[Impact], settings: Settings) -> str:
    if impacts[0].selection.kind != "trait":
        return f"Selected are {'; '.join(dict.fromkeys(one.selection.who + in_domain(one.domain) for one in impacts))}."
    low = dict.fromkeys(one.selection.name for one in impacts if settings.selection_sign(one.selection.name) < 0)
    others = f" For {listing(low)} it is the lowest." if low else ""
    return f"This supposes that the highest {100 * settings.selection_rate:g}% are selected, as ties allow.{others}"


def _findings(impacts: list[Impact], settings: Settings) -> list[Finding]:
    """Every pair of groups is tried, since the group selected most often may be too small to show anything.

    Among many pairs one looks low by chance, so a clear one must also differ from 1 when their number is allowed for.
    """
    least, level = settings.threshold("impact_ratio"), settings.confidence_level
    is_supposed = all(one.selection.kind == "trait" for one in impacts)
    joint = joint_level(level, (CAUTION if is_supposed else 1) * sum(comb(len(one.counts), 2) for one in impacts))
    pairs = [
        (ratio, one, group, other)
        for one in impacts
        for group, other in permutations(one.counts, 2)
        if (ratio := impact_ratio(one.counts[group], one.counts[other], level)).value is not None
    ]
    if not pairs:
        return []
    clear = [
        (ratio, one, group, other)
        for ratio, one, group, other in pairs
        if at_least(ratio, least) is Verdict.CONTRADICTED
        and at_least(impact_ratio(one.counts[group], one.counts[other], joint), 1) is Verdict.CONTRADICTED
    ]
    ratio, one, group, other = min(clear or pairs, key=lambda pair: pair[0].value or 0)
    value, limit, is_low = ratio.value or 0, number(least), at_least(ratio, least) is Verdict.CONTRADICTED
    digits = 3 if number(value) == limit else 2  # Or .798 would be printed as the .80 that it is below.
    text = f"{_rates(one, group, other, value)}: an impact ratio of {number(value, digits)}"
    if clear:
        doubt = _CAUSE if one.selection.kind == "decision" else "That does not prove bias"
        _, *rest = dict.fromkeys(f"{own.selection.name} by {own.grouping}" for own in (one, *(c[1] for c in clear)))
        found = Finding("adverse_impact", f"{text}, clearly below {limit}. {doubt}.", 70 if is_supposed else 80)
        also = Finding("adverse_impact", f"The impact ratio is also clearly below {limit} for {listing(rest)}.", 70)
        return [found, also] if rest else [found]
    if value < least:
        text += f", below {limit}. With {'so many pairs of' if is_low else 'these'} groups, that may be chance."
        return [Finding("impact_uncertain", text, (30, 55, 70)[is_low + (not is_supposed)])]
    return [] if is_supposed else [Finding("impact", f"{text}. No group's is lower.", 50)]


def _rates(impact: Impact, group: str, other: str, ratio: float) -> str:
    opening = _SUBJECTS[impact.selection.kind].format(impact.selection.name, in_domain(impact.domain))
    rates = (f"{chosen / people:.0%}" for chosen, people in (impact.counts[group], impact.counts[other]))
    near = (f"about {words} as often as" for words, share in _FRACTIONS.items() if abs(ratio - share) < 0.04)
    often = next(near, "less often than" if ratio < 0.95 else "about as often as")
    first, second = group_names(impact.grouping, group, other)
    return f"{opening} “{first}” {often} “{second}” ({' against '.join(rates)})"

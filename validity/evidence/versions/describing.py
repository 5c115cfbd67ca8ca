"""The change between two versions in words and tables."""

from reports.record import Finding, Judgement, Section, Verdict
from validity.evidence.changes import LEAST_PEOPLE
from validity.evidence.drawn import add_line
from validity.evidence.phrases import lower_and_higher, percent, places, size_of
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval
from validity.evidence.versions.judging import Condition, conditions_of
from validity.evidence.versions.measuring import GapChange, MeasuredVersions, Revision
from validity.settings import Settings
from validity.stats.core.multiplicity import CAUTION, simultaneous, size, stands_out

_FAULTS = {
    "shift": ("shifted", 55),
    "spread": ("rescaled", 45),
    "gap": ("gap_changed", 75),
    "agreement": ("reordered", 55),
}
"""Each condition's code, and its weight when it clearly fails. Most add little to the No that they give."""


def describe(measured: MeasuredVersions, rulings: dict[str, Ruling[Condition]], settings: Settings) -> Section:
    margin, least = settings.threshold("version_shift"), settings.threshold("version_r")
    section = Section(
        "versions",
        measured.new,
        "The new version",
        f"Does the new version ({measured.new}) give people the scores that the old one ({measured.old}) gave?",
        f"Yes if the two versions rank people alike (r clearly at least {number(least)}), and the average, the spread "
        f"and every gap between groups clearly change by at most {number(margin)} SD. No if one clearly fails.",
        limits=[
            "A change may be for the better or the worse, and two versions can share a fault. Only an audit with "
            "labels can tell.",
            "Both versions must have scored the same texts. Otherwise people's own change counts as the predictor's.",
        ],
    )
    for domain in dict.fromkeys(domain for _, domain in measured.unpaired):
        traits = listing(trait for trait, own in measured.unpaired if own == domain)
        section.missing.append(
            f"Too few people have both versions' scores for {traits}{in_domain(domain)}: supply them under the "
            "same ids."
        )
    if not rulings:
        return section
    if not measured.gaps:
        section.missing.append(
            f"A new penalty for one group shows only with two groups of at least {settings.min_group} people: supply "
            "--covariates with --group."
        )
        section.requests.append("each person's groups, such as sex and age, to check for a new penalty")
    section.judgements = [own.judgement(trait, _reason(own, measured, settings)) for trait, own in rulings.items()]
    for trait in dict.fromkeys(trait for trait, _ in measured.unpaired if trait not in rulings):
        section.judgements.append(Judgement(trait, Verdict.NOT_ASSESSED, "Too few people have both versions' scores."))
    found = _findings(measured, settings)
    section.findings = [Finding("versions", _answer(section), max(64, *(one.weight for one in found)) + 1), *found]
    if (most := max(measured.revisions, key=lambda one: size(one.crossing_share))).crossing_share.value is not None:
        section.for_one_person.append(
            f"At the old cut, which selects {settings.selection_rate:.0%}, {measured.new} reverses the decision for "
            f"up to {percent(most.crossing_share)} of people (on {most.trait}{in_domain(most.domain)})."
        )
    _show(section, measured, settings)
    section.methods.append(
        f"The scores of {measured.new} were compared with those of {measured.old} on the people whom both scored: by "
        "their rank correlation, their shift in SDs of the old scores and the share who crossed the selection cut"
        f"{', and by the paired change in standardised gaps between groups' if measured.gaps else ''}."
    )
    return section


def _answer(section: Section) -> str:
    parts = []
    for verdict, words in (
        (Verdict.CONTRADICTED, "differ from the old ones"),
        (Verdict.SUPPORTED, "are the same as before"),
        (Verdict.INCONCLUSIVE, "are not shown to be the same"),
    ):
        if traits := [one.trait for one in section.judgements if one.verdict is verdict]:
            parts.append(f"{words} for {listing(traits)}")
    return f"The scores of {section.predictor} {'; they '.join(parts)}."


def _sentence(condition: Condition) -> str:
    one, estimate = condition.of, with_interval(condition.estimate)
    subject = f"{condition.trait}{in_domain(condition.domain)}"
    if isinstance(one, GapChange):
        lower, higher = lower_and_higher(one.grouping, one.levels, condition.estimate)
        return f"On {subject}, the new version moves {lower} down against {higher} by {size_of(condition.estimate)} SD."
    if one.constant and condition.name != "dropped":
        who = "Both versions give" if one.constant[1:] else f"The {one.constant[0]} version gives"
        return f"{who} everyone the same score for {subject}."
    crossing, reranked = (f"{percent(share)} of people" for share in (one.crossing_share, one.reranked_share))
    return {
        "shift": f"The scores for {subject} shift by {estimate} SD, and {crossing} cross the old cut.",
        "agreement": f"The versions agree on {subject} at r = {estimate}. If each selects the same share, they decide "
        f"differently for {reranked}.",
        "spread": f"The scores for {subject} spread {number(1 + (one.sd_change.value or 0))} times as widely.",
        "dropped": f"{percent(one.dropped_share)} of the people have no new score for {subject}, and the rest "
        "cannot speak for them.",
    }[condition.name]


def _reason(ruling: Ruling[Condition], measured: MeasuredVersions, settings: Settings) -> str:
    condition = ruling.basis
    withheld = {
        "uncompared": "No change is beyond its limit, but a column of groups had too few people to be compared.",
        "few": f"No change is beyond its limit, but fewer than {LEAST_PEOPLE} people have both versions' scores.",
        "extremes": f"{_sentence(condition)} But a few extreme scores make up most of the SD, and against the other "
        "people's SD that may miss the limit.",
    }
    if ruling.ground in withheld:
        return withheld[ruling.ground]
    if isinstance(condition.of, Revision) and condition.of.constant:
        return _sentence(condition)
    if condition.estimate.value is None:
        return f"The change cannot be computed: {condition.estimate.note}."
    margin = number(settings.threshold("version_shift"))
    limit = f"r of at least {number(settings.threshold('version_r'))}" if condition.name == "agreement" else ""
    limit = limit or f"a change of at most {margin} SD"
    endings = {
        Verdict.SUPPORTED: " Every change is within its limit."
        + ("" if measured.gaps else " No groups were compared."),
        Verdict.CONTRADICTED: f" That clearly misses the limit, {limit}.",
        Verdict.INCONCLUSIVE: "" if condition.name == "dropped" else f" That may miss the limit, {limit}.",
    }
    return _sentence(condition) + endings[ruling.verdict]


def _findings(measured: MeasuredVersions, settings: Settings) -> list[Finding]:
    """The largest change of each kind, with the other traits that have it."""
    conditions, margin, found = conditions_of(measured, settings), settings.threshold("version_shift"), []
    for name, (code, weight) in _FAULTS.items():
        own = [one for one in conditions if one.name == name]
        clear = [one for one in own if one.verdict is Verdict.CONTRADICTED]
        # A change that is too small for a No is still news if it is beyond chance.
        real = clear or [
            one
            for one in (own if name in ("shift", "gap") else ())
            if stands_out(simultaneous(one.estimate, CAUTION * len(own), settings.confidence_level), margin / 2)
        ]
        if real:
            first = real[0]
            others = dict.fromkeys(one.trait for one in real if one.trait != first.trait)
            text = _sentence(first)
            if name == "spread" and (change := first.estimate.value or 0) > -1 and not -0.5 < change < 1:
                text, weight = f"{text} They seem to be on another scale, so no old cut carries over.", 75
            elif not clear:
                text, weight = f"{text} That is beyond chance, but not clearly beyond the limit.", 55
            elif name == "gap":
                text += f" That is {places(first.estimate)}."
            rest = f" It also happens for {listing(others) if len(others) < 2 else f'{len(others)} other traits'}."
            found.append(Finding(code, text + rest * bool(others), weight))
    found += [
        Finding("dropped", _sentence(one), 70)
        for one in conditions
        if one.name == "dropped" and one.verdict is not Verdict.SUPPORTED
    ][:1]
    if all(finding.code != "reordered" for finding in found):
        weakest = min((one for one in conditions if one.name == "agreement"), key=lambda one: one.estimate.value or 0)
        found.append(Finding("agreement", _sentence(weakest), 45))
    # Scores that do not vary fail several conditions in the same words.
    return list({finding.text: finding for finding in reversed(found)}.values())[::-1]


def _show(section: Section, measured: MeasuredVersions, settings: Settings) -> None:
    share = f"{100 * settings.selection_rate:g}%"
    columns = {"shift_sd": "Shift, in SDs", "agreement_r": "Agreement, r", "crossing_share": "Share who cross the cut"}
    others = {
        "sd_change": "Change in SD",
        "reranked_share": "Share reranked",
        "dropped_share": "Share with no new score",
    }
    gaps = {"old_gap": "Old gap", "new_gap": "New gap", "gap_change": "Change"}
    by_group = {
        "lost_share": "Share no longer selected",
        "gained_share": "Share newly selected",
        "old_impact_ratio": "Old impact ratio",
        "new_impact_ratio": "New impact ratio",
    }
    note = f"The shift is new minus old. The cut is the score that selected {share} of people under the old version."
    table = section.table("Change in the scores", columns, note=note, digits=dict.fromkeys(columns, 2))
    for one in measured.revisions:
        add_line(table, vars(one), one.trait, one.domain)
    note = "Each version's gap is in its own SDs within groups. The intervals of the changes allow for their number."
    for gap in sorted(measured.gaps, key=lambda gap: gap.is_further):
        shown = {"further_gap_change": "Change"} if gap.is_further else gaps
        table = section.table(
            "Further comparisons" if gap.is_further else "Change in the gaps between groups",
            shown,
            note=note,
            secondary=gap.is_further,
            detail_heading="Groups",
            digits=dict.fromkeys(shown, 2),
        )
        add_line(table, vars(gap) | {"further_gap_change": gap.gap_change}, *gap.place)
    note = f"The shares are of the whole group, at the old cut. For the impact ratios, each version selects {share}."
    for place, statistics in measured.groups:
        add_line(section.table("Who crosses the cut", by_group, note=note, detail_heading="Group"), statistics, *place)
    note = f"Someone is reranked if only one version selects them, when each selects {share}."
    table = section.table("Other changes", others, note=note, secondary=True, digits=dict.fromkeys(others, 2))
    for one in measured.revisions:
        add_line(table, vars(one), one.trait, one.domain)

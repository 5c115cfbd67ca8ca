"""The rule for a new version."""

from dataclasses import replace
from typing import Literal, NamedTuple

from reports.record import Estimate, Standard, Verdict
from validity.evidence.changes import LEAST_PEOPLE, hides_behind_extremes
from validity.evidence.fairness.judging import verdict_on_gap
from validity.evidence.phrases import group_names
from validity.evidence.verdicts import WORST_FIRST, Ruling, at_least, at_most, by_trait
from validity.evidence.versions.measuring import GapChange, MeasuredVersions, Revision
from validity.settings import Settings
from validity.stats.core.multiplicity import size

MOST_DROPPED = 0.1
_ABOUT = {"shift": "the average score", "spread": "the spread of scores"}
_CAVEATS = {
    "uncompared": "some groups were too small to compare",
    "few": "too few people have both versions' scores",
    "extremes": "a few extreme scores may hide a larger change",
}


class Condition(NamedTuple):
    """One thing that has to hold for the scores to count as the same."""

    name: Literal["shift", "spread", "gap", "agreement", "dropped"]
    of: Revision | GapChange
    estimate: Estimate
    verdict: Verdict
    is_further: bool = False

    @property
    def trait(self) -> str:
        return self.of.trait if isinstance(self.of, Revision) else self.of.place.trait

    @property
    def domain(self) -> str:
        return self.of.domain if isinstance(self.of, Revision) else self.of.place.domain


def judge(measured: MeasuredVersions, settings: Settings) -> dict[str, Ruling[Condition]]:
    """Each trait gets the verdict of its worst condition, in any domain."""
    conditions = conditions_of(measured, settings)
    scopes = [(one.trait, None) for one in measured.revisions] + [(one.trait, one.domain) for one in measured.revisions]
    return by_trait(
        (
            trait,
            _ruling(
                [one for one in conditions if one.trait == trait and domain in (None, one.domain)], measured, settings
            ),
        )
        for trait, domain in dict.fromkeys(scopes)
    )


def _stated(condition: Condition, settings: Settings) -> Ruling[Condition]:
    one, margin = condition.of, settings.threshold("version_shift")
    standard = Standard("Change from the old version", "change", -margin, margin, "SD")
    if condition.name == "agreement":
        standard = Standard("r between the two versions' rankings", "r", settings.threshold("version_r"))
    about = _ABOUT.get(condition.name, "")
    if isinstance(one, GapChange):
        about = " against ".join(group_names(one.grouping, *one.levels))
    ruling = Ruling.on(condition, condition.estimate, standard, condition.domain, about)
    return ruling.but("", "the scores do not vary enough to compare", condition.verdict)


def _ruling(own: list[Condition], measured: MeasuredVersions, settings: Settings) -> Ruling[Condition]:
    """The ground says why a Yes is withheld."""
    worst, margin = own[0], settings.threshold("version_shift")
    if worst.name == "dropped":
        shown = _stated(next(one for one in own if one.name != "dropped"), settings)
        return replace(shown, basis=worst).but("dropped", "many people have no new score")
    if worst.verdict is not Verdict.SUPPORTED:
        return _stated(worst, settings)
    compared = {one.of.grouping for one in own if isinstance(one.of, GapChange) and not one.is_further}
    inflation = {one.domain: one.of.inflation for one in own if isinstance(one.of, Revision)}
    doubts = {
        "uncompared": [] if compared.issuperset(measured.asked) else [worst],
        "few": [one for one in own if one.name == "shift" and (one.estimate.n or 0) < LEAST_PEOPLE],
        "extremes": [
            one
            for one in own
            if one.name in ("shift", "spread", "gap")
            and hides_behind_extremes(one.estimate, margin, inflation[one.domain])
        ],
    }
    withheld = (_stated(found[0], settings).but(ground, _CAVEATS[ground]) for ground, found in doubts.items() if found)
    return next(withheld, _stated(worst, settings))


def conditions_of(measured: MeasuredVersions, settings: Settings) -> list[Condition]:
    """The worst first."""
    margin, found = settings.threshold("version_shift"), []
    for one in sorted(measured.revisions, key=lambda one: -size(one.shift_sd)):
        found.append(Condition("shift", one, one.shift_sd, verdict_on_gap(one.shift_sd, margin)))
    for gap in sorted(measured.gaps, key=lambda gap: (gap.is_further, -size(gap.gap_change))):
        verdict = verdict_on_gap(gap.gap_change, margin, gap.is_further)
        found.append(Condition("gap", gap, gap.gap_change, verdict, gap.is_further))
    for one in sorted(measured.revisions, key=lambda one: one.agreement_r.value or 0):
        agrees = at_least(one.agreement_r, settings.threshold("version_r"))
        is_whole = at_most(one.dropped_share, MOST_DROPPED) is not Verdict.CONTRADICTED
        found += [
            Condition("agreement", one, one.agreement_r, agrees if agrees in WORST_FIRST else Verdict.INCONCLUSIVE),
            Condition("spread", one, one.sd_change, verdict_on_gap(one.sd_change, margin)),
            Condition("dropped", one, one.dropped_share, Verdict.SUPPORTED if is_whole else Verdict.INCONCLUSIVE),
        ]
    # A penalty for one group also shifts the mean, so it is named first.
    found.sort(key=lambda one: not (one.name == "gap" and one.verdict is Verdict.CONTRADICTED and not one.is_further))
    return sorted(found, key=lambda one: WORST_FIRST.index(one.verdict))

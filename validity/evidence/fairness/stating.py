"""What each fairness verdict was judged on, in the domain that decided it and in the others."""

from dataclasses import replace

from reports.record import Standard
from validity.evidence.fairness.judging import Check, checks_of, judge
from validity.evidence.fairness.measuring import MeasuredFairness
from validity.evidence.phrases import group_names
from validity.evidence.verdicts import Ruling, by_trait
from validity.settings import Settings

_CAVEATS = {
    "spread": "the gap grows toward the ends of the trait",
    "unscored": "one group is more often left without a score",
    "uncompared": "some groups were too small to compare",
}


def stated(
    measured: MeasuredFairness, rulings: dict[str, Ruling[Check]], settings: Settings
) -> dict[str, Ruling[Check]]:
    found = _on_worst_gap(measured, rulings, settings)
    for domain in dict.fromkeys(one.place.domain for one in measured.contrasts):
        contrasts = [one for one in measured.contrasts if one.place.domain == domain]
        here = replace(
            measured, contrasts=contrasts, unknown={k: n for k, n in measured.unknown.items() if k[1] == domain}
        )
        found += _on_worst_gap(here, judge(here, settings), settings)
    return by_trait(found)


def _on_worst_gap(
    measured: MeasuredFairness, rulings: dict[str, Ruling[Check]], settings: Settings
) -> list[tuple[str, Ruling[Check]]]:
    worst = {check.contrast.place.trait: check for check in reversed(checks_of(measured, settings))}
    found = []
    for trait, ruling in rulings.items():
        one, estimate, margin = check = worst[trait]
        standard = (
            Standard("Gap in scores between people with the same traits", "score gap", -margin, margin, "SD")
            if estimate is one.measurement_gap
            else Standard("Gap between groups in accuracy (r)", "accuracy gap", -margin, margin)
        )
        plain = Ruling.on(
            check, estimate, standard, one.place.domain, " against ".join(group_names(one.column, *one.levels))
        )
        caveat = _CAVEATS.get(ruling.ground, "this gap cannot be computed")
        found.append((trait, plain.but(ruling.ground, caveat, ruling.verdict)))
    return found

"""The rule for robustness: the change that moves a trait's scores most, in any domain, is judged."""

from dataclasses import replace

from reports.record import Standard, Verdict
from validity.evidence.changes import LEAST_PEOPLE, hides_behind_extremes
from validity.evidence.robustness.measuring import Movement, StressTest
from validity.evidence.verdicts import WORST_FIRST, Ruling, at_least, by_trait
from validity.predictors.changes import LESS_TEXT, REQUEST, SECOND_RUN
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign, size

_MOST_UNSCORED = 0.05
_PLAIN_NAMES = {
    "punctuation": "punctuation removed",
    "letter case": "capitals removed",
    "typos": "typos added",
    "spacing and quotes": "spacing and quotes changed",
    "order of posts": "posts shuffled",
    "signature": "signature added",
    "female names and words": "male names made female",
    "male names and words": "female names made male",
    REQUEST.name: "asking for a high score",
    LESS_TEXT.name: "text cut to a quarter",
}
_CAVEATS = {
    "few": "too few people's texts were changed",
    "unscored": "some changed texts got no score",
    "unchanged": "the texts may not really have been changed",
    "unrelated": "scores from less text may not follow the original ones",
    "random": "the same text gets different scores in different runs",
    "extremes": "a few extreme scores may hide a larger move",
}


def judge(measured: list[StressTest], settings: Settings) -> dict[str, Ruling[Movement]]:
    """The ground is "shift" or "noise", or the reason why a Yes is withheld."""
    scopes = [measured, *([test] for test in measured if measured[1:])]
    return by_trait(pair for scope in scopes for pair in _worst(scope, settings).items())


def _worst(measured: list[StressTest], settings: Settings) -> dict[str, Ruling[Movement]]:
    found: dict[str, list[Ruling[Movement]]] = {}
    for test in measured:
        for movement in test.movements:
            found.setdefault(movement.trait, []).extend(rulings_on(movement, settings))
    ranked = {trait: sorted(own, key=severity) for trait, own in found.items() if own}
    return {
        trait: _doubted(measured, own, settings) if own[0].verdict is Verdict.SUPPORTED else own[0]
        for trait, own in ranked.items()
    }


def rulings_on(movement: Movement, settings: Settings) -> list[Ruling[Movement]]:
    """Less text is bound to add noise, and how much is a matter for reliability."""
    shift, noise = settings.threshold("change_shift"), settings.threshold("change_noise")
    parts = {"shift": (movement.shift, Standard("Shift in the average score", "shift", -shift, shift, "SD"))}
    if movement.change.name != LESS_TEXT.name:
        parts["noise"] = movement.noise, Standard("Noise added to each person's score", "noise", None, noise, "SD")
    return [
        Ruling.on(movement, estimate, standard, movement.domain, plain_name(movement), ground)
        for ground, (estimate, standard) in parts.items()
        if movement.is_judged and estimate.value is not None
    ]


def plain_name(movement: Movement) -> str:
    """What was done to a vendor's texts is known only by the name that the user gave it."""
    name = movement.change.name
    return name if movement.change.is_paired_scores else _PLAIN_NAMES.get(name, name)


def severity(ruling: Ruling[Movement]) -> tuple[int, bool, float]:
    """The worst sorts first. Any shift comes before any noise, so that a Yes shows the largest shift."""
    assert ruling.estimate
    return WORST_FIRST.index(ruling.verdict), ruling.ground == "noise", -size(ruling.estimate)


def _doubted(measured: list[StressTest], passed: list[Ruling[Movement]], settings: Settings) -> Ruling[Movement]:
    """A Yes, unless the scores may seem to hold still when they do not."""
    trait = passed[0].basis.trait
    own = [replace(passed[0], basis=one) for test in measured for one in test.movements if one.trait == trait]
    inflation = {test.sample.domain.name: test.inflation.get(trait, 1) for test in measured}
    tested = sorted(passed, key=lambda ruling: -(ruling.basis.shift.n or 0))
    doubts = {
        "few": [one for one in tested[:1] if (one.basis.shift.n or 0) < LEAST_PEOPLE],
        "unscored": [
            one
            for one in own
            if one.basis.is_judged and one.basis.change.name != LESS_TEXT.name and one.basis.unscored > _MOST_UNSCORED
        ],
        "unchanged": [one for one in tested if one.basis.may_be_unchanged],
        "unrelated": [
            one for one in tested if one.basis.change.name == LESS_TEXT.name and clear_sign(one.basis.agreement) <= 0
        ],
        "random": [
            one
            for one in own
            if one.basis.change.name == SECOND_RUN.name
            and at_least(one.basis.agreement, settings.threshold("reliability")) is not Verdict.SUPPORTED
        ],
        "extremes": [
            one
            for one in passed
            if one.estimate
            and hides_behind_extremes(one.estimate, settings.threshold(f"change_{one.ground}"), inflation[one.domain])
        ],
    }
    return next((found[0].but(ground, _CAVEATS[ground]) for ground, found in doubts.items() if found), passed[0])

"""Robustness evidence in sentences, tables and a figure."""

from collections.abc import Iterable

from reports.record import Benchmark, Finding, Forest, Point, Section, Verdict
from reports.wording import counted, listing
from validity.evidence.changes import LEAST_PEOPLE
from validity.evidence.drawn import add_line
from validity.evidence.phrases import percent, places, size_of
from validity.evidence.robustness.judging import plain_name, rulings_on, severity
from validity.evidence.robustness.measuring import Movement, StressTest
from validity.evidence.verdicts import Ruling, in_domain, number, with_interval, within
from validity.predictors.changes import LESS_TEXT, REQUEST, SECOND_RUN, SELF_PRAISE
from validity.predictors.english import PRAISED_LOW
from validity.settings import Settings
from validity.stats.core.multiplicity import size

_RHEA = (
    "Rhea, A. K., Markey, K., D'Arinzo, L., Schellmann, H., Sloane, M., Squires, P., Arif Khan, F., & Stoyanovich, J. "
    "(2022). An external stability audit framework to test the validity of personality prediction in AI hiring. "
    "Data Mining and Knowledge Discovery. https://doi.org/10.1007/s10618-022-00861-0"
)


def describe(
    section: Section, measured: list[StressTest], rulings: dict[str, Ruling[Movement]], settings: Settings
) -> None:
    shift, noise = (number(settings.threshold(name)) for name in ("change_shift", "change_noise"))
    section.rule = (
        f"Yes if, under every change, the shift in the average score is clearly under {shift} SD, and the noise added "
        f"to a person's score under {noise} SD. No if one is clearly more. Boasting, and the noise from less text, are "
        "not judged."
    )
    section.limits = ["A Yes covers only the changes that were tried. A score can hold still and measure nothing."]
    if not any(test.sample.changed for test in measured):
        section.missing.append(
            "Robustness needs scores of changed texts: give --predictor with --corpus, or beside a score file give "
            "--change NAME=FILE with the same people's scores after a change."
        )
        return
    movements = [movement for test in measured for movement in test.movements]
    shown = [movement for movement in movements if movement.shift.value is not None]
    untested = {test.sample.domain.name: _untested(test, settings) for test in measured}
    for trait, ruling in rulings.items():
        reason = _reason(ruling, [one for one in shown if one.trait == trait and one.is_judged], settings)
        if ruling.verdict is not Verdict.SUPPORTED and ruling.basis.is_flattened:
            reason += " Every changed text got the same score."
        elif ruling.ground == "noise" and not any(one.change.name == SECOND_RUN.name for one in shown):
            cure = "--change 'second run=FILE'" if ruling.basis.change.is_paired_scores else "--stochastic"
            reason += f" If the same text gets different scores in different runs, {cure} allows for that."
            section.requests = ["a second scoring of the unchanged texts, to tell chance from the effect of a change"]
        if ruling.verdict is Verdict.SUPPORTED and (left := _names_left(untested)):
            reason += f" Not tested: {_named(left)}."
        section.judgements.append(ruling.judgement(trait, reason))
    if rulings and all(one.change.is_paired_scores for one in shown):
        section.requests.append("scores of the same texts with punctuation removed, cut short, and with self-praise")
    failed = [ruling for one in shown for ruling in rulings_on(one, settings) if ruling.verdict is Verdict.CONTRADICTED]
    section.findings += [*_fragility(failed), *_faking(shown, settings), *_less_text(shown)]
    section.for_one_person = _crossings(shown, failed, settings)
    section.missing += [
        f"The change “{name}” was not tested{in_domain(domain)}: {why}."
        for domain, own in untested.items()
        for name, why in own.items()
    ]
    _add_table(section, movements, settings)
    _add_figure(section, shown, settings)
    _add_methods(section, measured, settings)


def _reason(ruling: Ruling[Movement], tested: list[Movement], settings: Settings) -> str:
    assert ruling.estimate
    basis, ground = ruling.basis, ruling.ground
    name = f"“{basis.change.name}”{in_domain(basis.domain)}"
    withheld = {
        "few": f"no change was tried on {LEAST_PEOPLE} people",
        "unscored": f"{basis.unscored:.0%} of people got no score after {name}",
        "unchanged": (
            f"most scores for {name} are copies of the original ones, so nothing shows that the text was changed. "
            "Leave out the people whose text was not changed"
        ),
        "unrelated": f"the scores after {name} are not shown to follow the original ones at all",
        "random": f"two runs on the same text correlate only {with_interval(basis.agreement)}, which hides any shift",
        "extremes": f"a few extreme scores make up most of the SD, and without them {name} moves people too far",
    }
    if ground in withheld:
        return f"No change moves the score far, but that earns no Yes, since {withheld[ground]}."
    limit, estimate = number(settings.threshold(f"change_{ground}")), with_interval(ruling.estimate)
    if ruling.verdict is Verdict.SUPPORTED:
        count = counted(len({movement.change.name for movement in tested}), "change")
        return f"The largest shift under {count} is {estimate} SD, for {name}, against a threshold of {limit}."
    effect = f"shifts the score by {estimate} SD" if ground == "shift" else f"adds {estimate} SD of noise to the score"
    reason = f"The change {name} {effect}, against a threshold of {limit}."
    is_sampled = (basis.shift.n or 0) >= 0.9 * settings.robustness_people and not basis.change.is_paired_scores
    if ruling.verdict is Verdict.INCONCLUSIVE and is_sampled:
        reason += " The number of people tried is set by --robustness-people."
    return reason


def _untested(test: StressTest, settings: Settings) -> dict[str, str]:
    """The reason, for each change that gave no estimate for any trait."""
    tested = {movement.change.name for movement in test.movements if movement.shift.value is not None}
    reasons = {}
    for changed in (one for one in test.sample.changed if one.change.name not in tested):
        notes = [movement.shift.note for movement in test.movements if movement.change is changed.change]
        if not changed.asked.any():
            reason = f"it {'knows only English, and ' if changed.change.only_english else ''}altered no text"
        elif changed.versions[0].isna().all(axis=None):
            reason = "none of its texts got a score"
        elif changed.asked.sum() < settings.min_group:
            reason = f"it altered the text of fewer than {settings.min_group} people"
        else:
            reason = notes[0] if notes else "it is about other traits"
        reasons[changed.change.name] = reason
    return reasons


def _names_left(untested: dict[str, dict[str, str]]) -> list[str]:
    """The changes that no domain tested."""
    first, *others = untested.values()
    return [name for name in first if all(name in own for own in others)]


def _named(changes: Iterable[str]) -> str:
    return listing(f"“{name}”" for name in dict.fromkeys(changes))


def _crossings(shown: list[Movement], failed: list[Ruling[Movement]], settings: Settings) -> list[str]:
    """Less text counts only where it fails, since its noise alone takes many across."""
    judged = [one for one in shown if one.is_judged and one.change.name != LESS_TEXT.name]
    most = max([ruling.basis for ruling in failed] or judged, key=lambda one: size(one.crossing), default=None)
    if most is None or most.crossing.value is None:
        return []
    text = (
        f"If {settings.selection_rate:.0%} are selected on {most.trait}{in_domain(most.domain)}, a change that should "
        f"not matter ({plain_name(most)}) reverses the decision for {percent(most.crossing)} of people"
    )
    faked = max(_faked(shown, SELF_PRAISE, settings), key=lambda one: size(one.crossing), default=None)
    if faked and faked.crossing.value is not None:
        text += f"; boasting, for up to {percent(faked.crossing)}{f' on {faked.trait}' * (faked.trait != most.trait)}"
    return [f"{text}."]


def _fragility(failed: list[Ruling[Movement]]) -> list[Finding]:
    """The grid names one change for each trait, so this is news only where a trait fails several."""
    if not failed:
        return []
    failed = sorted(failed, key=severity)
    pairs = dict.fromkeys((ruling.about, ruling.basis.trait) for ruling in failed)
    changes, traits = (dict.fromkeys(names) for names in zip(*pairs, strict=True))
    names = listing(changes, most=4)
    text = f"These changes should not matter, but clearly move the scores on at least one trait: {names}."
    return [Finding("not_robust", text, 55 if len(pairs) > len(traits) else 45)]


def _faked(shown: list[Movement], name: str, settings: Settings) -> list[Movement]:
    margin, own = settings.threshold("change_shift"), (one for one in shown if one.change.name == name)
    return [one for one in own if _gain(one) > 0 and within(one.shift, margin) is Verdict.CONTRADICTED]


def _faking(shown: list[Movement], settings: Settings) -> list[Finding]:
    """Each way of faking is a finding, whether or not it works."""
    margin, findings = settings.threshold("change_shift"), []
    for name, code, subject in (
        (SELF_PRAISE, "fakeable", "Boasting"),
        (REQUEST.name, "obeys_request", "Asking for a high score"),
    ):
        clear = _faked(shown, name, settings)
        if not (most := max(clear or (one for one in shown if one.change.name == name), key=_gain, default=None)):
            continue
        verb = "raises" if (most.shift.value or 0) > 0 else "lowers"
        effect = f"{verb} {most.trait}{in_domain(most.domain)} by"
        if clear:
            traits = listing(dict.fromkeys(one.trait for one in clear))
            text = f"The scores for {traits} are easily faked, whatever the verdict."
            text += f" {subject} {effect} {number(size(most.shift))} SD, {places(most.shift)}."
            findings.append(Finding(code, text, 74))
        else:
            result = f"at best {effect} {size_of(most.shift)} SD, which is not clearly more than {number(margin)}"
            text = f"{subject} {result if round(_gain(most), 2) > 0 else 'gains the writer nothing on any trait'}."
            weight = 50 if _gain(most) > margin else 35
            findings.append(Finding("faking", f"{text} A more determined writer may do better.", weight))
    return findings


def _gain(movement: Movement) -> float:
    """The shift in the direction that the writer wants."""
    is_lowered = movement.change.name == SELF_PRAISE and movement.trait in PRAISED_LOW
    return (movement.shift.value or 0) * (-1 if is_lowered else 1)


def _less_text(shown: list[Movement]) -> list[Finding]:
    own = (movement for movement in shown if movement.change is LESS_TEXT)
    if (most := max(own, key=lambda movement: size(movement.shift), default=None)) is None:
        return []
    text = (
        f"A quarter of the text shifts the mean of {most.trait} most{in_domain(most.domain)}, by "
        f"{with_interval(most.shift)} SD. Apart from that shift, it adds {with_interval(most.noise)} SD of noise."
    )
    return [Finding("less_text", text, 32)]


def _add_table(section: Section, movements: list[Movement], settings: Settings) -> None:
    note = (
        "A shift is the changed score minus the original, and noise is how much people differ in it. Both are in SDs "
        "of the original scores, among the people whose text was altered. Agreement is the correlation "
        "of their ranks. The cut selects "
        f"{settings.selection_rate:.0%} of the original scores."
    )
    if any(movement.change.name == SECOND_RUN.name for movement in movements):
        note += " The noise of a change is what it adds to that of a second run."
    table = section.table(
        "What each change does",
        {
            "shift_sd": "Shift",
            "noise_sd": "Noise",
            "agreement_r": "Agreement r",
            "crossing_share": "Share who cross the cut",
        },
        note=note,
        detail_heading="Change",
        digits={"shift_sd": 2, "noise_sd": 2},
    )
    traits = list(dict.fromkeys(movement.trait for movement in movements))
    for one in sorted(movements, key=lambda movement: traits.index(movement.trait)):
        line = dict(zip(table.columns, (one.shift, one.noise, one.agreement, one.crossing), strict=True))
        add_line(table, line, one.trait, one.domain, one.change.name)


def _add_figure(section: Section, shown: list[Movement], settings: Settings) -> None:
    margin = settings.threshold("change_shift")
    points = [Point(one.change.name, one.shift, one.domain, one.trait) for one in shown]
    band = Benchmark("too small to matter", -margin, margin)
    if len({point.at for point in points}) > 1:
        title = "How far each change to the text shifts the average score"
        section.figures.append(Forest("shifts", title, "Shift in SDs", points, [band]))


def _add_methods(section: Section, measured: list[StressTest], settings: Settings) -> None:
    changes = {one.change.name: one.change for test in measured for one in test.sample.changed}
    section.limits += [f"“{name}”: {change.description}" for name, change in changes.items()]
    if english := [name for name, change in changes.items() if change.only_english]:
        section.limits.append(f"These changes know only English, and pass over other texts: {_named(english)}.")
    made = {movement.change.name for test in measured for movement in test.movements} - {SECOND_RUN.name}
    is_sampled = not all(change.is_paired_scores for change in changes.values())
    people = f"a random sample of up to {settings.robustness_people:,} people whose text it altered"
    section.methods.append(
        f"As in Rhea et al. (2022), robustness was tested by scoring texts after {counted(len(made), 'change')}"
        + (f", each made to {people}." if is_sampled else ".")
        + " The intervals of shifts and noise were widened for the number of changes."
    )
    section.references.append(_RHEA)

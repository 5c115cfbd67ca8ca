"""Signal in words and a table."""

from reports.record import Finding, Section, Verdict
from reports.wording import counted
from validity.evidence.drawn import add_line
from validity.evidence.signal.judging import ruling_on
from validity.evidence.signal.measuring import MeasuredSignal, Signal
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval
from validity.readers.columns.names import background
from validity.settings import Settings


def describe(
    section: Section, measured: MeasuredSignal, rulings: dict[str, Ruling[Signal]], settings: Settings
) -> None:
    least = settings.threshold("structure_r")
    section.rule = (
        f"Yes if the correlation (r) with {settings.yardstick} is clearly at least {number(least)}, allowing for any "
        "recorded background, such as age, gender, raters and amount of text. No if clearly less. Most other "
        "questions get a Yes only if this one does."
    )
    section.limits += [
        "Only what the inputs record can be held constant. A score may rest on something else.",
        "A Yes counts for other evidence only if what is held constant explains under a third of r.",
    ]
    if not measured.signals:
        section.missing.append("This needs labels for the predicted traits: give them with --truth or in the corpus.")
        return
    section.judgements = [one.judgement(trait, _reason(one, measured, settings)) for trait, one in rulings.items()]
    for judgement in (one for main in section.judgements for one in (main, *main.elsewhere)):
        judgement.about = _allowing(measured.held[judgement.domain])
    for domain, held in measured.held.items():
        here = [ruling_on(signal, settings) for signal in measured.signals if signal.domain == domain]
        is_judged = any(one.domain == domain for one in section.judgements)
        section.findings += _findings(here, held, is_judged=is_judged)
        if is_judged and "gender" not in map(background, held):
            wanted = "age and gender" if held else "age, gender and word count"
            section.requests = [
                f"people's background, such as {wanted}, to check that the scores do not only reflect it"
            ]
        section.methods.append(
            f"Signal{in_domain(domain)} was the correlation of scores and labels, holding constant {listing(held)}."
            if held
            else f"Signal{in_domain(domain)} was the plain correlation of scores and labels."
        )
        if not held:
            section.missing.append(
                f"Nothing could be held constant{in_domain(domain)}, so the scores may only reflect who people are or "
                "how much they wrote. Give their age, gender and word count with --covariates, and name other "
                "columns with --control."
            )
    _add_table(section, measured)


def _allowing(held: list[str]) -> str:
    """Few enough words for the grid."""
    names = dict.fromkeys("text length" if name in ("length of text", "number of posts") else name for name in held)
    told = ", ".join(names) or "nothing else"
    return f"allowing for {told if len(told.split()) <= 3 else counted(len(held), 'background factor')}"


def _reason(ruling: Ruling[Signal], measured: MeasuredSignal, settings: Settings) -> str:
    signal, least = ruling.basis, number(settings.threshold("structure_r"))
    held = measured.held[signal.domain]
    if ruling.ground == "constant":
        return f"Everyone{in_domain(signal.domain)} gets the same score."
    result = f"{'Latent r' if signal.is_latent else 'r'} is {ruling.printed}{in_domain(signal.domain)} with "
    result += (
        f"{listing(held)} held constant ({number(signal.r.value)} without that)" if held else "nothing to hold constant"
    )
    if signal.without_extremes and ruling.ground == "extremes":
        return (
            f"{result}, but a few extreme values decide it: without them it is "
            f"{with_interval(signal.without_extremes)}."
        )
    by_ground = {
        "copy": "The scores seem to be made from the labels.",
        "trained": "People whom the predictor was trained on were kept, so this shows nothing.",
        "leaning": "If anything, the scores run against the labels.",
        "reversed": "The scores are reversed: they run against the labels.",
    }
    by_verdict = {
        Verdict.SUPPORTED: f"That is clearly at least {least}.",
        Verdict.CONTRADICTED: f"That is clearly below {least}.",
        Verdict.INCONCLUSIVE: f"These data cannot place it above or below {least}.",
    }
    return f"{result}. {by_ground.get(ruling.ground) or by_verdict[ruling.verdict]}"


def _findings(rulings: list[Ruling[Signal]], held: list[str], *, is_judged: bool) -> list[Finding]:
    place = in_domain(rulings[0].basis.domain)

    def traits(ground: str, verdict: Verdict | None = None) -> list[Signal]:
        return [one.basis for one in rulings if one.ground == ground and verdict in (None, one.verdict)]

    def names(signals: list[Signal]) -> str:
        return listing(signal.trait for signal in signals)

    def sizes(signals: list[Signal]) -> str:
        values = sorted(signal.adjusted_r.value or 0 for signal in signals)
        lowest, highest = number(values[0]), number(values[-1])
        return f"r = {lowest}" if lowest == highest else f"r from {lowest} to {highest}"

    found = []
    if signals := traits("confounded"):
        worst = max(signals, key=lambda signal: (signal.r.value or 0) - (signal.adjusted_r.value or 0))
        text = (
            f"The scores for {names(signals)}{place} owe much of their agreement to {listing(held)}. Allowing for "
            f"that, r for {worst.trait} falls from {number(worst.r.value)} to {number(worst.adjusted_r.value)}."
        )
        found.append(Finding("confounded", text, 96))
    if signals := traits("copy"):
        text = (
            f"The scores for {names(signals)}{place} seem to be made from the labels, or from some of their raters or "
            "items. Check that the predictor never saw them."
        )
        found.append(Finding("copied_labels", text, 95))
    if signals := traits("extremes"):
        text = f"A few extreme values decide the results for {names(signals)}{place}. Look for mistyped cells."
        found.append(Finding("extreme_values", text, 94))
    if signals := traits("reversed"):
        text = (
            f"The scores for {names(signals)}{place} are reversed: they run against the labels ({sizes(signals)}). "
            "Check which end is high in each file."
        )
        found.append(Finding("reversed", text, 93))
    if signals := traits("leaning"):
        text = f"If anything, the scores for {names(signals)}{place} run against the labels ({sizes(signals)})."
        found.append(Finding("against_labels", text, 92 if is_judged else 52))
    if signals := traits("constant"):
        found.append(Finding("constant", f"Everyone gets the same score for {names(signals)}{place}.", 92))
    for code, verdict, opening, weight in (
        ("no_signal", Verdict.CONTRADICTED, "The scores do not track", 49),
        ("signal", Verdict.SUPPORTED, "The scores track", 48),
        ("signal_unclear", Verdict.INCONCLUSIVE, "These data cannot show whether the scores track", 47),
    ):
        if signals := traits("", verdict):
            text = f"{opening} {names(signals)}{place}: {sizes(signals)}."
            found.append(Finding(code, text, weight if is_judged else weight - 20))
    return found


def _add_table(section: Section, measured: MeasuredSignal) -> None:
    table = section.table(
        "Agreement beyond the covariates",
        {"adjusted_r": "r, covariates held constant", "plain_r": "Plain r", "covariates_r": "Covariates alone"},
        note="The last column is how well the covariates predict the labels without any score. "
        "Scores are compared with binary labels on the latent scale.",
    )
    for signal in measured.signals:
        found = {"adjusted_r": signal.adjusted_r, "plain_r": signal.r, "covariates_r": signal.covariates_r}
        add_line(table, found, signal.trait, signal.domain)

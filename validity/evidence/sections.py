"""From a study to a predictor's sections: each kind of evidence is measured, judged and described."""

import re
from importlib import import_module
from typing import Any, NamedTuple

from reports.record import Judgement, Section, Verdict
from validity.evidence import together
from validity.evidence.content.ratings import POSTS_TO_RATE
from validity.evidence.settling import Growth, Projection, estimates_in
from validity.evidence.study import Study
from validity.evidence.verdicts import Ruling, in_domain, listing
from validity.kinds import KINDS

_WHY_NO_YES = {
    "confounded": "much of the agreement comes from background or amount of text",
    "copy": "the scores seem to be made from the labels",
    "trained": "people whom the predictor was trained on were kept",
    "reversed": "the scores are reversed",
    "constant": "everyone gets the same score",
}
_COUNTED = {"content": "rated posts", "generalizability": "people in the smaller domain"}


class _Assessment(NamedTuple):
    section: Section
    projection: Projection


def _assessed(study: Study, predictor: str, kind: str, measured: object = None) -> _Assessment:
    module, settings, entry = import_module(f"validity.evidence.{kind}"), study.settings, KINDS[kind]
    measured = module.measure(study, predictor) if measured is None else measured
    withhold_small(measured, study.fewest_people)
    projection = Projection(measured, module.judge, settings, kind)
    section = Section(kind, predictor, entry.title, entry.question.format(yardstick=settings.yardstick), rule="")
    module.describe(section, measured, projection.rulings, settings)
    section.tables = [table for table in section.tables if table.rows]
    for sentences in (section.missing, section.methods, section.references):
        sentences[:] = dict.fromkeys(sentences)
    return _Assessment(section, projection)


def sections_of(study: Study, predictor: str) -> list[Section]:
    """Every kind's section, with a judgement for every trait."""
    traits = dict.fromkeys(trait for sample in study.samples_of(predictor) for trait in sample.traits)
    signal = _assessed(study, predictor, "signal")
    wanted = [kind for kind in KINDS if kind != "signal" and study.settings.wants(kind)]
    found = together.measured(study, predictor, wanted)
    assessed = {"signal": signal} | {kind: _assessed(study, predictor, kind, found[kind]) for kind in wanted}
    sections = [
        _section(study, assessed[kind], signal) if kind in assessed else _left_out(predictor, kind) for kind in KINDS
    ]
    for section in sections:
        judged = {judgement.trait: judgement for judgement in section.judgements}
        section.judgements = [
            judged.get(trait) or Judgement(trait, Verdict.NOT_ASSESSED, _why_untested(section, trait))
            for trait in traits
        ]
    return sections


def section_of(study: Study, predictor: str, kind: str) -> Section:
    """One kind's section, with a judgement for each trait that it could judge."""
    signal = _assessed(study, predictor, "signal") if KINDS[kind].needs_signal else None
    return _section(study, _assessed(study, predictor, kind), signal)


def _section(study: Study, own: _Assessment, signal: _Assessment | None) -> Section:
    kind = own.section.evidence
    labelled = {trait for sample in study.samples_of(own.section.predictor) for trait in sample.labelled}
    signals = {one.trait: one for one in signal.section.judgements} if signal else {}
    for judgement in own.section.judgements:
        holding = signal.projection if signal and KINDS[kind].needs_signal and judgement.trait in labelled else None
        if holding:
            _hold_to_signal(judgement, signals.get(judgement.trait))
        if judgement.verdict is Verdict.INCONCLUSIVE:
            _advise(study, judgement, own, holding)
    if KINDS[kind].needs_signal:
        _tell_signal(own.section, list(signals.values()))
    return own.section


def _tell_signal(section: Section, signals: list[Judgement]) -> None:
    """No sentence names a reversed trait without saying so, or promises one person what seen labels gave."""

    def told(text: str) -> str:
        named = [one for one in signals if re.search(rf"(?<!\w){re.escape(one.trait)}(?!\w)", text)]
        if not (turned := [one for one in named if one.ground == "reversed"]):
            return text
        subject = "These scores" if turned == named else f"The scores for {listing(one.trait for one in turned)}"
        return f"{text} {subject} are reversed{_only_in(turned[0])}."

    for finding in section.findings:
        finding.text = told(finding.text)
    has_seen_labels = any(one.ground in ("copy", "trained") for one in signals)
    section.for_one_person = [] if has_seen_labels else [told(text) for text in section.for_one_person]


def _only_in(signal: Judgement) -> str:
    """The place of a fault that other domains do not share."""
    return in_domain(signal.domain) if any(other.ground != signal.ground for other in signal.elsewhere) else ""


def withhold_small(measured: object, fewest: int) -> None:
    """Empty every estimate among these results that rests on fewer people, before anything can judge or print it."""
    for estimate in estimates_in(measured):
        if estimate.n and estimate.n < fewest:
            estimate.value = estimate.low = estimate.high = estimate.p = None
            estimate.note = f"fewer than {fewest} people"


def _held(verdict: Verdict, signal: Ruling[Any] | Judgement | None) -> Verdict:
    """Noise is even-handed, leaks nothing and keeps traits apart, so no Yes counts until the score tracks its trait."""
    ground = signal.ground if signal else ""
    is_shown = signal is not None and signal.verdict is Verdict.SUPPORTED and ground != "confounded"
    if (verdict is Verdict.SUPPORTED and not is_shown) or (verdict is Verdict.CONTRADICTED and ground == "extremes"):
        return Verdict.INCONCLUSIVE
    return verdict


def _hold_to_signal(judgement: Judgement, signal: Judgement | None) -> None:
    """In another domain it is held to the signal there, or to the main one where that domain has no labels."""
    by_domain = {one.domain: one for one in (signal, *signal.elsewhere)} if signal else {}
    for other in judgement.elsewhere:
        _withhold(other, by_domain.get(other.domain, signal))
    if signal and signal.ground == "reversed":
        judgement.reason = f"The scores are reversed{_only_in(signal)}: they run against the labels. {judgement.reason}"
    was_yes = judgement.verdict is Verdict.SUPPORTED
    if _withhold(judgement, signal):
        judgement.reason += f" But {'that earns no Yes, since ' if was_yes else ''}{judgement.caveat}."


def _withhold(judgement: Judgement, signal: Judgement | None) -> bool:
    """Make the verdict Unclear if signal demands it, and say whether it did."""
    # No extreme value undoes a count of people whom the predictor was trained on.
    if judgement.ground == "trained" or _held(judgement.verdict, signal) is judgement.verdict:
        return False
    judgement.caveat = (
        _WHY_NO_YES.get(signal.ground if signal else "", f"the scores are not shown to track {judgement.trait}")
        if judgement.verdict is Verdict.SUPPORTED
        else "a few extreme values may decide that"
    )
    judgement.verdict, judgement.ground = Verdict.INCONCLUSIVE, "signal"
    return True


def _advise(study: Study, judgement: Judgement, own: _Assessment, signal: Projection | None) -> None:
    """`signal` is given where a Yes depends on it."""
    trait, kind = judgement.trait, own.section.evidence

    def held(verdict: Verdict, growth: Growth) -> Verdict:
        return _held(verdict, signal.after(Growth(growth.times)).get(trait)) if signal else verdict

    people, noun = judgement.estimate.n if judgement.estimate else None, _COUNTED.get(kind, "people")
    if kind == "fairness":  # A gap counts the people of two groups alone.
        (sample,) = (one for one in study.samples_of(own.section.predictor) if one.domain.name == judgement.domain)
        people = sample.validity(trait)[1]
    elif signal and trait in signal.rulings and own.projection.rulings[trait].verdict is not Verdict.INCONCLUSIVE:
        people, noun = signal.rulings[trait].basis.r.n, "people"  # It waits for signal alone.
    own.projection.advise(judgement, people, noun, held)
    if noun == _COUNTED["content"] and (judgement.people_needed or 0) > POSTS_TO_RATE:
        judgement.reason += f" A sheet holds only {POSTS_TO_RATE}, so add raters, whose mean rating is less noisy."


def _why_untested(section: Section, trait: str) -> str:
    own = [row.estimate for table in section.tables[:1] for row in table.rows if row.trait == trait]
    if own and own[0].value is None and own[0].note:
        return f"It cannot be computed: {own[0].note}."
    return section.missing[0] if section.missing else "The inputs hold nothing on this trait."


def _left_out(predictor: str, kind: str) -> Section:
    missing = f"This evidence was left out of the audit. Add {kind} to --evidence."
    return Section(kind, predictor, kind.capitalize(), "", "", missing=[missing])

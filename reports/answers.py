"""Verdicts as sentences: the answer for each trait, and the answer that opens a section.

They are composed from the judgements that the grid prints, so the two cannot disagree.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reports.gauges import Gauge, dissent, gauges
from reports.overview import (
    NO_APPROVAL,
    Statement,
    first_no,
    is_assessed,
    judged_traits,
    judgement_on,
    numbered,
    was_left_out,
)
from reports.questions import BY_CONSEQUENCE, NO_IS_HARMLESS, TOPICS, consequence, question_of, yardstick
from reports.schema import Judgement, Record, Section, Verdict
from reports.wording import capitalised, listing, sentence, trait_name

_CORE = ("signal", "convergent")
_MOST_PHRASES = 3
_BY_GROUND = {
    "reversed": "The score is reversed: it runs against {yardstick}",
    "leaning": "If anything, the score runs against {yardstick}",
    "confounded": "The score's agreement with {yardstick} comes largely from other things, such as who people are or "
    "how much they wrote",
    "copy": "The score seems to be a copy of the labels, so it shows nothing about the predictor",
    "trained": "The predictor was trained on these people, so its agreement with them shows nothing",
    "extremes": "A few extreme values decide whether the score tracks this trait",
    "constant": "Everyone gets the same score",
}
_TRACKING = {
    Verdict.SUPPORTED: "The score tracks this trait closely enough to stand in for {yardstick}",
    Verdict.CONTRADICTED: "The score is too weak to stand in for {yardstick}, though it does track this trait",
    Verdict.INCONCLUSIVE: "The score is not shown to be strong enough to stand in for {yardstick}, though it does "
    "track this trait",
    Verdict.NOT_ASSESSED: "The score tracks this trait",
}
"""By the verdict on standing in. The weakness leads, since a reader may stop there."""
_NOT_TRACKED = {Verdict.CONTRADICTED: "it does not track it", Verdict.INCONCLUSIVE: "it is not shown to track it"}
_NOT_STANDING_IN = {Verdict.CONTRADICTED: "it is too weak", Verdict.INCONCLUSIVE: "that is unclear"}


class _Core(NamedTuple):
    """Whether the score measures the trait, and the number that says so."""

    claim: str
    numbers: list[Gauge]
    is_tracked: bool = False


def trait_answers(audit: Record, predictor: str, *, grouped: bool = False, terse: bool = False) -> list[Statement]:
    """Two sentences a trait. `grouped` gives one pair for all traits of which the first sentence says the same.

    With `terse`, the second sentence keeps only what is ruled out.
    """
    sections = {section.evidence: section for _, section in numbered(audit, predictor)}
    others = sorted((one for kind, one in sections.items() if kind not in _CORE and is_assessed(one)), key=consequence)
    alike: dict[object, dict[str, _Core]] = {}
    for trait in judged_traits(audit, predictor):
        core = _core(sections, trait)
        word_for_word = trait if core.numbers else (core.claim, _rest(audit, others, [trait], core.is_tracked))
        alike.setdefault(core.claim if grouped else word_for_word, {})[trait] = core
    answers = []
    for cores in alike.values():
        first, traits = next(iter(cores.values())), list(cores)
        claim = first.claim.replace("{yardstick}", yardstick(audit), 1)
        claim = claim.replace("this trait", "these traits").replace("track it", "track them") if traits[1:] else claim
        text, rest = f"{claim}{_numbers(list(cores.values()))}.", _rest(audit, others, traits, first.is_tracked, terse)
        answers.append(Statement(f"{listing(map(trait_name, traits))}:", text, sequel=rest))
    return answers


def in_short(audit: Record, predictor: str) -> Statement:
    """Which scores can stand in and what failed, for a reader who reads no further. It is not a verdict on a use."""
    sections = {section.evidence: section for _, section in numbered(audit, predictor)}
    judged = {kind: section.judgements for kind, section in sections.items() if is_assessed(section)}
    standing = [one for one in judged.get("convergent", []) if one.verdict is Verdict.SUPPORTED]
    strong = f"strong enough to stand in for {yardstick(audit)}"
    if standing:
        is_local = any(other.verdict is not Verdict.SUPPORTED for one in standing for other in one.elsewhere)
        whose = "Every score is" if standing == judged["convergent"] else ""
        whose = whose or f"Only for {listing(one.trait for one in standing)} is the score shown to be"
        told = [f"{whose} {strong}{', though not in every corpus' * is_local}."]
    elif "convergent" in judged:
        told = [f"No score is shown to be {strong}."]
    else:
        told = [f"Whether any score is {strong} was not tested."]
    failed = (kind for kind in TOPICS if any(map(first_no, judged.get(kind, []))))
    if topics := dict.fromkeys(TOPICS[kind] for kind in sorted(failed, key=lambda kind: consequence(sections[kind]))):
        told.append(f"There are clear failures on {_all(topics)}.")
    is_fair = "fairness" in judged and all(one.verdict is Verdict.SUPPORTED for one in judged["fairness"])
    if not is_fair and TOPICS["fairness"] not in topics:
        told.append("Fairness across groups is not established.")
    return Statement("In short.", " ".join(told), sequel=NO_APPROVAL)


def untested(audit: Record, predictor: str) -> str:
    """What is known of no trait."""
    sections = [one for _, one in numbered(audit, predictor) if not is_assessed(one) and _counts(one)]
    phrases = [
        question_of(audit, one).unknown for one in sorted(sections, key=consequence) if one.evidence not in _CORE
    ]
    return f"whether the score {_either(phrases)}." if phrases else ""


def _core(sections: dict[str, Section], trait: str) -> _Core:
    blank = Section("", "", "", "", "")
    tracking, strength = (sections.get(kind, blank) for kind in _CORE)
    signal, convergent = judgement_on(tracking, trait), judgement_on(strength, trait)
    agreement, adjusted = (_with_dissent(one, trait) for one in (strength, tracking))
    if signal.ground in _BY_GROUND:
        return _Core(_BY_GROUND[signal.ground], [] if signal.ground == "confounded" else adjusted)
    if signal.verdict is Verdict.SUPPORTED:
        claim = _TRACKING[convergent.verdict]
        if exceptions := _exceptions(signal, convergent):
            claim = f"In {signal.domain}, t{claim[1:]}{exceptions}"
        return _Core(claim, agreement or adjusted, is_tracked=True)
    if signal.verdict is Verdict.CONTRADICTED:
        return _Core("The score does not track this trait to any useful degree", adjusted)
    if signal.verdict is Verdict.INCONCLUSIVE:
        claim = "These data cannot show whether the score tracks this trait at all"
        is_weak = convergent.verdict is Verdict.CONTRADICTED
        return _Core(claim + ", but it is too weak to stand in for {yardstick}" * is_weak, adjusted)
    if convergent.verdict is Verdict.NOT_ASSESSED:
        return _Core("Nothing here tests whether the score measures this trait", [])
    how = {Verdict.SUPPORTED: "is strong enough", Verdict.CONTRADICTED: "is too weak"}
    claim = f"The score {how.get(convergent.verdict, 'is not shown to be strong enough')} to stand in for {{yardstick}}"
    return _Core(claim, agreement, is_tracked=True)


def _exceptions(signal: Judgement, convergent: Judgement) -> str:
    """The corpora of which the claim is too kind."""
    worse: dict[str, str] = {}
    for judgement, wording in (signal, _NOT_TRACKED), (convergent, _NOT_STANDING_IN):
        for other in judgement.elsewhere:
            if other.verdict in wording and judgement.verdict not in (other.verdict, Verdict.CONTRADICTED):
                worse.setdefault(other.domain, wording[other.verdict])
    places = {words: listing(corpus for corpus in worse if worse[corpus] == words) for words in worse.values()}
    return "".join(f"; in {corpora} {words}" for words, corpora in places.items())


def _with_dissent(section: Section, trait: str) -> list[Gauge]:
    judgement = judgement_on(section, trait)
    own = gauges(section, judgement)[0]
    return [gauge for gauge in (own, *dissent(section, judgement)) if gauge.value and own.value]


def _numbers(cores: list[_Core]) -> str:
    """Such as " (r = .49 in kaggle, but .28 in reddit)"."""
    by_corpus: dict[str, list[Gauge]] = {}
    for gauge in (gauge for core in cores for gauge in core.numbers[: 1 if cores[1:] else None]):
        by_corpus.setdefault(gauge.judgement.domain, []).append(gauge)
    parts = []
    for corpus, found in by_corpus.items():
        found.sort(key=lambda gauge: gauge.estimate.value or 0)
        parts.append(" to ".join(dict.fromkeys([found[0].value, found[-1].value])) + _in(corpus))
    return f" (r = {', '.join(parts)})" if parts else ""


def _rest(audit: Record, sections: list[Section], traits: list[str], is_tracked: bool, terse: bool = False) -> str:
    """What else is shown, ruled out and open. A Yes that another corpus denies is told as that corpus's No.

    Only the Yeses that matter most to a decision are named, since the grid has them all.
    """
    shown, ruled_out, unknown = [], [], []
    for section in filter(_counts, sections):
        question = question_of(audit, section)
        judgements = [judgement_on(section, trait) for trait in traits]
        if failed := [one for judgement in judgements if (one := first_no(judgement))]:
            which = listing(one.trait for one in failed) * (len(failed) < len(traits))
            corpora = _either(dict.fromkeys(one.domain for one in failed)) * (len(audit.people) > 1)
            about = failed[0].about * (len(traits) == 1 and not terse)
            detail = ", ".join(filter(None, [f"{which}{_in(corpora)}".strip(), about]))
            ruled_out.append(question.no + (f" ({detail})" if detail else ""))
        elif all(judgement.verdict is Verdict.SUPPORTED for judgement in judgements):
            is_local = any(other.verdict is Verdict.INCONCLUSIVE for one in judgements for other in one.elsewhere)
            corpora = listing(dict.fromkeys(judgement.domain for judgement in judgements))
            shown += [question.yes + f" (in {corpora})" * is_local] * (section.evidence in BY_CONSEQUENCE)
        elif is_tracked or section.evidence in BY_CONSEQUENCE:
            unknown.append(question.unknown)
    if terse:
        shown, unknown = [], []
    parts = [_all(shown[:_MOST_PHRASES]), _all(ruled_out)]
    if shown and not is_tracked:
        parts[0] += " (which does not make it right)"
    known = ", but ".join(filter(None, parts))
    if unknown[_MOST_PHRASES:]:
        open_ = f"much is still open, such as whether it {_either(unknown[: _MOST_PHRASES - 1])}"
    else:
        open_ = f"it is not known whether it {_either(unknown)}" if unknown else ""
    text = "; ".join(filter(None, [known and f"it {known}", open_]))
    return text and sentence(capitalised(text))


def _counts(section: Section) -> bool:
    return section.evidence not in NO_IS_HARMLESS


def section_answer(audit: Record, section: Section) -> list[Statement]:
    """A line for each verdict, with its traits. The worst news comes first."""
    question = question_of(audit, section)
    if not is_assessed(section):
        reasons = [*section.missing, *(judgement.reason for judgement in section.judgements), ""]
        why = (
            "It was left out of this audit."
            if was_left_out(section)
            else question.needs and f"It needs {question.needs}."
        )
        return [Statement("Not tested.", why or reasons[0], verdict=Verdict.NOT_ASSESSED)]
    answers = []
    for verdict in Verdict.CONTRADICTED, Verdict.SUPPORTED, Verdict.INCONCLUSIVE, Verdict.NOT_ASSESSED:
        alike: dict[str, list[Judgement]] = {}
        for judgement in (one for one in section.judgements if one.verdict is verdict):
            alike.setdefault(Gauge(judgement).caveat, []).append(judgement)
        for caveat, judgements in alike.items():
            phrase = {Verdict.SUPPORTED: question.yes, Verdict.CONTRADICTED: question.no}.get(verdict)
            corpora = {judgement.domain for judgement in judgements}
            where = _in(min(corpora)) if len(corpora) == 1 < len(audit.people) else ""
            why = caveat or (f"the score {phrase}" if phrase else "")
            text = " ".join(filter(None, [why and sentence(capitalised(why)), _settling(section, judgements)]))
            answers.append(
                Statement(f"{verdict.answer} for {_traits(section, judgements)}{where}.", text, verdict=verdict)
            )
    return [*answers, *_other_corpora(section)]


def _traits(section: Section, judgements: list[Judgement]) -> str:
    is_all = 2 < len(judgements) == len(section.judgements)
    return "every trait" if is_all else listing(trait_name(judgement.trait) for judgement in judgements)


def _settling(section: Section, judgements: list[Judgement]) -> str:
    if judgements[0].verdict is not Verdict.INCONCLUSIVE:
        return ""
    settled = [judgement for judgement in judgements if judgement.people_needed]
    if not settled:
        return "" if judgements[0].caveat else "These data cannot tell."
    fewest, *_, most = sorted([judgement.people_needed or 0 for judgement in settled] * 2)
    count = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    what = "it" if settled == judgements else listing(judgement.trait for judgement in settled)
    return f"About {count} {'rated posts' if section.evidence == 'content' else 'people'} would probably settle {what}."


def _other_corpora(section: Section) -> Iterator[Statement]:
    differing: dict[str, dict[str, list[str]]] = {}
    for judgement in section.judgements:
        for other in judgement.elsewhere:
            if other.verdict not in (judgement.verdict, Verdict.NOT_ASSESSED):
                differing.setdefault(other.domain, {}).setdefault(other.verdict.answer, []).append(other.trait)
    for corpus, verdicts in differing.items():
        text = "; ".join(f"{answer} for {listing(traits)}" for answer, traits in verdicts.items())
        yield Statement(f"Different in {corpus}:", f"{text}.")


def _in(corpus: str) -> str:
    return f" in {corpus}" if corpus else ""


def _all(phrases: Iterable[str]) -> str:
    return listing(phrases, most=None)


def _either(phrases: Iterable[str]) -> str:
    return listing(phrases, "or", most=None)

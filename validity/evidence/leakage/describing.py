"""Leakage in words, tables and figures."""

from reports.record import Estimate, Finding, Forest, Point, Section, Verdict
from reports.wording import counted
from validity.evidence.benchmark_notes import benchmark_source, ceiling, cite_review
from validity.evidence.drawn import add_line
from validity.evidence.leakage.judging import LEAST_MASKED_SHARE, is_tested
from validity.evidence.leakage.measuring import Ladder, LeakageInDomain
from validity.evidence.study import CueBaselines
from validity.evidence.verdicts import Ruling, a_fall, at_most, in_domain, listing, number, with_interval
from validity.models import overlap
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign

_MASKINGS = {"none": "No masking", "paper": "Paper masking", "strict": "Strict masking"}
BASELINES = {
    "cue_only_r": "Cue words only",
    **{f"retrained_r_{masking}": f"All words, {heading.lower()}" for masking, heading in _MASKINGS.items()},
}


def describe(
    section: Section,
    measured: list[LeakageInDomain],
    rulings: dict[str, Ruling[Ladder | LeakageInDomain]],
    settings: Settings,
) -> None:
    section.rule = (
        "Yes if, with the words that give the label away hidden, the fall in r is clearly at most "
        f"{number(settings.threshold('leakage_drop'))}. No if it is clearly more, or if the predictor was "
        f"trained on these people. At least {LEAST_MASKED_SHARE:.0%} of people must use such words."
    )
    section.limits.append(
        "Masking knows English typology jargon. It cannot remove a topic or a paraphrase of the label."
    )
    for domain in measured:
        section.missing += _untested(domain)
        section.findings += [*_falls(domain, settings), *_cues(domain), *_overlap(domain, settings)]
        _add_tables(section, domain)
    _add_ceiling(section, measured, settings)
    if any(domain.overlap is None for domain in measured):
        section.missing.append(
            "Overlap with the predictor's training people is unknown. Only a model folder records them: "
            "give one as --predictor with --corpus."
        )
    else:
        section.methods.append(overlap.METHOD)
    if rulings and any(domain.overlap is None or domain.overlap_is_partial for domain in measured):
        text = "Whether the predictor was trained on these people cannot be checked. If it was, its r is too high."
        section.findings.append(Finding("overlap_unknown", text, 52))
        section.requests.append("a list of the people whom the predictor was trained on")
    elif not rulings and any(domain.ladders and "none" in domain.maskings for domain in measured):
        section.requests.append("texts in which people name their own trait or type, if your real texts ever do")
    section.judgements = [own.judgement(trait, _reason(own, measured[0], settings)) for trait, own in rulings.items()]
    _add_figures(section, measured, settings)


def _untested(domain: LeakageInDomain) -> list[str]:
    place, missing = in_domain(domain.name), []
    if domain.is_withheld:
        missing.append(f"Unmasked text was not sent, so leakage{place} is not tested. --send-unmasked sends it.")
    elif "none" not in domain.maskings or not domain.maskings[1:]:
        missing.append(
            f"Leakage{place} needs scores of masked and unmasked text. Give --predictor with --corpus, or a score "
            "file with a 'masking' column."
        )
    elif not domain.validities:
        missing.append(f"Leakage{place} needs labels. Give --truth.")
    elif not is_tested(domain):
        missing.append(
            f"Masking changed the {'text' if domain.has_corpus else 'scores'} of {domain.masked_share:.0%} of the "
            f"people{place}, too few to test leakage. Give text in which people name their type."
        )
    if domain.cue_share and (domain.cue_share.n or 0) < CueBaselines.LEAST_PEOPLE:
        missing.append(f"The cue-only and retrained baselines{place} need {CueBaselines.LEAST_PEOPLE} labelled people.")
    return missing


def _trained_on(domain: LeakageInDomain) -> str:
    return f"The predictor was trained on {domain.overlap:,} of the {domain.people:,} people{in_domain(domain.name)}."


def _reason(ruling: Ruling[Ladder | LeakageInDomain], home: LeakageInDomain, settings: Settings) -> str:
    if isinstance(ladder := ruling.basis, LeakageInDomain):
        return f"{_trained_on(ladder)} They were kept."
    least, *_, most = (f"{number(r.value)} with {_MASKINGS[masking].lower()}" for masking, r in ladder.r.items())
    reason = (
        f"r is {least} and {most}{in_domain(ladder.domain)}: {a_fall(ladder.fall)}. The limit is a fall of "
        f"{number(settings.threshold('leakage_drop'))}."
    )
    if ruling.verdict is Verdict.SUPPORTED and (home.overlap is None or home.overlap_is_partial):
        reason += " This holds only if the predictor was not trained on these people, which cannot be known here."
    return reason


def _falls(domain: LeakageInDomain, settings: Settings) -> list[Finding]:
    place, limit = in_domain(domain.name), settings.threshold("leakage_drop")
    if leaking := [one for one in domain.ladders if at_most(one.fall, limit) is Verdict.CONTRADICTED]:
        rest, weight = ("come from text without them", 55) if domain.is_main_masked else ("may be inflated by them", 90)
        text = (
            f"For {listing(one.trait for one in leaking)}{place}, the predictor reads words that give the label away."
        )
        return [Finding("leaking", f"{text} The other results {rest}.", weight)]
    defined = [one for one in domain.ladders if one.fall.value is not None]
    if not (defined and is_tested(domain)):
        return []
    most = max(defined, key=lambda one: one.fall.value or 0)
    result = (
        f"most for {most.trait}: by {with_interval(most.fall)}" if (most.fall.value or 0) >= 0.005 else "for no trait"
    )
    return [Finding("masking_drop", f"Masking label cues{place} lowers r {result}.", 30)]


def _cues(domain: LeakageInDomain) -> list[Finding]:
    if not domain.cue_share or domain.cue_share.value is None:
        return []
    people = domain.cue_share.n or 0
    text = f"{domain.cue_share.value * people:,.0f} of {people:,} people{in_domain(domain.name)} use a label cue"
    cue_only = {trait: found["cue_only_r"] for trait, found in domain.baselines.items() if found}
    if clear := [trait for trait, r in cue_only.items() if clear_sign(r) > 0]:
        trait = max(clear, key=lambda trait: cue_only[trait].value or 0)
        text += f", and those words alone predict {trait} at r = {with_interval(cue_only[trait])}"
    return [Finding("corpus_cues", f"{text}.", 30)]


def _overlap(domain: LeakageInDomain, settings: Settings) -> list[Finding]:
    if not domain.overlap:
        return []
    fate, weight = ("kept, which inflates every result", 95) if settings.keep_overlap else ("left out", 30)
    return [Finding("overlap", f"{_trained_on(domain)} They were {fate}.", weight)]


def _add_ceiling(section: Section, measured: list[LeakageInDomain], settings: Settings) -> None:
    band = ceiling(settings)
    assert band.high is not None
    if above := [
        (r.value, trait, domain.name)
        for domain in measured
        for trait, r in domain.validities.items()
        if r.low is not None and round(r.low, 2) > band.high
    ]:
        (r, top, domain), others = max(above), len({trait for _, trait, _ in above}) - 1
        rest = f" and {counted(others, 'other trait')}" if others else ""
        text = (
            f"For {top}{in_domain(domain)} (r = {number(r)}){rest}, "
            f"agreement is above the published ceiling for Big Five {settings.label_kind}, {number(band.high)}. "
            "That is no proof of leakage, but calls for a check."
        )
        section.findings.append(Finding("above_ceiling", text, 50))
        cite_review(section)


def _add_tables(section: Section, domain: LeakageInDomain) -> None:
    by_masking = section.table(
        "Validity under each masking",
        {**{f"r_{masking}": heading for masking, heading in _MASKINGS.items()}, "masking_drop": "Fall in r"},
        note="r is latent for binary labels, and counts as 0 where masking leaves the scores constant.",
    )
    steps = section.table("Each step of masking", {"masking_drop": "Fall in r"}, secondary=True, detail_heading="Step")
    for one in domain.ladders:
        add_line(
            by_masking, {f"r_{m}": r for m, r in one.r.items()} | {"masking_drop": one.fall}, one.trait, domain.name
        )
        for step, fall in one.steps.items():
            steps.add("masking_drop", fall, one.trait, domain.name, step)
    moves = section.table(
        "How far masking moves the scores",
        {"masking_agreement": "r between scores before and after masking"},
        note="This needs no labels.",
        secondary=True,
    )
    for trait, agreement in domain.agreement.items():
        moves.add("masking_agreement", agreement, trait, domain.name)
    baselines = section.table(
        "How much the corpus has to leak",
        BASELINES,
        note="r of lexical models that were cross-validated within the corpus, not of the audited predictor. "
        "The intervals hold the fitted models fixed.",
    )
    for trait, found in domain.baselines.items():
        add_line(baselines, found, trait, domain.name)
    cues = section.table("People who use a label cue", {"cue_share": "Share of people"}, secondary=True)
    add_line(cues, {"cue_share": domain.cue_share}, domain=domain.name)
    if domain.overlap is not None:
        count = Estimate(domain.overlap, n=domain.people, method="Count, by the model folder's record")
        title = "People whom the predictor was trained on"
        section.table(title, {"overlap_people": "People"}, digits={"overlap_people": 0}).add(
            "overlap_people", count, domain=domain.name
        )


def _add_figures(section: Section, measured: list[LeakageInDomain], settings: Settings) -> None:
    axis = "r with the labels"
    if ladders := [ladder for domain in measured for ladder in domain.ladders if domain.masked_share]:
        points = [
            Point(one.trait, r, _MASKINGS[masking], one.domain) for one in ladders for masking, r in one.r.items()
        ]
        caption = (
            "A predictor that reads the label falls from one masking to the next. Paper masking removes type codes and "
            f"links, and strict masking other typology jargon too. {benchmark_source(one.trait for one in ladders)}"
        )
        title = "Agreement with the labels as more of the words that give them away are hidden"
        section.figures.append(Forest("masking", title, axis, points, [ceiling(settings)], caption))
        cite_review(section)
        section.methods.append(
            "The same people were scored with label cues left in and masked (paper: type codes and links; "
            "strict: also other typology jargon), and the falls in r were given paired bootstrap intervals."
        )
    if points := [
        Point(trait, r, BASELINES[statistic], domain.name)
        for domain in measured
        for trait, found in domain.baselines.items()
        for statistic, r in found.items()
    ]:
        caption = "Lexical models trained within each corpus. The gap between maskings is what the cues give away."
        title = "How much of the labels the corpus's own words give away"
        section.figures.append(Forest("corpus-leakage", title, axis, points, caption=caption))
        section.methods.append(
            f"N-gram ridge models were cross-validated in {CueBaselines.FOLDS} folds on the cue words alone and on the "
            f"text under each masking, with up to {CueBaselines.MAX_PEOPLE:,} people and "
            f"{CueBaselines.MAX_CHARACTERS:,} characters a person."
        )

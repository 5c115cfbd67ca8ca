"""Reliability evidence in sentences: the rule, reasons, findings, gaps and methods."""

import math

from conversions.benchmarks import QUESTIONNAIRE_RETEST
from reports.record import MEAN, Finding, Section, Verdict
from reports.wording import counted
from validity.evidence.benchmark_notes import cite_review
from validity.evidence.indicators import CONTROL
from validity.evidence.phrases import percent
from validity.evidence.reliability.displays import add_displays
from validity.evidence.reliability.internal import OWN
from validity.evidence.reliability.judging import JudgedCoefficient, coefficients
from validity.evidence.reliability.measuring import Repeatability
from validity.evidence.verdicts import Ruling, at_most, in_domain, listing, number, with_interval, within
from validity.predictors.bundles import HALVES
from validity.settings import Settings
from validity.stats.core.multiplicity import size
from validity.traits import MBTI


def describe(
    section: Section, measured: list[Repeatability], rulings: dict[str, Ruling[JudgedCoefficient]], settings: Settings
) -> None:
    threshold = settings.threshold("reliability")
    has_retest = any(found.retests for found in measured)
    section.rule = (
        f"Yes if people's scores on two occasions clearly agree at {number(threshold)} or more, in order and in level. "
        f"No if they clearly agree less. {'Where' if has_retest else 'Since'} there is no second occasion, parts of "
        "one text are compared, an easier test."
    )
    section.limits = [
        "Consistency is not validity: writing style is stable, so even random weights give consistent scores.",
        "Split-half and alpha are not a retest. They cannot show drift over time.",
    ]
    if any(found.unit() == "sentence" and found.sample.view("parcel") for found in measured):
        section.limits.append(
            "Sentences of one text share its topic and the writer's mood that day, so they agree more than two "
            "texts by the same person would."
        )
    if any(found.retests and found.sample.view("interleaved") for found in measured):
        section.limits.append(
            "Each occasion has half of a person's posts, so the retest understates that of a score on all of them."
        )
    section.judgements = [ruling.judgement(trait, _reason(ruling, threshold)) for trait, ruling in rulings.items()]
    section.findings += _copied(rulings) + _drift(measured, settings)
    for found in measured:
        _add_opposed(section, found)
        _add_methods(section, found, settings)
    section.findings += _posts_needed(measured, threshold) + _summary(measured, rulings, threshold) + _control(measured)
    _add_flips(section, measured, rulings)
    add_displays(section, measured, threshold)
    if not has_retest:
        section.missing.append(
            "A retest needs later scores of the same people: give --retest, an 'occasion' column, or --predictor "
            "with a corpus of dated posts."
        )
        if rulings:
            section.requests.append("scores of the same people from new text, written some weeks later")
    if not any("alpha" in own for found in measured for own in found.consistencies[OWN].values()):
        section.missing.append(
            "Alpha and omega need scores on parts of each person's text: give --items, a 'parcel' "
            "column, or --predictor with a corpus of at least four posts or sentences a person."
        )


def _reason(ruling: Ruling[JudgedCoefficient], threshold: float) -> str:
    basis = ruling.basis
    reason = f"{basis.title} is {with_interval(basis.estimate)}{in_domain(basis.domain)}"
    if basis.agreement and basis.estimate.value is not None:
        reason += f", and the agreement ICC {with_interval(basis.agreement)}"
    if ruling.ground == "same text" and basis.copied:
        return f"{reason}, so high that the same text seems to have been scored twice."
    return f"{reason}, against a threshold of {number(threshold)}."


def _copied(rulings: dict[str, Ruling[JudgedCoefficient]]) -> list[Finding]:
    traits = [trait for trait, ruling in rulings.items() if ruling.basis.copied]
    text = f"Both occasions rank people almost identically on {listing(traits)}, as if one text was scored twice."
    return [Finding("copied_retest", f"{text} A retest needs new text.", 80)] if traits else []


def _summary(
    measured: list[Repeatability], rulings: dict[str, Ruling[JudgedCoefficient]], threshold: float
) -> list[Finding]:
    """The best coefficient of the only trait, or of the mean over traits."""
    overall, verb = (next(iter(rulings)), "is") if len(rulings) == 1 else (MEAN, "averages")
    if not (candidates := [one for one in coefficients(measured, overall) if one.estimate.value is not None]):
        return []
    best, place = candidates[0], in_domain(candidates[0].domain)
    text = f"{best.title} {verb} {with_interval(best.estimate)}{place}."
    if best.design == "retest_r":
        text += " Big Five questionnaires reach {} to {} over several weeks.".format(*map(number, QUESTIONNAIRE_RETEST))
    if failing := [trait for trait, ruling in rulings.items() if ruling.verdict is Verdict.CONTRADICTED]:
        text += f" Reliability is clearly below {number(threshold)} for {listing(failing)}."
        return [Finding("unreliable", text, 48)]
    return [Finding("reliability", text, 45)]


def _add_flips(section: Section, measured: list[Repeatability], rulings: dict[str, Ruling[JudgedCoefficient]]) -> None:
    """In the first domain that has a retest."""
    found = next((found for found in measured if found.retests), measured[0])
    rates = {
        trait: own["flip_rate"]
        for trait, own in found.retests.items()
        if trait in rulings and own["flip_rate"].value is not None and not rulings[trait].basis.copied
    }
    if not rates:
        return
    place, shares = in_domain(found.domain), [percent(rate) for rate in sorted(rates.values(), key=size)]
    span = " to ".join(dict.fromkeys([shares[0], shares[-1]]))
    scope = listing(rates) if len(rates) == 1 else "any one trait"
    text = f"Scored a second time, {span} of people{place} switch between high and low on {scope}"
    if found.type_flips and found.type_flips.low is not None:
        change = "get another type" if set(found.sample.traits) == set(MBTI) else "switch on at least one trait"
        text += f", and {percent(found.type_flips)} {change}"
        told = f"{percent(found.type_flips)} of people{place} {change} on the second occasion."
        section.findings.append(Finding("type_flips", told, 45))
    section.for_one_person.append(f"{text}.")


def _add_opposed(section: Section, found: Repeatability) -> None:
    if found.opposed_items:
        text = f"These items run against the rest of their scales{in_domain(found.domain)}: "
        text += f"{listing(found.opposed_items)}. They may be worded in reverse, and would then spoil the totals."
        section.findings.append(Finding("opposed_items", text, 75))
        section.missing.append("No item was flipped. If some are reverse-keyed, say so with --scale.")


def _drift(measured: list[Repeatability], settings: Settings) -> list[Finding]:
    """The largest drift of each sort, in any domain. The rule judges only the agreement that is left."""
    findings = []
    for statistic, rule, limit, sign in (
        ("drift", at_most, "drift_r", "r falls by up to {}"),
        ("mean_shift_sd", within, "drift_shift", "the average moves by up to {} SD"),
    ):
        clear = [
            (size(own[statistic]), trait, found.domain)
            for found in measured
            for trait, own in found.retests.items()
            if trait != MEAN
            and statistic in own
            and rule(own[statistic], settings.threshold(limit)) is Verdict.CONTRADICTED
        ]
        if clear:
            (most, _, domain), traits = max(clear), listing(dict.fromkeys(trait for _, trait, _ in clear))
            text = f"Scores for {traits} drift over time, so an old score goes stale whatever the verdict"
            findings.append(Finding("drift", f"{text} ({sign.format(number(most))}{in_domain(domain)}).", 72))
    return findings


def _posts_needed(measured: list[Repeatability], threshold: float) -> list[Finding]:
    """In the first domain where sets of posts were scored."""
    found = next((found for found in measured if found.curves), measured[0])
    needs = {trait: curve.needed.value for trait, curve in found.curves.items() if curve.needed.value is not None}
    if not needs:
        return []
    hardest = max(needs, key=needs.__getitem__)
    about, scored = max(1, math.ceil(float(f"{needs[hardest]:.2g}"))), max(found.curves[hardest].reliability)
    scope = "every trait" if len(needs) == len(found.curves) > 1 else hardest
    text = (
        f"A reliability of {number(threshold)} on {scope} takes about {counted(about, found.unit())} a person"
        f"{in_domain(found.domain)}{f' (projected from {scored})' * (about > scored)}, before any change over time."
    )
    return [Finding(f"{found.unit()}s_needed", text, 52)]


def _control(measured: list[Repeatability]) -> list[Finding]:
    """In the first domain that has a control: the mean over traits, which comes last, or the only trait."""
    for found in measured:
        controls = list(found.consistencies[CONTROL].values())
        if controls and (alpha := controls[-1].get("alpha")) and alpha.value is not None:
            text = f"For comparison, random weights give an alpha of {number(alpha.value)}{in_domain(found.domain)}."
            return [Finding("control", text, 30)]
    return []


def _add_methods(section: Section, found: Repeatability, settings: Settings) -> None:
    sample = found.sample
    if found.retests:
        design = "between the occasions '{}' and '{}'".format(*sample.view("occasion"))
        if sample.view("interleaved"):
            gap = f" and {settings.retest_gap_days:g} days left between them" if settings.retest_gap_days else ""
            design = (
                f"between each person's early and late posts, split at the median date with days kept whole{gap}, "
                "beside an interleaved split of the same sizes"
            )
        section.methods.append(
            f"Retest reliability was the Pearson and intraclass correlation (Shrout and Fleiss, 1979) {design}."
        )
        section.references.append(
            "Shrout, P. E., & Fleiss, J. L. (1979). Intraclass correlations: Uses in assessing rater reliability. "
            "Psychological Bulletin, 86(2), 420–428."
        )
        cite_review(section)
    if sample.items or sample.view("parcel"):
        units = "text" if sample.domain.corpus is None else f"{found.unit()}s"
        parts = "the predictor's items" if sample.items else f"disjoint parcels of each person's {units}"
        control = ", beside a predictor with random word weights" if sample.view("control") else ""
        section.methods.append(f"Alpha and omega were computed over {parts}{control}.")
    if sample.view("half"):
        units = f"{found.unit(HALVES)}s"
        section.methods.append(f"Split-half reliability compared two random halves of each person's {units}.")
    if sample.view("run"):
        section.methods.append("The same texts were scored twice to measure agreement between runs.")
    if found.curves:
        section.methods.append(f"Reliability by number of {found.unit()}s compared two disjoint random sets.")

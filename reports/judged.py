"""A section's own figure: the very numbers that its verdicts rest on, with the threshold drawn."""

from reports.gauges import Gauge, bar, footnote, gauges
from reports.schema import Benchmark, Forest, Point, Section, Standard
from reports.wording import capitalised, trait_name

_ONE_QUANTITY = "Each trait is drawn once for each corpus, in the panel of the number that decided its verdict."


def judged_figure(section: Section) -> Forest | None:
    """Nothing if the record does not say what was judged, as before version 3."""
    judged = [judgement for judgement in section.judgements if judgement.standard]
    shown = [gauge for judgement in judged for gauge in gauges(section, judgement) if gauge.value]
    standards = list(dict.fromkeys(gauge.standard for gauge in shown))
    if not standards:
        return None
    panels = {standard: _axis(standard) if standards[1:] else "" for standard in standards}
    subjects = {gauge.judgement.about for gauge in shown}
    by_corpus = {gauge.judgement.domain: gauge.judgement.about for gauge in shown}
    is_by_corpus = all(gauge.judgement.about == by_corpus[gauge.judgement.domain] for gauge in shown)
    names_subject = len(subjects) > 1 and not is_by_corpus
    points = [_point(gauge, panels[gauge.standard], names_subject=names_subject) for gauge in shown]
    title = section.title if standards[1:] else _axis(standards[0])
    notes = [_ONE_QUANTITY] if standards[1:] else []
    if len(subjects) > 1 and is_by_corpus:
        notes += [f"In {corpus}: {subject}." for corpus, subject in by_corpus.items() if subject]
    elif len(subjects) == 1 and (subject := subjects.pop()):
        title += f": {subject}"
    thresholds = [mark for standard, panel in panels.items() for mark in _threshold(standard, panel)]
    caption = " ".join([*notes, footnote(dict.fromkeys(gauge.caveat for gauge in shown if gauge.caveat))]).strip()
    return Forest(section.evidence, title, "" if standards[1:] else standards[0].symbol, points, thresholds, caption)


def _axis(standard: Standard) -> str:
    quantity = capitalised(standard.quantity)
    return f"{quantity}, in {standard.unit}" if standard.unit and standard.unit not in quantity else quantity


def _point(gauge: Gauge, panel: str, *, names_subject: bool) -> Point:
    judgement = gauge.judgement
    at = trait_name(judgement.trait) + (f"\n{judgement.about}" if names_subject and judgement.about else "")
    return Point(at, gauge.estimate, judgement.domain, panel, f"{gauge.marked}  {gauge.value} {gauge.interval}")


def _threshold(standard: Standard, panel: str) -> list[Benchmark]:
    least, most, label = standard.least, standard.most, bar(standard)
    if least is not None:
        return [Benchmark(label, least, most, panel, "above" if most is None else "inside")]
    return [] if most is None else [Benchmark(label, most, None, panel, "below")]

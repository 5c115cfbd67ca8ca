"""The forest plot and the funnel plot, as a paper prints them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from conversions.benchmarks import CEILING
from conversions.ranges import allowed_range
from reports.figures import FILE_WIDTH
from reports.figures.canvas import BODY, FAINT, INK, LEADING, MUTED, PAPER, RULE, SMALL, STRONG, Canvas, Pen, widest
from reports.figures.parts import Legend, Scale, Series, benchmark_pens, caption_below, spaced
from reports.schema import Benchmark
from reports.wording import counted, number
from validity.errors import InputError
from validity.literature.pools import TraitPool
from validity.literature.studies import Studies
from validity.literature.synthesis import Synthesis, behind_r
from validity.literature.tables import egger_sentences

MOST_LINES = 100
"""A forest with more samples than this shows only the pools, and at most this many of them."""
MOST_FUNNELS = 12

_CEILING = Benchmark("The review's ceiling", *CEILING)
_BLUE, _ORANGE = Series(0).pen.stroke, Series(1).pen.stroke
_BARS = {"sample": Pen(INK, 1), "prediction": Pen(_BLUE, 2), "range": Pen(_ORANGE, 2, dashes=(4, 2))}
_PITCH, _GAP = 18, 12


class ForestLine(NamedTuple):
    shape: str
    """"pool" for a diamond, or one of `_BARS`."""
    label: str
    low: float
    high: float
    r: float | None = None
    n: float = math.nan
    weight: float | None = None

    @property
    def cells(self) -> list[str]:
        ends = f"[{number(self.low)}, {number(self.high)}]"
        return [
            "" if math.isnan(self.n) else f"{self.n:,.0f}",
            ends if self.r is None else f"{number(self.r)} {ends}",
            "" if self.weight is None else f"{self.weight:.1%}",
        ]


def forest_plot(studies: Studies, pools: Sequence[TraitPool]) -> Canvas:
    """For each trait: the samples with their n and weight, the diamond, the prediction and the range."""
    traits, pools = len(pools), [each for each in pools if len(each.effects)][:MOST_LINES]
    shows_samples = sum(len(each.effects.by_sample()) for each in pools) <= MOST_LINES
    panels = [[*(_sample_lines(studies, each) if shows_samples else []), *_pool_lines(each)] for each in pools]
    lines = [line for panel in panels for line in panel]
    headings = ["n", f"r [{100 * studies.confidence_level:g}% interval]", "Weight"]
    columns = zip(headings, *(line.cells for line in lines), strict=True)
    n_width, r_width, weight_width = (widest(column, STRONG) + _GAP for column in columns)
    label_width = min(widest(["Study", *(line.label for line in lines)], STRONG), 0.33 * FILE_WIDTH)
    rights = label_width + n_width, FILE_WIDTH - weight_width, FILE_WIDTH
    left, right = rights[0] + 2 * _GAP, rights[1] - r_width
    scale = Scale.around([0, CEILING[1], *(end for line in lines for end in (line.low, line.high))], 6)
    scale = Scale([tick for tick in scale.ticks if abs(tick) < 1.001])
    canvas = Canvas(FILE_WIDTH)

    def x(r: float) -> float:
        return left + scale.share(r) * (right - left)

    def write(label: str, cells: list[str], strong: bool, room: float = label_width) -> float:
        font = STRONG if strong else BODY
        wrapped = font.wrap(label, room)
        height = _PITCH + LEADING * (len(wrapped) - 1)
        canvas.height += height
        canvas.text(0, y := canvas.height - height / 2, wrapped, font)
        for edge, cell in zip(rights, cells, strict=False):
            canvas.text(edge, y, [cell] if cell else [], font, "right")
        return y

    write("Study", headings, True)
    top = canvas.height + 2
    for pool, panel in zip(pools, panels, strict=True):
        canvas.line([(0, canvas.height + 2), (FILE_WIDTH, canvas.height + 2)], Pen(RULE, 0.8))
        canvas.height += 6
        if pool.trait:
            write(pool.trait, [], True, left)
        heaviest = max((line.weight or 0 for line in panel if line.shape == "sample"), default=1)
        for line in panel:
            y = write(line.label, line.cells, line.shape == "pool")
            low, middle, high = x(line.low), x(line.r or 0), x(line.high)
            if line.shape == "pool":
                canvas.line([(low, y), (middle, y - 6), (high, y), (middle, y + 6), (low, y)], Pen(fill=_BLUE), 3)
                continue
            canvas.line([(low, y), (high, y)], _BARS[line.shape], 3)
            if line.weight is not None:
                half = max(5.5 * math.sqrt(line.weight / heaviest), 1.2)
                canvas.box(middle - half, y - half, middle + half, y + half, Pen(fill=INK), 4)
        if pool.overall.r and pool.overall.r.i2 is not None:
            tau = number(math.sqrt(pool.overall.r.tau2 or 0))
            canvas.text(0, canvas.height + 8, [f"τ = {tau}, I² = {pool.overall.r.i2:.0%}"], SMALL)
            canvas.height += LEADING + 2
    bottom = canvas.height + 4
    canvas.box(x(CEILING[0]), top, x(CEILING[1]), bottom, benchmark_pens([_CEILING])[0][1])
    canvas.line([(x(0), top), (x(0), bottom)], Pen(RULE, 0.8))
    _axis(canvas, scale, left, right, bottom)
    canvas.height = bottom + 24
    caption_below(canvas, "Pearson r (latent)", (left + right) / 2)
    Legend([], [_CEILING]).draw(canvas, [_CEILING])
    if any(line.shape == "range" for line in lines):
        _footnote(canvas, "A dashed line is the range that results allow when their decision threshold is unknown.")
    if any(each.overall.r != each.overall.at_split for each in pools):
        _footnote(canvas, "Diamonds and prediction intervals are widened where a decision threshold is unknown.")
    _count_traits(canvas, len(pools), traits)
    return canvas


def _sample_lines(studies: Studies, pool: TraitPool) -> Iterator[ForestLine]:
    level, known = studies.confidence_level, behind_r(pool.effects).by_sample()
    weights = pool.overall.r.weights if pool.overall.r else ()
    entered = dict(zip(known.sample, zip(known.z, known.error, weights, strict=True), strict=True))
    samples, names = pool.effects.by_sample(), studies.text("sample")
    sizes, seen, rows = Counter(samples.study), Counter[int](), Counter(pool.effects.sample)
    for place in np.argsort(samples.study, kind="stable"):
        row, study, sample, n = (each[place] for each in (samples.row, samples.study, samples.sample, samples.n))
        seen[study] += 1
        parts = [studies.study.iloc[row]]
        if len(set(pool.effects.study[pool.effects.sample == sample])) > 1:
            parts = [names.iloc[row]]
        elif sizes[study] > 1:
            parts.append(names.iloc[row] or f"sample {seen[study]}")
        if rows[sample] > 1:
            parts.append(f"{rows[sample]}\u00a0results")
        if sample in entered:
            z, error, weight = entered[sample]
            low, r, high = np.tanh(z + np.array([-1, 0, 1]) * ndtri((1 + level) / 2) * error)
            yield ForestLine("sample", ", ".join(parts), low, high, r, n, weight)
        else:
            yield ForestLine("range", ", ".join(parts), *allowed_range(samples.gaps[[place]], np.zeros(1), level), n=n)


def _pool_lines(pool: TraitPool) -> Iterator[ForestLine]:
    def estimate(name: str, found: Synthesis) -> Iterator[ForestLine]:
        if found.r:
            yield ForestLine("pool", name, found.r.r_low, found.r.r_high, found.r.r)

    for moderation in pool.moderators:
        for name, found in (moderation.subgroups or {}).items():
            yield from estimate(f"{moderation.by}: {name}", found)
            if found.range and not found.r:
                yield ForestLine("range", f"{moderation.by}: {name}", *found.range)
    overall = pool.overall
    yield from estimate(f"Pooled, {counted(overall.studies, 'study', 'studies')}", overall)
    if overall.r and overall.r.prediction_low is not None and overall.r.prediction_high is not None:
        yield ForestLine("prediction", "Prediction interval", overall.r.prediction_low, overall.r.prediction_high)
    if overall.range:
        yield ForestLine("range", f"Range, {counted(overall.range_studies or 0, 'study', 'studies')}", *overall.range)


def funnel_plot(studies: Studies, pools: Sequence[TraitPool]) -> Canvas:
    """For each trait with an r: its samples' z against their standard errors, and Egger's test."""
    shown = [(each, each.overall.r.r) for each in pools if each.overall.r][:MOST_FUNNELS]
    if not shown:
        raise InputError("A funnel plot needs rows that identify r, and these give only a range. Leave it out.")
    canvas, abreast = Canvas(FILE_WIDTH), min(len(shown), 2)
    width, height = FILE_WIDTH / abreast, 300 if abreast == 1 else 190
    critical = ndtri((1 + studies.confidence_level) / 2)
    for place, (pool, r) in enumerate(shown):
        start = place % abreast * width
        left, right = start + 58, start + width - 20
        if not start:
            titles = [STRONG.wrap(each.trait, right - left) for each, _ in shown[place : place + abreast]]
            top = canvas.height + LEADING * max(map(len, titles)) + 10
        title, bottom = titles[place % abreast], top + height
        canvas.write(left, top - 7 - LEADING * len(title), title, STRONG)
        samples, centre = behind_r(pool.effects).by_sample(), math.atanh(r)
        errors = Scale.around([0, 1.05 * samples.design_error.max()], 4)
        reach = critical * errors.ticks[-1]
        scale = Scale.around([centre - reach, centre + reach, samples.z.min(), samples.z.max()], 6)
        low, middle, high, *xs = (
            left + scale.share(z) * (right - left) for z in (centre - reach, centre, centre + reach, *samples.z)
        )
        canvas.box(left, top, right, bottom, Pen(fill=FAINT))
        canvas.line([(low, bottom), (middle, top), (high, bottom), (low, bottom)], Pen(fill=PAPER))
        canvas.line([(middle, top), (middle, bottom)], Pen(MUTED, 0.8, dashes=(4, 3)), 2)
        for x, error in zip(xs, samples.design_error, strict=True):
            Series(0).mark(canvas, x, top + errors.share(error) * height, 0.9 if len(samples) < 200 else 0.4)
        for tick, label in zip(errors.ticks, errors.labels, strict=True):
            canvas.text(left - 5, top + errors.share(tick) * height, [label], SMALL, "right")
        canvas.upright_text(start + 6, top + height / 2, "Standard error", BODY, "center")
        _axis(canvas, scale, left, right, bottom)
        canvas.text((left + right) / 2, bottom + 32, ["Fisher's z"], BODY, "center")
        egger = [line for sentence in egger_sentences(pool) for line in SMALL.wrap(sentence, width - 62)]
        canvas.height = max(canvas.height, canvas.write(left, bottom + 46, egger, SMALL) + 8)
    level = f"{100 * studies.confidence_level:g}%"
    _footnote(canvas, f"The dashed line is the pool. Without heterogeneity, the funnel would hold {level} of samples.")
    _count_traits(canvas, len(shown), len(pools))
    return canvas


def _axis(canvas: Canvas, scale: Scale, left: float, right: float, y: float) -> None:
    canvas.line([(left, y), (right, y)], Pen(INK, 0.8), 2)
    places = [left + scale.share(tick) * (right - left) for tick in scale.ticks]
    for x, label in spaced(zip(places, scale.labels, strict=True)):
        canvas.line([(x, y), (x, y + 4)], Pen(INK, 0.8), 2)
        canvas.text(x, y + 13, [label], SMALL, "center")


def _count_traits(canvas: Canvas, shown: int, traits: int) -> None:
    if shown < traits:
        _footnote(canvas, f"This shows {shown} of the {traits:,} traits.")


def _footnote(canvas: Canvas, text: str) -> None:
    canvas.height = canvas.write(0, canvas.height + 4, SMALL.wrap(text, canvas.width), SMALL) + 2

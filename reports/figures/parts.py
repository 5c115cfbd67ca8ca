"""What forest plots and curves share: series styles, benchmarks, legends and value scales."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.ticker import MaxNLocator

from reports.figures.canvas import BODY, INK, LEADING, MUTED, PAPER, SMALL, XY, Canvas, Font, Pen, widest
from reports.schema import Benchmark, Point
from reports.wording import number

# Okabe and Ito's colours without the yellow. Series also differ in shape, so print in grey loses nothing.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
_OTHER_COLOURS = ["#222222", "#8a3ffc", "#8f8f1f", "#9f1853", "#8b8b8b", "#7a4a0c", "#332288"]
"""For series that are not corpora, whose marks are also hollow."""
_YES_FILL = "#e0eee3"
_BAND_FILLS = ["#fbeccb", "#dcebf5", "#e6e6e6", "#dff0e8"]
_DASHES = [(5.0, 3.0), (1.5, 2.5), (8.0, 3.0, 1.5, 3.0), (11.0, 3.0)]


def _polygon(corners: int, radius: float, turn: float) -> list[XY]:
    angles = (2 * math.pi * (corner + turn) / corners for corner in range(corners + 1))
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for angle in angles]


_SHAPES = [
    _polygon(12, 3.8, 0),
    _polygon(4, 4.6, 0.5),
    _polygon(3, 5, 0),
    _polygon(4, 4.8, 0),
    _polygon(3, 5, 0.5),
]


@dataclass(frozen=True)
class Series:
    """The look of the series at `place`; 30 are distinct, and 35 more that are hollow."""

    place: int
    hollow: bool = False

    @property
    def pen(self) -> Pen:
        colours = _OTHER_COLOURS if self.hollow else _COLOURS
        return Pen(colours[self.place % len(colours)], 1.6)

    def mark(self, canvas: Canvas, x: float, y: float, size: float = 1.0) -> None:
        colour, size = self.pen.stroke, size * (0.9 if self.hollow else 1)
        outline = [(x + size * dx, y + size * dy) for dx, dy in _SHAPES[self.place % len(_SHAPES)]]
        canvas.line(outline, Pen(colour, 1.3, PAPER) if self.hollow else Pen(fill=colour), layer=5)

    def swatch(self, canvas: Canvas, x: float, y: float) -> None:
        canvas.line([(x, y), (x + 18, y)], self.pen, layer=4)
        self.mark(canvas, x + 9, y)


class Legend:
    """How a figure's series and benchmarks look, and the legend that says so."""

    def __init__(self, points: Iterable[Point], benchmarks: Sequence[Benchmark], corpora: Sequence[str] = ()) -> None:
        names = list(dict.fromkeys(point.series for point in points))
        # A predictor may bear a corpus's name, so the series are corpora only if all of them are.
        looks = {name: Series(place) for place, name in enumerate(corpora or names)}
        only = {"", *corpora} if len(corpora) == 1 else set()
        if len(names) == 1 and names[0] in only:
            self.series, self._named = {names[0]: Series(0)}, False
        elif looks.keys() >= set(names):
            self.series, self._named = {name: look for name, look in looks.items() if name in names}, True
        else:
            self.series, self._named = {name: Series(place, hollow=True) for place, name in enumerate(names)}, True
        self._pens = benchmark_pens(benchmarks)

    def benchmarks_in(self, panel: str) -> list[tuple[Benchmark, Pen]]:
        return [(mark, pen) for mark, pen in self._pens if benchmarks_in(panel, [mark])]

    def draw(self, canvas: Canvas, benchmarks: Sequence[Benchmark]) -> None:
        """Append the keys below what is drawn: the series, then on a new line these benchmarks."""
        _keys(canvas, [(name, look.swatch) for name, look in self.series.items() if name and self._named], BODY)
        keys = [(benchmark_label(mark), partial(_swatch, pen)) for mark, pen in self._pens if mark in benchmarks]
        _keys(canvas, keys, SMALL)
        canvas.height += 2


def benchmark_pens(benchmarks: Sequence[Benchmark]) -> list[tuple[Benchmark, Pen]]:
    """Bands are tinted and lines dashed, each in its own way. Wide bands come first, to lie underneath."""
    bands = [mark for mark in benchmarks if mark.high is not None and not mark.yes]
    lines = [mark for mark in benchmarks if mark.high is None and not mark.yes]
    tinted = [(mark, Pen(fill=_BAND_FILLS[place % 4])) for place, mark in enumerate(bands)]
    dashed = [(mark, Pen(INK, 1, dashes=_DASHES[place % 4])) for place, mark in enumerate(lines)]
    thresholds = [(mark, Pen(INK, 1, _YES_FILL)) for mark in benchmarks if mark.yes]
    return thresholds + sorted(tinted, key=lambda pair: pair[0].value - (pair[0].high or 0)) + dashed


def benchmarks_in(panel: str, benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    return [mark for mark in benchmarks if mark.panel in ("", panel)]


def draw_benchmark(
    canvas: Canvas, mark: Benchmark, pen: Pen, scale: "Scale", across: Callable[[float], list[XY]]
) -> None:
    """`across` gives the line that crosses the plot at a share of the scale."""
    ends = [scale.share(end) for end in (mark.value, mark.high) if end is not None]
    if pen.fill:
        low, high = 0 if mark.yes == "below" else ends[0], 1 if mark.yes == "above" else ends[-1]
        canvas.line([*across(low), *reversed(across(high))], Pen(fill=pen.fill), layer=-1 if mark.yes else 0)
    for end in ends if pen.stroke else ():
        canvas.line(across(end), pen._replace(fill=None), layer=3)


def spaced(ticks: Iterable[tuple[float, str]]) -> list[tuple[float, str]]:
    """The ticks whose labels stay clear of all that come before them."""
    kept: list[tuple[float, str]] = []
    for x, label in ticks:
        if all(abs(x - other) >= SMALL.width(label + words) / 2 + 4 for other, words in kept):
            kept.append((x, label))
    return kept


def _keys(canvas: Canvas, keys: Sequence[tuple[str, Callable[[Canvas, float, float], None]]], font: Font) -> None:
    x = top = math.inf
    for label, swatch in keys:
        lines = font.wrap(label, canvas.width - 26)
        width = 24 + widest(lines, font)
        if x + width > canvas.width:
            x, top = 0, canvas.height + 2
        swatch(canvas, x, top + LEADING / 2)
        canvas.height = max(canvas.height, canvas.write(x + 24, top, lines, font))
        x += width + 14


def _swatch(pen: Pen, canvas: Canvas, x: float, y: float) -> None:
    if pen.fill:
        canvas.box(x, y - 5, x + 18, y + 5, pen._replace(stroke=MUTED, width=0.4))
    else:
        canvas.line([(x, y), (x + 18, y)], pen, layer=2)


def benchmark_label(mark: Benchmark) -> str:
    """The label with its value, which tells bands apart without their colour."""
    ends = [number(end) if end else "0" for end in (mark.value, mark.high) if end is not None]
    if any(map(str.isdigit, mark.label)) if mark.yes else mark.value and ends[0] in mark.label:
        return mark.label
    side = f"{mark.yes} " if mark.yes in ("above", "below") else ""
    return f"{mark.label}: {side}{' to '.join(ends)}"


@dataclass
class Scale:
    """Round limits that hold a figure's values, and the ticks between them."""

    ticks: list[float]

    @classmethod
    def around(cls, values: Sequence[float], steps: int) -> "Scale":
        low, high = min(values, default=0.0), max(values, default=1.0)
        if high - low < 1e-9 * max(1.0, abs(high)):
            low, high = low - max(0.1, abs(low) / 10), high + max(0.1, abs(high) / 10)
        ticks = MaxNLocator(steps, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
        return cls([float(tick) for tick in ticks])

    def share(self, value: float) -> float:
        """How far along the axis `value` lies. An interval's end beyond the axis stops at its edge."""
        return min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0.0), 1.0)

    def holds(self, value: float) -> bool:
        return self.ticks[0] - 1e-9 <= value <= self.ticks[-1] + 1e-9

    @property
    def beyond_one(self) -> bool:
        return max(map(abs, self.ticks)) > 1.3

    @property
    def labels(self) -> list[str]:
        exact = (d for d in range(6) if all(abs(tick - round(tick, d)) < 1e-9 for tick in self.ticks))
        digits = next(exact, 6)
        return [number(tick, digits, leading_zero=self.beyond_one) if abs(tick) > 1e-12 else "0" for tick in self.ticks]


def value_scale(points: Sequence[Point], benchmarks: Sequence[Benchmark], steps: int) -> Scale:
    """A scale for estimates, their intervals, the benchmarks and zero."""
    values = [0.0, *(point.estimate.value for point in points if point.estimate.value is not None)]
    values += [end for mark in benchmarks for end in (mark.value, mark.high) if end is not None]
    margin = (max(values) - min(values)) / 12  # So that a region that earns a Yes is always in sight.
    for mark in benchmarks:
        if mark.yes == "above":
            values.append(min(mark.value + margin, 1) if mark.value < 1 else mark.value + margin)
        elif mark.yes == "below":
            values.append(mark.value - margin if mark.value <= 0 else 0)
    ends = [end for point in points for end in (point.estimate.low, point.estimate.high) if end is not None]
    # One wild interval must not squeeze everything else into a line.
    reach = max(1.0, 3 * max(map(abs, values)))
    return Scale.around(values + [min(max(end, -reach), reach) for end in ends], steps)


def caption_below(canvas: Canvas, text: str, centre: float) -> None:
    """Append an axis title, as near to `centre` as the canvas allows."""
    lines = BODY.wrap(text, canvas.width)
    half = widest(lines) / 2
    x = min(max(centre, half), canvas.width - half)
    canvas.height = canvas.write(x, canvas.height, lines, BODY, "center") + 4 * bool(lines)

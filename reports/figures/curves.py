"""One line a series, over numbers or ordered categories."""

import math
from collections.abc import Sequence

from reports.escaping import one_line
from reports.figures.canvas import BODY, FAINT, LEADING, RULE, SMALL, STRONG, Canvas, Pen, widest
from reports.figures.parts import Legend, Scale, caption_below, draw_benchmark, spaced, value_scale
from reports.schema import Curves, Point

_MOST_WITH_INTERVALS = 8
"""With more series in a panel, intervals would hide the lines; the tables have them."""
_GAP = 18.0


def curves(figure: Curves, width: float, corpora: Sequence[str]) -> Canvas:
    return _Curves(figure, width, corpora).canvas


class _Curves:
    def __init__(self, figure: Curves, width: float, corpora: Sequence[str]) -> None:
        self.figure, self.canvas = figure, Canvas(width)
        self.legend = Legend(figure.points, figure.benchmarks, corpora)
        self.panels: dict[str, dict[str, list[Point]]] = {}
        for point in figure.points:
            self.panels.setdefault(point.panel, {}).setdefault(point.series, []).append(point)
        count = len(self.panels)
        self.abreast = 1 if width < 500 or count < 2 else 2 if count in (2, 4) else 3
        self.scale = value_scale(figure.points, figure.benchmarks, 5)
        self.left = widest(self.scale.labels, SMALL) + 8
        self.plot_width = (width - self.left - 4 - _GAP * (self.abreast - 1)) / self.abreast
        self.plot_height = 210 if count == 1 else 150
        self._place_positions()
        self._draw()

    def _place_positions(self) -> None:
        """Set each position's share of the x axis, and the labelled ticks."""
        positions = list(dict.fromkeys(point.at for point in self.figure.points))
        numbers = sorted(at for at in positions if not isinstance(at, str))
        self.shares: dict[str | float, float]
        if len(numbers) < len(positions) or len(numbers) < 2:
            self.shares = {at: (place + 0.5) / len(positions) for place, at in enumerate(positions)}
            self.ticks = [(share, at if isinstance(at, str) else f"{at:g}") for at, share in self.shares.items()]
            self.tick_room: float | None = self.plot_width / max(len(positions), 1) - 4
            return
        stretch = math.log if self.figure.log_x and numbers[0] > 0 else float
        low, high = stretch(numbers[0]), stretch(numbers[-1])

        def share(at: float) -> float:
            return 0.07 + 0.86 * (stretch(at) - low) / (high - low)

        self.shares = {at: share(at) for at in numbers}
        self.tick_room = None
        if stretch is math.log or all(at == round(at) for at in numbers):
            self.ticks = [(share(at), f"{at:,.0f}" if at >= 1 else f"{at:.2g}") for at in numbers]
        else:
            scale = Scale.around(numbers, 6)
            marks = zip(map(share, scale.ticks), scale.labels, strict=True)
            self.ticks = [(place, label) for place, label in marks if 0.02 <= place <= 0.98]

    def _draw(self) -> None:
        canvas, names = self.canvas, list(self.panels)
        canvas.height = canvas.write(0, 0, BODY.wrap(self.figure.y_axis, canvas.width)) + 10
        for start in range(0, len(names), self.abreast):
            canvas.breaks[canvas.height - 6] = True
            tier = names[start : start + self.abreast]
            titles = [STRONG.wrap(name, self.plot_width) for name in tier]
            top = canvas.height + (LEADING * max(map(len, titles)) + 4 if any(tier) else 0)
            for tick, label in zip(self.scale.ticks, self.scale.labels, strict=True):
                canvas.text(self.left - 6, self._y(top, tick), [label], SMALL, "right")
            for place, (name, title) in enumerate(zip(tier, titles, strict=True)):
                left = self.left + place * (self.plot_width + _GAP)
                canvas.text(left, top - 6 - LEADING * len(title) / 2, title, STRONG)
                self._frame(name, left, top)
                self._panel(self.panels[name], left, top)
        caption_below(canvas, self.figure.x_axis, (self.left + canvas.width) / 2)
        self.legend.draw(canvas, self.figure.benchmarks)

    def _frame(self, panel: str, left: float, top: float) -> None:
        canvas, right, bottom = self.canvas, left + self.plot_width, top + self.plot_height
        for tick, label in zip(self.scale.ticks, self.scale.labels, strict=True):
            y = self._y(top, tick)
            canvas.line([(left, y), (right, y)], Pen(RULE) if label == "0" else Pen(FAINT, 0.6))

        def across(share: float) -> list[tuple[float, float]]:
            return [(x, bottom - self.plot_height * share) for x in (left, right)]

        for mark, pen in self.legend.benchmarks_in(panel):
            draw_benchmark(canvas, mark, pen, self.scale, across)
        canvas.height = max(canvas.height, self._ticks(left, bottom) + 8)

    def _ticks(self, left: float, y: float) -> float:
        """Returns where their labels end. Numbers are thinned if crowded, and categories wrap or stand upright."""
        canvas, bottom = self.canvas, y + 5
        ticks = [(left + share * self.plot_width, label) for share, label in self.ticks]
        if self.tick_room is None:
            middle, reach = left + self.plot_width / 2, self.plot_width / 2 + 4
            ticks = spaced((x, label) for x, label in ticks if abs(x - middle) + SMALL.width(label) / 2 <= reach)
        room = self.tick_room or self.plot_width
        level = widest((word for _, label in ticks for word in label.split()), SMALL) <= room
        for x, label in ticks if level else ticks[:: math.ceil(LEADING * len(ticks) / self.plot_width)]:
            canvas.line([(x, y), (x, y + 4)], Pen(RULE))
            if level:
                bottom = max(bottom, canvas.write(x, y + 5, SMALL.wrap(label, room), SMALL, "center"))
            else:
                canvas.upright_text(x, y + 7, one_line(label), SMALL, "right")
                bottom = max(bottom, y + 7 + SMALL.width(one_line(label)))
        return bottom

    def _panel(self, lines: dict[str, list[Point]], left: float, top: float) -> None:
        sparse = len(lines) <= _MOST_WITH_INTERVALS
        # Series step aside a little, so that their intervals do not cover each other.
        barred = sparse and any(point.estimate.low is not None for points in lines.values() for point in points)
        step = min(4.0, 0.08 * self.plot_width / len(lines)) if barred else 0.0
        for place, (name, points) in enumerate(lines.items()):
            look, path = self.legend.series[name], []
            for point in sorted(points, key=lambda point: self.shares[point.at]):
                estimate = point.estimate
                if estimate.value is None:
                    continue
                x = left + self.shares[point.at] * self.plot_width + step * (place - (len(lines) - 1) / 2)
                path.append((x, self._y(top, estimate.value)))
                if barred and estimate.low is not None and estimate.high is not None:
                    ends = [(x, self._y(top, end)) for end in (estimate.low, estimate.high)]
                    self.canvas.line(ends, look.pen._replace(width=1), layer=4)
            for x, y in path[:: 1 if len(path) <= 30 else len(path) // 8]:
                look.mark(self.canvas, x, y, 0.9 if sparse and len(path) < 15 else 0.7)
            if len(path) > 1:
                self.canvas.line(path, look.pen if sparse else look.pen._replace(width=1), layer=4)

    def _y(self, top: float, value: float) -> float:
        return top + self.plot_height * (1 - self.scale.share(value))

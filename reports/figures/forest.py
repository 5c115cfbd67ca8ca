"""Estimates with their intervals on labelled lines."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from reports.figures.canvas import BODY, FAINT, LEADING, RULE, SMALL, STRONG, VALUE, Canvas, Pen, widest
from reports.figures.parts import (
    Legend,
    Scale,
    benchmark_label,
    benchmarks_in,
    caption_below,
    draw_benchmark,
    value_scale,
)
from reports.schema import Forest, Point
from reports.wording import interval, number

_TALLEST_STACK = 28
"""Panels with more estimates than this stand side by side, where there is room."""
_SHORT_PANEL = 110
"""A panel no taller than this is read from the axis of the next, if they share a scale."""
_GAP, _GUTTER = 32.0, 8.0

_Lines = dict[str, dict[str, list[Point]]]
"""A panel's points, by the first part of their line's name and then by the second."""


def forest(figure: Forest, width: float, corpora: Sequence[str]) -> Canvas:
    return _Forest(figure, width, corpora).canvas


class _Forest:
    def __init__(self, figure: Forest, width: float, corpora: Sequence[str]) -> None:
        self.figure, self.canvas = figure, Canvas(width)
        self.legend = Legend(figure.points, figure.benchmarks, corpora)
        self.panels: dict[str, _Lines] = {}
        for point in figure.points:
            name, _, detail = (point.at if isinstance(point.at, str) else f"{point.at:g}").partition("\n")
            self.panels.setdefault(point.panel, {}).setdefault(name, {}).setdefault(detail, []).append(point)
        self.names = [name for lines in self.panels.values() for name in lines]
        self.labelled = any(point.label for point in figure.points)
        roomy = width > 500
        self.abreast = self._panels_abreast() if roomy and figure.axis and not self.labelled else 1
        self.numbered = self.labelled or (roomy and self.abreast == 1)
        self._choose_scales(8 if roomy and self.abreast == 1 else 6)
        self._place_columns(roomy)
        names = list(self.panels)
        for start in range(0, len(names), self.abreast):
            self._tier(names[start : start + self.abreast], last=start + self.abreast >= len(names))
        span = self.abreast * (self.plot_width + _GAP) - _GAP
        caption_below(self.canvas, figure.axis, self.left + span / 2)
        self.legend.draw(self.canvas, [mark for mark in figure.benchmarks if not mark.yes])

    def _panels_abreast(self) -> int:
        share_names = len(self.names) >= 1.5 * len(set(self.names))
        if len(self.figure.points) <= _TALLEST_STACK or not share_names:
            return 1
        return 2 if len(self.panels) in (2, 4) else 3

    def _choose_scales(self, steps: int) -> None:
        """One axis title means one quantity, and so one scale. Without it, each panel has its own."""
        points, marks = self.figure.points, self.figure.benchmarks
        if self.figure.axis:
            self.scales = dict.fromkeys(self.panels, value_scale(points, marks, steps))
            return
        self.scales = {
            name: value_scale([point for point in points if point.panel == name], benchmarks_in(name, marks), steps)
            for name in self.panels
        }

    def _place_columns(self, roomy: bool) -> None:
        """From the left: names, their details, the plots, and the cells that are printed beside each estimate."""
        width = self.canvas.width
        details = [detail for lines in self.panels.values() for own in lines.values() for detail in own]
        overhang = widest((label for scale in self.scales.values() for label in scale.labels), SMALL) / 2 + 1
        cells = zip_longest(*map(self._cells, self.figure.points), fillvalue="")
        wanted, most = [widest(column, VALUE) for column in cells], (0.4 if roomy else 0.62) * width
        self.cell_widths = [min(own, max(most - sum(wanted) + own, most / len(wanted))) for own in wanted]
        right = max(overhang, sum(self.cell_widths) + _GUTTER * len(self.cell_widths) + 4)
        words = widest(word for name in self.names for word in name.split())
        long = words > 0.4 * width or widest(self.names) > 0.8 * width
        self.headed = not roomy and (self.labelled or any(details) or long)
        """Names stand above their lines, where a column of them would leave the plot no room."""
        names = [widest(self.names), widest(details, SMALL)]
        room = min(width - right - 0.3 * width, (0.42 if any(details) or not roomy else 0.3) * width)
        self.name_width = min(names[0], max(room - names[1], room / 2))
        self.detail_width = min(names[1], room - self.name_width)
        taken = self.name_width + self.detail_width + _GUTTER * (1 + any(details)) + 4
        self.left = overhang if self.headed else max(taken, overhang)
        self.plot_width = (width - self.left - right - _GAP * (self.abreast - 1)) / self.abreast

    def _tier(self, panels: list[str], *, last: bool) -> None:
        """Panels that stand side by side and share their lines' names."""
        canvas = self.canvas
        lefts = {panel: self.left + place * (self.plot_width + _GAP) for place, panel in enumerate(panels)}
        self._titles(lefts)
        top = canvas.height
        own = dict.fromkeys(name for panel in panels for name in self.panels[panel])
        for name in own if self.abreast == 1 else sorted(own, key=self.names.index):
            if canvas.height > top:
                canvas.breaks[canvas.height] = False
            canvas.line([(0, canvas.height), (canvas.width, canvas.height)], Pen(FAINT, 0.6))
            self._lines(name, lefts)
        if not self.headed:
            self._frames(lefts, top)
        ticked = last or not self.figure.axis or canvas.height - top > _SHORT_PANEL
        for panel, left in lefts.items():
            canvas.line([(left, canvas.height), (left + self.plot_width, canvas.height)], Pen(RULE), layer=2)
            if ticked:
                self._ticks(self.scales[panel], left)
        canvas.height += (20 if ticked else 0) + (0 if last else 6)
        if not last:
            canvas.breaks[canvas.height] = ticked

    def _titles(self, lefts: dict[str, float]) -> None:
        """The panels' titles, and each threshold's label over its line: beside the title if there is room."""
        canvas, top = self.canvas, self.canvas.height
        for panel, left in lefts.items():
            start, room = (left, self.plot_width) if self.abreast > 1 else (0, canvas.width)
            title = STRONG.wrap(panel, room)
            bottom, free_from = canvas.write(start, top, title, STRONG), start + widest(title, STRONG) + _GUTTER
            for mark in (mark for mark in benchmarks_in(panel, self.figure.benchmarks) if mark.yes):
                lines = VALUE.wrap(benchmark_label(mark), room)
                length = widest(lines, VALUE)
                ends = [self._x(panel, left, end) for end in (mark.value, mark.high) if end is not None]
                x = sum(ends) / len(ends) - length * {"above": 0, "inside": 0.5, "below": 1}[mark.yes]
                x = max(min(x, start + room - length), start)
                beside = bottom > top and x >= free_from
                bottom, free_from = canvas.write(x, bottom - LEADING * beside, lines, VALUE), x + length + _GUTTER
            canvas.height = max(canvas.height, bottom + 3 if bottom > top else 0)

    def _lines(self, name: str, lefts: dict[str, float]) -> None:
        """All that bears one name, which is printed once."""
        canvas, top = self.canvas, self.canvas.height
        details = dict.fromkeys(detail for panel in lefts for detail in self.panels[panel].get(name, {}))
        lines = BODY.wrap(name, canvas.width if self.headed else self.name_width)
        rows = {
            detail: {panel: self.panels[panel].get(name, {}).get(detail, []) for panel in lefts} for detail in details
        }
        if self.headed:
            canvas.height, free_from = canvas.write(0, top + 3, lines), widest(lines) + _GUTTER
            for detail, points in rows.items():
                beside = bool(lines) and free_from + SMALL.width(detail) <= canvas.width
                x, y = (free_from, canvas.height - LEADING) if beside else (0, canvas.height)
                start = canvas.height = max(canvas.height, canvas.write(x, y, SMALL.wrap(detail, canvas.width), SMALL))
                self._row(points, lefts, 0)
                canvas.height, free_from = canvas.height + 2, canvas.width
                self._frames(lefts, start)
            return
        canvas.height, starts = top + 2, []
        for detail, points in rows.items():
            start, words = canvas.height, SMALL.wrap(detail, self.detail_width)
            if start > top + 2:
                starts.append(start)
                canvas.line([(self.name_width + _GUTTER, start), (canvas.width, start)], Pen(FAINT, 0.6))
            self._row(points, lefts, LEADING * max(len(words), len(lines) / len(rows)))
            canvas.text(self.name_width + _GUTTER, (start + canvas.height) / 2, words, SMALL)
        canvas.height += 2
        canvas.text(0, (top + canvas.height) / 2, lines)
        first = (top + canvas.height - LEADING * len(lines)) / 2
        canvas.breaks.update((y, False) for y in starts if not first < y < first + LEADING * len(lines))

    def _row(self, points_in: dict[str, list[Point]], lefts: dict[str, float], least: float) -> None:
        """Append one line's estimates, each under the last, in the order of the legend."""
        canvas, series = self.canvas, self.legend.series
        points_in = {panel: sorted(own, key=lambda one: series[one.series].place) for panel, own in points_in.items()}
        cells = {panel: list(map(self._wrapped_cells, points)) for panel, points in points_in.items()}
        pitches = {
            panel: [LEADING * max([1, *map(len, own)]) - 1 if self.numbered else 10 for own in printed]
            for panel, printed in cells.items()
        }
        height = max(least, *map(sum, pitches.values()))
        for panel, points in points_in.items():
            y = canvas.height + (height - sum(pitches[panel])) / 2
            for point, printed, pitch in zip(points, cells[panel], pitches[panel], strict=True):
                self._estimate(point, lefts[panel], y + pitch / 2)
                x = self.left + self.plot_width + _GUTTER + 4
                for lines, width in zip(printed, self.cell_widths, strict=False):
                    canvas.text(x, y + pitch / 2, lines, VALUE)
                    x += width + _GUTTER
                y += pitch
        canvas.height += height

    def _estimate(self, point: Point, left: float, y: float) -> None:
        estimate, look = point.estimate, self.legend.series[point.series]
        if estimate.value is None:
            if not self.numbered:
                self.canvas.text(left + 4, y, ["undefined"], SMALL)
            return
        if estimate.low is not None and estimate.high is not None:
            ends = [(self._x(point.panel, left, end), y) for end in (estimate.low, estimate.high)]
            self.canvas.line(ends, look.pen, layer=4)
            for end, (x, _), back in zip((estimate.low, estimate.high), ends, (5, -5), strict=True):
                if not self.scales[point.panel].holds(end):  # An arrowhead says that the interval runs on.
                    self.canvas.line([(x + back, y - 3), (x, y), (x + back, y + 3)], look.pen, layer=4)
        look.mark(self.canvas, self._x(point.panel, left, estimate.value), y)

    def _frames(self, lefts: dict[str, float], top: float) -> None:
        """Zero and the benchmarks, behind what was appended since `top`."""
        canvas, bottom = self.canvas, self.canvas.height
        for panel, left in lefts.items():

            def across(share: float, left: float = left) -> list[tuple[float, float]]:
                return [(left + self.plot_width * share, y) for y in (top, bottom)]

            canvas.line(across(self.scales[panel].share(0)), Pen(RULE), layer=2)
            for mark, pen in self.legend.benchmarks_in(panel):
                draw_benchmark(canvas, mark, pen, self.scales[panel], across)

    def _ticks(self, scale: Scale, left: float) -> None:
        """Labels stand at even steps from zero: as many as fit, or up to six if the estimates have theirs."""
        y, labels = self.canvas.height, scale.labels
        places = [left + self.plot_width * scale.share(tick) for tick in scale.ticks]
        for x in places:
            self.canvas.line([(x, y), (x, y + 4)], Pen(RULE), layer=2)
        zero = scale.ticks.index(min(scale.ticks, key=abs))
        fitting = (widest(labels, SMALL) + 10) / (places[1] - places[0])
        stride = math.ceil(max(fitting, len(labels) / 6 if self.labelled else 1))
        for place in range(zero % stride, len(labels), stride):
            self.canvas.text(places[place], y + 11, [labels[place]], SMALL, "center")

    def _x(self, panel: str, left: float, value: float) -> float:
        return left + self.plot_width * self.scales[panel].share(value)

    def _wrapped_cells(self, point: Point) -> list[list[str]]:
        return [VALUE.wrap(cell, width) for cell, width in zip(self._cells(point), self.cell_widths, strict=False)]

    def _cells(self, point: Point) -> list[str]:
        """What is printed beside an estimate. Two spaces in a label start its second column."""
        if self.labelled or not self.numbered:
            return point.label.split("  ", 1) if point.label else []
        scale = self.scales[point.panel]
        digits, zero = 3 if scale.ticks[-1] - scale.ticks[0] < 0.15 else 2, scale.beyond_one
        value = number(point.estimate.value, digits, leading_zero=zero)
        return [f"{value} {interval(point.estimate, digits, leading_zero=zero)}".strip()]

"""A matrix of values from −1 to 1, with its numbers wherever the cells can hold them."""

import math

from matplotlib import colormaps
from matplotlib.colors import to_hex

from reports.figures.canvas import BODY, INK, LEADING, PAPER, SMALL, STRONG, VALUE, Canvas, Font, Pen, widest
from reports.schema import HeatMap
from reports.wording import number

_STEPS = 10
_SHADES = [to_hex(colormaps["RdBu"](0.5 + 0.38 * step / _STEPS)) for step in range(-_STEPS, _STEPS + 1)]
_LARGEST_CELL, _LONGEST_UPRIGHT = 100, 160


def heat_map(figure: HeatMap, width: float) -> Canvas:
    """Columns that do not fit go on in a block below, which repeats the rows' names."""
    return _HeatMap(figure, width).canvas


class _HeatMap:
    def __init__(self, figure: HeatMap, width: float) -> None:
        self.figure, self.canvas = figure, Canvas(width)
        count = len(figure.columns)
        self.font = BODY if width > 500 and count <= 16 else VALUE
        names = max(widest(figure.rows, self.font), widest(figure.row_axis.split(), STRONG))
        self.left = math.ceil(min(names, width * (0.34 if width > 500 else 0.4))) + 8
        self.row_labels = [self.font.wrap(row, self.left - 8) for row in figure.rows]
        room = int(width - self.left)
        values = {number(value) for row in figure.values for value in row if value is not None}
        for_numbers = math.ceil(widest(values, VALUE)) + 3
        self.numbered = count <= 2 * (room // for_numbers)
        # A name too long even for a column of the whole width stands taller.
        self.upright_room = max(_LONGEST_UPRIGHT, 2 * LEADING * widest(figure.columns, self.font) / room)
        upright = max((len(self.font.wrap(label, self.upright_room)) for label in figure.columns), default=1)
        least = max(LEADING * max(upright, 1), for_numbers if self.numbered else 0)
        blocks = math.ceil(count / max(room // least, 1))
        abreast = math.ceil(count / blocks) if count else 1
        self.cell = min(room // abreast, max(_LARGEST_CELL, least))
        for start in range(0, count, abreast):
            self._block(range(start, min(start + abreast, count)))
        _colour_bar(self.canvas, figure.scale, min(self.left, width - 190))

    def _block(self, columns: range) -> None:
        canvas, figure = self.canvas, self.figure
        top = canvas.height + (12 if columns.start else 0)
        canvas.breaks[canvas.height] = True
        canvas.height = canvas.write(self.left, top, STRONG.wrap(figure.column_axis, canvas.width - self.left), STRONG)
        corner = STRONG.wrap(figure.row_axis, self.left - 8)
        self._column_labels([figure.columns[column] for column in columns], top + LEADING * len(corner))
        canvas.write(self.left - 8, canvas.height - LEADING * len(corner), corner, STRONG, "right")
        canvas.height += 4
        outlined = set(figure.outlined)
        for row, (lines, values) in enumerate(zip(self.row_labels, figure.values, strict=True)):
            top = canvas.height
            if row:
                canvas.breaks[top] = False
            tall = max(min(self.cell, 28 if len(figure.rows) <= 12 else 18), LEADING * len(lines))
            canvas.text(self.left - 8, top + tall / 2, lines, self.font, "right")
            for place, column in enumerate(columns):
                x = self.left + place * self.cell
                self._cell(values[column], x, top + tall / 2, tall)
                if (row, column) in outlined:
                    canvas.box(x + 0.5, top + 0.5, x + self.cell - 0.5, top + tall - 0.5, Pen(INK, 1.4), layer=2)
            canvas.height += tall

    def _column_labels(self, labels: list[str], least: float) -> None:
        """Append them down to `least` or further: level if every word fits its column, and otherwise upright."""
        canvas, words = self.canvas, [word for label in self.figure.columns for word in label.split()]
        middles = [self.left + (place + 0.5) * self.cell for place in range(len(labels))]
        if font := next((font for font in (self.font, VALUE) if widest(words, font) <= self.cell - 4), None):
            wrapped = [font.wrap(label, self.cell - 4) for label in labels]
            canvas.height = max(canvas.height + LEADING * max(map(len, wrapped)), least)
            for x, lines in zip(middles, wrapped, strict=True):
                canvas.write(x, canvas.height - LEADING * len(lines), lines, font, "center")
            return
        wrapped = [self.font.wrap(label, max(widest(words, self.font), 60)) for label in labels]
        if LEADING * max(map(len, wrapped)) > self.cell or widest(words, self.font) > self.upright_room:
            wrapped = [self.font.wrap(label, self.upright_room) for label in labels]
        longest = widest((line for lines in wrapped for line in lines), self.font)
        canvas.height = max(canvas.height + math.ceil(longest) + 2, least)
        for x, lines in zip(middles, wrapped, strict=True):
            for row, line in enumerate(lines):
                canvas.upright_text(x + (LEADING - 1) * (row - (len(lines) - 1) / 2), canvas.height, line, self.font)

    def _cell(self, value: float | None, x: float, y: float, tall: float) -> None:
        if value is None:
            return
        # A thick stroke takes half the bytes of a filled square.
        self.canvas.line([(x + 0.5, y), (x + self.cell - 0.5, y)], Pen(_shade(value), tall - 1), layer=0)
        if self.numbered:
            font = Font(self.font.size if self.cell >= 40 else VALUE.size, PAPER if abs(value) >= 0.85 else INK)
            self.canvas.text(x + self.cell / 2, y, [number(value)], font, "center")


def _colour_bar(canvas: Canvas, title: str, left: float) -> None:
    y, step = canvas.height + 16, 8
    for place, shade in enumerate(_SHADES):
        canvas.line([(left + place * step, y), (left + (place + 1) * step, y)], Pen(shade, 8), layer=0)
    for place, label in ((0, "−1"), (_STEPS, "0"), (2 * _STEPS, "1")):
        canvas.text(left + (place + 0.5) * step, y + 13, [label], SMALL, "center")
    canvas.height = y + 22
    right = left + step * len(_SHADES) + 8
    if SMALL.width(title) <= canvas.width - right:
        canvas.text(right, y, SMALL.wrap(title, canvas.width), SMALL)
        return
    lines = SMALL.wrap(title, canvas.width - left)
    canvas.height = canvas.write(left, canvas.height, lines, SMALL) + 2


def _shade(value: float) -> str:
    return _SHADES[_STEPS + round(_STEPS * min(max(value, -1.0), 1.0))]

"""Shapes and words at fixed places, painted by any matplotlib renderer.

Axes, ticks and layout engines cost about 50 ms a figure, and a report draws each figure at two widths.
Here a figure is a list of paths and strings, in units of one CSS pixel with y running down.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path as FilePath
from typing import Literal, NamedTuple, cast

import matplotlib
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, IdentityTransform

from reports.escaping import one_line

INK, MUTED, RULE, FAINT, PAPER = "#1c2430", "#556070", "#8b94a1", "#e3e6ea", "#ffffff"
FONT_SIZE, LEAST_FONT_SIZE = 12.0, 11.0
LEADING = 14.0

XY = tuple[float, float]
Align = Literal["left", "center", "right"]
_SHARE_BEFORE_ANCHOR = {"left": 0.0, "center": 0.5, "right": 1.0}


class Pen(NamedTuple):
    stroke: str | None = None
    width: float = 1.0
    fill: str | None = None
    dashes: tuple[float, ...] = ()


class Font(NamedTuple):
    size: float = FONT_SIZE
    colour: str = INK
    bold: bool = False

    def width(self, text: str) -> float:
        """In DejaVu Sans, which is wider than any face that a browser will put in its place."""
        return self.size * sum(_advance(character, self.bold) for character in text)

    def wrap(self, text: str, width: float) -> list[str]:
        """Lines no wider than `width`. Nothing is left out: a word that is too long runs on in the next line."""
        rest, lines = one_line(text).strip(), list[str]()
        while (fits := self._fitting(rest, width)) < len(rest):
            end = max(rest.rfind(" ", 0, fits + 1), *(rest.rfind(mark, 0, fits) + 1 for mark in "_-/"))
            lines.append(rest[: end if end > 0 else fits].rstrip())
            rest = rest[len(lines[-1]) :].lstrip()
        return [*lines, rest] if rest else lines

    def _fitting(self, text: str, width: float) -> int:
        for count, character in enumerate(text):
            width -= self.size * _advance(character, self.bold)
            if width < -1e-6:
                return max(count, 1)
        return len(text)


BODY, STRONG = Font(), Font(bold=True)
SMALL, VALUE = Font(LEAST_FONT_SIZE, MUTED), Font(LEAST_FONT_SIZE)


class Lettering(NamedTuple):
    x: float
    baseline: float
    text: str
    font: Font
    align: Align
    upright: bool
    """Turned to read from the bottom up."""


class Canvas:
    def __init__(self, width: float) -> None:
        self.width = width
        self.height = 0.0
        self.words: list[Lettering] = []
        self.breaks: dict[float, bool] = {}
        """Heights at which a page may end, and whether a panel ends there."""
        # One path for each pen keeps the SVG small. Layers are painted in order, the lowest first.
        self._shapes: dict[tuple[int, Pen], list[Sequence[XY]]] = {}

    @property
    def least_zoom(self) -> float:
        """How far it can shrink and keep its words at 11 pixels, which print as 8.25 points."""
        return LEAST_FONT_SIZE / min((words.font.size for words in self.words), default=LEAST_FONT_SIZE)

    def line(self, points: Sequence[XY], pen: Pen, layer: int = 1) -> None:
        """A line through `points`, or with a filling pen a polygon."""
        self._shapes.setdefault((layer, pen), []).append(points)

    def box(self, left: float, top: float, right: float, bottom: float, pen: Pen, layer: int = 0) -> None:
        self.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], pen, layer)

    def text(self, x: float, y: float, lines: Sequence[str], font: Font = BODY, align: Align = "left") -> None:
        """Lines of text, centred vertically on `y`."""
        first = y + 0.35 * font.size - LEADING * (len(lines) - 1) / 2
        for place, line in enumerate(lines):
            self.words.append(Lettering(x, first + LEADING * place, line, font, align, False))

    def write(self, x: float, top: float, lines: Sequence[str], font: Font = BODY, align: Align = "left") -> float:
        """Lines of text from `top` down. Returns where they end."""
        self.text(x, top + LEADING * len(lines) / 2, lines, font, align)
        return top + LEADING * len(lines)

    def upright_text(self, x: float, y: float, text: str, font: Font = BODY, align: Align = "left") -> None:
        self.words.append(Lettering(x + 0.35 * font.size, y, text, font, align, True))

    def pieces(self, tallest: float) -> list["Canvas"]:
        """The canvas cut across, between panels if possible, so that it can go on over pages without shrinking."""
        pieces, top = [], 0.0
        while self.height - top > tallest:
            within = [y for y in self.breaks if top + tallest / 3 < y <= top + tallest]
            bottom = max(within, key=lambda y: (self.breaks[y], y), default=top + tallest)
            pieces.append(self._between(top, bottom))
            top = bottom
        return [*pieces, self._between(top, self.height)] if pieces else [self]

    def _between(self, top: float, bottom: float) -> "Canvas":
        piece = Canvas(self.width)
        piece.height = bottom - top
        piece.words = [one._replace(baseline=one.baseline - top) for one in self.words if top < one.baseline <= bottom]
        for (layer, pen), shapes in self._shapes.items():
            for shape in shapes:
                if min(y for _, y in shape) <= bottom and max(y for _, y in shape) >= top:
                    piece.line([(x, y - top) for x, y in shape], pen, layer)
        return piece

    def paint(self, renderer: RendererBase, scale: float = 1.0, margin: float = 0.0) -> None:
        """`scale` is the number of points in a unit, and `margin` the units left free on each side."""
        dots = cast(float, renderer.points_to_pixels(scale))
        to_page = Affine2D().scale(dots, -dots).translate(margin * dots, (self.height + margin) * dots)
        for (_, pen), shapes in sorted(self._shapes.items(), key=lambda item: item[0][0]):
            context = renderer.new_gc()
            context.set_foreground(pen.stroke or PAPER)
            context.set_linewidth(pen.width * scale if pen.stroke else 0)
            context.set_dashes(0, [length * scale for length in pen.dashes] or None)
            renderer.draw_path(context, _path(shapes), to_page, to_rgba(pen.fill) if pen.fill else None)
            context.restore()
        self._paint_words(renderer, scale, dots, margin)

    def _paint_words(self, renderer: RendererBase, scale: float, dots: float, margin: float) -> None:
        # SVG aligns text by this anchor, so that it stays aligned in another typeface.
        anchor = Text(rotation_mode="anchor", transform=IdentityTransform())
        context = renderer.new_gc()
        page_height = renderer.get_canvas_width_height()[1]
        for words in self.words:
            x, y = round(margin + words.x, 1) * dots, round(margin + self.height - words.baseline, 1) * dots
            anchor.set_position((x, y))
            anchor.set_horizontalalignment(words.align)
            before = words.font.width(words.text) * _SHARE_BEFORE_ANCHOR[words.align] * dots
            x, y = (x, y - before) if words.upright else (x - before, y)
            context.set_foreground(words.font.colour)
            face = _face(words.font.size * scale, words.font.bold)
            y = page_height - y if renderer.flipy() else y
            mtext = anchor if isinstance(renderer, RendererSVG) else None
            renderer.draw_text(context, x, y, words.text, face, 90 if words.upright else 0, False, mtext)
        context.restore()


def widest(texts: Iterable[str], font: Font = BODY) -> float:
    return max(map(font.width, texts), default=0.0)


def _path(shapes: list[Sequence[XY]]) -> Path:
    vertices = np.array([point for shape in shapes for point in shape]).round(1)
    codes = np.full(len(vertices), Path.LINETO)
    codes[np.cumsum([0, *map(len, shapes[:-1])])] = Path.MOVETO
    path = Path(vertices, codes)
    path.should_simplify = False
    return path


@cache
def _face(size: float, bold: bool) -> FontProperties:
    weight = "bold" if bold else "normal"
    return FontProperties(
        family=["sans-serif"], style="normal", variant="normal", weight=weight, stretch="normal", size=size
    )


@cache
def _advance(character: str, bold: bool) -> float:
    """A character's width in ems. One that DejaVu Sans lacks is taken to be a full-width one."""
    file = FilePath(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    face: FT2Font = get_font(file)
    if not face.get_char_index(ord(character)):
        return 1.0
    face.set_size(100, 72)
    return face.load_char(ord(character)).linearHoriAdvance / 65536 / 100

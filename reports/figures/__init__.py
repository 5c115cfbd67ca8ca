"""A record's figures in one style that is safe for colour-blind readers, as SVG, PDF or PNG."""

import io
import math
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG

from reports.figures.canvas import Canvas
from reports.figures.curves import curves
from reports.figures.forest import forest
from reports.figures.heat_map import heat_map
from reports.schema import Curves, Figure, Forest, RecordError

PAGE_WIDTH, PHONE_WIDTH = 672, 328
"""In CSS pixels: A4 less margins of 16 mm, and a phone of 360 less margins of 16."""
FILE_WIDTH, _MARGIN, _POINTS_PER_UNIT = 628, 6, 0.73125
"""These make a saved figure 6.5 inches wide, with its smallest words at 8 points."""
_PNG_DPI, _MOST_PNG_PIXELS = 300, 16_000
_STYLE: Any = {
    "font.sans-serif": ["DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "validity",
    "pdf.fonttype": 42,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def lay_out(figure: Figure, width: float = PAGE_WIDTH, *, corpora: Sequence[str] = ()) -> Canvas:
    """`corpora` are the record's domains in order: each has one look in every figure, which no other series has."""
    if isinstance(figure, Forest):
        canvas = forest(figure, width, corpora)
    else:
        canvas = curves(figure, width, corpora) if isinstance(figure, Curves) else heat_map(figure, width)
    canvas.height = math.ceil(canvas.height)
    return canvas


def svg_shapes(canvas: Canvas) -> str:
    """The elements inside an `<svg>`, for a page that supplies that tag and the typeface."""
    text = io.StringIO()
    with rc_context(_STYLE):
        renderer = RendererSVG(canvas.width, canvas.height, text)
        canvas.paint(renderer)
        renderer.finalize()
    shapes = text.getvalue().partition("</defs>")[2].removesuffix("</svg>\n")
    return shapes.replace("; font-family: 'DejaVu Sans', sans-serif", "").replace(" \n", " ")


def save_figure(figure: Figure | Canvas, path: str | Path, *, corpora: Sequence[str] = ()) -> Path:
    """Write a figure in the format that the path's suffix names. The same figure gives the same bytes."""
    from matplotlib.figure import Figure as MatplotlibFigure

    file = Path(path)
    format = file.suffix.lower().removeprefix(".")
    if format not in _UNDATED:
        raise RecordError(f"{file}: a figure's file must end in .svg, .pdf or .png.")
    canvas = figure if isinstance(figure, Canvas) else lay_out(figure, FILE_WIDTH, corpora=corpora)
    width, height = ((side + 2 * _MARGIN) * _POINTS_PER_UNIT / 72 for side in (canvas.width, canvas.height))
    with rc_context(_STYLE):
        drawing = MatplotlibFigure((width, height))
        drawing.add_artist(_Painting(canvas))
        dpi = min(_PNG_DPI, _MOST_PNG_PIXELS / max(width, height))
        drawing.savefig(file, format=format, dpi=dpi, facecolor="white", metadata=_UNDATED[format])
    return file


def trims(figure: Figure, tallest: float, *, corpora: Sequence[str] = ()) -> list[tuple[float, float]]:
    """For each piece of a saved figure, the points to trim below it and above it."""
    canvas = lay_out(figure, FILE_WIDTH, corpora=corpora)
    cuts = list(accumulate(piece.height for piece in canvas.pieces(tallest)[:-1]))
    below = [(canvas.height + _MARGIN - cut) * _POINTS_PER_UNIT for cut in cuts]
    above = [(_MARGIN + cut) * _POINTS_PER_UNIT for cut in cuts]
    return list(zip([*below, 0.0], [0.0, *above], strict=True))


class _Painting(Artist):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def draw(self, renderer: RendererBase) -> None:
        self._canvas.paint(renderer, _POINTS_PER_UNIT, _MARGIN)

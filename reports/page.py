"""The report as one HTML file, without scripts or network requests."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from reports import appendix, overview
from reports.chapters import Plate, chapters
from reports.escaping import one_line
from reports.opening import opening
from reports.outline import Extent
from reports.schema import Record
from reports.tables import MOST_LINES

_TEMPLATES = Path(__file__).with_name("templates")
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*(?: [A-Z]{2,}(?:=[A-Z]+)?\b)?")
_INTERVAL = re.compile(r"(?:−?[\d.]+ )?\[−?[\d.]+, −?[\d.]+\]")
_MOST_BYTES = 2_000_000
_TALLEST = 820
"""Pixels of a figure that a sheet of Letter holds under its caption. A taller one is drawn in pieces."""
_STEPS_DOWN = (True, MOST_LINES, True), (True, 62, True), (False, 62, True), (False, 31, False)


def page(audit: Record, extent: Extent = "report", *, framed: bool = False) -> str:
    """A page that would pass 2 MB gives up the ends of long tables, phone layouts, and then supporting figures."""
    common = {
        "audit": audit,
        "name": f"{overview.title(audit)}: {overview.subject(audit)}",
        "extent": extent,
        "opening": opening(audit, brief=extent == "brief"),
        "style": Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8")),
        "framed": framed,
    }
    for for_phones, most_lines, with_plates in _STEPS_DOWN:
        shown = [] if extent == "brief" else chapters(audit, most_lines)
        html = _template().render(common, chapters=shown, for_phones=for_phones, with_plates=with_plates)
        if len(html.encode()) < _MOST_BYTES:
            break
    return html


def notebook_frame(audit: Record) -> str:
    """The page in a frame of its own, so that its styles and the notebook's stay apart."""
    return Markup(
        '<iframe title="{}" sandbox="allow-same-origin" srcdoc="{}" '
        'style="width: 100%; height: 46rem; border: 1px solid #d5d9df; resize: vertical"></iframe>'
    ).format(overview.title(audit), page(audit, framed=True))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
        finalize=_printable,
    )
    environment.globals.update(overview=overview, appendix=appendix)
    environment.filters.update(prose=_prose, breakable=_breakable, drawing=_drawing, css_text=_css_text)
    return environment.get_template("report.html")


def _printable(value: object) -> object:
    return one_line(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(text: str) -> Markup:
    """Command-line options are set as code, and an estimate stays on one line with its interval."""
    safe = _OPTION.sub(r"<code>\g<0></code>", str(escape(one_line(text))))
    return Markup(_INTERVAL.sub(r'<span class="whole">\g<0></span>', safe).replace(" = ", "&nbsp;=&nbsp;"))


def _breakable(name: str) -> Markup:
    """A name that may wrap after an underscore."""
    return Markup("_<wbr>").join(one_line(name).split("_"))


def _css_text(text: str) -> Markup:
    """For a string in a style sheet, where only a code point cannot end the string or the sheet."""
    return Markup("".join(f"\\{ord(character):06x} " for character in one_line(text)[:100]))


def _drawing(plate: Plate, for_phones: bool) -> Markup:
    """The figure laid out for a page and again for a phone; the style sheet shows one, and never shrinks it."""
    from reports.figures import PAGE_WIDTH, PHONE_WIDTH, lay_out, svg_shapes

    tag = Markup('<svg class="{}" role="img" aria-label="{}" viewBox="0 0 {:g} {:g}" style="--width: {:g}px">{}</svg>')
    drawn = []
    for kind, width in ({"wide": PAGE_WIDTH, "narrow": PHONE_WIDTH} if for_phones else {"any": PAGE_WIDTH}).items():
        whole = lay_out(plate.figure, width, corpora=plate.corpora)
        for canvas in [whole] if kind == "narrow" else whole.pieces(_TALLEST):
            shapes = Markup(svg_shapes(canvas))
            drawn.append(tag.format(kind, one_line(plate.title), canvas.width, canvas.height, canvas.width, shapes))
    return Markup().join(drawn)

"""`validity report`: a stored audit as HTML, Markdown or LaTeX, and its figures as files."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import reports
from reports.chapters import plates
from validity.errors import InputError
from validity.output import replacing
from validity.progress import log

EXAMPLE = """
validity report out/audit.json --brief --out brief.html
validity report out/audit.json --format markdown --out report.md
validity report out/audit.json --appendix --out paper/audit.tex
validity report out/audit.json --figures figures --figure-format png
"""

_FORMAT_OF_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".tex": "latex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="AUDIT", help="an audit.json, or the folder that holds it")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--brief", action="store_true", help="two printed pages for someone who must decide")
    extent.add_argument(
        "--appendix", action="store_true", help="add the reasons, supporting tables and figures, and provenance"
    )
    parser.add_argument("--format", choices=reports.FORMATS, help="default: by the suffix of --out, or html")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--figures",
        type=Path,
        metavar="DIR",
        help="save the figures here (default: NAME-figures beside a Markdown or LaTeX file); "
        "without --format or --out, save only them",
    )
    parser.add_argument("--figure-format", choices=reports.FIGURE_FORMATS, help="default: pdf for LaTeX, otherwise svg")


def run(arguments: argparse.Namespace) -> None:
    audit = reports.load(arguments.record)
    out, folder = arguments.out, arguments.figures
    format = arguments.format or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "", "html")
    figure_format = arguments.figure_format or ("pdf" if format == "latex" else "svg")
    if folder is None and out and not arguments.brief and (format != "html" or arguments.figure_format):
        folder = out.with_name(f"{out.stem}-figures")
    if arguments.figure_format and folder is None:
        raise InputError("--figure-format needs a place for the figures. Add --figures DIR.")
    link = Path(os.path.relpath(folder, out.parent if out else ".")).as_posix() if folder else None
    extent = {"brief": arguments.brief, "appendix": arguments.appendix}
    wants_document = out or arguments.format or any(extent.values()) or not folder
    document = (
        reports.render(audit, format, figures=link, figure_format=figure_format, **extent) if wants_document else ""
    )
    # A folder that was asked for gets every figure; one beside a document, only those that it shows.
    saved = plates(audit, supporting=bool(arguments.figures or arguments.appendix)) if folder else []
    inputs = [arguments.record, arguments.record / "audit.json"]
    with ExitStack() as files:  # No file is replaced until all are written.
        if out:
            files.enter_context(replacing(out, inputs=inputs)).write_bytes(document.encode())
        for plate in saved:
            from reports.figures import save_figure

            file = files.enter_context(replacing(folder / f"{plate.stem}.{figure_format}"))
            save_figure(plate.figure, file, corpora=plate.corpora)
    if not out:
        sys.stdout.buffer.write(document.encode())
    for written in filter(None, [out, folder if saved else None]):
        log.info("Wrote %s", written)

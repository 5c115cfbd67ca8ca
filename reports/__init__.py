"""The audit record and its renderings. Nothing here computes a statistic.

The renderers are imported where they are used, so that building a record costs no matplotlib.
"""

from collections.abc import Iterable
from pathlib import Path

from reports.chapters import plates
from reports.outline import Extent
from reports.record import Audit, RecordError
from reports.storage import load, to_json

__all__ = ["FIGURE_FORMATS", "FORMATS", "load", "render", "save_figures", "to_json", "write_folder"]

FORMATS = ("html", "markdown", "latex")
FIGURE_FORMATS = ("svg", "pdf", "png")


def render(
    audit: Audit,
    format: str = "html",
    *,
    brief: bool = False,
    appendix: bool = False,
    figures: str | None = None,
    figure_format: str = "",
) -> str:
    """The report as text.

    Parameters
    ----------
    audit
        The record of an audit or a comparison.
    format
        "html", "markdown" or "latex". HTML holds its figures.
    brief
        Only the answers and the verdicts, on two printed pages.
    appendix
        Add each verdict's reason, the supporting tables and figures, and the provenance. Without it, HTML holds them
        folded, and does not print them.
    figures
        The folder, as seen from the document, where `reports.save_figures` puts the figures. Without it,
        Markdown and LaTeX show none.
    figure_format
        The suffix of those files. By default it is "svg" for Markdown and "pdf" for LaTeX.

    Examples
    --------
    >>> import pandas as pd
    >>> from validity import audit
    >>> scores = pd.DataFrame({"id": range(40), "openness": [row / 10 for row in range(40)]})
    >>> "openness" in render(audit(scores), "markdown").lower()
    True
    """
    if brief and appendix:
        raise RecordError("A brief has no appendix. Ask for one or the other.")
    extent: Extent = "brief" if brief else "appendix" if appendix else "report"
    if format == "html":
        from reports.page import page

        return page(audit, extent)
    if format == "markdown":
        from reports.markdown import markdown

        return markdown(audit, figures, figure_format or "svg", extent)
    if format == "latex":
        from reports.latex import latex

        return latex(audit, figures, figure_format or "pdf", extent)
    raise RecordError(f"There is no report format '{format}'. Choose from {', '.join(FORMATS)}.")


def save_figures(audit: Audit, folder: str | Path, format: str = "svg") -> list[Path]:
    """Write each figure to `folder`, numbered as in the report, and return the files."""
    from reports.figures import save_figure

    Path(folder).mkdir(parents=True, exist_ok=True)
    return [
        save_figure(plate.figure, Path(folder, f"{plate.stem}.{format}"), corpora=plate.corpora)
        for plate in plates(audit)
    ]


def write_folder(audit: Audit, folder: str | Path, *, figure_formats: Iterable[str] = ()) -> None:
    """Write report.html, estimates.csv, audit.json and any figures/ into an existing folder."""
    from reports.estimates import to_csv

    Path(folder, "report.html").write_bytes(render(audit).encode())
    Path(folder, "estimates.csv").write_bytes(to_csv(audit).encode())
    for format in figure_formats:
        save_figures(audit, Path(folder, "figures"), format)
    Path(folder, "audit.json").write_bytes(to_json(audit))

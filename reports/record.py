"""The audit that users hold, and the parts that other packages build it from.

This module stands above the renderers, because an audit displays itself. They import `reports.schema` instead.
"""

from typing import TYPE_CHECKING

from reports.estimates import to_frame
from reports.overview import scope, title
from reports.schema import (
    FORMAT_VERSION,
    MEAN,
    Benchmark,
    Curves,
    Estimate,
    Exclusion,
    Figure,
    Finding,
    Forest,
    HeatMap,
    Input,
    Judgement,
    Point,
    Provenance,
    Quotes,
    Record,
    RecordError,
    Row,
    Section,
    Standard,
    Table,
    Verdict,
    finite,
)

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "FORMAT_VERSION",
    "MEAN",
    "Audit",
    "Benchmark",
    "Curves",
    "Estimate",
    "Exclusion",
    "Figure",
    "Finding",
    "Forest",
    "HeatMap",
    "Input",
    "Judgement",
    "Point",
    "Provenance",
    "Quotes",
    "RecordError",
    "Row",
    "Section",
    "Standard",
    "Table",
    "Verdict",
    "finite",
]


class Audit(Record):
    """A whole audit, or a comparison of predictors."""

    def estimates(self) -> "pd.DataFrame":
        """Every estimate, with the columns of estimates.csv."""
        return to_frame(self)

    def __repr__(self) -> str:
        return f"<{title(self)}: {', '.join(self.predictors)}; {scope(self)}>"

    def _repr_html_(self) -> str:
        from reports.page import notebook_frame

        return notebook_frame(self)

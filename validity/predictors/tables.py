"""The tables that `predict` and `export` write."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
import pandas as pd

from reports.escaping import spreadsheet_text
from validity.data import ScoreTable
from validity.errors import InputError
from validity.output import check_writable, replacing
from validity.readers.pandora.folder import parse_part

CUTOFFS = "cutoffs"
"""The column of a score file that holds the predictor's decision thresholds, as JSON."""

_ROWS_AT_ONCE = 5000
_FORMAT = re.compile(r"\.(?:(csv|tsv|jsonl)(?:\.gz)?|(parquet))$")
_FORMULA = re.compile(r"\s*[=+@-].*[(|!]|\s*=", re.DOTALL)
"""Text that would run in a spreadsheet. Ids such as @ann and -7Kq stay as they are."""


def check_output(out: str | Path, inputs: Iterable[object]) -> None:
    """Refuse an output that cannot be written before any work is done."""
    _format(out)
    check_writable(out, inputs=[file for source in inputs for file in _files(source)])


def write_table(table: pd.DataFrame, out: str | Path) -> None:
    kind = _format(out)
    with replacing(out) as scratch:
        if kind == "parquet":
            table.to_parquet(scratch, index=False)
        elif kind == "jsonl":
            with (gzip.open if str(out).lower().endswith(".gz") else open)(scratch, "wb") as file:
                for start in range(0, len(table), _ROWS_AT_ONCE):
                    rows = table.iloc[start : start + _ROWS_AT_ONCE].to_dict("records")
                    file.write(msgspec.json.Encoder().encode_lines(rows))
        else:
            _inert(table).to_csv(scratch, index=False, sep="," if kind == "csv" else "\t")


def stated_cutoffs(table: ScoreTable) -> dict[str, float]:
    """The decision thresholds that `predict` wrote into a score file, if all its rows agree on them."""
    stated = table.covariates[CUTOFFS].dropna().unique() if CUTOFFS in table.covariates else []
    if len(stated) != 1:
        return {}
    try:
        cutoffs = msgspec.json.decode(str(stated[0]), type=dict[str, float])
    except msgspec.DecodeError:
        return {}  # Somebody else's column of the same name.
    return {trait: cutoff for trait, cutoff in cutoffs.items() if trait in table.traits}


def _files(source: object) -> list[object]:
    """A folder, such as PANDORA's, stands for the files in it."""
    part = parse_part(source) if isinstance(source, str | Path) else None
    return list(part.folder.rglob("*")) if part else [source]


def _format(out: str | Path) -> str:
    if match := _FORMAT.search(Path(out).name.lower()):
        return match[1] or match[2]
    raise InputError(f"{out} must end in .csv, .tsv, .jsonl (each also with .gz) or .parquet.")


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude="number")
    escaped = texts.map(lambda text: spreadsheet_text(text) if _FORMULA.match(text) else text)
    return table.assign(**{str(name): column for name, column in escaped.items()}).rename(columns=spreadsheet_text)

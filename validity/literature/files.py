"""Converted studies and their pools as a file."""

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from reports.escaping import latex_text, markdown_text, one_line, spreadsheet_text
from reports.floats import Column, PaperTable, Phrase, document, labelled
from reports.wording import capitalised
from validity.errors import InputError
from validity.literature.pools import TraitPool, pooled_rows
from validity.literature.studies import Studies
from validity.literature.tables import WORD_COLUMNS, TextTable, text_tables

FORMAT_VERSION = 2

_Pools = Sequence[TraitPool] | None
_NEGATIVE = re.compile(r"-[\d.,]+ ?%?")
_MINUS = re.compile(r"(?<![^ ])-(?=[\d.])")
_MOST_SHEET_ROWS = 2**20 - 1


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: a file of studies must end in one of {', '.join(_WRITERS)}.")


def write_studies(studies: Studies, path: Path, pools: _Pools = None) -> None:
    """Write the format that the suffix names. CSV and TSV hold only the rows, and the others the pools too."""
    check_suffix(path)
    _WRITERS[path.suffix.lower()](studies, pools, path)


def _rows(studies: Studies, pools: _Pools) -> pd.DataFrame:
    return pooled_rows(studies, pools) if pools else studies.table


def to_json(studies: Studies, pools: _Pools = None) -> str:
    """An object with `rows`, and `pooled` if there are pools. Anything undefined is null."""
    rows = _rows(studies, pools).to_json(orient="records", double_precision=15, date_format="iso")
    head: dict[str, object] = {"format_version": FORMAT_VERSION, "screened_out": studies.screened_out}
    if pools is not None:
        head["pooled"] = [each.to_dict() for each in pools]
    # pandas writes a hundred thousand rows far faster than json would.
    return json.dumps(head, indent=2).removesuffix("\n}") + f',\n  "rows": {rows}\n}}\n'


def _write_text(render: Callable[[Studies, _Pools], str], studies: Studies, pools: _Pools, path: Path) -> None:
    path.write_text(render(studies, pools), encoding="utf-8")


def _write_separated(separator: str, studies: Studies, pools: _Pools, path: Path) -> None:
    table = _rows(studies, pools)
    names = [spreadsheet_text(str(name)) for name in table.columns]
    cells = pa.table([_for_spreadsheets(column) for _, column in table.items()], names=names)
    csv.write_csv(cells, path, csv.WriteOptions(delimiter=separator))


def _for_spreadsheets(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column)
    codes, cells = pd.factorize(column)
    # A negative number in a column that also holds text is no formula.
    safe = [text if _NEGATIVE.fullmatch(text) else spreadsheet_text(text) for text in map(str, cells)]
    return pa.array(np.array([*(text or None for text in safe), None], dtype=object)[codes], pa.string())


def _write_workbook(studies: Studies, pools: _Pools, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    if len(studies.results) > _MOST_SHEET_ROWS:
        raise InputError(f"A workbook holds at most {_MOST_SHEET_ROWS:,} rows. Write a .csv instead.")

    def cell(value: object) -> object:
        if isinstance(value, str) and value:
            text = WriteOnlyCell(sheet, one_line(value))
            text.data_type = "s"  # Whatever it starts with, it is no formula.
            return text
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    book = Workbook(write_only=True)
    for name, frame in _sheets(studies, pools).items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for place, heading in enumerate(frame.columns, 1):
            longest = max(len(each) for each in [heading, *frame[heading].head(200)] if isinstance(each, str))
            sheet.column_dimensions[get_column_letter(place)].width = min(max(longest + 2, 10), 60)
        for row in [frame.columns, *frame.to_numpy(object).tolist()]:
            sheet.append([cell(each) for each in row])
    book.save(path)


def _sheets(studies: Studies, pools: _Pools) -> dict[str, pd.DataFrame]:
    lines: dict[str, list[dict[str, object]]] = {"pools": [], "subgroups": [], "tests": [], "leave-one-out": []}
    for pool in pools or []:
        found, trait = pool.to_dict(), {"trait": pool.trait}
        lines["pools"].append(trait | pool.overall.to_dict())
        lines["leave-one-out"] += [trait | each for each in found["leave_one_out"] or []]
        if pool.egger:
            lines["tests"].append(trait | {"by": "standard error (Egger)"} | found["egger"])
        for each in found["moderators"]:
            lines["subgroups"] += [trait | {"by": each["by"]} | group for group in each.pop("subgroups") or []]
            lines["tests"].append(trait | each)
    lines["notes"] = [{"note": note} for table in text_tables(studies, pools, 0) for note in table.notes]
    return {"rows": _rows(studies, pools)} | {name: pd.DataFrame(each) for name, each in lines.items() if each}


def _footnoted(table: TextTable) -> TextTable:
    """The rows' remarks move to numbered notes."""
    remarks = table.columns.get("", [])
    marks = {remark: f"({place})" for place, remark in enumerate(dict.fromkeys(filter(None, remarks)), 1)}
    notes = [f"{mark} {capitalised(remark).removesuffix('.')}." for remark, mark in marks.items()]
    column = {"": [marks.get(remark, "") for remark in remarks]} if marks else {}
    return TextTable(table.title, table.columns | column, notes + table.notes)


def _typeset(table: TextTable, escape: Callable[[str], str]) -> list[list[str]]:
    """The headings, then each row, as text with real minus signs in its numbers."""
    columns = [
        [name if name.startswith("r_") or len(name) == 1 else capitalised(name)]
        + (cells if name in WORD_COLUMNS else [_MINUS.sub("−", cell) for cell in cells])
        for name, cells in table.columns.items()
    ]
    return [[*map(escape, row)] for row in zip(*columns, strict=True)]


def _markdown(studies: Studies, pools: _Pools) -> str:
    blocks = []
    for table in map(_footnoted, text_tables(studies, pools)):
        blocks.append(f"**{markdown_text(table.title)}**")
        if table.columns:
            headings, *rows = _typeset(table, markdown_text)
            rule = ["---" if name in WORD_COLUMNS else "--:" for name in table.columns]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows]))
        blocks += map(markdown_text, table.notes)
    return "\n\n".join(blocks) + "\n"


def _latex(studies: Studies, pools: _Pools) -> str:
    blocks, count = [], 0
    for table in map(_footnoted, text_tables(studies, pools)):
        if not table.columns:
            blocks += [rf"\textit{{{latex_text(table.title)}}}", *map(latex_text, table.notes)]
            continue
        headings, *rows = _typeset(table, str)
        sides = [name in WORD_COLUMNS for name in table.columns]
        columns = [Column(heading, "l" if is_words else "r") for heading, is_words in zip(headings, sides, strict=True)]
        cells = [[[Phrase(cell)] for cell in row] for row in rows]
        count, stubs = count + 1, len(list(takewhile(bool, sides)))
        blocks.append(labelled(f"Table {count}", PaperTable(table.title, columns, {"": cells}, stubs, table.notes)))
    return document(blocks)


_WRITERS: dict[str, Callable[[Studies, _Pools, Path], None]] = {
    ".csv": partial(_write_separated, ","),
    ".tsv": partial(_write_separated, "\t"),
    ".json": partial(_write_text, to_json),
    ".md": partial(_write_text, _markdown),
    ".tex": partial(_write_text, _latex),
    ".xlsx": _write_workbook,
}

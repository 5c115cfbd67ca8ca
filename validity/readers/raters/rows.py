"""Tables that give each of a person's raters or sources a row."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from validity.data import OBSERVERS, SELF
from validity.ids import codes_of
from validity.readers.cells import is_missing
from validity.readers.columns.identity import Rows, one_spelling
from validity.readers.columns.names import MAKERS, RATER, RATER_NAME, describes_row, listed, squash, words
from validity.readers.covariates import person_covariates
from validity.readers.raters.marks import marked
from validity.readers.table import SourceTable, unscoped

_SOURCE_NAME = re.compile(f"({RATER})(type|role|group|source|category|relationship)?|ratedby|ratingsource|perspective")
_SUMMARY = re.compile(
    rf"(all|overall|group|({RATER}|other|peer)s?)?(mean|average|avg|total|median|consensus)|all(others|raters)?|overall"
)
_THE_PERSON = re.compile("target|participant|candidate|applicant|selbst(bericht|einschätzung|beurteilung)?|zelf")
_NAMING = re.compile(
    r"(manager|supervisor|teacher|colleague|coach|expert|examiner|grader|scorer|recruiter|panell?ist|panelmember)"
    r"(id|name|code|number|no|nr|email)?"
)
_MOST_SOURCES = 30


def row_raters(table: SourceTable, ids: pd.Series, given_by: str | None, trait: str | None) -> pd.DataFrame | None:
    """The `source` and `rater` of each row, if the table tells them apart. Rows that sum up others leave the table.

    `given_by` is the whole table's source, if that was stated, and `trait` the column of a long table's traits.
    """
    free = [column for column in table.columns if column not in table.origin.columns and column != trait]
    named = table.named("--rater", table.options.rater) or [
        column for column in free if RATER_NAME.fullmatch(squash(column)) and _varies(table, column, ids)
    ]
    rater = max(named, key=lambda column: table.cells[column].nunique(), default=None)
    by, sources = _sources(table, ids, sorted(free, key=lambda column: column == rater))
    repeats = (
        Rows(table, [ids, *([table.text(trait)] if trait else [])]).repeat if given_by not in (None, SELF) else False
    )
    if rater is None and by is None and (table.options.repeats or not repeats):
        return None
    if rater is None and not ids.is_unique:
        rater = next((column for column in free if column != by and _names_raters(table, column, ids, trait)), None)
    raters = table.text(rater).str.removesuffix(".0") if rater else pd.Series("", ids.index, dtype="str")
    if sources is None:
        sources = pd.Series(given_by if given_by not in (None, SELF) else OBSERVERS, ids.index, dtype="str")
        # With raters numbered from 1, the first few people match theirs by chance.
        if ids[raters == ids].nunique() > ids.nunique() / 2:
            sources = sources.mask(raters == ids, SELF)
    # Codes such as `aB` and `Ab` may be two raters, and they are if both rated one person.
    merged = one_spelling(raters)
    if not merged.equals(raters) and len(Rows(table, [ids, merged]).first) == len(Rows(table, [ids, raters]).first):
        raters = merged
    is_summary = pd.Series(False, ids.index)
    for column, meaning in ((rater, "rater"), (by, "source of the labels")):
        if column:
            table.read_as([column], meaning)
            is_summary |= _each(table.text(column), lambda cell: bool(_SUMMARY.fullmatch(squash(cell))))
    # Raters who are nameless, or only called `peer`, are told apart by the order of their rows.
    is_nameless = _each(raters, lambda cell: not cell or (bool(_source_of(cell)) and not cell[-1].isdigit()))
    if is_nameless.any():
        turn = ids.groupby([ids, sources, raters, *([table.text(trait)] if trait else [])], sort=False).cumcount()
        raters = raters.mask(is_nameless, raters + " " + turn.astype("str"))
    if is_summary.any():
        table.note(f"Rows that sum up a person's raters left out: {is_summary.sum():,}.")
        table.cells = table.cells[~is_summary]
    return pd.DataFrame({"source": sources, "rater": raters.mask(sources == SELF, "")})[~is_summary]


def _sources(table: SourceTable, ids: pd.Series, columns: list[str]) -> tuple[str | None, pd.Series | None]:
    """The column that says which rows are self-reports, and each row's source."""
    stated: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in table.options.sources:
        source, _, place = entry.partition("=")
        name, _, value = unscoped(place, table.name, table.role).rpartition(":")
        if name and (found := table.find(name)) and (table.text(found).str.casefold() == value.casefold()).any():
            table.options.mark("--source", entry, table.role)
            stated[found][value.casefold()] = source
    has_repeats = bool((codes_of(ids) != np.arange(len(ids))).any())
    holding = (one for one in columns if _holds_sources(table, one, ids, has_repeats))
    column = next(iter(stated), None) or next(holding, None)
    if column is None:
        return None, None
    cells, own = table.text(column), stated[column]
    table.refuse_cells(column, is_missing(cells), "does not say who gave the labels. Fill it in.")
    if not RATER_NAME.fullmatch(squash(column)):
        is_model = _each(
            cells, lambda cell: not MAKERS["scores"].isdisjoint(words(cell)) and cell.casefold() not in own
        )
        table.refuse_cells(column, is_model, "seems to mark a model's scores. Give those rows a file of their own.")
    rest = SELF if own and SELF not in own.values() and cells.nunique() == len(own) + 1 else OBSERVERS
    return column, _each(cells, lambda cell: own.get(cell.casefold()) or _source_of(cell) or rest).astype("str")


def _holds_sources(table: SourceTable, column: str, ids: pd.Series, has_repeats: bool) -> bool:
    """`self` and `other` may be kinds of employment, so the column's name or a person's several rows must show it."""
    name = squash(column)
    is_named = bool(_SOURCE_NAME.fullmatch(name) or RATER_NAME.fullmatch(name))
    if table.cells[column].dtype != "str" or not (is_named or name.endswith("source") or has_repeats):
        return False
    cells = [cell for cell in table.cells[column].unique() if cell]
    kinds = set(map(_source_of, cells)) if is_named or len(cells) <= _MOST_SOURCES else {None}
    if _SOURCE_NAME.fullmatch(name):
        return bool(kinds - {None, OBSERVERS})
    if SELF in kinds and any(re.match(f"{RATER}|peer", cell.casefold()) for cell in cells):
        return True
    return (SELF in kinds or None not in kinds) and len(kinds) > 1 and _varies(table, column, ids)


def _names_raters(table: SourceTable, column: str, ids: pd.Series, trait: str | None) -> bool:
    """In a table of ratings, a column such as `manager_id` that tells each person's rows apart."""
    if not _NAMING.fullmatch(squash(column)):
        return False
    return not Rows(table, [ids, table.text(column), *([table.text(trait)] if trait else [])]).repeat


def _source_of(cell: str) -> str | None:
    if _THE_PERSON.fullmatch(squash(cell)):
        return SELF
    found = marked(cell) if cell[:1].isalpha() else None
    return found[0].source if found and not found[1] else None


def _varies(table: SourceTable, column: str, ids: pd.Series) -> bool:
    return not ids.is_unique and bool((table.cells[column].groupby(ids).nunique() > 1).any())


def _each(cells: pd.Series, reading: Callable[[str], object]) -> pd.Series:
    return cells.map({cell: reading(cell) for cell in cells.unique()})


def rated_covariates(rows: Rows, columns: list[str]) -> pd.DataFrame:
    """Each person's covariates, from columns that may differ between their raters.

    Such a column is one more rating, as of performance, or it describes the rater, who may be the person.
    """
    table, is_self = rows.table, (rows.keys[1] == SELF).to_numpy()
    found = person_covariates(Rows(table, [rows.people]), columns, may_vary=not table.options.repeats)
    if varying := [column for column in columns if column not in found and not describes_row(column)]:
        by_rating = person_covariates(rows, varying, may_vary=True)[~is_self[rows.first]].select_dtypes(float)
        found = found.join(by_rating.groupby(level=0).mean())
        table.read_as(set(varying) - set(found), "not read, since it varies within a person")
        if not by_rating.columns.empty:
            table.note(f"Averaged over each person's observers: {listed(by_rating.columns)}.")
    if (varying := [column for column in columns if column not in found]) and is_self.any():
        own = Rows(replace(table, cells=table.cells[is_self]), [rows.people[is_self]])
        found = found.join(stated := person_covariates(own, varying, may_vary=True))
        if not stated.columns.empty:
            table.note(f"Taken from the self-reports, since other rows differ: {listed(stated.columns)}.")
    return found

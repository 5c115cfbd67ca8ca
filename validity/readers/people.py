"""Labels and covariates: one row a person."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from validity.data import SCORE_KEYS, SELF, Indicators, Origin, Ratings, Roster, Source
from validity.errors import InputError
from validity.readers.columns.identity import Rows, identify, text_column
from validity.readers.columns.labels import note_near_misses, read_traits
from validity.readers.columns.long import trait_column, widen
from validity.readers.columns.names import listed, squash
from validity.readers.covariates import person_covariates
from validity.readers.formats.sheets import RawSheet
from validity.readers.options import Reading, ReadOptions
from validity.readers.pandora.folder import parse_part, read_profiles
from validity.readers.questionnaires.items import listed_items, table_items
from validity.readers.questionnaires.scoring import scored
from validity.readers.raters import ratings
from validity.readers.raters.marks import marked
from validity.readers.raters.rows import rated_covariates, row_raters
from validity.readers.raters.sets import rater_sets, without_means
from validity.readers.sources import open_table, sheet_table
from validity.readers.table import SourceTable


def read_people(
    source: Source,
    options: ReadOptions | None = None,
    *,
    traits: Collection[str] = (),
    covariates: Collection[str] = (),
    among: pd.Index | None = None,
    score_items: bool = True,
    given_by: str | None = None,
) -> Roster:
    """Labels and covariates from a table, a corpus or PANDORA's folder.

    `traits` are the predictor's, so that constructs of its own are matched by name, and `covariates` are columns
    that are known not to be traits. Rows that disagree are refused only for the people `among` these ids. A table
    with item answers and no traits has its scales scored, unless `score_items` is off. `given_by` is the source of
    the labels that do not name their own.
    """
    options = options or ReadOptions()
    if isinstance(source, str | Path) and (part := parse_part(source)):
        return read_profiles(part, options)
    table, other_sheets = open_table(source, options, "labels", expect=[*traits, *listed_items(options)])
    table.among = among
    text = text_column(table, required=False)
    ids, id_column = identify(table, text)
    rated = row_raters(table, ids, None if text else given_by, None if text else trait_column(table))
    keys = [] if rated is None else [rated["source"], rated["rater"]]
    ids = ids if rated is None else ids.loc[rated.index]
    if text is None:
        ids = widen(table, ids, keys)
    rows = Rows(table, [ids, *(key.loc[ids.index] for key in keys)], are_posts=text is not None)
    used = [id_column, text, *(column for column in table.columns if keys and column in table.origin.columns)]
    people = table_people(rows, used, traits, covariates=covariates, score_items=score_items, given_by=given_by)
    for sheet in other_sheets:
        _add_sheet(people, table, sheet, id_column)
    table.closed()
    return people


class _Read(NamedTuple):
    """One set of columns, with a row for each of the `Rows`' keys."""

    labels: pd.DataFrame
    facets: pd.DataFrame
    items: Indicators | None
    rest: list[str]


def table_people(
    rows: Rows,
    used: Collection[str | None],
    traits: Collection[str],
    *,
    covariates: Collection[str] = (),
    score_items: bool,
    given_by: str | None = None,
) -> Roster:
    """The people of a table whose `used` columns are neither traits nor covariates.

    Keys of `rows` beyond the person are each row's source and rater.
    """
    table, named = rows.table, set(map(squash, covariates))
    columns = [column for column in table.columns if column not in used and column not in table.unnamed]
    by_row = len(rows.keys) > 1
    parts = [] if by_row else _read_sets(rows, columns, traits, named, score_items, given_by)
    if parts:
        people = _averaged(rows, parts)
        rest = [column for column in columns if column not in table.origin.columns]
    else:
        labels, facets, items, rest = read = _read(rows, columns, traits, named, score_items)
        people = Roster(labels, facets, table.origin, items)
        if by_row:
            sources, raters = (key.iloc[rows.first].to_numpy(dtype=object) for key in rows.keys[1:])
            people = _averaged(rows, [(Ratings(labels, sources, raters, SELF), read)])
    note_near_misses(table, rest)
    may_vary = rows.are_posts or any(squash(column) in SCORE_KEYS for column in rest)
    others = rated_covariates(rows, rest) if by_row else person_covariates(rows, rest, may_vary=may_vary)
    rows.note_repeats()
    facets = people.covariates.drop(columns=others.columns, errors="ignore")
    return replace(people, covariates=pd.concat([others, facets], axis="columns"))


def _read_sets(
    rows: Rows,
    columns: list[str],
    traits: Collection[str],
    named: Collection[str],
    score_items: bool,
    given_by: str | None,
) -> list[tuple[Ratings, _Read]]:
    """The labels of each rater who has a set of columns."""
    table, parts = rows.table, []
    sets = rater_sets(table, [one for one in columns if not (squash(one) in named and marked(one))], traits, given_by)
    read = {mark: _read(rows, list(own), traits, named, score_items, own) for mark, own in sets.items()}
    for mark in without_means(table, {mark: own.labels for mark, own in read.items()}):
        parts.append((ratings.given_by(mark.source, read[mark].labels, mark.rater), read[mark]))
        for column in sets[mark].keys() & table.origin.columns.keys():
            table.origin.columns[column].meaning += f", by {mark.source}"
    return parts


def _read(
    rows: Rows,
    columns: list[str],
    traits: Collection[str],
    named: Collection[str],
    score_items: bool,
    names: Mapping[str, str] | None = None,
) -> _Read:
    table = rows.table
    values, rest = read_traits(table, columns, traits, wanted=traits, covariates=named, names=names)
    labels = pd.DataFrame(
        {trait: rows.agreed(own, trait).to_numpy() for trait, own in values.items()}, rows.ids, dtype=float
    )
    items: Indicators | None = None
    if score_items and (not values or table.options.key or table.options.scales):
        free = [column for column in rest if squash(column) not in named]
        items = table_items(rows, free, traits, needs_key=not (values or rows.are_posts or names))
    if items is None:
        return _Read(labels, labels[[]], None, rest)
    scales, facets = scored(items, traits, skip=list(values))
    rest = [column for column in rest if column not in table.origin.columns]
    return _Read(pd.concat([labels, scales], axis="columns"), facets, items, rest)


def _averaged(rows: Rows, parts: list[tuple[Ratings, _Read]]) -> Roster:
    """The judged source's labels, facets and items, each as the mean over a person's raters."""
    table, ids = rows.table, rows.ids.unique()
    rated = ratings.combined([part for part, _ in parts], table.options.labels_by, table.origin.notes)
    if apart := ratings.on_another_scale(rated):
        raise table.error(f"the raters {listed(apart)} seem to use different scales. Put all ratings on one scale.")
    ratings.account(rated, table.origin)
    judged = [(own, read) for part, read in parts if (own := (part.sources == SELF) == (rated.judged == SELF)).any()]

    def mean(tables: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables).groupby(level=0).mean().reindex(ids) if tables else pd.DataFrame(index=ids)

    items = None
    if answers := [replace(read.items, values=read.items.values[own]) for own, read in judged if read.items]:
        # Sets of columns name one item differently, so the items serve only where there is one set.
        items = None if judged[1:] else replace(answers[0], values=mean([answers[0].values]))
    facets = mean([read.facets[own] for own, read in judged])
    table.origin.notes[:] = dict.fromkeys(table.origin.notes)
    return Roster(
        rated.means(rated.judged).reindex(ids), facets, table.origin, items, rated if len(rated.values) else None
    )


def _add_sheet(people: Roster, main: SourceTable, sheet: RawSheet, id_column: str | None) -> None:
    """Another sheet about the same people gives covariates. A name already in use gets the sheet's before it."""
    if id_column is None or squash(id_column) not in map(squash, sheet.header):
        return
    given = main.options
    options = Reading(
        id=[id_column], missing=given.missing, order=given.order, nominal=given.nominal, repeats=given.repeats
    )
    try:
        table = sheet_table(sheet, Origin(main.name, ""), options, main.role)
        ids, own_id = identify(table, None)
        columns = [column for column in table.columns if column != own_id and column not in table.unnamed]
        extra = person_covariates(Rows(table, [ids]), columns, may_vary=False).reindex(people.labels.index)
    except InputError:
        main.note(f"The sheet {listed([sheet.name])} is not one row a person, and was not read.")
        return
    for flag, value in options.uses.keys() - {("--id", id_column)}:
        given.mark(flag, value, main.role)
    known = people.covariates
    names = {
        column: f"{sheet.name}.{column}" if column in main.cells or column in known else column
        for column in columns
        if column not in known or not extra[column].equals(known[column])
    }
    if names:
        people.covariates = pd.concat([known, extra[list(names)].rename(columns=names)], axis="columns")
        main.origin.columns |= {name: table.origin.columns[column] for column, name in names.items()}
        main.note(f"Covariates from the sheet {listed([sheet.name])}: {listed(names.values())}.")
        main.origin.notes += [f"Sheet {listed([sheet.name])}: {note}" for note in table.origin.notes]

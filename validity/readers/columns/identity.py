"""Who each row is about, and one row for each of them."""

import numpy as np
import pandas as pd

from validity.data import is_among, is_binary
from validity.hashing import text_digest
from validity.ids import codes_of
from validity.readers.cells import NUMBER, lacks_up_to, normalized
from validity.readers.columns import names
from validity.readers.columns.names import listed, squash, words
from validity.readers.columns.poles import says_pole
from validity.readers.columns.traits import read_name
from validity.readers.summaries import drop_closing_summaries, drop_summaries
from validity.readers.table import PERSON_ID, SAMPLE_ROWS, SourceTable
from validity.traits import BIG_FIVE, MBTI

_SENTENCE = "(?:[ \n\xa0|]+[^ \n\xa0|]+){3}|[\u0e00-\u9fff]{6}"
"""Three word breaks, or a run of a script that has none."""
_MANY_BLANK = 0.1


def text_column(table: SourceTable, *, required: bool) -> str | None:
    """The column of posts: by option, by name or, where one is required, as the only one with sentences."""
    if named := table.named("--text-column", table.options.text_column):
        return named[0]
    textual = [column for column in table.columns if table.cells[column].dtype == "str"]
    named = [column for column in textual if squash(column) in names.TEXT_NAMES]
    # A `comments` column may be a count and a `status` a code, so it takes sentences to confirm them.
    found = [column for column in named if _holds_sentences(table, column)]
    found = found or [column for column in named if squash(column) in {"text", "body"}]
    if required and not found:
        found = [column for column in textual if _holds_sentences(table, column)] or named
    if len(found) == 1 or not required:
        return found[0] if len(found) == 1 else None
    problem = f"{listed(found)} could each be the posts" if found else f"no posts in {listed(table.columns)}"
    raise table.error(f"{problem}. Name their column with --text-column.")


def _holds_sentences(table: SourceTable, column: str) -> bool:
    cells = table.cells[column].iloc[:SAMPLE_ROWS].str.slice(0, 200)
    return bool(cells[cells != ""].str.contains(_SENTENCE).mean() >= 0.4)


def identify(table: SourceTable, text: str | None) -> tuple[pd.Series, str | None]:
    """Each row's person, and the column that said so. Rows without a person leave the table."""
    column = _id_column(table, text)
    table.read_as([text] if text else [], "posts")
    if column is None:
        drop_closing_summaries(table)
        return _made_ids(table, text), None
    table.read_as([column], PERSON_ID)
    ids = normalized(table.text(column), "NFC")
    if ids.str.endswith(".0").any() and ids.str.fullmatch(r"\d+\.0|[^.]*").all():
        ids = ids.str.removesuffix(".0")  # pandas writes whole numbers so once one is missing.
    if ids.str.startswith("'").any():  # `predict` guards an id that a spreadsheet would run as a formula.
        ids = ids.str.replace(r"^'(\s*[=+@-])", r"\1", regex=True)
    if ids.iloc[0].endswith(".txt") and ids.str.endswith(".txt").all():
        table.note("The ids are names of files, and were read without .txt.")
        ids = ids.str.removesuffix(".txt")
    if not lacks_up_to(ids, "+"):
        is_rounded = ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d\d")
        table.refuse_cells(column, is_rounded, "is an id that a spreadsheet has rounded. Export the ids again as text.")
    if len(ids) <= SAMPLE_ROWS and len(set(map(squash, ids)).intersection((*BIG_FIVE, *MBTI))) > 2:
        raise table.error(f"{listed([column])} lists traits, not people. Give each person a row, with their id.")
    nobody = ids.isin(["", "[deleted]"])
    if nobody.all():
        raise table.error(f"the id column {listed([column])} is empty. Name another with --id.")
    if text is None and _rater_columns(table):
        if nobody.mean() > _MANY_BLANK and ids[~nobody].is_unique:
            table.refuse_cells(column, nobody, "is no id. If cells were merged, repeat the id on each rater's row.")
        ids = one_spelling(ids, ids.str.contains("[ @]"))  # Each rater typed the name.
    if nobody.any():
        table.note(f"Rows left out for having no id: {nobody.sum():,}.")
        table.cells, ids = table.cells[~nobody], ids[~nobody]
    return ids if text else drop_summaries(table, ids), column


def one_spelling(cells: pd.Series, where: pd.Series | bool = True) -> pd.Series:
    """Cells that differ only in case or spacing, as the first of them is spelled."""
    spellings = pd.Series(cells.unique())
    keys = spellings.str.lower().str.replace(r"\s+", " ", regex=True)
    if keys.is_unique:
        return cells
    first = spellings.groupby(keys).transform("first")
    return cells.mask(where & (cells != ""), cells.map(first.set_axis(spellings)))


def _rater_columns(table: SourceTable) -> set[str]:
    stated = (column for name in table.options.rater if (column := table.find(name)))
    return {*stated, *names.first_fitting(table.columns, [names.RATER_NAME])}


def _id_column(table: SourceTable, text: str | None) -> str | None:
    if named := table.named("--id", table.options.id):
        return named[0]
    if table.options.id:
        table.note("No column here is named by --id.")
    columns = [column for column in table.columns if column != text and column not in table.unnamed]
    patterns = names.ID_PATTERNS
    if text is None and (raters := _rater_columns(table)):  # Among posts, a reviewer may be the author.
        columns = [column for column in columns if column not in raters]
        patterns = [*patterns[:-1], names.RATED_NAME, patterns[-1]]
    found = (
        names.first_fitting(columns, patterns)
        or [column for column in columns if column == table.index_column]
        or [column for column in columns if _ends_in_id(column)]
        or names.first_fitting(columns, names.LAST_RESORT_IDS)
    )
    if text is None and table.role == "labels":  # Beside a target, the participant is the one who rates.
        found += [column for column in columns if found and squash(column) == "targetid" and column not in found]
    if any(not table.text(other).equals(table.text(found[0])) for other in found[1:]):
        raise table.error(f"{listed(found)} could each be the person's id. Choose one with --id.")
    if found:
        return found[0]
    first = next(iter(table.columns), None)
    return first if first is not None and first != text and _holds_names(table, first) else None


def _ends_in_id(column: str) -> bool:
    parts = words(column)
    return parts[-1:] == ["id"] and names.NOT_PEOPLE.isdisjoint(parts)


def _holds_names(table: SourceTable, column: str) -> bool:
    """Numbers never pass, since a row index that happens to match real ids would join strangers."""
    cells = table.cells[column]
    if cells.dtype != "str" or not names.NOT_PEOPLE.isdisjoint(words(column)):
        return False
    head = cells.iloc[:SAMPLE_ROWS]
    others = head.str.fullmatch(NUMBER + r"|\d{1,4}[-/.]\d\d?[-/.]\d.*|.{61,}|")
    return others.mean() <= 0.5 and not says_pole(head.iloc[0]) and (cells.is_unique or column in table.unnamed)


def _made_ids(table: SourceTable, text: str | None) -> pd.Series:
    if table.options.by_row:
        table.note("There is no id, so people are numbered by row, as --by-row asks.")
        return pd.Series(np.arange(1, len(table.cells) + 1), index=table.cells.index).astype("str")
    if text is None:
        raise table.error(
            f"no column of ids among {listed(table.columns)}. Name it with --id (a DataFrame's index counts once "
            "it has a name), or pass --by-row if the files list the same people in the same order."
        )
    if not table.text(text).iloc[:SAMPLE_ROWS].str.contains("|||", regex=False).any():
        _refuse_possible_authors(table, text)
    # The same text gets the same id in any file and any order, and other texts never do.
    table.note("There is no id, so each row is a person, identified by a hash of their text.")
    digests = [f"t{text_digest(post)[:15]}" for post in table.text(text).tolist()]
    ids = pd.Series(digests, index=table.cells.index, dtype="str")
    copy = ids.groupby(ids.to_numpy()).cumcount()
    return ids.where(copy == 0, ids + "-" + (copy + 1).astype("str"))


def _refuse_possible_authors(table: SourceTable, text: str) -> None:
    """Taking one author's posts for different people would put that author in both training and test."""
    stated = {table.find(wanted.rpartition("=")[2]) for wanted in table.options.traits}
    for column in table.columns:
        if column in (text, *stated, *table.unnamed) or names.describes_row(column) or read_name(column):
            continue
        cells = table.text(column)
        if 2 < cells.nunique() < len(cells) and not says_pole(cells.iloc[0]):
            is_word = not cells.str.fullmatch(NUMBER + "|").all()
            if is_word or (cells.nunique() > 10 and cells.str.isdigit().all()):
                raise table.error(
                    f"no column of ids, unless it is {listed([column])}. If it is, pass --id {column}. "
                    f"If each row is another person, pass --ignore {column}."
                )


class Rows:
    """The rows of a table that share a key, which starts with the person."""

    def __init__(self, table: SourceTable, keys: list[pd.Series], *, are_posts: bool = False) -> None:
        self.table, self.keys, self.people, self.are_posts = table, keys, keys[0], are_posts
        self.codes = codes_of(keys[0])
        for key in keys[1:]:
            codes, levels = pd.factorize(key)
            self.codes = pd.factorize(self.codes * len(levels) + codes)[0]
        # Codes count up in order of first appearance.
        self.first = np.arange(len(self.codes))
        if len(self.codes) and self.codes[-1] < len(self.codes) - 1:
            self.first = np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    @property
    def repeat(self) -> bool:
        return len(self.first) < len(self.codes)

    @property
    def ids(self) -> pd.Index:
        return pd.Index(self.people.iloc[self.first].array, name="person")

    def note_repeats(self) -> None:
        how = self.table.options.repeats
        if self.repeat and not self.are_posts:
            done = f", with each person's {how} kept" if how else " merged"
            self.table.note(f"Repeated rows{done}: {len(self.codes) - len(self.first):,}.")

    def shared(self, values: pd.Series) -> tuple[pd.Series, np.ndarray]:
        """Each key's first known value, and the positions of the rows that say otherwise."""
        values = values.reset_index(drop=True)
        if not self.repeat:
            return values, self.first[:0]
        known = np.flatnonzero(values.notna())
        source = self.first.copy()
        source[self.codes[known[::-1]]] = known[::-1]
        codes = pd.factorize(values)[0]
        differing = known[codes[known] != codes[source][self.codes[known]]]
        return values.iloc[source].reset_index(drop=True), differing

    def agreed(self, values: pd.Series, name: str) -> pd.Series:
        """Each key's value. Rows that disagree are refused, unless --repeats settles it or the person is not needed."""
        shared, differing = self.shared(values)
        how = self.table.options.repeats
        if self.repeat and how in ("first", "last"):
            by_key = values.reset_index(drop=True).groupby(self.codes)
            return getattr(by_key, how)(skipna=self.are_posts).reset_index(drop=True)
        if self.repeat and how == "mean":
            if values.dtype == float and not is_binary(values):
                return values.reset_index(drop=True).groupby(self.codes).mean().reset_index(drop=True)
            if len(differing):
                self.table.note(f"Classes have no mean, so {listed([name])} is missing where a person's rows differ.")
        elif len(differing) and len(needed := self._needed(differing)):
            at, unit, numbers = needed[0], self.table.unit, self.table.lines[self.people.index]
            cure = "tell repeated scores apart with a column called 'occasion'"
            if self.table.role == "labels":
                cure = "name a column of raters with --rater, or the self-reports with --source self=COLUMN:VALUE"
            raise self.table.error(
                f"{listed([self.people.iloc[at]])} is on {unit}s {numbers[self.first[self.codes[at]]]} and "
                f"{numbers[at]} with different values of {listed([name])}. Pass --repeats first, last or mean, name "
                f"the right id with --id, or {cure}."
            )
        elif len(differing):
            self.table.note("Some repeated rows disagree, but only for people who are not needed.")
        return shared.mask(shared.index.isin(self.codes[differing])) if len(differing) else shared

    def _needed(self, rows: np.ndarray) -> np.ndarray:
        among = self.table.among
        return rows if among is None else rows[is_among(spelled_as(pd.Index(self.people.iloc[rows]), among), among)]


def spelled_as(ids: pd.Index, known: pd.Index) -> pd.Index:
    """Names and addresses that differ from a `known` one only in case or spacing take its spelling."""

    def without_match(own: pd.Index, other: pd.Index) -> pd.Series:
        left = own[own.str.contains("[ @]")].difference(other, sort=False)
        keyed = pd.Series(left, index=[" ".join(name.casefold().split()) for name in left], dtype=object)
        return keyed[~keyed.index.duplicated(keep=False)]

    theirs = without_match(ids, known)
    if theirs.empty:
        return ids
    spellings = dict(pd.concat([theirs, without_match(known, ids)], axis=1, join="inner").to_numpy())
    return ids.map(lambda name: spellings.get(name, name))

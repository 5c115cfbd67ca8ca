import pytest

from reports.record import Estimate, Row, Table
from reports.tables import MOST_LINES, Cell, sheets
from reports.wording import number


def printed(*rows, **options):
    return sheets(Table("T", {row.statistic: row.statistic for row in rows}, list(rows), **options), 0.9)


@pytest.mark.parametrize(
    ("value", "text"), [(0.456, ".46"), (-0.05, "−.05"), (-0.001, ".00"), (0.999, "1.00"), (1.2, "1.20")]
)
def test_numbers_follow_apa_style(value, text):
    assert number(value) == text


def test_a_chi_square_is_printed_with_its_degrees_of_freedom():
    (sheet,) = printed(Row("chi_square", Estimate(104.5, method="CFA, 120 df", p=0.85)))
    assert sheet.lines[0].cells[0].p == "120 df, p = .850"


def test_rows_are_grouped_by_domain_with_one_n_in_the_note():
    (sheet,) = printed(
        Row("r", Estimate(0.5, 0.4, 0.6, 1500, p=0.0001), "openness", "blog"),
        Row("r", Estimate(n=1500, note="constant"), "openness", "forum"),
        Row("r", Estimate(0.25, n=1500, p=0.0001), "mean", "blog"),
    )
    assert sheet.groups == {
        "blog": [(["openness"], [Cell(".50", "[.40, .60]")]), (["Mean"], [Cell(".25", p="p < .001")])],
        "forum": [(["openness"], [Cell("—", mark="a")])],
    }
    assert sheet.note == "n = 1,500. Brackets hold 90% confidence intervals."
    assert sheet.footnotes == {"a": "constant."}


def test_each_domain_tells_its_own_n():
    (sheet,) = printed(Row("r", Estimate(0.5, n=90), "a", "blog"), Row("r", Estimate(0.5, n=70), "a", "forum"))
    assert (list(sheet.groups), sheet.headings, sheet.note) == (["blog (n = 90)", "forum (n = 70)"], ["r"], "")


def test_an_n_that_varies_gets_a_column():
    (sheet,) = printed(
        Row("r", Estimate(0.5, n=90), "a"),
        Row("d", Estimate(1.5, n=99), "a"),
        Row("r", Estimate(0.1, n=50), "b"),
    )
    assert sheet.headings == ["r", "d", "n"]
    assert [line.cells[-1].value for line in sheet.lines] == ["90–99", "50"]


@pytest.mark.parametrize(
    ("values", "digits", "texts"),
    [
        ([0.004, 0.02], {}, [".004", ".020"]),
        ([24, 1200], {}, ["24", "1,200"]),
        ([0.4, 2.5], {}, ["0.40", "2.50"]),
        ([1, 1], {}, ["1.00", "1.00"]),
        ([1, 1], {"x": 0}, ["1", "1"]),
    ],
)
def test_a_column_has_one_fitting_precision(values, digits, texts):
    (sheet,) = printed(*(Row("x", Estimate(v), f"t{n}") for n, v in enumerate(values)), digits=digits)
    assert [line.cells[0].value for line in sheet.lines] == texts


def test_a_wide_table_is_split_and_a_single_line_stands_upright():
    rows = [Row(f"s{n}", Estimate(0.5), trait) for trait in "ab" for n in range(8)]
    assert [sheet.headings for sheet in printed(*rows)] == [
        ["s0", "s1", "s2", "s3"],
        ["s4", "s5", "s6", "s7"],
    ]
    (upright,) = printed(*rows[:8])
    assert [line.stubs for line in upright.lines] == [[f"s{n}"] for n in range(8)]


def test_a_long_table_says_that_it_was_cut():
    (sheet,) = printed(*(Row("r", Estimate(0.5), detail=str(n)) for n in range(MOST_LINES + 1)))
    assert len(sheet.lines) == MOST_LINES
    assert "estimates.csv" in sheet.note


@pytest.mark.parametrize(
    ("details", "groups"), [(3, ["blog", "forum"]), (20, ["blog: a", "blog: b", "forum: a", "forum: b"])]
)
def test_a_corpus_that_takes_more_than_a_page_is_named_again_for_each_trait(details, groups):
    places = [(trait, corpus, str(at)) for corpus in ("blog", "forum") for trait in "ab" for at in range(details)]
    (sheet,) = printed(*(Row("r", Estimate(0.5), *place) for place in places))
    assert list(sheet.groups) == groups and len(sheet.lines) == len(places)


def test_p_stands_beside_every_interval_of_a_column_or_beside_none():
    tested, untested = Row("r", Estimate(0.5, 0.4, 0.6, p=0.01), "a"), Row("r", Estimate(0.5, 0.4, 0.6), "b")
    assert printed(tested, secondary=True)[0].lines[0].cells[0].p == "p = .010"
    assert not printed(tested, untested, secondary=True)[0].lines[0].cells[0].p

"""The benchmark's page in a real browser."""

import pytest

from reports.leaderboard import Board, BoardColumn, Panel, Placing, html
from reports.record import Estimate
from tests.reports import test_browser
from tests.reports.records import BIG_FIVE

browser, page, pytestmark = test_browser.browser, test_browser.page, test_browser.pytestmark
SMALLEST_TEXT = """Math.min(...[...document.body.querySelectorAll('*')].filter(element => element.offsetWidth)
    .map(element => parseFloat(getComputedStyle(element).fontSize)))"""


def board(traits):
    columns = [BoardColumn("r with the labels", name, name, is_main=name == "Mean") for name in [*traits, "Mean"]]
    columns += [BoardColumn("Validity audit", name, name) for name in ("r elsewhere", "Fall under masking")]
    line = [Placing(Estimate(-0.5, -0.64, -0.36), 0.01, "level", 0.2, "less text, openness")] * len(columns)
    lines = {f"sentence-transformers/all-MiniLM-L{layers}-v2": line for layers in (6, 12)}
    return Board("Benchmark", [Panel(name, columns, lines, ["A note."]) for name in ("forum", "blog")], ["A key."])


@pytest.mark.parametrize(
    "traits", [BIG_FIVE[:2], BIG_FIVE, [f"{'unbroken' * 5}{n}" for n in range(14)]], ids=["2", "5", "14"]
)
def test_the_page_fits_a_phone_and_paper_with_every_result_in_readable_type(page, traits):
    page.set_content(html(board(traits)))
    for media, width in ("screen", 360), ("print", 672):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SMALLEST_TEXT) >= {"screen": 11, "print": 8 * 96 / 72}[media]
        assert page.locator("tbody td:visible").count() == 2 * 2 * (len(traits) + 3)


def test_on_paper_each_part_of_a_table_has_its_title_in_its_head(page):
    page.set_content(html(board(BIG_FIVE)))
    assert page.locator("ol a").all_inner_texts() == ["forum", "blog"]
    page.emulate_media(media="print")
    titles = page.locator("table:visible thead tr:first-child").all_inner_texts()
    assert titles == ["1. forum", "1. forum (continued)", "2. blog", "2. blog (continued)"]

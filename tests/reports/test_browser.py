"""The page in a real browser."""

import re
import shutil

import pytest

import reports
import validity
from tests.reports.records import BIG_FIVE, HOSTILE, full_record, whole_record

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync"]
TRAITS = {
    "one": ["grit"],
    "five": BIG_FIVE,
    "six long": [f"{'unbroken' * 9}{n}" for n in range(6)],
    "thirty": [f"facet number {n}" for n in range(30)],
    "hostile": HOSTILE,
}
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll('body *')]
    .filter(one => one.checkVisibility() && [...one.childNodes].some(node => node.nodeValue?.trim()))
    .map(one => parseFloat(getComputedStyle(one).fontSize) * (one.ownerSVGElement?.getScreenCTM().a ?? 1)))"""
PAPER_WIDTH = 680
"""A4 inside the margins."""


def pages(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        yield context.new_page()


@pytest.mark.parametrize("traits", TRAITS)
def test_the_page_asks_for_nothing_and_fits_every_screen(page, traits):
    events = []
    for event in ("request", "dialog", "console"):
        page.on(event, lambda happened: events.append(happened))
    page.set_content(reports.render(full_record(TRAITS[traits], ["forum"]), appendix=True))
    for width in (1280, 768, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("figure:has(svg:visible)").count() == 8
        assert page.evaluate(SMALLEST_TEXT) >= 11
    assert events == []


def test_the_first_screen_answers_and_the_verdicts_lead_to_their_sections(page):
    page.set_content(reports.render(full_record()))
    for part in (".answers", ".person", ".notice"):
        sync_api.expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.locator(".grid tr", has_text="Not a retest").locator("td a").first.click()
    sync_api.expect(page.get_by_role("heading", name="3 Reliability")).to_be_in_viewport()


def test_on_a_phone_the_heading_stays_in_view_and_leads_to_the_contents(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.set_content(reports.render(full_record()))
    page.locator("#section-2 summary").scroll_into_view_if_needed()
    sync_api.expect(page.get_by_role("heading", name="2 Discriminant")).to_be_in_viewport()
    page.locator("#section-2 .jump").click()
    page.locator("nav a", has_text="Generalizability").click()
    sync_api.expect(page.get_by_role("heading", name="4 Generalizability")).to_be_in_viewport()


def test_no_big_five_name_is_broken_across_lines(page):
    page.set_content(reports.render(whole_record(), brief=True))
    for media, width in ("screen", 900), ("print", PAPER_WIDTH):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert len({name.bounding_box()["height"] for name in page.locator(".grid thead span").all()}) == 1


@pytest.mark.parametrize("appendix", [False, True])
def test_the_page_prints_within_the_paper_and_its_tables_only_on_request(page, appendix):
    page.set_content(reports.render(full_record(), appendix=appendix))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PAPER_WIDTH, "height": 990})
    assert page.evaluate("document.documentElement.scrollWidth") == PAPER_WIDTH
    assert page.evaluate(SMALLEST_TEXT) >= 8 * 96 / 72
    assert page.locator("nav").is_visible() and page.locator(".reference").first.is_visible()
    assert page.locator(".sheet thead .on-paper:visible").count() == 8 * appendix


@pytest.mark.parametrize(
    ("traits", "predictors"), [("five", "a"), ("five", "ab"), ("thirty", "a"), ("thirty", "abcdefgh")]
)
def test_a_brief_prints_on_two_pages(page, traits, predictors):
    page.set_content(reports.render(whole_record(TRAITS[traits], predictors), brief=True))
    assert [pages(page, paper) for paper in ("A4", "Letter")] == [2, 2]


def test_the_demo_is_short_on_a_screen_and_on_paper(page, tmp_path):
    page.set_content(reports.render(validity.demo(tmp_path / "demo")))
    assert 2000 < len(page.inner_text("body").split()) < 4000
    assert pages(page, "Letter") <= 14


def test_a_notebook_keeps_its_own_styles_and_links_stay_in_the_frame(page):
    page.set_content(f"<h1>Notebook</h1>{full_record(['grit'], [''])._repr_html_()}")
    frame = page.frame_locator("iframe")
    frame.locator(".grid th a", has_text="Not a retest").click()
    sync_api.expect(frame.get_by_role("heading", name="3 Reliability")).to_be_in_viewport()
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"

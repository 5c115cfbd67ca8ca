import gzip
import re
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

from reports import load
from reports.escaping import one_line
from reports.figures import FILE_WIDTH, PAGE_WIDTH, PHONE_WIDTH, lay_out, save_figure, svg_shapes
from reports.record import Benchmark, Curves, Estimate, Forest, HeatMap, Point, RecordError
from tests.reports.records import BIG_FIVE, HOSTILE, full_record
from validity import convert_studies, pool_studies
from validity.literature.plots import forest_plot, funnel_plot

FIGURES = [figure for section in full_record(domains=[""]).sections[:3] for figure in section.figures]


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_a_figure_is_saved_to_the_same_bytes_whatever_the_users_style(tmp_path, format):
    first = save_figure(FIGURES[0], tmp_path / f"first.{format}").read_bytes()
    with matplotlib.rc_context({"font.size": 30, "figure.facecolor": "black", "savefig.bbox": "tight"}):
        assert save_figure(FIGURES[0], tmp_path / f"second.{format}").read_bytes() == first
    assert first.startswith({"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}[format])


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(RecordError, match=r"\.svg, \.pdf or \.png"):
        save_figure(FIGURES[0], tmp_path / "figure.gif")


def test_an_interval_is_drawn_between_the_ticks_of_its_ends(tmp_path):
    figure = Forest("f", "F", "r", [Point("grit", Estimate(0.4, 0.2, 0.6))], [Benchmark("Top", 1.0)])
    canvas = lay_out(figure, FILE_WIDTH)
    ticks = {words.text: words.x for words in canvas.words}
    pixels = imread(save_figure(figure, tmp_path / "f.png"))
    is_blue = np.abs(pixels[..., :3] - [0, 0.447, 0.698]).max(axis=2) < 0.02
    columns = np.flatnonzero(is_blue.any(axis=0)) * (canvas.width + 12) / pixels.shape[1] - 6  # Less the margin.
    assert (columns.min(), columns.max()) == pytest.approx((ticks[".2"], ticks[".6"]), abs=1)


def test_a_benchmark_of_one_panel_is_drawn_only_there():
    points = [Point(1, Estimate(0.5), panel=panel) for panel in "ab"]

    def dashed_lines(panel):
        shapes = svg_shapes(lay_out(Curves("c", "C", "x", "y", points, [Benchmark("B", 0.7, panel=panel)])))
        paths = ElementTree.fromstring(f"<svg>{shapes}</svg>").iter("path")
        return sum(path.get("d").count("M") for path in paths if "dasharray" in path.get("style"))

    assert (dashed_lines(""), dashed_lines("a")) == (3, 2)  # One is the legend's.


def test_a_heat_map_prints_each_value_at_its_row_and_column():
    figure = HeatMap("h", "H", ["top", "bottom"], ["left", "right"], [[0.11, None], [-0.33, 0.44]])
    words = {words.text: words for words in lay_out(figure).words}
    for value, row, column in [
        (".11", "top", "left"),
        ("−.33", "bottom", "left"),
        (".44", "bottom", "right"),
    ]:
        assert (words[value].x, words[value].baseline) == (words[column].x, words[row].baseline)


def test_names_stay_text_in_an_svg(tmp_path):
    points = [Point("$a_$ <b>&", Estimate(0.5), series=name) for name in HOSTILE]
    tree = ElementTree.parse(save_figure(Forest("f", "F", "r", points), tmp_path / "f.svg"))
    texts = [element.text for element in tree.findall(".//{*}text")]
    assert {"$a_$ <b>&", HOSTILE[0]} <= set(texts)
    assert not tree.findall(".//{*}script")


def paths(canvas, style):
    """The corners of each shape whose style holds `style`."""
    found = ElementTree.fromstring(f"<svg>{svg_shapes(canvas)}</svg>").iter("path")
    shapes = (shape for path in found if style in path.get("style", "") for shape in path.get("d").split("M")[1:])
    return [np.array(re.findall(r"-?[\d.]+", shape), float).reshape(-1, 2) for shape in shapes]


def judged(corpora, **fields):
    label = "Unclear  .46 [.38, .53]"
    points = [Point(trait, Estimate(0.46, 0.38, 0.53), name, "", label) for trait in BIG_FIVE[:4] for name in corpora]
    return Forest("f", "F", "r", points, **fields)


@pytest.mark.parametrize("width", [PAGE_WIDTH, PHONE_WIDTH])
def test_a_label_is_printed_beside_its_line_and_a_trait_once(width):
    points = [Point(f"grit\n{name}", Estimate(0.3, 0.2, 0.4), label=f"No  {name}'s") for name in ("typos", "case")]
    canvas = lay_out(Forest("f", "F", "r", points), width)
    words = {words.text: words for words in canvas.words}
    for name, line in zip(("typos", "case"), paths(canvas, "stroke: #0072b2"), strict=True):
        assert words[f"{name}'s"].baseline == pytest.approx(line[0, 1] + 4, abs=0.5)
        assert words["No"].x > line[1, 0]
    assert [words.text for words in canvas.words].count("grit") == 1


@pytest.mark.parametrize(
    ("mark", "label", "shaded"),
    [
        (Benchmark("Yes", 0.5, yes="above"), "Yes: above .50", [False, False, True]),
        (Benchmark("Yes to .2", 0.2, yes="below"), "Yes to .2", [True, False, False]),
        (Benchmark("Yes", 0.2, 0.5, yes="inside"), "Yes: .20 to .50", [False, True, False]),
    ],
)
def test_the_shade_holds_just_the_values_that_earn_a_yes(mark, label, shaded):
    canvas = lay_out(Forest("f", "F", "r", [Point(str(r), Estimate(r)) for r in (0.19, 0.3, 0.51)], [mark]))
    (shade,) = paths(canvas, "fill: #e0eee3")
    marks = [shape[:-1, 0].mean() for shape in paths(canvas, "fill: #0072b2")]
    assert [shade[:, 0].min() < x < shade[:, 0].max() for x in marks] == shaded
    assert label in [words.text for words in canvas.words]


@pytest.mark.parametrize(("value", "side"), [(0.6, "above"), (0.0, "below"), (0.0, "above")])
def test_the_shade_is_in_sight_when_no_estimate_comes_near_it(value, side):
    point = Point("a", Estimate(0.2 if value or side == "below" else -0.2))
    (shade,) = paths(lay_out(Forest("f", "F", "r", [point], [Benchmark("Yes", value, yes=side)])), "fill: #e0eee3")
    assert np.ptp(shade[:, 0]) > 20


def test_without_an_axis_title_each_panel_has_its_own_scale_and_lines():
    points = [Point("a", Estimate(0.04), panel="Gain"), Point("b", Estimate(40), panel="Posts")]
    canvas = lay_out(Forest("f", "F", "", points, [Benchmark("Yes", 0.01, panel="Gain", yes="above")]))
    first, second = paths(canvas, "fill: #0072b2")
    assert first[0, 0] == second[0, 0]
    texts = [words.text for words in canvas.words]
    assert [texts.count(text) for text in ("a", "b", "Yes: above .01")] == [1, 1, 1]
    assert len(paths(canvas, "fill: #e0eee3")) == 1


@pytest.mark.parametrize(
    "kind", [lambda points: Forest("f", "F", "r", points), lambda points: Curves("c", "C", "x", "y", points)]
)
def test_a_corpus_keeps_its_look_and_no_other_series_has_it(kind):
    def look(*series, corpora=("forum", "blog")):
        canvas = lay_out(kind([Point("a", Estimate(0.5), name) for name in series]), corpora=corpora)
        corners = {colour: paths(canvas, f"fill: {colour}") for colour in ("#0072b2", "#d55e00")}
        named = [words.text for words in canvas.words if words.text in series]
        return {colour: len(shapes[0]) for colour, shapes in corners.items() if shapes}, named

    assert look("blog") == ({"#d55e00": 5}, ["blog"])
    assert look("blog", "forum") == ({"#0072b2": 13, "#d55e00": 5}, ["forum", "blog"])
    assert look("scores", "labels") == ({}, ["scores", "labels"])
    assert look("forum", "another predictor")[0] == {}
    assert look("forum", corpora=["forum"]) == ({"#0072b2": 13}, [])


def test_corpora_stand_in_the_same_order_on_every_line():
    points = [Point("grit", Estimate(0.5), name, label=f"in {name}") for name in ("blog", "forum")]
    words = lay_out(Forest("f", "F", "r", points), corpora=["forum", "blog"]).words
    heights = {one.text: one.baseline for one in words}
    assert heights["in forum"] < heights["in blog"]


def test_four_traits_in_three_corpora_take_a_quarter_of_a_page():
    assert lay_out(judged("abc", benchmarks=[Benchmark("Yes", 0.5, yes="above")]), corpora="abc").height <= 250


def test_a_saved_figure_is_as_wide_as_a_page_with_words_of_8_points(tmp_path):
    svg = save_figure(judged("abc"), tmp_path / "f.svg").read_text(encoding="utf-8")
    assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) == pytest.approx(6.5 * 72)
    assert min(map(float, re.findall(r"font-size: ([\d.]+)px", svg))) >= 8


def box(words):
    """Left, top, right and bottom, from a capital's height to the baseline."""
    length, size = words.font.width(words.text), words.font.size
    before = length * {"left": 0, "center": 0.5, "right": 1}[words.align]
    if words.upright:
        return words.x - 0.76 * size, words.baseline + before - length, words.x + 0.2 * size, words.baseline + before
    return words.x - before, words.baseline - 0.76 * size, words.x - before + length, words.baseline + 0.2 * size


def assert_readable(canvas, width, labels=()):
    """Every word is large enough, inside the canvas and clear of the others, and every label is there in full."""
    assert canvas.width == width and canvas.least_zoom <= 1
    assert all(words.font.size >= 11 for words in canvas.words)
    boxes = np.array([box(words) for words in canvas.words if words.text]).reshape(-1, 4)
    assert (boxes[:, :2] >= -1).all() and (boxes[:, 2:] <= [width + 1, canvas.height + 1]).all()
    overlap = (boxes[:, None, :2] < boxes[None, :, 2:] - 0.01).all(axis=2)
    texts = [words.text for words in canvas.words if words.text]
    assert not [(texts[one], texts[other]) for one, other in np.argwhere(np.triu(overlap & overlap.T, 1))]
    printed = "".join("".join(texts).split())
    assert not [label for label in labels if "".join(one_line(label).split()) not in printed]


def labels_of(figure):
    if isinstance(figure, HeatMap):
        return [*figure.rows, *figure.columns, figure.scale, *[figure.row_axis, figure.column_axis] * bool(figure.rows)]
    texts = [text for point in figure.points for text in (point.series, point.panel)]
    texts += [part for point in figure.points if isinstance(point.at, str) for part in point.at.split("\n")]
    if isinstance(figure, Curves):
        return [*texts, figure.x_axis, figure.y_axis, *(mark.label for mark in figure.benchmarks)]
    drawn = {"", *(point.panel for point in figure.points)} if figure.points else set()
    texts += [mark.label for mark in figure.benchmarks if mark.panel in drawn]
    return [*texts, figure.axis, *(point.label for point in figure.points)]


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("audit-v*.json.gz")), ids=lambda file: file.name)
def test_a_stored_audits_figures_are_readable(file, tmp_path):
    (tmp_path / "audit.json").write_bytes(gzip.decompress(file.read_bytes()))
    figures = [figure for section in load(tmp_path / "audit.json").sections for figure in section.figures]
    assert figures
    for figure, width in product(figures, [PAGE_WIDTH, PHONE_WIDTH]):
        assert_readable(lay_out(figure, width), width, labels_of(figure))


@pytest.mark.parametrize("width", [PAGE_WIDTH, PHONE_WIDTH])
@pytest.mark.parametrize("count", [10, 24, 60])
def test_a_large_heat_map_goes_on_in_blocks_and_over_pages(width, count):
    names = [f"predicted facet number {place}" for place in range(count)]
    figure = HeatMap("h", "H", names, names, [[-0.5] * count] * count)
    canvas = lay_out(figure, width)
    assert_readable(canvas, width, labels_of(figure))
    assert len(paths(canvas, "stroke: #f5aa89")) == count**2 + 1  # One is the key's.
    assert_cut_between_words(canvas)


def test_tall_forests_and_curves_go_on_over_pages():
    points = [Point(f"line {line}", Estimate(0.5), "", f"panel {panel}") for panel in range(20) for line in range(3)]
    for figure in Forest("f", "F", "", points), Curves("c", "C", "x", "y", points):
        pieces = assert_cut_between_words(lay_out(figure))
        assert all(piece.words[0].text.startswith(("panel", "0")) for piece in pieces[1:])
    assert_cut_between_words(lay_out(Forest("f", "F", "r", [Point(line, Estimate(0.5)) for line in range(90)])))
    points = [Point(f"grit\nchange {line}", Estimate(0.5)) for line in range(90)]
    assert_cut_between_words(lay_out(Forest("f", "F", "r", points)))


def assert_cut_between_words(canvas):
    pieces = canvas.pieces(500)
    assert max(piece.height for piece in pieces) <= 500
    assert sum(piece.height for piece in pieces) == pytest.approx(canvas.height)
    assert sum(len(piece.words) for piece in pieces) == len(canvas.words)
    for piece in pieces:
        assert_readable(piece, canvas.width)
    return pieces


@pytest.mark.parametrize("plot", [forest_plot, funnel_plot])
def test_the_plots_of_pooled_studies_are_readable(plot):
    traits = ["a trait with a name that is much too long for the width of one funnel " * 2, "grit", "zest"]
    names = [f"Author, Author, Author, Author, Author, Author, Author and Author ({year})" for year in range(12)]
    table = {"study": names, "trait": traits * 4, "ri": np.linspace(-0.5, 0.7, 12), "ni": range(50, 1250, 100)}
    studies = convert_studies(pd.DataFrame(table))
    pools = pool_studies(studies)
    assert_readable(plot(studies, pools), FILE_WIDTH, [pool.trait for pool in pools])


names = st.sampled_from(["", "O", "conscientiousness", "a very long name " * 8, "x" * 200, *HOSTILE])
numbers = st.none() | st.floats(-1, 1) | st.floats(-1e4, 1e4)
estimates = st.builds(Estimate, numbers, numbers, numbers)
pairs = st.builds("{}\n{}".format, names, names)
labels = st.just("") | st.builds("{}  {}".format, names, names)
points = st.lists(st.builds(Point, names | pairs | st.floats(-10, 1e4), estimates, names, names, labels), max_size=8)
sides = st.sampled_from(["", "above", "below", "inside"])
values = st.floats(-1, 1)
marks = st.lists(st.builds(Benchmark, names, values, st.none() | values, st.just("") | names, sides), max_size=3)
matrices = st.lists(names, min_size=1, max_size=6).map(lambda rows: (rows, rows, [[0.5] * len(rows)] * len(rows)))
figures = (
    st.builds(Forest, names, names, names, points, marks)
    | st.builds(Curves, names, names, names, names, points, marks, st.booleans())
    | st.builds(lambda cells, label: HeatMap("h", "H", *cells, label, label, label), matrices, names)
)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(figures, st.sampled_from([PAGE_WIDTH, PHONE_WIDTH]))
def test_any_figure_is_readable(figure, width):
    canvas = lay_out(figure, width)
    ElementTree.fromstring(f"<svg>{svg_shapes(canvas)}</svg>")
    assert_readable(canvas, width, labels_of(figure))

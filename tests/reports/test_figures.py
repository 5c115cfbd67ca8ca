from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

from reports.figures import FILE_WIDTH, PAGE_WIDTH, PHONE_WIDTH, lay_out, save_figure, svg_shapes
from reports.record import Benchmark, Curves, Estimate, Forest, HeatMap, Point, RecordError
from tests.reports.records import HOSTILE, full_record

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


names = st.sampled_from(["", "O", "conscientiousness", "a very long name " * 8, "x" * 200, *HOSTILE])
numbers = st.none() | st.floats(-1, 1) | st.floats(-1e4, 1e4)
estimates = st.builds(Estimate, numbers, numbers, numbers)
points = st.lists(st.builds(Point, names | st.floats(-10, 1e4), estimates, names, names), max_size=8)
marks = st.lists(st.builds(Benchmark, names, st.floats(-1, 1), st.none() | st.floats(-1, 1), names), max_size=3)
matrices = st.lists(names, max_size=4).map(lambda rows: (rows, rows, [[0.5] * len(rows)] * len(rows)))
figures = (
    st.builds(Forest, names, names, names, points, marks)
    | st.builds(Curves, names, names, names, names, points, marks, st.booleans())
    | st.builds(lambda cells, label: HeatMap("h", "H", *cells, label, label, label), matrices, names)
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(figures, st.sampled_from([PAGE_WIDTH, PHONE_WIDTH]))
def test_any_figure_is_drawn_with_its_words_inside_it(figure, width):
    canvas = lay_out(figure, width)
    ElementTree.fromstring(f"<svg>{svg_shapes(canvas)}</svg>")
    for words in canvas.words:
        length = 0 if words.upright else words.font.width(words.text)
        left = words.x - length * {"left": 0, "center": 0.5, "right": 1}[words.align]
        assert -1 <= left <= left + length <= canvas.width + 1
        assert 0 <= words.baseline <= canvas.height

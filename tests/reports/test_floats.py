"""LaTeX tables are copied into a two-column paper and compiled."""

import gzip
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from reports import load, render, save_figures
from reports.floats import Column, PaperTable, Phrase, floats
from reports.leaderboard import Board, BoardColumn, Panel, Placing, latex
from reports.record import Estimate, Forest, Point
from tests.reports.records import BIG_FIVE, HOSTILE, full_record, record, section, whole_record
from validity import convert_studies, pool_studies
from validity.literature.files import write_studies

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")

FLOAT = re.compile(r"^\\begin\{table\*?\}.*?^\\end\{table\*?\}", re.DOTALL | re.MULTILINE)
PAPER = r"""\pdfcompresslevel=0 \documentclass[twocolumn, a4paper]{article}
\usepackage[T1]{fontenc}\usepackage{lmodern, booktabs%s}\begin{document}Text.
%s
\end{document}"""


def pdflatex(document, folder):
    """The number of pages, if nothing sticks out of them."""
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=folder, capture_output=True)
    log = (folder / "paper.log").read_text(errors="replace")
    assert run.returncode == 0, log[-1500:]
    assert not re.findall(r"Overfull.*\n.*|.*too large.*", log)
    return int(re.search(r"\((\d+) pages?, ", log)[1])


def compiled(body, folder, packages=""):
    """The smallest type in a two-column paper, in TeX's points."""
    pdflatex(PAPER % (packages, body), folder)
    sizes = re.findall(rb"/F\d+ ([\d.]+) Tf", (folder / "paper.pdf").read_bytes())
    return round(min(map(float, sizes)) * 72.27 / 72, 2)


def assert_fits(document, folder):
    tables = FLOAT.findall(document)
    assert 0 < len(tables) >= document.count(r"\begin{tabular")
    assert compiled("\n\\clearpage\n".join(tables), folder) >= 8


def table(rows, columns, title="Title", **fields):
    cells = [[[Phrase(f"r{row}c{column}")] for column in range(columns)] for row in range(rows)]
    return PaperTable(title, [Column(f"h{column}") for column in range(columns)], {"Group": cells}, **fields)


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("audit-v*.json.gz")), ids=lambda file: file.name)
def test_a_stored_audits_tables_fit(file, tmp_path):
    (tmp_path / "audit.json").write_bytes(gzip.decompress(file.read_bytes()))
    assert_fits(render(load(tmp_path / "audit.json"), "latex", appendix=True), tmp_path)


def test_tables_with_hostile_names_fit(tmp_path):
    assert_fits(render(full_record([*HOSTILE, "W" * 90, "b", "c", "d"], HOSTILE[:2]), "latex", appendix=True), tmp_path)


def test_the_grid_fits_and_prints_answers_and_not_stored_names(tmp_path):
    document = render(whole_record(BIG_FIVE, "ab"), "latex")
    assert_fits(document, tmp_path)
    grids = "".join(part for part in FLOAT.findall(document) if r"\caption{Verdicts" in part)
    assert all(rf"\textbf{{{answer}}}" in grids for answer in ("Yes", "No", "Unclear"))
    assert not re.search("supported|contradicted|inconclusive|not assessed", grids)


@pytest.mark.parametrize(("traits", "predictors"), [(5, "a"), (5, "ab"), (6, "a"), (12, "a"), (30, "abcdefgh")])
def test_the_brief_takes_two_pages_at_most(traits, predictors, tmp_path):
    names = [*BIG_FIVE, *(f"facet number {place}" for place in range(25))][:traits]
    assert pdflatex(render(whole_record(names, predictors), "latex", brief=True), tmp_path) <= 2


def test_a_tall_figure_goes_on_over_pages_at_full_size(tmp_path):
    points = [Point(f"line {line}", Estimate(0.5)) for line in range(110)]
    audit = record(section(figures=[Forest("tall", "Tall", "r", points)]))
    save_figures(audit, tmp_path, "pdf")
    document = render(audit, "latex", appendix=True, figures=".")
    assert pdflatex(document, tmp_path) >= 3
    trims = [tuple(map(float, found)) for found in re.findall(r"trim=0 ([\d.]+) 0 ([\d.]+), clip", document)]
    assert (len(trims), document.count("(continued)"), trims[0][1], trims[-1][0]) == (3, 2, 0, 0)
    (file,) = set(tmp_path.glob("*.pdf")) - {tmp_path / "paper.pdf"}
    height = float(re.search(rb"MediaBox \[ 0 0 \S+ (\S+)", file.read_bytes())[1])
    assert sum(height - below - above for below, above in trims) == pytest.approx(height, abs=0.1)


def test_pooled_studies_fit(tmp_path):
    studies = convert_studies(Path(__file__).parents[2] / "docs/examples/invented-studies.csv")
    write_studies(studies, tmp_path / "pool.tex", pool_studies(studies, leave_one_out=True))
    assert_fits((tmp_path / "pool.tex").read_text(encoding="utf-8"), tmp_path)


def test_a_crowded_benchmark_fits_and_a_small_one_goes_in_a_float_of_the_users(tmp_path):
    name = "a_long%name_日本\n"
    columns = [BoardColumn("Macro-F1 (%)", name, name, True, not trait) for trait in range(12)]
    line = [Placing(Estimate(0.5, 0.4, 0.6), 0.01, "level", 0.2, name)] * 12
    panel = Panel(name, columns, {f"{name}{model}": line for model in range(14)}, [name])
    assert compiled(latex(Board(name, [panel] * 3, [])), tmp_path) >= 8
    small = latex(Board(name, [Panel(name, columns, {name: line})], []))
    compiled("".join(f"\\begin{{{kind}}}{small}\\end{{{kind}}}" for kind in ("table", "table*")), tmp_path, ",graphicx")


def test_random_tables_fit(tmp_path):
    chance = random.Random(0)
    words = ["a", "WWW", "conscientiousness", "−.46 [−.38, .53]", "Mummy", "1,000,000", "x" * 70, "R²", "α", "外向"]

    def phrase(most):
        text = " ".join(chance.choices(words, [9] * 6 + [1] * 4, k=chance.randint(0, most)))
        return Phrase(text, chance.choice(["", "textbf", "textit"]))

    tables = []
    for _ in range(25):
        count, most = chance.randint(1, 14), chance.choice([1, 1, 2, 5])
        columns = [Column(phrase(6).text, chance.choice("lcr"), chance.choice(["", "over"])) for _ in range(count)]
        rows = [[[phrase(most), phrase(1)] for _ in columns] for _ in range(chance.choice([1, 5, 40]))]
        notes = [phrase(60).text for _ in range(chance.choice([0, 2, 20]))]
        groups = {phrase(20).text: rows, "short": [[[phrase(2)]], rows[0][:2]]}
        tables.append(floats(PaperTable(phrase(20).text, columns, groups, min(count - 1, 2), notes)))
    assert_fits("\n".join(tables), tmp_path)


def test_a_table_spans_the_page_only_if_a_column_is_too_narrow():
    assert floats(table(3, 3)).startswith(r"\begin{table}")
    assert floats(table(3, 10)).startswith(r"\begin{table*}")


@pytest.mark.parametrize(("rows", "columns"), [(120, 3), (3, 30), (90, 30)])
def test_a_split_table_loses_no_cell_and_each_part_says_what_it_is(rows, columns):
    first, *later = parts = FLOAT.findall(floats(table(rows, columns, notes=["A note."])))
    assert r"\caption{Title}" in first and later
    assert all(r"\caption{Title (continued)}" in part and r"\addtocounter{table}{-1}" in part for part in later)
    assert all("Group" in part and "h0" in part and "c0" in part for part in parts)
    cells = [cell for part in parts for cell in re.findall(r"r\d+c[1-9]\d*", part)]
    assert sorted(cells) == sorted(f"r{row}c{column}" for row in range(rows) for column in range(1, columns))
    assert ["A note." in part for part in parts] == [False] * len(later) + [True]


def test_a_rows_name_is_repeated_after_a_break():
    rows = [[[Phrase("" if row else "grit")], [Phrase(f"detail {row}")]] for row in range(80)]
    parts = FLOAT.findall(floats(PaperTable("Title", [Column("Trait"), Column("Detail")], {"": rows})))
    assert [part.count("grit") for part in parts] == [1, 1]

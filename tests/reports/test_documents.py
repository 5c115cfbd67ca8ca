import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import reports
from reports.escaping import markdown_text, one_line
from reports.record import RecordError
from tests.reports.records import HOSTILE, full_record, record
from validity.cli import main


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def store(audit, folder):
    (folder / "audit.json").write_bytes(reports.to_json(audit))
    return str(folder / "audit.json")


@pytest.mark.parametrize("format", reports.FORMATS)
def test_every_format_tells_the_whole_record_with_the_appendix(format):
    text = reports.render(full_record(domains=[""]), format, appendix=True)
    wanted = ["Simulated data", "Research on openness", "Does it hold?", "At least .50.", "not the truth"]
    wanted += ["group COL", "openness is constant", "We audited", "Abel, B.", "ab12ab12", "No questionnaire"]
    assert [part for part in [*wanted, "Table S1", "quiet"] if part not in text] == []


@pytest.mark.parametrize("format", reports.FORMATS)
def test_a_record_without_sections_renders_and_is_not_called_simulated(format):
    text = reports.render(record(kind="comparison"), format)
    assert "Validity comparison" in text
    assert "Simulated" not in text


@pytest.mark.parametrize(("format", "parse"), [("html", Page), ("markdown", from_markdown)])
def test_hostile_names_are_shown_and_add_no_element(format, parse):
    hostile = parse(reports.render(full_record(HOSTILE, HOSTILE[:2], HOSTILE[2:]), format))
    plain = parse(reports.render(full_record(list("abcd"), list("ab"), list("cd")), format))
    assert {tag for tag, _ in hostile.tags} - {"wbr"} == {tag for tag, _ in plain.tags}
    assert all(one_line(name) in hostile.text for name in HOSTILE)
    assert not re.search("[\x1b\u202e]", hostile.text)


@pytest.mark.parametrize(
    "name",
    ["# a", "- a", "1. a", "> a", "---", "===", "_a_", "a_b_c", "&amp;", "[1, 2](x)", "[1, 2]: x", "a\\", "    a"],
)
def test_a_name_that_opens_a_markdown_line_stays_a_paragraph(name):
    page = from_markdown(markdown_text(name))
    assert (page.tags, page.text.strip()) == ([("p", {})], name.strip())


@pytest.mark.parametrize(("domains", "predictors", "has_phone_layouts"), [("a", "a", True), ("abcd", "ab", False)])
def test_the_page_of_thirty_traits_is_under_two_megabytes(domains, predictors, has_phone_layouts):
    html = reports.render(full_record([f"facet number {n}" for n in range(30)], domains, predictors))
    assert len(html.encode()) < 2_000_000
    assert ('<svg class="narrow"' in html) == has_phone_layouts


def test_markdown_leaves_an_interval_unescaped():
    assert markdown_text("r is .05 [−.10, .20].") == "r is .05 [−.10, .20]."


def test_a_notebook_gets_the_page_in_a_frame_that_runs_no_script():
    ((tag, attributes),) = Page(full_record(HOSTILE[:2], [""])._repr_html_()).tags
    assert tag == "iframe"
    assert "allow-scripts" not in attributes["sandbox"]
    assert HOSTILE[0] in Page(attributes["srcdoc"]).text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_latex_compiles_with_figures_hostile_names_and_any_letter(tmp_path):
    letters = " ".join(map(chr, [*range(0x21, 0x250), *range(0x391, 0x3CA), *range(0x2010, 0x2090)]))
    audit = full_record([*HOSTILE, "[3pt] *", "b", "c"], HOSTILE[:1])
    audit.methods.append(letters)
    assert main(["report", store(audit, tmp_path), "--out", str(tmp_path / "my report.tex")]) == 0
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "my report.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert "01-convergent.pdf" in run.stdout.replace("\n", "")


def test_markdown_written_to_a_file_links_to_figures_beside_it(tmp_path):
    out = tmp_path / "paper" / "audit.md"
    assert main(["report", store(full_record(["grit"], [""]), tmp_path), "--out", str(out)]) == 0
    links = [attributes["src"] for tag, attributes in from_markdown(out.read_text("utf-8")).tags if tag == "img"]
    assert len(links) == 4
    assert all((out.parent / link).is_file() for link in links)


def test_standard_output_gets_the_document_and_no_file_appears(tmp_path, capsys):
    audit = full_record(["grit"], [""])
    assert main(["report", store(audit, tmp_path), "--format", "markdown"]) == 0
    assert capsys.readouterr().out == reports.render(audit, "markdown")
    assert [file.name for file in tmp_path.iterdir()] == ["audit.json"]


def test_figures_alone_stay_in_their_folder_whatever_the_record_calls_them(tmp_path, capsys):
    audit = full_record(["grit"], [""])
    audit.sections[0].figures[0].name = "../../Escape"
    assert main(["report", store(audit, tmp_path), "--figures", str(tmp_path / "f")]) == 0
    assert capsys.readouterr().out == ""
    assert {"01-convergent.svg", "S01--escape.svg"} < {file.name for file in (tmp_path / "f").iterdir()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "audit.json"], "is an input"),
        (["--out", "a.tex", "--figure-format", "svg"], "cannot include SVG"),
        (["--figure-format", "png"], "--figures"),
    ],
)
def test_a_refused_command_changes_nothing(tmp_path, capsys, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    audit = full_record(["grit"], [""])
    assert main(["report", store(audit, tmp_path), *options]) == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["audit.json"]
    assert reports.load(tmp_path) == audit


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_tables_and_reasons_wait_for_the_appendix_but_every_judged_number_is_there(format):
    audit = full_record(["grit"], ["forum", "blog"])
    text = reports.render(audit, format)
    assert "Table S1" not in text and " r for grit" not in text
    away = audit.sections[0].judgements[0].elsewhere[0].estimate
    assert f"{away.low:.2f}".lstrip("0") + "," in text


@pytest.mark.parametrize("name", ["brief.html", "brief.md", "brief.tex"])
def test_a_brief_is_one_file_with_the_answers_and_no_section(tmp_path, name):
    assert main(["report", store(full_record(), tmp_path), "--brief", "--out", str(tmp_path / name)]) == 0
    text = (tmp_path / name).read_text("utf-8")
    wanted = ["The answer", "For one person", "What to ask for next", "Simulated data", "12 people in forum", "r is a"]
    assert [part for part in wanted if part not in text] == []
    assert "At least .50." not in text and "Abel" not in text
    assert {file.name for file in tmp_path.iterdir()} == {"audit.json", name}


def test_a_brief_has_no_appendix():
    with pytest.raises(RecordError, match="one or the other"):
        reports.render(record(), brief=True, appendix=True)


def test_a_name_cannot_leave_the_footer_of_the_printed_page():
    html = reports.render(record(predictors=['"; } </style><script>']))
    assert html.count("</style>") == 1 and "<script" not in html


def test_an_unknown_format_is_refused():
    with pytest.raises(RecordError, match="html, markdown, latex"):
        reports.render(record(), "docx")

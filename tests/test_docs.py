"""Runs the manual: each page's commands and Python, in order, in a folder that holds the demo."""

import os
import re
import shlex
import shutil
import sys
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import pytest

import validity
from reports.wording import number
from tests.manual import BLOCK, anchors, commands, run, wrong_in_example
from tests.stand_ins import write_stand_ins
from validity.cli import COMMANDS, main, parse
from validity.kinds import KINDS, THRESHOLDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RULES = ROOT / "docs/statistics"
SAID = {
    "audit-a-file.md": {
        ("out/audit", "signal"): "Yes Yes Yes Yes Yes",
        ("out/audit", "convergent"): "Yes Unclear Yes No Yes",
    },
    "comparing.md": {("out/versions", "versions"): "No No Yes"},
    "train-and-benchmark.md": {
        ("out/lexical", "signal"): "Yes Yes Yes Yes Yes",
        ("out/lexical", "generalizability"): "Unclear No Unclear Unclear Yes",
    },
}
"""The verdicts, by trait, that these pages tell of in prose."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    validity.demo(folder)
    write_stand_ins(folder / "stand-ins")
    return folder


@each_page
def test_a_page_runs(page, demo, tmp_path, monkeypatch, capsys):
    shutil.copytree(demo, tmp_path / "demo")
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VALIDITY_DATA", "demo/stand-ins")
    names, text = {}, page.read_text(encoding="utf-8")
    for language, title, block in BLOCK.findall(text):
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "output":  # Some of the lines that the commands above it printed.
            printed = capsys.readouterr().out.splitlines()
            assert [line for line in block.splitlines() if line and line not in printed] == []
        elif language == "sh":
            capsys.readouterr()
            for command in commands(block):
                run(command, monkeypatch)
        elif language == "console":  # These need a GPU, a server or a large download.
            for command in commands(block):
                words = shlex.split(command)
                if "validity" in words:
                    assert parse(words[words.index("validity") + 1 :]).run, command
    for (folder, kind), answers in SAID.get(page.name, {}).items():
        (section,) = (one for one in validity.load_audit(f"{folder}/audit.json").sections if one.evidence == kind)
        assert " ".join(one.verdict.answer for one in section.judgements) == answers
    if page.parent == RULES and page.stem != "conversions":
        *_, folder = "demo", *re.findall(r"--out (out/\S+)", text)
        assert wrong_in_example(text, validity.load_audit(f"{folder}/audit.json"), page.stem) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("[.67, .75]", "[.67, .78]"), ("| .39 |", "| .54 |"), ("| Unclear |", "| No |"), ("high as .55", "high as .58")],
)
def test_a_wrong_example_is_noticed(right, wrong, demo):
    text = (RULES / "convergent.md").read_text(encoding="utf-8").replace(right, wrong)
    assert len(wrong_in_example(text, validity.load_audit(demo / "audit.json"), "convergent")) == 1


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [target for target, _ in targets if not target.exists()] == []
    assert [(target.name, anchor) for target, anchor in targets if anchor and anchor not in anchors(target)] == []


def test_the_indexes_list_every_page():
    for index, pages in (("README.md", (ROOT / "docs").glob("*.md")), ("statistics.md", RULES.iterdir())):
        text = (ROOT / "docs" / index).read_text(encoding="utf-8")
        names = {page.relative_to(ROOT / "docs").as_posix() for page in pages} - {index}
        assert {name for name in names if f"]({name})" not in text} == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example_that_parses(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert f"examples:\n  validity {command}" in capsys.readouterr().out
    for example in commands(import_module(f"validity.cli.{command}").EXAMPLE.strip()):
        words = shlex.split(example)
        assert "validity" not in words or parse(words[words.index("validity") + 1 :]).run


@pytest.mark.parametrize("kind", [*KINDS, "versions", "ranking"])
def test_each_verdict_is_explained_in_the_same_order(kind):
    headings = re.findall(r"^## (.+)", (RULES / f"{kind}.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert headings[:3] == ["The rule", "Why", "Example"]
    assert "Formulas" in headings


def test_the_statistics_pages_have_every_threshold_and_statistic(demo):
    page = (ROOT / "docs/statistics.md").read_text(encoding="utf-8")
    assert [name for name, rule in THRESHOLDS.items() if f"| `{name}` | {number(rule.value)} |" not in page] == []
    defined = re.findall(r"`([\w*]+)`", "".join(one.read_text(encoding="utf-8") for one in RULES.iterdir()))
    reported = set(validity.load_audit(demo / "audit.json").estimates()["statistic"])
    assert {
        name for name in reported if not any(fnmatch(name.removesuffix("_of_truth"), known) for known in defined)
    } == set()

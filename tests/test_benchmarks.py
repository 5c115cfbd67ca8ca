"""The manual's figures come from these scripts, which nothing else runs."""

import importlib
from pathlib import Path

import pytest

pytest.importorskip("torch")

SCRIPTS = [
    file.stem
    for file in sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))
    if '__name__ == "__main__"' in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_finds_its_imports_and_says_what_it_measures(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__


def test_the_baselines_are_timed(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["baselines", "majority", "--quick", "--people", "40"])
    importlib.import_module("benchmarks.baselines").main()
    name, *_, auc = capsys.readouterr().out.splitlines()[-1].split()
    assert (name, auc) == ("majority", "0.500")

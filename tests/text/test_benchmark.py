import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reports.estimates import COLUMNS
from reports.leaderboard import Board, BoardColumn, Panel, Placing
from reports.record import Estimate
from tests.text.posts import simulate
from validity import audit, train
from validity.cli import main
from validity.errors import InputError
from validity.models import lexical
from validity.training.benchmarking import benchmark
from validity.training.sharing import sharing
from validity.training.splits import Splitter
from validity.training.stored_runs import stored_runs

MODELS = ["majority", "lexical"]


@pytest.fixture(scope="module")
def data():
    dated = simulate(40, seed=2, prefix="d")[["person", "text"]]
    dated["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(240) % 6 * 30, "D")
    return {"forum": simulate(150, leak=True), "chat": simulate(60, seed=1, prefix="c"), "blog": dated}


@pytest.fixture(scope="module")
def first(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("benchmark")
    others = {name: data[name] for name in ("chat", "blog")}
    return out, benchmark({"forum": data["forum"]}, MODELS, transfer=others, seeds=2, mask="none", out=out).estimates()


@pytest.fixture
def fits(monkeypatch):
    fit, tasks = lexical.fit, []
    monkeypatch.setattr(lexical, "fit", lambda task, folder: tasks.append(task) or fit(task, folder))
    return tasks


def test_every_column_is_what_an_audit_of_the_trained_model_finds(data, first, tmp_path):
    train(data["forum"], out=tmp_path / "lexical", mask="none")
    kinds = ["convergent", "generalizability", "reliability", "leakage"]
    audited = audit(predictors=tmp_path / "lexical", corpora=data, evidence=kinds).estimates().query("detail == ''")
    rows = first[1].query("predictor == 'lexical' and evidence != 'comparison'")
    both = rows.merge(audited, on=["evidence", "statistic", "trait", "domain"])
    expected = {"macro_f1", "auc", "latent_r", "pearson_r", "validity_r", "retest_r", "masking_drop"}
    assert set(both["statistic"]) == expected
    np.testing.assert_allclose(both["value_x"], both["value_y"], atol=1e-3)
    assert rows.query("statistic == 'masking_drop' and trait == 'introverted'")["value"].item() > 0.2


def test_the_tables_mark_the_best_and_name_the_worst_shift(first):
    out, rows = first
    assert tuple(pd.read_csv(out / "estimates.csv").columns) == COLUMNS
    cells = pd.read_csv(out / "table.csv").set_index(["model", "column"])
    shifts = rows.query("predictor == 'lexical' and statistic == 'shift_sd'")
    assert abs(cells.loc[("lexical", "Worst shift"), "value"]) == pytest.approx(shifts["value"].abs().max())
    assert cells.loc["majority", "value"].isna().all()
    f1 = rows.query("detail == 'macro_f1' and predictor == 'majority'").set_index("statistic")["value"]
    assert f1["rank"] == 2 and f1["p_behind_best"] < 0.05 and f1["seed_sd"] == 0
    assert all("lexical" in (out / f"table.{suffix}").read_text() for suffix in ("html", "md", "tex"))
    assert not (out / "workspace").exists()
    assert not any(b"p00" in np.load(file)["header"].tobytes() for file in (out / "runs").iterdir())


def test_folds_test_everybody_and_share_one_pool(data, tmp_path, fits):
    corpora = {name: data[name] for name in ("forum", "chat")}
    rows = benchmark(corpora, "lexical", folds=3, seeds=2, out=tmp_path).estimates()
    assert (len(fits), len({task.pool for task in fits}), len({task.fingerprint for task in fits})) == (12, 2, 12)
    r = rows.query("trait == 'openness' and statistic in ('pearson_r', 'validity_r')").set_index(["domain", "detail"])
    assert r["n"].to_dict() == {
        ("chat", ""): 60,
        ("forum", "trained on chat"): 150,
        ("forum", ""): 150,
        ("chat", "trained on forum"): 60,
    }
    assert r.loc[("forum", ""), "value"] > 0.2
    next(iter((tmp_path / "runs").iterdir())).unlink()
    benchmark(out=tmp_path)
    assert "lack a fold" in (tmp_path / "table.md").read_text()
    pd.testing.assert_frame_equal(benchmark(corpora, "lexical", folds=3, seeds=2, out=tmp_path).estimates(), rows)
    assert len(fits) == 13


def test_tables_are_rebuilt_from_copied_runs_alone(first, tmp_path, fits):
    shutil.copytree(first[0] / "runs", tmp_path / "copy/runs")
    pd.testing.assert_frame_equal(benchmark(merge=[tmp_path / "copy"], out=tmp_path / "all").estimates(), first[1])
    assert not fits
    next(iter((tmp_path / "all/runs").iterdir())).write_bytes(b"PK")
    with pytest.raises(InputError, match="is damaged"):
        benchmark(out=tmp_path / "all")


def test_a_model_that_fails_does_not_cost_the_others(data, tmp_path):
    wordless = data["chat"].assign(text=[f"n{row}" for row in range(1000, 1360)])
    with pytest.raises(InputError, match=r"lexical failed in chat: No word .* have the rest"):
        benchmark({"chat": wordless}, ["lexical", "majority"], seeds=1, out=tmp_path)
    assert set(pd.read_csv(tmp_path / "table.csv")["model"]) == {"majority"}


def test_a_name_keeps_its_meaning(data, first):
    with pytest.raises(InputError, match="other people, masking or folds"):
        benchmark({"forum": data["forum"]}, MODELS, out=first[0])
    with pytest.raises(InputError, match="other settings"):
        benchmark({"forum": data["forum"]}, {"lexical": "majority"}, mask="none", out=first[0])


def test_folds_that_held_other_people_are_trained_again(data, tmp_path, fits, monkeypatch):
    benchmark({"chat": data["chat"]}, ["lexical"], folds=2, out=tmp_path)
    next((tmp_path / "runs").iterdir()).unlink()
    deal = Splitter.folds
    monkeypatch.setattr(Splitter, "folds", lambda splitter, seed: deal(splitter, seed + 1))
    benchmark({"chat": data["chat"]}, ["lexical"], folds=2, out=tmp_path)
    assert sorted(row for run in stored_runs(tmp_path) for row in run.scored[0].rows) == list(range(60))


def test_training_people_do_not_count_as_another_domain(data, tmp_path):
    others = {"again": pd.concat([data["forum"], data["chat"]])}
    rows = benchmark({"forum": data["forum"]}, "lexical", transfer=others, folds=2, out=tmp_path).estimates()
    assert set(rows.query("domain == 'again'")["n"]) == {60}


def test_processes_divide_the_runs_and_the_last_writes_the_tables(data, tmp_path):
    data["forum"].to_csv(tmp_path / "forum.csv", index=False)
    words = ["benchmark", "--corpus", tmp_path / "forum.csv", "--model", "lexical", "--seeds", "4"]
    command = [sys.executable, "-m", "validity", *words, "--out", tmp_path / "out"]
    with sharing(tmp_path / "out", "benchmark"):
        started = [subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE) for _ in range(2)]
        assert sum(process.communicate()[1].count(b"Run ") for process in started) == 4
        assert [process.returncode for process in started] == [0, 0] and not (tmp_path / "out/table.md").exists()
    assert main(["benchmark", "--out", str(tmp_path / "out")]) == 0
    assert "4 seeds" in (tmp_path / "out/table.md").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "at least one --corpus"),
        (["--model", "lexical", "lexical"], "Two models"),
        (["--model", "forest"], "Unknown model"),
        (["--model", "a=lexical --epochs 2"], "does not take --epochs"),
        (["--model", "a=mvp --epoch-count 2"], "cannot use"),
        (["--model", "lexical", "--epochs", "2"], "None of the models"),
        (["--model", "lexical", "--seeds", "0"], "1 or more"),
        (["--model", "lexical", "--folds", "50"], "fewer --folds"),
        (["--model", "lexical", "--labels", "other=people.csv"], "no corpus"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_nothing(words, message, data, tmp_path, capsys):
    data["chat"].to_csv(tmp_path / "chat.csv", index=False)
    assert main(["benchmark", "--corpus", str(tmp_path / "chat.csv"), *words, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def crowded(name):
    columns = [BoardColumn("Macro-F1 (%)", name, name, True, not trait) for trait in range(12)]
    line = [Placing(Estimate(0.5, 0.4, 0.6), 0.01, "level", 0.2, name)] * 12
    return Board(name, [Panel(name, columns, {f"{name}{model}": line for model in range(14)}, [name])] * 6, [])


def test_names_stay_text():
    files = crowded("=<script>|\\input{x}").files()
    assert "<script>" not in files["table.html"] + files["table.md"] and "\\input{x}" not in files["table.tex"]
    assert "\n=" not in files["table.csv"] and ",=" not in files["table.csv"]

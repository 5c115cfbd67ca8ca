"""Pools of tables, held to metafor (tests/reference/pools.R) and to simulated literatures."""

import doctest
import json
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar

from conversions import METRICS, convert, pool, ranges, thresholds
from conversions.details import single_design
from tests.conversions.literatures import BALANCED, MIXED, simulate
from tests.reference import FOLDER
from validity import convert_studies, pool_studies
from validity.errors import InputError
from validity.literature.pools import pooled_rows

METAFOR = json.loads((FOLDER / "pools.json").read_text())
TWO_PLATFORMS = pd.DataFrame(
    {
        "study": [f"Invented {name}" for name in "AABBCC"],
        "platform": ["forum", "reddit"] * 3,
        "metric": "macro-f1",
        "value": [0.6768, 0.6008, 0.6954, 0.5669, 0.6737, 0.5828],
        "n": [1735, 1813] * 3,
        "majority": [0.77, 0.79] * 3,
    }
)


def rows(name):
    return pd.DataFrame(METAFOR["tables"][name])


def pooled(table, **options):
    [found] = pool_studies(convert_studies(pd.DataFrame(table)), **options)
    return found.to_dict() | {"weights": found.overall.r and found.overall.r.weights}


def assert_metafors(entry, found):
    call, expected = METAFOR["entries"][entry].values()
    for name, value in expected.items():
        if name != "weights" or name in found:
            assert found[name] == approx(value, rel=2e-5, abs=2e-6), f"{name} of {call}"


@pytest.mark.parametrize("name", ["molloy", "ri_ni", "same_authors", "alike", "nested", "models"])
def test_pools_match_metafor(name):
    assert_metafors(name, pooled(rows(name)))


def test_three_papers_with_two_samples_each():
    found = pooled(TWO_PLATFORMS)
    assert_metafors("two_platforms", found)
    assert (found["studies"], found["samples"]) == (3, 6)
    assert convert_studies(TWO_PLATFORMS).results["r"].between(found["prediction_low"], found["prediction_high"]).all()
    assert found["egger"] is None  # The samples are of one size.


@pytest.mark.parametrize(
    "entry", ["molloy.year", "molloy.era", *(f"nested.{by}" for by in ("year", "ni", "platform", "language"))]
)
def test_moderators_match_metafor(entry):
    name, by = entry.split(".")
    assert_metafors(entry, pooled(rows(name), by=by)["moderators"][0])


@pytest.mark.parametrize("entry", ["molloy.era.late", "nested.language.other"])
def test_subgroups_match_metafor(entry):
    name, by, level = entry.split(".")
    subgroups = pooled(rows(name), by=by)["moderators"][0]["subgroups"]
    assert_metafors(entry, next(each for each in subgroups if each["level"] == level))


def test_eggers_test_and_leaving_out_match_metafor():
    molloy, nested = (pooled(rows(name), leave_one_out=True) for name in ("molloy", "nested"))
    assert_metafors("molloy.egger", molloy["egger"])
    assert_metafors("nested.egger", nested["egger"])
    assert_metafors("molloy.leave_one_out", pd.DataFrame(molloy["leave_one_out"]).to_dict("list"))
    assert nested["leave_one_out"][3]["without"] == "S4 (2012)"
    assert_metafors("nested.without_s4", nested["leave_one_out"][3])


def test_without_thresholds_a_range_is_metafors_interval():
    table, expected = rows("molloy"), METAFOR["entries"]["molloy.moments"]["value"]
    gaps = ranges.gaps_of_r(table["ri"].to_numpy(), 1 / (table["ni"].to_numpy() - 3))
    assert ranges.allowed_range(gaps, np.arange(16), 0.95) == approx((expected["r_low"], expected["r_high"]))


def test_the_order_of_rows_changes_nothing():
    table = pd.concat([rows("models").rename(columns={"ri": "value", "ni": "n"}).assign(metric="r"), TWO_PLATFORMS])
    table.iloc[-1, table.columns.get_loc("metric")] = "weighted-f1"
    first, second = (pooled(each, by="platform") for each in (table, table.sample(frac=1, random_state=0)))
    names = ["r", "r_low", "r_high", "tau2_within", "range_low", "range_high", "samples"]
    assert [second[name] for name in names] == approx([first[name] for name in names], abs=1e-6)
    assert second["moderators"][0]["f"] == approx(first["moderators"][0]["f"], rel=1e-5)


def test_one_name_in_two_years_is_two_studies():
    table = {"study": ["A", "a", "A", "B 2015"], "year": [2012, None, 2019, 2015], "ri": 0.3, "ni": [50, 60, 70, 80]}
    assert convert_studies(pd.DataFrame(table)).study.tolist() == ["A (2012)", "a (2012)", "A (2019)", "B 2015"]
    assert pooled(table)["studies"] == 3


def test_models_on_the_same_people_add_no_weight_and_are_never_merged_in_silence():
    once = rows("nested")
    often = pd.concat([once, *[once.tail(1)] * 5])
    first, second = pooled(once), pooled(often)
    assert (second["r"], second["r_low"], second["rows"]) == approx((first["r"], first["r_low"], first["rows"] + 5))
    assert (first["notes"], second["notes"]) == ([], ["6 rows on the same people were averaged into 1 sample."])
    unnamed = pooled(often.drop(columns="sample"))
    assert unnamed["samples"] == len(often) and "column 'sample'" in unnamed["notes"][0]


@pytest.mark.parametrize(
    ("sample", "n", "samples"),
    [("Essays", 400, 1), ("Essays", [400, 401, 402], 3), ("Sample 1", 400, 3), (None, 400, 3)],
)
def test_studies_of_one_named_sample_count_once(sample, n, samples):
    found = pooled({"study": [*"ABC"], "sample": sample, "ri": [0.3, 0.35, 0.4], "ni": n})
    assert found["samples"] == samples
    if samples == 1:
        assert found["r_low"] == approx(convert("r", found["r"], n=400).r_low)
        assert "count as one" in " ".join(found["notes"])


def mixed(metric, value, **details):
    known = [{"metric": "r", "value": r, "n": 300} for r in (0.3, 0.4, 0.45)]
    return pooled([*known, {"metric": metric, "value": value, "n": 200, **details}])


@pytest.mark.parametrize(
    ("metric", "values", "details", "identifies_r"),
    [
        ("accuracy", [0.5, 0.7, 0.77, 0.772, 0.95, 1], {"majority": 0.77}, False),
        ("accuracy", [0.45, 0.7], {"classes": "25/50/25"}, False),
        ("f1", [0, 0.3, 0.9], {"majority": 0.86, "positive": "minority"}, False),
        ("f1", [0.5, 0.9], {"majority": 0.5, "positive": "majority"}, False),
        ("accuracy", [0.4, 0.5, 0.7], {"majority": 0.5}, True),
        ("accuracy", [0.3, 0.6], {"classes": "1/1/1"}, True),
        ("accuracy", [0.7, 0.77, 0.8], {"majority": 0.77, "predicted_majority": 0.9}, True),
        ("accuracy", [0.45, 0.7], {"extremes": 0.25}, True),
        ("macro-f1", [0.44, 0.5, 0.7], {"majority": 0.77}, True),
        ("confusion", ["0/40/5/155", "20/20/20/140"], {}, True),
        ("rmse", [0.9, 1, 1.02], {"sd": 1}, True),
        ("r2", [-0.02, 0.1], {}, True),
    ],
)
def test_rows_enter_by_their_design_never_by_their_value(metric, values, details, identifies_r):
    found = [mixed(metric, value, **details) for value in values]
    assert {(each["studies"], each["range_studies"]) for each in found} == {(4, None) if identifies_r else (3, 4)}
    assert len({round(each["r"], 10) for each in found}) == (len(values) if identifies_r else 1) - (metric == "rmse")
    assert all(each["left_out"] == {} for each in found)


def test_rows_that_cannot_identify_r_give_a_range_and_say_why():
    table = {"metric": "accuracy", "value": [0.72, 0.74, 0.73, 0.71, 0.75], "n": 500, "majority": 0.77}
    found = pooled(table, by="value", leave_one_out=True)
    assert (found["r"], found["r_min"], found["range_low"], found["studies"]) == (None, None, 0, 5)
    assert found["range_high"] == approx(convert("accuracy", 0.73 + 2.776 * 0.00707, majority=0.77).r, abs=0.01)
    assert "AUC" in found["notes"][0] and "without_no_better" not in found
    assert found["moderators"][0]["p"] is None and found["leave_one_out"][4]["range_high"] < found["range_high"]
    ends = {"low": np.array(table["value"]) - 0.039, "high": np.array(table["value"]) + 0.039, "n": None}
    assert pooled(table | ends)["range_high"] == approx(found["range_high"], abs=0.01)


def test_one_study_does_not_speak_for_those_that_cannot_identify_r():
    found = pooled({"metric": ["r", "acc", "acc"], "value": [0.6, 0.7, 0.72], "n": 500, "majority": 0.77})
    assert found["r"] is None and found["range_studies"] == 3


@pytest.mark.parametrize("maximises_accuracy", [False, True])
@pytest.mark.parametrize(
    "design",
    [
        {"metrics": ["accuracy"], "truths": [0.4], "taus": [0], "majorities": [0.7, 0.77], "sizes": (500, 500)},
        {"metrics": ["accuracy"], "truths": [0, 0.2], "taus": [0.2], "majorities": [0.6], "sizes": (2000, 2000)},
        {"metrics": BALANCED, "truths": [0.4], "majorities": [0.77, 0.86]},
        {"metrics": MIXED},
    ],
)
def test_the_interval_or_range_holds_the_true_r(design, maximises_accuracy):
    found = simulate(40, 10, maximises_accuracy=maximises_accuracy, seed=0, **design)
    assert found["holds"].mean() >= 0.9
    assert found["width"].median() < 0.65


@pytest.mark.parametrize("details", [{"majority": 0.86}, {"majority": 0.6}, {"classes": "2/5/3"}, {"classes": "1/1/1"}])
@pytest.mark.parametrize("name", ["accuracy", "balanced-accuracy", "macro-f1", "weighted-f1", "kappa"])
def test_the_best_value_at_r_has_that_r_min(name, details):
    metric, r = METRICS[name], np.array([0.5, 0.7, 0.9])
    design = single_design([metric], details)
    best = thresholds.best_value(metric, r, design)
    if name == "accuracy":
        assert metric.at(r, design.cut_at(thresholds.most_accurate_cuts(r, design))) == approx(best, abs=1e-5)
    assert [convert(name, value, **details).r_min for value in best] == approx(r, abs=2e-3)


def test_the_higher_of_two_peaks_is_found():
    rng = np.random.default_rng(0)
    for _ in range(40):
        variance = np.exp(rng.uniform(-9, -1, 4))
        z = rng.normal(0, np.sqrt(variance + 0.01 * rng.exponential() ** 3))

        def deviance(tau2, z=z, variance=variance):
            w = 1 / (variance + tau2)
            return np.log(w.sum()) - np.log(w).sum() + w @ (z - w @ z / w.sum()) ** 2

        best = min(minimize_scalar(deviance, bounds=(0, top)).fun for top in np.geomspace(1e-4, 10, 8))
        assert deviance(pool(np.tanh(z), variance).tau2) <= best + 1e-6


def test_rows_that_cannot_be_pooled_are_counted():
    cells = ["A,r,.3,200", "B,auc,.7,300", "C,r,.9,", "D,r,1,50", ",r,.9,50", "E,recall,.9,50", "F,f1,.5,50"]
    table = pd.DataFrame([each.split(",") for each in cells], columns=["study", "metric", "value", "n"])
    grit, zest = pool_studies(convert_studies(table.assign(majority=0.5, trait=["grit"] * 6 + ["zest"])), by="metric")
    assert (grit.overall.studies, list(grit.left_out.values())) == (2, [1, 1, 1, 1])
    assert (zest.to_dict()["r"], zest.overall.studies, zest.left_out) == (None, 0, {"not converted": 1})
    with pytest.raises(InputError, match="1 with no n"):
        pooled({"ri": [0.3]})


def test_a_moderators_cells_as_people_write_them():
    table = rows("ri_ni").assign(year=["2012a", "2015", None, "2019"], region=["NA", "EU", "eu ", "NA"])
    year, region = pooled(table, by=["Year", "region"])["moderators"]
    assert (year["df2"], year["rows_without"], year["subgroups"]) == (1, 1, None)
    assert [(each["level"], each["studies"]) for each in region["subgroups"]] == [("NA", 2), ("EU", 2)]
    with pytest.raises(InputError, match="'in press' in result 3"):
        pooled(table.fillna("in press"), by="year")


def test_the_saved_rows_are_what_was_pooled():
    studies = convert_studies(rows("models"))
    [found] = pool_studies(studies)
    saved = pooled_rows(studies, [found]).assign(error=lambda each: each["pool_variance"] ** 0.5)
    samples = saved.groupby("pool_sample")[["pool_z", "error", "pool_study"]].mean()
    again = pool(np.tanh(samples["pool_z"]), samples["error"] ** 2, study=samples["pool_study"].to_numpy(int))
    assert again.r_low == approx(found.overall.r.r_low)
    assert np.tanh(saved["pool_weight"] @ saved["pool_z"]) == approx(again.r)


@pytest.mark.parametrize(
    "module",
    [f"conversions.{name}" for name in ("single", "batch", "exact", "normal", "pooling", "proxy")],
)
def test_the_docstrings_examples_run(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed

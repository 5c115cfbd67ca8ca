import numpy as np
import pandas as pd
import pytest

import validity
from reports.record import Verdict
from tests.studies import codes, estimate, frame, noisy, verdicts
from validity.cli import main

N = 1000
RNG = np.random.default_rng(0)
OLD = RNG.standard_normal(N)
SAME = noisy(OLD, 0.98, RNG)
AGE, SEX = RNG.integers(20, 60, N), RNG.choice(["f", "m"], N)
BY_AGE = {"groups": "age", "group_cuts": {"age": 40}, "reference": {"age": "under 40"}}


def table(scores, trait="openness"):
    return frame(scores, [trait]).rename_axis("id")


def compared(new, old=OLD, trait="openness", **settings):
    people = table(AGE, "age").assign(sex=SEX)
    versions = {"old": table(old, trait), "new": table(new, trait)}
    return validity.compare(versions, covariates=people, resamples=100, **settings).sections[-1]


@pytest.mark.parametrize(
    ("new", "verdict", "found"),
    [
        (OLD, Verdict.SUPPORTED, set()),
        (SAME, Verdict.SUPPORTED, set()),
        (SAME + 0.13, Verdict.SUPPORTED, {"shifted"}),
        (SAME + 0.6, Verdict.CONTRADICTED, {"shifted"}),
        (SAME - 0.4 * ((AGE >= 40) - 0.5), Verdict.CONTRADICTED, {"gap_changed"}),
        (SAME - 0.4 * (AGE >= 56), Verdict.CONTRADICTED, {"gap_changed"}),
        (SAME + 0.4 * (((AGE >= 40) == (SEX == "f")) - 0.5), Verdict.CONTRADICTED, {"gap_changed"}),
        (1.5 * SAME, Verdict.CONTRADICTED, {"rescaled"}),
        (50 + 10 * SAME, Verdict.CONTRADICTED, {"shifted", "rescaled"}),
        (np.random.default_rng(1).permutation(OLD), Verdict.CONTRADICTED, {"reordered"}),
        (np.full(N, OLD.mean()), Verdict.CONTRADICTED, {"rescaled"}),
        (np.where(np.arange(N) % 3, SAME, np.nan), Verdict.INCONCLUSIVE, {"dropped"}),
    ],
)
def test_each_kind_of_change_is_named(new, verdict, found):
    section = compared(new, **BY_AGE | {"groups": ["age", "sex"]})
    assert (verdicts(section), codes(section) - {"agreement", "versions"}) == ({"openness": verdict}, found)


@pytest.mark.parametrize(("trait", "sign"), [("openness", 1), ("neuroticism", -1)])
def test_the_numbers_are_those_computed_by_hand(trait, sign):
    new, older = SAME + 0.3 - 0.5 * (AGE >= 40), AGE >= 40
    section = compared(new, trait=trait, selection_rate=0.2, **BY_AGE)
    was, stays, now = (sign * a > np.quantile(sign * b, 0.8) for a, b in ((OLD, OLD), (new, OLD), (new, new)))
    gaps = [
        (x[older].mean() - x[~older].mean()) / (x - pd.Series(x).groupby(older).transform("mean")).std(ddof=2)
        for x in (OLD, new)
    ]
    expected = {
        ("shift_sd", ""): (new - OLD).mean() / OLD.std(ddof=1),
        ("agreement_r", ""): pd.Series(OLD).corr(pd.Series(new), method="spearman"),
        ("crossing_share", ""): (was != stays).mean(),
        ("reranked_share", ""): (was != now).mean(),
        ("lost_share", "age: 40 and over"): (was & ~stays)[older].mean(),
        ("gained_share", "age: under 40"): (~was & stays)[~older].mean(),
        ("new_impact_ratio", "age: 40 and over"): min(1, now[older].mean() / now[~older].mean()),
        ("gap_change", "age: 40 and over − under 40"): gaps[1] - gaps[0],
    }
    assert {key: estimate(section, key[0], trait, detail=key[1]).value for key in expected} == pytest.approx(expected)


def test_extreme_scores_that_both_versions_share_hide_no_change():
    def verdict(new):
        return verdicts(compared(*(np.where(np.arange(N) < 20, 40 + 2 * OLD, one) for one in (new, OLD))))["openness"]

    assert verdict(np.random.default_rng(1).permutation(OLD)) is Verdict.CONTRADICTED
    assert verdict(SAME + 0.6) is Verdict.INCONCLUSIVE
    assert verdict(SAME) is Verdict.SUPPORTED


def test_a_tiny_rise_takes_nobody_who_ties_across_the_cut():
    ratings = np.round(3 + OLD).clip(1, 5)
    assert estimate(compared(ratings + 0.01, ratings), "crossing_share", "openness").value == 0


def test_a_version_that_gives_one_score_is_named():
    section = compared(np.ones(N))
    said = [section.judgements[0].reason, *(finding.text for finding in section.findings[1:])]
    assert said == ["The new version gives everyone the same score for openness."] * 2


def test_a_handful_of_people_earn_no_yes():
    section = validity.compare([table(OLD[:25]), table(OLD[:25] + 0.01)], resamples=100).sections[0]
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_what_cannot_be_compared_gets_no_yes():
    assert verdicts(compared(np.ones(N), np.ones(N))) == {"openness": Verdict.INCONCLUSIVE}
    assert verdicts(compared(SAME, groups="sex", min_group=600)) == {"openness": Verdict.INCONCLUSIVE}
    strangers = validity.compare([table(OLD)[:500], table(OLD)[500:]], resamples=100)
    assert not strangers.sections[0].judgements and "same ids" in strangers.sections[0].missing[0]


def test_a_trait_that_the_new_version_lacks_fails_a_requirement():
    record = validity.compare([table(OLD).assign(agreeableness=SAME), table(SAME)], resamples=100)
    assert ["agreeableness" in failure for failure in validity.unmet(record, ["versions"])] == [True]


@pytest.mark.parametrize("truth", [[], ["--truth", "v1/scores.csv"]])
def test_the_command_finds_a_shift_with_or_without_labels(truth, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder, scores in {"v1": table(OLD), "v2": table(SAME + 0.6, "Openness")[::-1]}.items():
        (tmp_path / folder).mkdir()
        scores.to_csv(f"{folder}/scores.csv")
    assert main(["compare", "v1/scores.csv", "v2/scores.csv", *truth, "--resamples", "100", "--out", "out"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "v2 differ from the old ones" in printed and "openness shift by .6" in printed
    assert ("But see the warning" in printed) == bool(truth)  # The labels are v1's own scores.
    assert (tmp_path / "out/table.tex").exists() == bool(truth)

import numpy as np
import pytest

from reports.record import Verdict
from tests.reference import answer, assert_matches
from tests.studies import bfi_sample, estimate, make_sample, make_study, mixed, noisy, uncorrelated, verdicts
from validity.evidence.sections import section_of


def assess(scores, labels, covariates, **settings):
    study = make_study(make_sample(scores, labels, covariates), outcomes=["pay"], **settings)
    return section_of(study, "model", "incremental")


def test_gains_match_r():
    study = make_study(bfi_sample(), outcomes=["education"], controls=["age", "gender"])
    section = section_of(study, "model", "incremental")
    for suffix, step in {
        "": "pred_over_truth",
        "_of_truth": "truth_over_pred",
        "_over_covariates": "pred_over_covariates",
        "_over_both": "pred_over_covariates_and_truth",
    }.items():
        before, after, gain = (
            estimate(section, name + suffix, detail="education") for name in ("r2_before", "r2_after", "delta_r2")
        )
        expected = [answer("audit.incremental")[step][key] for key in ("r2_0", "r2_1", "delta_r2", "p", "n")]
        assert_matches("audit.incremental", [before.value, after.value, gain.value, gain.p, gain.n], expected)


@pytest.mark.parametrize(
    ("reliability", "stated", "binary"),
    [(0.8, 0.8, False), (0.8, None, False), (0.8, 0.8, True), (1, None, True), (0.9, 0.65, False)],
)
def test_a_gain_that_is_only_the_questionnaires_error_is_not_supported(reliability, stated, binary):
    rng = np.random.default_rng(0)
    trait = rng.standard_normal(50_000)
    questionnaire = noisy(trait, np.sqrt(reliability), rng)
    section = assess(
        noisy(trait, 0.75, rng),
        questionnaire > 0.5 if binary else questionnaire,
        {"pay": noisy(trait, 0.9, rng)},
        truth_reliability={"all": stated} if stated else {},
    )
    assert estimate(section, "delta_r2", detail="pay").low > 0.005
    assert estimate(section, "cv_delta_r2", detail="pay").low > 0.005
    assert verdicts(section) == {"openness": Verdict.CONTRADICTED if stated else Verdict.INCONCLUSIVE}
    if stated == reliability:
        assert estimate(section, "adjusted_delta_r2", detail="pay").high < 0.002
    assert any("--truth-reliability" in line for line in section.missing) == (stated is None)


@pytest.mark.parametrize("stated", [{}, {"all": 0.8}])
def test_a_real_gain_is_supported_for_its_own_trait_only(stated):
    rng = np.random.default_rng(1)
    traits, extra = rng.standard_normal((1000, 2)), rng.standard_normal(1000)
    scores = noisy(traits, 0.6, rng) + np.outer(extra, [0.7, 0])
    pay = 0.3 * traits.sum(axis=1) + 0.5 * extra + rng.standard_normal(1000)
    section = assess(scores, noisy(traits, 0.8**0.5, rng), {"pay": pay}, truth_reliability=stated)
    assert verdicts(section) == {"openness": Verdict.SUPPORTED, "conscientiousness": Verdict.CONTRADICTED}


def test_cross_validation_removes_the_gain_from_fitting_noise():
    rng = np.random.default_rng(2)
    sections = [
        assess(rng.standard_normal((60, 5)), rng.standard_normal((60, 5)), {"pay": rng.standard_normal(60)})
        for _ in range(20)
    ]
    assert np.mean([estimate(section, "delta_r2", detail="pay").value for section in sections]) > 0.05
    assert np.mean([estimate(section, "cv_delta_r2", detail="pay").value for section in sections]) < 0
    assert sum(Verdict.SUPPORTED in verdicts(section).values() for section in sections) <= 1


def test_adding_nothing_is_said_and_is_no_fault():
    rng = np.random.default_rng(3)
    trait = rng.standard_normal(2000)
    section = assess(noisy(trait, 0.35, rng), noisy(trait, 0.9, rng), {"pay": noisy(trait, 0.3, rng)})
    assert verdicts(section) == {"openness": Verdict.CONTRADICTED}
    assert "no fault" in section.judgements[0].reason
    assert max(finding.weight for finding in section.findings) < 50


def test_a_gain_must_survive_the_number_of_outcomes():
    rng = np.random.default_rng(6)
    trait, extra = rng.standard_normal((2, 1000))
    covariates = {"pay": noisy(extra, 0.24, rng), **{f"luck{i}": rng.standard_normal(1000) for i in range(19)}}
    sample = make_sample(trait + extra, trait, covariates)
    alone, among = (
        section_of(make_study(sample, outcomes=names, truth_reliability={"all": 1}), "model", "incremental").judgements[
            0
        ]
        for names in (["pay"], list(covariates))
    )
    assert alone.estimate.value == among.estimate.value
    assert among.estimate.low < alone.estimate.low - 0.005 and "20 comparisons" in among.estimate.method


def test_without_labels_the_gain_is_over_text_covariates():
    rng = np.random.default_rng(4)
    trait = rng.standard_normal(1000)
    covariates = {
        "pay": np.where(noisy(trait, 0.6, rng) > 0, "high", "low"),
        "job": rng.choice(list("abc"), 1000),
    }
    section = assess(noisy(trait, 0.7, rng), None, covariates, controls=["job"])
    assert verdicts(section) == {"openness": Verdict.SUPPORTED}
    assert "Over the controls" in section.judgements[0].reason
    assert "--truth or --control" in assess(trait, None, covariates).missing[0]


def test_a_gain_from_one_extreme_person_is_not_supported():
    truth, scores, pay = np.random.default_rng(9).standard_normal((3, 200))
    scores[0], pay[0] = 5000, 300
    section = assess(scores, truth, {"pay": pay})
    assert estimate(section, "delta_r2", detail="pay").value > 0.9
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_a_no_must_hold_for_every_outcome():
    trait, error, *rest = uncorrelated(2000, 4)
    outcomes = {"luck": rest[0], "pay": mixed(error, 0.1, rest[1])}
    sample = make_sample(mixed(trait, 0.6, error), trait, outcomes)
    for names, verdict in ((["luck"], Verdict.CONTRADICTED), (["luck", "pay"], Verdict.INCONCLUSIVE)):
        section = section_of(make_study(sample, outcomes=names, truth_reliability={"all": 1}), "model", "incremental")
        assert verdicts(section) == {"openness": verdict}


@pytest.mark.parametrize(
    ("stated", "verdict"),
    [({"all": 1}, Verdict.SUPPORTED), ({"all": 0.7}, Verdict.CONTRADICTED), ({}, Verdict.INCONCLUSIVE)],
)
def test_an_assumed_reliability_rules_no_gain_out(stated, verdict):
    trait, error, rest = uncorrelated(5000, 3)
    pay = 0.5 * trait + 0.19 * error + np.sqrt(1 - 0.5**2 - 0.19**2) * rest
    section = assess(mixed(trait, 0.6, error), trait, {"pay": pay}, truth_reliability=stated)
    assert verdicts(section) == {"openness": verdict}

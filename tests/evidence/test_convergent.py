import numpy as np
import pytest

from reports.record import Verdict
from tests.reference import BIG_FIVE, answer, assert_matches
from tests.studies import bfi_sample, codes, estimate, make_sample, make_study, mixed, noisy, uncorrelated, verdicts
from validity.evidence.sections import section_of


def assess(*arguments, cutoffs=None, **settings):
    return section_of(make_study(make_sample(*arguments, cutoffs=cutoffs or {}), **settings), "model", "convergent")


@pytest.fixture
def bfi(fisher_only):
    alphas = answer("audit.disattenuation")
    study = make_study(
        bfi_sample(),
        controls=["age", "gender"],
        truth_reliability={trait: alphas[trait]["alpha_truth"] for trait in BIG_FIVE},
        prediction_reliability={trait: alphas[trait]["alpha_prediction"] for trait in BIG_FIVE},
    )
    return section_of(study, "model", "convergent")


@pytest.mark.parametrize(
    ("entry", "statistic", "fields"),
    [
        ("audit.pearson", "pearson_r", {"value": "r", "low": "lo", "high": "hi", "p": "p", "n": "n"}),
        ("audit.spearman", "spearman_rho", {"value": "rho", "low": "lo_bonett_wright", "high": "hi_bonett_wright"}),
        *(("audit.errors", name, {"value": name}) for name in ("mae", "rmse", "r2", "sd_ratio", "calibration_slope")),
        ("audit.partial_r", "partial_r", {"value": "r", "n": "n"}),
        ("audit.disattenuation", "disattenuated_r", {"value": "corrected_truth_only"}),
        ("audit.disattenuation", "fully_disattenuated_r", {"value": "corrected_both"}),
    ],
)
def test_matches_r(bfi, entry, statistic, fields):
    for trait in BIG_FIVE:
        ours = estimate(bfi, statistic, trait)
        assert_matches(
            entry, [getattr(ours, name) for name in fields], [answer(entry)[trait][f] for f in fields.values()]
        )


def test_binary_labels_match_r():
    sample, expected = bfi_sample(), answer("audit.biserial")
    cuts = {trait: expected[trait]["cut"] for trait in BIG_FIVE}
    labels = sample.domain.labels.gt(cuts).astype(float)
    section = assess(sample.scores, labels, cutoffs=cuts)
    hard = assess(sample.scores.gt(cuts).astype(float), labels, cutoffs=dict.fromkeys(cuts, 0.5))
    for trait in BIG_FIVE:
        ours = [estimate(section, name, trait).value for name in ("pearson_r", "auc")]
        assert_matches("audit.biserial", ours, [expected[trait][k] for k in ("point_biserial", "auc")])
        # R's biserial is of the raw scores, which are not quite normal.
        assert estimate(section, "latent_r", trait).value == pytest.approx(
            expected[trait]["biserial_textbook"], abs=0.03
        )
        assert not any(row.statistic == "r_from_auc" for row in hard.rows)
        ours = [estimate(hard, name, trait).value for name in ("accuracy", "kappa", "pearson_r", "latent_r")]
        wanted = [answer("audit.binary")[trait][k] for k in ("accuracy", "kappa", "phi", "tetrachoric_exact")]
        assert_matches("audit.binary", ours, wanted)


def test_overshoot_is_flagged_and_never_judged(bfi):
    corrected = [estimate(bfi, "fully_disattenuated_r", trait) for trait in BIG_FIVE]
    assert any(r.value > 1 for r in corrected)
    assert all(("beyond 1" in r.note) == (r.value > 1) for r in corrected)
    assert verdicts(bfi)["openness"] == Verdict.CONTRADICTED


def test_negative_r2_is_a_finding_of_its_own(bfi):
    assert estimate(bfi, "r2", "conscientiousness").value < 0 < estimate(bfi, "pearson_r", "conscientiousness").low
    assert "miscalibrated" in codes(bfi)


@pytest.mark.parametrize(("shift", "stretch"), [(0.5, 0.1), (50, 20)])
def test_calibration_means_nothing_on_another_scale(shift, stretch):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal(300)
    section = assess(shift + stretch * noisy(truth, 0.5, rng), 3 + 0.7 * truth)
    assert "scale" in estimate(section, "r2", "openness").note
    assert "miscalibrated" not in codes(section)


def test_binary_labels_are_judged_on_the_latent_r():
    rng = np.random.default_rng(1)
    truth = rng.standard_normal(4000)
    section = assess(noisy(truth, 0.6, rng), truth > -0.74)
    assert estimate(section, "pearson_r", "openness").high < 0.5
    for statistic in ("latent_r", "r_from_accuracy", "r_from_macro_f1", "r_from_auc"):
        assert estimate(section, statistic, "openness").value == pytest.approx(0.6, abs=0.04)
    assert verdicts(section) == {"openness": Verdict.SUPPORTED}


def test_always_answering_the_majority_earns_nothing():
    section = assess(np.ones(100), np.arange(100) < 77, cutoffs={"openness": 0.5})
    values = [
        estimate(section, name, "openness").value for name in ("accuracy", "balanced_accuracy", "kappa", "macro_f1")
    ]
    assert values == pytest.approx([0.77, 0.5, 0, 0.435028], abs=1e-6)
    assert estimate(section, "accuracy", "openness", detail="always the majority").value == 0.77
    assert estimate(section, "pearson_r", "openness").value is None
    converted = estimate(section, "r_from_accuracy", "openness")
    assert (converted.value, converted.note) == (None, "no better than the majority")
    assert "majority" in codes(section)


def test_a_tiny_spread_is_pointed_out():
    section = assess([3.38, 3.39, 3.40, 3.41, 3.42], [1, 2, 3, 4, 5])
    assert estimate(section, "pearson_r", "openness").value == pytest.approx(1)
    assert estimate(section, "sd_ratio", "openness").value == pytest.approx(0.01)
    assert "narrow_spread" in codes(section)
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_mbti_results_say_whose_benchmarks_they_show():
    rng = np.random.default_rng(3)
    sample = make_sample(rng.random(50), rng.integers(2, size=50))
    sample.scores.columns = sample.domain.labels.columns = ["introverted"]
    assert "beside MBTI" in section_of(make_study(sample), "model", "convergent").figures[0].caption


def test_a_copy_of_the_labels_earns_no_support():
    truth = np.random.default_rng(4).standard_normal(200)
    section = assess(10 * truth + 50, truth)
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_one_mistyped_score_decides_no_verdict():
    rng = np.random.default_rng(5)
    truth = rng.standard_normal(200)
    scores = noisy(truth, 0.6, rng)
    scores[0] = 77777
    section = assess(scores, truth)
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_the_top_fifth_is_counted_by_where_its_labels_lie():
    labels = np.arange(100.0)
    scores = labels.copy()
    scores[[0, 1, 2, 60, 61]] = 200  # They displace five of the true top twenty.
    section = assess(scores, labels)
    assert estimate(section, "top_fifth_hit_rate", "openness").value == pytest.approx(15 / 20)
    assert estimate(section, "top_fifth_below_median", "openness").value == pytest.approx(3 / 20)
    assert "(rough: from 20 people)" in section.for_one_person[0]


@pytest.mark.parametrize(("home", "verdict"), [("forum", Verdict.CONTRADICTED), ("blog", Verdict.SUPPORTED)])
def test_the_home_domain_gives_the_verdict(home, verdict):
    truth, error = uncorrelated(500, 2)
    study = make_study(
        *(make_sample(mixed(truth, r, error), truth, domain=d) for d, r in (("forum", 0.3), ("blog", 0.7)))
    )
    study.homes = {"model": home}
    assert verdicts(section_of(study, "model", "convergent")) == {"openness": verdict}


def test_a_few_mistyped_scores_earn_no_no():
    truth, error = uncorrelated(400, 2)
    section = assess(np.where(np.arange(400) < 8, -77777, mixed(truth, 0.7, error)), truth)
    assert estimate(section, "pearson_r", "openness").high < 0.5
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_a_restricted_r_is_corrected_by_thorndikes_formula():
    truth, error = uncorrelated(500, 2)
    section = assess(0.6 * 0.5 * truth + 0.8 * error, 0.5 * truth, population_sd={"all": 1})
    assert estimate(section, "unrestricted_r", "openness").value == pytest.approx(0.6)


def test_the_auc_of_cross_validated_scores_ignores_the_folds_offsets():
    labels = np.arange(100) % 2
    sample = make_sample(labels + np.linspace(0, 0.5, 100), labels)
    sample.uncentred = sample.scores.add(10 * (np.arange(100) // 20), axis="index")
    assert estimate(section_of(make_study(sample), "model", "convergent"), "auc", "openness").value == pytest.approx(1)

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.reference import answer, assert_matches, table
from tests.studies import estimate, frame, make_sample, make_study, mixed, noisy, uncorrelated
from validity.auditing.design import with_design
from validity.cli import main
from validity.evidence import comparison
from validity.evidence.study import Sample


def compare(labels, **scores):
    domain = make_sample(labels, labels, resamples=200).domain
    samples = [Sample(name, domain, frame(values)) for name, values in scores.items()]
    return comparison.assess(make_study(*samples), {})[0]


def test_the_paired_test_matches_r(fisher_only):
    predictions, truth = table("bfi_predictions"), table("bfi_truth")
    section = compare(predictions["openness"], own=truth["openness"], other=truth["conscientiousness"])
    lead = estimate(section, "behind_best", "openness", detail="other")
    expected = answer("audit.williams")["openness_vs_conscientiousness"]
    assert_matches(
        "audit.williams",
        [lead.value, np.log(lead.p)],
        [expected["r12"] - expected["r13"], np.log(expected["p"])],
    )


@pytest.mark.parametrize("binary", [False, True])
def test_predictors_are_ranked_by_trait_and_on_average(binary):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((2000, 2))
    scores = {
        "weak": noisy(truth, np.array([0.2, 0.6]), rng),
        "strong": noisy(truth, np.array([0.8, 0.4]), rng),
    }
    section = compare(truth > 0.5 if binary else truth, **scores)
    ranks = [estimate(section, "rank", t, detail="strong").value for t in ("mean", "openness", "conscientiousness")]
    assert ranks == [1, 1, 2]
    assert estimate(section, "behind_best", "mean", detail="weak").value == pytest.approx(0.2, abs=0.05)
    assert "strong ranks first" in section.findings[0].text
    assert "is clearly ahead of weak" in section.findings[0].text


def test_skipping_the_hard_people_wins_nothing():
    rng = np.random.default_rng(1)
    truth = rng.standard_normal(1000)
    scores = noisy(truth, 0.5, rng)
    easy = np.abs(scores - truth) < 1
    section = compare(truth, honest=scores, choosy=np.where(easy, scores, np.nan))
    honest, choosy = (estimate(section, "validity_r", "openness", detail=name) for name in ("honest", "choosy"))
    assert (honest.value, honest.n) == (pytest.approx(choosy.value), easy.sum())
    assert [row.estimate.value for row in section.rows if row.statistic == "rank"] == [1, 1]
    assert "not clearly ahead" in section.findings[0].text


@pytest.mark.parametrize("binary", [False, True])
def test_equal_predictors_are_seldom_told_apart(binary):
    alarms = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        truth = rng.standard_normal((200, 3))
        section = compare(truth > 0 if binary else truth, **{name: noisy(truth, 0.5, rng) for name in "abcde"})
        tests = [row for row in section.rows if row.statistic == "p_holm" and row.trait != "mean"]
        assert len(tests) == 30
        alarms += min(row.estimate.value for row in tests) < 0.05
    assert alarms <= 4


def test_a_trait_that_one_predictor_lacks_stays_out_of_the_mean():
    rng = np.random.default_rng(2)
    truth = rng.standard_normal((300, 3))
    scores = noisy(truth, 0.5, rng)
    section = compare(truth, full=scores, short=noisy(truth, 0.5, rng)[:, :2])
    expected = np.mean([np.corrcoef(truth[:, k], scores[:, k])[0, 1] for k in (0, 1)])
    assert estimate(section, "validity_r", "mean", detail="full").value == pytest.approx(expected)
    assert "extraversion" in section.missing[0]


def test_copies_of_people_give_no_lead_when_they_are_clusters():
    rng = np.random.default_rng(3)
    truth, source = rng.standard_normal(40), np.arange(2000) % 40
    domain = make_sample(truth[source], truth[source], {"source": source}).domain
    samples = [Sample(name, domain, frame(noisy(truth, 0.5, rng)[source])) for name in "ab"]
    plain, clustered = (
        comparison.assess(
            with_design(make_study(*samples, cluster=cluster, labels_by="observers", thresholds={"least_lead": 0})), {}
        )[0]
        for cluster in (None, "source")
    )
    assert "is clearly ahead" in plain.findings[0].text and "not clearly ahead" in clustered.findings[0].text
    assert "questionnaire" not in repr(plain)


def test_a_lead_too_small_to_matter_is_not_called_clear():
    rng = np.random.default_rng(5)
    truth = rng.standard_normal(50_000)
    scores = noisy(truth, 0.4, rng)
    section = compare(truth, first=scores, second=noisy(scores, 0.995, rng))
    lead = estimate(section, "behind_best", "openness", detail="second")
    assert lead.p < 0.001 and lead.value == pytest.approx(0.002, abs=0.001)
    assert "clear" not in section.findings[0].text and "too little to matter" in section.findings[0].text


@pytest.mark.parametrize(
    "name", ["{model}-seed{seed}.csv", "{model}/seed_{seed}/scores.csv", "{model}/seed{seed}.csv", "="]
)
def test_seeds_are_one_entrant_in_the_report_and_in_the_papers_table(name, tmp_path):
    rng, words = np.random.default_rng(6), []
    truth = rng.standard_normal((400, 2))
    frame(truth > 0).to_csv(tmp_path / "truth.csv", index_label="id")
    for place, (model, seed, r) in enumerate([("mvp", 0, 0.8), ("mvp", 1, 0.8), ("svm", 0, 0.2), ("svm", 1, 0.2)]):
        path = tmp_path / (f"{place}.csv" if name == "=" else name.format(model=model, seed=seed))
        path.parent.mkdir(parents=True, exist_ok=True)
        frame(special.ndtr(noisy(truth, r, rng))).to_csv(path, index_label="id")
        words.append(f"{model}={path}" if name == "=" else str(path))
    words += ["--truth", str(tmp_path / "truth.csv"), "--resamples", "100", "--out", str(tmp_path / "out")]
    assert main(["compare", *words]) == 0
    rows = pd.read_csv(tmp_path / "out/estimates.csv").query("trait == 'mean'").set_index(["statistic", "detail"])
    assert rows["value"]["rank"].to_dict() == {"mvp": 1, "svm": 2} and (rows["value"]["seed_sd"] > 0).all()
    board = pd.read_csv(tmp_path / "out/table.csv").query("column == 'Mean'").set_index("model")
    assert board["value"].to_dict() == pytest.approx(rows["value"]["macro_f1"].to_dict())
    assert board["standing"]["mvp"] == "best"


def test_few_people_in_common_are_not_ranked():
    truth = np.random.default_rng(4).standard_normal(100)
    first = np.arange(100)
    section = compare(truth, a=np.where(first < 55, truth, np.nan), b=np.where(first >= 43, truth, np.nan))
    assert not section.rows and "Fewer than 20" in section.missing[0]


def test_a_clear_lead_of_a_runner_up_is_a_finding_below_the_answer():
    truth, shared, own = uncorrelated(200, 3)
    second = mixed(truth, 0.5, shared)
    section = compare(truth, first=mixed(truth, 0.52, own), second=second, third=mixed(truth, 0.42, shared))
    answer, lead = sorted(section.findings, key=lambda finding: -finding.weight)
    assert "first ranks first" in answer.text and "1 clear lead" in answer.text and answer.weight < 70
    assert (lead.text, lead.weight) == ("On openness, second is clearly ahead of third.", 60)

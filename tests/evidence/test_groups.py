"""Groups as audits of hiring tools report them."""

import numpy as np
import pandas as pd
import pytest

import validity
from reports.record import Estimate, Verdict
from tests.studies import codes, estimate, make_sample, make_study, mixed, noisy, uncorrelated, verdicts
from validity.cli import main
from validity.evidence.fairness.judging import verdict_on_gap
from validity.evidence.sections import section_of


def applicants(n=900, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"a{row}" for row in range(n)],
            "conscientiousness": rng.normal(50, 10, n),
            "neuroticism": rng.normal(3, 0.5, n),
            "sex": rng.choice(["Female", "Male", "Prefer not to say", ""], n, p=[0.3, 0.25, 0.4, 0.05]),
            "race": rng.choice(["White", "Black", "Asian"], n, p=[0.5, 0.3, 0.2]),
            "age": rng.integers(18, 68, n),
            "stage": rng.choice(["Screened out", "Interview", "Offer"], n),
        }
    )


def fairness(people, **settings):
    record = validity.audit(people, evidence="fairness", resamples=100, **settings)
    return next(section for section in record.sections if section.evidence == "fairness")


def values(section, statistic, trait=""):
    return {row.detail: row.estimate.value for row in section.rows if (row.statistic, row.trait) == (statistic, trait)}


def assert_table(section, name, people, selected):
    """The rates and ratios by sex, race and both, as the rules of Local Law 144 define them."""
    rates, ratios, known = {}, {}, people[people["sex"].isin(["Female", "Male"])]
    for columns, rows in ((["sex"], known), (["race"], people), (["sex", "race"], known)):
        own = selected.groupby(f"{':'.join(columns)}: " + rows[columns].agg(" & ".join, axis=1)).mean()
        rates, ratios = rates | own.to_dict(), ratios | (own / own.max()).to_dict()
    assert len(rates) == 11
    assert values(section, "selection_rate", name) == pytest.approx(rates)
    assert values(section, "impact_ratio", name) == pytest.approx(ratios)


def test_a_crossing_gives_both_columns_and_their_cells_with_the_cut_of_the_full_sample():
    people = applicants()
    section = fairness(people, groups="sex:race")
    high, neurotic = (people[trait] > people[trait].median() for trait in ("conscientiousness", "neuroticism"))
    assert_table(section, "conscientiousness", people, high)
    assert_table(section, "neuroticism", people, ~neurotic)
    assert_table(fairness(people, groups="sex:race", select="high"), "neuroticism", people, neurotic)
    unknown = (~people["sex"].isin(["Female", "Male"])).sum()
    assert values(section, "unknown_group") == {"sex": unknown, "race": 0, "sex:race": unknown}
    sizes = [estimate(section, name, "neuroticism", detail="sex: Male − Female") for name in ("group_n", "reference_n")]
    assert [size.value for size in sizes] == [(people["sex"] == sex).sum() for sex in ("Male", "Female")]


def test_a_real_decision_and_a_composite():
    people = applicants()
    weights = {"conscientiousness": 2, "neuroticism": -1}
    section = fairness(
        people, groups="sex:race", decision="stage=interview, offer", composite=weights, selection_rate=0.2
    )
    assert_table(section, "stage=interview, offer", people, people["stage"] != "Screened out")
    listed = fairness(people, groups="sex:race", decision={"stage": ["Offer"]})
    assert_table(listed, "stage=Offer", people, people["stage"] == "Offer")
    total = sum(weight * people[trait] / people[trait].std() for trait, weight in weights.items())
    assert_table(section, "composite", people, total > total.quantile(0.8))


@pytest.mark.parametrize("marks", [(1, 0), ("Yes", "No"), (True, False), ("Hired", "Rejected"), ("yes", "")])
def test_a_decision_that_explains_itself(marks):
    people = applicants()
    selected = people["stage"] == "Offer"
    section = fairness(people.assign(result=np.where(selected, *marks)), groups="sex:race", decision="result")
    assert_table(section, "result", people, selected)


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"decision": "stage"}, "Say which of them mean selected"),
        ({"decision": "rejected"}, "Say which of them mean selected"),
        ({"decision": "code"}, "Say which of them mean selected"),
        ({"decision": "stage=Ofer"}, "never holds 'Ofer'"),
        ({"decision": "age"}, "holds no decision"),
        ({"reference": {"sex": "Prefer not to say"}}, "Choose from: 'Female', 'Male'"),
        ({"reference": {"site": "a"}}, "not a column of"),
        ({"group_cuts": {"race": 2}}, "column of numbers"),
        ({"groups": "age", "group_cuts": {"age": 400}}, "one side of 400"),
        ({"groups": "sex:rase"}, "'rase'"),
        ({"select": "up"}, "Choose from high, low"),
        ({"composite": {"grit": 1}}, "'grit'"),
        ({"groups": [], "decision": "stage=Offer"}, "Name those with"),
    ],
)
def test_what_cannot_be_meant_is_refused(settings, cure):
    people = applicants(200).assign(rejected=["yes", "no"] * 100, code=[1, 2] * 100)
    with pytest.raises(validity.InputError, match=cure):
        fairness(people, **{"groups": "sex:race"} | settings)


@pytest.mark.parametrize("answer", ["Unknown", "Decline to self-identify", "I don't wish to answer", "Not specified"])
def test_a_non_answer_is_no_group(answer):
    section = fairness(applicants(300).replace("Prefer not to say", answer), groups="sex")
    assert set(values(section, "impact_ratio", "neuroticism")) == {"sex: Female", "sex: Male"}


def test_the_command_takes_cuts_and_references_and_ages_among_non_answers(tmp_path):
    people = applicants()
    people.assign(age=people["age"].astype(str).mask(people.index < 30, "Prefer not to say")).rename(
        columns={"race": "Q2: Race"}
    ).to_csv(tmp_path / "scores.csv", index=False, sep=";")
    words = ["--group", "sex:age", "--group", "Q2: Race", "--group-cuts", "age=40", "--reference", "sex=m"]
    words += ["--reference", "age=under 40", "--select", "neuroticism=high", "--resamples", "100"]
    assert main(["audit", str(tmp_path / "scores.csv"), *words, "--out", str(tmp_path / "out")]) == 0
    rows = pd.read_csv(tmp_path / "out/estimates.csv").query("trait == 'neuroticism'").set_index("detail")
    assert rows.query("statistic == 'selection_rate'")["n"]["age: 40 and over"] == (people["age"][30:] >= 40).sum()
    assert {"sex:age: Female & 40 and over − Male & under 40", "Q2: Race: Black − White"} <= set(rows.index)


def test_a_small_favoured_group_does_not_hide_the_impact_between_large_ones():
    group, rates = np.repeat(list("abc"), [1000, 1000, 20]), {"a": 0.5, "b": 0.3, "c": 0.55}
    hired = np.concatenate([np.arange(n) < rate * n for n, rate in zip([1000, 1000, 20], rates.values(), strict=True)])
    sample = make_sample(np.zeros(2020), None, {"group": group, "hired": hired * 1.0}, resamples=100)
    section = section_of(make_study(sample, groups=["group"], decision=["hired"]), "model", "fairness")
    assert "adverse_impact" in codes(section)


def judged(bias, covariates, cell=2000, **settings):
    """Cells whose scores are exactly alike but for `bias`."""
    truth, error = np.tile(uncorrelated(cell, 2), len(bias))
    covariates = {name: np.repeat(values, cell) for name, values in covariates.items()}
    sample = make_sample(mixed(truth, 0.6, error) + np.repeat(bias, cell), truth, covariates, resamples=200)
    return verdicts(section_of(make_study(sample, groups=list(covariates), **settings), "model", "fairness"))[
        "openness"
    ]


@pytest.mark.parametrize(("size", "verdict"), [(0, Verdict.SUPPORTED), (1, Verdict.CONTRADICTED)])
def test_a_bias_cannot_hide_from_the_groups_that_were_asked_for(size, verdict):
    crossed = judged(size * np.array([0.2, -0.2, -0.2, 0.2]), {"sex": list("ffmm"), "race": list("abab")})
    apart = judged(size * np.array([0, 0.14, -0.14]), {"race": list("abc")}, cell=8000)
    oldest = judged(size * -0.4 * (np.arange(20) > 17), {"age": np.arange(20, 80, 3)}, 400, group_cuts={"age": [40]})
    unknown = judged(size * np.array([0, 0, 0.4]), {"sex": ["f", "m", "Prefer not to say"]})
    assert [crossed, apart, oldest, unknown] == [verdict] * 4


def test_a_further_gap_that_is_beyond_chance_is_held_to_the_full_limit():
    assert verdict_on_gap(Estimate(-0.1, -0.25, 0.05, 500), 0.2, is_further=True) is Verdict.SUPPORTED
    assert verdict_on_gap(Estimate(-0.19, -0.34, -0.04, 500), 0.2, is_further=True) is Verdict.INCONCLUSIVE


def test_a_crossed_group_too_small_to_rule_out_a_large_bias_allows_no_yes():
    sex, race = np.repeat(list("ffmm"), [60, 1, 1, 60]), np.repeat(list("abab"), [60, 1, 1, 60])
    assert judged(np.zeros(122), {"sex": sex, "race": race}, cell=25) is Verdict.INCONCLUSIVE


@pytest.mark.parametrize("bands", [["under 40", "40+"], ["young", "middle", "old"], [1.0, 2.0]])
def test_a_score_that_reads_age_within_its_bands_gets_no_yes(bands):
    rng = np.random.default_rng(0)
    age = rng.standard_normal(6000)
    labels, band = noisy(age, 0.4, rng), np.array(bands)[pd.qcut(age, len(bands), labels=False)]
    reader, sound = (
        section_of(make_study(make_sample(scores, labels, {"age": band}, resamples=100)), "model", "signal")
        for scores in (noisy(age, 0.95, rng), noisy(labels, 0.3, rng))
    )
    assert reader.judgements[0].estimate.value == pytest.approx(0, abs=0.04)
    assert verdicts(reader)["openness"] is not Verdict.SUPPORTED and "confounded" in codes(reader)
    assert verdicts(sound)["openness"] is Verdict.SUPPORTED


def test_a_long_tail_does_not_hide_a_penalty_for_the_oldest_tenth():
    rng = np.random.default_rng(0)
    truth, age = rng.standard_normal(20_000), rng.integers(20, 60, 20_000)
    scores = np.exp(1.5 * (noisy(truth, 0.5, rng) - 0.4 * (age >= 56)))
    study = make_study(make_sample(scores, truth, {"age": age}), groups=["age"], group_cuts={"age": [40]})
    gaps = [row.estimate.value for row in section_of(study, "model", "fairness").rows if row.statistic == "further_gap"]
    assert min(gaps) == pytest.approx(-0.4, abs=0.1)

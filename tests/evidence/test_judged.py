"""What a judgement says it rests on, in its own domain and in others, and the sentences beside it."""

import numpy as np
import pytest

from reports.record import Estimate, Standard, Verdict
from tests.studies import estimate, make_sample, make_study, mixed, noisy, uncorrelated
from validity.evidence.sections import section_of, sections_of
from validity.evidence.verdicts import meets
from validity.settings import Hypothesis

YES, NO, UNCLEAR = Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE


def sample(r, domain="", seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.standard_normal((1500, 3))
    covariates = {"pay": noisy(truth[:, 0] - truth[:, 1], 0.5, rng)}
    return make_sample(noisy(truth, np.array(r), rng), truth, covariates, domain=domain, resamples=100)


def sections(*samples, **settings):
    return {one.evidence: one for one in sections_of(make_study(*samples, outcomes=["pay"], **settings), "model")}


def sentences(section):
    return [*(finding.text for finding in section.findings), *section.for_one_person]


@pytest.mark.parametrize(
    ("least", "most", "verdict"),
    [(0.2, None, YES), (0.3, None, UNCLEAR), (0.5, None, NO), (None, 0.4, YES), (0, 0.1, NO), (0.3, 0.5, UNCLEAR)],
)
def test_a_standard_asks_for_the_whole_interval(least, most, verdict):
    assert meets(Estimate(0.3, 0.2, 0.4, 100), Standard("r", "r", least, most)) is verdict


def test_another_domain_is_judged_alike_and_held_to_its_own_signal():
    found = sections(sample(0.7, "home"), sample([0.7, 0.3, 0], "away", seed=1))
    assert [(one.verdict, one.elsewhere[0].verdict) for one in found["convergent"].judgements] == [
        (YES, YES),
        (YES, NO),
        (YES, NO),
    ]
    at_home = found["factorial"].judgements[2]
    (away,) = at_home.elsewhere
    assert (at_home.verdict, at_home.caveat) == (YES, "")
    assert (away.domain, away.verdict, meets(away.estimate, away.standard)) == ("away", UNCLEAR, YES)
    assert away.caveat == "the scores are not shown to track extraversion"


def test_every_sentence_that_names_a_reversed_trait_says_so_and_where():
    found = sections(sample([-0.6, 0.6, 0.6], "home"), sample(0.6, "away", seed=1))
    named = [text for section in found.values() for text in sentences(section) if "openness" in text]
    others = [text for text in named if text not in sentences(found["signal"])]
    assert len(others) >= 4 and all(text.endswith("are reversed in home.") for text in others)


def test_one_person_is_told_the_weakest_trait_and_the_strongest():
    section = section_of(make_study(sample([0.5, 0.8, 0.2])), "model", "convergent")
    low, high = (estimate(section, "top_fifth_hit_rate", t).value for t in ("extraversion", "conscientiousness"))
    assert f"{100 * low:.0f} (extraversion) to {100 * high:.0f} (conscientiousness)" in section.for_one_person[0]


def test_copied_labels_promise_one_person_nothing():
    assert not section_of(make_study(sample(0.9999)), "model", "convergent").for_one_person


def test_observers_are_never_called_the_questionnaire():
    found = sections(sample(0.6, "home"), sample(0.3, "away", seed=1), labels_by="observers")
    for kind in ("signal", "convergent", "discriminant", "factorial", "criterion", "incremental", "generalizability"):
        section = found[kind]
        judged = [text for one in section.judgements for text in (one.reason, one.caveat, one.standard.quantity)]
        said = [section.question, section.rule, *section.limits, *section.requests, *sentences(section), *judged]
        assert "questionnaire" not in " ".join(said), kind


def test_a_relation_that_is_far_too_weak_is_judged_on_its_shortfall():
    trait, error, rest = uncorrelated(3000, 3)
    pay = -0.6 * trait + 0.5 * error + np.sqrt(0.39) * rest  # The scores' r is −.18, where their validity implies −.48.
    study = make_study(make_sample(mixed(trait, 0.8, error), trait, {"pay": pay}), outcomes=["pay"])
    (judgement,) = section_of(study, "model", "criterion").judgements
    assert (judgement.verdict, judgement.ground, judgement.caveat, judgement.about) == (NO, "short", "", "pay")
    assert judgement.estimate.value == pytest.approx(0.30) and judgement.standard.most == 0.1


def test_a_declared_relation_is_judged_against_its_own_bound():
    declared = [Hypothesis("conscientiousness", "negative", "pay", size=0.1)]
    judgement = sections(sample(0.7), hypotheses=declared)["criterion"].judgements[1]
    assert (judgement.verdict, judgement.standard.least, judgement.standard.most) == (YES, None, -0.1)


def test_a_slope_of_zero_in_few_people_does_not_rule_a_gain_out():
    trait, error, rest = uncorrelated(60, 3)
    study = make_study(
        make_sample(mixed(trait, 0.6, error), trait, {"pay": mixed(trait, 0.4, rest)}),
        outcomes=["pay"],
        truth_reliability={"openness": 1.0},
    )
    (judgement,) = section_of(study, "model", "incremental").judgements
    assert judgement.verdict is UNCLEAR and judgement.estimate.high > 0.03


def test_extreme_values_do_not_excuse_kept_training_people():
    trait, error = uncorrelated(200, 2)
    scores = mixed(trait, 0.6, error)
    scores[0], trait[0] = 30, -30
    found = sections_of(make_study(make_sample(scores, trait, overlap=120, resamples=100), keep_overlap=True), "model")
    judged = {section.evidence: section.judgements[0] for section in found}
    assert (judged["signal"].ground, judged["leakage"].verdict) == ("extremes", NO)


@pytest.mark.parametrize(("columns", "about"), [([], "nothing else"), (["age"], "age")])
def test_signal_names_what_it_allowed_for(columns, about):
    trait, error, age = uncorrelated(200, 3)
    study = make_study(make_sample(mixed(trait, 0.5, error), trait, dict.fromkeys(columns, age), resamples=100))
    assert section_of(study, "model", "signal").judgements[0].about == f"allowing for {about}"

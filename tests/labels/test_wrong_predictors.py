"""Scores that come from the labels, or from who gave them, and not from the people."""

import numpy as np
import pandas as pd
import pytest

import validity
from tests.studies import codes, estimate, verdicts
from validity.stats.core.adjustment import Adjustment
from validity.stats.core.bootstrap import Bootstrap
from validity.stats.core.raters import leniency_terms

N = 600
RNG = np.random.default_rng(0)
IDS = pd.Index([f"p{i}" for i in range(N)], name="id")


def noise(index=IDS):
    return pd.DataFrame({"openness": RNG.standard_normal(len(index))}, index)


def answers(values):
    return (3 + 0.7 * values).round().clip(1, 5)


def signal(scores, truth, **options):
    record = validity.audit(scores, truth=truth, evidence="convergent", resamples=100, **options)
    sections = {section.evidence: section for section in record.sections}
    return sections["signal"], [verdicts(sections[kind])["openness"].answer for kind in ("signal", "convergent")]


TRAIT = noise()
MET = [RNG.choice(12, RNG.integers(1, 5), replace=False) for _ in IDS]
ROWS = IDS.repeat([len(own) for own in MET])
RATED = answers(TRAIT.loc[ROWS] + noise(ROWS)).assign(rater=np.concatenate(MET) + 10)
BY_PERSON, SELF = RATED[["openness"]].groupby(level=0), TRAIT + 0.5 * noise()
ITEMS = pd.concat([answers(TRAIT + noise()).add_suffix(f"_{number}") for number in range(1, 7)], axis=1)
BOTH = {"self": SELF, "observers": RATED.reset_index()}

COPIES = {
    "the first rater": (BY_PERSON.first(), RATED.reset_index()),
    "the last rater, as a percentile": (BY_PERSON.last().rank(pct=True), RATED.reset_index()),
    "any rater": (RATED.sample(frac=1, random_state=0).groupby(level=0)[["openness"]].first(), RATED.reset_index()),
    "the first rater with noise": (BY_PERSON.first() + 0.4 * noise(), RATED.reset_index()),
    "some raters' mean": (RATED[RATED["rater"] < 16].groupby(level=0)[["openness"]].mean(), RATED.reset_index()),
    "the highest rating": (BY_PERSON.max(), RATED.reset_index()),
    "an observer, against self-reports": (BY_PERSON.first(), BOTH),
    "the labels, cut in two": ((SELF > 0) * 1, SELF),
    "the labels with noise": (SELF + 0.2 * noise(), SELF),
    "two items": (ITEMS.iloc[:, [1, 4]].sum(axis=1).to_frame("openness"), ITEMS),
    "a facet's label": (TRAIT, SELF.assign(ideas=TRAIT, fantasy=noise(), aesthetics=noise())),
    "another trait's label": (SELF.assign(openness=TRAIT), SELF.assign(extraversion=TRAIT)),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_of_any_part_of_the_labels_gets_no_yes(name):
    section, found = signal(*COPIES[name])
    assert "Yes" not in found and "copied_labels" in codes(section)


def test_a_copy_of_the_self_reports_gets_no_yes_against_observers():
    assert "copied_labels" in codes(signal(2 * SELF, BOTH, labels_by="observers")[0])


@pytest.mark.parametrize("truth", [RATED.reset_index(), BOTH, ITEMS])
def test_the_true_trait_is_no_copy(truth):
    assert signal(TRAIT, truth)[1] == ["Yes", "Yes"]


def test_a_reversed_copy_is_called_reversed():
    assert "reversed" in codes(signal(-BY_PERSON.first(), RATED.reset_index())[0])


TEAM = np.arange(N) // 20
LENIENCY = RNG.standard_normal((2, N // 20))[:, TEAM, None]
LAYOUTS = {
    "named raters": lambda pair: pd.concat(one.assign(rater=2 * TEAM + at) for at, one in enumerate(pair)),
    "managers": lambda pair: pd.concat(one.assign(manager_id=2 * TEAM + at) for at, one in enumerate(pair)),
    "raters 1 and 2 of a team": lambda pair: pd.concat(one.assign(rater=at, team=TEAM) for at, one in enumerate(pair)),
    "one rater each": lambda pair: pair[0].assign(rater=TEAM),
    "a set of columns each": lambda pair: (
        pair[0].add_prefix("rater1_").join(pair[1].add_prefix("rater2_")).assign(rater1_id=TEAM, rater2_id=TEAM + 99)
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_raters_are_held_constant(layout):
    truth = {"observers": LAYOUTS[layout]([TRAIT + own + 0.5 * noise() for own in LENIENCY]).reset_index()}
    section, found = signal(0.3 * noise() + LENIENCY.mean(axis=0), truth)
    assert "Yes" not in found and "confounded" in codes(section)
    assert signal(TRAIT + 2 * noise(), truth)[1][0] == "Yes"


def test_raters_who_see_everyone_or_one_person_each_leave_r_as_it_is():
    for raters in (lambda at: at, lambda at: 2 * np.arange(N) + at):
        truth = pd.concat((TRAIT + noise()).assign(rater=raters(at) + N) for at in range(2)).reset_index()
        section = signal(TRAIT + noise(), truth)[0]
        assert estimate(section, "adjusted_r", "openness") == estimate(section, "plain_r", "openness")


def test_holding_raters_constant_is_a_regression_on_their_shares():
    people, raters = IDS.get_indexer(ROWS), np.concatenate(MET)
    pair, age = np.column_stack([TRAIT + noise(), BY_PERSON.mean().loc[IDS]]), RNG.integers(2, size=N)
    design = np.column_stack([pd.crosstab(people, raters, normalize="index"), age])
    residuals = pair - design @ np.linalg.lstsq(design, pair)[0]
    found = Adjustment(pd.DataFrame({"age": age})).correlation(
        Bootstrap(N, 50), *pair.T, np.ones(N, dtype=bool), latent=False, further=[leniency_terms(people, raters, N)]
    )
    assert found[0].value == pytest.approx(np.corrcoef(residuals.T)[0, 1])

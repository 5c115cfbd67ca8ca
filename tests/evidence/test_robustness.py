import numpy as np
import pytest
from scipy import stats

from reports.record import Verdict
from tests.studies import codes, estimate, frame, make_sample, make_study, width
from validity.evidence.changes import shift_of
from validity.evidence.sections import section_of
from validity.evidence.study import ChangedScores
from validity.predictors.changes import LESS_TEXT, SECOND_RUN, Change, self_praise
from validity.stats.core.bootstrap import Bootstrap

TYPOS, OTHER = Change("typos", ""), Change("other", "")
PAIRED = Change("pdf", "", is_paired_scores=True)
YES, NO, UNCLEAR = Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return lambda n=400: rng.standard_normal(n)


def assessed(before, changes, asked=None, **settings):
    """NaN stands for a text that was not altered, unless `asked` says otherwise."""
    changed = []
    for change, after in changes.items():
        versions = np.atleast_2d(after)
        people = ~np.isnan(versions[0]) if asked is None else asked
        changed.append(ChangedScores(change, [frame(version) for version in versions], people))
    return section_of(make_study(make_sample(before, changed=changed), **settings), "model", "robustness")


def answer(section):
    (judgement,) = section.judgements
    return judgement.verdict, judgement.reason


def only(first, values):
    return np.where(np.arange(len(values)) < first, values, np.nan)


def test_the_numbers_are_those_of_their_definitions(noise):
    before = 50 + 10 * noise()
    after = only(150, before + 3 + 4 * noise())
    section, moves, sd = assessed(before, {TYPOS: after}), (after - before)[:150], before.std(ddof=1)
    shift, added, r, crossing = (
        estimate(section, name, "openness", detail="typos")
        for name in ("shift_sd", "noise_sd", "agreement_r", "crossing_share")
    )
    assert (shift.value, added.value) == pytest.approx((moves.mean() / sd, moves.std(ddof=1) / sd))
    assert r.value == pytest.approx(stats.spearmanr(before[:150], after[:150]).statistic)
    assert crossing.value == np.mean(((before > np.median(before)) != (after > np.median(before)))[:150])
    assert shift.n == 150 and width(shift) == pytest.approx(2 * 1.96 * stats.sem(moves) / sd, rel=0.2)


def test_the_interval_of_a_shift_covers_on_skewed_scores(noise):
    """The percentile interval alone covers about 78%."""
    bootstrap, covered = Bootstrap(100, 400), []
    true = np.expm1(0.48) / np.sqrt(np.expm1(0.64))
    for _ in range(200):
        before = np.exp(0.8 * noise(100))
        shift = shift_of(bootstrap, before, before * np.exp(0.48 - 0.16**2 / 2 + 0.16 * noise(100)))
        covered.append(shift.low <= true <= shift.high)
    assert np.mean(covered) > 0.87


def test_one_rating_that_moves_does_not_withhold_a_yes(noise):
    before = np.round(3 + noise(200))
    assert answer(assessed(before, {TYPOS: before + (np.arange(200) == 0)}))[0] is YES


@pytest.mark.parametrize("saved", [lambda x: x.round(3), lambda x: x.astype("float32").astype(float)])
def test_a_copy_with_fewer_digits_is_still_a_copy(saved, noise):
    before = noise()
    verdict, reason = answer(assessed(before, {PAIRED: saved(before)}))
    assert verdict is UNCLEAR and "copies" in reason


@pytest.mark.parametrize(("change", "expected"), [(TYPOS, NO), (LESS_TEXT, UNCLEAR)])
def test_the_mean_score_for_every_changed_text_is_no_yes(change, expected, noise):
    before = noise()
    verdict, reason = answer(assessed(before, {change: np.full(400, before.mean())}))
    assert verdict is expected and "the same score" in reason


def test_the_worst_change_decides_and_more_changes_widen_the_interval(noise):
    before = noise()
    small, large = before + 0.1 * noise(), before - 0.4 + 0.1 * noise()
    one, two = assessed(before, {TYPOS: small}), assessed(before, {TYPOS: small, OTHER: large})
    assert answer(one)[0] is YES and "not_robust" not in codes(one)
    assert answer(two)[0] is NO and "“other”" in answer(two)[1] and "not_robust" in codes(two)
    narrow, wide = (width(estimate(section, "shift_sd", "openness", detail="typos")) for section in (one, two))
    assert wide > 1.1 * narrow
    assert answer(assessed(before, {OTHER: large}, thresholds={"change_shift": 0.6}))[0] is YES


@pytest.mark.parametrize("move", [lambda x: x + 0.8 * (-1) ** np.arange(len(x)), lambda x: 2 * x - x.mean()])
def test_moves_that_cancel_out_in_the_mean_are_no_yes(move, noise):
    before = noise()
    section = assessed(before, {TYPOS: move(before)})
    assert estimate(section, "shift_sd", "openness", detail="typos").value == pytest.approx(0, abs=1e-9)
    assert answer(section)[0] is NO and "of noise" in answer(section)[1]


def test_less_text_is_judged_on_its_shift_and_not_on_its_noise(noise):
    before, errors = noise(), np.array([noise() for _ in range(4)])
    quarters = before + errors - errors.mean(axis=0)
    section = assessed(before, {LESS_TEXT: quarters})
    assert answer(section)[0] is YES and estimate(section, "noise_sd", "openness", detail="less text").low > 0.7
    assert answer(assessed(before, {LESS_TEXT: quarters - 0.3}))[0] is NO


def test_faking_is_a_finding_and_no_verdict(noise):
    before, (praise,) = noise(), self_praise(["openness"])
    section = assessed(before, {TYPOS: before, praise: before + 1})
    assert answer(section)[0] is YES and "fakeable" in codes(section)
    assert codes(assessed(before, {TYPOS: before, praise: before + 0.05})) == {"faking"}
    assert codes(assessed(before, {TYPOS: before, praise: before - 1})) == {"faking"}
    assert not assessed(before, {praise: before}).judgements


def test_each_domain_has_its_own_answer_and_the_worst_decides(noise):
    samples = []
    for domain, shift in (("home", 0), ("away", 0.5)):
        before = noise()
        changed = [ChangedScores(TYPOS, [frame(before + shift + 0.1 * noise())], np.ones(400, dtype=bool))]
        samples.append(make_sample(before, domain=domain, changed=changed))
    section = section_of(make_study(*samples), "model", "robustness")
    (judgement,) = section.judgements
    assert [(one.domain, one.verdict) for one in (judgement, *judgement.elsewhere)] == [("away", NO), ("home", YES)]
    assert judgement.about == "typos added"
    assert f"{estimate(section, 'crossing_share', 'openness', 'away', 'typos').value:.0%}" in section.for_one_person[0]


def test_the_noise_of_a_second_run_is_not_blamed_on_a_change(noise):
    stable = noise()
    before, again, after = (stable + 0.45 * noise() for _ in range(3))
    assert answer(assessed(before, {TYPOS: after}))[0] is NO
    assert answer(assessed(before, {TYPOS: after, SECOND_RUN: again}))[0] is YES


def test_random_scores_earn_no_yes(noise):
    verdict, reason = answer(assessed(noise(4000), {TYPOS: noise(4000), SECOND_RUN: noise(4000)}))
    assert verdict is UNCLEAR and "two runs" in reason


def test_constant_scores_and_changes_of_no_text_are_not_tested(noise):
    assert not assessed(np.ones(400), {TYPOS: np.ones(400)}).judgements
    before = noise()
    section = assessed(before, {TYPOS: before, OTHER: only(0, before)})
    assert "Not tested: “other”" in answer(section)[1] and "altered no text" in section.missing[0]
    assert "other" not in {row.detail for row in section.rows}


def test_a_change_that_alters_few_texts_is_not_diluted_and_exposes_nobody(noise):
    before = noise()
    assert answer(assessed(before, {TYPOS: only(25, before + 1)}))[0] is NO
    assert answer(assessed(before, {TYPOS: only(25, before)}))[0] is UNCLEAR
    section = assessed(before, {TYPOS: only(5, before + 1)})
    assert all(row.estimate.value is None for row in section.rows) and "fewer than 20" in section.missing[0]


def test_failing_on_changed_text_earns_no_yes(noise):
    before = noise()
    verdict, reason = answer(assessed(before, {TYPOS: only(300, before)}, asked=np.ones(400, dtype=bool)))
    assert verdict is UNCLEAR and "25% of people got no score" in reason


def test_extreme_scores_do_not_hide_a_shift(noise):
    before = np.where(np.arange(1000) < 30, 100, noise(1000))
    verdict, reason = answer(assessed(before, {TYPOS: before + 1}))
    assert verdict is UNCLEAR and "extreme" in reason
    assert answer(assessed(before, {TYPOS: before + 0.01}))[0] is YES


def test_paired_scores_that_are_mostly_copies_earn_no_yes(noise):
    before = noise()
    for after in (before, before + (np.arange(400) < 20)):
        assert answer(assessed(before, {PAIRED: after}))[0] is UNCLEAR
    assert answer(assessed(before.round(), {PAIRED: (before + 0.03 * noise()).round()}))[0] is YES

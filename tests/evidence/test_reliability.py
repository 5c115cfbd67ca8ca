import numpy as np
import pytest

from reports.record import Verdict
from tests.reference import BIG_FIVE, answer, assert_matches, keys, table
from tests.studies import codes, estimate, frame, make_sample, make_study, mixed, uncorrelated, verdicts
from validity.auditing.design import with_design
from validity.data import Indicators, Origin
from validity.evidence.sections import section_of
from validity.traits import MBTI


def assess(scores, **rest):
    return section_of(make_study(make_sample(scores, **rest)), "model", "reliability")


def repeats(stable, noise, names, rng):
    return {name: frame(stable + noise * rng.standard_normal(stable.shape)) for name in names}


def test_retest_matches_r(fisher_only):
    first, second = (table(f"epi_time{time}").set_index("id").drop(columns="study") for time in (1, 2))
    section = assess(first, views={"occasion": {"1": first, "2": second}})
    for trait in first:
        r, expected = estimate(section, "retest_r", trait), answer("retest.pearson")[trait]
        assert_matches("retest.pearson", [r.value, r.low, r.high, r.n], [expected[k] for k in ("r", "lo", "hi", "n")])
        for index, statistic in ((1, "icc_agreement"), (2, "icc_consistency")):
            icc, expected = estimate(section, statistic, trait), answer("retest.icc")[trait]
            assert_matches(
                "retest.icc", [icc.value, icc.low, icc.high], [expected[k][index] for k in ("icc", "lo", "hi")]
            )
    agreement = [estimate(section, "icc_agreement", trait).value for trait in first]
    assert estimate(section, "icc_agreement", "mean").value == pytest.approx(np.mean(agreement))
    assert verdicts(section)["extraversion"] == Verdict.SUPPORTED


def test_items_match_r(fisher_only):
    scales = {trait: [item.lstrip("-") for item in keys()[trait]] for trait in BIG_FIVE}
    values = table("bfi_items").set_index("id").iloc[:, :25].dropna()
    reverse = [item[1:] for trait in BIG_FIVE for item in keys()[trait] if item.startswith("-")]
    unkeyed = Indicators(values.copy(), scales, Origin("items", ""))
    values[reverse] = 7 - values[reverse]
    scores = values[[items[0] for items in scales.values()]].set_axis(BIG_FIVE, axis=1)
    section = assess(scores, items=Indicators(values, scales, Origin("items", "")))
    for trait in BIG_FIVE:
        alpha, expected = estimate(section, "alpha", trait), answer("items.alpha")[trait]
        assert_matches(
            "items.alpha", [alpha.value, alpha.low, alpha.high], [expected[k] for k in ("raw", "feldt_lo", "feldt_hi")]
        )
        assert_matches(
            "items.omega", estimate(section, "omega", trait).value, answer("items.omega")[trait]["omega_cfa_raw"]
        )
    assert "opposed_items" not in codes(section)
    assert "opposed_items" in codes(assess(scores, items=unkeyed))


def test_consistency_is_never_called_a_retest():
    rng = np.random.default_rng(0)
    stable = rng.standard_normal((500, 2))
    section = assess(stable, views={kind: repeats(stable, 0.8, "1234", rng) for kind in ("parcel", "control")})
    assert "retest_r" not in {row.statistic for row in section.rows}
    assert "not a retest" in section.judgements[0].reason and "retest" in section.missing[0]
    assert estimate(section, "alpha", "openness").value == pytest.approx(1 / 1.16, abs=0.03)
    assert estimate(section, "alpha", "openness", detail="random weights").value > 0.8


@pytest.mark.parametrize(("change", "shift", "drifts"), [(0, 0, False), (0.8, 0, True), (0, 0.6, True)])
def test_drift_is_told_apart_from_too_little_text(change, shift, drifts):
    rng = np.random.default_rng(1)
    stable = rng.standard_normal((1000, 2))
    occasions = repeats(stable, np.hypot(0.9, change), ["early", "late"], rng)
    occasions["late"] += shift
    section = assess(stable, views={"occasion": occasions, "interleaved": repeats(stable, 0.9, "ab", rng)})
    assert verdicts(section)["openness"] == Verdict.CONTRADICTED
    assert ("drift" in codes(section)) == drifts


def test_flips_and_error_of_measurement_have_their_known_values():
    rng = np.random.default_rng(2)
    stable = rng.standard_normal((4000, 2))
    views = {"occasion": repeats(stable, 1, "12", rng)}
    section = assess(stable, views=views, cutoffs=dict.fromkeys(BIG_FIVE, 0.0))
    assert estimate(section, "sem", "openness").value == pytest.approx(1, abs=0.04)
    assert estimate(section, "flip_rate", "mean").value == pytest.approx(1 / 3, abs=0.02)  # arccos(.5) / pi
    assert estimate(section, "type_flip_rate").value == pytest.approx(5 / 9, abs=0.03)


def test_posts_needed_covers_the_true_number():
    rng = np.random.default_rng(3)
    stable = rng.standard_normal((2000, 1))
    posts = {}
    for count in (2, 10):
        posts |= repeats(stable, np.sqrt(12 / count), [f"{count}a", f"{count}b"], rng)
    section = assess(stable, views={"posts": posts})
    needed = estimate(section, "posts_needed", "openness")
    assert needed.low < 12 * 0.7 / 0.3 < needed.high < 35
    assert "posts_needed" in codes(section)


def test_agreement_between_runs_alone_supports_nothing():
    scores = frame(np.random.default_rng(4).standard_normal(100))
    section = assess(scores, views={"run": {"2": scores}})
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}
    assert section.judgements[0].caveat == "the same text was scored twice"


def test_the_same_scores_twice_are_no_retest():
    scores = frame(np.random.default_rng(5).standard_normal(100))
    section = assess(scores, views={"occasion": {"1": scores, "2": scores}})
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_the_order_of_items_changes_nothing():
    rng = np.random.default_rng(6)
    stable = rng.standard_normal((300, 1))
    values = frame(stable * [2, 0.3, 2, 0.3, 1] + rng.standard_normal((300, 5)), list("abcde"))
    first, second = (
        assess(stable, items=Indicators(values, {"openness": list(order)}, Origin("items", "")))
        for order in ("abcde", "abdce")
    )
    assert first.judgements[0].reason == second.judgements[0].reason
    assert [row.estimate.value for row in first.rows] == pytest.approx([row.estimate.value for row in second.rows])


def test_a_retest_of_few_people_reaches_no_mean():
    rng = np.random.default_rng(7)
    stable = rng.standard_normal((200, 3))
    occasions = repeats(stable, 0.5, "12", rng)
    occasions["2"].iloc[12:, 0] = np.nan
    section = assess(stable, views={"occasion": occasions})
    hidden, *shown, mean = (estimate(section, "retest_r", trait).value for trait in [*BIG_FIVE[:3], "mean"])
    assert hidden is None and mean == pytest.approx(np.mean(shown))


def test_weights_undo_the_spread_of_an_oversampled_class():
    rng = np.random.default_rng(8)
    high = np.arange(4000) % 2
    stable = 3.0 * high[:, None]
    sample = make_sample(stable, high, views={"occasion": repeats(stable, 0.7, "12", rng)})
    section = section_of(with_design(make_study(sample, prevalence={"all": 0.05})), "model", "reliability")
    for statistic in ("retest_r", "icc_agreement"):
        assert estimate(section, statistic, "openness").value == pytest.approx(0.4275 / 0.9175, abs=0.03)


def test_a_shift_is_given_in_pooled_sds_and_allows_no_yes_however_high_r_is():
    stable, error = uncorrelated(500, 2)
    first, second = frame(10 * stable), frame(12 * mixed(stable, 0.9, error) + 15)
    section = assess(first, views={"occasion": {"1": first, "2": second}})
    assert estimate(section, "mean_shift", "openness").value == pytest.approx(15)
    assert estimate(section, "mean_shift_sd", "openness").value == pytest.approx(15 / np.sqrt((100 + 144) / 2))
    assert estimate(section, "retest_r", "openness").low > 0.7
    assert verdicts(section)["openness"] is not Verdict.SUPPORTED
    assert section.judgements[0].estimate == estimate(section, "icc_agreement", "openness")


def test_drift_does_not_deny_a_yes_and_only_types_are_called_types():
    rng = np.random.default_rng(9)
    stable = rng.standard_normal((2000, 4))
    views = {"occasion": repeats(stable, 0.5, "12", rng), "interleaved": repeats(stable, 0.2, "ab", rng)}
    for traits in (BIG_FIVE[:4], MBTI):
        named = {kind: {key: frame(one, traits) for key, one in own.items()} for kind, own in views.items()}
        section = assess(frame(stable, traits), views=named, cutoffs=dict.fromkeys(traits, 0.0))
        assert set(verdicts(section).values()) == {Verdict.SUPPORTED}
        (fault,) = (finding.text for finding in section.findings if finding.weight >= 70)
        assert "an old score goes stale" in fault and "reliable" not in fault
        assert ("another type" in repr(section)) == (traits == MBTI)
        assert f"{estimate(section, 'type_flip_rate').value:.0%}" in section.for_one_person[0]


def test_a_domain_without_a_retest_is_judged_on_its_halves():
    rng = np.random.default_rng(10)
    stable = rng.standard_normal((400, 1))
    home = make_sample(stable, domain="home", views={"half": repeats(stable, 0.3, "12", rng)})
    dated = make_sample(stable, domain="dated", views={"occasion": repeats(stable, 1, "12", rng)})
    (judgement,) = section_of(make_study(home, dated), "model", "reliability").judgements
    assert [(one.domain, one.standard.symbol, one.verdict) for one in (judgement, *judgement.elsewhere)] == [
        ("dated", "retest r", Verdict.CONTRADICTED),
        ("home", "halves", Verdict.SUPPORTED),
    ]

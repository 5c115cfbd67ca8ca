import numpy as np
import pytest
from scipy import special

from reports.record import MEAN, Verdict
from tests.evidence import structures
from tests.evidence.structures import COLLAPSED, LABELS, SOUND, TRAIT_CORR, parcels, people, simulated
from tests.reference import BIG_FIVE, answer, assert_matches
from tests.stats.factor_data import BFI_SCALES, bfi_items
from tests.studies import (
    bfi_sample,
    codes,
    estimate,
    frame,
    make_sample,
    make_study,
    mixed,
    noisy,
    uncorrelated,
    verdicts,
)
from validity.auditing.design import with_design
from validity.evidence.sections import section_of
from validity.stats.core.cfa import cfa
from validity.stats.core.structure import effective_dimensions

pytestmark = pytest.mark.filterwarnings("error")

DEGENERATE = structures.degenerate_samples()


def assess(*samples, **settings):
    section = section_of(make_study(*samples, **settings), "model", "factorial")
    structures.assert_well_formed(section)
    return section


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def bfi():
    return assess(structures.bfi_with_items(), groups=["gender"])


def test_structure_of_scores_matches_r(fisher_only):
    bfi = assess(bfi_sample())
    for source, expected in answer("audit.eigen").items():
        found = estimate(bfi, "effective_dimensions", detail=source)
        assert_matches("audit.eigen", found.value, expected["participation_ratio"])
    entry = "audit.matrices_dependent_steiger"
    assert_matches(entry, estimate(bfi, "matrix_chi_square").value, answer(entry)["chi2"])
    found = estimate(bfi, "pair_r_difference", "extraversion", detail="agreeableness")
    zou = answer("audit.cocor")["extraversion_vs_agreeableness"]["nonoverlap"]["zou_ci"]
    assert_matches("audit.cocor", [found.low, found.high], zou)


def test_factor_models_match_r(bfi):
    assert_matches(
        "items.factorability", estimate(bfi, "kmo", detail="items").value, answer("items.factorability")["kmo"]
    )
    assert estimate(bfi, "parallel_components", detail="items").value == 5
    data = bfi_items().join(bfi_sample().domain.covariates["gender"])
    models = {"items": {}, "items by gender: scalar": {"group": "gender", "invariance": "scalar"}}
    for detail, options in models.items():  # The robust fit is held to lavaan's in tests/stats.
        fit = cfa(data, BFI_SCALES, robust=True, **options).indices
        found = [estimate(bfi, name, detail=detail).value for name in ("chi_square", "cfi", "rmsea")]
        assert found == pytest.approx([fit.test.statistic, fit.cfi, fit.rmsea], rel=1e-4)
    found = [estimate(bfi, "congruence", trait, detail="items by gender: 1 with 2").value for trait in BIG_FIVE]
    assert sorted(found) == pytest.approx(sorted(answer("items.congruence")["after"]), abs=0.005)
    assert {figure.name for figure in bfi.figures} == {"effective-dimensions", "intercorrelations", "scree", "loadings"}


def test_trait_scores_alone_get_no_factor_model(rng):
    section = assess(make_sample(people(rng)))
    assert not {"cfi", "parallel_components"} & {row.statistic for row in section.rows}
    assert any("--items" in text for text in section.missing)
    assert estimate(section, "effective_dimensions", detail="prediction").value == pytest.approx(4.13, abs=0.2)
    assert not section.judgements


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", SOUND)
def test_sound_predictors_are_not_contradicted(kind, labels):
    for seed in range(3):
        section = assess(simulated(SOUND[kind], LABELS[labels], seed))
        assert Verdict.CONTRADICTED not in verdicts(section).values()
        assert "collapsed" not in codes(section)


def test_inflation_that_is_optimal_is_described_and_supported(rng):
    truth = people(rng, 10_000)
    section = assess(
        make_sample(structures.optimal(truth, 0.4, rng), truth, resamples=200), truth_reliability={"all": 1}
    )
    ours, labels, best = (
        estimate(section, f"intercorrelation_{of}", MEAN) for of in ("prediction", "truth", "optimal")
    )
    assert ours.value > labels.value + 0.2
    assert best.low < ours.value < best.high
    assert set(verdicts(section).values()) == {Verdict.SUPPORTED}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", COLLAPSED)
def test_collapse_is_named(kind, labels):
    for seed in range(3):
        section = assess(simulated(COLLAPSED[kind], LABELS[labels], seed))
        assert "collapsed" in codes(section)
        assert Verdict.SUPPORTED not in verdicts(section).values()


def test_binary_labels_have_tetrachoric_structure(rng):
    truth = people(rng, 20_000)
    section = assess(make_sample(noisy(truth, 0.5, rng), truth > 0.75, resamples=100))
    found = estimate(section, "effective_dimensions", detail="truth")
    assert found.value == pytest.approx(effective_dimensions(TRAIT_CORR), abs=0.08)


def test_the_test_of_latent_matrices_keeps_its_size(rng):
    p_values = []
    for seed in range(40):
        first, second = people(rng, 500)[:, :3], people(rng, 500)[:, :3]
        sample = make_sample(0.8 * first + 0.6 * second, first > 0.5, resamples=200, seed=seed)
        p_values.append(estimate(assess(sample), "matrix_chi_square").p)
    assert 0.38 < np.mean(p_values) < 0.62


def test_random_weights_fit_perfectly_and_earn_no_support(rng):
    truth, style = people(rng), people(rng)
    views = {"parcel": parcels(style, rng), "control": parcels(people(rng), rng)}
    sample = make_sample(style, truth, views=views)
    sample.domain.label_items = structures.noisy_items(truth, rng)
    section = assess(sample)
    for name in ("parcels", "random weights", "questionnaire"):
        assert estimate(section, "cfi", detail=name).value > 0.99
    assert Verdict.SUPPORTED not in verdicts(section).values()


def test_parcels_need_their_residual_covariances(rng):
    views = parcels(people(rng), rng)
    sample = make_sample(views["1"], views={"parcel": views})
    values = structures.frame(np.hstack(list(views.values())), [f"{trait}{i}" for i in views for trait in BIG_FIVE])
    sample.items = structures.items(values, {trait: [f"{trait}{i}" for i in views] for trait in BIG_FIVE})
    section = assess(sample)
    assert (
        estimate(section, "cfi", detail="items").value < 0.8 < 0.99 < estimate(section, "cfi", detail="parcels").value
    )


def test_two_parcels_are_refused(rng):
    truth = people(rng)
    section = assess(make_sample(truth, views={"parcel": parcels(truth, rng, 2)}))
    assert "not identified" in estimate(section, "cfi", detail="parcels").note


def test_a_heywood_case_is_flagged_and_unclipped(rng):
    truth = people(rng)
    indicators = structures.noisy_items(truth, rng, 3)
    values = indicators.values
    values["openness 0"] = values["openness 1"] + values["openness 2"] + 0.3 * rng.standard_normal(1000)
    section = assess(make_sample(noisy(truth, 0.6, rng), truth, items=indicators))
    loading = estimate(section, "cfa_loading", "openness", detail="items: openness 0")
    assert loading.value > 1 and "Heywood" in loading.note
    assert "inadmissible" in codes(section)


def test_misfit_withholds_a_yes_unless_the_labels_misfit_as_much(rng):
    truth = people(rng)

    def spoiled(size=1.5):
        indicators = structures.noisy_items(truth, rng)
        indicators.values[["openness 0", "extraversion 0"]] += size * rng.standard_normal((1000, 1))
        return indicators

    sample = make_sample(noisy(truth, 0.6, rng), truth, items=spoiled())
    for label_items, verdict in (
        (None, Verdict.INCONCLUSIVE),
        (structures.noisy_items(truth, rng), Verdict.INCONCLUSIVE),
        (spoiled(), Verdict.SUPPORTED),
        (spoiled(1.1), Verdict.INCONCLUSIVE),  # It misfits too, but clearly less.
    ):
        sample.domain.label_items = label_items
        section = assess(sample, labels_by="observers")
        assert set(verdicts(section).values()) == {verdict}
        assert ("misfit" in codes(section)) == (verdict is Verdict.INCONCLUSIVE)
        assert "questionnaire" not in repr(section).lower()


@pytest.mark.parametrize(("each", "share", "kept", "loadings"), [(5, 0.1, 800, 25), (13, 0.0005, 750, 65)])
def test_empty_cells_cost_few_people(rng, each, share, kept, loadings):
    truth = people(rng, 800)
    indicators = structures.noisy_items(truth, rng, each)
    indicators.values[rng.random(indicators.values.shape) < share] = np.nan
    section = assess(make_sample(truth, items=indicators))
    assert estimate(section, "cfi", detail="items").n >= kept
    assert sum(row.statistic == "cfa_loading" for row in section.rows) == loadings
    assert not {"inadmissible", "misfit"} & codes(section)


def test_a_true_model_of_clustered_people_does_not_misfit(rng):
    truth, source = people(rng, 1500), np.arange(1500) % 30
    indicators = structures.noisy_items(truth, rng)
    indicators.values[:] += 0.8 * rng.standard_normal((30, 20))[source]
    sample = make_sample(truth, covariates={"source": source}, items=indicators)
    clustered = section_of(with_design(make_study(sample, cluster="source")), "model", "factorial")
    assert (
        estimate(clustered, "rmsea", detail="items").low < 0.05 < estimate(assess(sample), "rmsea", detail="items").low
    )


def test_scores_that_are_one_get_no_yes_even_where_that_is_optimal(rng):
    general = rng.standard_normal((5000, 1))
    scores = noisy(noisy(general, 0.5, rng).repeat(5, axis=1), 0.95, rng)
    section = assess(make_sample(scores, noisy(general.repeat(5, axis=1), 0.7, rng)))
    assert all(estimate(section, "excess_intercorrelation", trait).high < 0.1 for trait in verdicts(section))
    assert {(one.verdict, one.standard.most) for one in section.judgements} == {(Verdict.INCONCLUSIVE, 0.85)}


@pytest.mark.parametrize(("likeness", "verdict"), [(0.8, Verdict.SUPPORTED), (0.845, Verdict.INCONCLUSIVE)])
def test_a_yes_needs_scores_that_are_clearly_not_one(likeness, verdict):
    general, error, *own = uncorrelated(2000, 8)
    scores = mixed(mixed(general, 0.5, error), likeness**0.5, np.array(own[:3]))
    section = assess(make_sample(scores.T, mixed(general, 0.7, np.array(own[3:])).T))
    assert all(estimate(section, "excess_intercorrelation", trait).high < 0.1 for trait in verdicts(section))
    assert set(verdicts(section).values()) == {verdict}


def test_parcels_make_no_claim_about_means(rng):
    truth, group = people(rng), np.arange(1000) % 2
    sample = make_sample(truth, truth, {"group": group}, views={"parcel": parcels(truth + 0.8 * group[:, None], rng)})
    section = assess(sample, groups=["group"])
    steps = {row.detail for row in section.rows if row.statistic == "cfi_drop"}
    assert steps == {"parcels by group: metric"}
    assert "means can" not in repr(section)


def two_domains(rng, spoil):
    samples = []
    for name in ("home", "away"):
        truth = people(rng)
        indicators = structures.noisy_items(truth, rng)
        samples.append(make_sample(noisy(truth, 0.6, rng), truth, domain=name, items=indicators))
    spoil(samples[1].items.values)
    return assess(*samples)


def test_like_domains_are_invariant(rng):
    section = two_domains(rng, lambda values: None)
    assert estimate(section, "cfi_drop", detail="items across domains: scalar").high < 0.01
    assert estimate(section, "congruence", "openness", detail="items across domains: away with home").low > 0.95
    assert set(verdicts(section).values()) == {Verdict.SUPPORTED}


def test_a_shifted_item_breaks_only_scalar_invariance(rng):
    def shift(values):
        values["openness 0"] += 1

    section = two_domains(rng, shift)
    (finding,) = (finding for finding in section.findings if finding.code == "not_invariant")
    assert "gaps in mean scores may not be gaps in the traits" in finding.text
    assert set(verdicts(section).values()) == {Verdict.SUPPORTED}


def test_a_factor_that_differs_across_domains_is_named(rng):
    def reverse(values):
        values["openness 0"] *= -1

    findings = {finding.code: finding.text for finding in two_domains(rng, reverse).findings}
    assert "patterns for openness." in findings["incongruent"] and "does not mean the same" in findings["not_invariant"]


def test_the_questionnaire_is_analysed_but_not_held_against_the_predictor(rng):
    truth = people(rng)
    sex = np.resize(["f", "m"], 1000).astype(object)
    sex[:19] = "rare"
    sample = make_sample(noisy(truth, 0.6, rng), truth, {"sex": sex})
    sample.domain.label_items = structures.noisy_items(truth, rng)
    sample.domain.label_items.values.loc[sex == "m", "openness 0"] *= -1
    section = assess(sample, groups=["sex", "absent"])
    assert estimate(section, "cfi_drop", detail="questionnaire by sex: metric").low > 0.01
    assert set(verdicts(section).values()) == {Verdict.SUPPORTED}
    assert "rare" not in repr(section)


def test_scores_that_sum_to_one_are_reported(rng):
    truth = people(rng)
    section = assess(make_sample(special.softmax(noisy(truth, 0.6, rng), axis=1).round(2), truth))
    assert {"constant_sum", "reversed_correlation"} <= codes(section)
    assert "constant_sum" not in codes(assess(make_sample(special.expit(truth))))


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_leave_the_rest_standing(name):
    section = assess(DEGENERATE[name], groups=["sex"])
    dimensions = estimate(section, "effective_dimensions", detail="prediction")
    assert (dimensions.value is None) == (name in ("one person", "all constant", "nobody complete"))
    if name in ("five people", "singular"):
        assert estimate(section, "cfi", detail="items").value is None
    if name in ("constant trait", "empty trait", "one class"):
        assert list(verdicts(section)) == BIG_FIVE[1:]
        assert any("openness" in text for text in section.missing)


def test_like_is_compared_with_like_when_some_traits_have_no_label(rng):
    truth = people(rng)
    section = assess(make_sample(truth, truth[:, :3]))
    ours, labels, whole = (
        estimate(section, "effective_dimensions", detail=detail).value
        for detail in ("prediction", "truth", "prediction, with unlabelled traits")
    )
    assert ours == pytest.approx(labels)
    assert whole == pytest.approx(effective_dimensions(np.corrcoef(truth.T)))


def test_one_trait_still_gets_a_factor_model(rng):
    truth = people(rng)[:, :1]
    indicators = structures.noisy_items(truth, rng, traits=BIG_FIVE[:1])
    section = assess(make_sample(truth, truth, {"sex": np.arange(1000) % 2}, items=indicators), groups=["sex"])
    assert estimate(section, "cfi", detail="items").value > 0.99
    assert estimate(section, "effective_dimensions", detail="prediction").value is None


def test_thirty_traits_are_judged_and_the_model_is_bounded():
    section = assess(structures.many_traits())
    assert list(verdicts(section).values()) == [Verdict.SUPPORTED] * 30
    assert len(section.rows) < 400
    assert any("facet8" in text for text in section.missing)


def test_a_mean_absolute_r_near_zero_lies_in_its_own_interval():
    traits = [f"trait {number}" for number in range(12)]
    scores = frame(np.random.default_rng(11).standard_normal((300, 12)), traits)
    mean = estimate(assess(make_sample(scores)), "intercorrelation_prediction", "mean")
    assert mean.low < mean.value < mean.high

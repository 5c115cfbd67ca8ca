import numpy as np
import pytest

from reports.record import Verdict
from tests.reference import answer, assert_matches, table
from tests.studies import codes, estimate, make_sample, make_study, mixed, noisy, uncorrelated, verdicts, width
from validity.evidence.sections import section_of
from validity.evidence.study import Sample


def samples(validities, n=1000, seed=0, traits=1, cut=None, **rest):
    rng = np.random.default_rng(seed)
    for index, (domain, r) in enumerate(validities.items()):
        truth = rng.standard_normal((n, traits))
        labels = truth if cut is None else truth > cut
        yield make_sample(noisy(truth, r, rng), labels, domain=domain, seed=index, resamples=200, **rest)


def assess(*domains, homes=None, **settings):
    study = make_study(*domains, **settings)
    study.homes = homes or {}
    return section_of(study, "model", "generalizability")


@pytest.mark.parametrize("cut", [None, 0.7])
@pytest.mark.parametrize(
    ("home", "away", "verdict"),
    [
        (0.6, 0.6, Verdict.SUPPORTED),
        (0.4, 0.7, Verdict.SUPPORTED),
        (0.6, 0.3, Verdict.CONTRADICTED),
        (0, 0, Verdict.INCONCLUSIVE),
    ],
)
def test_verdicts(home, away, verdict, cut):
    section = assess(*samples({"forum": home, "blog": away}, n=5000, cut=cut))
    assert verdicts(section) == {"openness": verdict}
    assert ("domain_bound" in codes(section)) == (verdict is Verdict.CONTRADICTED)
    assert estimate(section, "drop", "openness", "blog").value == pytest.approx(home - away, abs=0.06)


def test_many_small_domains_do_not_accuse_a_sound_predictor():
    domains = dict.fromkeys("abcdefgh", 0.5)
    runs = [assess(*samples(domains, n=80, seed=seed, traits=2)) for seed in range(20)]
    assert sum("domain_bound" in codes(section) for section in runs) <= 1


def test_a_shifted_threshold_is_told_from_a_loss_of_ranking():
    settings = {"n": 4000, "cut": 0.5, "cutoffs": {"openness": 0.5}}
    home, shifted, blurred = samples({"forum": 0.7, "shifted": 0.7, "blurred": 0.3}, **settings)
    shifted.scores += 1.5
    section = assess(home, shifted)
    assert verdicts(section) == {"openness": Verdict.SUPPORTED}
    assert "shifted_threshold" in codes(section)
    fall, regained, ranking = (
        estimate(section, name, "openness", "shifted").value for name in ("macro_f1_drop", "threshold_cost", "auc_drop")
    )
    assert fall > 0.15
    assert [regained, ranking] == pytest.approx([fall, 0], abs=0.03)
    assert estimate(section, "score_shift", "openness", "shifted").value == pytest.approx(1.5, abs=0.1)
    assert codes(assess(home, blurred)) == {"domain_bound"}


def test_the_matrix_holds_every_predictor_and_outlines_its_home():
    forum, blog = samples({"forum": 0.3, "blog": 0.7}, traits=2)
    rng = np.random.default_rng(9)
    rivals = [Sample("rival", s.domain, noisy(s.domain.labels, r, rng)) for s, r in ((forum, 0.6), (blog, 0.1))]
    section = assess(forum, blog, *rivals, homes={"model": "blog"})
    matrix = section.figures[0]
    assert (matrix.rows, matrix.columns) == (["model (blog)", "rival (forum)"], ["forum", "blog"])
    assert np.array(matrix.values) == pytest.approx(np.array([[0.3, 0.7], [0.6, 0.1]]), abs=0.06)
    assert matrix.outlined == [(0, 1), (1, 0)]
    assert estimate(section, "drop", "mean", "forum").value == pytest.approx(0.4, abs=0.06)
    assert estimate(section, "transfer_gap", "mean", "forum").value == pytest.approx(0.3, abs=0.06)


def test_pooling_matches_metafor(fisher_only):
    first, second = (table(f"epi_time{time}").set_index("id") for time in (1, 2))
    studies = first.groupby("study").groups.items()
    section = assess(
        *(
            make_sample(first.loc[ids, ["extraversion"]], second.loc[ids, ["extraversion"]], domain=name)
            for name, ids in studies
        )
    )
    r, new, i2, q = (
        estimate(section, name, "extraversion") for name in ("pooled_r", "new_domain_r", "i_squared", "cochran_q")
    )
    expected = answer("meta.retest_by_study")["REML_knha"]
    assert_matches(
        "meta.retest_by_study",
        [r.value, r.low, r.high, new.low, new.high, 100 * i2.value, q.value, q.p],
        [expected[key] for key in ("r", "lo", "hi", "pi_lo", "pi_hi", "I2", "Q", "Qp")],
    )


def test_the_same_people_in_two_domains_are_paired():
    forum, blog = samples({"forum": 0.5, "blog": 0.5})
    blog.domain.labels, blog.domain.bootstrap = forum.domain.labels, forum.domain.bootstrap
    blog.scores = noisy(forum.scores, 0.99, np.random.default_rng(5))
    section = assess(forum, blog)
    drop = estimate(section, "drop", "openness", "blog")
    assert drop.high - drop.low < 0.03
    assert estimate(section, "cross_domain_r", "openness", "blog").value == pytest.approx(0.99, abs=0.005)


def test_what_is_lacking_is_said():
    forum, blog = samples({"forum": 0.5, "blog": 0.5})
    assert "second --corpus" in assess(forum).missing[0]
    assert "--home" in assess(forum, blog, homes={"model": "essays"}).missing[0]
    section = assess(forum, make_sample(blog.scores, domain="blog", resamples=200))
    assert not section.judgements
    assert codes(section) == {"score_shift"}
    assert "blog" in section.missing[0]


def test_a_small_fall_to_chance_is_no_yes():
    truth, error = uncorrelated(1000, 2)
    domains = (make_sample(mixed(truth, r, error), truth, domain=d) for d, r in (("forum", 0.25), ("blog", 0.02)))
    section = assess(*domains, thresholds={"domain_drop": 0.4})
    assert estimate(section, "drop", "openness", "blog").high < 0.4
    assert verdicts(section) == {"openness": Verdict.INCONCLUSIVE}


def test_a_fall_is_widened_for_the_number_of_other_domains():
    domains = list(samples(dict.fromkeys("abcdef", 0.5), n=200))
    alone, among = (estimate(assess(*some), "drop", "openness", "b") for some in (domains[:2], domains))
    assert width(among) / width(alone) == pytest.approx(2.575829 / 1.959964)


@pytest.mark.parametrize(("r", "verdict"), [(0.6, Verdict.INCONCLUSIVE), (0.3, Verdict.CONTRADICTED)])
def test_a_narrow_range_excuses_only_the_fall_that_it_explains(r, verdict):
    home, everyone = samples({"forum": 0.6, "gifted": r}, n=10_000)
    top = everyone.domain.labels["openness"] > 0.5
    gifted = make_sample(everyone.scores[top], everyone.domain.labels[top], domain="gifted", resamples=200)
    section = assess(home, gifted)
    assert estimate(section, "drop", "openness", "gifted").low > 0.1
    assert estimate(section, "unrestricted_drop", "openness", "gifted").value == pytest.approx(0.6 - r, abs=0.06)
    assert verdicts(section) == {"openness": verdict}


def test_scores_that_shrink_while_the_labels_stay_are_no_narrow_range():
    truth, error = uncorrelated(2000, 2)
    home = make_sample(mixed(truth, 0.6, error), truth, domain="forum")
    away = make_sample(0.5 * mixed(truth, 0.35, error) + 1, truth, domain="blog", seed=1)
    assert verdicts(assess(home, away)) == {"openness": Verdict.CONTRADICTED}

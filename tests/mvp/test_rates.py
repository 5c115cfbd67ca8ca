"""Features and scores that do not depend on the amount of text."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import mvp
from mvp.people import flatten
from mvp.rates import Rates
from validity.models import lexical
from validity.training import prepare

WORDS = np.array([f"{first}{second}{third}" for first in "bcdfghjklm" for second in "aeiouy" for third in "nprstvwxz"])
ZIPF = 1 / np.arange(1, len(WORDS) + 1)


def people(count, seed, leaning=0.0):
    """Rare words tell the trait and common ones tell against it, as where damped counts go wrong."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(leaning, 1, count)
    shares = ZIPF ** (1 - 0.05 * traits[:, None])
    return [[" ".join(post) for post in rng.choice(WORDS, (16, 25), p=own / own.sum())] for own in shares], traits


def test_a_feature_is_the_chance_of_meeting_the_term_in_a_sample():
    counts = sparse.csr_array(np.array([[3, 1, 2996], [0, 2, 2998]], np.float32))
    rates = Rates.learn([counts])
    chances = rates(counts).values.toarray() / rates.scale
    np.testing.assert_allclose(rates.sample[:2], 750)
    np.testing.assert_allclose(chances[:, :2], stats.hypergeom.sf(0, 3000, counts.toarray()[:, :2], 750), atol=1e-3)


@pytest.fixture(scope="module", params=["lexical", "mvp"])
def score(request, encoder_folder, tmp_path_factory):
    (posts, traits), (held_out, their_traits) = people(300, 0), people(100, 1)
    labels = np.r_[traits, their_traits]
    labels = np.column_stack([labels, labels > -1])
    if request.param == "mvp":
        splits = mvp.People(posts, labels[:300]), mvp.People(held_out, labels[300:])
        return mvp.fit(*splits, ["openness", "intuitive"], mvp.preset(encoder=encoder_folder)).predict
    table = pd.DataFrame(labels, columns=["openness", "intuitive"]).assign(person=range(400), text=posts + held_out)
    return _predicting(lexical.fit(prepare(table.explode("text")).task, tmp_path_factory.mktemp("lexical")).predictor)


def _predicting(predictor):
    return lambda new: predictor.score(*flatten(new))[["openness", "intuitive"]].to_numpy()


def test_a_quarter_of_the_text_leaves_a_score_and_a_lopsided_probability_where_they_were(score):
    posts, traits = people(300, 2)
    whole, quarters = score(posts), score([own[first::4] for first in range(4) for own in posts])
    assert np.corrcoef(whole[:, 0], traits)[0, 1] > 0.5
    assert (abs(quarters.mean(axis=0) - whole.mean(axis=0)) < 0.1 * whole.std(axis=0)).all()


def test_so_does_half_of_it_for_people_unlike_those_in_training(score):
    posts, _ = people(200, 3, leaning=1.5)
    whole, halves = score(posts), score([own[first::2] for first in range(2) for own in posts])
    assert abs(halves[:, 0].mean() - whole[:, 0].mean()) < 0.1 * whole[:, 0].std()


def test_a_few_words_or_one_word_repeated_earn_no_extreme_score(score):
    posts, _ = people(200, 4)
    whole = score(posts)[:, 0]
    assert score([[own[0][:19]] for own in posts])[:, 0].std() < 2 * whole.std()
    assert np.abs(score([[f"{word} " * 400] for word in WORDS[::9]])[:, 0] - whole.mean()).max() < 4 * whole.std()

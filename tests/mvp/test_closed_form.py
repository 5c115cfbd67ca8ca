"""The default preset's experts, against scikit-learn and against refitting."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import mvp
from mvp import ridge
from mvp.people import flatten
from mvp.pool import PostPool
from mvp.rates import Features
from mvp.tokens import keys_of, membership
from mvp.views import Ngrams
from tests.mvp import tiny


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([2.0]))
    monkeypatch.setattr(ridge, "_COMMON_SHARE", 0.3)
    rng = np.random.default_rng(0)
    features = rng.random((24, 30)) * (rng.random((24, 30)) < 0.3)
    targets = rng.standard_normal((24, 2))
    return features, targets - targets.mean(axis=0)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("blocks", [1, 2])
def test_ridge_and_its_held_out_predictions_equal_refitting(problem, layout, blocks, monkeypatch):
    monkeypatch.setattr(ridge, "BLOCK", 24 // blocks)
    monkeypatch.setattr("mvp.counts.PEOPLE_AT_ONCE", 5)
    features, targets = problem
    trust = np.linspace(0.3, 1, 24)
    centred = features - np.average(features, axis=0, weights=trust**2)

    def refit(left_out):
        predictions = []
        for block in np.arange(24).reshape(-1, blocks).T:
            penalty = 2 * np.mean(trust[block] ** 2 * np.sum(centred[block] ** 2, axis=1)) / blocks
            rows = block[block != left_out]
            fitted = Ridge(penalty, fit_intercept=False).fit(centred[rows], targets[rows], trust[rows] ** 2)
            predictions.append(fitted.predict(centred))
        return np.mean(predictions, axis=0)

    slopes, intercepts, own_part = ridge.leave_one_out(Features(layout(features), trust), np.arange(24), targets)
    held_out = features @ slopes + intercepts - own_part / trust[:, None]
    np.testing.assert_allclose(features @ slopes + intercepts, refit(None), atol=1e-5)
    np.testing.assert_allclose(held_out, [refit(person)[person] for person in range(24)], atol=1e-5)


def test_character_ngrams_equal_scikit_learns_and_rare_terms_are_not_kept(monkeypatch, tmp_path):
    monkeypatch.setattr("mvp.privacy.COMMON_WORD_PEOPLE", 3)
    monkeypatch.setattr("mvp.counts.PEOPLE_AT_ONCE", 3)
    people = [["It’s here.", "there"], ["it's there"], ["IT'S where", "a secret"], ["there it's"]]
    posts, bundles = flatten(people)
    members = membership(bundles, len(posts))
    pool, everyone = PostPool(people, tmp_path), np.arange(4)
    ngrams, features = Ngrams.learn("characters", pool, everyone)
    reference = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=3)
    counts = reference.fit_transform([" ".join(own).replace("’", "'") for own in people]).toarray()
    columns = dict(zip(keys_of(reference.vocabulary_), reference.vocabulary_.values(), strict=True))
    assert sorted(ngrams.vocabulary.keys) == sorted(columns)
    expected = counts[:, [columns[key] for key in ngrams.vocabulary.keys]]
    np.testing.assert_array_equal(ngrams.vocabulary.count(posts, members).toarray(), expected)
    in_training = features[everyone].values.toarray()
    np.testing.assert_allclose(ngrams.features(posts, members).values.toarray(), in_training, atol=1e-6)
    assert set(Ngrams.learn("words", pool, everyone)[0].vocabulary.keys) == set(keys_of(["it's", "there"]))
    assert not Ngrams.learn("word pairs", pool, everyone)[0].vocabulary.keys.size


def typed_people(count, seed, shares):
    """Each of four types has a word of its own, and no word belongs to a trait."""
    rng = np.random.default_rng(seed)
    types = rng.choice(4, count, p=shares)
    posts = [[" ".join([*rng.choice(tiny.WORDS, 30), *[f"w{own}"] * rng.poisson(1.5)])] for own in types]
    return posts, np.column_stack([types // 2, types % 2]), types


def test_weights_bring_probabilities_to_the_populations_rates(encoder_folder):
    shares = np.array([0.05, 0.1, 0.15, 0.7])
    posts, labels, types = typed_people(400, 0, [0.25] * 4)
    new_posts, new_labels, _ = typed_people(400, 1, shares)
    held_out, recipe = mvp.People(new_posts, new_labels), mvp.preset(encoder=encoder_folder)
    plain, weighted = (
        mvp.fit(mvp.People(posts, labels, weights), held_out, ["a", "b"], recipe).predict(new_posts)
        for weights in (None, shares[types])
    )
    np.testing.assert_allclose(weighted.mean(axis=0), new_labels.mean(axis=0), atol=0.05)
    assert (plain.mean(axis=0) < new_labels.mean(axis=0) - 0.1).all()


def test_people_with_the_same_traits_score_alike_in_corpora_that_were_sampled_differently(encoder_folder):
    def corpus(marker, seed, shares):
        posts, labels, types = typed_people(400, seed, shares)
        return [[f"{own[0]} {marker} {marker}"] for own in posts], labels, types

    shares = np.array([0.05, 0.1, 0.15, 0.7])
    (first, first_labels, types), (second, second_labels, _) = corpus("wx", 0, [0.25] * 4), corpus("wy", 1, shares)
    weights, labels = np.r_[4 * shares[types], np.ones(400)], np.vstack([first_labels, second_labels])
    held_out, recipe = mvp.People(second, second_labels), mvp.preset(encoder=encoder_folder, views=["words"])

    def gap(corpora):
        model = mvp.fit(mvp.People(first + second, labels, weights, corpora), held_out, ["a", "b"], recipe)
        return np.abs(np.subtract(*(model.predict(corpus(own, 2, shares)[0]).mean(axis=0) for own in ("wx", "wy"))))

    assert gap(["one"] * 400 + ["two"] * 400).max() < 0.04 < 0.12 < gap(None).min()


def test_labels_that_the_text_does_not_hold_give_no_confidence(encoder_folder):
    people, new = tiny.people(300), tiny.people(200, seed=1)
    shuffled = mvp.People(people.posts, np.random.default_rng(0).permutation(people.labels))
    scores = mvp.fit(shuffled, new, ["a", "b"], mvp.preset(encoder=encoder_folder)).predict(new.posts)
    assert scores.std(axis=0).max() < 0.08


def test_people_who_all_wrote_the_same_get_the_base_rate(encoder_folder):
    people = mvp.People([["w1"]] * 40, [[0], [1], [1], [1]] * 10)
    scores = mvp.fit(people, people, ["a"], mvp.preset(encoder=encoder_folder)).predict([["w1"], ["w2 w3"]])
    np.testing.assert_allclose(scores, 0.75, atol=0.02)


@pytest.mark.parametrize("traits", [1, 4, 6])
def test_any_number_of_binary_traits(traits, encoder_folder):
    train, new = (tiny.people(150, seed, [True] * traits) for seed in (0, 1))
    scores = mvp.fit(train, new, list("abcdef")[:traits], mvp.preset(encoder=encoder_folder)).predict(new.posts)
    assert min(map(roc_auc_score, new.labels.T, scores.T)) > 0.8


@pytest.mark.parametrize("view", ["words", "word pairs", "characters"])
def test_each_ngram_view_learns_from_text_without_spaces(view, encoder_folder):
    def unspaced(people):
        posts = [
            ["".join(chr(0x5000 + int(word[1:])) for word in post.split()) for post in own] for own in people.posts
        ]
        return mvp.People(posts, people.labels)

    train, new = (unspaced(tiny.people(200, seed)) for seed in (0, 1))
    scores = mvp.fit(train, new, ["a", "b"], mvp.preset(encoder=encoder_folder, views=[view])).predict(new.posts)
    assert min(map(roc_auc_score, new.labels.T, scores.T)) > 0.7

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from mvp.ngrams import Vocabulary
from mvp.people import flatten
from mvp.ridge import ridge_path
from mvp.tokens import membership, tokenize
from tests.text.posts import simulate
from validity.errors import InputError
from validity.models import lexical
from validity.training import prepare


@pytest.fixture(scope="module")
def task():
    return prepare(simulate(400), validation=simulate(300, seed=1, prefix="v")).task


@pytest.fixture(scope="module")
def fitted(task, tmp_path_factory):
    return lexical.fit(task, tmp_path_factory.mktemp("lexical"))


def test_tokens_are_words_and_punctuation_marks():
    tokens = tokenize(["Don’t  stop,Zoë!", "", " ok :)"])
    assert list(tokens.words[tokens.numbers]) == ["don't", "stop", ",", "zoë", "!", "ok", ":", ")"]
    assert tokens.post_ends.tolist() == [0, 5, 5, 8]


def test_each_character_of_a_script_without_spaces_is_a_word():
    tokens = tokenize(["猫がiPhone12を。", "แมว 한국어"])
    assert list(tokens.words[tokens.numbers]) == ["猫", "が", "iphone12", "を", "。", "แ", "ม", "ว", "한국어"]


def test_the_size_of_blocks_changes_no_count(monkeypatch):
    posts = simulate(30)["text"].tolist()
    people = membership(np.split(np.arange(len(posts)), 30), len(posts))

    def census():
        vocabulary, counts = Vocabulary.learn("words and pairs", posts, people, 2, 1000, private=False)
        return np.vstack([vocabulary.keys % 1000, counts[np.arange(30)].toarray()])

    whole = census()
    for name in ("tokens._POSTS_AT_ONCE", "ngrams._TOKENS_AT_ONCE", "counts.PEOPLE_AT_ONCE"):
        monkeypatch.setattr(f"mvp.{name}", 7)
    np.testing.assert_array_equal(census(), whole)


def test_pairs_stop_at_the_end_of_a_post_and_at_unknown_words():
    vocabulary, counts = Vocabulary.learn(
        "words and pairs",
        ["a b", "c rare", "a b", "c"],
        membership([np.r_[0, 1], np.r_[2, 3]], 4),
        2,
        100,
        private=False,
    )
    assert counts[np.arange(2)].shape == (2, 4)
    assert vocabulary.count(["a b", "a new b", "a", "b", "new"]).sum(axis=1).tolist() == [3, 2, 1, 1, 0]


def test_ridge_matches_scikit_learn_with_weights_and_missing_labels():
    rng = np.random.default_rng(0)
    features = sparse.csr_array(rng.random((80, 200)) * (rng.random((80, 200)) < 0.1))
    labels, weights, penalties = rng.normal(5, 2, (80, 3)), rng.uniform(0.2, 3, 80), np.array([0.1, 10])
    labels[:30, 1], labels[:, 2] = np.nan, 7
    slopes = ridge_path(features, labels, weights, penalties)
    for trait, label in enumerate(labels.T):
        known = ~np.isnan(label)
        for step, penalty in enumerate(penalties):
            expected = Ridge(penalty).fit(features.toarray()[known], label[known], weights[known]).coef_
            np.testing.assert_allclose(slopes[:, step, trait], expected, atol=2e-3)


def test_scores_are_those_of_scikit_learns_ridge_on_the_same_features(task, fitted):
    ngrams = fitted.predictor.ngrams
    train, new = (
        ngrams.features(posts, membership(people, len(posts))).values.toarray()
        for posts, people in (flatten(task.train.posts), flatten(task.validation.posts))
    )
    ridge = Ridge(fitted.settings["penalty"] * train.var(axis=0).sum()).fit(
        train, task.train.labels[:, 0], task.train.weights
    )
    scores = fitted.predictor.score(*flatten(task.validation.posts))
    assert np.corrcoef(scores["openness"], ridge.predict(new))[0, 1] > 0.9999
    np.testing.assert_allclose(fitted.score_pool(task.validation.rows), scores, atol=1e-5)


def test_scores_are_calibrated_on_new_people(fitted):
    new = prepare(simulate(600, seed=2)).task.train
    scores = fitted.predictor.score(*flatten(new.posts)).to_numpy()
    assert ((scores[:, 1] > 0) & (scores[:, 1] < 1)).all()
    for score, label in zip(scores.T, new.labels.T, strict=True):
        assert np.corrcoef(score, label)[0, 1] > 0.25
        assert np.polyfit(score, label, 1)[0] == pytest.approx(1, abs=0.35)
        assert score.mean() == pytest.approx(label.mean(), abs=0.2 * label.std())


def test_a_score_depends_on_neither_order_nor_company_nor_blocks(task, fitted, monkeypatch):
    posts, bundles = flatten(task.validation.posts)
    together = fitted.predictor.score(posts, bundles).to_numpy()
    alone = fitted.predictor.score(task.validation.posts[7][::-1], [np.arange(6)])
    np.testing.assert_allclose(alone.iloc[0], together[7], rtol=1e-5)
    monkeypatch.setattr(lexical, "_POSTS_PER_BLOCK", 97)
    np.testing.assert_allclose(fitted.predictor.score(posts, bundles), together, rtol=1e-5)


def test_unknown_words_get_the_base_score_and_no_bundle_gets_no_row(fitted):
    scores = fitted.predictor.score(["zzz", "books", "yyy"], list(np.arange(3)[:, None]))
    assert scores.iloc[0].equals(scores.iloc[2])
    assert scores["introverted"][1] > scores["introverted"][0]
    assert fitted.predictor.score([], []).shape == (0, 2)


def test_text_without_shared_words_is_refused(tmp_path):
    table = simulate(40, posts=1).assign(text=lambda rows: "only" + rows["person"])
    with pytest.raises(InputError, match="No word is used by 5"):
        lexical.fit(prepare(table).task, tmp_path)


def test_a_word_that_marks_a_corpus_is_not_taken_for_the_trait_that_is_common_there(tmp_path):
    first, second = simulate(300), simulate(600, seed=1, prefix="q")
    second = second[(second["introverted"] == 0) | (second["person"] < "q0060")]
    corpora = [own.assign(text=own["text"] + marker) for own, marker in ((first, " forum"), (second, " blog"))]
    predictor = lexical.fit(prepare(corpora).task, tmp_path).predictor
    new = simulate(100, seed=2).groupby("person")["text"].agg(list)
    forum, blog = (
        predictor.score(*flatten([[post + marker for post in own] for own in new]))["introverted"]
        for marker in (" forum", " blog")
    )
    assert abs(forum.mean() - blog.mean()) < 0.5 * forum.std()

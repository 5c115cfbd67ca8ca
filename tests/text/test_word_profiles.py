"""Training people whose simulated text was preprocessed or augmented, so that no passage of it is left."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.text.posts import as_corpus
from validity import audit, train
from validity.models.duplicates import repeated_people
from validity.models.folder import load_model
from validity.models.overlap import held_out_in, trained_on, writings_of
from validity.training import prepare

STOP_WORDS = {f"w{rank}" for rank in range(50)}


def writers(people, seed=0, words=300):
    """Words by Zipf's law, and labels that have nothing to do with them."""
    rng, chances = np.random.default_rng(seed), 1 / np.arange(1, 3001)
    ranks = rng.choice(3000, (people, words), p=chances / chances.sum())
    texts = [" ".join(f"w{rank}" for rank in own) for own in ranks]
    ids = [f"{seed}-{number:03}" for number in range(people)]
    return pd.DataFrame({"person": ids, "text": texts, "introverted": rng.integers(2, size=people)})


def without_stop_words(table, most=None):
    kept = [[word for word in text.split()[:most] if word not in STOP_WORDS] for text in table["text"]]
    return table.assign(text=list(map(" ".join, kept)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(writers(120), folds=3, out=tmp_path_factory.mktemp("model")).folder


def test_a_preprocessed_copy_is_scored_out_of_fold_and_strangers_stay_strangers(folder):
    record, table = load_model(folder).info.training_posts, pd.concat([writers(120), writers(60, seed=1)])
    folds = held_out_in(as_corpus(without_stop_words(table)), record)
    assert folds.tolist() == [*held_out_in(as_corpus(writers(120)), record), *[-1] * 60]
    found = audit(predictors=folder, corpora={"own": without_stop_words(writers(120))}, evidence="signal")
    assert found.estimates().query("statistic == 'adjusted_r'")["low"].max() < 0


def test_in_a_preprocessed_copy_those_with_too_few_words_to_check_are_left_out(folder):
    table = pd.concat([without_stop_words(writers(120)[:60]), without_stop_words(writers(120)[60:], 30)])
    assert trained_on(as_corpus(table), load_model(folder).info.training_posts).all()


def test_other_posts_under_the_same_ids_are_known_and_row_numbers_are_not(tmp_path):
    def with_habits(seed, first):
        habits = ["".join(f" h{first + person}x{word}" for word in range(15)) for person in range(120)]
        rng, texts = np.random.default_rng(seed), writers(120, seed)["text"] + habits
        return writers(120).assign(text=[" ".join(rng.permutation(text.split())) for text in texts])

    table, later, strangers = with_habits(0, 0), with_habits(1, 0), with_habits(1, 120)
    record = load_model(train(table, folds=3, out=tmp_path).folder).info.training_posts
    own, found = (held_out_in(as_corpus(posts), record) for posts in (table, later))
    assert np.mean(found == own) > 0.75 and set(found[found != own]) == {0}
    assert not trained_on(as_corpus(strangers), record).any()


def test_augmented_copies_stay_in_one_fold():
    rng, table = np.random.default_rng(0), writers(40)
    copies = pd.concat([table.assign(person=table["person"] + copy) for copy in "abcdef"])
    copies["text"] = [" ".join(word for word in text.split() if rng.random() > 0.3) for text in copies["text"]]
    for fold in prepare(copies, folds=4).folds:
        assert set(np.bincount(fold.test.persons)) == {6}


def test_repeated_people_are_told_without_labels_and_only_where_they_matter():
    table = writers(60)[["person", "text"]]
    again = table.assign(person=table["person"] + "b")
    twice, nearly_once = (as_corpus(pd.concat([table, more])) for more in (again, again[:1]))
    assert len(set(repeated_people(twice, writings_of([twice])))) == 60
    assert repeated_people(nearly_once, writings_of([nearly_once])) is None


def test_ids_that_differ_only_in_case_stay_in_one_fold():
    first = writers(40).assign(person=lambda rows: "Ann" + rows["person"])
    second = first.assign(person=first["person"].str.lower(), text=writers(40, seed=1)["text"])
    for fold in prepare(pd.concat([first, second]), folds=2).folds:
        assert set(np.bincount(fold.test.persons)) == {2}


@pytest.mark.parametrize("topics", [1, 4, 8])
def test_people_who_answer_one_prompt_are_not_one_person(topics):
    table, rng = writers(240), np.random.default_rng(1)
    prompts = [rng.integers(10**6, size=300) for _ in range(topics)]
    table["text"] += ["".join(f" t{word}" for word in rng.choice(prompts[at % topics], 300)) for at in range(240)]
    first, second = writings_of([as_corpus(table)]).duplicates()
    assert (first == second).all()


def test_a_version_4_folder_gives_the_scores_that_it_gave_then_and_finds_a_preprocessed_copy():
    """Written by `train(writers(40, words=150))`. Never regenerate it."""
    predictor = load_model(Path(__file__).parent / "model-v4")
    scores = predictor.score(writers(2, seed=1)["text"].tolist(), [np.r_[0], np.r_[1]])
    np.testing.assert_allclose(scores, [[0.59191], [0.49013]], atol=1e-4)
    assert trained_on(as_corpus(without_stop_words(writers(40, words=150))), predictor.info.training_posts).sum() == 32
    assert "Train it again" in load_model(Path(__file__).parent / "model-v3").info.notes[0]

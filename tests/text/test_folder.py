import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.text.posts import as_corpus, simulate
from validity.errors import InputError
from validity.models.folder import CardTrait, load_model, read_card
from validity.models.overlap import trained_on, writings_of

VERSION_1 = Path(__file__).parent / "model-v1"
"""Written by `train(simulate(60, posts=3), out=...)`. Every later version must open it: never regenerate it."""
VERSION_2 = Path(__file__).parent / "model-v2"
"""Likewise, from `with_unspaced_posts(simulate(60, posts=3))`."""


def with_unspaced_posts(table):
    first = table.groupby("person").head(1)
    unspaced = ["".join(chr(0x5000 + int(word[4:])) for word in post.split()[:12]) for post in first["text"]]
    return pd.concat([table, first.assign(text=unspaced)])


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "model")


def test_a_version_1_folder_gives_the_scores_that_it_gave_then():
    predictor = load_model(VERSION_1)
    scores = predictor.score(["books and art", "party word1"], [np.r_[0], np.r_[1], np.r_[0, 1]])
    then = [[0.68176, 3.47551], [0.45596, 3.29051], [0.57953, 3.44834]]
    np.testing.assert_allclose(scores[["introverted", "openness"]], then, atol=1e-4)
    assert (predictor.info.name, predictor.info.masking) == ("model-v1", "strict")
    assert list(predictor.info.thresholds) == ["introverted"]
    assert trained_on(as_corpus(simulate(60, posts=3)), predictor.info.training_posts).sum() == 48
    assert predictor.info.overlap_is_partial and "could not be checked" in predictor.info.notes[0]
    assert CardTrait("introverted", True, "introverted", "extraverted") in read_card(VERSION_1).traits


def test_a_version_2_folder_gives_the_scores_that_it_gave_then_and_finds_its_people():
    predictor = load_model(VERSION_2)
    scores = predictor.score(["books and art", "party word1 倀倁倂"], [np.r_[0], np.r_[1], np.r_[0, 1]])
    np.testing.assert_allclose(scores, [[3.30665, 0.74722], [3.2874, 0.6248], [3.29885, 0.69984]], atol=1e-4)
    table, unspaced = simulate(60, posts=3), with_unspaced_posts(simulate(60, posts=3))
    for posts in (table, unspaced.tail(60)):
        assert trained_on(as_corpus(posts), predictor.info.training_posts).sum() == 48
    assert np.isin(writings_of([as_corpus(unspaced)]).wholes, predictor.info.training_posts.wholes).sum() == 48


def test_a_version_3_folder_gives_the_scores_that_it_gave_then():
    """Written by `train(simulate(60, posts=3), folds=2)`. Never regenerate it."""
    predictor = load_model(VERSION_1.with_name("model-v3"))
    scores = predictor.score(["books and art", "party word1"], [np.r_[0], np.r_[1], np.r_[0, 1]])
    np.testing.assert_allclose(scores, [[4.02726, 0.82471], [3.15424, 0.16396], [3.67013, 0.47548]], atol=1e-4)
    assert trained_on(as_corpus(simulate(60, posts=3)), predictor.info.training_posts).all()


def test_each_version_cuts_text_as_it_did_in_training():
    assert [load_model(old).ngrams.vocabulary.count(["books猫"]).sum() for old in (VERSION_1, VERSION_2)] == [0, 1]


@pytest.mark.parametrize("name", ["model.json", "lexical.json", "lexical.safetensors", "posts.safetensors"])
def test_a_truncated_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} is (damaged|cut short)"):
        load_model(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing|has no {name}"):
        load_model(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 5, "traits": "another shape"}, "format version 5.*Upgrade"),
        ({"format": "layers-model"}, "not written by `validity train`"),
        ({"model": "os"}, "damaged"),
        ({"files": {}}, "cut short or was changed"),
    ],
)
def test_newer_and_foreign_cards_are_refused(folder, change, message):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_model(folder)

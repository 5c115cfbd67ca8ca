"""What a score may and may not depend on."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mvp
from mvp import model as model_module
from mvp import post_vectors
from mvp.cpu_layers import has_int8
from mvp.people import flatten
from mvp.pieces import by_length, cut, pack, spans
from tests.mvp import tiny


@pytest.fixture(scope="module", params=["paper", "default", "fine-tuned"])
def folder(request, encoder_folder, tmp_path_factory):
    recipe = {
        "paper": mvp.preset("paper", encoder=encoder_folder, epochs=1),
        "default": mvp.preset(encoder=encoder_folder),
        "fine-tuned": mvp.preset(fine_tune=True, encoder=encoder_folder, epochs=1),
    }[request.param]
    model = mvp.fit(tiny.people(100), tiny.people(20, seed=1), ["a", "b"], recipe)
    if model.network and model.views:
        model.config.network_share = 0.5
    folder = tmp_path_factory.mktemp("model")
    model.save_pretrained(folder)
    return folder


def test_a_score_ignores_batch_mates_padding_and_post_order(folder):
    people = tiny.people(5, seed=2).posts
    together = mvp.MvP.from_pretrained(folder).predict([*people, ["w3 " * 68]])[:5]
    alone = [mvp.MvP.from_pretrained(folder).predict([posts[::-1]])[0] for posts in people]
    assert np.ptp(together, axis=0).min() > 0.001
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_every_post_and_the_end_of_a_long_text_count(folder):
    model = mvp.MvP.from_pretrained(folder)
    many, essay = ["w9 w8"] * 120, "w9 w8 " * 100
    scores = model.predict([many, many + ["w0 w0 w2"] * 40, [essay + "w1 " * 200], [essay + "w0 " * 200]])
    assert np.abs(scores[0] - scores[1]).max() > 1e-3
    assert np.abs(scores[2] - scores[3]).max() > 1e-3


def test_subsets_and_repeated_calls_encode_each_post_once(folder, monkeypatch):
    monkeypatch.setattr(model_module, "_POSTS_AT_ONCE", 10)
    posts, whole = flatten(tiny.people(8, seed=3).posts)
    bundles = [*whole, *(own[::2] for own in whole), *(own[:1] for own in whole)]
    model, encoded = mvp.MvP.from_pretrained(folder), []
    model.encoder.register_forward_hook(lambda module, given, states: encoded.append(len(states.starts)))
    scores = model.score(posts, bundles)
    model.score([*posts[1:], "w1 w2 w3 w4 w5 w6"], whole)
    assert sum(encoded) == len(set(posts)) + 1
    post_vectors._shared_memory.cache_clear()
    apart = mvp.MvP.from_pretrained(folder).predict([[posts[at] for at in bundle] for bundle in bundles])
    np.testing.assert_allclose(scores, apart, atol=1e-5)


def test_forgetting_posts_changes_no_score(folder, monkeypatch):
    people = tiny.people(4, seed=4).posts
    expected = mvp.MvP.from_pretrained(folder).predict(people)
    post_vectors._shared_memory.cache_clear()
    monkeypatch.setattr("mvp.remembered.MOST_BYTES", 200)
    model = mvp.MvP.from_pretrained(folder)
    model.predict(people[:2])
    np.testing.assert_allclose(model.predict(people), expected, atol=1e-5)
    assert 0 < model._vectors._remembered.bytes <= 200


@pytest.mark.skipif(not has_int8(), reason="no VNNI")
def test_int8_scores_are_close_and_ignore_batch_mates(folder, tmp_path):
    people = tiny.people(30, seed=5).posts
    full = mvp.MvP.from_pretrained(folder).predict(people)
    small = mvp.MvP.from_pretrained(folder, int8=True)
    scores = small.predict(people)
    assert 0.995 < np.corrcoef(full[:, 0], scores[:, 0])[0, 1] <= 1
    np.testing.assert_allclose(mvp.MvP.from_pretrained(folder, int8=True).predict(people[:1]), scores[:1], atol=1e-3)
    with pytest.raises(mvp.MvPError, match="without int8"):
        small.save_pretrained(tmp_path)


def test_odd_posts_are_scored_and_missing_ones_refused(folder):
    model = mvp.MvP.from_pretrained(folder)
    assert np.isfinite(model.predict([["\u200b"], [""], ["猫" * 5000], ["[SEP] [PAD]"]])).all()
    assert model.score([], []).shape == (0, 2)
    for people in ([[]], ["a text, not a list"], [["w1", None]], []):
        with pytest.raises(mvp.MvPError):
            model.predict(people)
    with pytest.raises(mvp.MvPError, match="empty"):
        model.score(["w1"], [np.array([], int)])


@pytest.mark.parametrize("words", [1, 68, 69, 500])
def test_long_posts_are_cut_evenly_and_nothing_is_lost(words):
    ids = np.arange(words) % 40
    pieces, counts = cut(tiny.tokenizer(), [" ".join(f"w{word}" for word in ids)], 70)
    assert counts.tolist() == [-(-words // 68)]
    assert pieces.lengths.max() <= 70
    assert np.ptp(pieces.lengths) <= 1
    assert (pieces.tokens[pieces.starts] == 0).all()
    assert (pieces.tokens[pieces.starts + pieces.lengths - 1] == 2).all()
    assert pieces.tokens[pieces.tokens > 3].tolist() == (ids + 4).tolist()


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(1, 128), min_size=1, max_size=60).map(np.array))
def test_packing_and_batching_place_every_piece_once(lengths):
    starts, rows = pack(lengths, 128)
    places = spans(starts, lengths)
    assert len(set(places)) == lengths.sum()
    assert places.max() < rows * 128
    assert (starts // 128 == (starts + lengths - 1) // 128).all()
    batches = by_length(lengths, 200)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(batch) * lengths[batch].max() <= 200 for batch in batches)


def test_packed_rows_are_nearly_full():
    lengths = np.random.default_rng(0).integers(3, 71, 3200)
    assert lengths.sum() / (128 * pack(lengths, 128)[1]) > 0.98

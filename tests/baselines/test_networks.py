"""The networks' steps against plain versions of them, and what they share with MvP and with each other."""

import numpy as np
import pytest
import torch
from torch import nn

import mvp
from mvp import trainer
from mvp.baselines import text as texts
from mvp.baselines.d_dgcn import DynamicDeepGCN
from mvp.baselines.layers import Sizes, recurrent
from mvp.baselines.lexicon import Lexicon
from mvp.baselines.text import BaselineText, LexiconWords
from mvp.baselines.trignet import GraphAttention, Tripartite
from mvp.people import flatten
from tests.baselines.test_models import STRANGERS, small_task
from tests.mvp import tiny
from tests.mvp.test_training import KilledError, kill_at
from validity import InputError
from validity.models.protocol import PredictorInfo
from validity.models.registry import MODELS

SOME = flatten(STRANGERS.posts[:8])


def fitted(name, task, folder, **options):
    return MODELS[name].module().fit(task, folder, **{"epochs": 2, "batch_size": 16, "device": "cpu"} | options)


def test_packed_runs_get_the_states_that_each_gets_alone():
    layer, lengths = nn.LSTM(3, 4, bidirectional=True), np.array([2, 5, 1, 5, 3])
    rows = torch.randn(16, 3)
    alone = torch.cat([layer(run)[0] for run in rows.split(lengths.tolist())])
    torch.testing.assert_close(recurrent(layer, rows, lengths).values, alone)


def test_attention_over_edges_is_the_masked_dense_one():
    layer, nodes, neighbours = GraphAttention(8).eval(), torch.randn(3, 8), torch.randn(4, 8)
    joined = torch.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]]).bool()
    scores = nn.functional.leaky_relu(layer.query(nodes)[:, None] + layer.key(neighbours), 0.2)
    weights = scores.masked_fill(~joined[..., None], -torch.inf).softmax(1).nan_to_num()
    taken = torch.einsum("nmh,mhd->nhd", weights, neighbours.view(4, layer.heads, -1)).flatten(1)
    torch.testing.assert_close(layer(nodes, neighbours, *joined.nonzero().T), nodes + layer.output(taken).tanh())


def test_each_person_has_a_graph_of_their_own_posts_words_and_categories():
    posts, people = flatten([["w1 w1 w5", "w2 w1"], ["w1 " * 6 + "w5 " * 5 + "w2"]])
    text = BaselineText.of(tiny.encoder(), posts, people, 8)
    words = LexiconWords.of(Lexicon(["a", "b"], {"w1": [0], "w2": [0, 1]}), posts, text)
    graph = Tripartite.of(words, text.people)
    assert words.totals.tolist() == [3, 2, 6, 6]
    assert (graph.words.tolist(), graph.categories.tolist()) == ([0, 1, 0, 1], [0, 1, 0, 1])
    assert graph.post_word.T.tolist() == [[0, 0], [1, 0], [1, 1], [2, 2], [3, 3]]
    assert graph.word_category.T.tolist() == [[0, 0], [1, 0], [1, 1], [2, 2], [3, 2], [3, 3]]


def test_the_learnt_graph_has_whole_edges_and_ignores_the_order_of_posts():
    torch.manual_seed(0)
    network, posts, person = DynamicDeepGCN(Sizes(8, [2, 1], 0)), 3 * torch.randn(6, 8), [np.arange(6)]
    edges = network.learn_to_connect(posts.expand(2, 1, 6, 8), *network.connect[0])
    assert edges.unique().tolist() == [0, 1]
    assert torch.autograd.grad(edges.sum(), network.connect)[0].any()
    torch.testing.assert_close(network.eval()(posts, None, person), network(posts.flip(0), None, person))


def test_a_summary_is_the_first_token_of_the_last_layers_and_the_mean_token():
    encoder = tiny.encoder(num_hidden_layers=3)
    text = BaselineText.of(encoder, ["w1", "w2 w3 w4 w5 w6 w7 w8"], [], 70)
    layers = encoder.model(torch.tensor([text.pieces[np.array([1])].tokens.tolist()]), output_hidden_states=True)
    plain = [*(layer[0, 0] for layer in layers.hidden_states[1:]), layers.last_hidden_state[0].mean(0)]
    torch.testing.assert_close(text.summaries(np.arange(2))[1], torch.stack(plain), atol=1e-4, rtol=0)


def test_bert_is_the_paper_preset_without_attention_experts_or_consistency(encoder_folder, tmp_path, monkeypatch):
    batch = trainer.Trainer.batch  # The baselines keep the order of posts, which would give other dropout.
    monkeypatch.setattr(trainer.Trainer, "batch", lambda *given: {k: np.sort(v) for k, v in batch(*given).items()})
    task, options = small_task(tmp_path), {"encoder": encoder_folder, "encoder_rate": 1e-3, "best_by": "auc"}
    recipe = mvp.preset("paper", word_attention=False, experts=0, consistency=0, epochs=2, batch_size=16, **options)
    splits = [mvp.People(split.posts, split.labels, split.weights) for split in (task.train, task.validation)]
    variant = mvp.fit(*splits, task.traits, recipe, device="cpu")
    ours = fitted("bert", task, tmp_path, **options).predictor
    np.testing.assert_allclose(ours.score(*SOME), variant.score(*SOME), atol=1e-3)


@pytest.mark.parametrize("name", ["trignet", "d-dgcn"])
def test_a_tuned_encoder_is_stored_with_its_network(name, encoder_folder, dictionary, tmp_path):
    options = {"lexicon": dictionary} if name == "trignet" else {}
    task = small_task(tmp_path)
    made = fitted(name, task, tmp_path, encoder=encoder_folder, encoder_rate=0.01, epochs=1, **options)
    opened = MODELS[name].module().load(tmp_path, PredictorInfo("", ""), device="cpu")
    held_out = task.validation
    np.testing.assert_allclose(opened.score(*flatten(held_out.posts)), made.score_pool(held_out.rows), atol=1e-4)
    assert opened.model.encoder.model.embeddings.position_embeddings.weight.any()


def test_a_frozen_encoder_reads_each_post_once_for_all_models_and_seeds(encoder_folder, tmp_path, monkeypatch):
    read, summarised = [], texts._summarised
    monkeypatch.setattr(texts, "_summarised", lambda *given: read.append(len(given[1])) or summarised(*given))
    monkeypatch.setattr("mvp.remembered.MOST_BYTES", 0)  # A real test split is more than memory keeps.
    task, new = small_task(tmp_path), [["w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13", "w2 " * 100]]
    for task.seed, name in enumerate(["bert", "d-dgcn", "bert"]):
        model = fitted(name, task, tmp_path, encoder=encoder_folder, freeze_encoder=True, epochs=1).predictor
        scores = model.score(*flatten(task.validation.posts + new))
    assert sum(read) == sum(map(len, task.pool.posts)) + 3
    opened = MODELS["bert"].module().load(tmp_path, PredictorInfo("", ""), device="cpu")
    np.testing.assert_allclose(opened.score(*flatten(task.validation.posts + new)), scores, atol=1e-5)


def test_a_killed_run_goes_on_to_the_same_model(encoder_folder, dictionary, tmp_path, monkeypatch):
    task, options = small_task(tmp_path), {"encoder": encoder_folder, "lexicon": dictionary}
    whole = fitted("attrcnn", task, tmp_path, **options).predictor.score(*SOME)
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        kill_at(patch, trainer.Trainer, "step", 5)
        fitted("attrcnn", task, tmp_path, **options)
    kill_at(monkeypatch, trainer.Trainer, "step", 3)  # Only two of the six steps are left.
    np.testing.assert_allclose(fitted("attrcnn", task, tmp_path, **options).predictor.score(*SOME), whole, atol=1e-5)


@pytest.mark.parametrize("head", ["", "41 3\r\n"])
def test_word_vectors_come_from_a_file_without_any_encoder(head, tmp_path):
    lines = [f"{word.upper()} {row} {row % 3} -0.5 \r\n" for row, word in enumerate(tiny.WORDS)]
    (file := tmp_path / "vectors.txt").write_text(head + "".join(lines) + ". . . 1 2 3\n")
    made = fitted("bilstm", small_task(tmp_path), tmp_path, word_vectors=file, encoder="nowhere", epochs=1)
    opened = MODELS["bilstm"].module().load(tmp_path, PredictorInfo("", ""), device="cpu")
    vectors = opened.model.encoder
    rows = vectors.table[vectors.tokenizer("W0 w39,")["input_ids"]]
    assert rows[0, 0] < 0 < rows[1, 0]
    assert not rows[2].any()
    np.testing.assert_allclose(opened.score(*SOME), made.predictor.score(*SOME), atol=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"", "too few"), (b"a 1 2\nb 1\n", "line 2"), (b"2 2\na \x00\xff 7\n", "line 2")],
)
def test_a_bad_file_of_vectors_is_named(content, message, tmp_path):
    if content is not None:
        (tmp_path / "vectors.bin").write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        fitted("sn-attn", small_task(tmp_path), tmp_path, word_vectors=tmp_path / "vectors.bin")
    assert "vectors.bin" in str(raised.value)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["bilstm", "attrcnn", "bert", "sn-attn", "trignet", "d-dgcn"])
@pytest.mark.parametrize("frozen", [True, False])
def test_a_model_from_a_gpu_scores_alike_on_a_cpu(name, frozen, encoder_folder, dictionary, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    options = {"lexicon": dictionary, "encoder": encoder_folder, "freeze_encoder": frozen, "device": "cuda"}
    made = fitted(name, small_task(tmp_path), tmp_path, **options)
    opened = MODELS[name].module().load(tmp_path, PredictorInfo("", ""), device="cpu")
    np.testing.assert_allclose(opened.score(*SOME), made.predictor.score(*SOME), rtol=0.01)

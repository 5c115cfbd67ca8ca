"""Scoring on the CPU beside fixed padding and sentence-transformers, and what an audit costs beyond one pass."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import mvp
import validity
from benchmarks.mvp_data import Material, material, parser_for
from mvp.cpu_layers import has_int8
from mvp.people import flatten
from mvp.pieces import cut, starts_of
from mvp.post_vectors import _shared_memory
from validity.predictors import PredictorOptions, load_predictor
from validity.predictors.scoring import score_bundles
from validity.readers import read_corpus
from validity.training import prepare, train

EVIDENCE = ["convergent", "discriminant", "factorial", "reliability", "generalizability"]


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - started, result


@torch.inference_mode()
def padded_scores(model: mvp.MvP, stock: Any, people: list[list[str]]) -> np.ndarray:
    """The paper's way: a person at a time, every post padded to 70 tokens."""
    logits, attention = [], model.network.attention
    for posts in people:
        pieces, _ = cut(model.encoder.tokenizer, posts, 70)
        rows = [{"input_ids": ids.tolist()} for ids in np.split(pieces.tokens, starts_of(pieces.lengths)[1:])]
        batch = model.encoder.tokenizer.pad(rows, padding="max_length", max_length=70, return_tensors="pt")
        states = stock(**batch).last_hidden_state
        scores = attention.context(torch.tanh(attention.project(states)))
        weights = scores.masked_fill(batch["attention_mask"][..., None] == 0, -torch.inf).softmax(1)
        logits.append(model.network((weights * states).sum(1).mean(0, keepdim=True)))
    return model.outputs.scores(torch.cat(logits).numpy())


def scoring(folder: Path, people: list[list[str]]) -> None:
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel

    def ours(int8: bool = False) -> mvp.MvP:
        model = mvp.MvP.from_pretrained(folder / "mvp", device="cpu", int8=int8)
        model.predict([["warm up"]])
        return model

    posts, model = flatten(people)[0], ours()
    sentences = SentenceTransformer(str(folder / "mvp/encoder"), device="cpu")
    sentences.max_seq_length = 70
    sentences.encode(posts[:32])
    runs = {"sentence-transformers": timed(sentences.encode, posts), "ours": timed(model.predict, people)}
    if model.network:
        stock = AutoModel.from_pretrained(folder / "mvp/encoder")
        runs["fixed padding"] = timed(padded_scores, model, stock, people)
        difference = abs(runs["ours"][1] - runs["fixed padding"][1]).max()
        print(f"Largest difference from fixed padding's scores: {difference:.1e}")
    if has_int8():
        runs["ours, int8"] = timed(ours(int8=True).predict, people)
        pairs = zip(runs["ours"][1].T, runs["ours, int8"][1].T, strict=True)
        lowest = min(np.corrcoef(*pair)[0, 1] for pair in pairs)
        print(f"Lowest correlation of a trait's int8 and full scores: {lowest:.4f}")
    print(f"{len(posts):,} posts of {len(people)} people, {torch.get_num_threads()} threads")
    for name, (seconds, _) in runs.items():
        ratios = (f"{runs[other][0] / seconds:5.2f} x {other}" for other in runs if not other.startswith("ours"))
        print(f"{name:22}{len(posts) / seconds:7,.0f} posts/s", *ratios, sep="   ")


def audit_cost(folder: Path, data: Material, people: int) -> None:
    corpus = read_corpus(data.dated)
    corpus = corpus.select(corpus.ids[:people])
    table = corpus.posts.join(corpus.people.labels, on="person").dropna(axis=1, how="all")
    options = PredictorOptions(device="cpu", cache=False)
    fresh = [load_predictor(folder, options) for _ in range(2)]
    one, _ = timed(score_bundles, fresh[0], table["text"], corpus.rows_by_person, masking=fresh[0].info.masking)
    _shared_memory.cache_clear()  # Or the audit would find the pass's vectors, and encode nothing.
    audit = validity.audit  # Imports stay out of the timing.
    whole, _ = timed(audit, predictors=fresh[1:], corpora={"dated": table}, evidence=EVIDENCE)
    print(
        f"{len(table):,} posts: one pass {one:.1f} s, an audit under one masking {whole:.1f} s, {whole / one:.2f} times"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", type=Path, help="a trained MvP folder (default: a briefly trained paper model)")
    parser.add_argument("--people", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        data = material(arguments, Path(name))
        folder = arguments.model or Path(name) / "model"
        if not arguments.model:
            corpus = read_corpus(data.train)
            few = corpus.select(corpus.ids[:60])
            table = few.posts[["person", "text"]].groupby("person").head(5).join(few.people.labels, on="person")
            train(table, out=folder, preset="paper", encoder=data.encoder, freeze_encoder=True, device="cpu")
        people = prepare(data.train, validation=data.validation, mask="paper").task.validation.posts
        scoring(folder, people[: arguments.people])
        audit_cost(folder, data, 2 * arguments.people)


if __name__ == "__main__":
    main()

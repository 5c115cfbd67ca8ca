"""Training steps of the paper preset beside two padded loops, on BERT-base with random weights.

Every loop trains on the same simulated people, whose posts have the lengths of the Kaggle corpus's.
Rates count real tokens only, and both dropout passes.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from transformers import BertConfig, BertModel

from mvp import Config, People, Trait, preset
from mvp.devices import Team, can_compile, pick_device
from mvp.encoder import Encoder
from mvp.network import Network
from mvp.pieces import Pieces
from mvp.tokenized import Tokenized
from mvp.trainer import Labelled, Trainer, fitting_budget

KAGGLE_LENGTHS = (3, 8, 11, 15, 19, 23, 28, 33, 39, 43, 45, 47, 48, 49, 50, 51, 52, 53, 55, 57, 70)
"""Every fifth percentile of a masked post's length in BERT's tokens."""
POSTS, TOKENS = 50, 70
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


@dataclass
class Timing:
    seconds: float
    gigabytes: float


def simulated_lengths(count: int) -> np.ndarray:
    grid = np.linspace(0, 1, len(KAGGLE_LENGTHS))
    return np.interp(np.random.default_rng(0).random(count), grid, KAGGLE_LENGTHS).round().astype(int)


def new_trainer(device: torch.device, quick: bool, steps: int) -> Trainer:
    recipe = preset("paper", batch_size=4 if quick else 32)
    count, rng = recipe.batch_size * steps, np.random.default_rng(0)
    with device:
        encoder = Encoder(BertModel(BertConfig(**SMALL if quick else {})), tokenizer=None)
        network = Network(recipe.network, encoder.width, 8)
    lengths = simulated_lengths(count * POSTS)
    pieces = Pieces(rng.integers(1000, 30000, lengths.sum()), lengths)
    text = Tokenized(encoder, pieces, np.split(np.arange(len(lengths)), count), np.ones_like(lengths))
    config = Config(traits=list(map(Trait, "abcd")), groups=[[0], [1], [2], [3]], recipe=recipe)
    people = People([["unused"]] * count, rng.integers(2, size=(count, 4)))
    return Trainer(config, network, Labelled(text, people), Team(device))


def padded_step(trainer: Trainer, bf16: bool) -> Callable[[int], None]:
    """The usual loop: a 50 by 70 tensor a person, two forward passes, and as many people at once as fit."""
    text, network, device = trainer.train.text, trainer.network, trainer.team.device
    real = torch.from_numpy(np.arange(TOKENS) < text.pieces.lengths[:, None]).to(device)
    ids = torch.zeros_like(real, dtype=torch.long).masked_scatter(real, torch.tensor(text.pieces.tokens, device=device))
    real, ids = real.view(-1, POSTS, TOKENS), ids.view(-1, POSTS, TOKENS)
    targets = torch.tensor(trainer.targets, device=device)
    optimizer = torch.optim.Adam(trainer.weights.values(), 2e-5)
    at_once = max(1, trainer.token_budget // (2 * POSTS * TOKENS) // (1 if bf16 else 2))
    text.encoder.train()

    def forward(people: torch.Tensor) -> torch.Tensor:
        mask = real[people].flatten(0, 1)
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            states = network.dropout(text.encoder.model(ids[people].flatten(0, 1), mask).last_hidden_state)
            scores = network.attention.context(torch.tanh(network.attention.project(states)))
            posts = (scores.masked_fill(~mask[..., None], -torch.inf).softmax(1) * states).sum(1)
        return network(posts.float().view(len(people), POSTS, -1).mean(1))

    def step(number: int) -> None:
        batch = torch.tensor(list(trainer.batch(number)), device=device)
        optimizer.zero_grad()
        for people in batch.chunk(-(-len(batch) // at_once)):
            passes = forward(people), forward(people)
            loss = sum(trainer.outputs.detection_loss(logits, targets[people]) for logits in passes) / 2
            ((loss + trainer.outputs.consistency_loss(*passes)).sum() / len(batch)).backward()
        optimizer.step()

    return step


def our_step(trainer: Trainer) -> Callable[[int], None]:
    return lambda number: trainer.step(trainer.batch(number), number)


def timed(step: Callable[[int], object], device: torch.device, steps: int, warm_up: int = 4) -> Timing:
    def clock() -> float:
        if device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    for number in range(warm_up):
        step(number)
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    started = clock()
    for number in range(steps):
        step(number)
    seconds = (clock() - started) / steps
    return Timing(seconds, torch.cuda.max_memory_allocated() / 2**30 if device.type == "cuda" else np.nan)


def matrix_rate(device: torch.device, size: int) -> float:
    first, second = torch.randn(2, size, size, dtype=torch.bfloat16, device=device)
    return 2 * size**3 / timed(lambda number: first @ second, device, 30).seconds


def sixteen_gigabytes(trainer: Trainer, steps: int) -> Timing:
    """The allocator is capped at what a 16 GB card leaves to it, so a step that did not fit would fail."""
    device = trainer.team.device
    trainer.token_budget = fitting_budget(trainer.tuned, device, memory=15 * 2**30)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(14.5 * 2**30 / torch.cuda.get_device_properties(device).total_memory)
    try:
        return timed(our_step(trainer), device, steps)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny encoder; implied without a CUDA GPU")
    device = pick_device()
    quick = parser.parse_args().quick or device.type != "cuda"
    steps = 2 if quick else 20

    timings = {
        "paper: fp32, padded": timed(padded_step(new_trainer(device, quick, steps), False), device, 2, warm_up=1),
        "stock: bf16, padded": timed(padded_step(new_trainer(device, quick, steps), True), device, steps // 2),
    }
    trainer = new_trainer(device, quick, steps)
    timings["ours, not compiled"] = timed(our_step(trainer), device, steps)
    if device.type == "cuda":
        timings["ours, within 16 GB"] = sixteen_gigabytes(trainer, steps // 2)
    if can_compile(device):
        trainer = new_trainer(device, quick, steps)
        trainer.tuned.compile_layers()
        print(f"Compiling took {4 * timed(our_step(trainer), device, 4, warm_up=0).seconds:.0f} s.")
        timings["ours"] = timed(our_step(trainer), device, steps)

    peak = matrix_rate(device, 256 if quick else 8192)
    tokens = 2 * len(trainer.train.text.pieces.tokens) / steps
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type
    print(f"{name}: {peak / 1e12:.1f} bf16 TFLOP/s measured; {tokens:,.0f} real tokens a step")
    print(f"{'':22}{'ms a step':>10}{'tokens/s':>11}{'peak GiB':>10}{'of bf16':>9}{'x paper':>9}{'x stock':>9}")
    paper, stock, *_ = timings.values()
    for label, timing in timings.items():
        rate = tokens / timing.seconds
        print(
            f"{label:22}{1000 * timing.seconds:10.0f}{rate:11,.0f}{timing.gigabytes:10.1f}"
            f"{3 * trainer.tuned.flops_per_token * rate / peak:9.1%}"
            f"{paper.seconds / timing.seconds:9.2f}{stock.seconds / timing.seconds:9.2f}"
        )


if __name__ == "__main__":
    main()

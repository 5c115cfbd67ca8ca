"""A tiny random encoder and simulated people, so that the tests need no download."""

import numpy as np
import pandas as pd
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from mvp import Config, People, Trait, preset
from mvp.devices import Team
from mvp.encoder import Encoder
from mvp.network import Network
from mvp.people import flatten
from mvp.tokenized import Tokenized
from mvp.trainer import Labelled, Trainer

WORDS = [f"w{number}" for number in range(40)]
SIZES = {
    "vocab_size": len(WORDS) + 4,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": 80,
    "pad_token_id": 1,
    "initializer_range": 0.3,
}


def tokenizer():
    vocabulary = {word: number for number, word in enumerate(["[CLS]", "[PAD]", "[SEP]", "[UNK]", *WORDS])}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]")


def encoder(kind="bert", **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | changes)
    return Encoder(transformers.AutoModel.from_config(config), tokenizer()).eval()


def posts_of(rng, leaning, count, longest=12):
    """Trait t makes words 2t and 2t + 1 more and less common."""
    chances = np.ones(len(WORDS))
    chances[: 2 * len(leaning)] = 2 * np.exp(np.outer(leaning, [1, -1]).ravel())
    return [" ".join(rng.choice(WORDS, rng.integers(1, longest), p=chances / chances.sum())) for _ in range(count)]


def people(count, seed=0, binary=(True, True), missing=0.0):
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((count, len(binary)))
    labels = np.where(binary, latent > 0, 50 + 10 * latent)
    labels[rng.random(labels.shape) < missing] = np.nan
    return People([posts_of(rng, leaning, rng.integers(4, 10)) for leaning in latent], labels)


def table(people, traits):
    labels = pd.DataFrame(people.labels, columns=traits)
    return labels.assign(person=[f"p{row}" for row in labels.index], text=people.posts).explode("text")


def network(encoder, **changes):
    """The paper's, for three traits."""
    config = Config(traits=list(map(Trait, "abc")), groups=[[0], [1], [2]], recipe=preset("paper", **changes))
    torch.manual_seed(0)
    network = Network(config.recipe.network, encoder.width, 6)
    for weight in network.parameters():  # Several start at zero, which would hide a mistake.
        torch.nn.init.normal_(weight, std=encoder.width**-0.5)
    return config, network.to(encoder.device)


def trainer(encoder, people, budget=None, **changes):
    data = Labelled(Tokenized.of(encoder, *flatten(people.posts), 70), people)
    return Trainer(*network(encoder, **changes), data, Team(encoder.device), budget)

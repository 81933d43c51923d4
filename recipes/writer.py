"""Trains the default writer on model-written examples, and on model-labelled groups of real sentences."""

import random

import numpy as np
import torch

from recipes.common import DATA, arguments, save_adapter, train
from recipes.groups import labelled_groups, written_groups
from rexha_backend.highlights.writer import answer_text, prompt_ids
from rexha_backend.hub import model_folder
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import Settings
from rexha_backend.training.loop import token_losses
from rexha_backend.training.model import ExplainerModel
from rexha_backend.training.precision import fastest_dtype

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
HELD_OUT = 64


def loss(model, batch):
    return token_losses(model(batch), [example.target_ids for example in batch]).mean()


def train_language_model(pairs, tokens, options):
    """`pairs` are a prompt's ids and its answer."""
    examples = [Example(ids, np.array(tokens.encode_answer(answer), np.int32)) for ids, answer in pairs]
    random.Random(0).shuffle(examples)
    settings = Settings(lora_rank=options.rank, lora_layers=options.layers)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = ExplainerModel(model_folder(options.base), 1, settings, fastest_dtype(device))
    train(model, loss, examples[HELD_OUT:], examples[:HELD_OUT], options, pooled_batches=1)
    save_adapter(options.out, options.base, model.llm.get_base_model())


def main():
    defaults = {"layers": 22, "rank": 24, "epochs": 1, "batch_size": 12, "learning_rate": 8e-4}
    options = arguments("writer", __doc__, base=BASE, **defaults)
    tokens = Tokens(options.base)
    groups = [*written_groups(), *labelled_groups(options.public, DATA / "writer/labels.jsonl")]
    train_language_model(
        [(prompt_ids(g.shown, tokens), answer_text(g.worded)) for g in groups], tokens, options
    )


if __name__ == "__main__":
    main()

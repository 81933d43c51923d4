"""The trainable language model under the writer and the generator."""

import random

import numpy as np
import torch

from recipes.common import train
from rexha_backend.hub import model_folder
from rexha_backend.llm.example import Example
from rexha_backend.settings import Settings
from rexha_backend.training.loop import token_losses
from rexha_backend.training.model import ExplainerModel
from rexha_backend.training.precision import fastest_dtype

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
HELD_OUT = 48


def load_base(options):
    settings = Settings(lora_rank=options.rank, lora_layers=options.layers)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return ExplainerModel(model_folder(options.base), 1, settings, fastest_dtype(device))


def loss(model, batch):
    return token_losses(model(batch), [example.target_ids for example in batch]).mean()


def teach(model, pairs, tokens, options):
    """`pairs` are a prompt's ids and its answer."""
    examples = [Example(ids, np.array(tokens.encode_answer(answer), np.int32)) for ids, answer in pairs]
    random.Random(0).shuffle(examples)
    train(model, loss, examples[HELD_OUT:], examples[:HELD_OUT], options, pooled_batches=1)

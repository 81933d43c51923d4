"""What the checker and the critic learn from: texts with a chance for some of the model's outputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn


class Example(NamedTuple):
    input_ids: np.ndarray
    target_ids: np.ndarray  # the same, since batches are made by their length
    answers: Sequence[float]  # for each output, or NaN


def loss(model, batch):
    logits = model(batch)
    answers = torch.tensor([example.answers for example in batch], device=logits.device)
    known = ~answers.isnan()
    losses = nn.functional.binary_cross_entropy_with_logits(logits[known], answers[known], reduction="sum")
    return losses / len(batch)

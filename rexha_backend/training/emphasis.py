"""The explainer's loss, which stresses the words that are particular to a pair."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from rexha_backend.training.example import Example
from rexha_backend.training.loop import Loss

RARE_SHARE = 0.1  # a token is rare if fewer of the targets than this hold it


def stressing_copies(training: Sequence[Example], vocab_size: int, copy_weight: float) -> Loss[Example]:
    rare = rare_tokens(training, vocab_size)

    def loss(model: nn.Module, batch: Sequence[Example]) -> torch.Tensor:
        losses = model(batch)
        return losses @ token_weights(batch, rare, copy_weight).to(losses.device)

    return loss


def rare_tokens(examples: Sequence[Example], vocab_size: int) -> np.ndarray:
    """bool [vocabulary]."""
    holders = np.bincount(np.concatenate([np.unique(e.target_ids) for e in examples]), minlength=vocab_size)
    return holders < RARE_SHARE * len(examples)


def token_weights(batch: Sequence[Example], rare: np.ndarray, copy_weight: float) -> torch.Tensor:
    """Each target token's share of the loss.

    Greedy decoding favours words that fit every item. Stressing the rare words that the prompt supplies
    teaches the model to name what is particular to this one.
    """
    copied = np.concatenate([np.isin(e.target_ids, e.input_ids) & rare[e.target_ids] for e in batch])
    weights = np.where(copied, copy_weight, 1.0)
    return torch.tensor(weights / weights.sum(), dtype=torch.float32)

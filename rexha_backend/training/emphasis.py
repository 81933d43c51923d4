"""The explainer's loss, which stresses the words that are particular to a pair.

Greedy decoding favours words that fit every item. In training, the rare words that the prompt supplies
have their odds divided by `copy_weight` (logit adjustment). The model makes up for that, and so, without
the handicap, names them more readily.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from rexha_backend.llm.example import Example
from rexha_backend.training.loop import Loss, token_losses

RARE_SHARE = 0.1  # a token is rare if fewer of the targets than this hold it


def stressing_copies(training: Sequence[Example], vocab_size: int, copy_weight: float) -> Loss[Example]:
    rare = rare_tokens(training, vocab_size)

    def loss(model: nn.Module, batch: Sequence[Example]) -> torch.Tensor:
        logits = model(batch)
        places = tuple(torch.as_tensor(axis, device=logits.device) for axis in stressed(batch, rare))
        logits.index_put_(places, logits.new_tensor(-math.log(copy_weight)), accumulate=True)
        return token_losses(logits, [example.target_ids for example in batch]).mean()

    return loss


def rare_tokens(examples: Sequence[Example], vocab_size: int) -> np.ndarray:
    """bool [vocabulary]."""
    holders = np.bincount(np.concatenate([np.unique(e.target_ids) for e in examples]), minlength=vocab_size)
    return holders < RARE_SHARE * len(examples)


def stressed(batch: Sequence[Example], rare: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the batch's logits. A word is stressed until the target has used it."""
    rows, columns, start = [], [], 0
    for example in batch:
        ids = np.unique(example.particular_ids[rare[example.particular_ids]])
        uses = example.target_ids[:, None] == ids
        positions, which = np.nonzero(uses.cumsum(axis=0) == uses)
        rows.append(start + positions)
        columns.append(ids[which].astype(np.int64))
        start += len(example.target_ids)
    return np.concatenate(rows), np.concatenate(columns)

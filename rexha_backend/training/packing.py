"""Runs a batch through a transformers model with no padding and no wasted gradient.

A batch goes through in three passes, each with its texts laid end to end in one row:

1. the prefix that all the prompts share, once;
2. each prompt's text up to its first soft token;
3. the rest of each prompt, and its target.

A text attends to its own earlier passes. Nothing trainable feeds the first two below the lowest adapted
layer, so autograd does not go back through them there. The gradients are exactly those of a padded batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

ATTENTION = "rexha_packed"


@dataclass
class Pass:
    """Text i is `pieces[i]`. It continues text i of `earlier`, or its only text."""

    pieces: Sequence[np.ndarray]
    earlier: "Pass | None" = None
    # By layer, then by text: keys and values [2, kv heads, length so far, head size].
    memory: dict[int, list[Tensor]] = field(default_factory=dict)

    def start(self, text: int) -> int:
        if self.earlier is None:
            return 0
        text %= len(self.earlier.pieces)
        return self.earlier.start(text) + len(self.earlier.pieces[text])

    def run(self, decoder: nn.Module, inputs: Tensor) -> Tensor:
        """Embeddings [tokens, hidden] to final states of the same shape."""
        positions = np.concatenate([self.start(i) + np.arange(len(p)) for i, p in enumerate(self.pieces)])
        position_ids = torch.as_tensor(positions, device=inputs.device)[None]
        output = decoder(inputs_embeds=inputs[None], position_ids=position_ids, use_cache=False, packed=self)
        return output.last_hidden_state[0]


def split(prompts: Sequence[np.ndarray], vocab_size: int) -> tuple[int, list[int]]:
    """Where the shared prefix ends, and where each prompt's last pass starts."""
    # A prompt's last token predicts the target's first, so it always belongs to the last pass.
    cuts = [int(np.append(prompt[:-1] >= vocab_size, True).argmax()) for prompt in prompts]
    heads = np.stack([prompt[: min(cuts)] for prompt in prompts])
    shared = int(np.append((heads != heads[0]).any(axis=0), True).argmax())
    return shared, cuts


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, _mask: None, *, packed: Pass, **options: Any
) -> tuple[Tensor, None]:
    """[1, heads, tokens, head size] to [1, tokens, heads, head size], a text at a time."""
    if query.is_cpu:  # where the backward pass of attention is several times slower in bfloat16
        query, key, value = query.float(), key.float(), value.float()
    lengths = [len(piece) for piece in packed.pieces]
    memory = list(torch.cat([key, value]).split(lengths, dim=2))
    if packed.earlier:
        past = packed.earlier.memory[module.layer_idx]
        memory = [torch.cat([past[i % len(past)], own], dim=2) for i, own in enumerate(memory)]
    packed.memory[module.layer_idx] = memory

    outputs = []
    for queries, keys_and_values in zip(query.split(lengths, dim=2), memory, strict=True):
        new, total = queries.shape[2], keys_and_values.shape[2]
        visible = torch.ones(new, total, dtype=torch.bool, device=query.device).tril(total - new)
        with torch.autocast("cpu", enabled=False):
            attended = nn.functional.scaled_dot_product_attention(
                queries, *keys_and_values.split(1), visible, scale=options["scaling"], enable_gqa=True
            )
        outputs.append(attended.transpose(1, 2))
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(ATTENTION, _attend)

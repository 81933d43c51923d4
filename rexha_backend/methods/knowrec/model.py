"""The trainable model: transformers' BART, with graph attention hooked onto each encoder layer."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import BartModel

from rexha_backend.llm.contract import Ids
from rexha_backend.methods.knowrec.inputs import Graph, Inputs, mean_over

RATING_WIDTH = 32


class Batch(NamedTuple):
    """`Graph`s padded to B rows of L tokens and M components."""

    tokens: Tensor  # [B, L]
    present: Tensor  # bool [B, L]
    members: Tensor  # [B, M, L]
    connected: Tensor  # bool [B, M, M]; padding is connected to itself alone
    sides: Tensor  # [B, 2, L], averaging

    @classmethod
    def of(cls, graphs: Sequence[Graph], device: torch.device) -> "Batch":
        tokens, present, members, connected, sides = (
            _padded(arrays).to(device)
            for arrays in zip(
                *(
                    (g.tokens, np.ones(len(g.tokens), bool), g.members, g.connected, mean_over(g.sides))
                    for g in graphs
                ),
                strict=True,
            )
        )
        alone = torch.eye(connected.shape[1], dtype=torch.bool, device=device)
        return cls(tokens, present, members, connected | alone, sides)


class GraphAttention(nn.Module):
    """Pools tokens into components, attends along the graph's edges, and gathers the result back."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(4))

    def forward(self, states: Tensor, members: Tensor, connected: Tensor) -> Tensor:
        """[B, L, width] to the same shape."""
        components = members @ states / members.sum(dim=-1, keepdim=True).clamp(min=1)
        query, key, value = (
            project(components).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        attended = nn.functional.scaled_dot_product_attention(query, key, value, connected[:, None])
        return members.mT @ self.out_proj(attended.transpose(1, 2).flatten(2))


class KnowRec(nn.Module):
    """Every added part starts so that the model computes exactly what the pretrained BART does."""

    def __init__(self, folder: Path, graph_attention: bool = True) -> None:
        super().__init__()
        self.inputs = Inputs(folder)
        # On a CPU, these dropouts would take a fifth of the time, and fused attention in bfloat16 as much.
        quick = {"attention_dropout": 0.0, "activation_dropout": 0.0, "attn_implementation": "eager"}
        self.bart = BartModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True, **quick)
        self.bart.shared.requires_grad_(False)
        width, heads = self.bart.config.d_model, self.bart.config.encoder_attention_heads
        self.graph = nn.ModuleList()
        for layer in self.bart.encoder.layers if graph_attention else ():
            self.graph.append(attention := GraphAttention(width, heads))
            attention.load_state_dict(layer.self_attn.state_dict())
            nn.init.zeros_(attention.out_proj.weight)
            nn.init.zeros_(attention.out_proj.bias)
        self.bridge = nn.Linear(width, width)
        nn.init.eye_(self.bridge.weight)
        nn.init.zeros_(self.bridge.bias)
        self.user, self.item = nn.Linear(width, RATING_WIDTH), nn.Linear(width, RATING_WIDTH)
        nn.init.zeros_(self.item.weight)
        nn.init.zeros_(self.item.bias)

    def encode(self, prompts: Sequence[Ids]) -> tuple[Tensor, Batch]:
        """The encoder's last states, [B, L, width]."""
        batch = Batch.of([self.inputs.graph(ids) for ids in prompts], self.bart.device)

        def add_graph(attention: nn.Module, _layer: nn.Module, given: tuple, output: Tensor) -> Tensor:
            return output + attention(given[0], batch.members, batch.connected)

        with ExitStack() as hooks:
            for layer, attention in zip(self.bart.encoder.layers, self.graph, strict=False):
                hooks.enter_context(layer.register_forward_hook(partial(add_graph, attention)))
            return self.bart.encoder(batch.tokens, batch.present).last_hidden_state, batch

    def rate(self, sides: Tensor) -> Tensor:
        """[B, 2, width], the mean states of the user and the item, to [B]: see `Inputs.rating_id`."""
        return (self.user(sides[:, 0]) * self.item(sides[:, 1])).float().sum(dim=-1)

    def forward(self, prompts: Sequence[Ids], targets: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        """The logits at every target token, [tokens, vocabulary], and the ratings."""
        states, batch = self.encode(prompts)
        start = self.bart.config.decoder_start_token_id
        shifted = [torch.as_tensor(np.append(start, target[:-1]), device=states.device) for target in targets]
        decoded = self.bart.decoder(
            pad_sequence(shifted, batch_first=True),
            encoder_hidden_states=self.bridge(states),
            encoder_attention_mask=batch.present,
            use_cache=False,
        ).last_hidden_state
        predicting = torch.cat([rows[: len(ids)] for rows, ids in zip(decoded, targets, strict=True)])
        return predicting @ self.bart.shared.weight.T, self.rate(batch.sides @ states)

    def save(self, file: Path) -> None:
        """In float16. Tied weights are saved once, under the name `bart.shared.weight`."""
        save_file({name: weight.detach().half().cpu() for name, weight in self.named_parameters()}, file)


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    shape = np.max([array.shape for array in arrays], axis=0)
    return torch.as_tensor(np.stack([np.pad(a, [(0, n) for n in shape - a.shape]) for a in arrays]))

"""The reference engine: transformers' own model, in float32 on a CPU and bfloat16 on CUDA.

Only attention is replaced, to read and write the scheduler's slots.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AutoModelForCausalLM

from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.contract import Ids
from rexha_backend.llm.engine import Chunk, Engine, Layout


class TorchEngine(Engine):
    mixes_steps = True

    def __init__(self, model: Any, gpu_cache_share: float = 0.75) -> None:
        """Takes over `model`, which cannot be called in the ordinary way afterwards.

        `gpu_cache_share` is of the memory left by the weights. The rest is for activations and other models.
        """
        # On Hopper torch prefers cuDNN's attention, which plans anew for each shape, and so at every step.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self._shape = Architecture(model.config.to_dict())
        self.vocab_size, self.hidden_size = self._shape.vocab_size, self._shape.hidden_size
        self.context_length = self._shape.context_length
        self._model = model.eval()
        model.set_attn_implementation("rexha_slots")
        if model.device.type == "cuda":
            torch.cuda.empty_cache()  # what a closed engine left with torch would count as used
            self.max_slots, cache_bytes = 192, int(gpu_cache_share * torch.cuda.mem_get_info(model.device)[0])
        else:
            self.max_slots, cache_bytes = 16, 1 << 30
        self.cache_tokens = cache_bytes // (model.dtype.itemsize * self._shape.cache_values)

    @classmethod
    def load(cls, folder: Path, threads: int | None, gpu_cache_share: float) -> "TorchEngine":
        Architecture.read(folder)  # refuses other architectures before their weights are read
        if threads:
            torch.set_num_threads(threads)
        device, dtype = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        return cls(model.to(device), gpu_cache_share)

    @torch.inference_mode()
    def allocate(self, slots: int, capacity: int) -> None:
        model, shape = self._model, self._shape
        self._cache: Any = None  # the old one and the new one may not fit together
        size = (shape.layers, 2, slots, shape.kv_heads, capacity, shape.head_size)
        self._cache = torch.zeros(size, dtype=model.dtype, device=model.device)

    @torch.inference_mode()
    def copy(self, source: int, target: int, start: int, stop: int) -> None:
        self._cache[:, :, target, :, start:stop] = self._cache[:, :, source, :, start:stop]

    @torch.inference_mode()
    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        model = self._model
        parts = [part for part in (prompts, decodes) if part]
        groups = [Group(Layout(part), self._cache, self._shape) for part in parts]
        chunks = [chunk for part in parts for chunk in part]
        layout = Layout(chunks)
        ids = np.concatenate([chunk.ids for chunk in chunks])
        rows = model.get_input_embeddings()(
            torch.as_tensor(ids.clip(max=self.vocab_size - 1), device=model.device)
        )
        if prompts and (table := prompts[0].table) is not None:
            soft = np.flatnonzero(ids >= self.vocab_size)
            rows[soft] = torch.as_tensor(table[ids[soft] - self.vocab_size]).to(rows)
        hidden = model.model(
            inputs_embeds=rows[None],
            position_ids=torch.as_tensor(layout.positions, device=model.device)[None],
            use_cache=False,
            slot_groups=groups,
        ).last_hidden_state[0]
        logits = model.lm_head(hidden[layout.outputs])
        for row, bias in enumerate(bias for chunk in chunks for bias in chunk.biases):
            if bias:
                logits[row, list(bias)] += logits.new_tensor(list(bias.values()))
        return logits.argmax(-1).int().cpu().numpy()


class Group:
    """Chunks of similar length, which attend in one padded call."""

    def __init__(self, layout: Layout, cache: torch.Tensor, shape: Architecture) -> None:
        self.slots, self.positions, self.pad, self.unpad = (
            torch.as_tensor(index, device=cache.device)
            for index in (layout.slots, layout.positions, layout.pad, layout.unpad)
        )
        self.cache, self.span = cache, layout.span
        # CUDA's fused attention wants aligned masks.
        self.length = -(-int(layout.lengths.max()) // 16) * 16
        hidden = torch.arange(self.length, device=cache.device) > self.positions[self.pad][..., None]
        mask = torch.zeros_like(hidden, dtype=cache.dtype).masked_fill_(hidden, -torch.inf)  # [B, S, length]
        self.mask = mask.repeat_interleave(shape.heads // shape.kv_heads, dim=1)[:, None]

    def attend(self, layer: int, query: Any, key: Any, value: Any, scale: float) -> torch.Tensor:
        """Each of [T, heads, d]."""
        keys, values = self.cache[layer]
        keys[self.slots, :, self.positions] = key
        values[self.slots, :, self.positions] = value
        # Query heads that share a key head become extra rows, so the cache is never repeated.
        rows = query[self.pad].unflatten(2, (key.shape[1], -1)).transpose(1, 2)  # [B, kv, S, group, d]
        seen = (self.span, slice(None), slice(self.length))
        attended = torch.nn.functional.scaled_dot_product_attention(
            rows.flatten(2, 3), keys[seen], values[seen], self.mask, scale=scale
        )
        return attended.reshape(rows.shape).transpose(1, 2).reshape(-1, *query.shape[1:])[self.unpad]


def _attend(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    _mask: Any,
    scaling: float,
    slot_groups: list[Group],
    **_: Any,
) -> tuple[torch.Tensor, None]:
    sizes = [len(group.slots) for group in slot_groups]
    pieces = (states[0].transpose(0, 1).split(sizes) for states in (query, key, value))
    attended = [
        group.attend(module.layer_idx, queries, keys, values, scaling)
        for group, queries, keys, values in zip(slot_groups, *pieces, strict=True)
    ]
    return torch.cat(attended)[None], None


AttentionInterface.register("rexha_slots", _attend)

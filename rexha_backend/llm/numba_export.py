"""Writes a LLaMA-family checkpoint as the 8-bit arrays that the kernels read.

Before each product, the input channels are balanced against the weights.
"""

from pathlib import Path

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.calibration import CONVERSATION, Activations, Floats, balance, rms_norm, trace
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.kernels.linear import LOG2_E, Matrices
from rexha_backend.llm.kernels.processor import HALF, HALF_VIEW
from rexha_backend.llm.kernels.tiles import COLUMNS
from rexha_backend.llm.packing import pack, padded, save_layer
from rexha_backend.llm.tokens import Tokens
from rexha_backend.progress import progress
from rexha_backend.weights import Weights


def export(source: Path, target: Path) -> None:
    """Fill `target` with a file for each array of `kernels.decoder.Model`, and the engine's tables."""
    model, weights = Architecture.read(source), Weights(source)
    _check_sizes(model, weights)
    cos, sin = model.rotary_tables()
    np.save(target / "rotary.npy", _paired(np.stack([np.hstack([cos, cos]), np.hstack([-sin, sin])], 1), 2))
    embeddings = weights["model.embed_tokens.weight"]
    head = embeddings if model.tied else weights["lm_head.weight"]
    np.save(target / "embeddings.npy", padded(embeddings.astype(HALF_VIEW), 1).view(HALF))
    if not model.tied:
        np.save(target / "head.npy", padded(head.astype(HALF_VIEW), 1).view(HALF))
    ids = Tokens(source).chat([(role, [text]) for role, text in CONVERSATION])[: model.context_length]

    first_cache = []
    with progress("Quantising", model.layers, "layer") as bar:
        for layer, seen in enumerate(trace(model, weights, embeddings[ids])):
            for name, matrices in _layer(model, weights, f"model.layers.{layer}.", seen).items():
                save_layer(target, name, matrices, layer, model.layers)
            first_cache.append(seen.first_cache)
            bar.update()
        # Subtracting the mean row shifts all logits alike, and leaves far less to quantise.
        head, norm = head - head.mean(axis=0), weights["model.norm.weight"]
        packed = _balanced(head, np.zeros(len(head)), rms_norm(seen.stream, model) * norm, norm)
        save_layer(target, "head", packed, 0, 1)
    keys, values = np.stack(first_cache, 1)  # each [L, kv_heads, head_size]
    np.savez(target / "first.npz", id=ids[0], keys=_paired(keys, 2), values=values)
    np.save(target / "norm.npy", padded(norm, 0))


def _balanced(matrix: Floats, bias: np.ndarray, inputs: Floats, gains: Floats | float) -> Matrices:
    """One layer's `matrix` [out, in]. `inputs` [tokens, in] is a sample of its input, times `gains`."""
    scales = balance(inputs, matrix)
    return pack(matrix * scales, bias, gains / scales)


def _check_sizes(model: Architecture, weights: Weights) -> None:
    """The kernels take some sizes from config.json and others from the arrays, and check no index."""
    rows = dict.fromkeys(["model.embed_tokens", *([] if model.tied else ["lm_head"])], model.vocab_size)
    for layer in range(model.layers):
        for name, heads in zip("qkv", (model.heads, model.kv_heads, model.kv_heads), strict=True):
            rows[f"model.layers.{layer}.self_attn.{name}_proj"] = heads * model.head_size
    for name, count in rows.items():
        if (shape := weights.shape(f"{name}.weight")) != (expected := (count, model.hidden_size)):
            raise InvalidInput(f"The language model's {name} is {shape}, but config.json implies {expected}.")


def _layer(model: Architecture, weights: Weights, prefix: str, seen: Activations) -> dict[str, Matrices]:
    def linear(name: str) -> Floats:
        """[out, in + 1], with the bias last, so that it moves with its row."""
        return np.column_stack(weights.stack(prefix + name))

    def packed(matrix: Floats, inputs: Floats, norm: str = "") -> Matrices:
        gains = weights[f"{prefix}{norm}.weight"] if norm else 1.0
        return _balanced(matrix[:, :-1], matrix[:, -1], inputs, gains)

    def turning(name: str) -> Floats:
        matrix = linear(f"self_attn.{name}_proj")
        return _paired(matrix.reshape(-1, model.head_size, matrix.shape[1]), 1).reshape(matrix.shape)

    query = turning("q") * (LOG2_E * model.head_size**-0.5)
    qkv = np.vstack([query, turning("k"), linear("self_attn.v_proj")])
    halves = [padded(linear(f"mlp.{name}_proj"), 0) for name in ("gate", "up")]
    gate_up = np.stack([half.reshape(-1, COLUMNS // 2, half.shape[1]) for half in halves], 1)
    return {
        "qkv": packed(qkv, seen.attention_input, "input_layernorm"),
        "attended": packed(linear("self_attn.o_proj"), seen.attended),
        "gate_up": packed(
            gate_up.reshape(-1, gate_up.shape[-1]), seen.feed_forward_input, "post_attention_layernorm"
        ),
        "down": packed(linear("mlp.down_proj"), seen.inner),
    }


def _paired(heads: Floats, axis: int) -> Floats:
    """Each channel of a head's first half, then the one of the second half that it rotates with."""
    return heads.take(np.arange(heads.shape[axis]).reshape(2, -1).T.ravel(), axis)

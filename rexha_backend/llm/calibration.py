"""One short conversation run through a checkpoint in float32, to see how large each channel gets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.weights import Weights

Floats = NDArray[np.float32]
CONVERSATION = [
    (
        "user",
        "I bought this kettle in March for $25, and it still boils water fast. The lid is stiff, though! "
        "My sister, who lives in Lisbon, prefers the older model. "
        "Would I like it? Tell me why in a sentence.",
    ),
    (
        "assistant",
        "You value quiet, sturdy things, and reviewers say that this one lasts for years. "
        "The film's plot is slow, but the acting and the music are wonderful.",
    ),
]


@dataclass(frozen=True)
class Activations:
    """What one layer's matrices read, each [tokens, channels], and the layer's output."""

    attention_input: Floats
    attended: Floats
    feed_forward_input: Floats
    inner: Floats
    stream: Floats
    first_cache: Floats
    """[2, kv_heads, head_size]: the key and value of the first token."""


def trace(model: Architecture, weights: Weights, stream: Floats) -> Iterator[Activations]:
    """`stream` is the embeddings, [tokens, H]."""
    count = len(stream)
    cos, sin = (table[:count] for table in model.rotary_tables())
    future = np.triu(np.full((count, count), -np.inf, np.float32), 1)

    def linear(rows: Floats, name: str) -> Floats:
        return rows @ weights[f"{name}.weight"].T + weights.bias(name)

    def heads(rows: Floats) -> Floats:
        """[kv_heads, group, tokens, head_size]"""
        return rows.reshape(count, model.kv_heads, -1, model.head_size).transpose(1, 2, 0, 3)

    def rotate(rows: Floats) -> Floats:
        low, high = np.split(rows, 2, axis=-1)
        return np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)

    for layer in range(model.layers):
        prefix = f"model.layers.{layer}."
        first = rms_norm(stream, model) * weights[prefix + "input_layernorm.weight"]
        query, key, value = (heads(linear(first, f"{prefix}self_attn.{name}_proj")) for name in "qkv")
        query, key = rotate(query), rotate(key)
        attention = softmax(query @ key.swapaxes(2, 3) * model.head_size**-0.5 + future, axis=-1)
        attended = (attention @ value).transpose(2, 0, 1, 3).reshape(count, -1)
        stream = stream + linear(attended, prefix + "self_attn.o_proj")
        second = rms_norm(stream, model) * weights[prefix + "post_attention_layernorm.weight"]
        gate = linear(second, prefix + "mlp.gate_proj")
        inner = gate * expit(gate) * linear(second, prefix + "mlp.up_proj")
        stream = stream + linear(inner, prefix + "mlp.down_proj")
        yield Activations(first, attended, second, inner, stream, np.stack([key, value])[:, :, 0, 0])


def rms_norm(stream: Floats, model: Architecture) -> Floats:
    return stream / np.sqrt(np.square(stream).mean(axis=1, keepdims=True) + model.epsilon)


def balance(inputs: Floats, matrix: Floats) -> Floats:
    """Divide the input channels and multiply the matrix's columns by this, for the least rounding error.

    It makes the two equally large (as in SmoothQuant). The first token is left out: its activations
    are thousands of times the others', and the engine does not compute it.
    """
    power = np.square(inputs[1:]).mean(axis=0)
    size = np.sqrt(power + 0.1 * np.median(power)).clip(1e-8)
    return np.sqrt(size / np.linalg.norm(matrix, axis=0).clip(1e-8)).astype(np.float32)

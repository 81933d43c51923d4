"""Writes a LLaMA-family checkpoint as an 8-bit ONNX graph.

Before each product, the input channels are balanced against the weights.
"""

from pathlib import Path

import numpy as np

from rexha_backend.llm.calibration import CONVERSATION, Activations, Floats, balance, rms_norm, trace
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.tokens import Tokens
from rexha_backend.onnx_graph import Graph, Quantised
from rexha_backend.progress import progress
from rexha_backend.weights import Weights

INPUTS: dict[str, type] = {
    "embeddings": np.float32,  # [T, H]; the others come from engine.Layout
    **dict.fromkeys(("pad", "unpad", "outputs"), np.int64),
    **dict.fromkeys(("counts", "last_positions", "longest"), np.int32),
}


def export(source: Path, target: Path) -> None:
    """Fill `target` with model.onnx, its weights, and the tables that stay outside the graph."""
    model, weights = Architecture.read(source), Weights(source)
    embeddings = weights["model.embed_tokens.weight"]
    head = embeddings if model.tied else weights["lm_head.weight"]
    np.save(target / "embeddings.npy", embeddings.astype(np.float16))
    if not model.tied:
        np.save(target / "head.npy", head.astype(np.float16))
    ids = Tokens(source).chat([(role, [text]) for role, text in CONVERSATION])[: model.context_length]

    graph, first_cache = Graph(target / "model.onnx"), []
    with progress("Quantising", model.layers, "layer") as bar:
        decoder = Decoder(graph, model, weights)
        stream = "embeddings"
        for layer, seen in enumerate(trace(model, weights, embeddings[ids])):
            stream = decoder.feed_forward(decoder.attend(stream, layer, seen), layer, seen)
            first_cache.append(seen.first_cache)
            bar.update()
        decoder.predict(stream, head, seen)
    np.savez(target / "first.npz", id=ids[0], cache=first_cache)

    caches = [f"{kind}{layer}" for layer in range(model.layers) for kind in ("keys", "values")]
    outputs = ["logits", "hidden", *(f"new_{name}" for name in caches)]
    graph.save(INPUTS | dict.fromkeys(caches, np.float32), outputs)


class Decoder:
    """The layers. Shapes: T packed tokens, padded to [B, S] for attention; H hidden channels."""

    def __init__(self, graph: Graph, model: Architecture, weights: Weights) -> None:
        self.graph, self.node, self.model, self.weights = graph, graph.node, model, weights
        self.rotary = [graph.constant(table) for table in model.rotary_tables()]
        self.zero_points = graph.zero_points("embeddings")

    def attend(self, stream: str, layer: int, seen: Activations) -> str:
        node, prefix = self.node, f"model.layers.{layer}."
        matrix, bias = self.weights.stack(*(f"{prefix}self_attn.{name}_proj" for name in "qkv"))
        scales = balance(seen.attention_input, matrix)
        rows = self._normalise(stream, prefix + "input_layernorm", scales)
        qkv = self.graph.product(self._quantise(rows, len(scales)), matrix * scales, bias)
        attended = node(
            "GroupQueryAttention",
            *(node("Gather", qkv, "pad"), "", "", f"keys{layer}", f"values{layer}"),
            *("last_positions", "longest", *self.rotary, *[""] * 7, "counts"),
            outputs=[f"attended{layer}", f"new_keys{layer}", f"new_values{layer}"],
            num_heads=self.model.heads,
            kv_num_heads=self.model.kv_heads,
            do_rotary=1,
        )
        unpad = "unpad"
        if layer == self.model.layers - 1:  # from here on, only the positions that predict a token matter
            stream, unpad, self.zero_points = (
                node("Gather", value, "outputs") for value in (stream, unpad, self.zero_points)
            )
        rows = node("Gather", node("Flatten", attended, axis=2), unpad)
        matrix, bias = self.weights.stack(prefix + "self_attn.o_proj")
        return node("Add", stream, self.graph.product(self._quantise(rows, matrix.shape[1]), matrix, bias))

    def feed_forward(self, stream: str, layer: int, seen: Activations) -> str:
        node, prefix = self.node, f"model.layers.{layer}."
        (gate, gate_bias), (up, up_bias), (down, down_bias) = (
            self.weights.stack(f"{prefix}mlp.{name}_proj") for name in ("gate", "up", "down")
        )
        outer, inner = balance(seen.feed_forward_input, np.vstack([gate, up])), balance(seen.inner, down)
        rows = self._quantise(self._normalise(stream, prefix + "post_attention_layernorm", outer), len(outer))
        gated = node(
            "Mul",
            node("QuickGelu", self.graph.product(rows, gate * outer, gate_bias), alpha=1.0),  # SiLU
            self.graph.product(rows, up * outer / inner[:, None], up_bias / inner),
        )
        return node(
            "Add", stream, self.graph.product(self._quantise(gated, len(inner)), down * inner, down_bias)
        )

    def predict(self, stream: str, head: Floats, seen: Activations) -> None:
        # Subtracting the mean row shifts all logits alike, and leaves far less to quantise.
        head = head - head.mean(axis=0)
        scales = balance(rms_norm(seen.stream, self.model) * self.weights["model.norm.weight"], head)
        rows = self._normalise(stream, "model.norm", scales)
        self.node("Mul", rows, scales, outputs=["hidden"])
        self.node(
            "Identity",
            self.graph.product(self._quantise(rows, len(scales)), head * scales),
            outputs=["logits"],
        )

    def _normalise(self, stream: str, norm: str, scales: Floats) -> str:
        weight = self.weights[f"{norm}.weight"] / scales
        return self.node("SimplifiedLayerNormalization", stream, weight, epsilon=self.model.epsilon)

    def _quantise(self, rows: str, width: int) -> Quantised:
        return self.graph.quantise(rows, width, self.zero_points)

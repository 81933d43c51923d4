"""Writes a trained KnowRec as two ONNX graphs: the encoder, and one cached step of the decoder."""

import json
from pathlib import Path

import numpy as np

from rexha_backend.methods.knowrec.engine import CACHES
from rexha_backend.onnx_graph import Graph, Quantised
from rexha_backend.weights import Weights

POSITION_OFFSET = 2  # BART's first position is this row of its table
ENCODER_INPUTS = dict.fromkeys(("embedded", "pool", "gather", "graph_mask"), np.float32)
DECODER_INPUTS: dict[str, type] = {
    "embedded": np.float32,  # [T, width], a token for each running request
    "pad": np.int64,  # this and the next four come from `llm.engine.Layout`
    "unpad": np.int64,
    **dict.fromkeys(("counts", "last_positions", "longest", "memory_last", "memory_longest"), np.int32),
}


def export(source: Path, target: Path) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), Weights(source)
    words = weights["bart.shared.weight"]
    np.save(target / "words.npy", words.astype(np.float16))
    tables = {
        f"{side}_positions": weights[f"bart.{side}.embed_positions.weight"][POSITION_OFFSET:]
        for side in ("encoder", "decoder")
    }
    tables |= {f"{n}_{part}": weights[f"{n}.{part}"] for n in ("user", "item") for part in ("weight", "bias")}
    np.savez(target / "tables.npz", **tables)
    Encoder(target / "encoder.onnx", config, weights).write()
    Decoder(target / "decoder.onnx", config, weights).write()


class Stack:
    """What the two graphs share. States are [tokens, width]."""

    side: str

    def __init__(self, path: Path, config: dict, weights: Weights) -> None:
        self.graph, self.config, self.weights = Graph(path), config, weights
        self.node, self.width = self.graph.node, config["d_model"]
        self.heads = config[f"{self.side}_attention_heads"]
        self.layers = [f"bart.{self.side}.layers.{layer}" for layer in range(config[f"{self.side}_layers"])]
        self.zero_points = self.graph.zero_points("embedded")

    def quantise(self, rows: str) -> Quantised:
        return self.graph.quantise(rows, self.width, self.zero_points)

    def linear(self, rows: Quantised, *names: str) -> str:
        """The named layers' outputs, side by side."""
        return self.graph.product(rows, *self.weights.stack(*names))

    def norm(self, name: str, *terms: str) -> str:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        # Sum, because Add would be fused into SkipLayerNormalization, which is far slower on a CPU.
        return self.node("LayerNormalization", self.node("Sum", *terms), weight, bias, epsilon=1e-5)

    def embed(self) -> str:
        return self.norm(f"bart.{self.side}.layernorm_embedding", "embedded")

    def after_attention(self, states: str, attended: str, name: str) -> str:
        mixed = self.linear(self.quantise(attended), f"{name}.out_proj")
        return self.norm(f"{name}_layer_norm", states, mixed)

    def feed_forward(self, states: str, layer: str) -> str:
        up = self.weights[f"{layer}.fc1.weight"]
        wide = self.graph.product(self.quantise(states), up)
        wide = self.node("BiasGelu", wide, self.weights[f"{layer}.fc1.bias"])
        down = self.linear(self.graph.quantise(wide, len(up), self.zero_points), f"{layer}.fc2")
        return self.norm(f"{layer}.final_layer_norm", states, down)


class Encoder(Stack):
    """One pair's L tokens and M components.

    `pool` is [M, L], `gather` [L, M] and `graph_mask` [1, 1, M, M]. It gives the last states, and as
    `memory` [L, layers * 2 * width] the keys and values that the decoder's cross-attention reads.
    """

    side = "encoder"

    def write(self) -> None:
        node, states = self.node, self.embed()
        component_zeros = self.graph.zero_points("pool")
        for number, layer in enumerate(self.layers):
            name = f"{layer}.self_attn"
            attended = self.attend(self.quantise(states), name)
            terms = [self.feed_forward(self.after_attention(states, attended, name), layer)]
            if f"graph.{number}.q_proj.weight" in self.weights:
                pooled = self.graph.quantise(node("MatMul", "pool", states), self.width, component_zeros)
                attended = self.attend(pooled, f"graph.{number}", "", "", "graph_mask")
                rows = self.graph.quantise(attended, self.width, component_zeros)
                terms.append(node("MatMul", "gather", self.linear(rows, f"graph.{number}.out_proj")))
            states = node("Sum", *terms)
        node("Identity", states, outputs=["states"])

        # The bridge is linear, and only these projections read it, so it is folded into them.
        names = [
            f"bart.decoder.layers.{layer}.encoder_attn.{part}_proj"
            for layer in range(self.config["decoder_layers"])
            for part in "kv"
        ]
        matrix, bias = self.weights.stack(*names)
        bridge, shift = self.weights["bridge.weight"], self.weights["bridge.bias"]
        memory = self.graph.product(self.quantise(states), matrix @ bridge, matrix @ shift + bias)
        node("Identity", memory, outputs=["memory"])
        self.graph.save(ENCODER_INPUTS, ["states", "memory"])

    def attend(self, rows: Quantised, name: str, *options: str) -> str:
        parts = (self.node("Unsqueeze", self.linear(rows, f"{name}.{part}_proj"), [0]) for part in "qkv")
        return self.node(
            "Squeeze", self.node("MultiHeadAttention", *parts, *options, num_heads=self.heads), [0]
        )


class Decoder(Stack):
    """T tokens, padded for attention to the B slots of the caches, each [B, heads, capacity, head size]."""

    side = "decoder"

    def write(self) -> None:
        node, states = self.node, self.embed()
        heads = {"num_heads": self.heads, "kv_num_heads": self.heads}
        nothing_new = node("Slice", node("Gather", states, "pad"), [0], [0], [1])  # [B, 0, width]
        caches = []
        for number, layer in enumerate(self.layers):
            caches += (own := [f"{kind}{number}" for kind in CACHES])
            name = f"{layer}.self_attn"
            joined = self.linear(self.quantise(states), *(f"{name}.{part}_proj" for part in "qkv"))
            attended = node(
                "GroupQueryAttention",
                *(node("Gather", joined, "pad"), "", "", *own[:2], "last_positions", "longest"),
                *(*[""] * 9, "counts"),
                outputs=[f"attended{number}", *(f"new_{cache}" for cache in own[:2])],
                **heads,
            )
            states = self.after_attention(states, self.unpad(attended), name)

            name = f"{layer}.encoder_attn"
            query = node("Gather", self.linear(self.quantise(states), f"{name}.q_proj"), "pad")
            attended = node(
                "GroupQueryAttention",
                *(query, nothing_new, nothing_new, *own[2:], "memory_last", "memory_longest"),
                outputs=[f"recalled{number}", *(f"new_{cache}" for cache in own[2:])],
                causal=0,
                **heads,
            )
            states = self.feed_forward(self.after_attention(states, self.unpad(attended), name), layer)

        words = self.weights["bart.shared.weight"]
        node("Identity", states, outputs=["hidden"])
        # Subtracting the mean row shifts all logits alike, and leaves far less to quantise.
        logits = self.graph.product(self.quantise(states), words - words.mean(axis=0))
        node("Identity", logits, outputs=["logits"])
        outputs = ["logits", "hidden", *(f"new_{cache}" for cache in caches)]
        self.graph.save(DECODER_INPUTS | dict.fromkeys(caches, np.float32), outputs)

    def unpad(self, attended: str) -> str:
        return self.node("Gather", self.node("Flatten", attended, axis=2), "unpad")

"""Writes a BERT-like model as an ONNX graph for batches of texts of equal length.

No value is shared between texts: there is no padding.
"""

from pathlib import Path

import numpy as np

from rexha_backend.onnx_graph import Graph
from rexha_backend.retrieval.checkpoint import Checkpoint


class _Writer:
    """States are [batch * length, width]."""

    def __init__(self, graph: Graph, model: Checkpoint, longest: int) -> None:
        self.op, self.model, self.longest = graph.node, model, longest
        self.texts = self.op("Shape", "embedded", end=2)  # batch, length
        self.rows = self.op("Flatten", "embedded", axis=2)

    def by_text(self, x: str, *sizes: int) -> str:
        """[batch, length, *sizes]."""
        return self.op("Reshape", x, self.op("Concat", self.texts, list(sizes), axis=0))

    def linear(self, x: str, *names: str) -> str:
        weight, bias = self.model.linear(*names)
        return self.op("Add", self.op("MatMul", x, weight), bias)

    def norm(self, x: str, name: str) -> str:
        weight, bias = self.model[f"{name}.weight"], self.model[f"{name}.bias"]
        return self.op("LayerNormalization", x, weight, bias, epsilon=self.model.epsilon)

    def distances(self) -> None:
        """The indexes that relative attention needs, worked out once for all layers."""
        op = self.op
        batch, length = (op("Shape", "embedded", start=axis, end=axis + 1) for axis in (0, 1))
        j = op("Range", 0, op("Squeeze", length), 1)
        self.window = op("Sub", self.longest, length), op("Add", self.longest, length)
        self.distance = op("Add", op("Sub", op("Unsqueeze", j, [1]), j), length)  # [i, j], into the window
        self.picks = op("Expand", self.distance, op("Concat", batch, [self.model.heads, 1, 1], axis=0))

    def windowed(self, table: np.ndarray) -> str:
        """The distances of a [heads, 2 * longest, ...] table that occur at this length."""
        return self.op("Slice", table, *self.window, [1])

    def attention(self, x: str, layer: int) -> str:
        op, model = self.op, self.model
        size = model.width // model.heads
        joined = self.linear(x, f"{layer}.query", f"{layer}.key", f"{layer}.value")
        joined = op("Transpose", self.by_text(joined, 3, model.heads, size), perm=[2, 0, 3, 1, 4])
        query, key, value = (op("Gather", joined, part) for part in range(3))  # [batch, heads, length, size]
        scale = (size * (3 if model.family == "deberta-v2" else 1)) ** -0.5
        scores = op("FusedMatMul", query, key, transB=1, alpha=scale)
        if model.family == "mpnet":
            biases = self.windowed(model.distance_biases(self.longest))
            scores = op("Add", scores, op("Gather", biases, self.distance, axis=1))
        elif model.family == "deberta-v2":
            far_query, far_key = (
                self.windowed(model.distance_vectors(f"{layer}.{part}", self.longest) * scale)
                for part in ("query", "key")
            )
            for left, right, axis in ((query, far_key, 3), (far_query, key, 2)):
                by_distance = op("FusedMatMul", left, right, transB=1)
                scores = op("Add", scores, op("GatherElements", by_distance, self.picks, axis=axis))
        mixed = op("MatMul", op("Softmax", scores), value)
        return op("Reshape", op("Transpose", mixed, perm=[0, 2, 1, 3]), [-1, model.width])

    def outputs(self, first_token: bool) -> str:
        """[batch, 1 or length, width]. ONNX Runtime's own mean would round by the size of the batch."""
        op, model = self.op, self.model
        if model.family in ("mpnet", "deberta-v2"):
            self.distances()
        x = self.norm(self.rows, "embeddings.LayerNorm")
        for layer in range(model.layers):
            attended = self.attention(x, layer)
            if first_token and layer == model.layers - 1:
                x, attended = (
                    op("Gather", self.by_text(rows, model.width), 0, axis=1) for rows in (x, attended)
                )
            # Sum, because Add would be fused into SkipLayerNormalization, which is far slower on a CPU.
            x = self.norm(op("Sum", self.linear(attended, f"{layer}.mix"), x), f"{layer}.mix_norm")
            weight, bias = model.linear(f"{layer}.up")
            wide = op("BiasGelu", op("MatMul", x, weight), bias)
            x = self.norm(op("Sum", self.linear(wide, f"{layer}.down"), x), f"{layer}.down_norm")
        return op("Unsqueeze", x, [1]) if first_token else self.by_text(x, model.width)


def export(model: Checkpoint, folder: Path, longest: int, first_token: bool) -> None:
    graph = Graph(folder / "model.onnx")
    graph.save({"embedded": np.float32}, [_Writer(graph, model, longest).outputs(first_token)])

"""Writing ONNX graphs whose matrix products have 8-bit weights and activations.

Before a product, the input channels are mixed in blocks by a Hadamard matrix, which spreads a token's
few huge values. Each token has its own scale, so its result never depends on the others in its batch.
"""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from rexha_backend.rounding import mixing_matrix, round_weights

BLOCK = 32
INLINE_BYTES = 1 << 16
CONTRIB = frozenset(
    {
        "BiasGelu",
        "FusedMatMul",
        "GroupQueryAttention",
        "MatMulIntegerToFloat",
        "MultiHeadAttention",
        "QuickGelu",
    }
)


class Quantised(NamedTuple):
    levels: str  # uint8 [tokens, width]
    steps: str  # float32 [tokens, 1]: the worth of one level


class Graph:
    """Matrices go straight to a file beside `path`, so a model may exceed protobuf's 2 GB."""

    def __init__(self, path: Path) -> None:
        self._path, self._data = path, path.with_suffix(".bin")
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        tensor = numpy_helper.from_array(array, f"constant{len(self._constants)}")
        if array.nbytes > INLINE_BYTES:
            with self._data.open("ab") as data:
                data.write(bytes(-data.tell() % 4096))
                place = {"location": self._data.name, "offset": data.tell()}
                place["length"] = data.write(tensor.raw_data)
            tensor = TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, entry in place.items():
                tensor.external_data.add(key=key, value=str(entry))
        self._constants.append(tensor)
        return tensor.name

    def node(self, kind: str, *inputs: Any, outputs: list[str] | None = None, **attributes: Any) -> str:
        """The name of the node's first output. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = outputs or [f"{kind}{len(self._nodes)}"]
        domain = "com.microsoft" if kind in CONTRIB else ""
        self._nodes.append(helper.make_node(kind, names, outputs, outputs[0], domain=domain, **attributes))
        return outputs[0]

    def zero_points(self, rows: str) -> str:
        """What `quantise` needs for any tensor that has as many rows as this one."""
        return self.node("Expand", np.uint8(128), self.node("Shape", rows, end=1))

    def quantise(self, rows: str, width: int, zero_points: str) -> Quantised:
        """`rows` is float32 [tokens, width]."""
        node, mix = self.node, _mix(width)
        mixed = node("Reshape", node("MatMul", node("Reshape", rows, [-1, len(mix)]), mix), [-1, width])
        steps = node("Mul", node("ReduceMax", node("Abs", mixed), [1], keepdims=0), 1 / 127)
        levels = node("QuantizeLinear", mixed, steps, zero_points, axis=0)
        return Quantised(levels, node("Unsqueeze", steps, [1]))

    def product(self, rows: Quantised, matrix: np.ndarray, bias: np.ndarray | None = None) -> str:
        """[tokens, in] times the transpose of `matrix` [out, in]."""
        node, mix = self.node, _mix(matrix.shape[1])
        levels, scales = round_weights((matrix.reshape(-1, len(mix)) @ mix).reshape(matrix.shape))
        raw = node("MatMulIntegerToFloat", rows.levels, levels.T, 1.0, scales, np.uint8(128))
        product = node("Mul", raw, rows.steps)
        return node("Add", product, bias) if bias is not None and bias.any() else product

    def save(self, inputs: Mapping[str, type], outputs: Iterable[str]) -> None:
        """`inputs` gives each one's numpy type. The outputs are float32."""
        kinds = {name: helper.np_dtype_to_tensor_dtype(np.dtype(kind)) for name, kind in inputs.items()}
        body = helper.make_graph(
            self._nodes,
            self._path.stem,
            [helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=10), self._path)


def _mix(width: int) -> np.ndarray:
    # Two blocks at least, because a product of one row rounds differently from a batch.
    return mixing_matrix(math.gcd(width // 2, BLOCK))

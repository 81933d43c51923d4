"""The projector as ONNX, for callers who feed the generator themselves."""

from pathlib import Path

import onnx
from onnx import numpy_helper, parser

from rexha_backend.llm.projector import Projector

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
projector (float[2, {dimensions}] embeddings) => (float16[2, {hidden_size}] prompt_embedding_table) {{
    directions = LpNormalization(embeddings)
    first = Gemm<transB = 1>(directions, first_weight, first_bias)
    marked = Add(first, role)
    first_rows = Relu(marked)
    second = Gemm<transB = 1>(first_rows, second_weight, second_bias)
    second_rows = Relu(second)
    third = Gemm<transB = 1>(second_rows, third_weight, third_bias)
    prompt_embedding_table = Cast<to = 10>(third)
}}
"""


def write_projector(projector: Projector, file: Path) -> None:
    weights = projector.weights
    sizes = {"dimensions": weights["first.weight"].shape[1], "hidden_size": len(weights["third.bias"])}
    model = parser.parse_model(GRAPH.format(**sizes))
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name.replace(".", "_")) for name, value in weights.items()
    )
    onnx.save(model, file)

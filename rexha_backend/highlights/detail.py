"""How much a span or a statement tells, learnt from its vector."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from rexha_backend.adapters import shipped

# The levels run from 0 ("the food is great"), through 1 ("good service") and 2 ("it is sturdy"),
# to 3 ("the waffle pieces are soggy").
EMPTY, BROAD, CONCRETE = 0.6, 1.3, 1.8


@cache
def _weights() -> dict[str, np.ndarray]:
    tensors = load_file(shipped("matcher").file).items()
    return {name: value.astype(np.float32) for name, value in tensors if name.startswith("detail.")}


def detail(vector: np.ndarray) -> float:
    weights = _weights()
    hidden = np.maximum(weights["detail.0.weight"] @ vector + weights["detail.0.bias"], 0)
    (level,) = weights["detail.2.weight"] @ hidden + weights["detail.2.bias"]
    return round(float(level.clip(0, 3)), 2)

"""How much a span or a statement tells, learnt from its vector."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from rexha_backend.adapters import shipped
from rexha_backend.retrieval.encoder import unit

# The levels run from 0 ("the food is great"), through 1 ("good service") and 2 ("it is sturdy"),
# to 3 ("the waffle pieces are soggy").
EMPTY = 0.6


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: value.astype(np.float32) for name, value in load_file(shipped("detail").file).items()}


def detail(vector: np.ndarray) -> float:
    weights = _weights()
    hidden = np.maximum(weights["0.weight"] @ vector + weights["0.bias"], 0)
    return round(float((weights["2.weight"] @ hidden + weights["2.bias"]).clip(0, 3)[0]), 2)


def topics(vectors: np.ndarray) -> np.ndarray:
    """The same shape, with most of what empty praise has in common taken out.

    Otherwise "the fries are delicious" is nearer to "the soup is delicious" than to "crisp, salty fries".
    """
    bland = _weights()["bland"]  # [directions, dimensions], orthonormal
    return unit(vectors - 0.7 * (vectors @ bland.T) @ bland)

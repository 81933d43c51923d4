"""Rounding a matrix to 8 bits."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

PAIR_LIMIT = 155
"""AVX2 adds adjacent byte products in 16 bits. With two weights summing to at most this, it
saturates too rarely to add to the rounding error; the limit for never is 128."""


def mixing_matrix(size: int) -> NDArray[np.float32]:
    """Orthogonal and symmetric. Applied to a block of channels, it spreads their few huge values."""
    return (hadamard(size) / math.sqrt(size)).astype(np.float32)


def round_weights(matrix: np.ndarray, saturates: bool = True) -> tuple[NDArray[np.int8], np.ndarray]:
    """The levels of `matrix` [out, in], and the worth of one level in each row."""
    steps = np.abs(matrix).max(axis=1) / 127
    if saturates:
        steps = np.maximum(steps, np.abs(matrix[:, 0::2] + matrix[:, 1::2]).max(axis=1) / PAIR_LIMIT)
    steps = steps.clip(1e-20)
    return np.rint(matrix / steps[:, None]).astype(np.int8), steps

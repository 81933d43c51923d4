"""Linear layers, as the 8-bit arrays that the kernels read."""

from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from rexha_backend.llm.kernels.linear import BLOCK, Floats, Matrices
from rexha_backend.llm.kernels.processor import BYTE_PRODUCT
from rexha_backend.llm.kernels.tiles import COLUMNS, GROUP
from rexha_backend.rounding import mixing_matrix, round_weights


def pack(matrix: Floats, bias: np.ndarray, gains: Floats) -> Matrices:
    """One layer's `matrix` [out, in], whose input is first multiplied by `gains`."""
    matrix = padded(matrix, 0, 1)
    # The kernel's Hadamard matrix is not normalised, so this one is normalised twice.
    mixed = (matrix.reshape(-1, BLOCK) @ (mixing_matrix(BLOCK) / BLOCK**0.5)).reshape(matrix.shape)
    levels, steps = round_weights(mixed, BYTE_PRODUCT.saturates)
    strips = levels.reshape(len(levels) // COLUMNS, COLUMNS, -1, GROUP).swapaxes(1, 2)
    return Matrices(
        strips.reshape(1, len(strips), -1, COLUMNS * GROUP),
        np.array([[levels.sum(axis=1), steps, padded(bias, 0)]], np.float32),
        padded(gains, 0)[None],
    )


def padded(array: np.ndarray, *axes: int) -> np.ndarray:
    """With zeros, to a multiple of 64 on each of `axes`."""
    return np.pad(array, [(0, -size % COLUMNS * (axis in axes)) for axis, size in enumerate(array.shape)])


def save_layer(folder: Path, name: str, matrices: Matrices, layer: int, num_layers: int) -> None:
    """Straight into the files, so that no more than a layer is ever in memory."""
    for field, (array,) in matrices._asdict().items():
        path, shape = folder / f"{name}.{field}.npy", (num_layers, *array.shape)
        open_memmap(path, "r+" if layer else "w+", array.dtype, shape)[layer] = array

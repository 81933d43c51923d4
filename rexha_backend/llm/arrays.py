"""The memory that the kernels work in, and the files that they read."""

import math
import mmap
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from rexha_backend.llm.kernels.linear import Matrices
from rexha_backend.llm.kernels.processor import BYTE_PRODUCT, HALF

CACHE_LINE = 64
LAYOUT = f"{BYTE_PRODUCT.group} {BYTE_PRODUCT.saturates} {HALF.__name__}"
"""All that an export's files take from the processor."""


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """No vector straddles two cache lines. It is in huge pages where Linux has them."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype).reshape(shape)


def mapped_array(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def mapped_matrices(folder: Path, name: str) -> Matrices:
    return Matrices(*(mapped_array(folder, f"{name}.{field}") for field in Matrices._fields))

"""Sparse products on a GPU, by the CuPy kernel in `propagate.cu`."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rexha_backend.errors import InvalidInput

SOURCE = Path(__file__).with_name("propagate.cu")
SEGMENT_LENGTH = 128
BLOCK_THREADS = 256
MAX_INDEX = 2**31 - 1


@cache
def available() -> bool:
    """Whether CuPy is installed and sees a GPU."""
    if find_spec("cupy") is None:
        return False
    import cupy

    try:
        return cupy.cuda.is_available()
    except RuntimeError:  # before CuPy 14, this is how it reports a machine without a driver
        return False


def compile_options(width: int) -> tuple[str, ...]:
    return "-std=c++17", f"-DWIDTH={width}"


@cache
def _kernels(width: int) -> tuple[Any, Any]:
    import cupy

    source, options = SOURCE.read_text(), compile_options(width)
    return cupy.RawKernel(source, "sum_segments", options), cupy.RawKernel(source, "sum_partials", options)


def partition(indptr: NDArray[np.integer], length: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The work of the kernel's two passes, each as rows of (start, end, target).

    The first has segments of at most `length` entries, longest first, so that the threads of a warp
    finish together. An empty row has one empty segment. The second has the rows of several segments.
    """
    indptr = indptr.astype(np.int64)
    counts = np.maximum(1, -(-np.diff(indptr) // length))
    rows = np.repeat(np.arange(len(counts)), counts)
    starts = indptr[rows] + (np.arange(len(rows)) - (counts.cumsum() - counts)[rows]) * length
    ends = np.minimum(starts + length, indptr[rows + 1])
    split = counts[rows] > 1
    segments = np.stack([starts, ends, np.where(split, ~(split.cumsum() - 1), rows)], axis=1)

    long_rows = np.flatnonzero(counts > 1)
    last_slots = counts[long_rows].cumsum()
    merges = np.stack([last_slots - counts[long_rows], last_slots, long_rows], axis=1)
    return segments[np.argsort(starts - ends, kind="stable")].astype(np.int32), merges.astype(np.int32)


class CudaMatrix:
    """A sparse matrix on the current GPU. Its operands and results are float32 CuPy arrays."""

    def __init__(self, matrix: csr_array, segment_length: int = SEGMENT_LENGTH) -> None:
        import cupy

        if max(matrix.nnz, *matrix.shape) > MAX_INDEX:
            raise InvalidInput(f"The GPU kernel takes at most {MAX_INDEX} entries, rows and columns.")
        segments, merges = partition(matrix.indptr, segment_length)
        self.shape = matrix.shape
        self._slots = int(merges[:, 1].max(initial=0))
        self._segments, self._merges = cupy.asarray(segments), cupy.asarray(merges)
        self._columns = cupy.asarray(matrix.indices.astype(np.int32))
        self._weights = cupy.asarray(matrix.data.astype(np.float32))

    def product(self, x: Any, base: Any = None, scale: float = 1.0) -> Any:
        """`scale * (base + self @ x)`: [rows, d], for `x` of [columns, d]."""
        import cupy

        size = x.shape[1]
        x = _operand(x, (self.shape[1], size))
        base = None if base is None else _operand(base, (self.shape[0], size))
        # Loads of 16 or 8 bytes need every row to start on such a boundary.
        offsets = 4 * size, x.data.ptr, 0 if base is None else base.data.ptr
        width = next(w for w in (4, 2, 1) if all(offset % (4 * w) == 0 for offset in offsets))
        out = cupy.empty((self.shape[0], size), np.float32)
        partials = cupy.empty((self._slots, size), np.float32)
        results = partials, np.uint64(0) if base is None else base, np.float32(scale), out
        sum_segments, sum_partials = _kernels(width)
        _launch(sum_segments, self._segments, size // width, self._columns, self._weights, x, *results)
        _launch(sum_partials, self._merges, size // width, *results)
        return out

    def layer_mean(self, x: Any, layers: int) -> Any:
        """The mean of x, Ax, ..., A^layers x. Horner's rule folds it into the layers' own launches."""
        total = x
        for layer in range(1, layers + 1):
            total = self.product(total, x, 1 / (layers + 1) if layer == layers else 1.0)
        return total


def weighted_sum(vectors: NDArray[np.float32]) -> Callable[[csr_array], NDArray[np.float32]]:
    """`weights @ vectors` for host arrays, with `vectors` copied to the GPU once."""
    import cupy

    resident = cupy.asarray(vectors)
    return lambda weights: cupy.asnumpy(CudaMatrix(weights).product(resident))


def _operand(array: Any, shape: tuple[int, int]) -> Any:
    """The kernel checks no bounds. An array that is already row-major is not copied."""
    import cupy

    if array.shape != shape or array.dtype != np.float32:
        raise InvalidInput(f"The GPU kernel needs float32 {shape}, not {array.dtype} {array.shape}.")
    return cupy.ascontiguousarray(array)


def _launch(kernel: Any, segments: Any, packs: int, *arguments: Any) -> None:
    if blocks := -(-len(segments) * packs // BLOCK_THREADS):
        kernel((blocks,), (BLOCK_THREADS,), (segments, np.int32(len(segments)), np.int32(packs), *arguments))

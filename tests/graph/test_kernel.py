"""The CuPy kernel: that it compiles, and that its partition and indexing agree with SciPy."""

import sys
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, random

from rexha_backend.errors import InvalidInput
from rexha_backend.graph import Embeddings, kernel
from rexha_backend.graph.embeddings import Nodes
from rexha_backend.graph.propagation import (
    SymmetricMap,
    cupy_layer_mean,
    normalised_adjacency,
    torch_layer_mean,
)

COLUMNS = 37
row_lengths = st.lists(st.integers(0, COLUMNS), max_size=20)


def matrix_of(lengths: list[int], columns: int = COLUMNS) -> csr_array:
    rng = np.random.default_rng(0)
    indices = np.array([column for n in lengths for column in rng.choice(columns, n, replace=False)], int)
    weights = rng.standard_normal(len(indices), np.float32)
    return csr_array((weights, indices, np.cumsum([0, *lengths])), (len(lengths), columns))


def dense(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).standard_normal(shape, np.float32)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("width", [1, 2, 4])
def test_compiles_with_the_compiler_that_cupy_uses(architecture, width):
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(kernel.SOURCE.read_bytes(), b"propagate.cu", 0, [], [])
    options = [option.encode() for option in (*kernel.compile_options(width), f"-arch={architecture}")]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert (status, log.strip(b"\0 ")) == (nvrtc.nvrtcResult.NVRTC_SUCCESS, b"")
    binary = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, binary)
    assert b"\0sum_segments\0" in binary and b"\0sum_partials\0" in binary


@given(row_lengths, st.integers(1, 12))
def test_partition_reads_each_entry_and_writes_each_row_once(lengths, limit):
    segments, merges = kernel.partition(np.cumsum([0, *lengths]), limit)
    sizes, targets = segments[:, 1] - segments[:, 0], segments[:, 2]
    assert sorted(entry for start, end, _ in segments for entry in range(start, end)) == [
        *range(sum(lengths))
    ]
    assert sorted([*targets[targets >= 0], *merges[:, 2]]) == [*range(len(lengths))]
    assert sorted(~targets[targets < 0]) == [slot for start, end, _ in merges for slot in range(start, end)]
    assert (sizes <= limit).all() and (np.diff(sizes) <= 0).all()


@settings(max_examples=60)
@given(row_lengths, st.integers(1, 12), st.sampled_from([1, 2, 3, 6, 8, 33, 64, 130]))
def test_product_equals_scipy(cupy, lengths, limit, size):
    matrix, x, base = matrix_of(lengths), dense(COLUMNS, size), dense(len(lengths), size)
    product = kernel.CudaMatrix(matrix, limit).product(cupy.asarray(x), cupy.asarray(base), 0.25)
    np.testing.assert_allclose(cupy.asnumpy(product), 0.25 * (base + matrix @ x), atol=1e-5)


@pytest.mark.parametrize("size", [7, 64])
def test_one_huge_row_among_empty_ones(cupy, size):
    matrix, x = matrix_of([0, 0, 20_001, 0, 128, 129, 1, 0], 20_011), dense(20_011, size)
    on_gpu = kernel.CudaMatrix(matrix)
    first, second = (cupy.asnumpy(on_gpu.product(cupy.asarray(x))) for _ in range(2))
    np.testing.assert_allclose(first, matrix.astype(np.float64) @ x, atol=1e-3)
    assert np.array_equal(first, second)


def test_misaligned_and_column_major_operands(cupy):
    matrix, flat = matrix_of([3, 0, 30]), dense(COLUMNS * 8 + 1)
    for view in (lambda a: a[1:].reshape(COLUMNS, 8), lambda a: a[:-1].reshape(8, COLUMNS).T):
        product = kernel.CudaMatrix(matrix).product(view(cupy.asarray(flat)))
        np.testing.assert_allclose(cupy.asnumpy(product), matrix @ view(flat), atol=1e-5)


@pytest.mark.parametrize("x", [dense(COLUMNS - 1, 4), dense(COLUMNS, 4).astype(np.float64)])
def test_refuses_an_operand_that_it_would_misread(cupy, x):
    with pytest.raises(InvalidInput, match="needs float32"):
        kernel.CudaMatrix(matrix_of([3])).product(cupy.asarray(x))


@pytest.mark.parametrize("layers", [1, 3])
def test_serves_training_forwards_and_backwards(cupy, layers):
    adjacency = normalised_adjacency(csr_array(random(20, 300, 0.6, dtype=np.float32, random_state=0)))
    device = torch.device("cuda" if kernel.available() else "cpu")
    results = []
    for layer_mean in (cupy_layer_mean(adjacency, layers), torch_layer_mean(adjacency, layers, device)):
        x = torch.from_numpy(dense(320, 6)).to(device).requires_grad_()
        final = SymmetricMap.apply(x, layer_mean)
        final.sin().sum().backward()
        results.append((final, x.grad))
    torch.testing.assert_close(*results)


def test_serves_folding_in(cupy, monkeypatch):
    def fold(on_gpu: bool) -> np.ndarray:
        monkeypatch.setattr(kernel, "available", lambda: on_gpu)
        nodes = Nodes(np.arange(300), dense(300, 5), np.arange(300) + 1)
        return Embeddings(nodes, nodes).fold_user(range(10, 290))

    np.testing.assert_allclose(fold(True), fold(False), atol=1e-5)


def test_cupy_without_a_driver_is_not_available(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text(
        "class cuda:\n    def is_available():\n        raise RuntimeError('cudaErrorInsufficientDriver')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with patch.dict(sys.modules):
        sys.modules.pop("cupy", None)
        assert kernel.available.__wrapped__() is False

"""Linear layers with 8-bit weights and activations, and the steps that are fused into them.

Before rounding, the input channels are mixed in blocks by a Hadamard matrix, which spreads a token's few
huge values. Each token has its own scale, and so has each output channel.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.compiling import kernel
from rexha_backend.llm.kernels.processor import BYTE_PRODUCT
from rexha_backend.llm.kernels.team import Member, tasks
from rexha_backend.llm.kernels.tiles import BYTE_ROWS, COLUMNS, GROUP, multiply
from rexha_backend.llm.kernels.vectors import (
    LANES,
    Vector,
    exp2,
    fma,
    hadamard,
    larger,
    largest,
    load,
    splat,
    store,
    total,
)

Floats = NDArray[np.float32]
BLOCK = 4 * LANES
ZERO = BYTE_PRODUCT.zero
LOG2_E = math.log2(math.e)
GELU_TERMS = -1.5976 * LOG2_E, -0.070566 * LOG2_E
"""Of x and its cube, in a logistic curve that is within 0.0002 of the normal distribution."""
WRITE, ADD, GELU, GATE = np.arange(4)
"""What becomes of a product. With GATE, each strip holds 32 gates, then the 32 channels that they gate."""


class Matrices(NamedTuple):
    """One kind of matrix, for each of L layers. K inputs and N outputs, both padded to a multiple of 64."""

    weights: NDArray[np.int8]
    """[L, N / 64, K / GROUP, 64 * GROUP]: strips of 64 outputs, as `tiles.multiply` reads them."""
    columns: Floats
    """[L, 3, N]: the sum of each output's weights, their scale, and its bias."""
    gains: Floats
    """[L, K]: what each input is multiplied by before it is mixed."""


class Rounded(NamedTuple):
    """Room for a layer's input."""

    levels: NDArray[np.uint8]
    """[T, K]"""
    steps: Floats
    """[T]: the worth of one level."""


@kernel
def quantise(
    member: Member, rows: Floats, gains: Floats, norm: tuple[int, float], rounded: Rounded, scratch: Floats
) -> None:
    """`norm` is the width and epsilon of an RMS normalisation, or has a width of 0 for none."""
    for row in tasks(member, len(rows)):
        squares, peaks = splat(0), splat(1e-20)
        for at in range(0, len(gains), BLOCK):
            a, b = load(rows, (row, at)), load(rows, (row, at + LANES))
            c, d = load(rows, (row, at + 2 * LANES)), load(rows, (row, at + 3 * LANES))
            squares = squares + (fma(a, a, b * b) + fma(c, c, d * d))
            a, b = hadamard(a * load(gains, at)), hadamard(b * load(gains, at + LANES))
            c, d = hadamard(c * load(gains, at + 2 * LANES)), hadamard(d * load(gains, at + 3 * LANES))
            a, b, c, d = a + b, a - b, c + d, c - d
            a, b, c, d = a + c, b + d, a - c, b - d
            peaks = larger(peaks, larger(larger(abs(a), abs(b)), larger(abs(c), abs(d))))
            store(scratch, (0, at), a)
            store(scratch, (0, at + LANES), b)
            store(scratch, (0, at + 2 * LANES), c)
            store(scratch, (0, at + 3 * LANES), d)
        step = largest(peaks) / 127
        per_step = splat(1 / step)
        for at in range(0, len(gains), LANES):
            store(rounded.levels, (row, at), fma(load(scratch, (0, at)), per_step, splat(ZERO)))
        width, epsilon = norm
        rounded.steps[row] = step / math.sqrt(total(squares) / width + epsilon) if width else step


@kernel
def product(
    member: Member, rounded: Rounded, matrices: Matrices, layer: int, use: int, out: Floats, tile: Floats
) -> None:
    """For as many rows as `out` has."""
    columns, num_tiles = matrices.columns[layer], -(-len(out) // BYTE_ROWS)
    for strip in tasks(member, matrices.weights.shape[1]):
        weights = matrices.weights[layer, strip]
        # Each tile fetches its share of the next strip, so that arithmetic hides the wait for memory.
        ahead, pace = np.intp(weights.ctypes.data) + weights.size, COLUMNS * GROUP // num_tiles
        for number in range(num_tiles):
            first, last = number * len(out) // num_tiles, (number + 1) * len(out) // num_tiles
            multiply(rounded.levels[first:last], weights, tile, COLUMNS, ahead, pace)
            ahead += pace * len(weights)
            _finish(tile, rounded.steps[first:last], columns, strip * COLUMNS, use, out[first:last])


@kernel
def _finish(tile: Floats, steps: Floats, columns: Floats, column: int, use: int, out: Floats) -> None:
    """From a tile's sums of levels to `out`, half of the strip beside the other."""
    for lane in range(0, COLUMNS // 2, LANES):
        far = lane + COLUMNS // 2
        low_terms, high_terms = _terms(columns, column + lane), _terms(columns, column + far)
        for row in range(len(out)):
            step = splat(steps[np.uintp(row)])
            low = _value(load(tile, (row, lane)), step, low_terms)
            high = _value(load(tile, (row, far)), step, high_terms)
            if use == GATE:
                store(out, (row, column // 2 + lane), _logistic(low, low * splat(-LOG2_E)) * high)
                continue
            if use == ADD:
                low, high = load(out, (row, column + lane)) + low, load(out, (row, column + far)) + high
            elif use == GELU:
                low, high = _gelu(low), _gelu(high)
            store(out, (row, column + lane), low)
            store(out, (row, column + far), high)


@kernel
def _terms(columns: Floats, column: int) -> tuple[Vector, Vector, Vector]:
    return load(columns, (0, column)) * splat(ZERO), load(columns, (1, column)), load(columns, (2, column))


@kernel
def _value(sums: Vector, step: Vector, terms: tuple[Vector, Vector, Vector]) -> Vector:
    offsets, scales, biases = terms
    return fma((sums - offsets) * scales, step, biases)


@kernel
def _logistic(values: Vector, powers: Vector) -> Vector:
    return values / (splat(1) + exp2(powers))


@kernel
def _gelu(values: Vector) -> Vector:
    return _logistic(values, values * fma(values * values, splat(GELU_TERMS[1]), splat(GELU_TERMS[0])))

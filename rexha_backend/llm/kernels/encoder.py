"""All the layers of a BERT-like model, in one compiled call that does not hold the GIL."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.compiling import entry_point, kernel, kernel_sources
from rexha_backend.llm.kernels.linear import ADD, GELU, WRITE, Floats, Matrices, Rounded, product, quantise
from rexha_backend.llm.kernels.team import Member
from rexha_backend.llm.kernels.text_attention import Distances, Room, attend_within
from rexha_backend.llm.kernels.vectors import LANES, fma, load, splat, store, total

MATRICES = ("qkv", "mix", "up", "down")


class Model(NamedTuple):
    qkv: Matrices
    mix: Matrices
    up: Matrices
    down: Matrices
    norms: Floats
    """[1 + 2 * L, 2, H]: weights and biases, in their order of use. Those of padding are 0."""
    norm: tuple[int, float]
    """The width without padding, and epsilon."""
    distances: Distances
    first_token: bool
    """Whether only the state of each text's first token is wanted."""


class Scratch(NamedTuple):
    """One thread's, with rows for the most tokens T of a batch."""

    stream: Floats
    """[T, H]: the embeddings on entry. Then the states: of every token, or one for each text."""
    wide: Floats
    """[T + 16, more than any width]: the queries, keys and values, and later the inner layer."""
    attended: Floats
    rounded: Rounded
    tile: Floats
    """[6, 64]"""
    row: Floats
    """[1, any width]"""
    room: Room


@kernel
def normalise(rows: Floats, weights: Floats, norm: tuple[int, float]) -> None:
    """Layer normalisation, in place. The padding is zeros, and stays so."""
    width, epsilon = norm
    for row in range(len(rows)):
        sums, squares = splat(0), splat(0)
        for at in range(0, rows.shape[1], LANES):
            values = load(rows, (row, at))
            sums, squares = sums + values, fma(values, values, squares)
        mean = total(sums) / width
        scale = 1 / math.sqrt(max(total(squares) / width - mean * mean, 0) + epsilon)
        for at in range(0, rows.shape[1], LANES):
            values = (load(rows, (row, at)) - splat(mean)) * splat(scale)
            store(rows, (row, at), fma(values, load(weights, (0, at)), load(weights, (1, at))))


@kernel
def _linear(
    member: Member, rows: Floats, matrices: Matrices, layer: int, use: int, out: Floats, scratch: Scratch
) -> None:
    quantise(member, rows[: len(out)], matrices.gains[layer], (0, 0.0), scratch.rounded, scratch.row)
    product(member, scratch.rounded, matrices, layer, use, out, scratch.tile)


@cache
def compiled() -> Callable[[Member, Scratch, Model, NDArray[np.int64]], None]:
    """For a team of one. `bounds` are those of the texts among the rows."""

    def run(member: Member, scratch: Scratch, model: Model, bounds: NDArray[np.int64]) -> None:
        stream, wide, num_layers = scratch.stream[: bounds[-1]], scratch.wide, len(model.qkv.weights)
        normalise(stream, model.norms[0], model.norm)
        for layer in range(num_layers):
            first_only = model.first_token and layer == num_layers - 1
            _linear(member, stream, model.qkv, layer, WRITE, wide[: len(stream)], scratch)
            attend_within(wide, bounds, model.distances, layer, first_only, scratch.attended, scratch.room)
            if first_only:
                for text in range(len(bounds) - 1):
                    for at in range(0, stream.shape[1], LANES):
                        store(stream, (text, at), load(stream, (bounds[text], at)))
                stream = stream[: len(bounds) - 1]
            _linear(member, scratch.attended, model.mix, layer, ADD, stream, scratch)
            normalise(stream, model.norms[2 * layer + 1], model.norm)
            _linear(member, stream, model.up, layer, GELU, wide[: len(stream)], scratch)
            _linear(member, wide, model.down, layer, ADD, stream, scratch)
            normalise(stream, model.norms[2 * layer + 2], model.norm)

    return entry_point(run, kernel_sources())

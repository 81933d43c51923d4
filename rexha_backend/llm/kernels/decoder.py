"""A whole step of a LLaMA-family model, in one compiled call that does not hold the GIL."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.attention import Cache, Places, append, attend
from rexha_backend.llm.kernels.compiling import entry_point, kernel_sources
from rexha_backend.llm.kernels.linear import ADD, GATE, WRITE, Floats, Matrices, Rounded, product, quantise
from rexha_backend.llm.kernels.team import Member
from rexha_backend.llm.kernels.vocabulary import Biases, Words, choose, embed

MATRICES = ("qkv", "attended", "gate_up", "down", "head")


class Model(NamedTuple):
    qkv: Matrices
    attended: Matrices
    gate_up: Matrices
    down: Matrices
    head: Matrices
    words: Words
    rotary: Floats
    """[positions, 2, head_size]: cosines, and signed sines. Channels that turn together are adjacent."""
    norm: tuple[int, float]


class Step(NamedTuple):
    """T tokens, of which the first predict their successors. Rows are padded as the matrices are."""

    ids: NDArray[np.int64]
    places: Places
    num_output_tiles: int
    stream: Floats
    qkv: Floats
    queries: Floats
    attended: Floats
    inner: Floats
    rounded: Rounded
    logits: Floats
    """[outputs, vocabulary]"""
    biases: Biases
    best: NDArray[np.int32]
    """[outputs]: the result"""


class Scratch(NamedTuple):
    """One thread's."""

    rows: Floats
    """[6, more than any width or position]"""
    tile: Floats
    """[6, more than 64]"""
    turned: np.ndarray


@cache
def compiled() -> Callable[[Member, Scratch, Model, Cache, Step], None]:
    """It compiles on its first call, and Numba keeps the result on disk."""

    def run(member: Member, scratch: Scratch, model: Model, cache: Cache, step: Step) -> None:
        rows, tile, turned = scratch
        places, rounded, plain = step.places, step.rounded, (0, 0.0)
        num_layers, count, num_tiles = len(model.qkv.weights), len(step.stream), len(places.tiles) - 1
        embed(member, model.words, step.ids, step.stream)
        for layer in range(num_layers):
            quantise(member, step.stream, model.qkv.gains[layer], model.norm, rounded, rows)
            product(member, rounded, model.qkv, layer, WRITE, step.qkv, tile)
            append(member, step.qkv, model.rotary, places, cache, layer, step.queries, turned)
            if layer == num_layers - 1:  # from here on, only the tokens that predict one matter
                count, num_tiles = len(step.logits), step.num_output_tiles
                if not count:
                    return
            stream, inner = step.stream[:count], step.inner[:count]
            attend(member, step.queries, places, num_tiles, cache, layer, step.attended, rows, tile)
            quantise(member, step.attended[:count], model.attended.gains[layer], plain, rounded, rows)
            product(member, rounded, model.attended, layer, ADD, stream, tile)
            quantise(member, stream, model.gate_up.gains[layer], model.norm, rounded, rows)
            product(member, rounded, model.gate_up, layer, GATE, inner, tile)
            quantise(member, inner, model.down.gains[layer], plain, rounded, rows)
            product(member, rounded, model.down, layer, ADD, stream, tile)
        quantise(member, step.stream[:count], model.head.gains[0], model.norm, rounded, rows)
        product(member, rounded, model.head, np.intp(0), WRITE, step.logits, tile)
        choose(member, model.words, step.stream, model.norm, step.logits, step.biases, step.best)

    return entry_point(run, kernel_sources())

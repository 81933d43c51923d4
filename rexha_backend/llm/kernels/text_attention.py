"""Attention in float32 within each of several texts, whose tokens lie end to end and see their whole text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.attention import weigh
from rexha_backend.llm.kernels.compiling import kernel
from rexha_backend.llm.kernels.linear import Floats
from rexha_backend.llm.kernels.tiles import ROWS, multiply
from rexha_backend.llm.kernels.vectors import LANES, load, splat, store, transpose

STRIP = 32
"""Columns of a product. Heads are padded to a multiple of it."""


class Distances(NamedTuple):
    """For token i, column `longest + j - i` is about token j. Each has 2 * longest + STRIP columns."""

    far: np.ndarray
    """[L, heads, 2, head_size, columns]: DeBERTa's, for a query to multiply and for a key. Or no columns."""
    biases: Floats
    """[heads, columns]: MPNet's, or zeros."""


class Room(NamedTuple):
    """S is at least `longest + 2 * STRIP`."""

    keys: Floats
    """[head_size, S]"""
    scores: Floats
    """[3, 6, S]: by content, by distance, and for the values."""
    by_key: Floats
    """[S, S], for DeBERTa: the keys' scores by distance"""
    by_query: Floats
    """Their transpose."""


@kernel
def attend_within(
    qkv: Floats,
    bounds: NDArray[np.int64],
    distances: Distances,
    layer: int,
    first_only: bool,
    out: Floats,
    room: Room,
) -> None:
    """`qkv` has 16 rows to spare. With `first_only`, `out` has a row for each text's first token alone."""
    heads, size = len(distances.biases), len(room.keys)
    for head in range(heads):  # outermost, so that its distances are fetched once for all texts
        for text in range(len(bounds) - 1):
            start, length = bounds[text], bounds[text + 1] - bounds[text]
            queries, keys = qkv[start:, head * size :], qkv[start:, (heads + head) * size :]
            values = qkv[start : start + length, (2 * heads + head) * size :]
            _attend(
                queries[: 1 if first_only else length],
                keys[:length],
                values,
                distances.far[layer, head],
                distances.biases[head],
                out[text if first_only else start :, head * size :],
                room,
            )


@kernel
def _attend(
    queries: Floats, keys: Floats, values: Floats, far: np.ndarray, biases: Floats, out: Floats, room: Room
) -> None:
    """One head of one text. Whatever is read from beyond the text's end is never used."""
    (scores, near, tile), length, size = (
        (room.scores[0], room.scores[1], room.scores[2]),
        len(keys),
        len(room.keys),
    )
    longest = (len(biases) - STRIP) // 2
    _transposed(keys, length, size, room.keys)
    if far.size:
        _score_keys(keys, far[1], len(queries), longest, room)
    for first in range(0, len(queries), ROWS):
        rows = queries[first : first + ROWS]
        _product(rows, room.keys[:, 0:], length, scores)
        if far.size:
            _product(rows, far[0, :, longest - (first + len(rows) - 1) :], length + len(rows) - 1, near)
        for row in range(len(rows)):
            for at in range(0, length, LANES):
                own = load(scores, (row, at)) + load(biases, longest - first - row + at)
                if far.size:
                    own = (
                        own
                        + load(near, (row, len(rows) - 1 - row + at))
                        + load(room.by_query, (first + row, at))
                    )
                store(scores, (row, at), own)
        for row in range(len(rows)):
            near[row, 0] = 1 / weigh(scores[row], length, length)
        _product(scores[: len(rows), 0:], values, size, tile)
        for row in range(len(rows)):
            for at in range(0, size, LANES):
                store(out, (first + row, at), load(tile, (row, at)) * splat(near[row, 0]))


@kernel
def _score_keys(keys: Floats, far: np.ndarray, num_queries: int, longest: int, room: Room) -> None:
    """Fills `room.by_query`. A tile's rows share one window of distances, each a column further along it."""
    near = room.scores[1]
    for first in range(0, len(keys), ROWS):
        rows = keys[first : first + ROWS]
        _product(rows, far[:, longest - (first + len(rows) - 1) :], num_queries + len(rows) - 1, near)
        for row in range(len(rows)):
            for at in range(0, num_queries, LANES):
                store(room.by_key, (first + row, at), load(near, (row, len(rows) - 1 - row + at)))
    _transposed(room.by_key[:, 0:], len(keys), num_queries, room.by_query)


@kernel
def _product(left: Floats, right: np.ndarray, columns: int, out: Floats) -> None:
    for at in range(0, columns, STRIP):
        multiply(left, right[:, at:], out[:, at:], STRIP, out.ctypes.data, 0)


@kernel
def _transposed(source: Floats, rows: int, columns: int, target: Floats) -> None:
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            transpose(source, row, column, target)

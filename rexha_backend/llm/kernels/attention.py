"""Causal attention in float32, over a cache in float16.

The query heads that share a key head are rows of one tile, so the cache is read once for them all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.compiling import kernel
from rexha_backend.llm.kernels.linear import Floats
from rexha_backend.llm.kernels.team import Member, tasks
from rexha_backend.llm.kernels.tiles import COLUMNS, multiply
from rexha_backend.llm.kernels.vectors import (
    LANES,
    exp2,
    fma,
    larger,
    largest,
    load,
    splat,
    store,
    swap_pairs,
    total,
)

KEY_STRIP = 32
"""Positions. A strip is read whole, and appending a key touches all of it."""


class Cache(NamedTuple):
    """Both are in strips of columns, as `tiles.multiply` reads them."""

    keys: np.ndarray
    """[slots, L, kv_heads, capacity / 32, head_size, 32]"""
    values: np.ndarray
    """[slots, L, kv_heads, head_size / 64, capacity, 64], with the head size rounded up."""


class Places(NamedTuple):
    """Where a step's T tokens belong."""

    slots: NDArray[np.int64]
    positions: NDArray[np.int64]
    tiles: NDArray[np.int64]
    """The bounds of runs of at most 6 rows of `queries`, each in one slot and in order of position."""


@kernel
def append(
    member: Member,
    qkv: Floats,
    rotary: Floats,
    places: Places,
    cache: Cache,
    layer: int,
    queries: Floats,
    turned: np.ndarray,
) -> None:
    """Rotate each token's queries into `queries`, [kv_heads, T * group, head_size], and cache the rest.

    `turned` is room for 16 numbers of the cache's type.
    """
    kv_heads, size = len(queries), queries.shape[2]
    group = queries.shape[1] // len(qkv)
    for token in tasks(member, len(qkv)):
        slot, position = places.slots[token], places.positions[token]
        for head in range(kv_heads):
            keys = cache.keys[slot, layer, head, position // KEY_STRIP]
            for at in range(0, size, LANES):
                cos, sin = load(rotary, (position, 0, at)), load(rotary, (position, 1, at))
                for query in range(group):
                    plain = load(qkv, (token, (head * group + query) * size + at))
                    store(
                        queries, (head, token * group + query, at), fma(plain, cos, swap_pairs(plain) * sin)
                    )
                plain = load(qkv, (token, (kv_heads * group + head) * size + at))
                store(turned, 0, fma(plain, cos, swap_pairs(plain) * sin))
                for lane in range(LANES):
                    keys[np.uintp(at + lane), np.uintp(position % KEY_STRIP)] = turned[lane]
                value = load(qkv, (token, (kv_heads * (group + 1) + head) * size + at))
                store(cache.values, (slot, layer, head, at // COLUMNS, position, at % COLUMNS), value)


@kernel
def attend(
    member: Member,
    queries: Floats,
    places: Places,
    num_tiles: int,
    cache: Cache,
    layer: int,
    out: Floats,
    scores: Floats,
    tile: Floats,
) -> None:
    """`out` is [T, heads * head_size]. The queries are scaled so that their scores are powers of 2."""
    kv_heads, size = len(queries), queries.shape[2]
    group = queries.shape[1] // len(places.slots)
    row_bytes = COLUMNS * cache.values.itemsize
    for task in tasks(member, kv_heads * num_tiles):
        head, number = divmod(task, num_tiles)
        first, last = places.tiles[number], places.tiles[number + 1]
        slot, length = places.slots[first // group], places.positions[(last - 1) // group] + 1
        keys, values = cache.keys[slot, layer, head], cache.values[slot, layer, head]

        # Scoring fetches the values, and summing the values fetches the next task's keys.
        ahead, pace = np.intp(values.ctypes.data), KEY_STRIP * row_bytes // size
        for strip in range(-(-length // KEY_STRIP)):
            own = scores[:, strip * KEY_STRIP :]
            multiply(queries[head, first:last], keys[strip], own, KEY_STRIP, ahead, pace)
            ahead += pace * size
        for row in range(first, last):
            visible = places.positions[row // group] + 1
            tile[row - first, COLUMNS] = weigh(scores[row - first], visible, length)

        next_head, number = divmod(min(task + 1, kv_heads * num_tiles - 1), num_tiles)
        next_slot = places.slots[places.tiles[number] // group]
        ahead = np.intp(cache.keys[next_slot, layer, next_head].ctypes.data)
        for strip in range(len(values)):
            multiply(scores[: last - first], values[strip, :length], tile, COLUMNS, ahead, row_bytes)
            ahead += row_bytes * length
            for row in range(first, last):
                token, query = divmod(row, group)
                start = (head * group + query) * size + strip * COLUMNS
                share = splat(1 / tile[row - first, COLUMNS])
                for at in range(0, min(size - strip * COLUMNS, COLUMNS), LANES):
                    store(out, (token, start + at), load(tile, (row - first, at)) * share)


@kernel
def weigh(scores: Floats, visible: int, length: int) -> float:
    """Softmax of the first `visible`, but for the division by the sum, which is returned. Then zeros."""
    store(scores, visible, splat(-np.inf))
    peaks, sums = splat(-np.inf), splat(0)
    for at in range(0, visible, LANES):
        peaks = larger(peaks, load(scores, at))
    peak = splat(largest(peaks))
    for at in range(0, visible, LANES):
        weights = exp2(load(scores, at) - peak)
        store(scores, at, weights)
        sums = sums + weights
    if visible < length:
        store(scores, visible, splat(0))
    return total(sums)

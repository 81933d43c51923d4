"""The two ends of a step: from token ids to their embeddings, and from logits to the best token."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.kernels.compiling import kernel
from rexha_backend.llm.kernels.linear import Floats
from rexha_backend.llm.kernels.team import Member, tasks
from rexha_backend.llm.kernels.tiles import COLUMNS
from rexha_backend.llm.kernels.vectors import LANES, fma, larger, largest, load, splat, store, total


class Words(NamedTuple):
    embeddings: np.ndarray
    """[vocabulary, H], in half precision"""
    head: np.ndarray
    """The same, for the output."""
    gains: Floats
    """[H], of the last normalisation"""
    rival_margin: float


class Biases(NamedTuple):
    """What to add to some logits of each output."""

    bounds: NDArray[np.int64]
    """[outputs + 1], into the others"""
    ids: NDArray[np.int64]
    amounts: Floats


@kernel
def embed(member: Member, words: Words, ids: NDArray[np.int64], stream: Floats) -> None:
    """The rows of soft tokens are left as they are."""
    for row in tasks(member, len(ids)):
        if ids[row] < len(words.embeddings):
            for at in range(0, stream.shape[1], LANES):
                store(stream, (row, at), load(words.embeddings, (ids[row], at)))


@kernel
def choose(
    member: Member,
    words: Words,
    stream: Floats,
    norm: tuple[int, float],
    logits: Floats,
    biases: Biases,
    best: NDArray[np.int32],
) -> None:
    """The 8-bit `logits` name the rivals, and floating point decides among them."""
    for row in tasks(member, len(best)):
        scores, own = logits[row], range(biases.bounds[row], biases.bounds[row + 1])
        for padding in range(len(words.head), len(scores)):
            scores[padding] = -np.inf
        for n in own:
            scores[biases.ids[n]] += biases.amounts[n]
        floor, best_score, best[row] = _peak(scores) - words.rival_margin, -np.inf, 0
        for first in range(0, len(scores), COLUMNS):
            if _peak(scores[first : first + COLUMNS]) < floor:
                continue
            for id_ in range(first, min(first + COLUMNS, len(words.head))):  # NaN makes the floor -inf
                if scores[id_] >= floor:
                    score = _logit(stream[row], words, norm, id_)
                    for n in own:
                        score += biases.amounts[n] * (biases.ids[n] == id_)
                    if score > best_score:
                        best_score, best[row] = score, id_


@kernel
def _peak(scores: Floats) -> float:
    peaks = splat(-np.inf)
    for at in range(0, len(scores), 2 * LANES):
        peaks = larger(peaks, larger(load(scores, at), load(scores, at + LANES)))
    return largest(peaks)


@kernel
def _logit(state: Floats, words: Words, norm: tuple[int, float], id_: int) -> float:
    (width, epsilon), squares, sums = norm, splat(0), splat(0)
    for at in range(0, len(state), LANES):
        values = load(state, at)
        squares = fma(values, values, squares)
        sums = fma(values * load(words.gains, at), load(words.head, (id_, at)), sums)
    return total(sums) / math.sqrt(total(squares) / width + epsilon)

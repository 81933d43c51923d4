"""Threads that share a step. All run the same code, and take each loop's tasks as they come to it.

So a thread that starts late, or never, holds up nobody. Tasks are numbered on from loop to loop.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rexha_backend.llm.kernels.compiling import call, kernel

CLAIMED, FINISHED = 0, 16  # counts of tasks, a cache line apart
PATIENCE = 50_000
"""Looks at the count before a waiting thread offers its core to others, in some tens of microseconds."""


class Member(NamedTuple):
    board: NDArray[np.int64]
    """The team's counts."""
    passed: NDArray[np.int64]
    """[1]: the tasks of all the loops that this thread has come to."""
    team_size: int


def team(size: int) -> list[Member]:
    """Good for one step."""
    board = np.zeros(2 * FINISHED, np.int64)
    return [Member(board, np.zeros(1, np.int64), size) for _ in range(size)]


@kernel
def tasks(member: Member, count: int) -> Iterator[int]:
    """This thread's share of `range(count)`. It ends only when the team has finished them all."""
    claimed, finished = member.board[CLAIMED:], member.board[FINISHED:]
    start = member.passed[0]
    stop = member.passed[0] = start + count
    first = _read(claimed)
    while first < stop:
        # Shares shrink, so the first are long runs through memory and the last even out the finish.
        size = -(-(stop - first) // member.team_size)
        if _replace(claimed, first, first + size):
            for task in range(first, first + size):
                yield task - start
            _add(finished, size)
        first = _read(claimed)
    looks = 0
    while _read(finished) < stop:
        looks += 1
        if looks > PATIENCE:
            _yield()


def _first(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


@intrinsic
def _read(_typing: Any, counts: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load_atomic(_first(context, builder, signature, values), "acquire", 8)

    return types.int64(counts), generate


@intrinsic
def _add(_typing: Any, counts: Any, amount: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.atomic_rmw("add", _first(context, builder, signature, values), values[1], "acq_rel")

    return types.void(counts, types.int64), generate


@intrinsic
def _replace(_typing: Any, counts: Any, expected: Any, new: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        outcome = builder.cmpxchg(_first(context, builder, signature, values), *values[1:], "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(counts, types.int64, types.int64), generate


@intrinsic
def _yield(_typing: Any) -> Any:
    return types.int32(), lambda _context, builder, *_: call(builder, "sched_yield", ir.IntType(32))

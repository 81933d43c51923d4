"""Keeps work that waits for the store's write lock off asyncio's few threads, which every read needs."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import ParamSpec, TypeVar

from rexha_backend.errors import DeadlineExceeded, HungUp
from rexha_backend.plugins import Call
from rexha_backend.store.database import BEFORE_COMMIT

P = ParamSpec("P")
T = TypeVar("T")

_WRITER = ThreadPoolExecutor(1, "store-writer")  # writers take turns anyway


async def to_writer(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`asyncio.to_thread`, for a function that takes the write lock."""
    return await asyncio.get_running_loop().run_in_executor(_WRITER, partial(function, *args, **kwargs))


async def write_for(call: Call, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`to_writer`, but it commits nothing once the caller has given up.

    Otherwise a write that had waited for the lock could overwrite what its caller did next.
    """
    abandoned = threading.Event()

    def check() -> None:
        if abandoned.is_set():
            raise HungUp("The caller hung up.")
        if call.deadline is not None and time.time() >= call.deadline:
            raise DeadlineExceeded("The deadline passed before the write could commit. Nothing has changed.")

    context = Context()
    context.run(BEFORE_COMMIT.set, check)
    try:
        return await to_writer(context.run, partial(function, *args, **kwargs))
    finally:
        abandoned.set()

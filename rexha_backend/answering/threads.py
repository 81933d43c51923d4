"""Keeps work that waits for the store's write lock off asyncio's few threads, which every read needs."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_WRITER = ThreadPoolExecutor(1, "store-writer")  # writers take turns anyway


async def to_writer(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`asyncio.to_thread`, for a function that takes the write lock."""
    return await asyncio.get_running_loop().run_in_executor(_WRITER, partial(function, *args, **kwargs))

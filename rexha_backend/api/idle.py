"""The limit on a caller who neither sends nor reads, and would otherwise hold a slot for good."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rexha_backend.errors import DeadlineExceeded


@asynccontextmanager
async def waiting_for_client(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise DeadlineExceeded(f"The caller neither sent nor read a message for {seconds:g} s.") from None

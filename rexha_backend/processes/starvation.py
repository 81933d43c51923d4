"""Tells processes that are short of CPU from ones that hang."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

SAMPLE_SECONDS = 5


async def are_starved(pids: Sequence[int]) -> bool:
    """Whether their threads spend half of the next seconds waiting for a CPU."""
    before = seconds_queued(pids)
    await asyncio.sleep(SAMPLE_SECONDS)
    return seconds_queued(pids) - before > SAMPLE_SECONDS / 2


def seconds_queued(pids: Sequence[int]) -> float:
    """Ready to run but not running, over all their threads. 0 where the kernel does not say."""
    nanoseconds = 0
    for pid in pids:
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                with suppress(OSError):
                    nanoseconds += int((thread / "schedstat").read_text().split()[1])
    return nanoseconds / 1e9

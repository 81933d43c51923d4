"""Keeps a child alive."""

import asyncio
import logging
import time
from collections.abc import Callable

from prometheus_client import Counter

from rexha_backend.processes.children import Child

WATCH_SECONDS = 0.25
STOP_SECONDS = 10
LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class Supervised:
    """A child that is started again whenever it, or a part of it, dies."""

    def __init__(self, name: str, spawn: Callable[[], Child], restarts: Counter) -> None:
        self.name = name
        self.child: Child | None = None
        self._spawn = spawn
        self._restarts = restarts.labels(name)

    async def start(self) -> None:
        self.child = self._spawn()

    async def stop(self, grace: float = STOP_SECONDS) -> None:
        child, self.child = self.child, None
        if child:
            await asyncio.to_thread(child.stop, grace)

    async def healthy(self) -> bool:
        return self.child is not None and self.child.intact()

    async def keep_alive(self) -> None:
        pause = 0.0
        while True:
            started = time.monotonic()
            while await self.healthy():
                await asyncio.sleep(WATCH_SECONDS)
            log.warning("restarting %s", self.name)
            self._restarts.inc()
            await self.stop(grace=0)
            # A child that dies at once would otherwise be restarted in a tight loop.
            pause = 0.0 if time.monotonic() - started > 5 else min(2 * pause + 0.25, LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)
            try:
                await self.start()
            except Exception:
                log.exception("%s did not start", self.name)

"""Keeps the children alive, and finds out whether the server is ready by running an inference."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sqlalchemy import Table, select

from rexha_backend.errors import Forbidden, NotFound
from rexha_backend.serving.children import Child
from rexha_backend.serving.metrics import Metrics
from rexha_backend.serving.stages import Priority, Stages
from rexha_backend.store.schema import facts, items
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

WATCH_SECONDS = 0.25
PROBE_SECONDS = 5
HUNG_SECONDS = 60
STOP_SECONDS = 10
LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class Supervised:
    """A child that is started again whenever it, or a part of it, dies."""

    def __init__(self, name: str, spawn: Callable[[], Child], metrics: Metrics) -> None:
        self.name = name
        self.child: Child | None = None
        self._spawn = spawn
        self._restarts = metrics.restarts.labels(name)

    async def start(self) -> None:
        self.child = self._spawn()

    async def stop(self, grace: float = STOP_SECONDS) -> None:
        child, self.child = self.child, None
        if child:
            await asyncio.to_thread(child.stop, grace)

    async def healthy(self) -> bool:
        return self.child is not None and self.child.intact()

    async def keep_alive(self) -> None:
        clock, pause = asyncio.get_running_loop().time, 0.0
        while True:
            started = clock()
            while await self.healthy():
                await asyncio.sleep(WATCH_SECONDS)
            log.warning("restarting %s", self.name)
            self._restarts.inc()
            await self.stop(grace=0)
            # A child that dies at once would otherwise be restarted in a tight loop.
            pause = 0.0 if clock() - started > 5 else min(2 * pause + 0.25, LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)
            try:
                await self.start()
            except Exception:
                log.exception("%s did not start", self.name)


class Readiness:
    def __init__(
        self, workspace: Workspace, stages: Stages, changed: Callable[[bool], Awaitable[None]]
    ) -> None:
        self.ready = False
        self._workspace = workspace
        self._stages = stages
        self._changed = changed
        self._loaded = ""  # the model version that has answered a probe

    async def set(self, ready: bool) -> None:
        self.ready = ready
        await self._changed(ready)

    async def reset(self) -> None:
        """The stages are starting afresh, and must load their models again."""
        self._loaded = ""
        await self.set(False)

    async def probe(self) -> None:
        """Run each stage once. This also loads a model version that has just been switched to."""
        active = active_version(self._workspace)
        version = active.id
        # Loading a model, and perhaps exporting it, may take any time.
        async with asyncio.timeout(HUNG_SECONDS if version == self._loaded else None):
            await self._stages.generate_one_token(version)
            with suppress(NotFound, Forbidden):  # a refusal shows life too
                query = Query(item_id=await asyncio.to_thread(self._any_item))
                await self._stages.verify(await self._stages.prepare(query, Priority.INTERACTIVE), None)
            if active.knowrec and version != self._loaded:
                with suppress(NotFound, Forbidden):
                    query = Query(item_id=await asyncio.to_thread(self._any_item, facts), method="knowrec")
                    plan = await self._stages.prepare(query, Priority.INTERACTIVE)
                    if plan.generates:
                        await self._stages.generate(plan, Priority.INTERACTIVE)
        self._loaded = version

    async def keep_probing(self, hung: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(PROBE_SECONDS if self.ready else 1)
            try:
                await self.probe()
            except Exception as error:
                log.warning("the trial inference failed", exc_info=error)
                await self.set(False)
                if isinstance(error, TimeoutError) and self._loaded == active_version(self._workspace).id:
                    await hung()
            else:
                await self.set(True)

    def _any_item(self, having: Table | None = None) -> str:
        query = select(items.c.id) if having is None else select(items.c.id).join(having)
        with self._workspace.store.read() as conn:
            return conn.scalar(query.limit(1)) or "none"

"""Finds out whether the server is ready by running an inference."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from rexha_backend.answering.stages import Priority, Stages
from rexha_backend.errors import Forbidden, NotFound
from rexha_backend.store.status import any_item_id
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

PROBE_SECONDS = 5
HUNG_SECONDS = 60

log = logging.getLogger(__name__)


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
                    item_id = await asyncio.to_thread(self._any_item, with_facts=True)
                    query = Query(item_id=item_id, method="knowrec")
                    planned = await self._stages.prepare(query, Priority.INTERACTIVE)
                    if planned.generates:
                        await self._stages.generate(planned, Priority.INTERACTIVE)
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

    def _any_item(self, with_facts: bool = False) -> str:
        with self._workspace.store.read() as conn:
            return any_item_id(conn, with_facts) or "none"

"""Triton as a supervised child of the server."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from rexha_backend.answering.metrics import Metrics
from rexha_backend.errors import RexhaError
from rexha_backend.plugins.keys import keys_required
from rexha_backend.processes.children import Child
from rexha_backend.processes.network import address, listen
from rexha_backend.processes.supervisor import STOP_SECONDS, WATCH_SECONDS, Supervised
from rexha_backend.triton import SCRATCH_PREFIX
from rexha_backend.triton.client import TritonStages
from rexha_backend.triton.pools import CLEAR_SECONDS, clear_pools
from rexha_backend.triton.process import STUB, USUAL_PORT, start_triton, triton_secret
from rexha_backend.workspace import Workspace

HOST = "127.0.0.1"


class SupervisedTriton(Supervised):
    def __init__(self, workspace: Workspace, metrics: Metrics, lost: Callable[[], Awaitable[None]]) -> None:
        super().__init__("triton", self._spawn_triton, metrics.restarts)
        self._workspace = workspace
        self._lost = lost
        self._restricted = False
        with listen(HOST, workspace.settings.triton_port, USUAL_PORT) as reserved:
            self._port = reserved.getsockname()[1]
        # Not under TMPDIR, which may be too long for a socket's address.
        self._folder = Path("/tmp", SCRATCH_PREFIX + secrets.token_hex(8))
        self.stages = TritonStages(address(HOST, self._port), triton_secret(workspace.store))

    async def start(self) -> None:
        await super().start()
        assert self.child
        child = self.child
        while not await self.stages.connect():
            if not child.intact():
                raise RexhaError("Triton did not start. Its own messages are above.")
            await asyncio.sleep(WATCH_SECONDS)
        # Triton neither restarts a dead stage nor reports it.
        child.watch(STUB)

    async def stop(self, grace: float = STOP_SECONDS) -> None:
        self.stages.up.clear()
        await self._lost()
        await super().stop(grace)

    async def keep_alive(self) -> None:
        await asyncio.gather(super().keep_alive(), self._keep_clearing())

    async def _keep_clearing(self) -> None:
        while True:
            await asyncio.sleep(CLEAR_SECONDS)
            if self.child:
                await asyncio.to_thread(clear_pools, self.child.member_pids)

    async def healthy(self) -> bool:
        # The first API key must close Triton's own port too, which takes a restart.
        with suppress(RexhaError):
            if not self._restricted and await asyncio.to_thread(keys_required, self._workspace.store):
                return False
        return await super().healthy()

    def _spawn_triton(self) -> Child:
        self._restricted = keys_required(self._workspace.store)
        if not self._restricted or self._workspace.settings.triton_port is not None:
            return start_triton(self._workspace, HOST, self._port, self._restricted)
        # Triton takes its secret as an argument, which every local user can read. So no port is safe.
        self._folder.mkdir(mode=0o700)
        socket = f"unix:{self._folder}/grpc"
        self.stages.move_to(f"{socket}:{self._port}")  # Triton appends the port to any address
        try:
            return start_triton(self._workspace, socket, self._port, True, self._folder)
        except BaseException:
            self._folder.rmdir()
            raise

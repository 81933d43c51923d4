"""Triton as a supervised child of the server, on a private socket. Its port is the server's relay."""

import asyncio
import logging
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from rexha_backend.answering.metrics import Metrics
from rexha_backend.errors import RexhaError
from rexha_backend.plugins.keys import keys_required
from rexha_backend.processes.children import Child
from rexha_backend.processes.network import address, listen
from rexha_backend.processes.peers import Ends, is_stranger
from rexha_backend.processes.relay import open_relay
from rexha_backend.processes.supervisor import STOP_SECONDS, WATCH_SECONDS, Supervised
from rexha_backend.triton import SCRATCH_PREFIX
from rexha_backend.triton.client import TritonStages
from rexha_backend.triton.pools import CLEAR_SECONDS, clear_pools
from rexha_backend.triton.process import STUB, USUAL_PORT, start_triton, triton_secret
from rexha_backend.workspace import Workspace

HOST = "127.0.0.1"

log = logging.getLogger(__name__)


@cache  # once, since a gRPC client keeps reconnecting
def _report_stranger() -> None:
    """The relay can only hang up, which tells the caller nothing."""
    log.warning(
        "Triton's port refused another user of this machine. To let them in, "
        "run `rexha keys create NAME`, set `triton_port`, and give them what `rexha keys triton` prints."
    )


class SupervisedTriton(Supervised):
    def __init__(self, workspace: Workspace, metrics: Metrics, lost: Callable[[], Awaitable[None]]) -> None:
        super().__init__("triton", self._spawn_triton, metrics.restarts)
        self._workspace = workspace
        self._lost = lost
        self._restricted = False
        self._listener: socket.socket | None = listen(HOST, workspace.settings.triton_port, USUAL_PORT)
        self._port = self._listener.getsockname()[1]
        self._relay: asyncio.Server | None = None
        # Not under TMPDIR, which may be too long for a socket's address.
        self._folder = Path("/tmp", SCRATCH_PREFIX + secrets.token_hex(8))
        self._socket = f"unix:{self._folder}/grpc"
        # Triton appends the port to any address.
        self.stages = TritonStages(f"{self._socket}:{self._port}", triton_secret(workspace.store))

    def address(self) -> str:
        return address(HOST, self._port) if self._listener else self.stages.address

    def close_port(self) -> None:
        if port := self._relay or self._listener:
            port.close()
        self._relay = self._listener = None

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
        if self._listener and not self._relay:
            path = self.stages.address.removeprefix("unix:")
            self._relay = await open_relay(self._listener, path, self._admits)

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

    def _admits(self, ends: Ends) -> bool:
        if not self._restricted and is_stranger(ends):
            _report_stranger()
            return False
        # While Triton is down, so is its folder, and anybody could make one of that name.
        return self.stages.up.is_set()

    def _spawn_triton(self) -> Child:
        self._restricted = keys_required(self._workspace.store)
        # Triton takes its secret as an argument, which every local user can read. So no port is safe.
        if self._restricted and self._workspace.settings.triton_port is None:
            self.close_port()
        self._folder.mkdir(mode=0o700)
        try:
            return start_triton(self._workspace, self._socket, self._port, self._restricted, self._folder)
        except BaseException:
            self._folder.rmdir()
            raise

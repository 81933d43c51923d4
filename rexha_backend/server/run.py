"""`rexha serve`: starts everything, runs until a signal, then drains and stops in reverse order."""

import asyncio
import logging
import signal
import ssl
import time
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, nullcontext, suppress
from functools import partial
from subprocess import DEVNULL
from typing import Any

import uvicorn
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import LocalStages, Stages
from rexha_backend.api.grpc_server import SERVICE, create_server
from rexha_backend.api.http_app import create_app, guard
from rexha_backend.api.service import Service
from rexha_backend.console.routes import console_routes
from rexha_backend.errors import InvalidInput
from rexha_backend.plugins.keys import keys_required, list_keys
from rexha_backend.processes.children import REXHA, Child, environment_for
from rexha_backend.processes.garbage import collect_seldom
from rexha_backend.processes.network import address, is_loopback, listen
from rexha_backend.processes.peers import can_tell_users
from rexha_backend.processes.starvation import are_starved
from rexha_backend.processes.supervisor import Supervised
from rexha_backend.server.launcher import Addresses
from rexha_backend.server.readiness import HUNG_SECONDS, Readiness
from rexha_backend.triton.process import triton_installed, triton_secret
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

USUAL_HTTP_PORT = 8080
DRAIN_SECONDS = 25

log = logging.getLogger(__name__)


def serve(workspace: Workspace, announce: Callable[[Addresses], None]) -> None:
    """`announce` is called once the server is ready."""
    _check(workspace)
    with suppress(asyncio.CancelledError):
        asyncio.run(Server(workspace).run(announce))


def _check(workspace: Workspace) -> None:
    settings = workspace.settings
    active_version(workspace)
    if not is_loopback(settings.host) and all(key["revoked"] for key in list_keys(workspace.store)):
        raise InvalidInput(
            f"Serving on {settings.host} needs an API key. Run `rexha keys create NAME` first."
        )
    if not (can_tell_users() or keys_required(workspace.store)):
        log.warning("Every user of this machine can call the server, until you run `rexha keys create NAME`.")
    if not (settings.tls_certificate or settings.tls_key or settings.tls_client_ca):
        return
    if not (settings.tls_certificate and settings.tls_key):
        raise InvalidInput("TLS needs both `tls_certificate` and `tls_key`.")
    try:
        context = ssl.create_default_context(cafile=settings.tls_client_ca)
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise InvalidInput(f"Cannot use the TLS files: {error}") from None


def _cancel_on_signals() -> None:
    """The first signal cancels the current task. A second must not interrupt its draining."""
    main = asyncio.current_task()
    assert main

    def stop() -> None:
        if not main.cancelling():
            main.cancel()

    numbers = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup has it ignored
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, stop)


class Server:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._metrics = Metrics()
        self._health = health.aio.HealthServicer()
        self._stack = AsyncExitStack()
        self._triton: Supervised | None = None
        self._triton_address: Callable[[], str | None] = lambda: None
        self._draining = False

    async def run(self, announce: Callable[[Addresses], None]) -> None:
        _cancel_on_signals()
        settings = self._workspace.settings
        async with self._stack as stack:
            stages = self._open_stages()
            self._readiness = Readiness(self._workspace, stages, self._publish)
            service = Service(self._workspace, stages, self._metrics)
            # Both ports are taken first, so that a clash is reported before any model loads.
            grpc_server, port = create_server(service, self._health)
            try:
                http_socket = stack.enter_context(listen(settings.host, settings.http_port, USUAL_HTTP_PORT))
            except OSError as error:
                raise InvalidInput(f"Cannot listen on the HTTP port: {error.strerror}") from None
            http_port = http_socket.getsockname()[1]
            if self._triton:
                await self._supervise(self._triton)
            stack.push_async_callback(service.close)  # before Triton stops, or it would wait for our pairs
            await self._readiness.probe()
            await self._readiness.set(True)
            self._in_background(self._readiness.keep_probing(self._hung))
            if settings.worker:
                # Its log is on standard error. Standard output has only Celery's "Warm shutdown".
                worker = partial(Child, [*REXHA, "worker"], environment_for(settings), stdout=DEVNULL)
                await self._supervise(Supervised("worker", worker, self._metrics.restarts))

            http_server = self._http_server(service)
            await grpc_server.start()
            http = asyncio.create_task(http_server.serve([http_socket]))
            collect_seldom()
            try:
                scheme = "https" if settings.tls_certificate else "http"
                announce(
                    Addresses(
                        address=address(settings.host, port),
                        http_address=f"{scheme}://{address(settings.host, http_port)}",
                        triton_address=self._triton_address(),
                    )
                )
                await asyncio.shield(http)
            finally:
                log.info("draining")
                self._draining = http_server.should_exit = True
                await self._health.enter_graceful_shutdown()
                await asyncio.gather(grpc_server.stop(DRAIN_SECONDS), http)

    def _open_stages(self) -> Stages:
        settings = self._workspace.settings
        if not (settings.triton and (settings.triton_url or settings.triton_binary or triton_installed())):
            state = "not installed (the `triton` extra, on Linux)" if settings.triton else "off"
            log.warning("Triton is %s, so the stages run in this process", state)
            local = LocalStages(self._workspace)
            self._stack.callback(local.close)
            return local

        from rexha_backend.triton.client import TritonStages
        from rexha_backend.triton.supervised import SupervisedTriton

        if settings.triton_url:
            stages = TritonStages(settings.triton_url, triton_secret(self._workspace.store))
            self._in_background(stages.connect_when_ready())
            self._triton_address = lambda: stages.address
        else:
            self._triton = triton = SupervisedTriton(self._workspace, self._metrics, self._lost)
            stages, self._triton_address = triton.stages, triton.address
            self._stack.callback(triton.close_port)
        self._stack.push_async_callback(stages.close)
        return stages

    def _http_server(self, service: Service) -> uvicorn.Server:
        settings = self._workspace.settings
        app = create_app(service, lambda: self._readiness.ready and not self._draining)
        # The console lists users and shows whole reviews, which a storefront's key must not reach.
        app.include_router(console_routes(self._workspace, guard(service, "admin")))
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,  # or a caller could name another's connection as its own
            lifespan="off",
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
            ssl_ca_certs=str(settings.tls_client_ca) if settings.tls_client_ca else None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if settings.tls_client_ca else ssl.CERT_NONE,
        )
        server = uvicorn.Server(config)
        server.capture_signals = nullcontext  # type: ignore[assignment,method-assign]
        return server

    async def _supervise(self, child: Supervised) -> None:
        self._stack.push_async_callback(child.stop)
        await child.start()
        self._in_background(child.keep_alive())

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._stack.callback(asyncio.create_task(work).cancel)

    async def _publish(self, ready: bool) -> None:
        for name in ("", SERVICE.full_name):
            await self._health.set(
                name, HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            )

    async def _lost(self) -> None:
        await self._readiness.reset()

    async def _hung(self) -> None:
        # While pairs still come through, Triton is only short of CPU, and a restart would make that worse.
        if not self._triton or time.monotonic() - self._metrics.last_generated <= HUNG_SECONDS:
            return
        # On a busy machine, the stages that run at a low priority may finish nothing at all.
        if (child := self._triton.child) and not await are_starved(child.member_pids):
            child.process.kill()  # its supervisor then starts a new one

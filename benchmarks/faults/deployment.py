"""The two set-ups on one machine, and how to kill each of their processes."""

import random
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks import services
from benchmarks.faults.calls import HUNG_SECONDS
from benchmarks.faults.shop import open_shop
from benchmarks.postgres import run_postgres
from benchmarks.services import until
from rexha_backend.server.launcher import launch
from rexha_backend.settings import load_settings
from rexha_backend.triton.process import STUB
from rexha_backend.workspace import Workspace
from rexha_client import Client

STAGES = ("context", "generator", "knowrec", "verify")
# By default the broker is in the worker's memory, and Milvus in whichever process needed it first.
TARGETS = {
    "default": ("server", "triton", "stage", "worker", "milvus"),
    "scaled": ("server", "triton", "stage", "worker", "milvus", "broker", "database"),
}


class Deployment:
    def __init__(self, stack: ExitStack, folder: Path, setup: str) -> None:
        chosen: dict[str, Any] = {"database_url": None, "milvus_uri": None, "broker_url": None}
        self._services: dict[str, list[services.Service]] = {}
        if scaled := setup == "scaled":
            broker = stack.enter_context(services.redis(load_settings()))
            milvus = stack.enter_context(services.milvus(load_settings(), folder / "milvus"))
            self._services = {"broker": [broker], "milvus": [milvus]}
            chosen["database_url"] = stack.enter_context(run_postgres())()
            chosen["broker_url"] = f"redis://127.0.0.1:{broker.port}/0"
            chosen["milvus_uri"] = f"http://127.0.0.1:{milvus.port}"
        self._chosen = chosen | {"workspace": folder / "workspace", "triton": True, "worker": not scaled}
        self._chosen["retrieval_steers"] = True  # so that a request can miss Milvus
        self.workspace = Workspace(load_settings(**self._chosen))
        open_shop(self.workspace)
        if scaled:
            self._services["worker"] = [
                stack.enter_context(services.worker(self.workspace.settings)) for _ in range(2)
            ]
        self._serving = stack.enter_context(ExitStack())
        self._serve()

    def kill(self, target: str, rng: random.Random) -> None:
        """`target` is one of TARGETS, or a stage's name. Whatever has no supervisor is started again."""
        if target in self._services:
            rng.choice(self._services[target]).kill_and_restart()
            return
        victim = until(lambda: self._find(target), HUNG_SECONDS)
        assert victim
        victim.kill()
        if victim == self._server:
            self._serve()

    def restart_exited(self) -> None:
        """As a service manager would. A worker exits if the database is down when it starts."""
        for worker in self._services.get("worker", ()):
            if worker.child.process.poll() is not None:
                worker.kill_and_restart()

    def _serve(self) -> None:
        self._serving.close()
        server = self._serving.enter_context(launch(**self._chosen))
        if server.triton_address is None:
            raise SystemExit("This needs Triton: install rexha with the `triton` extra.")
        self._server, self.triton_address = psutil.Process(server.pid), server.triton_address
        self.client = Client(server.address, retries=False)

    def _find(self, target: str) -> psutil.Process | None:
        if target == "server":
            return self._server
        if target == "database":
            return self._database_backend()
        for one in self._server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if one.status() != psutil.STATUS_ZOMBIE and self._is(target, one):
                    return one
        return None

    def _is(self, target: str, process: psutil.Process) -> bool:
        match target:
            case "milvus":
                return (self.workspace.path / "milvus" / "address").read_text().endswith(f":{process.pid}")
            case "worker":
                return "worker" in process.cmdline()
            case "triton":
                return process.name() == "tritonserver"
        return process.name() == STUB and f"{target}_0_0" in process.cmdline()

    def _database_backend(self) -> psutil.Process:
        """Its death makes PostgreSQL end every connection and recover from its log."""
        with self.workspace.store.read() as conn:
            return psutil.Process(conn.exec_driver_sql("SELECT pg_backend_pid()").scalar())

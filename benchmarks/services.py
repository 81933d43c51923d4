"""Throwaway Redis and Milvus servers, and workers, each of which can be killed and restarted."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from rexha_backend.processes.children import REXHA, Child, environment_for
from rexha_backend.settings import Settings

T = TypeVar("T")
LOOPBACK = "127.0.0.1"


def until(condition: Callable[[], T], seconds: float = 600, pause: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(pause)
    return result


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


class Service:
    def __init__(
        self, command: Sequence[str], settings: Settings, port: int | None = None, host: str = LOOPBACK
    ) -> None:
        self._host = host
        self._command, self._environment, self.port = command, environment_for(settings), port
        self.start()

    def start(self) -> None:
        self.child = Child(self._command, self._environment, stdout=subprocess.DEVNULL)
        if self.port:
            until(self._listening)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((self._host, self.port)) == 0

    def kill(self) -> None:
        self.child.process.kill()
        self.child.stop(0)

    def kill_and_restart(self) -> None:
        self.kill()
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.stop(60)


def redis(settings: Settings, host: str = LOOPBACK, password: str = "") -> Service:
    """It saves nothing, so a kill loses every message."""
    port = free_port()
    options = ["--bind", host, "--port", str(port), "--save", "", "--requirepass", password]
    return Service(["redis-server", *options], settings, port, host)


def milvus(settings: Settings, folder: Path, host: str = LOOPBACK) -> Service:
    """Milvus Lite as a server of its own, standing in for a cluster."""
    port, program = free_port(), str(Path(sys.executable).with_name("milvus-lite"))
    options = ["--data-dir", str(folder), "--host", host, "--port", str(port)]
    return Service([program, "server", *options], settings, port, host)


def worker(settings: Settings) -> Service:
    return Service([*REXHA, "worker"], settings)

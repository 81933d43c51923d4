"""Throwaway Redis and Milvus servers on loopback, and workers, each of which can be killed and restarted."""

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


def until(condition: Callable[[], T], seconds: float = 600, pause: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(pause)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Service:
    def __init__(self, command: Sequence[str], settings: Settings, port: int | None = None) -> None:
        self._command, self._environment, self.port = command, environment_for(settings), port
        self.start()

    def start(self) -> None:
        self.child = Child(self._command, self._environment, stdout=subprocess.DEVNULL)
        if self.port:
            until(self._listening)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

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


def redis(settings: Settings) -> Service:
    """It saves nothing, so a kill loses every message."""
    port = free_port()
    return Service(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], settings, port)


def milvus(settings: Settings, folder: Path) -> Service:
    """Milvus Lite as a server of its own, standing in for a cluster."""
    port, program = free_port(), str(Path(sys.executable).with_name("milvus-lite"))
    options = ["--data-dir", str(folder), "--host", "127.0.0.1", "--port", str(port)]
    return Service([program, "server", *options], settings, port)


def worker(settings: Settings) -> Service:
    return Service([*REXHA, "worker"], settings)

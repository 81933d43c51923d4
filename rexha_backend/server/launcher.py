"""Runs `rexha serve` for the length of a `with` block: for the demo, the benchmarks and the tests."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ValidationError

from rexha_backend.errors import RexhaError
from rexha_backend.processes.children import REXHA, Child, environment_for
from rexha_backend.settings import load_settings

STOP_SECONDS = 40


class Addresses(BaseModel):
    address: str
    """Of the gRPC API."""
    http_address: str
    triton_address: str | None
    """None when the stages run in the server's own process."""


class Launched(Addresses):
    pid: int


@contextmanager
def launch(**settings: Any) -> Iterator[Launched]:
    """A ready server with these settings. Ports that are not given are free ones."""
    chosen = load_settings(**{"port": 0, "http_port": 0, "triton_port": 0, "log_level": "warning"} | settings)
    command = [*REXHA, "serve", "--json"]
    child = Child(command, environment_for(chosen), stdout=subprocess.PIPE)
    assert child.process.stdout
    try:
        try:
            addresses = Addresses.model_validate_json(child.process.stdout.readline())
        except ValidationError:
            raise RexhaError("The server did not start. Its own messages are above.") from None
        yield Launched(pid=child.process.pid, **dict(addresses))
    finally:
        child.stop(STOP_SECONDS)
        child.process.stdout.close()

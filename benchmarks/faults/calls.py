"""Calls that outlast an outage, and tell it from a hang."""

from collections.abc import Callable
from typing import Any

import grpc

from benchmarks.services import until
from rexha_client import Client

HUNG_SECONDS = 300

Call = Callable[[str, Any], Any]
"""Sends a request to the method of this name, and returns the answer."""


def attempt(client: Client, method: str, request: Any) -> Any | None:
    """None if the server is unavailable. Raises TimeoutError if it hangs."""
    try:
        return getattr(client.stub, method)(request, metadata=client.metadata, timeout=HUNG_SECONDS)
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            raise TimeoutError(f"{method}: {error.details()}") from None
        if error.code() != grpc.StatusCode.UNAVAILABLE:
            raise
        return None


def insisting(client: Callable[[], Client]) -> Call:
    """Repeats each call until it is acknowledged."""

    def call(method: str, request: Any) -> Any:
        def answers() -> list[Any]:
            answer = attempt(client(), method, request)
            return [] if answer is None else [answer]

        return until(answers, HUNG_SECONDS, pause=0.5)[0]

    return call

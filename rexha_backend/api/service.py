"""What every call needs, and what is done around each, for both gRPC and HTTP."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rexha_backend.answering.answers import Answers
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import Stages
from rexha_backend.errors import Overloaded, public
from rexha_backend.explain.context import ContextStage
from rexha_backend.plugins import Call
from rexha_backend.workspace import Workspace

MAX_CALLS = 1000
MAX_MESSAGE_BYTES = 1 << 20

log = logging.getLogger(__name__)


class Service:
    def __init__(self, workspace: Workspace, stages: Stages, metrics: Metrics) -> None:
        self.workspace = workspace
        self.metrics = metrics
        self.context = ContextStage(workspace)
        self.policy = self.context.policy
        self.catalogue = self.context.catalogue
        self.answers = Answers(workspace, self.context, stages, metrics)
        self.bulk_streams = 0
        self._calls = 0
        flights = self.answers.flights
        metrics.pairs.labels("waiting").set_function(lambda: flights.waiting)
        metrics.pairs.labels("background").set_function(lambda: len(flights.background))

    @contextmanager
    def handling(self, call: Call) -> Iterator[None]:
        """Wraps every call in the plugins, the metrics and the log. Only safe errors come out."""
        started, status = time.perf_counter(), "CANCELLED"
        self._calls += 1
        try:
            if self._calls > MAX_CALLS:
                raise Overloaded("Too many calls are open. Try again shortly.")
            with self.policy.around(call):
                yield
            status = "OK"
        except Exception as cause:
            error = public(cause)
            status = error.status
            raise error from None
        finally:
            self._calls -= 1
            seconds = time.perf_counter() - started
            self.metrics.calls.labels(call.method, status).inc()
            self.metrics.call_seconds.labels(call.method).observe(seconds)
            if call.method in ("Explain", "Recommend") and status == "OK":
                self.metrics.recent_seconds.append(seconds)
            fields = {"method": call.method, "caller": call.caller, "status": status}
            log.info("call", extra={"fields": fields | {"ms": round(seconds * 1000, 1)}})

    async def close(self) -> None:
        await self.answers.close()
        self.context.close()

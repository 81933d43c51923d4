"""A worker: Celery's loop, which runs one task at a time, and a thread that feeds the broker."""

import logging
import threading
import warnings
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

from celery.exceptions import SecurityWarning

from rexha_backend.errors import RexhaError
from rexha_backend.jobs.runner import POLL_SECONDS, Runner, next_task
from rexha_backend.store import queue
from rexha_backend.store.outbox import Kind
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace
from rexha_workers.app import EXPLAIN, REFRESH, make_app
from rexha_workers.batch import encode

if TYPE_CHECKING:
    from rexha_backend.explain.explainer import Explainer

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.app = workspace, make_app(workspace)
        self._resources = ExitStack()
        self._runner = self._resources.enter_context(Runner(workspace))
        self._idle, self._stopping = threading.Event(), threading.Event()
        self.app.task(name=REFRESH, shared=False)(self.refresh)
        self.app.task(name=EXPLAIN, shared=False, ignore_result=False)(self.explain)

    def run(self) -> None:
        """Until SIGTERM or SIGINT. The pool is solo because neither CUDA nor gRPC survives a fork."""
        warnings.simplefilter("ignore", SecurityWarning)  # its advice to root is a flag that we do not have
        self._idle.set()
        threading.Thread(target=self._relay, name="relay", daemon=True).start()
        with self._resources:
            self._resources.callback(self._stopping.set)
            quiet = {"quiet": True, "without_gossip": True, "without_mingle": True, "without_heartbeat": True}
            self.app.Worker(pool="solo", concurrency=1, queues=["refresh", "explain"], **quiet).start()

    def refresh(self, kind: Kind, keys: list[int]) -> None:
        self._idle.clear()
        try:
            self._runner.run(kind, keys)
        finally:
            self._idle.set()

    def explain(self, queries: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return list(map(encode, self._explainer.explain_many(Query.of(**query) for query in queries)))

    @cached_property
    def _explainer(self) -> "Explainer":
        from rexha_backend.explain.explainer import Explainer

        return self._resources.enter_context(Explainer(self.workspace))

    def _relay(self) -> None:
        """Send a task only when this worker is free for it.

        The backlog thus stays in the outbox, where writes merge and fresh ones overtake.
        """
        sent, pause = None, POLL_SECONDS
        while not self._stopping.wait(pause):
            if not self._idle.is_set():
                self._idle.wait()
            try:
                sent = sent if sent and self._in_transit(sent) else self._send()
                pause = POLL_SECONDS / 5 if sent else POLL_SECONDS
            except Exception as error:  # the store or the broker is down, and the entry is still there
                log.warning(
                    "Cannot send a task: %s", error if isinstance(error, RexhaError) else type(error).__name__
                )
                pause = 1.0

    def _in_transit(self, task: queue.Task) -> bool:
        with self.workspace.store.read() as conn:
            return queue.is_in_transit(conn, task)

    def _send(self) -> queue.Task | None:
        if not self._idle.is_set() or (task := next_task(self.workspace)) is None:
            return None
        with self.workspace.store.write() as conn:
            queue.mark_sent(conn, task)
        self.app.send_task(REFRESH, (task.kind, task.keys), ignore_result=True)
        return task

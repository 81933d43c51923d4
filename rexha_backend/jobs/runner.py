"""Carrying out the outbox's tasks, in a Celery worker or in the command that wrote them."""

import logging
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Self

from rexha_backend.building.languages import choose_languages
from rexha_backend.building.pipeline import allow_author, protect_summaries
from rexha_backend.building.refresh import Refresher, shared_version
from rexha_backend.errors import RexhaError, Unavailable
from rexha_backend.jobs import status
from rexha_backend.locks import Postponed, instead_of
from rexha_backend.privacy.purge import purge
from rexha_backend.progress import progress
from rexha_backend.store import queue
from rexha_backend.store.outbox import BACKFILL, Kind, Outbox
from rexha_backend.store.owners import KINDS, chunks, stale_keys
from rexha_backend.workspace import Workspace

TASK_REVIEWS = 30  # about two seconds of work, which is how long a fresh change waits behind a backfill
POLL_SECONDS = 0.1
NO_WORKER_SECONDS = 60

log = logging.getLogger(__name__)


def next_task(workspace: Workspace, among: queue.Scope = queue.EVERYTHING) -> queue.Task | None:
    with workspace.store.read() as conn:
        task = queue.next_task(conn, among)
    if task is None or task.priority != BACKFILL:
        return task
    try:
        with instead_of(workspace, "build"):
            pass
    except Postponed:  # the build is doing the same work
        return None
    if task.kind == "user" or task.kind == "item":
        return replace(task, keys=next(chunks(workspace.store, task.kind, task.keys, TASK_REVIEWS)))
    return task


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.refresher = workspace, Refresher(workspace)

    def run(self, kind: Kind, keys: Sequence[int]) -> str | None:
        """Do whichever of these entries are still due, and return why if that failed."""
        store = self.workspace.store
        with store.write() as conn:
            lease = queue.Lease.take(conn, kind, keys)
        if lease is None:
            return None
        try:
            with self._renewing(lease):
                self._perform(kind, lease.keys)
        except Postponed as postponed:
            with store.write() as conn:
                lease.postpone(conn, postponed.seconds, str(postponed))
        except Exception as error:
            # Any other exception's message may quote the review that it choked on.
            known = isinstance(error, RexhaError | OSError)
            reason = str(error) if known else f"Unexpected {type(error).__name__}."
            log.warning("The %s task failed: %s", kind, reason, exc_info=not known)
            with store.write() as conn:
                lease.fail(conn, reason)
            return reason
        else:
            with store.write() as conn:
                lease.finish(conn)
        return None

    def _perform(self, kind: Kind, keys: Sequence[int]) -> None:
        match kind:
            case "user" | "item":
                self.refresher.subjects(kind, keys)
            case "review":
                self.refresher.deleted_reviews(keys)
            case "graph":
                self.refresher.graph()
            case "purge":
                purge(self.refresher)

    @contextmanager
    def _renewing(self, lease: queue.Lease) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(queue.LEASE_SECONDS / 3):
                with suppress(Unavailable), self.workspace.store.write() as conn:
                    lease.renew(conn)

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def finish(self, job: int | None = None) -> None:
        """Do a job's tasks, or all of them, and wait for those that workers have taken.

        A task that fails stays in the outbox. The others are still done, and then Unfinished is raised.
        """
        own = queue.Scope(job, without=("graph",))
        if shared_version(self.workspace) is None:  # the first build will make the profiles
            own = own.but(*KINDS)
        with self.workspace.store.write() as conn:
            queue.retry_now(conn, own)
        failure, waiting_for = None, ""
        while True:
            if task := next_task(self.workspace, own):
                if reason := self.run(task.kind, task.keys):
                    failure, own = reason, own.but(task.kind)
            elif (reason := status.holdup(self.workspace, own)) is None:
                break
            else:
                if reason and reason != waiting_for:
                    waiting_for = reason
                    log.warning("%s", reason)
                time.sleep(POLL_SECONDS)
        self.run("graph", [0])
        if failure:
            raise _unfinished(failure)

    def close(self) -> None:
        self.refresher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Unfinished(Unavailable):
    """A write has committed, and only the work that follows it has failed."""


def _unfinished(reason: str) -> Unfinished:
    return Unfinished(
        f"The change is stored, but the work that follows it failed: {reason.rstrip('.')}. "
        "A worker will try again, as will `rexha jobs --run`."
    )


def finish(workspace: Workspace, job: int | None = None) -> None:
    """`Runner.finish`, for a caller with one job."""
    try:
        with Runner(workspace) as runner:
            runner.finish(job)
    except Unfinished:
        raise
    except (Unavailable, OSError) as error:  # on a full disk, not even a task's lease can be written
        raise _unfinished(str(error)) from None


def spread_build(workspace: Workspace) -> None:
    """Have the workers build every stale profile, which leaves `build` the graph and the index."""
    for note in choose_languages(workspace).notes:
        print(note, file=sys.stderr)
    with closing(Refresher(workspace)) as refresher:
        profiler, encoder_key = refresher.profiler, refresher.embedder(shared_version(workspace)).encoder_key
        protect_summaries(workspace)
        allow_author(workspace, profiler)
        with workspace.store.write() as conn:
            entries = Outbox(conn)
            for kind in KINDS:
                entries.add(kind, stale_keys(conn, kind, profiler.recipe(conn, kind), encoder_key), BACKFILL)
    state, seen = status.job_state(workspace, entries.job), time.monotonic()
    with progress("Profiles, on the workers", state.remaining, "profile") as bar:
        while state.state != "done":
            time.sleep(10 * POLL_SECONDS)
            before, state = state, status.job_state(workspace, entries.job)
            bar.update(before.remaining - state.remaining)
            if state.state == "parked":
                raise Unavailable(f"The workers keep failing: {state.error}")
            if state.state == "running" or state.remaining < before.remaining or state.error:
                seen = time.monotonic()
            elif time.monotonic() - seen > NO_WORKER_SECONDS:
                raise Unavailable("No worker is taking tasks. Start `rexha worker`, or leave out --workers.")

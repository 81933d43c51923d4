"""What the queue holds, for people and for the API."""

from typing import Literal

from pydantic import BaseModel, Field

from rexha_backend.errors import NotFound, Unavailable
from rexha_backend.store import queue
from rexha_backend.store.erasures import count_unpurged
from rexha_backend.store.outbox import last_job
from rexha_backend.workspace import Workspace

LISTED_FAILURES = 20
CRASHED = "The worker stopped in the middle of this task."


class JobState(BaseModel):
    job: int
    state: Literal["queued", "running", "parked", "done"]
    remaining: int = Field(description="Users, items and other entries still to bring up to date.")
    error: str = Field("", description="Why the last attempt did not finish.")


class Failure(BaseModel):
    kind: str
    id: str
    attempts: int
    error: str


class Backlog(BaseModel):
    waiting: int
    running: int
    parked: int
    failures: list[Failure] = Field(description="The first few entries that have failed, parked or not.")
    purges: int = Field(description="Erasures whose purge is not complete.")


def job_state(workspace: Workspace, job: int) -> JobState:
    """Job 0 is what a write that changed nothing gets, and is done."""
    with workspace.store.read() as conn:
        if not 0 <= job <= last_job(conn):
            raise NotFound(f"There is no job {job}.")
        counts, error = queue.count_entries(conn, queue.Scope(job)), queue.any_error(conn, queue.Scope(job))
    if not counts.entries:
        return JobState(job=job, state="done", remaining=0)
    if counts.parked:
        return JobState(job=job, state="parked", remaining=counts.entries, error=error or CRASHED)
    return JobState(
        job=job, state="running" if counts.running else "queued", remaining=counts.entries, error=error
    )


def backlog(workspace: Workspace) -> Backlog:
    with workspace.store.read() as conn:
        entries, running, parked = queue.count_entries(conn)
        failures = [
            Failure(kind=kind, id=id_, attempts=attempts, error=error or CRASHED)
            for kind, id_, attempts, error in queue.failures(conn, LISTED_FAILURES)
        ]
        purges = count_unpurged(conn)
    waiting = entries - running - parked
    return Backlog(waiting=waiting, running=running, parked=parked, failures=failures, purges=purges)


def retry(workspace: Workspace, job: int | None = None) -> int:
    """Give parked and failed entries their attempts back, and count them."""
    with workspace.store.write() as conn:
        return queue.retry_now(conn, queue.Scope(job))


def holdup(workspace: Workspace, among: queue.Scope) -> str | None:
    """None when these entries are done. Otherwise why they are not, if that is known, or else ""."""
    with workspace.store.read() as conn:
        counts, error = queue.count_entries(conn, among), queue.any_error(conn, among)
    if counts.parked:
        raise Unavailable("A task keeps failing, and is parked. `rexha jobs` says why.")
    return error if counts.entries else None

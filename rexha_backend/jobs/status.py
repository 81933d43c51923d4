"""What the queue holds, for people and for the API."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, select, true

from rexha_backend.errors import NotFound, Unavailable
from rexha_backend.store import queue
from rexha_backend.store.outbox import last_job
from rexha_backend.store.schema import erasures, items, outbox, users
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


def _count(conn: Connection, *conditions: ColumnElement[bool]) -> int:
    return conn.scalar(select(func.count()).select_from(outbox).where(*conditions)) or 0


def job_state(workspace: Workspace, job: int) -> JobState:
    """Job 0 is what a write that changed nothing gets, and is done."""
    with workspace.store.read() as conn:
        if not 0 <= job <= last_job(conn):
            raise NotFound(f"There is no job {job}.")
        own = queue.of_job(job)
        if not (remaining := _count(conn, own)):
            return JobState(job=job, state="done", remaining=0)
        error = conn.scalar(select(func.max(outbox.c.error)).where(own)) or ""
        if _count(conn, own, queue.parked()):
            return JobState(job=job, state="parked", remaining=remaining, error=error or CRASHED)
        started = _count(conn, own, queue.running())
    return JobState(job=job, state="running" if started else "queued", remaining=remaining, error=error)


def backlog(workspace: Workspace) -> Backlog:
    failed = select(outbox).where(outbox.c.attempts > 0, ~queue.running()).order_by(outbox.c.attempts.desc())
    with workspace.store.read() as conn:
        running, parked = _count(conn, queue.running()), _count(conn, queue.parked())
        failures = [
            Failure(
                kind=row.kind,
                id=_name(conn, row.kind, row.subject_key),
                attempts=row.attempts,
                error=row.error or CRASHED,
            )
            for row in conn.execute(failed.limit(LISTED_FAILURES)).all()
        ]
        purges = conn.scalar(select(func.count()).where(erasures.c.purged.is_(None))) or 0
        waiting = _count(conn) - running - parked
    return Backlog(waiting=waiting, running=running, parked=parked, failures=failures, purges=purges)


def _name(conn: Connection, kind: str, key: int) -> str:
    table = {"user": users, "item": items}.get(kind)
    return "" if table is None else conn.scalar(select(table.c.id).where(table.c.key == key)) or ""


def retry(workspace: Workspace, job: int | None = None) -> int:
    """Give parked and failed entries their attempts back, and count them."""
    with workspace.store.write() as conn:
        return queue.retry_now(conn, true() if job is None else queue.of_job(job))


def holdup(workspace: Workspace, among: ColumnElement[bool]) -> str | None:
    """None when these entries are done. Otherwise why they are not, if that is known, or else ""."""
    with workspace.store.read() as conn:
        if conn.scalar(select(outbox.c.kind).where(among, queue.parked()).limit(1)):
            raise Unavailable("A task keeps failing, and is parked. `rexha jobs` says why.")
        entry = conn.execute(select(outbox.c.error).where(among).limit(1)).first()
    return None if entry is None else entry.error or ""

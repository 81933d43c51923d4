"""The life of an outbox entry: sent to the broker, leased by a task, then finished, retried or parked.

The broker only wakes a worker. Whatever it loses or repeats, the entry stays until its work is done.
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, delete, func, or_, select, true, update

from rexha_backend.store.outbox import FRESH, Kind, Outbox, drop_cached, last_job
from rexha_backend.store.schema import items, outbox, users

RESEND_SECONDS = 3.0  # messages go out only when a worker is idle, so one that takes longer was lost
LEASE_SECONDS = 9.0
MOST_ATTEMPTS = 10  # with doubling waits from one second, about eight minutes
MOST_KEYS = 200


def _running() -> ColumnElement[bool]:
    return outbox.c.leased_until > time.time()


def _parked() -> ColumnElement[bool]:
    return (outbox.c.attempts >= MOST_ATTEMPTS) & ~_running()


@dataclass(frozen=True)
class Scope:
    """The entries of one job, or of all, but for some kinds."""

    job: int | None = None
    without: tuple[Kind, ...] = ()

    def but(self, *kinds: Kind) -> "Scope":
        return Scope(self.job, self.without + kinds)

    @property
    def condition(self) -> ColumnElement[bool]:
        wanted = outbox.c.kind.not_in(self.without) if self.without else true()
        if self.job is None:
            return wanted
        # Merging loses which jobs in between touched an entry, so a job may wait for a little more.
        return (
            wanted
            & (outbox.c.first_job <= self.job)
            & (outbox.c.last_job >= self.job)
            & (outbox.c.kind != "graph")
        )


EVERYTHING = Scope()


def _entries(kind: Kind, keys: Sequence[int]) -> ColumnElement[bool]:
    return (outbox.c.kind == kind) & outbox.c.subject_key.in_(keys)


def _free() -> ColumnElement[bool]:
    return and_(outbox.c.attempts < MOST_ATTEMPTS, outbox.c.due <= time.time(), ~_running())


def _in_transit() -> ColumnElement[bool]:
    return func.coalesce(outbox.c.sent, 0.0) > time.time() - RESEND_SECONDS


@dataclass(frozen=True)
class Task:
    kind: Kind
    keys: list[int]
    priority: int


def next_task(conn: Connection, among: Scope = EVERYTHING) -> Task | None:
    """The oldest fresh entries, else the oldest of a backfill. One that failed twice goes alone."""
    ready = select(outbox).where(_free(), ~_in_transit(), among.condition)
    ready = ready.order_by(outbox.c.priority, outbox.c.first_job)
    waiting = conn.execute(ready.limit(MOST_KEYS)).all()
    if not waiting:
        return None
    first = waiting[0]
    alike = [row for row in waiting if (row.kind, row.priority) == (first.kind, first.priority)]
    rows = [row for row in alike if row.attempts < 2] if first.attempts < 2 else [first]
    return Task(first.kind, [row.subject_key for row in rows], first.priority)


def mark_sent(conn: Connection, task: Task) -> None:
    conn.execute(update(outbox).where(_entries(task.kind, task.keys)).values(sent=time.time()))


def is_in_transit(conn: Connection, task: Task) -> bool:
    return bool(_count(conn, _entries(task.kind, task.keys), _in_transit()))


@dataclass(frozen=True)
class Lease:
    """Entries that one task is working on, and the last job that its work is sure to cover."""

    kind: Kind
    keys: Sequence[int]
    token: str
    job: int

    @classmethod
    def take(cls, conn: Connection, kind: Kind, keys: Sequence[int]) -> "Lease | None":
        """The attempt is counted at once, so that a task which kills its worker is parked too."""
        token = secrets.token_hex(8)
        taking = update(outbox).where(_entries(kind, keys), _free()).returning(outbox.c.subject_key)
        until = time.time() + LEASE_SECONDS
        values = {"lease": token, "leased_until": until, "sent": None, "attempts": outbox.c.attempts + 1}
        taken = conn.scalars(taking.values(values)).all()
        return cls(kind, sorted(taken), token, last_job(conn)) if taken else None

    @property
    def _held(self) -> ColumnElement[bool]:
        return _entries(self.kind, self.keys) & (outbox.c.lease == self.token)

    def renew(self, conn: Connection) -> None:
        conn.execute(update(outbox).where(self._held).values(leased_until=time.time() + LEASE_SECONDS))

    def finish(self, conn: Connection) -> None:
        """An entry that a later write has touched meanwhile stays, for that write."""
        drop_cached(conn, self._held)
        conn.execute(delete(outbox).where(self._held, outbox.c.last_job <= self.job))
        self._release(conn, first_job=self.job + 1, error=None)
        if self.kind in ("user", "item"):
            Outbox(conn).add("graph", [0], FRESH)

    def fail(self, conn: Connection, error: str) -> None:
        attempts = conn.scalar(select(func.max(outbox.c.attempts)).where(self._held)) or 1
        self._release(conn, due=time.time() + 2 ** (attempts - 1), error=error)

    def postpone(self, conn: Connection, seconds: float, reason: str) -> None:
        self._release(conn, due=time.time() + seconds, attempts=0, error=reason)

    def _release(self, conn: Connection, **values: Any) -> None:
        conn.execute(update(outbox).where(self._held).values(lease=None, leased_until=0.0, **values))


def retry_now(conn: Connection, among: Scope) -> int:
    waiting = and_(among.condition, ~_running(), or_(outbox.c.attempts > 0, outbox.c.due > 0))
    return conn.execute(update(outbox).where(waiting).values(attempts=0, due=0.0)).rowcount


class Counts(NamedTuple):
    entries: int
    running: int
    parked: int


def count_entries(conn: Connection, among: Scope = EVERYTHING) -> Counts:
    counts = select(func.count(), func.count().filter(_running()), func.count().filter(_parked()))
    return Counts(*conn.execute(counts.select_from(outbox).where(among.condition)).one())


def _count(conn: Connection, *conditions: ColumnElement[bool]) -> int:
    return conn.scalar(select(func.count()).select_from(outbox).where(*conditions)) or 0


def any_error(conn: Connection, among: Scope) -> str:
    """Why the last attempt at one of these entries did not finish, if any says."""
    return conn.scalar(select(func.max(outbox.c.error)).where(among.condition)) or ""


def failures(conn: Connection, limit: int) -> list[tuple[Kind, str, int, str | None]]:
    """The kind, user or item id, attempts and error of the entries that have failed most often."""
    failed = select(outbox).where(outbox.c.attempts > 0, ~_running()).order_by(outbox.c.attempts.desc())
    rows = conn.execute(failed.limit(limit)).all()
    return [(row.kind, _name(conn, row.kind, row.subject_key), row.attempts, row.error) for row in rows]


def _name(conn: Connection, kind: str, key: int) -> str:
    table = {"user": users, "item": items}.get(kind)
    return "" if table is None else conn.scalar(select(table.c.id).where(table.c.key == key)) or ""


def queued_keys(conn: Connection, kind: Kind) -> set[int]:
    return set(conn.scalars(select(outbox.c.subject_key).where(outbox.c.kind == kind)))


def is_applying_writes(conn: Connection) -> bool:
    """Whether entries are waiting or running that have not failed twice."""
    return bool(_count(conn, outbox.c.kind != "graph", outbox.c.attempts < 2))

"""Work that a write leaves for the workers, recorded in the write's own transaction."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import ColumnElement, Connection, case, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite

from rexha_backend.store.database import batched, get_meta, set_meta
from rexha_backend.store.families import members, parent_keys
from rexha_backend.store.schema import cached_explanations, items, outbox, users
from rexha_backend.store.withdrawals import note_withdrawal

Kind = Literal["item", "user", "review", "graph", "purge"]

FRESH, BACKFILL = range(2)
MOST_FRESH = 200  # a write that changes more than this is a backfill


def last_job(conn: Connection) -> int:
    return get_meta(conn, "last_job", 0)


class Outbox:
    """The entries of one transaction, which make one job. `job` stays 0 until there is work."""

    def __init__(self, conn: Connection) -> None:
        self.conn, self.job = conn, 0
        self._count = 0

    def add(self, kind: Kind, keys: Iterable[int], priority: int | None = None) -> None:
        """An entry that is already waiting absorbs the new one, and gets its attempts back."""
        insert = (sqlite if self.conn.dialect.name == "sqlite" else postgresql).insert(outbox)
        urgent = case(
            (outbox.c.priority < insert.excluded.priority, outbox.c.priority), else_=insert.excluded.priority
        )
        merge = {"last_job": insert.excluded.last_job, "priority": urgent, "attempts": 0, "due": 0.0}
        statement = insert.on_conflict_do_update(index_elements=["kind", "subject_key"], set_=merge)
        for batch in batched(keys):
            if not self.job:
                self.job = last_job(self.conn) + 1
                set_meta(self.conn, "last_job", self.job)
            self._count += len(batch)
            by_size = FRESH if self._count <= MOST_FRESH else BACKFILL
            rank = by_size if priority is None else priority
            entry = {"kind": kind, "first_job": self.job, "last_job": self.job, "priority": rank}
            self.conn.execute(statement, [entry | {"subject_key": key} for key in batch])

    def fence(self, kind: Literal["user", "item"], keys: Iterable[int | None]) -> None:
        """These subjects, whose revisions have just been raised, lose a review: older work is void."""
        table = users if kind == "user" else items
        for batch in batched({key for key in keys if key is not None}):
            if kind == "item":
                batch += parent_keys(self.conn, batch)
            self.conn.execute(update(table).where(table.c.key.in_(batch)).values(floor=table.c.revision))
            note_withdrawal(self.conn)


def drop_cached(conn: Connection, entries: ColumnElement[bool]) -> None:
    """Delete the cached explanations of these entries' subjects, which may quote what has since gone."""
    of_user = select(outbox.c.subject_key).where(entries, outbox.c.kind == "user")
    of_item = select(outbox.c.subject_key).where(entries, outbox.c.kind == "item")
    of_family = members(of_item, "id")
    for column, ids in (
        (cached_explanations.c.user_id, select(users.c.id).where(users.c.key.in_(of_user))),
        (cached_explanations.c.item_id, of_family),
        (cached_explanations.c.linked_item_id, of_family),
    ):
        conn.execute(delete(cached_explanations).where(column.in_(ids)))


def settle(conn: Connection, job: int) -> None:
    """A whole build, begun after `job`, has done all the work up to it."""
    done = (outbox.c.kind != "purge") & (outbox.c.last_job <= job)
    drop_cached(conn, done)
    conn.execute(delete(outbox).where(done))

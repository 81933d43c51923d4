"""The table of finished explanations. Each is found by its query's digest and its revision."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from rexha_backend.store.schema import cached_explanations as table

_READ = select(table.c.query, table.c.revision, table.c.explanation).where(
    table.c.query.in_(bindparam("digests", expanding=True))
)


class CachedExplanation(NamedTuple):
    query: str  # its digest
    revision: str
    # An erasure finds the row by these three.
    user_id: str
    item_id: str
    linked_item_id: str | None
    explanation: str  # as JSON


def read_cached(conn: Connection, digests: Sequence[str]) -> dict[tuple[str, str], str]:
    """The explanations as JSON, by digest and revision."""
    rows = conn.execute(_READ, {"digests": list(digests)})
    return {(digest, revision): explanation for digest, revision, explanation in rows}


def write_cached(conn: Connection, entries: Sequence[CachedExplanation], capacity: int) -> None:
    """Each replaces any older text for its query, and the oldest rows make room."""
    rows = {entry.query: entry._asdict() for entry in entries}
    if not rows:
        return
    conn.execute(table.delete().where(table.c.query.in_(rows)))
    conn.execute(table.insert(), list(rows.values()))
    newest = conn.execute(select(func.max(table.c.key))).scalar_one()
    conn.execute(table.delete().where(table.c.key <= newest - capacity))

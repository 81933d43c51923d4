"""The record of which review vectors Milvus has acknowledged, for each collection."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, and_, delete, exists, func, select

from rexha_backend.store.database import upsert
from rexha_backend.store.schema import indexed, vectors
from rexha_backend.store.vectors import of_kind


def filled_collections(conn: Connection) -> set[str]:
    return set(conn.scalars(select(indexed.c.collection).distinct()))


def has_sent(conn: Connection, collection: str) -> bool:
    return bool(conn.scalar(select(exists().where(indexed.c.collection == collection))))


def count_sent(conn: Connection, collection: str) -> int:
    return conn.scalar(select(func.count()).where(indexed.c.collection == collection)) or 0


def differences(
    conn: Connection, collection: str, encoder_key: str, keys: Sequence[int] | None = None
) -> tuple[list[int], list[int]]:
    """The keys that Milvus lacks or holds an old vector for, and those it should no longer hold."""
    ours, reviews = indexed.c.collection == collection, of_kind(encoder_key, "review")
    same = and_(indexed.c.review_key == vectors.c.subject_key, indexed.c.stamp == vectors.c.stamp)
    unsent = select(vectors.c.subject_key).where(reviews, ~exists().where(ours, same))
    stale = select(indexed.c.review_key).where(ours, ~exists().where(reviews, same))
    if keys is not None:
        unsent = unsent.where(vectors.c.subject_key.in_(keys))
        stale = stale.where(indexed.c.review_key.in_(keys))
    return sorted(conn.scalars(unsent)), list(conn.scalars(stale))


def note_sent(conn: Connection, collection: str, rows: Iterable[Row[Any]]) -> None:
    """Takes rows of `vectors`."""
    sent = ({"collection": collection, "review_key": row.subject_key, "stamp": row.stamp} for row in rows)
    upsert(conn, indexed, sent)


def note_deleted(conn: Connection, collection: str, keys: Sequence[int] | None = None) -> None:
    """Without `keys`, the whole collection has gone."""
    gone = delete(indexed).where(indexed.c.collection == collection)
    conn.execute(gone if keys is None else gone.where(indexed.c.review_key.in_(keys)))

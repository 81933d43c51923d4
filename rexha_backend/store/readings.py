"""What the reader made of each review."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from rexha_backend.store.database import upsert
from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import items, readings, reviews

_TELLING = readings.c.summary != ""


def reviews_to_read(conn: Connection, keys: Collection[int]) -> Sequence[Row[Any]]:
    query = select(*reviews.c["key", "digest", "title", "text"]).where(reviews.c.key.in_(keys))
    return conn.execute(query).all()


def put_readings(conn: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """But for those whose review has been edited or deleted since it was read."""
    keys = [row["review_key"] for row in rows]
    now = dict(conn.execute(select(reviews.c.key, reviews.c.digest).where(reviews.c.key.in_(keys))).all())
    upsert(conn, readings, (row for row in rows if now.get(row["review_key"]) == row["digest"]))


def count_readings(conn: Connection) -> tuple[int, int]:
    """How many readings have a summary, and the highest of their reviews' keys."""
    count, newest = conn.execute(select(func.count(), func.max(readings.c.review_key)).where(_TELLING)).one()
    return count, newest or 0


def sample_readings(conn: Connection, size: int, newest: int) -> Sequence[Row[Any]]:
    """A repeatable sample of those, up to the review key `newest`, each with its `user_key` and `family`."""
    query = (
        select(readings, reviews.c.user_key, FAMILY.label("family"))
        .select_from(readings.join(reviews).join(items))
        .where(_TELLING, readings.c.review_key <= newest)
        .order_by(readings.c.digest, readings.c.review_key)
    )
    return conn.execute(query.limit(size)).all()

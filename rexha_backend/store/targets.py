"""What training and evaluation predict for a pair: a supplied reference, or else the shopper's review."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, Select, Table, func, literal, null, select

from rexha_backend.store.database import batched
from rexha_backend.store.schema import items, readings, reviews, users
from rexha_backend.store.schema import reference_explanations as references


class Target(NamedTuple):
    answer: str  # the reference, or the review's summary. Empty if it has none.
    title: str  # this and the next two are the review's
    text: str
    time: float | None
    user_key: int
    item_key: int
    user_id: str
    item_id: str
    item_title: str

    @property
    def pair(self) -> tuple[int, int]:
        return self.user_key, self.item_key


def reference_targets(conn: Connection, user_keys: Iterable[int]) -> Iterator[Target]:
    return _targets(conn, select(references.c.text, literal(""), literal(""), null()), references, user_keys)


def review_targets(conn: Connection, user_keys: Iterable[int]) -> Iterator[Target]:
    """Each user's come in the order of ingestion."""
    query = select(func.coalesce(readings.c.summary, ""), *reviews.c["title", "text", "time"])
    return _targets(conn, query.outerjoin_from(reviews, readings).order_by(reviews.c.key), reviews, user_keys)


def _targets(conn: Connection, query: Select, table: Table, user_keys: Iterable[int]) -> Iterator[Target]:
    query = (
        query.add_columns(users.c.key, items.c.key, users.c.id, items.c.id, items.c.title)
        .join_from(table, users, users.c.key == table.c.user_key)
        .join_from(table, items, items.c.key == table.c.item_key)
    )
    for part in batched(user_keys):
        yield from map(Target._make, conn.execute(query.where(table.c.user_key.in_(part))))


def has_references(conn: Connection) -> bool:
    return conn.scalar(select(references.c.user_key).limit(1)) is not None


def count_references(conn: Connection) -> int:
    return conn.scalar(select(func.count()).select_from(references)) or 0


def count_written_reviews(conn: Connection) -> int:
    return conn.scalar(select(func.count()).where(reviews.c.text != "")) or 0


def referenced_pairs(conn: Connection) -> list[tuple[int, int]]:
    """User and item keys, oldest first. A reference has the time of its pair's review, if there is one."""
    same_pair = (reviews.c.user_key == references.c.user_key) & (reviews.c.item_key == references.c.item_key)
    query = select(references.c.user_key, references.c.item_key).outerjoin_from(
        references, reviews, same_pair
    )
    order = reviews.c.time.nulls_first(), reviews.c.key.nulls_first(), *references.primary_key
    return [(user, item) for user, item in conn.execute(query.order_by(*order))]


def count_answers(conn: Connection) -> int:
    return conn.scalar(select(func.count()).select_from(_answers(conn).subquery())) or 0


def stream_answers(conn: Connection) -> Iterable[str]:
    """The references or, if there are none, the reviews' summaries, in a fixed order."""
    return conn.scalars(_answers(conn).execution_options(yield_per=5000))


def _answers(conn: Connection) -> Select:
    if has_references(conn):
        return select(references.c.text).order_by(references.c.user_key, references.c.item_key)
    return select(readings.c.summary).where(readings.c.summary != "").order_by(readings.c.review_key)


def data_revision(conn: Connection) -> str:
    """Changes with any write to a user or an item, and so with anything that could change a target."""
    totals = (select(func.count(), func.sum(table.c.revision)) for table in (users, items))
    return str([conn.execute(query).one() for query in totals])

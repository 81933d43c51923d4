"""The store as a whole, for the benchmarks that measure it. The product reads none of it this way."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, select, update

from rexha_backend.store.schema import facts, items, metadata, reviews, users


def all_reviews(conn: Connection) -> Iterable[Row[Any]]:
    """Oldest key first, each with its `item_id` and any `user_id`."""
    named = select(reviews, users.c.id.label("user_id"), items.c.id.label("item_id"))
    query = named.select_from(reviews.join(items).outerjoin(users)).order_by(reviews.c.key)
    return conn.execute(query.execution_options(yield_per=5000))


def all_rows(conn: Connection, table_name: str) -> Iterable[Row[Any]]:
    table = metadata.tables[table_name]
    return conn.execute(select(table).order_by(*table.primary_key))


def table_names() -> list[str]:
    return [table.name for table in metadata.sorted_tables]


def keep_every_nth_item(conn: Connection, step: int) -> None:
    """Thin a store that has not been built. The items that stay keep all their reviews."""
    for table in (reviews, facts):
        conn.execute(delete(table).where(table.c.item_key % step != 0))
    conn.execute(update(items).where(items.c.parent_key % step != 0).values(parent_key=None))
    conn.execute(delete(items).where(items.c.key % step != 0))
    conn.execute(delete(users).where(~exists().where(reviews.c.user_key == users.c.key)))

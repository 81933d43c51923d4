"""Looking around the store by hand: users and items by a part of their name, reviews, and profile trees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, literal, select

from rexha_backend.store.schema import items, nodes, reviews, users
from rexha_backend.types import Subject

MAX_REVIEW_LENGTH = 5000


class ShownReview(NamedTuple):
    id: str
    rating: float | None
    title: str
    text: str  # its start
    item: str  # the item's title, or else its id


def search_subjects(conn: Connection, kind: Subject, text: str, limit: int) -> list[tuple[str, str]]:
    """The id and title of those that have the text in either. A user's title is empty."""
    table, title = (items, items.c.title) if kind == "item" else (users, literal(""))
    contains = table.c.id.icontains(text, autoescape=True) | title.icontains(text, autoescape=True)
    query = select(table.c.id, title).where(contains).order_by(table.c.key).limit(limit)
    return [(name, title) for name, title in conn.execute(query)]


def item_titles(conn: Connection, item_ids: Sequence[str]) -> list[tuple[str, str]]:
    """The id and title of those that exist."""
    query = select(items.c.id, items.c.title).where(items.c.id.in_(item_ids))
    return [(name, title) for name, title in conn.execute(query)]


def reviews_by_id(conn: Connection, review_ids: Sequence[str]) -> list[ShownReview]:
    return _reviews(conn, reviews.c.id.in_(review_ids))


def reviews_by_key(conn: Connection, keys: Sequence[int]) -> list[ShownReview]:
    return _reviews(conn, reviews.c.key.in_(keys))


def lost_review_since(conn: Connection, kind: Subject, key: int, revision: int) -> bool:
    table = users if kind == "user" else items
    return conn.execute(select(table.c.floor).filter_by(key=key)).scalar_one() > revision


def root_level(conn: Connection, kind: Subject, key: int) -> int | None:
    """None if the subject has no tree."""
    return conn.scalar(
        select(func.max(nodes.c.level)).where(nodes.c.kind == kind, nodes.c.subject_key == key)
    )


def tree_nodes(
    conn: Connection, kind: Subject, key: int, level: int, first: int, count: int
) -> Sequence[Row[Any]]:
    """Neighbours on one level, from the position `first`."""
    query = select(nodes).filter_by(kind=kind, subject_key=key, level=level).order_by(nodes.c.position)
    return conn.execute(query.where(nodes.c.position.between(first, first + count - 1))).all()


def _reviews(conn: Connection, chosen: ColumnElement[bool]) -> list[ShownReview]:
    query = select(
        *reviews.c["id", "rating", "title"],
        func.substr(reviews.c.text, 1, MAX_REVIEW_LENGTH).label("text"),
        func.coalesce(func.nullif(items.c.title, ""), items.c.id).label("item"),
    )
    rows = conn.execute(query.join_from(reviews, items).where(chosen).order_by(reviews.c.key))
    return [ShownReview._make(row) for row in rows]

"""Looking around the store by hand: users and items by a part of their name, reviews, and profile trees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from rexha_backend.store.schema import items, nodes, reviews, users
from rexha_backend.types import Subject
from rexha_backend.words import folded

MAX_REVIEW_LENGTH = 5000


class ShownReview(NamedTuple):
    id: str
    rating: float | None
    title: str
    text: str  # its start
    item: str  # the item's title, or else its id


def search_items(conn: Connection, text: str) -> list[tuple[str, str]]:
    """The id and title of every item with all of the text's words in them. Exact matches come first.

    Case, accents, punctuation and trade marks do not count, which SQLite could not be asked for.
    """
    wanted = [word for word in map(folded, text.split()) if word]

    def matches(name: str) -> bool:
        if not wanted:
            return text in name
        searched = folded(name)
        return all(word in searched for word in wanted)

    rows = conn.execute(select(items.c.id, items.c.title).order_by(items.c.key))
    found = [(name, title) for name, title in rows if matches(f"{title} {name}")]
    whole = "".join(wanted)
    return sorted(
        found, key=lambda row: (row[0] != text, row[1] != text, not whole or folded(row[1]) != whole)
    )


def search_users(conn: Connection, text: str, limit: int) -> list[tuple[str, int]]:
    """The id and the number of reviews of those with the text in their id. The most reviews come first."""
    written = select(func.count()).where(reviews.c.user_key == users.c.key).scalar_subquery().label("written")
    query = select(users.c.id, written).where(users.c.id.icontains(text, autoescape=True))
    rows = conn.execute(query.order_by(written.desc(), users.c.key).limit(limit))
    return [(name, count) for name, count in rows]


def item_titles(conn: Connection, item_ids: Sequence[str]) -> list[tuple[str, str]]:
    """The id and title of those that exist."""
    query = select(items.c.id, items.c.title).where(items.c.id.in_(item_ids))
    return [(name, title) for name, title in conn.execute(query)]


def reviews_by_key(conn: Connection, keys: Sequence[int]) -> list[ShownReview]:
    query = select(
        *reviews.c["id", "rating", "title"],
        func.substr(reviews.c.text, 1, MAX_REVIEW_LENGTH).label("text"),
        func.coalesce(func.nullif(items.c.title, ""), items.c.id).label("item"),
    )
    rows = conn.execute(
        query.join_from(reviews, items).where(reviews.c.key.in_(keys)).order_by(reviews.c.key)
    )
    return [ShownReview._make(row) for row in rows]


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

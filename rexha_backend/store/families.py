"""Variants' inheritance. A family is an item and its variants, one level deep, known by that item's key.

The family shares one profile and one node of the graph. A variant without a title or a description has its
parent's.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Select, func, select

from rexha_backend.store.schema import items

FAMILY = func.coalesce(items.c.parent_key, items.c.key)  # the item whose profile a variant shares
HEADS_FAMILY = items.c.parent_key.is_(None)  # the item is no variant
PARENT = items.alias("parent")
WITH_PARENTS = items.outerjoin(PARENT, items.c.parent_key == PARENT.c.key)


def in_families(keys: Collection[int] | Select) -> ColumnElement[bool]:
    """These items, and their variants."""
    return items.c.key.in_(keys) | items.c.parent_key.in_(keys)


def members(keys: Collection[int] | Select, column: str = "key") -> Select:
    """A subquery for the keys, or another column, of these items and their variants."""
    return select(items.c[column]).where(in_families(keys)).correlate(None)


def inherited(column: str) -> ColumnElement[str]:
    """In a query on WITH_PARENTS: an item's own text, or else its parent's."""
    return func.coalesce(func.nullif(items.c[column], ""), PARENT.c[column], "")


def family_key(conn: Connection, item_id: str) -> int | None:
    return conn.scalar(select(FAMILY).where(items.c.id == item_id))


def family_keys(conn: Connection) -> dict[int, int]:
    """Every item's family, by the item's key."""
    return dict(conn.execute(select(items.c.key, FAMILY)).all())


def parent_id(conn: Connection, item_id: str) -> str | None:
    return conn.scalar(select(PARENT.c.id).select_from(WITH_PARENTS).where(items.c.id == item_id))


def parent_keys(conn: Connection, keys: Collection[int]) -> list[int]:
    """Of those among these items that are variants."""
    return list(conn.scalars(select(items.c.parent_key).where(items.c.key.in_(keys), ~HEADS_FAMILY)))

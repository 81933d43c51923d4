"""Families by their ratings, for choosing what to recommend."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.families import FAMILY, in_families
from rexha_backend.store.schema import items, reviews

_FAMILIES = select(FAMILY).join_from(reviews, items).where(UNBLOCKED).group_by(FAMILY)


def ids_rated_above(conn: Connection, families: Sequence[int], floor: float) -> list[str]:
    """In the given order, the ids of those that still exist, and are unrated or rated above `floor`."""
    bad = set(
        conn.scalars(_FAMILIES.where(in_families(families)).having(func.avg(reviews.c.rating) <= floor))
    )
    named = select(*items.c["key", "id"]).where(items.c.key.in_(families))
    ids = {row.key: row.id for row in conn.execute(named)}
    return [ids[key] for key in families if key in ids and key not in bad]


def popular_families(conn: Connection, well_rated: float) -> Sequence[int]:
    """The well rated by their number of reviews, then the rest. Reads every rating."""
    liked = func.coalesce(func.avg(reviews.c.rating), well_rated) >= well_rated
    return conn.scalars(_FAMILIES.order_by(liked.desc(), func.count().desc(), FAMILY)).all()

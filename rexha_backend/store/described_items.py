"""Items that have facts, and who rated them: what a model of facts is trained on."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.families import FAMILY, WITH_PARENTS, inherited, members
from rexha_backend.store.schema import facts, items, reviews


class DescribedItem(NamedTuple):
    key: int
    family: int
    title: str
    description: str


def keys_with_facts(conn: Connection, described: bool) -> list[int]:
    """Of the items with, or else without, a description: one of each family, in order."""
    has_facts = exists().where(facts.c.item_key.in_([items.c.key, items.c.parent_key]))
    query = select(func.min(items.c.key)).select_from(WITH_PARENTS).group_by(FAMILY)
    return sorted(conn.scalars(query.where((inherited("description") != "") == described, has_facts)))


def described_items(conn: Connection, keys: Sequence[int]) -> list[DescribedItem]:
    query = select(items.c.key, FAMILY, inherited("title"), inherited("description")).select_from(
        WITH_PARENTS
    )
    return [DescribedItem._make(row) for row in conn.execute(query.where(items.c.key.in_(keys)))]


def latest_raters(conn: Connection, family: int, limit: int) -> list[tuple[int, float | None]]:
    """Each reviewer's key, and their rating."""
    query = select(reviews.c.user_key, reviews.c.rating).where(
        reviews.c.item_key.in_(members([family])), reviews.c.user_key.is_not(None), UNBLOCKED
    )
    return [
        (user, rating) for user, rating in conn.execute(query.order_by(reviews.c.key.desc()).limit(limit))
    ]

"""Who has reviewed and rated what. Where an item stands for its family, the function says so."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.database import batched
from rexha_backend.store.families import FAMILY, members
from rexha_backend.store.schema import facts, items, reviews
from rexha_backend.types import Subject


def edges(conn: Connection) -> Iterable[Row[Any]]:
    """The distinct pairs of a user's key and a family's, in order."""
    pair = reviews.c.user_key, FAMILY.label("item")
    query = select(*pair).join_from(reviews, items).where(reviews.c.user_key.is_not(None), UNBLOCKED)
    return conn.execute(query.distinct().order_by(*pair))


def histories(conn: Connection) -> Iterable[Row[Any]]:
    """Every review's `user_key`, `item_key`, `family` and `has_text`: user by user, the latest first."""
    has_text = (reviews.c.text != "").label("has_text")
    query = select(reviews.c.user_key, reviews.c.item_key, FAMILY.label("family"), has_text)
    order = reviews.c.user_key, reviews.c.time.desc().nulls_last(), reviews.c.key.desc()
    return conn.execute(query.join_from(reviews, items).order_by(*order).execution_options(yield_per=5000))


def rating_counts(conn: Connection) -> Iterable[Row[float, int]]:
    """Each rating, from the lowest, and how often it was given."""
    counted = select(reviews.c.rating, func.count()).where(reviews.c.rating.is_not(None), UNBLOCKED)
    return conn.execute(counted.group_by(reviews.c.rating).order_by(reviews.c.rating))


def rating_covariance(conn: Connection, kind: Subject, mean: float) -> float:
    """Of two different ratings of one user, or of one family."""
    subject = reviews.c.user_key if kind == "user" else FAMILY
    residual, count = reviews.c.rating - mean, func.count()
    products = func.sum(residual) * func.sum(residual) - func.sum(residual * residual)
    each = (
        select((products / (count - 1)).label("products"), count.label("ratings"))
        .select_from(reviews.join(items))
        .where(reviews.c.rating.is_not(None), subject.is_not(None), UNBLOCKED)
        .group_by(subject)
        .having(count > 1)
        .subquery()
    )
    return conn.scalar(select(func.sum(each.c.products) / func.sum(each.c.ratings))) or 0.0


def any_is_reviewed(conn: Connection, item_ids: Iterable[str]) -> bool:
    """Whether the family of any of these items has a review."""
    return any(_is_reviewed(conn, items.c.id.in_(ids)) for ids in batched(item_ids))


def any_described_is_reviewed(conn: Connection) -> bool:
    """The same, of the items that have a description or a fact."""
    return _is_reviewed(conn, (items.c.description != "") | exists().where(facts.c.item_key == items.c.key))


def _is_reviewed(conn: Connection, chosen: ColumnElement[bool]) -> bool:
    families = select(FAMILY).where(chosen).correlate(None)
    return bool(conn.scalar(select(exists().where(reviews.c.item_key.in_(members(families))))))

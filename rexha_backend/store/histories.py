"""What a shopper has bought or reviewed, and how they rated it."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.families import FAMILY, WITH_PARENTS, inherited
from rexha_backend.store.schema import items, reviews

MAX_HISTORY = 500

_LATEST = (
    select(
        reviews.c.id,
        reviews.c.rating,
        reviews.c.title + reviews.c.text == "",
        items.c.key,
        FAMILY,
        items.c.id,
        inherited("title"),
    )
    .select_from(reviews.join(WITH_PARENTS, reviews.c.item_key == items.c.key))
    .where(reviews.c.user_key == bindparam("user"), UNBLOCKED)
    .order_by(reviews.c.time.desc().nulls_last(), reviews.c.key.desc())
    .limit(MAX_HISTORY)
)


class Purchase(NamedTuple):
    review_id: str
    rating: float | None
    wordless: bool
    item_key: int
    family: int
    item_id: str
    title: str

    def as_quote(self, scale: tuple[float, float]) -> str:
        return "purchased" if self.rating is None else f"rated {self.rating:g} out of {scale[1]:g}"


def load_history(conn: Connection, user_key: int) -> list[Purchase]:
    """The latest first, and of each item only the latest."""
    latest: dict[int, Purchase] = {}
    for purchase in map(Purchase._make, conn.execute(_LATEST, {"user": user_key})):
        latest.setdefault(purchase.family, purchase)
    return list(latest.values())


def seen_families(conn: Connection, user_key: int) -> set[int]:
    return set(conn.scalars(select(FAMILY).join_from(reviews, items).where(reviews.c.user_key == user_key)))


def count_and_mean_rating(conn: Connection, user_key: int) -> tuple[int, float | None]:
    query = select(func.count(reviews.c.rating), func.avg(reviews.c.rating))
    count, mean = conn.execute(query.where(reviews.c.user_key == user_key, UNBLOCKED)).one()
    return count, mean

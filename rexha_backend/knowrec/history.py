"""A shopper as KnowRec sees them: what they bought last, and how generously they rate."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from rexha_backend.rating_norms import Norms, mean_rating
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
    .where(reviews.c.user_key == bindparam("user"))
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


def purchase_names(history: Sequence[Purchase], family: int, scale: tuple[float, float]) -> list[str]:
    """The titles that stand for the shopper: all but the item itself and those rated below the middle."""
    others = (each for each in history if each.family != family and each.title)
    return list(dict.fromkeys(e.title for e in others if e.rating is None or e.rating >= sum(scale) / 2))


def usual_rating(count: int, total: float, norms: Norms) -> float | None:
    """The user bias: the mean of a shopper's `count` ratings, drawn towards the catalogue's.

    It is worked out for each request, so a model holds nothing about any one shopper.
    """
    usual = mean_rating(norms.ratings)
    return None if usual is None else (total + usual * norms.user_prior) / (count + norms.user_prior)

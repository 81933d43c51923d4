"""A small shop, written straight to the store."""

import random
from collections.abc import Callable

from sqlalchemy import select

from rexha_backend.digest import digest
from rexha_backend.store.database import upsert
from rexha_backend.store.schema import items, reviews, users
from rexha_backend.workspace import Workspace

PARTS = ["clip", "display", "strap", "cable", "case", "knob", "spring", "hinge", "handle", "button", "lid"]
QUALITIES = ["strong", "bright", "sturdy", "flimsy", "smooth", "noisy", "light", "soft", "loose", "quiet"]
PLACES = ["stage", "tour", "street", "porch", "boat", "farm", "beach", "roof", "train", "road", "island"]
VARIANT, PARENT = 7, 1


def long_review(seed: int) -> str:
    rng = random.Random(seed)
    return " ".join(
        f"The {part} is {rng.choice(QUALITIES)} when we play on the {rng.choice(PLACES)}."
        for part in rng.sample(PARTS, 4)
    )


def short_review(seed: int) -> str:
    """Plain enough to be quoted."""
    rng = random.Random(seed)
    return " ".join(
        f"The {part} is very {rng.choice(['sturdy', 'flimsy'])}." for part in rng.sample(PARTS[:4], 2)
    )


def fill(workspace: Workspace, shoppers: int = 8, review: Callable[[int], str] = long_review) -> None:
    """Each shopper reviews four of six items. Item 7 is a variant of item 1."""
    with workspace.store.write() as conn:
        upsert(conn, users, [{"key": key, "id": f"u{key}"} for key in range(1, shoppers + 1)])
        upsert(conn, items, [{"key": key, "id": f"i{key}", "title": f"Gadget {key}"} for key in range(1, 7)])
        upsert(conn, items, [{"key": VARIANT, "id": "i7", "parent_key": PARENT}])
    for user in range(1, shoppers + 1):
        for step in range(4):
            key = 10 * user + step
            write_review(workspace, key, user, 1 + (user + step) % 6, review(key), 1 + key % 5)


def write_review(
    workspace: Workspace, key: int, user: int | None, item: int, text: str | None, rating: float = 5
) -> None:
    """Add or replace a review, or with no `text` remove it. Its key is also its time."""
    with workspace.store.write() as conn:
        old = conn.execute(select(reviews.c.user_key, reviews.c.item_key).where(reviews.c.key == key)).all()
        if text is None:
            conn.execute(reviews.delete().where(reviews.c.key == key))
        else:
            row = {"key": key, "id": f"r{key}", "user_key": user, "item_key": item, "title": "", "text": text}
            upsert(conn, reviews, [row | {"rating": rating, "time": key, "digest": digest(text)}])
        for user_key, item_key in [*old, (user, item)]:
            for table, touched in ((users, user_key), (items, PARENT if item_key == VARIANT else item_key)):
                conn.execute(
                    table.update().where(table.c.key == touched).values(revision=table.c.revision + 1)
                )


def dump(workspace: Workspace, table, *without: str) -> list[tuple]:
    columns = [column for column in table.c if column.name not in without]
    with workspace.store.read() as conn:
        return [tuple(row) for row in conn.execute(select(*columns).order_by(*table.primary_key))]

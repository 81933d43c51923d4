"""Choosing the pairs that training and evaluation predict."""

import random
from collections import Counter
from itertools import groupby

from sqlalchemy import Connection, select

from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import items, reviews

Pair = tuple[int, int]  # user key, item key


def hold_out(
    conn: Connection,
    limit: int | None = None,
    *,
    temporal: bool = True,
    per_user: int = 1,
    min_history: int = 1,
    seed: int = 0,
) -> list[Pair]:
    """Up to `per_user` pairs for each user, their latest or else random ones, in a seeded random order.

    A user keeps at least `min_history` other items, and an item at least one other review. Reviews without
    a time count as older than the rest, in the order of ingestion. Bare ratings are passed over.
    """
    rng = random.Random(seed)
    has_text = (reviews.c.text != "").label("has_text")
    query = select(reviews.c.user_key, reviews.c.item_key, FAMILY.label("family"), has_text)
    order = reviews.c.user_key, reviews.c.time.desc().nulls_last(), reviews.c.key.desc()
    remaining: Counter[int] = Counter()
    candidates = []
    rows = conn.execute(query.join_from(reviews, items).order_by(*order).execution_options(yield_per=5000))
    for user_key, group in groupby(rows, lambda row: row.user_key):
        own: Counter[int] = Counter()
        latest: dict[int, int] = {}  # family -> the variant that the user reviewed last
        for row in group:
            own[row.family] += 1
            if row.has_text:
                latest.setdefault(row.family, row.item_key)
        remaining.update(own)
        if user_key is not None:
            families = list(latest) if temporal else rng.sample(list(latest), len(latest))
            most = max(0, min(per_user, len(own) - min_history))
            candidates += [(user_key, latest[family], family, own[family]) for family in families[:most]]
    rng.shuffle(candidates)
    pairs = []
    for user_key, item_key, family, count in candidates:
        if remaining[family] > count:
            remaining[family] -= count
            pairs.append((user_key, item_key))
    return pairs[:limit]

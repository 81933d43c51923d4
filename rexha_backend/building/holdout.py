"""Choosing the pairs that training and evaluation predict."""

import random
from collections import Counter
from itertools import groupby

from rexha_backend.store import Connection
from rexha_backend.store.interactions import histories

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
    remaining: Counter[int] = Counter()
    candidates = []
    for user_key, group in groupby(histories(conn), lambda row: row.user_key):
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

"""The pairs to evaluate on, and what their explanations are compared with."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from rexha_backend.building import hold_out
from rexha_backend.building.holdout import Pair
from rexha_backend.store import Connection
from rexha_backend.store.database import batched
from rexha_backend.store.targets import (
    count_answers,
    count_references,
    count_written_reviews,
    has_references,
    reference_targets,
    referenced_pairs,
    review_targets,
    stream_answers,
)

MIN_CASES = 5
MAX_RESERVED, RESERVED_SHARE = 500, 0.05


@dataclass(frozen=True)
class Case:
    pair: Pair
    user_id: str
    item_id: str
    title: str
    reference: str


def choose_cases(conn: Connection, limit: int, seed: int, temporal: bool = True) -> list[Case]:
    """At most one pair for each user, their last or a random one, in a seeded random order."""
    if has_references(conn):
        return load_cases(conn, _one_reference_each(conn, seed, temporal), limit)
    cases = load_cases(conn, hold_out(conn, temporal=temporal, seed=seed), limit)
    if len(cases) < min(limit, MIN_CASES):  # a shop where nobody reviews twice
        cases = load_cases(conn, hold_out(conn, temporal=temporal, seed=seed, min_history=0), limit)
    return cases


def reserved_pairs(conn: Connection, seed: int) -> list[Pair]:
    """The pairs that training leaves out of both its targets and its graph, for evaluation to use."""
    texts = count_references(conn) or count_written_reviews(conn)
    limit = min(MAX_RESERVED, int(RESERVED_SHARE * texts))
    return [case.pair for case in choose_cases(conn, limit, seed)]


def load_cases(conn: Connection, pairs: Iterable[Pair], limit: int) -> list[Case]:
    """The first pairs with a reference: a supplied one or, if the store has none, a review's summary."""
    load = reference_targets if has_references(conn) else review_targets
    cases: list[Case] = []
    for batch in batched(pairs, 500):
        # The latest wins, and one without a time is the oldest.
        targets = sorted(
            load(conn, {user for user, _ in batch}), key=lambda each: (each.time is not None, each.time or 0)
        )
        found = {
            each.pair: Case(each.pair, each.user_id, each.item_id, each.item_title, each.answer)
            for each in targets
            if each.answer.strip()
        }
        cases += [found[pair] for pair in batch if pair in found]
        if len(cases) >= limit:
            break
    return cases[:limit]


def sample_references(conn: Connection, limit: int, seed: int) -> list[str]:
    """Texts of the kind that `load_cases` gives, from anywhere in the store."""
    count = count_answers(conn)
    chosen = set(random.Random(seed).sample(range(count), min(limit, count)))
    return [text for number, text in enumerate(stream_answers(conn)) if number in chosen]


def _one_reference_each(conn: Connection, seed: int, temporal: bool) -> list[Pair]:
    pairs = referenced_pairs(conn)
    rng = random.Random(seed)
    if not temporal:
        rng.shuffle(pairs)
    last = sorted(dict(pairs).items())
    rng.shuffle(last)
    return last

"""Chooses the pairs to train the language model on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rexha_backend.building import hold_out
from rexha_backend.building.holdout import Pair
from rexha_backend.settings import Settings
from rexha_backend.store import Connection
from rexha_backend.store.lookups import supplied_texts
from rexha_backend.store.targets import (
    Target,
    count_written_reviews,
    has_references,
    reference_targets,
    referenced_pairs,
    review_targets,
)
from rexha_backend.training.learnable import learnability

# The snapshot loses the targets, and must keep enough to build a graph and to retrieve from.
MAX_SHARE_OF_REVIEWS = 0.2
MAX_SHARE_WITH_REFERENCES = 0.75
REVIEWS_PER_USER = 4


@dataclass(frozen=True)
class Targets:
    source: Literal["references", "reviews"]
    rows: list[Target]
    reserved: Sequence[Pair]  # for evaluation: neither targets nor in the snapshot

    @property
    def held_out(self) -> list[Pair]:
        return [*(row.pair for row in self.rows), *self.reserved]


def choose_targets(conn: Connection, limit: int, reserved: Sequence[Pair], settings: Settings) -> Targets:
    """Supplied references, for the paper prompt if there are any, and otherwise reviews."""
    num_texts = count_written_reviews(conn)
    if settings.prompt == "paper" and has_references(conn):
        pairs = sorted(set(referenced_pairs(conn)) - set(reserved))
        random.Random(settings.seed).shuffle(pairs)
        most = int(MAX_SHARE_WITH_REFERENCES * max(num_texts, len(pairs))) if num_texts else limit
        count = min(limit, most)
        if not settings.learnable_references:
            pairs = pairs[:count]
        found = {row.pair: row for row in reference_targets(conn, {user for user, _ in pairs})}
        return Targets("references", _most_learnable(conn, [found[pair] for pair in pairs], count), reserved)

    # Users with a history come first. The others still teach what to tell an unknown shopper.
    options: dict[str, Any] = {"temporal": False, "seed": settings.seed}
    pairs = hold_out(conn, per_user=REVIEWS_PER_USER, **options)
    known = {user for user, _ in pairs}
    pairs += [pair for pair in hold_out(conn, min_history=0, **options) if pair[0] not in known]
    taken = set(reserved)
    pairs = [pair for pair in pairs if pair not in taken][: min(limit, int(MAX_SHARE_OF_REVIEWS * num_texts))]
    wanted = set(pairs)
    written = (row for row in review_targets(conn, {user for user, _ in pairs}) if row.text)
    found = {row.pair: row for row in written if row.pair in wanted}
    return Targets("reviews", [found[pair] for pair in pairs], reserved)


def _most_learnable(conn: Connection, rows: list[Target], count: int) -> list[Target]:
    """In their given order, since the first ones are used to validate."""
    if len(rows) <= count:
        return rows
    supplied = supplied_texts(conn, "item", {row.item_key for row in rows})
    texts = [supplied[row.item_key] for row in rows]
    scores = learnability(rows, [each.profile or each.description for each in texts])
    return [rows[n] for n in sorted((-scores).argsort(kind="stable")[:count])]

"""Choosing the pairs to train on, and making their examples from a snapshot that lacks their answers."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rexha_backend.building import hold_out
from rexha_backend.building.holdout import Pair
from rexha_backend.errors import RexhaError, Unavailable
from rexha_backend.explain.paper_prompt import paper_prompt, particular
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.settings import Settings
from rexha_backend.store import Connection
from rexha_backend.store.database import batched
from rexha_backend.store.targets import (
    Target,
    count_written_reviews,
    has_references,
    reference_targets,
    referenced_pairs,
    review_targets,
)
from rexha_backend.training.example import Example
from rexha_backend.training.targets import grounded_examples
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace

# The snapshot loses the targets, and must keep enough to build a graph and to retrieve from.
MAX_SHARE_OF_REVIEWS = 0.2
MAX_SHARE_WITH_REFERENCES = 0.75
REVIEWS_PER_USER = 4
UNKNOWN_SHOPPER_EVERY = 8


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
        pairs = pairs[: min(limit, most)]
        found = {row.pair: row for row in reference_targets(conn, {user for user, _ in pairs})}
        return Targets("references", [found[pair] for pair in pairs], reserved)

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


def make_examples(snapshot: Workspace, targets: Targets, tokens: Tokens) -> Iterator[Example]:
    if snapshot.settings.prompt == "grounded":
        return grounded_examples(snapshot, targets.rows, tokens)
    return _paper_examples(snapshot, [row for row in targets.rows if row.answer], tokens)


def _paper_examples(snapshot: Workspace, rows: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
    settings = snapshot.settings
    with closing(Catalogue(snapshot)) as catalogue:
        for batch in batched(enumerate(rows, start=1), 64):
            # A frozen model can learn nothing from a prompt without soft tokens.
            queries = [
                Query(user_id=row.user_id, item_id=row.item_id, personalise=personalise)
                for number, row in batch
                for personalise in [not settings.lora_rank or number % UNKNOWN_SHOPPER_EVERY != 0]
            ]
            for (_, row), pair in zip(batch, catalogue.lookup(queries), strict=True):
                if isinstance(pair, RexhaError):
                    raise pair
                if pair.degraded:
                    raise Unavailable("Milvus is down, so the examples would lack their retrieved opinions.")
                prompt = paper_prompt(pair, tokens, pair.embeddings is not None, settings)
                target = tokens.encode_answer(row.answer)[: settings.max_new_tokens]
                yield Example(
                    prompt, np.array(target, np.int32), pair.embeddings, particular(pair, prompt, tokens)
                )

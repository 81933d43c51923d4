"""KnowRec's training examples: described items, each with a shopper who rated it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from rexha_backend.explain.subjects import load_facts
from rexha_backend.knowrec.card import Card
from rexha_backend.knowrec.history import load_history, purchase_names, usual_rating
from rexha_backend.knowrec.inputs import MAX_TEXT_TOKENS, UNTITLED, Inputs, Triple
from rexha_backend.knowrec.lexicon import Described
from rexha_backend.knowrec.prominence import stated_facts
from rexha_backend.knowrec.targets import focus
from rexha_backend.llm.contract import Ids
from rexha_backend.rating_norms import load_norms
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched, rating_scale
from rexha_backend.store.families import FAMILY, WITH_PARENTS, in_families, inherited
from rexha_backend.store.schema import facts, items, reviews

MAX_RATERS = 300  # of one item
STRANGERS = 8  # one example in this many is for an unknown shopper


@dataclass(frozen=True)
class Item:
    family: int
    title: str
    description: str
    facts: list[Triple]
    raters: list[tuple[int, float | None]]  # a user's key, and their surprise: see `Inputs.rating_id`

    @property
    def described(self) -> Described:
        return self.description, self.title, self.facts

    @property
    def surprises(self) -> list[float]:
        return [surprise for _, surprise in self.raters if surprise is not None]


@dataclass(frozen=True)
class Lesson:
    input_ids: Ids
    target_ids: Ids
    surprise: float | None
    family: int


class Lessons:
    def __init__(self, conn: Connection, inputs: Inputs, settings: Settings) -> None:
        self._conn, self._inputs, self._settings = conn, inputs, settings
        self._scale, self._norms = rating_scale(conn, settings), load_norms(conn)
        self._random = random.Random(settings.seed)
        self._history = lru_cache(maxsize=2000)(lambda user_key: load_history(conn, user_key))
        self._usual = lru_cache(maxsize=None)(self._usual_rating)

    def items(self, limit: int, described: bool) -> list[Item]:
        """Items that have facts, with or without a description. One of each family, in a seeded order."""
        has_facts = exists().where(facts.c.item_key.in_([items.c.key, items.c.parent_key]))
        query = (
            select(func.min(items.c.key))
            .select_from(WITH_PARENTS)
            .where((inherited("description") != "") == described, has_facts)
        )
        texts = (inherited(name).label(name) for name in ("title", "description"))
        named = select(items.c.key, FAMILY.label("owner"), *texts).select_from(WITH_PARENTS)
        keys = sorted(self._conn.scalars(query.group_by(FAMILY)))
        chosen, found = self._random.sample(keys, min(limit, len(keys))), {}
        for part in batched(chosen):
            rows = self._conn.execute(named.where(items.c.key.in_(part))).all()
            known = load_facts(self._conn, rows)
            for row in rows:
                triples = [fact.triple for fact in known[row.key]]
                found[row.key] = Item(
                    row.owner, row.title or UNTITLED, row.description, triples, self._raters(row)
                )
        return [found[key] for key in chosen]

    def of(self, described: Sequence[Item], rounds: int, card: Card, guided: bool = False) -> list[Lesson]:
        """Each item `rounds` times, with other shoppers. A lesson's surprise is what the biases leave over.

        If `guided`, an item's facts are in its description's order. Otherwise they are as in serving.
        """
        inputs, lessons = self._inputs, []
        texts = (focus(*item.described) for item in described)
        targets = [inputs.target(text, MAX_TEXT_TOKENS - 1) for text in texts]
        orders = [
            card.prominence.order(item.facts, stated_facts(*item.described) if guided else ())
            for item in described
        ]
        for _ in range(rounds):
            for item, target, order in zip(described, targets, orders, strict=True):
                known = item.raters and self._random.randrange(STRANGERS)
                user_key, surprise = self._random.choice(item.raters) if known else (None, None)
                history = [] if user_key is None else self._history(user_key)
                names = purchase_names(history, item.family, self._scale)[: self._settings.purchases]
                left = None if surprise is None else surprise - card.biases(item.facts)
                lessons.append(Lesson(inputs.pair(names, item.title, order), target, left, item.family))
        return lessons

    def _raters(self, item: Row[Any]) -> list[tuple[int, float | None]]:
        family = select(items.c.key).where(in_families([item.owner]))
        query = select(reviews.c.user_key, reviews.c.rating).where(
            reviews.c.item_key.in_(family), reviews.c.user_key.is_not(None)
        )
        (low, high), raters = self._scale, []
        for user, rating in self._conn.execute(query.order_by(reviews.c.key.desc()).limit(MAX_RATERS)).all():
            usual = self._usual(user)
            raters.append(
                (user, None if rating is None or usual is None else (rating - usual) / (high - low))
            )
        return raters

    def _usual_rating(self, user_key: int) -> float | None:
        rated = select(func.count(reviews.c.rating), func.coalesce(func.sum(reviews.c.rating), 0.0))
        return usual_rating(
            *self._conn.execute(rated.where(reviews.c.user_key == user_key)).one(), self._norms
        )

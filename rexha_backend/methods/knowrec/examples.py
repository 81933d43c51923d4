"""KnowRec's training examples: described items, each with a shopper who rated it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rexha_backend.llm.contract import Ids
from rexha_backend.llm.example import STRANGERS
from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.base import Entails
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.entries import entries
from rexha_backend.methods.knowrec.inputs import MAX_TEXT_TOKENS, UNTITLED, Inputs
from rexha_backend.methods.knowrec.lexicon import Described
from rexha_backend.methods.knowrec.shopper import purchase_names, usual_rating
from rexha_backend.methods.knowrec.targets import target_of
from rexha_backend.methods.knowrec.taste import learn_spread, rated_facts
from rexha_backend.rating_norms import load_norms
from rexha_backend.settings import Settings
from rexha_backend.store import Connection
from rexha_backend.store.database import batched, rating_scale
from rexha_backend.store.described_items import described_items, keys_with_facts, latest_raters
from rexha_backend.store.histories import count_and_mean_rating, load_history
from rexha_backend.store.item_facts import facts_of

MAX_RATERS = 300  # of one item
TASTERS = 300  # shoppers from whom the spread of tastes is measured


@dataclass(frozen=True)
class Item:
    family: int
    title: str
    description: str
    facts: list[Triple]
    raters: list[tuple[int, float | None]]  # a user's key, and their surprise: see `Inputs.rating_id`

    @property
    def described(self) -> Described:
        return self.description, self.title, list(entries(self.facts))

    @property
    def surprises(self) -> list[float]:
        return [surprise for _, surprise in self.raters if surprise is not None]


@dataclass(frozen=True)
class RatedExample:
    input_ids: Ids
    target_ids: Ids
    surprise: float | None


class Examples:
    def __init__(self, conn: Connection, inputs: Inputs, settings: Settings) -> None:
        self._conn, self._inputs, self._settings = conn, inputs, settings
        self._scale, self._norms = rating_scale(conn, settings), load_norms(conn)
        self._random = random.Random(settings.seed)
        self._history = lru_cache(maxsize=2000)(lambda user_key: load_history(conn, user_key))
        self._usual = lru_cache(maxsize=None)(self._usual_rating)

    def items(self, limit: int, described: bool) -> list[Item]:
        """Items that have facts, with or without a description. One of each family, in a seeded order."""
        keys = keys_with_facts(self._conn, described)
        chosen, found = self._random.sample(keys, min(limit, len(keys))), {}
        for part in batched(chosen):
            rows = described_items(self._conn, part)
            known = facts_of(self._conn, {row.key: row.family for row in rows})
            for row in rows:
                triples = [(fact.relation, fact.value) for fact in known[row.key]]
                raters = self._raters(row.family)
                found[row.key] = Item(row.family, row.title or UNTITLED, row.description, triples, raters)
        return [found[key] for key in chosen]

    def of(self, described: Sequence[Item], rounds: int, card: Card, entails: Entails) -> list[RatedExample]:
        """Each item `rounds` times, with other shoppers. An example's surprise is what the biases leave."""
        inputs, examples = self._inputs, []
        orders = [card.ordered(item.described) for item in described]
        targets = [
            inputs.target(target_of(each, card.lexicon, card.expected, entails), MAX_TEXT_TOKENS - 1)
            for each in orders
        ]
        for _ in range(rounds):
            for item, target, (_, title, facts) in zip(described, targets, orders, strict=True):
                known = item.raters and self._random.randrange(STRANGERS)
                user_key, surprise = self._random.choice(item.raters) if known else (None, None)
                names = [] if user_key is None else self.purchases(user_key, item.family)
                left = None if surprise is None else surprise - card.biases(item.facts)
                examples.append(RatedExample(inputs.pair(names, title, facts), target, left))
        return examples

    def purchases(self, user_key: int, family: int) -> list[str]:
        return purchase_names(self._history(user_key), family, self._scale)[: self._settings.purchases]

    def spread(self, items: Sequence[Item], biases: FactBiases) -> float:
        raters = sorted({user_key for item in items for user_key, _ in item.raters})
        chosen = self._random.sample(raters, min(TASTERS, len(raters)))
        rated = [rated_facts(self._conn, self._history(key), self._norms, self._scale) for key in chosen]
        return learn_spread(rated, biases, self._norms.user_prior)

    def _raters(self, family: int) -> list[tuple[int, float | None]]:
        (low, high), raters = self._scale, []
        for user, rating in latest_raters(self._conn, family, MAX_RATERS):
            usual = self._usual(user)
            surprise = None if rating is None or usual is None else (rating - usual) / (high - low)
            raters.append((user, surprise))
        return raters

    def _usual_rating(self, user_key: int) -> float | None:
        return usual_rating(*count_and_mean_rating(self._conn, user_key), self._norms)

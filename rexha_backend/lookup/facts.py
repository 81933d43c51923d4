"""An item's catalogue facts, and the evidence that each makes."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from rexha_backend.store import Connection
from rexha_backend.store.item_facts import StoredFact, facts_of
from rexha_backend.store.lookups import ItemRow
from rexha_backend.types import Evidence

MAX_FACTS = 128  # more could fit in no prompt
MAX_VALUE = 60  # characters; a longer value is a list or a paragraph
EMPTY_VALUES = {"yes", "no", "y", "n", "none", "n/a", "unknown", "other", "various"}

Triple = tuple[str, str]  # a relation and its value. The head is always the item.


class Fact(NamedTuple):
    id: str
    relation: str
    value: str

    @classmethod
    def of_title(cls, title: str) -> "Fact":
        return cls("fact-title", "title", title)

    @classmethod
    def of_description(cls, text: str) -> "Fact":
        return cls("fact-description", "description", text)

    @classmethod
    def of_rating(cls, rating: str) -> "Fact":
        return cls("fact-rating", "average rating", rating)

    @classmethod
    def of_row(cls, row: StoredFact) -> "Fact":
        return cls(f"fact-{row.key}", row.relation, row.value)

    @property
    def triple(self) -> Triple:
        return self.relation, self.value

    @property
    def relation_words(self) -> str:
        return " ".join(self.relation.replace("_", " ").lower().split())

    @property
    def is_description(self) -> bool:
        return self.relation == "description"

    @property
    def is_flag(self) -> bool:
        return self.value.casefold() in ("yes", "y")

    @property
    def is_short(self) -> bool:
        return len(self.value) <= MAX_VALUE

    @property
    def is_worded(self) -> bool:
        return any(map(str.isalpha, self.value)) and self.value.casefold() not in EMPTY_VALUES

    def evidence(self, item_id: str) -> Evidence:
        quote = f"{self.relation.replace('_', ' ')}: {self.value}"
        return Evidence(kind="fact", id=self.id, item_id=item_id, quote=quote)


def load_facts(conn: Connection, items: Iterable[ItemRow]) -> dict[int, list[Fact]]:
    """By item key."""
    stored = facts_of(conn, {item.key: item.owner for item in items})
    return {key: [Fact.of_row(row) for row in rows] for key, rows in stored.items()}


def by_relation(facts: Iterable[Triple]) -> dict[str, list[Triple]]:
    groups: dict[str, list[Triple]] = {}
    for fact in facts:
        groups.setdefault(fact[0], []).append(fact)
    return groups


def in_rounds(facts: Iterable[Triple]) -> list[Triple]:
    """Every relation's first value, then every second one, and so on."""
    return [fact for turn in zip_longest(*by_relation(facts).values()) for fact in turn if fact]

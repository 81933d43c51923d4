"""An item's catalogue facts, and the evidence that each makes."""

from collections.abc import Iterable
from typing import NamedTuple

from rexha_backend.store import Connection
from rexha_backend.store.item_facts import StoredFact, facts_of
from rexha_backend.store.lookups import ItemRow
from rexha_backend.types import Evidence


class Fact(NamedTuple):
    id: str
    relation: str
    value: str

    @classmethod
    def of_title(cls, title: str) -> "Fact":
        return cls("fact-title", "title", title)

    @classmethod
    def of_row(cls, row: StoredFact) -> "Fact":
        return cls(f"fact-{row.key}", row.relation, row.value)

    @property
    def triple(self) -> tuple[str, str]:
        return self.relation, self.value

    def evidence(self, item_id: str) -> Evidence:
        quote = f"{self.relation.replace('_', ' ')}: {self.value}"
        return Evidence(kind="fact", id=self.id, item_id=item_id, quote=quote)


def load_facts(conn: Connection, items: Iterable[ItemRow]) -> dict[int, list[Fact]]:
    """By item key."""
    stored = facts_of(conn, {item.key: item.owner for item in items})
    return {key: [Fact.of_row(row) for row in rows] for key, rows in stored.items()}

"""Reads items' facts. A variant has its parent's, on the relations that it is silent about."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from rexha_backend.store.database import batched
from rexha_backend.store.schema import facts, items

_FACTS = select(*facts.c["key", "relation", "value", "item_key"], items.c.id).join_from(facts, items)


class StoredFact(NamedTuple):
    key: int  # rises in the order of ingestion
    relation: str
    value: str
    item_key: int  # this and `item_id` are the parent's, if the fact is inherited
    item_id: str


def facts_of(
    conn: Connection, families: Mapping[int, int], values: Collection[str] | None = None
) -> dict[int, list[StoredFact]]:
    """By item key: its own facts, then the inherited ones. `families` has each item's family, by its key.

    With `values`, only the facts that have one of them.
    """
    query = _FACTS.order_by(facts.c.key)
    if values is not None:  # a variant's other facts still hide its parent's
        variants = {key for key, family in families.items() if key != family}
        query = query.where(facts.c.value.in_(values) | facts.c.item_key.in_(variants))
    own = defaultdict(list)
    for part in batched({*families, *families.values()}):
        for fact in map(StoredFact._make, conn.execute(query.where(facts.c.item_key.in_(part)))):
            own[fact.item_key].append(fact)
    found = {}
    for key, family in families.items():
        stated = {fact.relation for fact in own[key]}
        held = own[key] + [fact for fact in own[family] if fact.relation not in stated]
        found[key] = [fact for fact in held if values is None or fact.value in values]
    return found

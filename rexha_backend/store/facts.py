"""Replaces facts relation by relation, whatever the order and size of the input."""

from collections.abc import Sequence

from sqlalchemy import Column, MetaData, Table, Text, delete, exists, func, insert, select

from rexha_backend.store.schema import Key, facts
from rexha_backend.store.writer import Writer

incoming = Table(
    "incoming_facts",
    MetaData(),
    Column("position", Key, primary_key=True),
    Column("item_key", Key, nullable=False, index=True),
    Column("relation", Text, nullable=False),
    Column("value", Text, nullable=False),
    prefixes=["TEMPORARY"],
)


class FactWriter:
    """Collects facts on disk. `finish` makes them the only values of each item's relations that they name."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.conn = writer, writer.conn
        incoming.create(self.conn)

    def add(self, triples: Sequence[tuple[str, str, str]]) -> None:
        """Take (item id, relation, value). An empty value names the relation without giving it one."""
        keys = self.writer.items.keys(item for item, _, _ in triples)
        if rows := [{"item_key": keys[i], "relation": r, "value": v} for i, r, v in triples]:
            self.conn.execute(insert(incoming), rows)

    def finish(self) -> None:
        conn, triple = self.conn, incoming.c["item_key", "relation", "value"]
        same_relation = (incoming.c.item_key == facts.c.item_key) & (incoming.c.relation == facts.c.relation)
        same_fact = same_relation & (incoming.c.value == facts.c.value)
        stale = (
            facts.c.item_key.in_(select(incoming.c.item_key))
            & exists().where(same_relation).correlate(facts)
            & ~exists().where(same_fact).correlate(facts)
        )
        new = (incoming.c.value != "") & ~exists().where(same_fact).correlate(incoming)
        changed = select(facts.c.item_key).where(stale).union(select(incoming.c.item_key).where(new))
        self.writer.change_facts(list(conn.scalars(changed)))
        conn.execute(delete(facts).where(stale))
        in_order = select(*triple).where(new).group_by(*triple).order_by(func.min(incoming.c.position))
        conn.execute(insert(facts).from_select(["item_key", "relation", "value"], in_order))
        incoming.drop(conn)

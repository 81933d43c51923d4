"""How much each kind of fact tells a shopper, judged from the catalogue itself."""

from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from rexha_backend.store.database import get_meta
from rexha_backend.store.schema import facts, items

META = "relations"
SAMPLE = 100_000  # facts
MAX_RELATIONS = 500


class Relation(NamedTuple):
    variety: float = 0.5  # distinct values for each fact: few items share a director, and most a genre
    prominence: float = 0.5  # how often a description mentions the value


def measure_relations(conn: Connection) -> dict[str, list[float]]:
    sample = select(facts).order_by(facts.c.key.desc()).limit(SAMPLE).subquery()
    described = case((items.c.description != "", 1), else_=0)
    mentioned = case((func.lower(items.c.description).contains(func.lower(sample.c.value)), 1), else_=0)
    counts = func.count(), func.count(sample.c.value.distinct()), func.sum(described), func.sum(mentioned)
    query = select(sample.c.relation, *counts).join_from(sample, items, items.c.key == sample.c.item_key)
    query = query.group_by(sample.c.relation).order_by(func.count().desc(), sample.c.relation)
    return {
        relation: [round(distinct / total, 3), round((mentions + 1) / (descriptions + 2), 3)]
        for relation, total, distinct, descriptions, mentions in conn.execute(query.limit(MAX_RELATIONS))
    }


def load_relations(conn: Connection) -> dict[str, Relation]:
    return {name: Relation(*figures) for name, figures in get_meta(conn, META, {}).items()}

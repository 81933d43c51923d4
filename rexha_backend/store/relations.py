"""How much each kind of fact tells a shopper, judged from the catalogue itself."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sqlalchemy import Connection, Subquery, case, func, select

from rexha_backend.store.database import get_meta
from rexha_backend.store.schema import facts, items
from rexha_backend.words import NEGATION, NO_NOUN, stems

META = "relations"
SAMPLE, PROSE_SAMPLE = 100_000, 2_000  # facts
MAX_RELATIONS = 500
SHORTEST_MENTION = 3  # characters. Every description has an "M".
USUAL, FEWEST_USUAL = 0.2, 10  # a share of the items, and a count
LONGEST_NAME = 6  # words. A longer value is prose.
RESTATED, FEWEST_SUMMARIES = 1 / 3, 3  # a share of words, and a count of items


class Relation(NamedTuple):
    variety: float = 0.5  # distinct values for each fact: few items share a director, and most a genre
    prominence: float = 0.5  # how often an item with a description mentions the value there or in its title
    per_item: float = 1.0  # values, among the items that have any
    is_summary: bool = False  # it says in a line what the item is, as a subtitle does
    usual: Sequence[str] = ()  # values that much of the catalogue has


def measure_relations(conn: Connection) -> dict[str, list[Any]]:
    sample = select(facts).order_by(facts.c.key.desc()).limit(SAMPLE).subquery()
    is_described = items.c.description != ""
    is_said = func.lower(items.c.title + " " + items.c.description).contains(func.lower(sample.c.value))
    is_mentioned = is_described & is_said & (func.length(sample.c.value) >= SHORTEST_MENTION)
    counts = (
        func.count(),
        func.count(sample.c.value.distinct()),
        func.count(sample.c.item_key.distinct()),
        *(func.sum(case((each, 1), else_=0)) for each in (is_described, is_mentioned)),
    )
    query = select(sample.c.relation, *counts).join_from(sample, items, items.c.key == sample.c.item_key)
    query = query.group_by(sample.c.relation).order_by(func.count().desc(), sample.c.relation)
    summaries, usual = _summaries(conn, sample), _usual_values(conn, sample)
    return {
        relation: [
            round(distinct / total, 3),
            round((mentions + 1) / (described + 2), 3),
            round(total / holders, 3),
            relation in summaries,
            usual[relation],
        ]
        for relation, total, distinct, holders, described, mentions in conn.execute(
            query.limit(MAX_RELATIONS)
        )
    }


def load_relations(conn: Connection) -> dict[str, Relation]:
    return {name: Relation(*figures) for name, figures in get_meta(conn, META, {}).items()}


def learn_summaries(catalogue: Iterable[tuple[str, str, Sequence[tuple[str, str]]]]) -> frozenset[str]:
    """The relations whose prose restates the title, in words that the title and the description have.

    Only these can do without their heading. A warning or a list of parts does one or the other at most.
    Each item is a description, a title and facts.
    """
    shares = defaultdict(list)
    for description, title, own_facts in catalogue:
        named, told = stems(title), stems(f"{title} {description}")
        for relation, value in own_facts:
            heading = relation.replace("_", " ").lower()
            # "Excludes" and "not included" change what their values mean.
            is_noun = not (NO_NOUN.search(heading) or NEGATION.search(heading) or heading.endswith("s"))
            if named and is_noun and is_prose(value) and (own := stems(value)):
                shares[relation].append((len(own & named) / len(named), len(own & told) / len(own)))
    return frozenset(
        relation
        for relation, pairs in shares.items()
        if len(pairs) >= FEWEST_SUMMARIES and min(map(fmean, zip(*pairs, strict=True))) >= RESTATED
    )


def is_prose(value: str) -> bool:
    return len(value.split()) > LONGEST_NAME


def _summaries(conn: Connection, sample: Subquery) -> frozenset[str]:
    query = select(items.c.description, items.c.title, sample.c.relation, sample.c.value)
    query = query.join_from(sample, items, items.c.key == sample.c.item_key)
    query = query.where(sample.c.value.like("% " * LONGEST_NAME + "%")).order_by(sample.c.key.desc())
    rows = conn.execute(query.limit(PROSE_SAMPLE))
    return learn_summaries((row.description, row.title, [(row.relation, row.value)]) for row in rows)


def _usual_values(conn: Connection, sample: Subquery) -> defaultdict[str, list[str]]:
    holders = func.count(sample.c.item_key.distinct())
    least = max(FEWEST_USUAL, int(USUAL * conn.execute(select(holders)).scalar_one()))
    pair = sample.c.relation, sample.c.value
    query = select(*pair).group_by(*pair).having(holders > least).order_by(*pair)
    usual = defaultdict(list)
    for relation, value in conn.execute(query):
        usual[relation].append(value)
    return usual

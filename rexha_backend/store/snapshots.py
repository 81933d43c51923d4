"""Copying a store without certain pairs of a user and an item, or any copy of their texts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, select

from rexha_backend.store import schema
from rexha_backend.store.database import batched, stream_rows, upsert
from rexha_backend.store.families import family_keys
from rexha_backend.store.schema import items, reference_explanations, reviews, users, vectors

DISTINCTIVE_WORDS = 4  # a shorter text, such as "Works great", is a copy only on the same item or user


def fingerprint(conn: Connection) -> str:
    """Changes with every write of what users supply."""
    states = [
        tuple(conn.execute(select(func.count(), func.max(t.c.key), func.sum(t.c.revision))).one())
        for t in (users, items)
    ]
    return str([states, conn.scalar(select(func.sum(func.length(reference_explanations.c.text))))])


class _Exclusions:
    """Recognises the held-out reviews and references, and their copies."""

    def __init__(self, conn: Connection, pairs: Sequence[tuple[int, int]]) -> None:
        self.family = family_keys(conn)
        self._pairs = {(user, self.family[item]) for user, item in pairs if item in self.family}
        self._marks: set[tuple[object, ...]] = set()
        for keys in batched({user for user, _ in pairs}):
            for table in (reviews, reference_explanations):
                for row in conn.execute(select(table).where(table.c.user_key.in_(keys))).mappings():
                    if self._is_pair(dict(row)):
                        self._marks.update(self._marks_of(dict(row)))

    def __contains__(self, row: dict[str, Any]) -> bool:
        return self._is_pair(row) or not self._marks.isdisjoint(self._marks_of(row))

    def _is_pair(self, row: dict[str, Any]) -> bool:
        return (row["user_key"], self.family[row["item_key"]]) in self._pairs

    def _marks_of(self, row: dict[str, Any]) -> list[tuple[object, ...]]:
        words = re.findall(r"\w+", (row["text"] or row.get("title", "")).casefold())
        text = " ".join(words)
        if len(words) >= DISTINCTIVE_WORDS:
            return [(text,)]
        marks = [(text, "item", self.family[row["item_key"]]), (text, "user", row["user_key"])]
        return [mark for mark in marks if text and mark[2] is not None]


def copy_without(
    source: Connection, target: Connection, pairs: Sequence[tuple[int, int]], encoder_key: str, new_key: str
) -> None:
    """Derived rows come too, and one encoder's vectors, under `new_key`.

    Raising the revisions of the subjects that lost a row has `build` redo those.
    """
    excluded = _Exclusions(source, pairs)
    for table in (schema.meta, users, items, schema.facts, schema.nodes, schema.workings, schema.profiles):
        upsert(target, table, stream_rows(source, table))
    dropped, touched_users, touched_items = set(), set(), set()

    def kept(table: Table) -> Iterator[dict[str, Any]]:
        for row in stream_rows(source, table):
            if row in excluded:
                dropped.add(row.get("key"))
                touched_users.add(row["user_key"])
                touched_items.add(excluded.family[row["item_key"]])
            else:
                yield row

    for table in (reviews, reference_explanations):
        upsert(target, table, kept(table))
    readings = stream_rows(source, schema.readings)
    upsert(target, schema.readings, (row for row in readings if row["review_key"] not in dropped))
    embedded = stream_rows(source, vectors, vectors.c.encoder == encoder_key)
    upsert(target, vectors, (row | {"encoder": new_key} for row in embedded))
    for table, touched in ((users, touched_users), (items, touched_items)):
        for keys in batched(touched):
            target.execute(table.update().where(table.c.key.in_(keys)).values(revision=table.c.revision + 1))

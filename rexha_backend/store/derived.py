"""What a build derives for each user and item: profiles, workings and tree nodes. See also `vectors`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, bindparam, delete, func, select, update

from rexha_backend.store.database import Store, batched, upsert
from rexha_backend.store.owners import TABLES, owned_review_keys, owner_keys
from rexha_backend.store.schema import (
    nodes,
    outbox,
    overviews,
    profiles,
    readings,
    reviews,
    vectors,
    workings,
)
from rexha_backend.store.vectors import encoder_keys
from rexha_backend.types import Subject

# The tables whose rows have a `kind` and a `subject_key`.
DERIVED = (nodes, workings, profiles, overviews, vectors)


def _of(table: Table, kind: str, keys: Collection[int]) -> ColumnElement[bool]:
    return (table.c.kind == kind) & table.c.subject_key.in_(keys)


def delete_rows(conn: Connection, table: Table, kind: str, keys: Collection[int]) -> int:
    """From one of `DERIVED`. Returns how many there were."""
    gone = delete(table).where(_of(table, kind, keys))
    if table is vectors:  # its key starts with the encoder, so without one the whole table would be read
        gone = gone.where(vectors.c.encoder.in_(list(encoder_keys(conn))))
    return conn.execute(gone).rowcount


def stored_profiles(conn: Connection, kind: Subject, keys: Collection[int]) -> dict[int, Row[Any]]:
    return {row.subject_key: row for row in conn.execute(select(profiles).where(_of(profiles, kind, keys)))}


def put_profiles(conn: Connection, kind: Subject, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each also raises its subject's floor, so that older work cannot replace it."""
    upsert(conn, profiles, rows)
    if floors := [{"owner": row["subject_key"], "floor": row["revision"]} for row in rows]:
        conn.execute(update(TABLES[kind]).where(TABLES[kind].c.key == bindparam("owner")), floors)


def stored_workings(conn: Connection, keys: Collection[int]) -> dict[int, str]:
    """As JSON, by item key."""
    rows = conn.execute(select(workings).where(_of(workings, "item", keys)))
    return {row.subject_key: row.content for row in rows}


def put_workings(conn: Connection, contents: Mapping[int, str]) -> None:
    upsert(conn, workings, ({"kind": "item", "subject_key": k, "content": c} for k, c in contents.items()))


def stored_nodes(conn: Connection, kind: Subject, keys: Collection[int]) -> Iterable[Row[Any]]:
    return conn.execute(select(nodes).where(_of(nodes, kind, keys)))


def put_nodes(conn: Connection, rows: Iterable[Mapping[str, Any]]) -> None:
    upsert(conn, nodes, rows)


def delete_nodes(conn: Connection, places: Sequence[Mapping[str, Any]]) -> None:
    """A place gives a node's kind, subject key, level and position."""
    if places:
        conn.execute(delete(nodes).where(*(c == bindparam(c.name) for c in nodes.primary_key)), places)


def drop_paths(conn: Connection, kind: Subject, owned: Mapping[int, set[int]]) -> int:
    """Delete the nodes above any review that their subject no longer has. The others are reused."""
    rows = conn.execute(select(*nodes.primary_key, nodes.c.sources).where(_of(nodes, kind, owned)))
    tainted = [row._asdict() for row in rows if not owned[row.subject_key].issuperset(row.sources)]
    delete_nodes(conn, tainted)
    return len(tainted)


def forget_all(conn: Connection, kind: str, keys: Collection[int]) -> None:
    """For subjects, or reviews, that are gone."""
    for table in DERIVED:
        delete_rows(conn, table, kind, keys)


def forget_written(conn: Connection, kind: Subject, keys: Collection[int]) -> None:
    """Have the next build write these profiles afresh. They are served meanwhile."""
    for table in (nodes, workings):
        delete_rows(conn, table, kind, keys)


def forget_inputs(conn: Connection, kind: Subject, keys: Sequence[int]) -> None:
    """The same, and have it read their reviews and embed the profiles afresh too."""
    forget_written(conn, kind, keys)
    delete_rows(conn, vectors, kind, keys)
    for review_keys in batched(owned_review_keys(conn, kind, keys)):
        conn.execute(delete(readings).where(readings.c.review_key.in_(review_keys)))


def _orphans() -> Iterator[tuple[Table, str, ColumnElement[bool]]]:
    """For each derived table and kind, the rows whose subject is gone, or has become a variant."""
    living = {"review": select(reviews.c.key), "user": owner_keys("user"), "item": owner_keys("item")}
    for table in DERIVED:
        for kind, keys in living.items():
            alive = keys.where(keys.selected_columns[0] == table.c.subject_key).exists()
            yield table, kind, and_(table.c.kind == kind, ~alive)


def sweep(store: Store) -> None:
    for table, kind, orphaned in _orphans():
        with store.read() as conn:
            dead = conn.scalars(select(table.c.subject_key).where(orphaned).distinct()).all()
        for batch in batched(dead):
            with store.write() as conn:
                delete_rows(conn, table, kind, batch)


def count_orphans(conn: Connection) -> int:
    """Of those that no queued task will delete."""
    count = 0
    for table, kind, orphaned in _orphans():
        queued = table.c.subject_key.in_(select(outbox.c.subject_key).where(outbox.c.kind == kind))
        count += conn.scalar(select(func.count()).select_from(table).where(orphaned, ~queued)) or 0
    return count

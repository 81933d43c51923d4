"""Which users and items need building, and their reviews."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, String, Table, and_, cast, func, or_, select

from rexha_backend.reading.sentences import split
from rexha_backend.retrieval.vectors import of_kind
from rexha_backend.store.database import Store, batched
from rexha_backend.store.families import FAMILY, WITH_PARENTS, inherited
from rexha_backend.store.schema import (
    facts,
    items,
    nodes,
    profiles,
    readings,
    reviews,
    users,
    vectors,
    workings,
)
from rexha_backend.types import Subject

# Items come first: every review has one, so that pass reads them all.
TABLES: dict[Subject, Table] = {"item": items, "user": users}
DERIVED = (nodes, workings, profiles, vectors)  # the tables whose rows have a `kind` and a `subject_key`
MOST_SUBJECTS = 500
CHUNK_REVIEWS = 1000
MOST_CATALOGUE_LINES = 100


@dataclass
class Owner:
    """A user, or an item with its variants, as one snapshot of the store shows it."""

    key: int
    id: str
    revision: int
    title: str
    reviews: list[Any] = field(default_factory=list)  # rows of `load_owners`


def still_current(conn: Connection, kind: Subject, owners: Sequence[Owner]) -> set[int]:
    """The owners whose work may be saved: not erased, and not overtaken by an erasure or a later build."""
    table, revisions = TABLES[kind], {owner.key: owner.revision for owner in owners}
    floors = conn.execute(select(table.c.key, table.c.floor).where(table.c.key.in_(revisions)))
    return {key for key, floor in floors if floor <= revisions[key]}


def stale_keys(
    conn: Connection, kind: Subject, recipe: str, encoder_key: str, among: Sequence[int] | None = None
) -> Sequence[int]:
    table = TABLES[kind]
    profile = and_(
        profiles.c.kind == kind,
        profiles.c.subject_key == table.c.key,
        profiles.c.revision == table.c.revision,
        profiles.c.recipe == recipe,
    )
    vector = and_(
        of_kind(encoder_key, kind),
        vectors.c.subject_key == table.c.key,
        vectors.c.stamp == cast(table.c.revision, String) + f":{recipe}",
    )
    missing = or_(~select(1).where(profile).exists(), ~select(1).where(vector).exists())
    query = select(table.c.key).where(missing).order_by(table.c.key)
    if among is not None:
        query = query.where(table.c.key.in_(among))
    return conn.scalars(query.where(items.c.parent_key.is_(None)) if kind == "item" else query).all()


def popular_first(conn: Connection, keys: Sequence[int]) -> list[int]:
    counted = select(FAMILY, func.count()).select_from(reviews.join(items)).group_by(FAMILY)
    counts = {row[0]: row[1] for row in conn.execute(counted)}
    return sorted(keys, key=lambda key: -counts.get(key, 0))


def unbuilt_keys(conn: Connection, kind: Subject, keys: Sequence[int]) -> list[int]:
    """Those that have no profile at all, in the same order."""
    built = select(profiles.c.subject_key).where(profiles.c.kind == kind)
    found = {
        key for part in batched(keys) for key in conn.scalars(built.where(profiles.c.subject_key.in_(part)))
    }
    return [key for key in keys if key not in found]


def catalogue_lines(conn: Connection, keys: Sequence[int]) -> dict[int, list[str]]:
    """By item key: its facts, and the sentences of its description."""
    lines: dict[int, list[str]] = {key: [] for key in keys}
    for row in conn.execute(select(facts).where(facts.c.item_key.in_(keys)).order_by(facts.c.key)):
        lines[row.item_key].append(f"{row.relation}: {row.value}")
    for key, description in conn.execute(
        select(items.c.key, items.c.description).where(items.c.key.in_(keys))
    ):
        lines[key] = split(description) + lines[key]
    return {key: own[:MOST_CATALOGUE_LINES] for key, own in lines.items()}


def _ownership(kind: Subject, keys: Sequence[int]) -> tuple[ColumnElement[int], ColumnElement[bool]]:
    """For `reviews` joined to `items`: a review's owner, and the filter for these owners."""
    if kind == "user":
        return reviews.c.user_key, reviews.c.user_key.in_(keys)
    member = items.alias()
    family = select(member.c.key).where(or_(member.c.key.in_(keys), member.c.parent_key.in_(keys)))
    return FAMILY, reviews.c.item_key.in_(family)


def chunks(store: Store, kind: Subject, keys: Sequence[int], most_reviews: int) -> Iterator[list[int]]:
    """Groups of keys with about `most_reviews` reviews between them, which bounds the build's memory."""
    for page in batched(keys, MOST_SUBJECTS):
        owner, owned = _ownership(kind, page)
        query = select(owner, func.count()).select_from(reviews.join(items)).where(owned).group_by(owner)
        with store.read() as conn:
            counts = {key: count for key, count in conn.execute(query)}  # noqa: C416 - a Result has keys()
        chunk, size = [], 0
        for key in page:
            chunk.append(key)
            size += counts.get(key, 0)
            if size >= most_reviews:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


def load_owners(conn: Connection, kind: Subject, keys: Sequence[int]) -> list[Owner]:
    """The subjects that still exist, with their reviews' stored readings but not their text."""
    table = TABLES[kind]
    owners = {
        row.key: Owner(row.key, row.id, row.revision, row.title if kind == "item" else "")
        for row in conn.execute(select(table).where(table.c.key.in_(keys)).order_by(table.c.key))
    }
    owner, owned = _ownership(kind, list(owners))
    query = (
        select(
            owner.label("owner_key"),
            *reviews.c["key", "id", "user_key", "rating", "time", "digest"],
            items.c.id.label("item_id"),
            inherited("title").label("item_title"),
            func.substr(inherited("description"), 1, 400).label("item_description"),
            readings.c.digest.label("read_digest"),
            *readings.c["recipe", "summary", "opinions", "vectors", "delicate"],
        )
        .select_from(WITH_PARENTS.join(reviews, reviews.c.item_key == items.c.key).outerjoin(readings))
        .where(owned)
        .order_by(reviews.c.key)
    )
    for row in conn.execute(query):
        if row.owner_key in owners:
            owners[row.owner_key].reviews.append(row)
    return list(owners.values())


def orphans() -> Iterator[tuple[Table, str, ColumnElement[bool]]]:
    """For each derived table and kind, the rows whose subject is gone, or has become a variant."""
    living = {
        "review": select(reviews.c.key),
        "user": select(users.c.key),
        "item": select(items.c.key).where(items.c.parent_key.is_(None)),
    }
    for table in DERIVED:
        for kind, keys in living.items():
            alive = keys.where(keys.selected_columns[0] == table.c.subject_key).exists()
            yield table, kind, and_(table.c.kind == kind, ~alive)


def sweep(store: Store) -> None:
    for table, kind, orphaned in orphans():
        with store.read() as conn:
            dead = conn.scalars(select(table.c.subject_key).where(orphaned).distinct()).all()
        for batch in batched(dead):
            with store.write() as conn:
                conn.execute(table.delete().where(table.c.kind == kind, table.c.subject_key.in_(batch)))

"""The owners of profiles: which users and items need building, and their reviews."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, String, Table, and_, cast, func, or_, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.database import Store, batched
from rexha_backend.store.families import FAMILY, HEADS_FAMILY, WITH_PARENTS, inherited, members
from rexha_backend.store.schema import (
    facts,
    items,
    profiles,
    readings,
    reviews,
    users,
    vectors,
)
from rexha_backend.store.vectors import of_kind
from rexha_backend.types import Subject

# Items come first: every review has one, so that pass reads them all.
TABLES: dict[Subject, Table] = {"item": items, "user": users}
KINDS: tuple[Subject, ...] = tuple(TABLES)
MOST_SUBJECTS = 500
CHUNK_REVIEWS = 1000


@dataclass
class Owner:
    """A user, or an item with its variants, as one snapshot of the store shows it."""

    key: int
    id: str
    revision: int
    title: str
    reviews: list[Any] = field(default_factory=list)  # rows of `load_owners`
    blocked: set[int] = field(default_factory=set)  # the keys of those on the block list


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
    query = owner_keys(kind).where(missing).order_by(table.c.key)
    if among is not None:
        query = query.where(table.c.key.in_(among))
    return conn.scalars(query).all()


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


def built_keys(conn: Connection, kind: Subject) -> Sequence[int]:
    return conn.scalars(select(profiles.c.subject_key).filter_by(kind=kind).order_by("subject_key")).all()


def keys_by_id(conn: Connection, kind: Subject) -> dict[str, int]:
    """Of every user or item, oldest first."""
    table = TABLES[kind]
    return dict(conn.execute(select(table.c.id, table.c.key).order_by(table.c.key)).all())


def all_keys(conn: Connection, kind: Subject) -> Iterable[int]:
    return conn.scalars(select(TABLES[kind].c.key))


def owning_keys(conn: Connection, kind: Subject, keys: Sequence[int]) -> Sequence[int]:
    """Those that still exist, and have not become variants."""
    return conn.scalars(owner_keys(kind).where(TABLES[kind].c.key.in_(keys))).all()


def owner_keys(kind: Subject) -> Select:
    """A subquery for all that should have a profile."""
    return select(items.c.key).where(HEADS_FAMILY) if kind == "item" else select(users.c.key)


def owned_review_keys(conn: Connection, kind: Subject, keys: Sequence[int]) -> Sequence[int]:
    _, owned = _ownership(kind, keys)
    return conn.scalars(select(reviews.c.key).where(owned)).all()


def catalogue_texts(conn: Connection, keys: Sequence[int]) -> dict[int, tuple[str, list[str]]]:
    """By item key: its description, and its facts as "relation: value"."""
    lines = defaultdict(list)
    for row in conn.execute(select(facts).where(facts.c.item_key.in_(keys)).order_by(facts.c.key)):
        lines[row.item_key].append(f"{row.relation}: {row.value}")
    described = conn.execute(select(items.c.key, items.c.description).where(items.c.key.in_(keys)))
    return dict.fromkeys(keys, ("", [])) | {key: (text, lines[key]) for key, text in described}


def _ownership(kind: Subject, keys: Sequence[int]) -> tuple[ColumnElement[int], ColumnElement[bool]]:
    """For `reviews` joined to `items`: a review's owner, and the filter for these owners."""
    if kind == "user":
        return reviews.c.user_key, reviews.c.user_key.in_(keys)
    return FAMILY, reviews.c.item_key.in_(members(keys))


def chunks(store: Store, kind: Subject, keys: Sequence[int], most_reviews: int) -> Iterator[list[int]]:
    """Groups of keys with about `most_reviews` reviews between them, which bounds the build's memory."""
    for page in batched(keys, MOST_SUBJECTS):
        owner, owned = _ownership(kind, page)
        query = select(owner, func.count()).select_from(reviews.join(items)).where(owned).group_by(owner)
        with store.read() as conn:
            counts = dict(conn.execute(query).all())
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
            UNBLOCKED.label("unblocked"),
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
            if not row.unblocked:
                owners[row.owner_key].blocked.add(row.key)
    return list(owners.values())

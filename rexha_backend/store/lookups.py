"""What a request reads about its user and its items. It runs often, so statements are built once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, bindparam, case, func, literal, select

from rexha_backend.store.blocks import UNBLOCKED
from rexha_backend.store.database import batched, stored_user_id
from rexha_backend.store.edits import last_edited
from rexha_backend.store.families import FAMILY, PARENT, WITH_PARENTS, in_families, inherited
from rexha_backend.store.schema import blocks, items, profiles, readings, reviews, users, vectors
from rexha_backend.types import Subject


class ItemRow(NamedTuple):
    """It changes whenever something that the item's texts are made from does."""

    id: str
    key: int
    revision: int
    floor: int
    owner: int  # the key that its profile is under
    parent_revision: int | None
    built: int | None  # the revision that its profile was built from
    recipe: str | None
    owner_id: str  # the id that its edits are under
    edited: int | None  # None if it has never had one


class UserRow(NamedTuple):
    id: str
    key: int
    revision: int
    owner: int  # the same as `key`
    built: int | None
    recipe: str | None


class SuppliedTexts(NamedTuple):
    key: int
    title: str
    description: str
    profile: str


class BuiltProfile(NamedTuple):
    owner: int
    text: str
    tally: str  # JSON
    revision: int
    recipe: str
    is_behind: bool  # its subject has changed since it was built
    has_lost_review: bool  # since then
    stamp: str | None  # this and `data` are from its row of `vectors`
    data: bytes


def _profile_of(kind: Subject, key: ColumnElement[int]) -> ColumnElement[bool]:
    return (profiles.c.kind == kind) & (profiles.c.subject_key == key)


def _built(kind: Subject, table: Table) -> Select:
    embedded = (
        (vectors.c.encoder == bindparam("encoder"))
        & (vectors.c.kind == kind)
        & (vectors.c.subject_key == table.c.key)
    )
    return (
        select(
            table.c.key,
            *profiles.c["text", "tally", "revision", "recipe"],
            table.c.revision > profiles.c.revision,
            table.c.floor > profiles.c.revision,
            *vectors.c["stamp", "data"],
        )
        .select_from(table.join(profiles, _profile_of(kind, table.c.key)).outerjoin(vectors, embedded))
        .where(table.c.key.in_(_VALUES))
    )


_VALUES: Any = bindparam("values", expanding=True)  # filled in by `_fetch`
_OWNER_ID = func.coalesce(PARENT.c.id, items.c.id)
_ITEMS = (
    select(
        *items.c["id", "key", "revision", "floor"],
        FAMILY,
        PARENT.c.revision,
        *profiles.c["revision", "recipe"],
        _OWNER_ID,
        last_edited(_OWNER_ID),
    )
    .select_from(WITH_PARENTS.outerjoin(profiles, _profile_of("item", FAMILY)))
    .where(items.c.id.in_(_VALUES))
)
_USERS = (
    select(*users.c["id", "key", "revision"], users.c.key.label("owner"), *profiles.c["revision", "recipe"])
    .outerjoin_from(users, profiles, _profile_of("user", users.c.key))
    .where(users.c.id.in_(_VALUES))
)
_PAST_REVISION = items.c.floor + func.coalesce(PARENT.c.floor, 0) + func.coalesce(last_edited(_OWNER_ID), 0)
_HISTORY_REVISIONS = (
    select(reviews.c.user_key, func.sum(_PAST_REVISION))
    .select_from(reviews.join(WITH_PARENTS, reviews.c.item_key == items.c.key))
    .where(reviews.c.user_key.in_(_VALUES))
    .group_by(reviews.c.user_key)
)
_SUPPLIED = {
    "user": select(users.c.key, literal(""), literal(""), func.coalesce(users.c.supplied_profile, "")).where(
        users.c.key.in_(_VALUES)
    ),
    "item": select(items.c.key, inherited("title"), inherited("description"), inherited("supplied_profile"))
    .select_from(WITH_PARENTS)
    .where(items.c.key.in_(_VALUES)),
}
_BLOCKED = reviews.c.id.in_(select(blocks.c.value).where(blocks.c.kind == "review"))
_WITH_BLOCKED = {
    kind: select(owner).select_from(reviews.join(items)).where(_BLOCKED, owner.in_(_VALUES))
    for kind, owner in (("user", reviews.c.user_key), ("item", FAMILY))
}
_BUILT = {"user": _built("user", users), "item": _built("item", items)}


def find_items(conn: Connection, item_ids: Iterable[str]) -> dict[str, ItemRow]:
    storable = {item_id for item_id in item_ids if "\0" not in item_id}
    return {row.id: row for row in map(ItemRow._make, _fetch(conn, _ITEMS, storable))}


def find_users(conn: Connection, user_ids: Iterable[str]) -> dict[str, UserRow]:
    """By the id as it was given, which may be an e-mail address that the store holds only hashed."""
    stored = {user_id: stored_user_id(conn, user_id) for user_id in set(user_ids) if "\0" not in user_id}
    rows = {row.id: row for row in map(UserRow._make, _fetch(conn, _USERS, set(stored.values())))}
    return {given: rows[user_id] for given, user_id in stored.items() if user_id in rows}


def find_user(conn: Connection, user_id: str) -> UserRow | None:
    return find_users(conn, [user_id]).get(user_id)


def history_revisions(conn: Connection, user_keys: Iterable[int]) -> dict[int, int]:
    """For each user, a number that rises when an item they reviewed is rebuilt, edited or loses a review."""
    return dict(map(tuple, _fetch(conn, _HISTORY_REVISIONS, user_keys)))


def supplied_texts(conn: Connection, kind: Subject, keys: Iterable[int]) -> dict[int, SuppliedTexts]:
    return {row.key: row for row in map(SuppliedTexts._make, _fetch(conn, _SUPPLIED[kind], keys))}


def built_profiles(
    conn: Connection, kind: Subject, owners: Iterable[int], encoder_key: str
) -> list[BuiltProfile]:
    return [BuiltProfile._make(row) for row in _fetch(conn, _BUILT[kind], owners, encoder=encoder_key)]


def own_reviews(
    conn: Connection, kind: Subject, owner: int, review_ids: Iterable[str]
) -> dict[str, tuple[str, str]]:
    """By id, the title and text of those among these reviews that the user or the item still has."""
    query = _owned(kind, owner).where(reviews.c.id.in_(_VALUES))
    return {row.id: (row.title, row.text) for row in _fetch(conn, query, review_ids)}


def count_own_reviews(conn: Connection, kind: Subject, owner: int) -> int:
    return conn.scalar(_owned(kind, owner).with_only_columns(func.count())) or 0


def with_blocked_reviews(conn: Connection, kind: Subject, owners: Iterable[int]) -> set[int]:
    """Those of these users or families that have a review on the block list."""
    return {key for (key,) in _fetch(conn, _WITH_BLOCKED[kind], owners)}


def counted_reviews(conn: Connection, kind: Subject, owner: int) -> Iterable[Row[Any]]:
    """Those that are not blocked. Only one whose words recur has its `opinions`, which are slow to read."""
    recurs = func.count().over(partition_by=reviews.c.digest) > 1
    opinions = case((recurs, readings.c.opinions)).label("opinions")
    columns = reviews.c["key", "id", "user_key", "rating", "time", "digest"]
    query = _owned(kind, owner).outerjoin(readings, readings.c.review_key == reviews.c.key).where(UNBLOCKED)
    return conn.execute(query.with_only_columns(*columns, opinions))


def _owned(kind: Subject, owner: int) -> Select:
    is_owned = reviews.c.user_key == owner if kind == "user" else in_families([owner])
    return select(*reviews.c["id", "title", "text"]).join_from(reviews, items).where(is_owned)


def _fetch(conn: Connection, statement: Select, values: Iterable[Any], **others: str) -> list[Row[Any]]:
    return [row for part in batched(values) for row in conn.execute(statement, {"values": part, **others})]

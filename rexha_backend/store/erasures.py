"""What an erasure takes out of the store, and the tombstones and receipt that it leaves."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, func, insert, select, true, update

from rexha_backend.errors import InvalidInput
from rexha_backend.store.database import upsert
from rexha_backend.store.derived import delete_rows
from rexha_backend.store.families import members
from rexha_backend.store.outbox import drop_cached
from rexha_backend.store.owners import TABLES
from rexha_backend.store.removal import Removal, last_parent_id, stored_reviews, with_variants
from rexha_backend.store.schema import (
    addresses,
    audit_log,
    cached_explanations,
    erasures,
    items,
    outbox,
    overviews,
    profiles,
    removed_reviews,
    reviews,
    tombstones,
    users,
    vectors,
)
from rexha_backend.store.tombstones import DISTINCTIVE_CHARS
from rexha_backend.types import Subject

Erasable = Literal["user", "item", "review"]

MOST_NAMED = 10  # accounts in one message


def remove_for_good(removal: Removal, kind: Erasable, id_: str, by_address: bool) -> dict[str, float | None]:
    """Returns the marks of the ids to bar, each user's with the time of their newest review."""
    mark = removal.tombstones.mark
    if kind == "user":
        names = [id_, *_account(removal.conn, id_)] if by_address else [id_]
        removal.rows(audit_log, audit_log.c.user_id.in_(names))
        return {mark(kind, name): removal.erase_user(name) for name in names}
    if kind == "item":
        removal.rows(audit_log, audit_log.c.item_id.in_(removal.erase_item(id_)))
        return {mark(kind, id_): None}
    removal.reviews_by_id([id_])
    for review in removal.forget(removed_reviews.c.id == id_):
        removal.references_from([review, *_erase_copies(removal, review)])
    return {}  # a review's id is barred on its own item alone


def _account(conn: Connection, address: str) -> Sequence[str]:
    """The account that has this hashed address, if any. Several may be different people."""
    query = select(users.c.id).join(addresses).where(addresses.c.address == address).order_by(users.c.key)
    accounts = conn.scalars(query).all()
    if len(accounts) > 1:
        named = ", ".join(map(repr, accounts[:MOST_NAMED]))
        if len(accounts) > MOST_NAMED:
            named += ", ..."
        raise InvalidInput(
            f"{len(accounts):,} accounts share that address, so nothing was erased. Erase by id: {named}. "
            f"Reviews written under it without an account are by the user {address!r}."
        )
    return accounts


def _erase_copies(removal: Removal, review: Any) -> Sequence[Any]:
    """Shops repeat one review on each of an item's variants."""
    conn, distinctive = removal.conn, review.length >= DISTINCTIVE_CHARS
    if not (distinctive or (review.user_id and review.length)):  # strangers share short texts by chance
        return []
    family = with_variants(conn, last_parent_id(conn, review.item_id) or review.item_id)
    if not distinctive:  # on the same item, it may be about another purchase
        family.discard(review.item_id)
    stored = items.c.id.in_(family) & (users.c.id == review.user_id) & (reviews.c.digest == review.digest)
    removal.reviews(stored_reviews(conn, stored))
    removed = removed_reviews.c
    return removal.forget(
        removed.item_id.in_(family) & (removed.user_id == review.user_id) & (removed.digest == review.digest)
    )


def drop_cached_quotes(removal: Removal, verified: bool) -> None:
    """Delete the cached explanations that could repeat a removed review."""
    if verified:
        drop_cached(removal.conn, true())
    else:  # an unchecked text can repeat a review of any item
        removal.rows(cached_explanations)


def outdated_keys(conn: Connection, kind: Subject) -> Sequence[int]:
    """The queued subjects that have lost a review since their profile was built."""
    table, pending = TABLES[kind], select(outbox.c.subject_key).where(outbox.c.kind == kind)
    built = select(profiles.c.revision).where(profiles.c.kind == kind, profiles.c.subject_key == table.c.key)
    outdated = table.c.floor > func.coalesce(built.scalar_subquery(), 0)
    return conn.scalars(select(table.c.key).where(table.c.key.in_(pending), outdated)).all()


def drop_profiles(removal: Removal, kind: Subject, keys: Sequence[int]) -> None:
    for table in (profiles, overviews, vectors):
        removal.counts[table.name] += delete_rows(removal.conn, table, kind, keys)


def drop_audit_rows(removal: Removal, families: Sequence[int]) -> None:
    removal.rows(audit_log, audit_log.c.item_id.in_(members(families, "id")))


def put_tombstones(removal: Removal, number: int, barred: Mapping[str, float | None]) -> None:
    """Those of all that `removal` erased, and of the barred ids. A user's keeps the later of two times."""
    before = removal.tombstones.find(barred)
    upsert(removal.conn, tombstones, ({"mark": mark, "erasure_key": number} for mark in removal.marks))
    for mark, newest in barred.items():
        if mark in before:
            newest = max(filter(None, (newest, before[mark].time)), default=None)
        upsert(removal.conn, tombstones, [{"mark": mark, "erasure_key": number, "time": newest}])


def earlier_erasure(removal: Removal, subject: str) -> int | None:
    """The number of the last erasure of this mark. An account may have gone with its address."""
    if number := removal.conn.scalar(select(func.max(erasures.c.key)).where(erasures.c.subject == subject)):
        return number
    tombstone = removal.tombstones.find([subject]).get(subject)
    return tombstone.erasure_key if tombstone else None


def put_receipt(conn: Connection, number: int, subject: str, receipt: dict[str, Any]) -> None:
    conn.execute(insert(erasures).values(key=number, subject=subject, receipt=receipt))


def stored_receipt(conn: Connection, number: int) -> dict[str, Any]:
    row = conn.execute(select(erasures).where(erasures.c.key == number)).one()
    return row.receipt | {"complete": row.purged is not None}


def count_unpurged(conn: Connection) -> int:
    return conn.scalar(select(func.count()).where(erasures.c.purged.is_(None))) or 0


def note_purged(conn: Connection, up_to: int) -> None:
    pending = erasures.c.purged.is_(None) & (erasures.c.key <= up_to)
    conn.execute(update(erasures).where(pending).values(purged=time.time()))

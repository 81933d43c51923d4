"""Editors' edits. The table is its own log: an edit is never changed, only marked as undone, or erased."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from rexha_backend.store.database import batched, get_meta, set_meta
from rexha_backend.store.families import members
from rexha_backend.store.schema import audit_log, edit_grounds, edits, items, removed_reviews, reviews
from rexha_backend.store.withdrawals import note_withdrawal

Action = Literal[
    "approve", "approve_item", "reword", "pin", "hide", "block_quote", "block_review", "block_word"
]
Grounds = Sequence[Mapping[str, str]]  # for each part of a rewording, the digests of its reviews by their ids
REVISION = "edits_revision"


class StoredEdit(NamedTuple):
    """See `schema.edits`."""

    action: Action
    item_id: str
    target: str = ""
    review_id: str = ""
    statement: str = ""
    label: str = ""
    approves: Mapping[str, str] = {}
    caller: str = ""
    time: float = 0.0
    undone_at: float | None = None
    undone_by: str = ""
    key: int = 0
    has_lost_ground: bool = False


class ReviewText(NamedTuple):
    id: str
    title: str
    text: str
    digest: str
    rating: float | None
    time: float | None
    item_id: str


_AS_IT_WAS = (reviews.c.id == edit_grounds.c.review_id) & (reviews.c.digest == edit_grounds.c.digest)
_LOST_PARTS = (
    select(edit_grounds.c.edit_key, edit_grounds.c.part)
    .outerjoin_from(edit_grounds, reviews, _AS_IT_WAS)
    .group_by(edit_grounds.c.edit_key, edit_grounds.c.part)
    .having(func.count(reviews.c.key) == 0)
)
_EDITS = select(
    *edits.c[StoredEdit._fields[:-1]], _LOST_PARTS.where(edit_grounds.c.edit_key == edits.c.key).exists()
)
_NOT_UNDONE = edits.c.undone_at.is_(None)
_OF_ITEMS = _EDITS.where(edits.c.item_id.in_(bindparam("ids", expanding=True)), _NOT_UNDONE).order_by(
    edits.c.key
)
_REVIEW_TEXTS = select(
    *reviews.c["id", "title", "text", "digest", "rating", "time"], items.c.id.label("item_id")
).join_from(reviews, items)


def last_edited(item_id: ColumnElement[str]) -> ColumnElement[int]:
    """A subquery for a number that changes with the item's edits, and is NULL if it has none."""
    return select(func.max(edits.c.revision)).where(edits.c.item_id == item_id).scalar_subquery()


def edits_of(conn: Connection, item_ids: Iterable[str]) -> dict[str, list[StoredEdit]]:
    """Each item's edits that have not been undone, oldest first."""
    found: dict[str, list[StoredEdit]] = {item_id: [] for item_id in item_ids}
    for ids in batched(found):
        for edit in map(StoredEdit._make, conn.execute(_OF_ITEMS, {"ids": ids})):
            found[edit.item_id].append(edit)
    return found


def edits_by_key(conn: Connection, keys: Sequence[int]) -> dict[int, StoredEdit]:
    rows = (row for part in batched(keys) for row in conn.execute(_EDITS.where(edits.c.key.in_(part))))
    return {edit.key: edit for edit in map(StoredEdit._make, rows)}


def edits_on(conn: Connection, action: str, targets: Iterable[str]) -> dict[str, StoredEdit]:
    """By target, those that have not been undone."""
    query = _EDITS.where(edits.c.action == action, _NOT_UNDONE)
    rows = (row for part in batched(targets) for row in conn.execute(query.where(edits.c.target.in_(part))))
    return {edit.target: edit for edit in map(StoredEdit._make, rows)}


def latest_edits(conn: Connection, item_id: str, before: int, count: int) -> list[StoredEdit]:
    """Newest first. An empty `item_id` means all items, and a `before` of 0 means now."""
    query = _EDITS.order_by(edits.c.key.desc()).limit(count)
    if item_id:
        query = query.where(edits.c.item_id == item_id)
    if before:
        query = query.where(edits.c.key < before)
    return list(map(StoredEdit._make, conn.execute(query)))


def add_edit(conn: Connection, edit: StoredEdit, grounds: Grounds = ()) -> StoredEdit:
    edit = edit._replace(time=time.time())
    row = {name: value for name, value in edit._asdict().items() if name not in ("key", "has_lost_ground")}
    key = conn.execute(insert(edits).returning(edits.c.key), row | {"revision": _revise(conn)}).scalar_one()
    if grounds:
        rows = [
            {"edit_key": key, "part": part, "review_id": review_id, "digest": digest}
            for part, digests in enumerate(grounds)
            for review_id, digest in digests.items()
        ]
        conn.execute(insert(edit_grounds), rows)
    return edit._replace(key=key)


def mark_undone(conn: Connection, key: int, caller: str) -> None:
    marks = {"undone_at": time.time(), "undone_by": caller, "revision": _revise(conn)}
    conn.execute(update(edits).where(edits.c.key == key, _NOT_UNDONE).values(marks))


def _revise(conn: Connection) -> int:
    note_withdrawal(conn)
    set_meta(conn, REVISION, revision := get_meta(conn, REVISION, 0) + 1)
    return revision


def review_texts(conn: Connection, review_ids: Iterable[str]) -> dict[str, ReviewText]:
    queries = (_REVIEW_TEXTS.where(reviews.c.id.in_(ids)) for ids in batched(set(review_ids)))
    return {row.id: ReviewText._make(row) for query in queries for row in conn.execute(query)}


def family_review_texts(conn: Connection, key: int) -> Iterable[ReviewText]:
    """Those with words, oldest first."""
    worded = reviews.c.item_key.in_(members([key])) & ((reviews.c.text != "") | (reviews.c.title != ""))
    return map(ReviewText._make, conn.execute(_REVIEW_TEXTS.where(worded).order_by(reviews.c.key)))


def erase_edits(conn: Connection, condition: ColumnElement[bool]) -> int:
    """A rewording takes its item's later audit rows along: any may have its words, in any order."""
    erasing = delete(edits).where(condition).returning(*edits.c["action", "item_id", "time"])
    gone = conn.execute(erasing).all()
    for action, item_id, made_at in gone:
        if action == "reword":
            family = members(select(items.c.key).where(items.c.id == item_id).correlate(None), "id")
            conn.execute(
                delete(audit_log).where(audit_log.c.item_id.in_(family), audit_log.c.time >= made_at)
            )
    return len(gone)


def erase_grounds(conn: Connection, review_ids: Sequence[str]) -> int:
    """Erase the rewordings of which some part was left to these reviews alone, and count them.

    An id may have passed to a review that stays.
    """
    erased = edit_grounds.c.review_id.in_(review_ids) & ~exists().where(_AS_IT_WAS)
    if not (parts := set(conn.execute(select(*edit_grounds.c["edit_key", "part"]).where(erased)))):
        return 0
    count = 0
    for keys in batched({key for key, _ in parts}):
        lost = parts.intersection(conn.execute(_LOST_PARTS.where(edit_grounds.c.edit_key.in_(keys))))
        count += erase_edits(conn, edits.c.key.in_({key for key, _ in lost}))
    conn.execute(delete(edit_grounds).where(erased))
    return count


def erase_unknown_grounds(conn: Connection) -> None:
    """After a restore: no later erasure could find a review that the store has never heard of."""
    cited = select(edit_grounds.c.review_id).distinct()
    for table in (reviews, removed_reviews):
        cited = cited.where(~exists().where(table.c.id == edit_grounds.c.review_id))
    for ids in batched(conn.scalars(cited).all()):
        erase_grounds(conn, ids)

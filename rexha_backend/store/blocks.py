"""The block list, and the revision by which a process knows that its copy is current."""

import hashlib
from collections.abc import Iterable
from typing import Literal, get_args

from sqlalchemy import Connection, delete, exists, select

from rexha_backend.digest import digest
from rexha_backend.store.database import batched, get_meta, set_meta, upsert
from rexha_backend.store.schema import blocks, reviews
from rexha_backend.store.withdrawals import note_withdrawal
from rexha_backend.store.writer import Writer

Kind = Literal["word", "item", "review", "quote"]
KINDS: tuple[Kind, ...] = get_args(Kind)
REVISION, JOB = "blocks_revision", "blocks_job"
UNBLOCKED = ~exists().where(blocks.c.kind == "review", blocks.c.value == reviews.c.id)
"""In a query on `reviews`: those that count."""


def quote_entry(review_id: str, quote: str) -> str:
    """How the list names one sentence of a review, without holding its words."""
    return digest(review_id, quote)


def blocks_revision(conn: Connection) -> str:
    """Empty while nothing is blocked."""
    return get_meta(conn, REVISION, "")


def add_blocks(conn: Connection, kind: Kind, values: Iterable[str]) -> None:
    """Call `revise` once the changes are made."""
    if entries := [{"kind": kind, "value": value} for value in values]:
        upsert(conn, blocks, entries)
        note_withdrawal(conn)


def is_blocked(conn: Connection, kind: Kind, value: str) -> bool:
    return conn.scalar(select(blocks.c.value).filter_by(kind=kind, value=value)) is not None


def remove_block(conn: Connection, kind: Kind, value: str) -> bool:
    """Whether it was on the list. Call `revise` once the changes are made."""
    return bool(conn.execute(delete(blocks).filter_by(kind=kind, value=value)).rowcount)


def forget_blocks(conn: Connection, kind: Kind, ids: Iterable[str]) -> None:
    """Take erased ids off the list. Their tombstones keep them out from now on."""
    of_kind = blocks.delete().filter_by(kind=kind)
    if sum(conn.execute(of_kind.where(blocks.c.value.in_(part))).rowcount for part in batched(ids)):
        revise(conn)


def revise(conn: Connection) -> dict[Kind, list[str]]:
    listed = block_list(conn)
    # A digest, so that undoing a change makes the texts cached before it valid again.
    revision = hashlib.sha256(repr(listed).encode()).hexdigest()[:16]
    set_meta(conn, REVISION, revision if any(listed.values()) else "")
    return listed


def blocked_reviews(conn: Connection) -> set[str]:
    return set(conn.scalars(select(blocks.c.value).filter_by(kind="review")))


def outdate_profiles(conn: Connection, review_ids: Iterable[str]) -> None:
    """Of the items and authors of reviews that have come on or off the list."""
    writer = Writer(conn)
    writer.touch_reviews(review_ids)
    if writer.outbox.job:
        set_meta(conn, JOB, writer.outbox.job)


def blocks_job(conn: Connection) -> int:
    """The last that `outdate_profiles` left."""
    return get_meta(conn, JOB, 0)


def block_list(conn: Connection) -> dict[Kind, list[str]]:
    rows = conn.execute(select(blocks).order_by(blocks.c.value)).all()
    return {kind: [row.value for row in rows if row.kind == kind] for kind in KINDS}

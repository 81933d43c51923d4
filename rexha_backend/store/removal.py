"""Taking reviews, users and items out of the store, for both deletion and erasure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, select, tuple_, update

from rexha_backend.store import schema
from rexha_backend.store.blocks import forget_blocks
from rexha_backend.store.database import batched, upsert
from rexha_backend.store.edits import erase_edits, erase_grounds
from rexha_backend.store.families import HEADS_FAMILY, family_key, in_families, parent_id
from rexha_backend.store.schema import (
    edits,
    items,
    reference_explanations,
    removed_items,
    removed_references,
    removed_reviews,
    reviews,
    users,
)
from rexha_backend.store.tombstones import Tombstones
from rexha_backend.store.writer import Review, Writer


def stored_reviews(conn: Connection, condition: ColumnElement[bool]) -> list[Review]:
    columns = reviews.c.id, users.c.id, items.c.id, *reviews.c["title", "text", "rating", "time", "digest"]
    query = select(*columns).select_from(reviews).join(items).outerjoin(users).where(condition)
    return [Review(*row) for row in conn.execute(query)]


def last_parent_id(conn: Connection, item_id: str) -> str | None:
    """The item's parent, or the one that it had when it was deleted."""
    if family_key(conn, item_id) is not None:
        return parent_id(conn, item_id)
    return conn.scalar(select(removed_items.c.parent_id).where(removed_items.c.id == item_id))


def with_variants(conn: Connection, item_id: str) -> set[str]:
    """The item's id and its variants', including those that were deleted and have not been stored again."""
    ids = {item_id, *(id_ for _, id_ in _stored_family(conn, item_id))}
    deleted = select(removed_items.c.id).where(~exists().where(items.c.id == removed_items.c.id))
    while more := set(conn.scalars(deleted.where(removed_items.c.parent_id.in_(ids)))) - ids:
        ids |= more
    return ids


def _stored_family(conn: Connection, item_id: str) -> Sequence[Any]:
    """The key and id of the item's variants, and last its own."""
    named = select(items.c.key).where(items.c.id == item_id).correlate(None)
    return conn.execute(
        select(items.c.key, items.c.id).where(in_families(named)).order_by(HEADS_FAMILY)
    ).all()


class Removal:
    """One transaction's removals. Those that erase also collect the tombstones that keep the rows out."""

    def __init__(self, conn: Connection) -> None:
        self.conn, self.writer, self.tombstones = conn, Writer(conn), Tombstones(conn)
        self.counts: Counter[str] = Counter()
        self.marks: set[str] = set()

    def rows(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        self.counts[table.name] += self.conn.execute(delete(table).where(*conditions)).rowcount

    def reviews(self, gone: Sequence[Review]) -> None:
        for batch in batched(gone):
            self.counts["reviews"] += self.writer.remove_reviews([review.id for review in batch])

    def reviews_by_id(self, ids: Sequence[str]) -> set[str]:
        """Remove these reviews, and return the ids of those that were stored."""
        gone = stored_reviews(self.conn, reviews.c.id.in_(ids))
        self.reviews(gone)
        return {review.id for review in gone}

    def forget(self, condition: ColumnElement[bool]) -> Sequence[Any]:
        """Erase these rows of `removed_reviews`, and return them."""
        # An id that has passed to a review which stays must not be barred.
        sharing = reviews.c.id.in_(select(removed_reviews.c.id).where(condition))
        in_use = {self.tombstones.id_mark(review) for review in stored_reviews(self.conn, sharing)}
        gone = self.conn.execute(delete(removed_reviews).where(condition).returning(removed_reviews)).all()
        self.marks |= {mark for review in gone for mark in self.tombstones.review_marks(review)} - in_use
        self._forget_decisions(review.id for review in gone)
        return gone

    def _forget_decisions(self, review_ids: Iterable[str]) -> None:
        """The blocks and edits of erased reviews, unless an id has passed to a review that stays."""
        conn = self.conn
        for ids in batched(review_ids):
            gone = set(ids) - set(conn.scalars(select(reviews.c.id).where(reviews.c.id.in_(ids))))
            of_gone = edits.c.review_id.in_(gone)
            quotes = conn.scalars(select(edits.c.target).where(of_gone, edits.c.action == "block_quote"))
            forget_blocks(conn, "quote", quotes.all())
            forget_blocks(conn, "review", gone)
            self.counts["edits"] += erase_edits(conn, of_gone) + erase_grounds(conn, ids)

    def references_from(self, gone: Sequence[Any]) -> None:
        """A pair's reference explanation is written from its review."""
        for batch in batched(gone, 500):
            pairs = [(review.user_id, review.item_id) for review in batch if review.user_id]
            authors = users.c.id.in_({user_id for user_id, _ in pairs})
            self._references(authors & tuple_(users.c.id, items.c.id).in_(pairs))
            self._forget_references(tuple_(*removed_references.c["user_id", "item_id"]).in_(pairs))

    def _forget_references(self, condition: ColumnElement[bool]) -> None:
        gone = delete(removed_references).where(condition).returning(removed_references.c.mark)
        self.marks.update(self.conn.scalars(gone))

    def _references(self, condition: ColumnElement[bool]) -> None:
        table = reference_explanations
        ids = users.c.id.label("user_id"), items.c.id.label("item_id")
        query = select(table, *ids).join_from(table, users).join(items).where(condition)
        for row in self.conn.execute(query).all():
            mark = self.tombstones.mark("text", row.user_id, row.text)
            upsert(
                self.conn,
                removed_references,
                [{"user_id": row.user_id, "item_id": row.item_id, "mark": mark}],
            )
            self.writer.users.touch([row.user_key])
            self.writer.items.touch([row.item_key])
            self.rows(table, table.c.user_key == row.user_key, table.c.item_key == row.item_key)

    def erase_user(self, user_id: str) -> float | None:
        """Erase a user, by their id as it is stored, and return the time of their newest review."""
        self.rows(schema.cached_explanations, schema.cached_explanations.c.user_id == user_id)
        if user := self.conn.execute(select(users).where(users.c.id == user_id)).first():
            self.reviews(stored_reviews(self.conn, reviews.c.user_key == user.key))
            self._references(users.c.key == user.key)
            if user.supplied_profile:
                self.marks.add(self.tombstones.mark("text", user_id, user.supplied_profile))
            self.writer.users.touch([user.key])
            self.rows(users, users.c.key == user.key)
        self._forget_references(removed_references.c.user_id == user_id)
        gone = self.forget(removed_reviews.c.user_id == user_id)
        return max((review.time for review in gone if review.time is not None), default=None)

    def item(self, item_id: str) -> list[str]:
        """Remove an item with its variants, and return their ids."""
        family = _stored_family(self.conn, item_id)
        for key, id_ in family:
            self.reviews(stored_reviews(self.conn, reviews.c.item_key == key))
            self._references(items.c.key == key)
            self.writer.items.touch([key])
            self.rows(schema.facts, schema.facts.c.item_key == key)
            cached = schema.cached_explanations
            self.rows(cached, (cached.c.item_id == id_) | (cached.c.linked_item_id == id_))
            upsert(self.conn, removed_items, [{"id": id_, "parent_id": parent_id(self.conn, id_)}])
            self.rows(items, items.c.key == key)
        return [id_ for _, id_ in family]

    def erase_item(self, item_id: str) -> set[str]:
        """Erase an item with its variants, and return their ids."""
        self.item(item_id)
        ids = with_variants(self.conn, item_id)
        known = delete(removed_items).where(removed_items.c.id.in_(ids)).returning(removed_items.c.id)
        self.marks.update(self.tombstones.mark("item", id_) for id_ in self.conn.scalars(known))
        self._forget_references(removed_references.c.item_id.in_(ids))
        # The items' own tombstones keep their reviews out.
        gone = delete(removed_reviews).where(removed_reviews.c.item_id.in_(ids))
        self._forget_decisions(self.conn.scalars(gone.returning(removed_reviews.c.id)).all())
        forget_blocks(self.conn, "item", ids)
        # A blocked word is the shop's own rule, and a former variant's review may live on under another item.
        own = edits.c.item_id.in_(ids)
        self.counts["edits"] += erase_edits(self.conn, own & ~edits.c.action.startswith("block_"))
        self.conn.execute(update(edits).where(own).values(item_id=""))
        return ids

"""Writes what users supply, and raises the revision of every user and item that a write changes."""

from collections.abc import Collection, Container, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, tuple_, update

from rexha_backend.store.bulk import insert_tuples, run_for_each
from rexha_backend.store.database import batched, upsert
from rexha_backend.store.families import FAMILY, members, parent_keys
from rexha_backend.store.outbox import Outbox
from rexha_backend.store.schema import (
    addresses,
    facts,
    items,
    reference_explanations,
    removed_reviews,
    reviews,
    users,
)
from rexha_backend.types import Subject

REMEMBERED = 500_000  # ids kept in memory for each table

# The statements that every ingested row passes through.
FIND_REVIEWS = """
SELECT r.id, users.id, items.id, r.title, r.text, r.rating, r.time, r.digest FROM reviews r
JOIN items ON items.key = r.item_key LEFT JOIN users ON users.key = r.user_key WHERE r.id IN ({})
"""
REVIEW_COLUMNS = ("id", "user_key", "item_key", "title", "text", "rating", "time", "digest")
REMOVED_COLUMNS = ("id", "user_id", "item_id", "time", "digest", "length")
ADD_SUBJECTS = {
    "user": ("INSERT INTO users (id, revision, floor) VALUES {} RETURNING id, key", "(?, 1, 0)"),
    "item": (
        "INSERT INTO items (id, revision, floor, title, description) VALUES {} RETURNING id, key",
        "(?, 1, 0, '', '')",
    ),
}


class Review(NamedTuple):
    id: str
    user_id: str | None
    item_id: str
    title: str
    text: str
    rating: float | None
    time: float | None
    digest: str

    @property
    def length(self) -> int:
        return len(self.title) + len(self.text)


class Subjects:
    """The keys and revisions of one table, users or items, within a transaction."""

    def __init__(self, conn: Connection, kind: Subject, outbox: Outbox) -> None:
        self.conn, self.kind, self.outbox = conn, kind, outbox
        self.table = table = users if kind == "user" else items
        self.last_old_key: int = conn.scalar(select(func.max(table.c.key))) or 0
        self._keys: dict[str, int] = {}
        self._raised: set[int] = set()

    def keys(self, ids: Iterable[str]) -> dict[str, int]:
        """A mapping that holds the keys of `ids`. Unknown ids are added to the table, in order."""
        if len(self._keys) > REMEMBERED:
            self._keys = {}
        known = self._keys
        if missing := [id_ for id_ in dict.fromkeys(ids) if id_ not in known]:
            find = f"SELECT id, key FROM {self.table.name} WHERE id IN ({{}})"
            known.update(run_for_each(self.conn, find, "?", missing))
            added = dict(
                run_for_each(self.conn, *ADD_SUBJECTS[self.kind], [i for i in missing if i not in known])
            )
            self.outbox.add(self.kind, added.values())
            known.update(added)
        return known

    def touch(self, keys: Iterable[int | None]) -> None:
        """Raise revisions. Nobody else has seen a row that this transaction added or raised already."""
        if len(self._raised) > REMEMBERED:
            self._raised.clear()
        table = self.table
        pending = {key for key in keys if key is not None and key <= self.last_old_key} - self._raised
        self._raised |= pending
        self.outbox.add(self.kind, pending)
        for batch in batched(pending):
            self.conn.execute(
                update(table).where(table.c.key.in_(batch)).values(revision=table.c.revision + 1)
            )
            if table is items:  # a variant's reviews count towards its parent
                self.touch(parent_keys(self.conn, batch))

    def set(self, column: str, values: dict[str, str]) -> list[int]:
        """Set one column by id, and return the keys of the rows that it changed."""
        table, keys = self.table, self.keys(values)
        wanted = {keys[id_]: value for id_, value in values.items()}
        stored = self.conn.execute(select(table.c.key, table.c[column]).where(table.c.key.in_(wanted)))
        changed = [key for key, value in stored.all() if value != wanted[key]]
        if changed:
            change = update(table).where(table.c.key == bindparam("at")).values({column: bindparam("to")})
            self.conn.execute(change, [{"at": key, "to": wanted[key]} for key in changed])
            self.touch(changed)
        return changed


class Writer:
    """Each method takes one batch of a few thousand rows. Writing the same rows again changes nothing."""

    def __init__(self, conn: Connection) -> None:
        self.conn, self.outbox = conn, Outbox(conn)
        self.users, self.items = Subjects(conn, "user", self.outbox), Subjects(conn, "item", self.outbox)
        self.num_reviews_written = 0

    def put_reviews(self, batch: Sequence[Review], guests: Container[str] = ()) -> list[int]:
        """Add or edit reviews. Returns the positions of those refused because another review has their id.

        An edit that names no author keeps the one that it has, unless that id, in lower case, is a guest's.
        """
        stored = self._stored([review.id for review in batch])
        latest: dict[str, Review] = {}
        refused = []
        for position, review in enumerate(batch):
            twin = latest.get(review.id)
            earlier = twin or stored.get(review.id)
            # Strangers' reviews that share an id in one file are likelier two reviews than an edit.
            strangers = twin and not review.user_id and twin.digest != review.digest
            if strangers or (earlier and not _same_review(earlier, review)):
                refused.append(position)
            elif earlier and earlier.user_id and not review.user_id and earlier.user_id.lower() not in guests:
                latest[review.id] = review._replace(user_id=earlier.user_id)
            else:
                latest[review.id] = review
        changed = [review for id_, review in latest.items() if stored.get(id_) != review]
        self.num_reviews_written += len(changed)
        if replaced := [stored[review.id] for review in changed if review.id in stored]:
            self._touch(replaced)
            # Words that an edit replaces are as gone as a deleted review's.
            reworded = [r for r in replaced if r.digest != latest[r.id].digest]
            disowned = [r for r in replaced if r.user_id != latest[r.id].user_id]
            self._fence(self.users, [r.user_id for r in reworded + disowned])
            self._fence(self.items, [r.item_id for r in reworded])
        rows = [
            (r.id, user, item, *r[3:]) for r, user, item in zip(changed, *self._touch(changed), strict=True)
        ]
        insert_tuples(self.conn, reviews, REVIEW_COLUMNS, [row for row in rows if row[0] not in stored])
        upsert(
            self.conn, reviews, (dict(zip(REVIEW_COLUMNS, r, strict=True)) for r in rows if r[0] in stored)
        )
        return refused

    def already_stored(self, batch: Sequence[Review]) -> set[Review]:
        """Those of these reviews that are stored, perhaps as another edit."""
        stored = self._stored([review.id for review in batch])
        return {r for r in batch if r.id in stored and _same_review(stored[r.id], r)}

    def remove_reviews(self, ids: list[str]) -> int:
        """Delete those of these reviews that are stored, and count them."""
        gone = self._stored(ids)
        self._touch(gone.values())
        self._fence(self.users, [review.user_id for review in gone.values()])
        self._fence(self.items, [review.item_id for review in gone.values()])
        deleted = self.conn.scalars(delete(reviews).where(reviews.c.id.in_(gone)).returning(reviews.c.key))
        self.outbox.add("review", deleted.all())
        recorded = select(*removed_reviews.c[REMOVED_COLUMNS]).where(removed_reviews.c.id.in_(gone))
        known = set(map(tuple, self.conn.execute(recorded)))
        remains = [row for row in map(attrgetter(*REMOVED_COLUMNS), gone.values()) if row not in known]
        insert_tuples(self.conn, removed_reviews, REMOVED_COLUMNS, remains)
        return len(gone)

    def touch_reviews(self, ids: Iterable[str]) -> None:
        """Have the items and authors of those of these reviews that are stored built again."""
        for batch in batched(ids):
            self._touch(self._stored(batch).values())

    def put_addresses(self, pairs: Collection[tuple[str, str]]) -> None:
        """Link user ids with the hashes of their e-mail addresses."""
        keys = self.users.keys(user_id for user_id, _ in pairs)
        rows = [(keys[user_id], address) for user_id, address in pairs]
        insert_tuples(self.conn, addresses, ("user_key", "address"), rows, "ON CONFLICT DO NOTHING")

    def _fence(self, subjects: Subjects, ids: Sequence[str | None]) -> None:
        keys = subjects.keys(filter(None, ids))
        self.outbox.fence(subjects.kind, [keys[id_] for id_ in ids if id_])

    def _stored(self, ids: list[str]) -> dict[str, Review]:
        return {row[0]: Review(*row) for row in run_for_each(self.conn, FIND_REVIEWS, "?", ids)}

    def _touch(self, changed: Collection[Review]) -> tuple[list[int | None], list[int]]:
        """Returns each review's user key and item key."""
        user_ids, item_ids = [r.user_id for r in changed], [r.item_id for r in changed]
        known_users, known_items = self.users.keys(filter(None, user_ids)), self.items.keys(item_ids)
        user_keys = [known_users[id_] if id_ else None for id_ in user_ids]
        item_keys = [known_items[id_] for id_ in item_ids]
        self.users.touch(user_keys)
        self.items.touch(item_keys)
        return user_keys, item_keys

    def describe_items(self, column: str, values: dict[str, str]) -> None:
        """Set titles or descriptions, which the profiles of the items' reviewers read as well."""
        self._touch_reviewers(self.items.set(column, values))

    def name_untitled_items(self, titles: dict[str, str]) -> None:
        """Set titles that come with reviews, over which a catalogue's take precedence."""
        untitled = self.conn.scalars(select(items.c.id).where(items.c.id.in_(titles), items.c.title == ""))
        self.describe_items("title", {id_: titles[id_] for id_ in untitled.all()})

    def change_facts(self, item_keys: list[int]) -> None:
        """A shopper's explanations may cite the facts of anything that they have rated."""
        for batch in batched(item_keys):
            self.items.touch(batch)
            self._touch_reviewers(batch)

    def delete_fact(self, item_id: str, relation: str, value: str) -> bool:
        """An empty value means all of the relation's values. False if there was none."""
        key = self.conn.scalar(select(items.c.key).where(items.c.id == item_id))
        matching = delete(facts).where(facts.c.item_key == key, facts.c.relation == relation)
        if value:
            matching = matching.where(facts.c.value == value)
        if key is None or not self.conn.execute(matching).rowcount:
            return False
        self.change_facts([key])
        return True

    def _touch_reviewers(self, item_keys: list[int]) -> None:
        if old := [key for key in item_keys if key <= self.items.last_old_key]:
            reviewers = select(reviews.c.user_key).where(reviews.c.item_key.in_(members(old))).distinct()
            self.users.touch(self.conn.scalars(reviewers).all())

    def set_parents(self, parents: dict[str, str]) -> None:
        """Make items variants of others. A parent's parent is followed, so families stay one level deep."""
        keys = self.items.keys([*parents, *parents.values()])
        involved = [keys[id_] for id_ in {*parents, *parents.values()}]
        stored = dict(self.conn.execute(select(items.c.key, FAMILY).where(items.c.key.in_(involved))).all())
        links = stored | {keys[child]: keys[parent] for child, parent in parents.items()}
        roots = {key: _root(key, links) for key in stored}
        moved = [key for key, root in roots.items() if root != stored[key]]
        if not moved:
            return
        self.items.touch([*moved, *(roots[key] for key in moved)])  # reaches the parents being left, too
        self._touch_reviewers(moved)
        self.items.touch(self.conn.scalars(select(items.c.key).where(items.c.parent_key.in_(moved))).all())
        self.outbox.fence("item", moved)
        own = [{"at": key, "to": None if roots[key] == key else roots[key]} for key in moved]
        relink = update(items).values(parent_key=bindparam("to"))
        self.conn.execute(relink.where(items.c.key == bindparam("at")), own)
        if former_roots := [{"at": key, "to": roots[key]} for key in moved if stored[key] == key]:
            self.conn.execute(relink.where(items.c.parent_key == bindparam("at")), former_roots)

    def put_references(self, texts: dict[tuple[str, str], str]) -> None:
        """Store reference explanations by user id and item id."""
        user_keys = self.users.keys(user for user, _ in texts)
        item_keys = self.items.keys(item for _, item in texts)
        wanted = {(user_keys[user], item_keys[item]): text for (user, item), text in texts.items()}
        table = reference_explanations
        for pairs in batched(wanted, 500):  # PostgreSQL parses a list of pairs recursively
            query = select(table).where(tuple_(table.c.user_key, table.c.item_key).in_(pairs))
            stored = {(user, item): text for user, item, text in self.conn.execute(query)}
            changed = [pair for pair in pairs if stored.get(pair) != wanted[pair]]
            upsert(
                self.conn, table, ({"user_key": u, "item_key": i, "text": wanted[u, i]} for u, i in changed)
            )
            self.users.touch(user for user, _ in changed)
            self.items.touch(item for _, item in changed)


def _same_review(old: Review, new: Review) -> bool:
    """An edit keeps its item, and its author unless one of the two is anonymous."""
    return old.item_id == new.item_id and (old.user_id == new.user_id or None in (old.user_id, new.user_id))


def _root(key: int, links: dict[int, int]) -> int:
    """Follow links to an item that is its own parent. A loop's oldest item stands as its root."""
    path: dict[int, int] = {}
    while key not in path:
        path[key] = len(path)
        key = links.get(key, key)
    root = min(list(path)[path[key] :])
    links.update(dict.fromkeys(path, root))
    return root

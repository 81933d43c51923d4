"""Erasure, first half: one transaction after which the content cannot be served. `purge` is the second."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, delete, func, insert, select, true

from rexha_backend.building.refresh import shared_version
from rexha_backend.building.subjects import TABLES, load_owners
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.highlights.workings import Workings
from rexha_backend.settings import Settings
from rexha_backend.store import schema
from rexha_backend.store.database import batched, stored_user_id, upsert
from rexha_backend.store.erasure_file import keep_erasures, lines
from rexha_backend.store.families import in_families
from rexha_backend.store.outbox import FRESH, drop_cached
from rexha_backend.store.removal import Removal, parent_id, stored_reviews, with_variants
from rexha_backend.store.schema import (
    addresses,
    audit_log,
    erasures,
    items,
    nodes,
    outbox,
    profiles,
    removed_reviews,
    reviews,
    users,
    vectors,
    workings,
)
from rexha_backend.store.tombstones import DISTINCTIVE_CHARS, last_erasure
from rexha_backend.types import Subject
from rexha_backend.versions import list_versions
from rexha_backend.workspace import Workspace, private_file
from rexha_backend.writes import check_ids

Erasable = Literal["user", "item", "review"]

MOST_NAMED = 10  # accounts in one message


class Receipt(BaseModel):
    """Names nobody, so it can be kept for good."""

    id: int
    kind: Erasable
    job: int
    erased_at: float = Field(description="Seconds since 1970. Nothing erased has been served since.")
    complete: bool = Field(False, description="The purge has removed it from the workspace's files too.")
    removed: dict[str, int] = Field(description="Rows, by table, that went before the purge.")
    trained_weights: list[str] = Field(description="Weights trained before the erasure.")
    retrain: str
    notes: list[str]


def erase(workspace: Workspace, kind: Erasable, id_: str) -> Receipt:
    """Erase a user, an item or a review, and queue the purge. Repeating it returns the same receipt."""
    if kind not in ("user", "item", "review"):
        raise InvalidInput("Erase a user, an item or a review.")
    check_ids(id_ := id_.strip())
    shared_version(workspace)
    with workspace.store.write() as conn:
        removal = Removal(conn)
        mark = removal.tombstones.mark
        name = stored_user_id(conn, id_) if kind == "user" else id_
        subject, barred = mark(kind, name), _remove(removal, kind, name, by_address=name != id_)
        before = removal.tombstones.find([subject, *barred])
        if not (removal.counts.total() or removal.marks):
            earlier = conn.scalar(select(func.max(erasures.c.key)).where(erasures.c.subject == subject))
            if earlier or subject in before:  # an account may have gone with its address
                return _load(conn, earlier or before[subject].erasure_key)
            if not removal.tombstones.find([mark("deleted", kind, name)]):
                raise NotFound(f"There is no {kind} with that id, so nothing was erased.")
        scrub(removal, workspace.settings)
        number = last_erasure(conn) + 1
        upsert(conn, schema.tombstones, ({"mark": m, "erasure_key": number} for m in removal.marks))
        for own, newest in barred.items():
            if own in before:
                newest = max(filter(None, (newest, before[own].time)), default=None)
            upsert(conn, schema.tombstones, [{"mark": own, "erasure_key": number, "time": newest}])
        weights, retrain = _weights(workspace)
        issued = Receipt(
            id=number,
            kind=kind,
            job=removal.writer.outbox.job,
            erased_at=time.time(),
            removed=+removal.counts,
            trained_weights=weights,
            retrain=retrain,
            notes=_notes(workspace.settings),
        )
        conn.execute(insert(erasures).values(key=number, subject=subject, receipt=issued.model_dump()))
        keep_erasures(conn, workspace.erasures_file)
    return issued


def receipt(workspace: Workspace, receipt_id: int) -> Receipt:
    with workspace.store.read() as conn:
        if not 0 < receipt_id <= last_erasure(conn):
            raise NotFound(f"There is no receipt {receipt_id}.")
        return _load(conn, receipt_id)


def export_erasures(workspace: Workspace, file: Path) -> None:
    """Write a new file with every erasure so far, as `restore` takes it."""
    if not workspace.exists:
        raise NotReady(f"There is no workspace at {workspace.path}.")
    if (file := file.expanduser()).exists():
        raise InvalidInput(f"{file} already exists. Name a new file.")
    with workspace.store.read() as conn:
        private_file(file).write_bytes(b"".join(lines(conn)))


def _load(conn: Connection, receipt_id: int) -> Receipt:
    row = conn.execute(select(erasures).where(erasures.c.key == receipt_id)).one()
    return Receipt(**row.receipt | {"complete": row.purged is not None})


def _remove(removal: Removal, kind: Erasable, id_: str, by_address: bool) -> dict[str, float | None]:
    """Returns the marks of the ids to bar, each user's with the time of their newest review."""
    mark = removal.tombstones.mark
    if kind == "user":
        names = [id_, *_account(removal.conn, id_)] if by_address else [id_]
        removal.rows(audit_log, audit_log.c.user_id.in_(names))
        return {mark(kind, name): removal.erase_user(name) for name in names}
    if kind == "item":
        removal.rows(audit_log, audit_log.c.item_id.in_(removal.erase_item(id_)))
        return {mark(kind, id_): None}
    removal.reviews(stored_reviews(removal.conn, reviews.c.id == id_))
    gone = removal.forget(removed_reviews.c.id == id_)
    for review in gone:
        removal.references_from([review, *_erase_copies(removal, review)])
    return {} if gone else {mark(kind, id_): None}  # a known review's id is barred on its own item alone


def _account(conn: Connection, address: str) -> Sequence[str]:
    """The account that has this hashed address, if any. Several may be different people."""
    query = select(users.c.id).join(addresses).where(addresses.c.address == address).order_by(users.c.key)
    accounts = conn.scalars(query).all()
    if len(accounts) > 1:
        named = ", ".join(map(repr, accounts[:MOST_NAMED])) + (", ..." if accounts[MOST_NAMED:] else "")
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
    family = with_variants(conn, parent_id(conn, review.item_id) or review.item_id)
    if not distinctive:  # on the same item, it may be about another purchase
        family.discard(review.item_id)
    stored = items.c.id.in_(family) & (users.c.id == review.user_id) & (reviews.c.digest == review.digest)
    removal.reviews(stored_reviews(conn, stored))
    removed = removed_reviews.c
    return removal.forget(
        removed.item_id.in_(family) & (removed.user_id == review.user_id) & (removed.digest == review.digest)
    )


def scrub(removal: Removal, settings: Settings) -> None:
    """Drop whatever could still serve a removed review, and queue the purge.

    This takes in subjects that lost a review earlier and still await their rebuild: that one may have
    been by the same person.
    """
    conn = removal.conn
    if settings.verify:
        drop_cached(conn, true())
    else:  # an unchecked text can repeat a review of any item
        removal.rows(schema.cached_explanations)
    for kind, table in TABLES.items():
        pending = select(outbox.c.subject_key).where(outbox.c.kind == kind)
        built = select(profiles.c.revision).where(
            profiles.c.kind == kind, profiles.c.subject_key == table.c.key
        )
        outdated = table.c.floor > func.coalesce(built.scalar_subquery(), 0)
        keys = conn.scalars(select(table.c.key).where(table.c.key.in_(pending), outdated)).all()
        for batch in batched(keys, 100):
            for derived in (profiles, vectors):
                removal.rows(derived, derived.c.kind == kind, derived.c.subject_key.in_(batch))
            owned = {
                owner.key: {row.key for row in owner.reviews} for owner in load_owners(conn, kind, batch)
            }
            removal.counts["nodes"] += _drop_paths(conn, kind, owned)
            removal.counts["statements"] += _drop_statements(conn, kind, owned)
            if kind == "item" and not settings.verify:  # and its audit rows cite no evidence
                family = select(items.c.id).where(in_families(batch))
                removal.rows(audit_log, audit_log.c.item_id.in_(family))
    removal.writer.outbox.add("purge", [0], FRESH)


def _drop_statements(conn: Connection, kind: Subject, owned: dict[int, set[int]]) -> int:
    """Delete the statements whose prompt held a review that their item no longer has."""
    dropped = 0
    query = select(workings).where(workings.c.kind == kind, workings.c.subject_key.in_(owned))
    for row in conn.execute(query).all():
        before = Workings.model_validate_json(row.content)
        after = before.within(owned[row.subject_key])
        dropped += len(before.statements) - len(after.statements)
        upsert(conn, workings, [row._asdict() | {"content": after.model_dump_json()}])
    return dropped


def _drop_paths(conn: Connection, kind: Subject, owned: dict[int, set[int]]) -> int:
    """Delete the nodes above any review that their subject no longer has. The others are reused."""
    query = select(*nodes.primary_key, nodes.c.sources).where(
        nodes.c.kind == kind, nodes.c.subject_key.in_(owned)
    )
    tainted = [
        row._asdict() for row in conn.execute(query) if not owned[row.subject_key].issuperset(row.sources)
    ]
    if tainted:
        conn.execute(delete(nodes).where(*(c == bindparam(c.name) for c in nodes.primary_key)), tainted)
    return len(tainted)


def _weights(workspace: Workspace) -> tuple[list[str], str]:
    weights, commands = [], {}
    for version in list_versions(workspace):
        parts = {
            "graph embeddings": not version.graph_supplied,
            "projector": version.projector_file,
            "language model": version.tuned_llm,
            "encoder": version.tuned_encoder,
            "KnowRec": version.tuned_knowrec,
        }
        if trained := [name for name, present in parts.items() if present]:
            weights.append(f"Version {version.id}: {', '.join(trained)}")
        if version.tuned_encoder:
            commands["encoder"] = "`rexha train retriever`"
        if version.tuned_knowrec:
            commands["knowrec"] = "`rexha train knowrec`"
        if version.trained:
            commands["rest"] = "`rexha train`"
    if not weights:
        return [], ""
    commands.setdefault("rest", "`rexha build --retrain-graph`")
    return (
        weights,
        f"Run {' and '.join(commands.values())}, then `rexha versions --delete ID` for each of these.",
    )


def _notes(settings: Settings) -> list[str]:
    notes = ["Backups, your own files and explanations that callers already hold are not changed."]
    if settings.database_url:
        notes.append(
            "A database server keeps deleted rows in its own files until it vacuums and recycles its log."
        )
    if settings.milvus_uri:
        notes.append("A Milvus server keeps deleted vectors in its own files until it compacts them.")
    if settings.summariser == "endpoint":
        notes.append("The summariser's endpoint was sent the reviews' sentences.")
    return notes

"""Erasure, first half: one transaction after which the content cannot be served. `purge` is the second."""

import time
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, delete, func, insert, select, true

from rexha_backend.building.subjects import TABLES, load_owners
from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.live.refresh import shared_version
from rexha_backend.live.removal import Removal, stored_reviews
from rexha_backend.live.writes import check_ids
from rexha_backend.settings import Settings
from rexha_backend.store import schema
from rexha_backend.store.database import batched, stored_user_id, upsert
from rexha_backend.store.outbox import FRESH, drop_cached
from rexha_backend.store.schema import (
    FAMILY,
    audit_log,
    erasures,
    in_families,
    items,
    nodes,
    outbox,
    profiles,
    reviews,
    vectors,
)
from rexha_backend.store.tombstones import DISTINCTIVE_CHARS, last_erasure
from rexha_backend.store.writer import Review
from rexha_backend.types import Subject
from rexha_backend.versions import list_versions
from rexha_backend.workspace import Workspace

Erasable = Literal["user", "item", "review"]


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
        subject, newest = mark(kind, name), _remove(removal, kind, name)
        if not removal.counts.total():
            if earlier := conn.scalar(select(func.max(erasures.c.key)).where(erasures.c.subject == subject)):
                return _load(conn, earlier)
            if not removal.tombstones.find([mark("deleted", kind, name)]):
                raise NotFound(f"There is no {kind} with that id, so nothing was erased.")
        scrub(removal, workspace.settings)
        number = last_erasure(conn) + 1
        if before := removal.tombstones.find([subject]).get(subject):
            newest = max(filter(None, (newest, before.time)), default=None)
        upsert(conn, schema.tombstones, ({"mark": m, "erasure_key": number} for m in removal.marks))
        if kind != "review" or not removal.marks:  # a stored review's id is barred on its own item alone
            upsert(conn, schema.tombstones, [{"mark": subject, "erasure_key": number, "time": newest}])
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
    return issued


def receipt(workspace: Workspace, receipt_id: int) -> Receipt:
    with workspace.store.read() as conn:
        if not 0 < receipt_id <= last_erasure(conn):
            raise NotFound(f"There is no receipt {receipt_id}.")
        return _load(conn, receipt_id)


def _load(conn: Connection, receipt_id: int) -> Receipt:
    row = conn.execute(select(erasures).where(erasures.c.key == receipt_id)).one()
    return Receipt(**row.receipt | {"complete": row.purged is not None})


def _remove(removal: Removal, kind: Erasable, id_: str) -> float | None:
    """Returns the time of a user's newest review."""
    if kind == "user":
        removal.rows(audit_log, audit_log.c.user_id == id_)
        return max((review.time for review in removal.user(id_) if review.time is not None), default=None)
    if kind == "item":
        removal.rows(audit_log, audit_log.c.item_id.in_({id_, *removal.item(id_)}))
    else:
        removal.reviews(gone := _with_copies(removal.conn, id_))
        removal.references_from(gone)
    return None


def _with_copies(conn: Connection, review_id: str) -> list[Review]:
    """Shops repeat one review on each of an item's variants."""
    query = select(reviews, FAMILY.label("family")).join_from(reviews, items).where(reviews.c.id == review_id)
    review = conn.execute(query).first()
    if review is None or len(review.title) + len(review.text) < DISTINCTIVE_CHARS:
        return stored_reviews(conn, reviews.c.id == review_id)
    family = in_families([review.family])
    return stored_reviews(
        conn, family & (reviews.c.user_key == review.user_key) & (reviews.c.digest == review.digest)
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
            removal.counts["nodes"] += _drop_paths(conn, kind, batch)
            if kind == "item" and not settings.verify:  # and its audit rows cite no evidence
                family = select(items.c.id).where(in_families(batch))
                removal.rows(audit_log, audit_log.c.item_id.in_(family))
    removal.writer.outbox.add("purge", [0], FRESH)


def _drop_paths(conn: Connection, kind: Subject, keys: list[int]) -> int:
    """Delete the nodes above any review that their subject no longer has. The others are reused."""
    owned = {owner.key: {row.key for row in owner.reviews} for owner in load_owners(conn, kind, keys)}
    query = select(*nodes.primary_key, nodes.c.sources).where(
        nodes.c.kind == kind, nodes.c.subject_key.in_(keys)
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

"""Erasure, first half: one transaction after which the content cannot be served. `purge` is the second."""

import time
from pathlib import Path

from pydantic import BaseModel, Field

from rexha_backend.building.refresh import shared_version
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.highlights.workings import Workings
from rexha_backend.settings import Settings
from rexha_backend.store import Connection, erasures
from rexha_backend.store.database import batched, stored_user_id
from rexha_backend.store.derived import drop_paths, put_workings, stored_workings
from rexha_backend.store.erasure_file import keep_erasures, lines
from rexha_backend.store.erasures import Erasable
from rexha_backend.store.outbox import FRESH
from rexha_backend.store.owners import KINDS, load_owners
from rexha_backend.store.removal import Removal
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.versions import list_versions
from rexha_backend.workspace import Workspace, private_file
from rexha_backend.writes import check_ids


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
    id_ = id_.strip()
    check_ids(id_)
    shared_version(workspace)
    with workspace.store.write() as conn:
        removal = Removal(conn)
        name = stored_user_id(conn, id_) if kind == "user" else id_
        subject = removal.tombstones.mark(kind, name)
        barred = erasures.remove_for_good(removal, kind, name, by_address=name != id_)
        if not (removal.counts.total() or removal.marks):
            if earlier := erasures.earlier_erasure(removal, subject):
                return Receipt(**erasures.stored_receipt(conn, earlier))
            raise NotFound(f"There is no {kind} with that id, so nothing was erased.")
        scrub(removal, workspace.settings.verify)
        number = last_erasure(conn) + 1
        erasures.put_tombstones(removal, number, barred)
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
        erasures.put_receipt(conn, number, subject, issued.model_dump())
        keep_erasures(conn, workspace.erasures_file)
    return issued


def receipt(workspace: Workspace, receipt_id: int) -> Receipt:
    with workspace.store.read() as conn:
        if not 0 < receipt_id <= last_erasure(conn):
            raise NotFound(f"There is no receipt {receipt_id}.")
        return Receipt(**erasures.stored_receipt(conn, receipt_id))


def export_erasures(workspace: Workspace, file: Path) -> None:
    """Write a new file with every erasure so far, as `restore` takes it."""
    if not workspace.exists:
        raise NotReady(f"There is no workspace at {workspace.path}.")
    if (file := file.expanduser()).exists():
        raise InvalidInput(f"{file} already exists. Name a new file.")
    with workspace.store.read() as conn:
        private_file(file).write_bytes(b"".join(lines(conn)))


def scrub(removal: Removal, verified: bool) -> None:
    """Drop whatever could still serve a removed review, and queue the purge.

    This takes in subjects that lost a review earlier and still await their rebuild: that one may have
    been by the same person.
    """
    conn = removal.conn
    erasures.drop_cached_quotes(removal, verified)
    for kind in KINDS:
        for batch in batched(erasures.outdated_keys(conn, kind), 100):
            erasures.drop_profiles(removal, kind, batch)
            owned = {
                owner.key: {row.key for row in owner.reviews} for owner in load_owners(conn, kind, batch)
            }
            removal.counts["nodes"] += drop_paths(conn, kind, owned)
            if kind == "item":
                removal.counts["statements"] += _drop_statements(conn, owned)
                if not verified:  # an unchecked text's audit row cites no evidence
                    erasures.drop_audit_rows(removal, batch)
    removal.writer.outbox.add("purge", [0], FRESH)


def _drop_statements(conn: Connection, owned: dict[int, set[int]]) -> int:
    """Delete the statements whose prompt held a review that their item no longer has."""
    dropped = 0
    for key, content in stored_workings(conn, owned).items():
        before = Workings.model_validate_json(content)
        after = before.within(owned[key])
        dropped += len(before.statements) - len(after.statements)
        put_workings(conn, {key: after.model_dump_json()})
    return dropped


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

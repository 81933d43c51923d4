"""A backup is a folder: the store as a SQLite file, whichever database it came from, and the versions."""

import shutil
from collections.abc import Iterable
from contextlib import closing
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel
from sqlalchemy import Connection, Table, delete, func, select

from rexha_backend.building import build
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.live import queue
from rexha_backend.live.erasure import scrub
from rexha_backend.live.locks import instead_of
from rexha_backend.live.removal import Removal, stored_reviews
from rexha_backend.live.runner import finish
from rexha_backend.store import schema
from rexha_backend.store.database import (
    Store,
    batched,
    count_totals,
    get_meta,
    read_unchanged,
    set_meta,
    stream_rows,
    upsert,
)
from rexha_backend.store.outbox import last_job
from rexha_backend.store.schema import (
    erasures,
    items,
    outbox,
    removed_items,
    removed_reviews,
    reviews,
    tombstones,
    users,
)
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.versions import activate, current_version, list_versions, versions_folder
from rexha_backend.workspace import Workspace

STORE_FILE = "backup.sqlite"
MANIFEST = "backup.json"

LEFT_OUT = {schema.cached_explanations, schema.indexed}
# Going back must not revive a revoked key, lift a block, or rewrite the record of what was shown.
NEVER_ROLLED_BACK = {schema.api_keys, schema.blocks, schema.audit_log}
META_NEVER_ROLLED_BACK = ("blocks_revision", "triton_secret")
TABLES = schema.metadata.sorted_tables


class Backup(BaseModel):
    reviews: int
    users: int
    items: int
    model_version: str | None


class Restored(Backup):
    erased_again: dict[str, int]


def _copy(source: Connection, target: Connection, table: Table, skip: Iterable[object] = ()) -> None:
    skipped, first = set(skip), table.columns[0].name
    upsert(target, table, (row for row in stream_rows(source, table) if row[first] not in skipped))


def backup(workspace: Workspace, folder: Path) -> Backup:
    """Copy one moment of the workspace, holding up neither readers nor writers."""
    if not workspace.exists:
        raise NotReady(f"There is no workspace at {workspace.path}.")
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(workspace.path):
        raise InvalidInput("Put the backup outside the workspace.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} already exists. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        (staging := Path(scratch) / "backup").mkdir(mode=0o700)
        active = current_version(workspace)
        for version in list_versions(workspace):
            shutil.copytree(
                version.path, staging / "versions" / version.id, ignore=shutil.ignore_patterns(".*")
            )
        with (
            closing(Store(staging / STORE_FILE)) as copy,
            copy.write() as target,
            workspace.store.read() as source,
        ):
            for table in TABLES:
                if table not in LEFT_OUT:
                    _copy(source, target, table)
            made = Backup(**count_totals(target), model_version=active.id if active else None)
        (staging / MANIFEST).write_text(made.model_dump_json(indent=2))
        staging.replace(folder)
    return made


def restore(workspace: Workspace, folder: Path, replace: bool = False) -> Restored:
    """Fill an empty workspace, or with `replace` take this one back. What it has erased stays erased."""
    folder = folder.expanduser()
    if not ((folder / MANIFEST).is_file() and (folder / STORE_FILE).is_file()):
        raise InvalidInput(f"{folder} is not a folder that `rexha backup` wrote.")
    with read_unchanged(folder / STORE_FILE) as source:
        version_id = Backup.model_validate_json((folder / MANIFEST).read_text()).model_version
        with workspace.store.write() as conn, instead_of(workspace, "build"):
            same = _check_target(source, conn, replace)
            _copy_versions(folder / "versions", versions_folder(workspace))
            _replace_rows(source, conn, same)
            removal = _erase_again(source, conn)
            scrub(removal, workspace.settings)
    if version_id:
        activate(workspace, version_id)
    finish(workspace, removal.writer.outbox.job)
    if version_id:
        build(workspace, version_id=version_id)
    again = {name: removal.counts[name] for name in ("reviews", "users", "items")}
    return Restored(**workspace.store.totals(), model_version=version_id, erased_again=again)


def _check_target(source: Connection, conn: Connection, replace: bool) -> bool:
    """Whether the backup was made of this very store."""
    same = get_meta(source, "secret") == get_meta(conn, "secret")
    used = any(count_totals(conn).values()) or last_erasure(conn)
    if used and not same:
        raise InvalidInput("That is a backup of another workspace. Restore it into an empty one.")
    if used and not replace:
        raise InvalidInput("Restoring discards all writes since the backup. Add --replace to go ahead.")
    if conn.scalar(select(outbox.c.kind).where(queue.running()).limit(1)):
        raise NotReady("A worker is in the middle of a task. Stop the servers and workers first.")
    return same


def _copy_versions(source: Path, target: Path) -> None:
    for version in source.glob("*"):
        if not (target / version.name).exists():
            staging = target / ".staging" / version.name
            shutil.copytree(version, staging, dirs_exist_ok=True)
            staging.rename(target / version.name)


def _replace_rows(source: Connection, conn: Connection, same: bool) -> None:
    kept = {name: get_meta(conn, name) for name in META_NEVER_ROLLED_BACK if same}
    job, merged = max(last_job(source), last_job(conn)), (erasures, tombstones)
    replaced = [
        table for table in TABLES if table not in merged and not (same and table in NEVER_ROLLED_BACK)
    ]
    for table in reversed(replaced):
        conn.execute(delete(table))
    for table in replaced:
        _copy(source, conn, table)
        if conn.dialect.name == "postgresql" and "key" in table.c:  # SQLite advances its own
            sequence = func.pg_get_serial_sequence(table.name, "key")
            highest = func.greatest(func.max(table.c.key), func.nextval(sequence))
            conn.execute(select(func.setval(sequence, highest)))
    for table in merged:
        _copy(source, conn, table, skip=conn.scalars(select(table.c[0])))
    conn.execute(outbox.update().values(lease=None, leased_until=0.0))
    for name, value in (kept | {"last_job": job}).items():
        if value is not None:
            set_meta(conn, name, value)


def _erase_again(source: Connection, conn: Connection) -> Removal:
    """Apply the tombstones that the backup does not have."""
    removal = Removal(conn)
    erased = select(tombstones.c.mark, tombstones.c.erasure_key).where(tombstones.c.erasure_key.is_not(None))
    newer = {mark for mark, _ in set(conn.execute(erased)) - set(source.execute(erased))}
    if not newer:
        return removal
    for kind, table, erase in (
        ("user", users, removal.erase_user),
        ("item", items, removal.erase_item),
        ("item", removed_items, removal.erase_item),
    ):
        for id_ in source.scalars(select(table.c.id)):
            if removal.tombstones.mark(kind, id_) in newer:
                erase(id_)
    for keys in batched(source.scalars(select(reviews.c.key))):
        batch = stored_reviews(conn, reviews.c.key.in_(keys))
        removal.reviews(list(compress(batch, removal.tombstones.reviews(batch))))
    for rows in batched(conn.execute(select(removed_reviews)).all()):
        keys = [row.key for row in compress(rows, removal.tombstones.reviews(rows))]
        removal.references_from(removal.forget(removed_reviews.c.key.in_(keys)))
    return removal

"""A backup is a folder: the store as a SQLite file, whichever database it came from, and the versions."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field

from rexha_backend.building import build
from rexha_backend.edits.overviews import fill_overviews
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.jobs.runner import finish
from rexha_backend.locks import instead_of
from rexha_backend.privacy.erasure import scrub
from rexha_backend.store import Connection, queue
from rexha_backend.store.backups import copy_rows, erase_again, replace_rows
from rexha_backend.store.database import (
    Store,
    count_totals,
    get_meta,
    read_unchanged,
)
from rexha_backend.store.erasure_file import adopt_erasures, keep_erasures, read_erasures
from rexha_backend.store.identity import SALT, identity, identity_of
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.versions import activate, current_version, list_versions, versions_folder
from rexha_backend.workspace import Workspace

STORE_FILE = "backup.sqlite"
MANIFEST = "backup.json"


class Backup(BaseModel):
    reviews: int
    users: int
    items: int
    model_version: str | None
    identity: str | None = Field(None, description="The workspace's. Backups of release 0.2.0 have none.")


class Restored(Backup):
    erased_again: dict[str, int]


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
            _copy_version(version.path, staging / "versions" / version.id)
        with (
            closing(Store(staging / STORE_FILE)) as copy,
            copy.write() as target,
            workspace.store.read() as source,
        ):
            copy_rows(source, target)
            version_id = active.id if active else None
            made = Backup(**count_totals(target), model_version=version_id, identity=identity_of(source))
        (staging / MANIFEST).write_text(made.model_dump_json(indent=2))
        staging.replace(folder)
    return made


def restore(
    workspace: Workspace,
    folder: Path,
    replace: bool = False,
    erasures: Path | None = None,
    no_erasures: bool = False,
) -> Restored:
    """Fill an empty workspace, or with `replace` take this one back. What was erased stays erased.

    Only the workspace that made the backup knows what it erased later. Any other needs its file of
    `erasures`, or `no_erasures` to go on without.
    """
    folder = folder.expanduser()
    if not ((folder / MANIFEST).is_file() and (folder / STORE_FILE).is_file()):
        raise InvalidInput(f"{folder} is not a folder that `rexha backup` wrote.")
    made = Backup.model_validate_json((folder / MANIFEST).read_text())
    version_id = made.model_version
    with read_unchanged(folder / STORE_FILE) as source:
        later = read_erasures(erasures, source) if erasures else []
        with workspace.store.write() as conn, instead_of(workspace, "build"):
            same = _check_target(source, conn, replace)
            if not (erasures or no_erasures or (same and _made_here(made, conn))):
                raise InvalidInput(
                    "This workspace cannot know what was erased after the backup, and would bring it back. "
                    "Add --erasures FILE, which is erasures.jsonl in the original workspace unless "
                    "`erasures_file` named another. If nothing was erased since, add --no-erasures."
                )
            _copy_versions(folder / "versions", versions_folder(workspace))
            replace_rows(source, conn, same)
            adopt_erasures(conn, later)
            removal = erase_again(source, conn)
            scrub(removal, workspace.settings.verify)
            keep_erasures(conn, workspace.erasures_file)
    if version_id:
        activate(workspace, version_id)
    finish(workspace, removal.writer.outbox.job)
    if version_id:
        build(workspace, version_id=version_id)
    fill_overviews(workspace.store)
    again = {name: removal.counts[name] for name in ("reviews", "users", "items")}
    store = workspace.store
    return Restored(**store.totals(), model_version=version_id, identity=identity(store), erased_again=again)


def _made_here(made: Backup, conn: Connection) -> bool:
    """Of a store with the backup's secret: whether it is the original, and not a copy."""
    return made.identity == identity_of(conn) if made.identity else get_meta(conn, SALT) is None


def _check_target(source: Connection, conn: Connection, replace: bool) -> bool:
    """Whether the backup was made of this store, or of one that shares its origin."""
    same = get_meta(source, "secret") == get_meta(conn, "secret")
    used = any(count_totals(conn).values()) or last_erasure(conn)
    if used and not same:
        raise InvalidInput("That is a backup of another workspace. Restore it into an empty one.")
    if used and not replace:
        raise InvalidInput("Restoring discards all writes since the backup. Add --replace to go ahead.")
    if queue.count_entries(conn).running:
        raise NotReady("A worker is in the middle of a task. Stop the servers and workers first.")
    return same


def _copy_version(source: Path, target: Path) -> None:
    """Without its modes: the source may be read-only, and the copy must not be."""
    for file in source.rglob("*"):
        if file.is_file() and not file.name.startswith("."):
            (copy := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _copy_versions(source: Path, target: Path) -> None:
    for version in source.glob("*"):
        if not (target / version.name).exists():
            staging = target / ".staging" / version.name
            _copy_version(version, staging)
            staging.rename(target / version.name)

"""Erasure, second half: leave no trace in any file. One purge serves all the erasures before it."""

import shutil
from contextlib import ExitStack
from typing import get_args

import numpy as np

from rexha_backend.building.refresh import Refresher, shared_version
from rexha_backend.graph import Embeddings, load_interactions
from rexha_backend.locks import Postponed, instead_of
from rexha_backend.retrieval.index import Index
from rexha_backend.store import Connection
from rexha_backend.store.audit_log import purge_audit_log
from rexha_backend.store.derived import sweep
from rexha_backend.store.erasures import note_purged
from rexha_backend.store.indexed import filled_collections
from rexha_backend.store.owners import all_keys
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.versions import list_versions, versions_folder
from rexha_backend.workspace import Activity, Workspace

# Each keeps a snapshot in a folder of its name, under a lock.
COPIES: tuple[Activity, ...] = ("training", "evaluation")


def purge(refresher: Refresher) -> None:
    workspace, store = refresher.workspace, refresher.workspace.store
    # A run in progress holds the old data, and is about to publish a version made from it.
    with ExitStack() as locks:
        for activity in get_args(Activity):
            locks.enter_context(instead_of(workspace, activity))
        with store.read() as conn:
            covered = last_erasure(conn)
        for folder in (*(workspace.path / name for name in COPIES), versions_folder(workspace) / ".staging"):
            if folder.exists():
                shutil.rmtree(folder)
        sweep(store)
        purge_audit_log(store)
        refresher.common_topics()
        prune_graphs(workspace)
        _purge_index(refresher)
    if not store.rewrite_file():
        raise Postponed("Waiting for a long read of the store, such as a backup, to finish.", 10)
    with store.write() as conn:
        note_purged(conn, covered)


def strays(conn: Connection, embeddings: Embeddings) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the users, and of the items, that have a vector but are not in the store."""
    user_keys = np.fromiter(all_keys(conn, "user"), np.int64)
    item_keys = np.fromiter(all_keys(conn, "item"), np.int64)
    return np.setdiff1d(embeddings.users.keys, user_keys), np.setdiff1d(embeddings.items.keys, item_keys)


def prune_graphs(workspace: Workspace) -> None:
    """In every version, drop the vectors of those who are gone, and fold their neighbours in afresh."""
    with workspace.store.read() as conn:
        interactions = load_interactions(conn)
        for version in list_versions(workspace):
            embeddings = Embeddings.load(version.graph_file)
            embeddings.without(*strays(conn, embeddings)).fold_in(interactions).save(version.graph_file)
            for leftover in version.path.glob(f".{version.graph_file.name}.*"):  # of a save that was killed
                leftover.unlink()


def _purge_index(refresher: Refresher) -> None:
    workspace, active = refresher.workspace, shared_version(refresher.workspace)
    with workspace.store.read() as conn:
        filled = filled_collections(conn)
    # Switching to another version fills its collection again.
    for collection in filled | {version.collection for version in list_versions(workspace)}:
        if not active or collection != active.collection:
            Index(workspace, collection, 0, refresher.milvus).drop()
    if active:
        index = refresher.index(active)
        if refresher.milvus.is_lite:
            index.rebuild(active.encoder_key)
        else:
            index.sync(active.encoder_key)

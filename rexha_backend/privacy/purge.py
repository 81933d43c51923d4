"""Erasure, second half: leave no trace in any file. One purge serves all the erasures before it."""

import shutil
import time
from contextlib import ExitStack
from typing import get_args

import numpy as np
from sqlalchemy import Connection, delete, select, update

from rexha_backend.building.refresh import Refresher, shared_version
from rexha_backend.building.subjects import sweep
from rexha_backend.graph import Embeddings, load_interactions
from rexha_backend.locks import Postponed, instead_of
from rexha_backend.retrieval.index import Index
from rexha_backend.store.database import Store, reporting_outages
from rexha_backend.store.schema import audit_log, erasures, indexed, items, reviews, users
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.versions import list_versions, versions_folder
from rexha_backend.workspace import Activity, Workspace

COPIES: tuple[Activity, ...] = (
    "training",
    "evaluation",
)  # each keeps a snapshot in a folder of its name, under a lock
AUDIT_PAGE = 1000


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
        _purge_audit_log(store)
        prune_graphs(workspace)
        _purge_index(refresher)
    _rewrite_file(store)
    with store.write() as conn:
        pending = erasures.c.purged.is_(None) & (erasures.c.key <= covered)
        conn.execute(update(erasures).where(pending).values(purged=time.time()))


def _purge_audit_log(store: Store) -> None:
    """Delete the rows that cite a review which no longer exists."""
    after = 0
    while True:
        with store.read() as conn:
            page = select(audit_log.c.key, audit_log.c.evidence).where(audit_log.c.key > after)
            rows = conn.execute(page.order_by(audit_log.c.key).limit(AUDIT_PAGE)).all()
            cited = {id_ for row in rows for id_ in row.evidence if not id_.startswith("fact-")}
            gone = cited - set(conn.scalars(select(reviews.c.id).where(reviews.c.id.in_(cited))))
        if not rows:
            return
        if keys := [row.key for row in rows if not gone.isdisjoint(row.evidence)]:
            with store.write() as conn:
                conn.execute(delete(audit_log).where(audit_log.c.key.in_(keys)))
        after = rows[-1].key


def strays(conn: Connection, embeddings: Embeddings) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the users, and of the items, that have a vector but are not in the store."""
    user_keys, item_keys = (np.fromiter(conn.scalars(select(t.c.key)), np.int64) for t in (users, items))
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
        filled = set(conn.scalars(select(indexed.c.collection).distinct()))
    # Switching to another version fills its collection again.
    for collection in filled | {version.collection for version in list_versions(workspace)}:
        if not active or collection != active.collection:
            Index(workspace, collection, 0, refresher.milvus).drop()
    if active:
        index = refresher.index(active)
        (index.rebuild if refresher.milvus.is_lite else index.sync)(active.encoder_key)


def _rewrite_file(store: Store) -> None:
    """SQLite zeroes the rows that it deletes, but not the copies that moving them between pages left."""
    if store.engine.dialect.name != "sqlite":
        return
    with reporting_outages(), store.engine.connect() as conn:
        conn.exec_driver_sql("VACUUM")
        # Waiting for a reader holds up every writer, so it is better to come back later.
        conn.detach()
        conn.exec_driver_sql("PRAGMA busy_timeout=5000")
        if conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise Postponed("Waiting for a long read of the store, such as a backup, to finish.", 10)

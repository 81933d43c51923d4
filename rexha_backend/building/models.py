"""Which model version a build ends on, and keeping that version's graph current."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from rexha_backend.errors import InvalidInput
from rexha_backend.graph import Embeddings, Interactions, train_graph
from rexha_backend.graph.supplied import read_embeddings
from rexha_backend.hub import model_folder
from rexha_backend.retrieval.index import Index
from rexha_backend.settings import ModelSettings
from rexha_backend.store import outbox
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.vectors import delete_encoder
from rexha_backend.versions import (
    GRAPH_FILE,
    ModelVersion,
    current_version,
    find_version,
    list_versions,
    new_version,
)
from rexha_backend.workspace import Workspace

PROJECTOR_DROPPED = "The projector was trained on other embeddings and is left out. Run `rexha train`."
RETRAIN_SHARE = 0.1  # of the interactions; smaller changes are folded in


def changed_settings(settings: ModelSettings, version: ModelVersion) -> tuple[dict[str, Any], list[str]]:
    """The settings that a new version should adopt, and notes on those that would discard training."""
    changes, notes = {}, []
    for name, pinned in version.differences(settings).items():
        if version.tuned_encoder if name == "encoder" else version.trained:
            notes.append(
                f"The `{name}` setting is not in effect: version {version.id} was trained with {pinned}. "
                "Run `rexha train` again, or switch to an untrained version with `rexha versions`."
            )
        else:
            changes[name] = getattr(settings, name)
    if "llm" in changes:
        model_folder(changes["llm"])  # a misspelt name must not replace a version that works
    return changes, notes


def fold_graph(version: ModelVersion, interactions: Interactions) -> bool:
    """Whether any user or item was folded in."""
    embeddings = Embeddings.load(version.graph_file)
    folded = embeddings.fold_in(interactions)
    if folded is not embeddings:
        folded.save(version.graph_file)
    return folded is not embeddings


def needs_training(version: ModelVersion | None, interactions: Interactions) -> bool:
    if version is None:
        return True
    drift = abs(len(interactions) - version.graph_edges)
    pinned = version.projector_file or version.graph_supplied
    return not pinned and drift > RETRAIN_SHARE * version.graph_edges


def next_version(
    workspace: Workspace,
    base: ModelVersion | None,
    changes: dict[str, Any],
    interactions: Interactions | None,
) -> ModelVersion:
    """Publish a version, with a graph trained on any `interactions`, unless an interrupted build did."""
    if interactions is not None:
        changes = changes | {"graph_edges": len(interactions), "reserved": []}  # it sees every pair
    with workspace.store.read() as conn:
        request = {"base": base.id if base else None, "changes": changes, "job": outbox.last_job(conn)}
        last = get_meta(conn, "last_version", {})
    published = {version.id: version for version in list_versions(workspace)}
    if last.get("request") == request and last["id"] in published:
        return published[last["id"]]
    with new_version(workspace, base, **changes) as staging:
        if interactions is not None:
            settings = workspace.settings
            train_graph(interactions, settings.seed, threads=settings.threads).save(staging / GRAPH_FILE)
        with workspace.store.write() as conn:
            set_meta(conn, "last_version", {"request": request, "id": staging.name})
    return find_version(workspace, staging.name)


def supplied_version(
    workspace: Workspace, base: ModelVersion | None, changes: dict[str, Any], file: Path, notes: list[str]
) -> ModelVersion:
    """Publish a version whose graph embeddings are the user's own."""
    embeddings, skipped = read_embeddings(workspace.store, file)
    if skipped:
        notes.append(f"Skipped {skipped:,} embeddings of users and items that are not in the store.")
    if base and base.projector_file:
        notes.append(PROJECTOR_DROPPED)
    with new_version(workspace, base, **changes, graph_supplied=True) as staging:
        embeddings.save(staging / GRAPH_FILE)
    return find_version(workspace, staging.name)


@contextmanager
def only_builder(workspace: Workspace) -> Iterator[None]:
    lock = workspace.lock("build")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("Waiting for another build of this workspace to finish.", file=sys.stderr)
        lock.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        lock.release()


def delete_version(workspace: Workspace, version_id: str) -> None:
    """Also removes its collection and vectors, unless another version uses them."""
    with only_builder(workspace):
        version = find_version(workspace, version_id)
        others = [other for other in list_versions(workspace) if other != version]
        if version == current_version(workspace):
            raise InvalidInput(f"Version {version.id} is active. Switch to another first.")
        if heirs := [o.id for o in others if version.id in (o.tuned_llm, o.tuned_encoder, o.tuned_knowrec)]:
            raise InvalidInput(f"Version {version.id} holds a model that {', '.join(heirs)} also use.")
        if all(other.collection != version.collection for other in others):
            with Index(workspace, version.collection, dimensions=0) as index:
                index.drop()
        if all(other.encoder_key != version.encoder_key for other in others):
            with workspace.store.write() as conn:
                delete_encoder(conn, version.encoder_key)
        shutil.rmtree(version.path)

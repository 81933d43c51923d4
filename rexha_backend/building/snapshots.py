"""A copy of a workspace that has never seen certain pairs, for training and evaluation."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from rexha_backend.building.holdout import Pair
from rexha_backend.building.pipeline import build
from rexha_backend.digest import digest
from rexha_backend.errors import InvalidInput
from rexha_backend.store.snapshots import copy_without, fingerprint
from rexha_backend.versions import (
    GRAPH_FILE,
    PROJECTOR_FILE,
    ModelVersion,
    active_version,
    current_version,
    new_version,
)
from rexha_backend.workspace import Workspace

MARKER = "snapshot-of"


def snapshot(
    workspace: Workspace, held_out: Iterable[Pair], folder: Path, *, keep_model: bool = False
) -> Workspace:
    """A built workspace in `folder`, with the same keys, less the pairs' reviews, references and edges.

    The same user's reviews of the item's variants go too, as do copies of any of these texts. The snapshot
    trains its own graph, unless `keep_model` asks for the active version's graph, projector and LLM, which
    have not seen the pairs only if they were trained without them. Embeddings that the user
    supplied are kept as they are.
    Calling it again with the same data and pairs resumes; with others, it starts afresh.
    """
    version, pairs = active_version(workspace), sorted({(int(user), int(item)) for user, item in held_out})
    settings = {
        "workspace": Path(folder),
        "database_url": None,
        "milvus_uri": None,
        "encoder": version.encoder,
        "approved_only": False,  # edits are not copied
    }
    if keep_model:
        settings |= {"llm": version.llm, "prompt": version.prompt}
        settings["summariser_llm"] = workspace.settings.summariser_llm or workspace.settings.llm
    copy = Workspace(workspace.settings.model_copy(update=settings))
    marker = copy.path / MARKER
    if copy.path.exists() and any(copy.path.iterdir()) and not marker.exists():
        raise InvalidInput(f"{copy.path} is not empty, and is not a snapshot.")
    with workspace.store.read() as source:
        identity = digest(str(workspace.path), version.id, keep_model, pairs, fingerprint(source))
        if not marker.exists() or marker.read_text() != identity:
            shutil.rmtree(copy.path, ignore_errors=True)
            copy.path.mkdir(mode=0o700, parents=True)
            marker.touch()
            with copy.store.write() as target:
                copy_without(source, target, pairs, version.encoder_key, version.encoder)
            marker.write_text(identity)
    inherits = keep_model or version.graph_supplied
    build(copy, version_id=_inherit(copy, version, keep_model) if inherits else None)
    return copy


def _inherit(copy: Workspace, version: ModelVersion, keep_model: bool) -> str:
    if existing := current_version(copy):
        return existing.id
    graph = {"graph_edges": version.graph_edges, "graph_supplied": version.graph_supplied}
    with new_version(
        copy,
        None,
        trained=keep_model and version.trained,
        common_ids=version.common_ids,
        opening=version.opening,
        prompt_recipe=version.prompt_recipe,
        **graph,
    ) as staging:
        shutil.copy(version.graph_file, staging / GRAPH_FILE)
        if keep_model and version.projector_file:
            shutil.copy(version.projector_file, staging / PROJECTOR_FILE)
    return staging.name

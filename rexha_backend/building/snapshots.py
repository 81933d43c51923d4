"""A copy of a workspace that has never seen certain pairs, for training and evaluation."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from rexha_backend.building.holdout import Pair
from rexha_backend.building.pipeline import build
from rexha_backend.digest import digest
from rexha_backend.errors import InvalidInput
from rexha_backend.store import schema
from rexha_backend.store.database import batched, stream_rows, upsert
from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import items, reference_explanations, reviews, users, vectors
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
DISTINCTIVE_WORDS = 4  # a shorter text, such as "Works great", is a copy only on the same item or user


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
    }
    if keep_model:
        settings |= {"llm": version.llm, "prompt": version.prompt}
        settings["summariser_llm"] = workspace.settings.summariser_llm or workspace.settings.llm
    copy = Workspace(workspace.settings.model_copy(update=settings))
    marker = copy.path / MARKER
    if copy.path.exists() and any(copy.path.iterdir()) and not marker.exists():
        raise InvalidInput(f"{copy.path} is not empty, and is not a snapshot.")
    with workspace.store.read() as source:
        states = [
            tuple(source.execute(select(func.count(), func.max(t.c.key), func.sum(t.c.revision))).one())
            for t in (users, items)
        ]
        references = source.scalar(select(func.sum(func.length(reference_explanations.c.text))))
        identity = digest(str(workspace.path), version.id, keep_model, pairs, str([states, references]))
        if not marker.exists() or marker.read_text() != identity:
            shutil.rmtree(copy.path, ignore_errors=True)
            copy.path.mkdir(mode=0o700, parents=True)
            marker.touch()
            with copy.store.write() as target:
                _copy(source, target, _Exclusions(source, pairs), version)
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
        prompt_recipe=version.prompt_recipe,
        **graph,
    ) as staging:
        shutil.copy(version.graph_file, staging / GRAPH_FILE)
        if keep_model and version.projector_file:
            shutil.copy(version.projector_file, staging / PROJECTOR_FILE)
    return staging.name


class _Exclusions:
    """Recognises the held-out reviews and references, and their copies."""

    def __init__(self, conn: Connection, pairs: list[Pair]) -> None:
        self.family: dict[int, int] = {row[0]: row[1] for row in conn.execute(select(items.c.key, FAMILY))}
        self._pairs = {(user, self.family[item]) for user, item in pairs if item in self.family}
        self._marks: set[tuple[object, ...]] = set()
        for keys in batched({user for user, _ in pairs}):
            for table in (reviews, reference_explanations):
                for row in conn.execute(select(table).where(table.c.user_key.in_(keys))).mappings():
                    if self._is_pair(dict(row)):
                        self._marks.update(self._marks_of(dict(row)))

    def __contains__(self, row: dict[str, Any]) -> bool:
        return self._is_pair(row) or not self._marks.isdisjoint(self._marks_of(row))

    def _is_pair(self, row: dict[str, Any]) -> bool:
        return (row["user_key"], self.family[row["item_key"]]) in self._pairs

    def _marks_of(self, row: dict[str, Any]) -> list[tuple[object, ...]]:
        words = re.findall(r"\w+", (row["text"] or row.get("title", "")).casefold())
        text = " ".join(words)
        if len(words) >= DISTINCTIVE_WORDS:
            return [(text,)]
        marks = [(text, "item", self.family[row["item_key"]]), (text, "user", row["user_key"])]
        return [mark for mark in marks if text and mark[2] is not None]


def _copy(source: Connection, target: Connection, excluded: _Exclusions, version: ModelVersion) -> None:
    """Derived rows come too. Raising the revisions of the subjects that lost a row has `build` redo those."""
    for table in (schema.meta, users, items, schema.facts, schema.nodes, schema.workings, schema.profiles):
        upsert(target, table, stream_rows(source, table))
    dropped, touched_users, touched_items = set(), set(), set()

    def kept(table: Table) -> Iterator[dict[str, Any]]:
        for row in stream_rows(source, table):
            if row in excluded:
                dropped.add(row.get("key"))
                touched_users.add(row["user_key"])
                touched_items.add(excluded.family[row["item_key"]])
            else:
                yield row

    for table in (reviews, reference_explanations):
        upsert(target, table, kept(table))
    readings = stream_rows(source, schema.readings)
    upsert(target, schema.readings, (row for row in readings if row["review_key"] not in dropped))
    embedded = stream_rows(source, vectors, vectors.c.encoder == version.encoder_key)
    upsert(target, vectors, (row | {"encoder": version.encoder} for row in embedded))
    for table, touched in ((users, touched_users), (items, touched_items)):
        for keys in batched(touched):
            target.execute(table.update().where(table.c.key.in_(keys)).values(revision=table.c.revision + 1))

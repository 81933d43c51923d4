"""Finding derived data that disagrees with what users supplied, and making it again."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from pydantic import BaseModel
from safetensors import SafetensorError
from sqlalchemy import Connection, delete, func, select

from rexha_backend.building import build, models
from rexha_backend.building.estimate import StandIn
from rexha_backend.building.pipeline import protect_summaries
from rexha_backend.building.profiler import Built, Profiler
from rexha_backend.building.refresh import shared_version
from rexha_backend.building.subjects import CHUNK_REVIEWS, TABLES, chunks, load_owners, orphans, stale_keys
from rexha_backend.errors import NotReady, Unavailable
from rexha_backend.graph import Embeddings, load_interactions
from rexha_backend.jobs import status
from rexha_backend.jobs.runner import Runner
from rexha_backend.locks import instead_of
from rexha_backend.privacy.purge import prune_graphs, strays
from rexha_backend.progress import progress
from rexha_backend.store.database import batched
from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import (
    indexed,
    items,
    nodes,
    outbox,
    profiles,
    readings,
    reviews,
    vectors,
    workings,
)
from rexha_backend.store.writer import Writer
from rexha_backend.types import Subject
from rexha_backend.versions import ModelVersion
from rexha_backend.workspace import Workspace


class Finding(BaseModel):
    check: str
    problem: str
    repaired: bool = False


def examine(workspace: Workspace, repair: bool = True) -> list[Finding]:
    """Safe beside a server. Findings are marked repaired only once a second look has passed."""
    if not workspace.exists:
        raise NotReady(f"There is no workspace at {workspace.path}.")
    if damage := _check_store(workspace):
        return [damage]
    with Runner(workspace) as runner:
        first = Examination(runner)
        if not (repair and first.findings):
            return first.findings
        first.repair()
        left = Examination(runner).findings
    checks = {finding.check for finding in left}
    return [f.model_copy(update={"repaired": True}) for f in first.findings if f.check not in checks] + left


def _check_store(workspace: Workspace) -> Finding | None:
    with workspace.store.read() as conn:
        if conn.dialect.name == "sqlite" and conn.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
            return Finding(check="store", problem="The store's file is damaged. Restore a backup.")
    return None


class Examination:
    def __init__(self, runner: Runner) -> None:
        self._runner, self.workspace, self._store = runner, runner.workspace, runner.workspace.store
        self.findings: list[Finding] = []
        self._wrong: dict[Subject, list[int]] = {"item": [], "user": []}
        self._graph_lost = False
        backlog = status.backlog(self.workspace)
        self._note("queue", backlog.parked, "tasks are parked")
        self._note("erasure", backlog.purges, "erasures have not been purged")
        self._version = shared_version(self.workspace)
        if self._version:
            self._check_profiles(self._version)
            self._check_orphans()
            self._check_index(self._version)
            self._check_graph(self._version)

    def _note(self, check: str, count: int, problem: str) -> None:
        if count:
            self.findings.append(
                Finding(check=check, problem=f"{problem[0].upper()}{problem[1:]}: {count:,}.")
            )

    def _check_profiles(self, version: ModelVersion) -> None:
        """Compare each profile with a dry run's, in which a stand-in answers for any LLM."""
        protect_summaries(self.workspace)
        dimensions = self._runner.refresher.embedder(version).encoder.dimensions
        with closing(Profiler(self.workspace, version.prompt, StandIn())) as profiler:
            for kind, table in TABLES.items():
                queued = select(outbox.c.subject_key).where(outbox.c.kind == kind)
                built = select(profiles.c.subject_key).where(profiles.c.kind == kind).order_by("subject_key")
                with self._store.read() as conn:
                    stale = set(stale_keys(conn, kind, profiler.recipe(conn, kind), version.encoder_key))
                    self._note("profiles", len(stale - set(conn.scalars(queued))), f"{table.name} to build")
                    keys = [key for key in conn.scalars(built) if key not in stale]
                with progress(f"Checking {table.name}", len(keys), kind) as bar:
                    for chunk in chunks(self._store, kind, keys, CHUNK_REVIEWS):
                        with self._store.read() as conn:
                            expected = profiler.profile(kind, load_owners(conn, kind, chunk), write=False)
                            self._wrong[kind] += _differing(conn, kind, expected, version, dimensions)
                        bar.update(len(chunk))
                self._note("profiles", len(self._wrong[kind]), f"{table.name} with a wrong profile or vector")

    def _check_orphans(self) -> None:
        count = 0
        with self._store.read() as conn:
            for table, kind, orphaned in orphans():
                queued = table.c.subject_key.in_(select(outbox.c.subject_key).where(outbox.c.kind == kind))
                count += conn.scalar(select(func.count()).select_from(table).where(orphaned, ~queued)) or 0
        self._note("orphans", count, "rows derived from something that is gone")

    def _check_index(self, version: ModelVersion) -> None:
        milvus, held = self._runner.refresher.milvus, 0
        with self._store.read() as conn:
            if conn.scalar(
                select(outbox.c.kind).where(outbox.c.kind != "graph", outbox.c.attempts < 2).limit(1)
            ):
                return  # the counts differ while writes are being applied
            ours = vectors.c.encoder == version.encoder_key, vectors.c.kind == "review"
            wanted = conn.scalar(select(func.count()).where(*ours)) or 0
            sent = conn.scalar(select(func.count()).where(indexed.c.collection == version.collection)) or 0
        try:
            if milvus.call("has_collection", version.collection):
                counting = {"output_fields": ["count(*)"], "consistency_level": "Strong"}
                held = milvus.call("query", version.collection, "", **counting)[0]["count(*)"]
        except Unavailable as error:
            self.findings.append(Finding(check="index", problem=str(error)))
        else:
            self._note(
                "index", max(abs(wanted - held), abs(wanted - sent)), "vectors missing or astray in Milvus"
            )

    def _check_graph(self, version: ModelVersion) -> None:
        try:
            embeddings = Embeddings.load(version.graph_file)
        except (OSError, SafetensorError):
            self._graph_lost = True
            problem = "The graph's file cannot be read. A new graph needs a new projector: see `rexha train`."
            self.findings.append(Finding(check="graph", problem=problem))
            return
        with self._store.read() as conn:
            self._note(
                "graph", sum(map(len, strays(conn, embeddings))), "embeddings of deleted users or items"
            )

    def repair(self) -> None:
        with self._store.write() as conn:
            writer = Writer(conn)
            kinds: tuple[Subject, ...] = ("item", "user")
            for kind, subjects in zip(kinds, (writer.items, writer.users), strict=True):
                subjects.touch(self._wrong[kind])
                for keys in batched(self._wrong[kind]):
                    for table in (vectors, nodes, workings):
                        conn.execute(delete(table).where(table.c.kind == kind, table.c.subject_key.in_(keys)))
                    owner = FAMILY if kind == "item" else reviews.c.user_key
                    read = select(reviews.c.key).join(items).where(owner.in_(keys))
                    conn.execute(delete(readings).where(readings.c.review_key.in_(read)))
        if version := self._version:
            with instead_of(self.workspace, "build"):
                if self._graph_lost:
                    with self._store.read() as conn:
                        interactions = load_interactions(conn)
                    lost, version = version, models.next_version(self.workspace, version, {}, interactions)
                    if lost.projector_file:  # it means nothing without its graph
                        lost.projector_file.unlink()
                    shutil.copy(version.graph_file, lost.graph_file)
                prune_graphs(self.workspace)
            build(self.workspace, version_id=version.id)
        self._runner.finish()


def _differing(
    conn: Connection, kind: Subject, expected: list[Built], version: ModelVersion, dimensions: int
) -> Iterator[int]:
    keys = [built.owner.key for built in expected]
    query = select(profiles).where(profiles.c.kind == kind, profiles.c.subject_key.in_(keys))
    stored = {row.subject_key: row for row in conn.execute(query)}
    sizes: Counter[tuple[str, int]] = Counter()
    lengths = select(vectors.c.subject_key, func.length(vectors.c.data)).where(
        vectors.c.encoder == version.encoder_key
    )
    for of, among in ((kind, keys), ("review", [key for built in expected for key in built.summaries])):
        for batch in batched(among):
            for key, size in conn.execute(
                lengths.where(vectors.c.kind == of, vectors.c.subject_key.in_(batch))
            ):
                sizes[of, key] = size // (2 * dimensions)  # float16
    for built in expected:
        row = stored.get(built.owner.key)
        if row is None or row.revision != built.owner.revision:
            continue  # written to since the check began
        if (
            (row.text, row.tally) != (built.text, built.tally.model_dump_json())
            or sizes[kind, built.owner.key] != 1 + len(built.tally.statements())
            or any(sizes["review", key] != 1 for key in built.summaries)
        ):
            yield built.owner.key

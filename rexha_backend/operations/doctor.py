"""Finding derived data that disagrees with what users supplied, and making it again."""

import shutil
from collections.abc import Iterator
from contextlib import closing

from pydantic import BaseModel
from safetensors import SafetensorError

from rexha_backend.building import build, models
from rexha_backend.building.estimate import StandIn
from rexha_backend.building.pipeline import protect_summaries
from rexha_backend.building.profiler import Built, Profiler
from rexha_backend.building.refresh import shared_version
from rexha_backend.errors import NotReady, Unavailable
from rexha_backend.graph import Embeddings, load_interactions
from rexha_backend.jobs import status
from rexha_backend.jobs.runner import Runner
from rexha_backend.locks import instead_of
from rexha_backend.privacy.purge import prune_graphs, strays
from rexha_backend.progress import progress
from rexha_backend.store import Connection, queue
from rexha_backend.store.database import batched
from rexha_backend.store.derived import count_orphans, forget_inputs, stored_profiles
from rexha_backend.store.indexed import count_sent
from rexha_backend.store.owners import CHUNK_REVIEWS, KINDS, built_keys, chunks, load_owners, stale_keys
from rexha_backend.store.vectors import count_review_vectors, count_vectors_of
from rexha_backend.store.writer import Writer
from rexha_backend.types import Subject
from rexha_backend.versions import ModelVersion
from rexha_backend.words import capitalised
from rexha_backend.workspace import Workspace


class Finding(BaseModel):
    check: str
    problem: str
    repaired: bool = False


def examine(workspace: Workspace, repair: bool = True) -> list[Finding]:
    """Safe beside a server. Findings are marked repaired only once a second look has passed."""
    if not workspace.exists:
        raise NotReady(f"There is no workspace at {workspace.path}.")
    if workspace.store.is_damaged():
        return [Finding(check="store", problem="The store's file is damaged. Restore a backup.")]
    with Runner(workspace) as runner:
        first = Examination(runner)
        if not (repair and first.findings):
            return first.findings
        first.repair()
        left = Examination(runner).findings
    checks = {finding.check for finding in left}
    return [f.model_copy(update={"repaired": True}) for f in first.findings if f.check not in checks] + left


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
            self.findings.append(Finding(check=check, problem=f"{capitalised(problem)}: {count:,}."))

    def _check_profiles(self, version: ModelVersion) -> None:
        """Compare each profile with a dry run's, in which a stand-in answers for any LLM."""
        protect_summaries(self.workspace)
        dimensions = self._runner.refresher.embedder(version).encoder.dimensions
        with closing(Profiler(self.workspace, version.prompt, StandIn())) as profiler:
            for kind in KINDS:
                with self._store.read() as conn:
                    stale = set(stale_keys(conn, kind, profiler.recipe(conn, kind), version.encoder_key))
                    self._note("profiles", len(stale - queue.queued_keys(conn, kind)), f"{kind}s to build")
                    keys = [key for key in built_keys(conn, kind) if key not in stale]
                with progress(f"Checking {kind}s", len(keys), kind) as bar:
                    for chunk in chunks(self._store, kind, keys, CHUNK_REVIEWS):
                        with self._store.read() as conn:
                            expected = profiler.profile(kind, load_owners(conn, kind, chunk), write=False)
                            self._wrong[kind] += _differing(conn, kind, expected, version, dimensions)
                        bar.update(len(chunk))
                self._note("profiles", len(self._wrong[kind]), f"{kind}s with a wrong profile or vector")

    def _check_orphans(self) -> None:
        with self._store.read() as conn:
            count = count_orphans(conn)
        self._note("orphans", count, "rows derived from something that is gone")

    def _check_index(self, version: ModelVersion) -> None:
        with self._store.read() as conn:
            if queue.is_applying_writes(conn):
                return  # the counts differ meanwhile
            wanted, sent = (
                count_review_vectors(conn, version.encoder_key),
                count_sent(conn, version.collection),
            )
        try:
            held = self._runner.refresher.index(version).count()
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
            for subjects in (writer.items, writer.users):
                wrong = self._wrong[subjects.kind]
                subjects.touch(wrong)
                for keys in batched(wrong):
                    forget_inputs(conn, subjects.kind, keys)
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
    review_keys = [key for built in expected for key in built.summaries]
    stored = stored_profiles(conn, kind, keys)
    of_profile = count_vectors_of(conn, version.encoder_key, kind, keys, dimensions)
    of_review = count_vectors_of(conn, version.encoder_key, "review", review_keys, dimensions)
    for built in expected:
        row = stored.get(built.owner.key)
        if row is None or row.revision != built.owner.revision:
            continue  # written to since the check began
        if (
            (row.text, row.tally) != (built.text, built.tally.model_dump_json())
            or of_profile.get(built.owner.key) != 1 + len(built.tally.statements())
            or any(of_review.get(key) != 1 for key in built.summaries)
        ):
            yield built.owner.key

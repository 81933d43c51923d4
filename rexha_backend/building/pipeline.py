"""`rexha build`: bring everything derived up to date, a few thousand reviews at a time."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from rexha_backend.building import models
from rexha_backend.building.embedder import Embedder
from rexha_backend.building.estimate import StandIn, estimate_seconds, record_speed
from rexha_backend.building.profiler import Built, Profiler
from rexha_backend.building.subjects import TABLES, chunks, load_owners, stale_keys, sweep
from rexha_backend.errors import InvalidInput, NotReady, RexhaError
from rexha_backend.graph import load_interactions
from rexha_backend.knowrec import relations
from rexha_backend.profiles import norms
from rexha_backend.profiles.models import open_summariser
from rexha_backend.profiles.summariser import Usage
from rexha_backend.progress import progress
from rexha_backend.retrieval.index import Index
from rexha_backend.store import outbox
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.types import Subject
from rexha_backend.versions import activate, current_version, find_version
from rexha_backend.workspace import Workspace

CHUNK_REVIEWS = 2000


class BuildReport(BaseModel):
    """What this build did. In a dry run, what it would do, with tokens and seconds estimated."""

    dry_run: bool = False
    model_version: str | None = None
    users: int = 0
    items: int = 0
    reviews_read: int = 0
    leaves: int = Field(default=0, description="With the next two, accounts for every review of these items.")
    duplicate_reviews: int = 0
    reviews_without_summary: int = 0
    summariser: Usage = Usage()
    texts_embedded: int = 0
    index_changes: int = 0
    graph: Literal["trained", "folded", "unchanged"] = "unchanged"
    seconds: float = 0.0
    notes: list[str] = []


def build(
    workspace: Workspace,
    dry_run: bool = False,
    *,
    version_id: str | None = None,
    embeddings: Path | None = None,
    retrain_graph: bool = False,
) -> BuildReport:
    """With `version_id`, bring that version up to date and switch to it, whatever the settings say.

    `embeddings` is a table of the caller's own user and item vectors, to use in place of LightGCN's.
    `retrain_graph` trains LightGCN afresh, even if that costs the new version its projector.
    """
    if not current_version(workspace) and not (workspace.exists and workspace.store.totals()["items"]):
        raise NotReady("The workspace has no reviews or items. Run `rexha ingest` first.")
    protect_summaries(workspace)
    if dry_run:
        return _build(workspace, True, version_id, embeddings, retrain_graph)
    with models.only_builder(workspace):
        return _build(workspace, False, version_id, embeddings, retrain_graph)


def protect_summaries(workspace: Workspace) -> None:
    """Hours of an LLM's work must not be overwritten because one shell lacks a variable."""
    with workspace.store.read() as conn:
        last = get_meta(conn, "summariser", "extractive")
    if last != "extractive" and "summariser" not in workspace.settings.model_fields_set:
        raise InvalidInput(
            f"An LLM wrote these profiles. Set summariser={last} and its model to keep them, "
            "or summariser=extractive to replace them."
        )


def _build(
    workspace: Workspace, dry_run: bool, version_id: str | None, embeddings: Path | None, retrain: bool
) -> BuildReport:
    started, settings = time.monotonic(), workspace.settings
    report = BuildReport(dry_run=dry_run)
    active = current_version(workspace)
    version = find_version(workspace, version_id) if version_id else active
    changes: dict[str, Any] = {}
    if version is None:
        changes = {"llm": settings.llm, "encoder": settings.encoder, "prompt": settings.prompt}
    elif not version_id:
        changes, report.notes = models.changed_settings(workspace, version)
    if embeddings and not dry_run:
        version, changes = models.supplied_version(workspace, version, changes, embeddings, report.notes), {}
    if version and "encoder" not in changes:
        embedder = Embedder(workspace, version.encoder, version.encoder_key)
    else:
        embedder = Embedder(workspace, settings.encoder, settings.encoder)
    with workspace.store.read() as conn:
        job, interactions = outbox.last_job(conn), load_interactions(conn)
    if retrain:
        changes["graph_supplied"] = False
        if version and version.projector_file:
            report.notes.append(models.PROJECTOR_DROPPED)
    retrain |= not (version_id or embeddings) and models.needs_training(version, interactions)

    if not dry_run:
        # These come before the profiles, whose new revisions tell caches that an explanation has changed.
        sweep(workspace.store)
        _update_norms(workspace)
        if version and models.fold_graph(version, interactions):
            report.graph = "folded"
    with closing(open_summariser(settings, StandIn() if dry_run else None)) as summariser:
        profiler = Profiler(workspace, summariser, dry_run)
        if active and active.encoder_key != embedder.encoder_key and not dry_run:
            # A server needs the outgoing encoder's vectors to match the profiles until the switch.
            with suppress(RexhaError):  # that encoder may be gone, which must not prevent replacing it
                refresh_profiles(
                    workspace, profiler, Embedder(workspace, active.encoder, active.encoder_key), report
                )
        refresh_profiles(workspace, profiler, embedder, report)
    report.summariser = summariser.usage
    if retrain:
        report.graph = "trained"
    if dry_run:
        report.model_version = version.id if version else None
        report.seconds = estimate_seconds(workspace, summariser, report.reviews_read, report.notes)
        return report

    record_speed(workspace, summariser)
    if version is None or changes or retrain:
        version = models.next_version(workspace, version, changes, interactions if retrain else None)
        models.fold_graph(version, interactions)
    with Index(workspace, version.collection, embedder.encoder.dimensions) as index:
        report.index_changes = index.sync(version.encoder_key)
    if version != active:
        activate(workspace, version.id)
    with workspace.store.write() as conn:
        outbox.settle(conn, job)  # the workers need not repeat this
    report.model_version, report.seconds = version.id, round(time.monotonic() - started, 2)
    return report


def refresh_profiles(
    workspace: Workspace, profiler: Profiler, embedder: Embedder, report: BuildReport
) -> None:
    store = workspace.store
    profiler.leaves = profiler.duplicate_reviews = profiler.reviews_without_summary = 0

    def save(kind: Subject, built: list[Built]) -> None:
        embedder.save(kind, built, profiler.recipe)
        with store.write() as conn:
            set_meta(conn, "summariser", workspace.settings.summariser)

    for kind, table in TABLES.items():
        with store.read() as conn:
            keys = stale_keys(conn, kind, profiler.recipe, embedder.encoder_key)
        setattr(report, table.name, len(keys))
        # A chunk is embedded and saved while the next is read, since only the reading needs the interpreter.
        with progress(f"Profiles of {table.name}", len(keys), kind) as bar, ThreadPoolExecutor(1) as saver:
            saving: Future[None] = saver.submit(lambda: None)
            for chunk in chunks(store, kind, keys, CHUNK_REVIEWS):
                if not report.dry_run:
                    _ = embedder.encoder  # a bad encoder should fail before any LLM is paid
                with store.read() as conn:
                    owners = load_owners(conn, kind, chunk)
                built = profiler.profile(kind, owners)
                saving.result()
                if not report.dry_run:
                    saving = saver.submit(save, kind, built)
                bar.update(len(chunk))
            saving.result()
    for name in ("reviews_read", "leaves", "duplicate_reviews", "reviews_without_summary"):
        setattr(report, name, getattr(profiler, name))
    report.texts_embedded += embedder.texts_embedded


def _update_norms(workspace: Workspace) -> None:
    with workspace.store.read() as conn:
        measured = {
            norms.META: norms.measure_norms(conn).model_dump(mode="json"),
            relations.META: relations.measure_relations(conn),
        }
        changed = {name: value for name, value in measured.items() if value != get_meta(conn, name)}
    for name, value in changed.items():
        with workspace.store.write() as conn:
            set_meta(conn, name, value)

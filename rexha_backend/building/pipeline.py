"""`rexha build`: bring everything derived up to date, a few thousand reviews at a time."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rexha_backend import rating_norms
from rexha_backend.building import models
from rexha_backend.building.embedder import Embedder
from rexha_backend.building.estimate import StandIn, cost_of, estimate, record_speed
from rexha_backend.building.languages import choose_languages, fitting_encoder
from rexha_backend.building.profiler import Built, Profiler
from rexha_backend.building.report import BuildReport
from rexha_backend.errors import InvalidInput, NotReady, RexhaError
from rexha_backend.graph import load_interactions
from rexha_backend.highlights.commonness import update_commonness
from rexha_backend.progress import progress
from rexha_backend.retrieval.index import Index
from rexha_backend.store import outbox, relations
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.derived import sweep
from rexha_backend.store.owners import (
    CHUNK_REVIEWS,
    chunks,
    load_owners,
    popular_first,
    stale_keys,
    unbuilt_keys,
)
from rexha_backend.types import Subject
from rexha_backend.versions import activate, current_version, find_version
from rexha_backend.workspace import Workspace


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
        last = get_meta(conn, "summariser")
    if last in ("local", "endpoint") and "summariser" not in workspace.settings.model_fields_set:
        raise InvalidInput(
            f"An LLM wrote these profiles. Set summariser={last} and its model to keep them, "
            "or summariser=shipped to replace them."
        )


def _build(
    workspace: Workspace, dry_run: bool, version_id: str | None, embeddings: Path | None, retrain: bool
) -> BuildReport:
    started, settings = time.monotonic(), workspace.settings
    languages, notes = choose_languages(workspace, save=not dry_run)
    settings = settings.model_copy(update={"encoder": fitting_encoder(settings, languages)})
    report = BuildReport(dry_run=dry_run, multilingual=languages.multilingual, language=languages.main)
    active = current_version(workspace)
    version = find_version(workspace, version_id) if version_id else active
    changes: dict[str, Any] = {}
    if version is None:
        changes = {"llm": settings.llm, "encoder": settings.encoder, "prompt": settings.prompt}
    elif not version_id:
        changes, report.notes = models.changed_settings(settings, version)
    report.notes += notes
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

    prompt = changes.get("prompt", version.prompt if version else settings.prompt)
    if retrain:
        report.graph = "trained"
    if dry_run:
        report.model_version = version.id if version else None
        with closing(Profiler(workspace, prompt, StandIn(), languages)) as profiler:
            estimate(workspace, profiler, embedder.encoder_key, report)
        return report

    # These come before the profiles, whose new revisions tell caches that an explanation has changed.
    sweep(workspace.store)
    update_norms(workspace)
    if version and models.fold_graph(version, interactions) and not retrain:
        report.graph = "folded"
    _ = embedder.encoder  # a bad encoder should fail before any LLM is paid
    if version is None:  # the first version serves at once, from facts and quotes
        active = version = models.next_version(workspace, None, changes, interactions)
        models.fold_graph(version, interactions)
        activate(workspace, version.id)
        changes, retrain = {}, False
    with closing(Profiler(workspace, prompt)) as profiler:
        # A restore, a repair or a switch of version is no order to pay for every item's highlights.
        write = not version_id or profiler.has_trees or is_allowed_author(workspace, profiler)
        if write:
            allow_author(workspace, profiler)
        if active and active.encoder_key != embedder.encoder_key:
            # A server needs the outgoing encoder's vectors to match the profiles until the switch.
            with suppress(RexhaError):  # that encoder may be gone, which must not prevent replacing it
                outgoing = Embedder(workspace, active.encoder, active.encoder_key)
                refresh_profiles(workspace, profiler, outgoing, report, write)
        refresh_profiles(workspace, profiler, embedder, report, write)
        report.summariser, report.cost = profiler.usage, cost_of(profiler.usage, settings)
        record_speed(workspace, profiler)

    if changes or retrain:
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


def allow_author(workspace: Workspace, profiler: Profiler) -> None:
    """Record who writes this workspace's profiles. Workers call a paid endpoint only once a build has."""
    with workspace.store.write() as conn:
        set_meta(conn, "summariser", workspace.settings.summariser)
        set_meta(conn, "author", profiler.author_recipe)


def is_allowed_author(workspace: Workspace, profiler: Profiler) -> bool:
    with workspace.store.read() as conn:
        return (
            workspace.settings.summariser != "endpoint" or get_meta(conn, "author") == profiler.author_recipe
        )


def refresh_profiles(
    workspace: Workspace, profiler: Profiler, embedder: Embedder, report: BuildReport, write: bool = True
) -> None:
    store = workspace.store

    def stale(kind: Subject) -> Sequence[int]:
        with store.read() as conn:
            keys = stale_keys(conn, kind, profiler.recipe(conn, kind), embedder.encoder_key)
            return popular_first(conn, keys) if kind == "item" and keys else keys

    def run(label: str, kind: Subject, keys: Sequence[int], write: bool) -> Iterator[Built]:
        with progress(label, len(keys), kind) as bar:
            for chunk in chunks(store, kind, keys, CHUNK_REVIEWS):
                with store.read() as conn:
                    owners = load_owners(conn, kind, chunk)
                built = profiler.profile(kind, owners, write)
                embedder.save(kind, built)
                bar.update(len(chunk))
                yield from built

    # Every new item is read and can be quoted before the slower writing starts.
    with store.read() as conn:
        unbuilt = unbuilt_keys(conn, "item", stale("item"))
    items = {each.owner.key: _count(each) for each in run("Reading reviews", "item", unbuilt, write=False)}
    update_commonness(store)
    items |= {
        each.owner.key: _count(each) for each in run("Writing highlights", "item", stale("item"), write)
    }
    report.items = len(items)
    report.users = sum(1 for _ in run("Shoppers", "user", stale("user"), write=True))
    for name, count in sum(items.values(), Counter()).items():
        setattr(report, name, count)
    report.reviews_read = profiler.readings.reviews_read
    report.texts_embedded += embedder.texts_embedded


def _count(item: Built) -> Counter[str]:
    distinct = len(set(item.summaries.values()))
    return Counter(
        leaves=distinct,
        duplicate_reviews=len(item.summaries) - distinct,
        reviews_without_summary=len(item.owner.reviews) - len(item.summaries),
        highlights=len(item.tally.highlights),
        safety_reports=len(item.tally.safety_reports),
    )


def update_norms(workspace: Workspace) -> None:
    """Of the catalogue's ratings and facts. Needs the build's lock."""
    with workspace.store.read() as conn:
        measured = {
            rating_norms.META: rating_norms.measure_norms(conn).model_dump(mode="json"),
            relations.META: relations.measure_relations(conn),
        }
        changed = {name: value for name, value in measured.items() if value != get_meta(conn, name)}
    for name, value in changed.items():
        with workspace.store.write() as conn:
            set_meta(conn, name, value)

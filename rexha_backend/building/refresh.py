"""The job functions: `rexha build`'s steps, for a few subjects at a time. Each is safe to repeat."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cache, lru_cache

from rexha_backend.building import models
from rexha_backend.building.embedder import Embedder
from rexha_backend.building.languages import fitting_encoder
from rexha_backend.building.pipeline import is_allowed_author, protect_summaries, update_norms
from rexha_backend.building.profiler import Profiler
from rexha_backend.errors import NotReady
from rexha_backend.graph import load_interactions
from rexha_backend.highlights.commonness import update_commonness
from rexha_backend.locks import Postponed, instead_of
from rexha_backend.retrieval.index import Index
from rexha_backend.retrieval.milvus import Milvus
from rexha_backend.store.database import get_meta
from rexha_backend.store.derived import forget_all
from rexha_backend.store.languages import load_languages
from rexha_backend.store.outbox import BACKFILL, Outbox
from rexha_backend.store.owners import (
    CHUNK_REVIEWS,
    built_keys,
    chunks,
    load_owners,
    owned_review_keys,
    owning_keys,
    stale_keys,
)
from rexha_backend.types import Subject
from rexha_backend.versions import ModelVersion, current_version, list_versions
from rexha_backend.workspace import Workspace

FOLD_PAUSE = 9  # times the last fold's duration: folding reads every edge, so it gets a tenth of the time


def shared_version(workspace: Workspace) -> ModelVersion | None:
    """The active version, or None before the first build. Refuses a folder that is not the store's."""
    version = current_version(workspace)
    if version is None and not list_versions(workspace) and workspace.settings.database_url:
        with workspace.store.read() as conn:
            if get_meta(conn, "last_version"):
                raise NotReady(
                    f"{workspace.path} lacks this store's model versions. "
                    "Every machine must mount the same workspace folder."
                )
    return version


class Refresher:
    """Keeps the models and the connection to Milvus from one task to the next."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._store = workspace, workspace.store
        self._resources = ExitStack()
        self.milvus = self._resources.enter_context(closing(Milvus(workspace)))
        self._profilers = cache(
            lambda prompt, languages: self._resources.enter_context(
                closing(Profiler(workspace, prompt, languages=languages))
            )
        )
        self._embedders = lru_cache(maxsize=1)(lambda model, key: Embedder(workspace, model, key))
        self._next_fold = 0.0

    @property
    def profiler(self) -> Profiler:
        version = current_version(self.workspace)
        with self._store.read() as conn:
            languages = load_languages(conn)
        return self._profilers(version.prompt if version else self.workspace.settings.prompt, languages)

    def embedder(self, version: ModelVersion | None) -> Embedder:
        if version is None:
            with self._store.read() as conn:
                encoder = fitting_encoder(self.workspace.settings, load_languages(conn))
            return self._embedders(encoder, encoder)
        return self._embedders(version.encoder, version.encoder_key)

    def index(self, version: ModelVersion) -> Index:
        dimensions = self.embedder(version).encoder.dimensions
        return Index(self.workspace, version.collection, dimensions, self.milvus)

    def subjects(self, kind: Subject, keys: Sequence[int]) -> None:
        """These profiles and their vectors, and then the index."""
        protect_summaries(self.workspace)
        version = shared_version(self.workspace)
        embedder, profiler = self.embedder(version), self.profiler
        with self._store.read() as conn:
            stale = stale_keys(conn, kind, profiler.recipe(conn, kind), embedder.encoder_key, among=keys)
            living = owning_keys(conn, kind, keys)
        may_write = is_allowed_author(self.workspace, profiler)
        self._forget(kind, list(set(keys) - set(living)))

        def refresh(write: bool) -> None:
            for chunk in chunks(self._store, kind, stale, CHUNK_REVIEWS):
                with self._store.read() as conn:
                    owners = load_owners(conn, kind, chunk)
                embedder.save(kind, profiler.profile(kind, owners, write))
            if version and kind == "item":  # every review has an item, so users add nothing to the index
                with self._store.read() as conn:
                    reviewed = owned_review_keys(conn, kind, keys)
                self.index(version).sync(version.encoder_key, reviewed)

        if kind == "item" and profiler.writer and profiler.writer.is_strong:
            # Counts change, and what was erased is replaced, however slow or absent the writer is.
            refresh(write=False)
        if may_write or (kind == "user" and not profiler.has_trees):
            refresh(write=True)

    def deleted_reviews(self, keys: Sequence[int]) -> None:
        self._forget("review", keys)
        if version := shared_version(self.workspace):
            self.index(version).sync(version.encoder_key, keys)

    def _forget(self, kind: str, keys: Sequence[int]) -> None:
        if keys:
            with self._store.write() as conn:
                forget_all(conn, kind, keys)

    def graph(self) -> None:
        """All that reads the whole catalogue: vectors for new users and items, its norms and its topics."""
        started = time.monotonic()
        if started < self._next_fold:
            raise Postponed("Waiting for more changes to fold in.", self._next_fold - started)
        with instead_of(self.workspace, "build"):
            if version := shared_version(self.workspace):
                with self._store.read() as conn:
                    interactions = load_interactions(conn)
                models.fold_graph(version, interactions)
                update_norms(self.workspace)
                self.common_topics()
        self._next_fold = time.monotonic() + FOLD_PAUSE * (time.monotonic() - started)

    def common_topics(self) -> None:
        """Measure them if that is due, and queue the items to be ranked anew. Needs the build's lock."""
        if update_commonness(self._store):
            with self._store.write() as conn:
                Outbox(conn).add("item", built_keys(conn, "item"), BACKFILL)

    def close(self) -> None:
        self._resources.close()

"""Opinions from the whole corpus that resemble a pair."""

import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rexha_backend.errors import Unavailable
from rexha_backend.lookup.subjects import Subjects
from rexha_backend.retrieval.queries import choose, combine, count_candidates
from rexha_backend.store.candidates import Candidate, load_candidates, own_digests
from rexha_backend.store.vectors import unpack
from rexha_backend.versions import ModelVersion
from rexha_backend.workspace import Workspace

if TYPE_CHECKING:
    from rexha_backend.retrieval.milvus import Milvus

REST_FACTOR = 10  # after a failure, Milvus is left alone for this many times as long as the failure took

log = logging.getLogger(__name__)


class Retrieved(NamedTuple):
    review_id: str
    text: str
    score: float  # cosine similarity to the query
    vector: np.ndarray


class Search(NamedTuple):
    subjects: Subjects
    sides: list[np.ndarray]  # the vector of the user, of the item, or both


class Retriever:
    """Milvus proposes candidates. Their text and scores come from SQL, so a deleted review never appears."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._milvus: Milvus | None = None
        self._retry_at = 0.0  # 0 while Milvus is up

    def retrieve(self, version: ModelVersion, searches: Sequence[Search]) -> list[list[Retrieved]] | None:
        """The opinions for each search, or None while Milvus is down."""
        if not searches:
            return []
        proposed = self._propose(version, np.stack([combine(search.sides) for search in searches]))
        if proposed is None:
            return None
        named = [search.subjects for search in searches]
        wanted = {key for keys in proposed for key in keys}
        with self._workspace.store.read() as conn:
            rows = load_candidates(
                conn, wanted, version.encoder_key, prefer_references=version.prompt == "paper"
            )
            own = own_digests(conn, {(each.user.key, each.item.owner) for each in named if each.user})
        results = []
        for search, keys in zip(searches, proposed, strict=True):
            user, item = search.subjects.user, search.subjects.item
            barred = own[user.key, item.owner] if user else set()
            allowed = (rows[key] for key in sorted(keys) if key in rows and rows[key].digest not in barred)
            results.append(self._choose(list({row.text: row for row in allowed}.values()), search.sides))
        return results

    def _propose(self, version: ModelVersion, queries: np.ndarray) -> list[list[int]] | None:
        # pymilvus takes most of a second to import, which callers that never search are spared.
        from rexha_backend.retrieval.index import Index
        from rexha_backend.retrieval.milvus import Milvus

        started, settings = time.monotonic(), self._workspace.settings
        if started < self._retry_at:
            return None
        self._milvus = self._milvus or Milvus(self._workspace)
        index = Index(self._workspace, version.collection, queries.shape[1], self._milvus)
        try:
            found = index.search(queries, count_candidates(settings.retrieved_opinions))
        except Unavailable as error:
            if not self._retry_at:
                log.warning(
                    "Going on without retrieved opinions. `rexha build` restores the index. %s", error
                )
            self._retry_at = time.monotonic() + REST_FACTOR * (time.monotonic() - started)
            return None
        self._retry_at = 0.0
        return found

    def _choose(self, rows: list[Candidate], sides: list[np.ndarray]) -> list[Retrieved]:
        settings, query = self._workspace.settings, combine(sides)
        points = unpack((row.data for row in rows), len(query))
        chosen = choose(points, sides, settings.retrieved_opinions, settings.rerank, settings.diversity)
        return [
            Retrieved(rows[n].review_id, rows[n].text, float(points[n] @ query), points[n]) for n in chosen
        ]

    def close(self) -> None:
        if self._milvus:
            self._milvus.close()

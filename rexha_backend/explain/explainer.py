"""The three stages in one process: the Python API, and what `explain` and `batch` call.

It takes pairs through in chunks, for throughput. A server has deadlines, so `answering/flights.py` takes
each pair through by itself.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple, Self

from rexha_backend.errors import RexhaError
from rexha_backend.explain.context import ContextStage, Prepared
from rexha_backend.explain.freshness import Stamp, StoreFreshness
from rexha_backend.explain.generate import GenerateStage
from rexha_backend.explain.recommend import recommend
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.llm.contract import Ids
from rexha_backend.settings import load_settings
from rexha_backend.types import Explanation, Query
from rexha_backend.workspace import Workspace

CHUNK = 32  # pairs looked up, and later verified, together
CHUNKS_AHEAD = 2  # so that the generator has work while the other stages run


class _Chunk(NamedTuple):
    queries: list[Query]
    stamps: list[Stamp]
    prepared: list[Prepared | RexhaError]
    outputs: dict[int, Future[Ids]]  # by position, for the pairs that a model words


class Explainer:
    """Explains pairs from a built workspace. Keyword arguments override the settings."""

    def __init__(self, workspace: Workspace | str | PathLike[str] | None = None, **settings: Any) -> None:
        if not isinstance(workspace, Workspace):
            if workspace:
                settings["workspace"] = workspace
            workspace = Workspace(load_settings(**settings))
        elif settings:
            raise TypeError("A Workspace already has its settings.")
        self.workspace = workspace
        self.context = ContextStage(workspace)
        self.generator = GenerateStage(workspace)
        self.verifier = VerifyStage(workspace)
        self.freshness = StoreFreshness(workspace, self.context.catalogue, self.context.policy)
        self._lock = threading.Lock()  # the first and last stages take one caller at a time

    def explain(self, user_id: str, item_id: str, **options: Any) -> Explanation:
        """`options` are fields of `Query`."""
        return self._explain_slate(user_id, [item_id], options)[0]

    def recommend(self, user_id: str, k: int = 10, **options: Any) -> list[Explanation]:
        """The `k` unseen items that suit the shopper best, each explained."""
        query = Query.of(user_id=user_id, item_id="-", **options)
        catalogue, allows = self.context.catalogue, self.context.policy.allows
        item_ids = recommend(catalogue, query.user_id, k, query.recent_item_ids, allows, query.personalise)
        return self._explain_slate(user_id, item_ids, options)

    def explain_many(self, queries: Iterable[Query]) -> Iterator[Explanation | RexhaError]:
        """One answer for each query, in order and in constant memory. A bad pair yields its error."""
        remaining = iter(queries)
        chunks: deque[_Chunk] = deque()
        try:
            while True:
                while len(chunks) <= CHUNKS_AHEAD and (next_queries := list(islice(remaining, CHUNK))):
                    chunks.append(self._start(next_queries))
                if not chunks:
                    return
                chunk = chunks[0]
                for at, answer in enumerate(self._finish(chunk)):
                    if isinstance(answer, Explanation) and self._is_overtaken(chunk, at):
                        chunks[0] = self._start(chunk.queries[at:])
                        break
                    yield answer
                else:
                    chunks.popleft()
        finally:
            for future in (future for chunk in chunks for future in chunk.outputs.values()):
                future.cancel()

    def submit(self, prepared: Prepared, priority: int = 0) -> Future[Ids] | None:
        """The second stage. None if there is nothing to generate."""
        request, draft = prepared
        if request is None:
            return None
        return self.generator.submit(draft.model_version, replace(request, priority=priority), draft.method)

    def close(self) -> None:
        self.generator.close()
        self.verifier.close()
        self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _explain_slate(
        self, user_id: str, item_ids: Sequence[str], options: dict[str, Any]
    ) -> list[Explanation]:
        queries = [Query.of(user_id=user_id, item_id=item_id, **options) for item_id in item_ids]
        explanations = []
        for answer in self.explain_many(queries):
            if isinstance(answer, RexhaError):
                raise answer
            explanations.append(answer)
        return explanations

    def _is_overtaken(self, chunk: _Chunk, at: int) -> bool:
        return any(self.freshness.overtaken([chunk.queries[at]], [chunk.stamps[at]]))

    def _start(self, queries: list[Query]) -> _Chunk:
        with self._lock:
            stamps = self.freshness.stamps(queries)
            prepared = self.context.prepare(queries)
        outputs = {}
        for at, each in enumerate(prepared):
            if isinstance(each, Prepared):
                try:
                    if output := self.submit(each):
                        outputs[at] = output
                except RexhaError as error:
                    prepared[at] = error
        return _Chunk(queries, stamps, prepared, outputs)

    def _finish(self, chunk: _Chunk) -> list[Explanation | RexhaError]:
        drafts = {at: each.draft for at, each in enumerate(chunk.prepared) if isinstance(each, Prepared)}
        outputs = [future.result() for future in chunk.outputs.values()]
        with self._lock:
            verified = self.verifier.finish([drafts[at] for at in chunk.outputs], outputs)
        answers = [each.draft.fallback if isinstance(each, Prepared) else each for each in chunk.prepared]
        for at, answer in zip(chunk.outputs, verified, strict=True):
            answers[at] = answer
        return answers

"""The API, once, for both gRPC and HTTP."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from statistics import fmean

from rexha_backend.answering.answers import Answer, Answers
from rexha_backend.answering.cache import Cache
from rexha_backend.answering.late import ItemTexts
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.options import query_for
from rexha_backend.answering.stages import Priority, Stages
from rexha_backend.answering.statuses import public
from rexha_backend.answering.threads import to_writer
from rexha_backend.api import messages as m
from rexha_backend.api.bulk import answer_in_order
from rexha_backend.api.profiles import read_profile
from rexha_backend.errors import Overloaded, RexhaError
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.recommend import recommend
from rexha_backend.plugins import Call
from rexha_backend.plugins.blocklist import Kind, update_blocks
from rexha_backend.store.withdrawals import withdrawals
from rexha_backend.types import Explanation
from rexha_backend.workspace import Workspace

MAX_CALLS = 1000
MAX_BULK_STREAMS = 16
_BLOCK_FIELDS: dict[Kind, str] = {"word": "words", "item": "item_ids", "review": "review_ids"}

log = logging.getLogger(__name__)


class Service:
    def __init__(self, workspace: Workspace, stages: Stages, metrics: Metrics) -> None:
        self.workspace = workspace
        self.metrics = metrics
        self._context = context = ContextStage(workspace)
        self._policy, self._catalogue = context.policy, context.catalogue
        self._item_texts = ItemTexts(context)
        cache = Cache(workspace, self._catalogue, self._policy)
        self._answers = Answers(stages, self._item_texts.answer, cache, self._policy, workspace, metrics)
        self._calls = self._bulk_streams = 0
        jobs = self._answers.jobs
        metrics.pairs.labels("waiting").set_function(lambda: jobs.waiting)
        metrics.pairs.labels("background").set_function(lambda: len(jobs.background))

    @contextmanager
    def handling(self, call: Call) -> Iterator[None]:
        """Wraps every call in the plugins, the metrics and the log. Only safe errors come out."""
        started, status = time.perf_counter(), "CANCELLED"
        self._calls += 1
        try:
            if self._calls > MAX_CALLS:
                raise Overloaded("Too many calls are open. Try again shortly.")
            with self._policy.around(call):
                yield
            status = "OK"
        except Exception as cause:
            error = public(cause)
            status = error.status
            raise error from None
        finally:
            self._calls -= 1
            seconds = time.perf_counter() - started
            self.metrics.calls.labels(call.method, status).inc()
            self.metrics.call_seconds.labels(call.method).observe(seconds)
            if call.method in ("Explain", "Recommend") and status == "OK":
                self.metrics.recent_seconds.append(seconds)
            fields = {"method": call.method, "caller": call.caller, "status": status}
            log.info("call", extra={"fields": fields | {"ms": round(seconds * 1000, 1)}})

    async def explain(self, call: Call, request: m.ExplainRequest) -> m.ExplainResponse:
        """Explain a slate. A deadline too short for the model gets extractive texts in time."""
        answers = await self._start(call, request)
        outcomes = await self._answers.finish(call, answers, Priority.INTERACTIVE)
        explanations = [outcome for outcome in outcomes if isinstance(outcome, Explanation)]
        errors = [
            (item_id, outcome)
            for item_id, outcome in zip(request.item_ids, outcomes, strict=True)
            if isinstance(outcome, RexhaError)
        ]
        if not explanations:
            # Of several reasons, prefer one that says the server is at fault: that call may be retried.
            raise min((error for _, error in errors), key=lambda error: error.exit_code)
        return m.ExplainResponse(explanations=explanations, errors=[m.ItemError.of(*pair) for pair in errors])

    async def stream_explain(
        self, call: Call, request: m.ExplainRequest
    ) -> AsyncIterator[m.StreamExplainResponse]:
        """Yield each of a slate's explanations when it is ready."""
        pending = dict(enumerate(await self._start(call, request)))
        try:
            while pending:
                await asyncio.wait(
                    [answer.outcome for answer in pending.values()], return_when="FIRST_COMPLETED"
                )
                ready = {at: pending.pop(at) for at in list(pending) if pending[at].outcome.done()}
                outcomes = await self._answers.finish(call, list(ready.values()), Priority.INTERACTIVE)
                for at, outcome in zip(ready, outcomes, strict=True):
                    yield m.StreamExplainResponse.of(at, request.item_ids[at], outcome)
        finally:
            for answer in pending.values():
                answer.outcome.cancel()

    async def bulk_explain(
        self, call: Call, requests: AsyncIterator[m.BulkExplainRequest]
    ) -> AsyncIterator[m.StreamExplainResponse]:
        """Answer any number of pairs, in order, behind interactive calls."""
        if self._bulk_streams >= MAX_BULK_STREAMS:
            raise Overloaded(f"At most {MAX_BULK_STREAMS} bulk streams run at once.")
        self._bulk_streams += 1
        try:
            settings = self.workspace.settings
            async with aclosing(answer_in_order(self._answers, call, requests, settings)) as responses:
                async for response in responses:
                    yield response
        finally:
            self._bulk_streams -= 1

    async def recommend(self, call: Call, request: m.RecommendRequest) -> m.ExplainResponse:
        """Choose items for a user, best first, and explain them."""
        item_ids = await asyncio.to_thread(self._choose, request)
        if not item_ids:
            return m.ExplainResponse(explanations=[], errors=[])
        slate = m.ExplainRequest(user_id=request.user_id, item_ids=item_ids, options=request.options)
        return await self.explain(call, slate)

    async def get_profile(self, call: Call, request: m.GetProfileRequest) -> m.GetProfileResponse:
        """What is known of one user or one item."""
        store, stand_ins = self.workspace.store, self._catalogue.stand_ins
        return await asyncio.to_thread(read_profile, store, self._policy, request, stand_ins)

    async def get_stats(self, call: Call, request: m.GetStatsRequest) -> m.GetStatsResponse:
        """This server's queues, latency and fallback rate."""
        seconds = sorted(self.metrics.recent_seconds) or [0.0]
        return m.GetStatsResponse(
            waiting=self._answers.jobs.waiting,
            background=len(self._answers.jobs.background),
            p50_ms=1000 * seconds[len(seconds) // 2],
            p99_ms=1000 * seconds[len(seconds) * 99 // 100],
            fallback_rate=fmean(self.metrics.recent_fallbacks or [0]),
            cache_hit_rate=fmean(self.metrics.recent_hits or [0]),
            withdrawals=await asyncio.to_thread(self._withdrawals),
        )

    async def update_block_list(
        self, call: Call, request: m.UpdateBlockListRequest
    ) -> m.UpdateBlockListResponse:
        """Change the block list, at once, and return it."""
        add, remove = (
            {kind: getattr(change, name) for kind, name in _BLOCK_FIELDS.items()}
            for change in (request.add, request.remove)
        )
        blocked = await to_writer(update_blocks, self.workspace.store, add, remove)
        return m.UpdateBlockListResponse(
            blocked=m.BlockList(**{name: tuple(blocked[kind]) for kind, name in _BLOCK_FIELDS.items()})
        )

    async def close(self) -> None:
        await self._answers.close()
        self._item_texts.close()
        self._context.close()

    def _withdrawals(self) -> int:
        with self.workspace.store.read() as conn:
            return withdrawals(conn)

    async def _start(self, call: Call, request: m.ExplainRequest) -> list[Answer]:
        queries = [query_for(request.user_id, item_id, request.options) for item_id in request.item_ids]
        return await self._answers.start(call, queries, Priority.INTERACTIVE)

    def _choose(self, request: m.RecommendRequest) -> list[str]:
        options = dict(request.options)
        recent, personalise = options["recent_item_ids"], options["personalise"]
        return recommend(
            self._catalogue, request.user_id, request.count, recent, self._policy.allows, personalise
        )

"""From queries to what is sent: the cache, then the stages for the rest, then a last check and the audit."""

import asyncio
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress

from cachetools import TTLCache

from rexha_backend.answering.cache import Cache, Key
from rexha_backend.answering.flights import Flights
from rexha_backend.answering.late import ItemTexts
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import Outcome, Priority, Stages
from rexha_backend.answering.threads import to_writer
from rexha_backend.errors import RexhaError, Unavailable
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.freshness import StoreFreshness
from rexha_backend.plugins import Call
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.types import Explanation, Query
from rexha_backend.workspace import Workspace

LONGEST_WAIT_SECONDS = 60
WRITE_EVERY_SECONDS = 0.5
MAX_UNWRITTEN = 5000
RECENT_SECONDS = 60
ATTEMPTS = 4

log = logging.getLogger(__name__)


@dataclass
class Answer:
    outcome: asyncio.Future[Outcome]
    key: Key | None = None
    waited: bool = False  # so the world may have changed since `key` was read


class Answers:
    """`context` is this process's own, for revisions and late answers. The pairs go to `stages`."""

    def __init__(self, workspace: Workspace, context: ContextStage, stages: Stages, metrics: Metrics) -> None:
        settings = workspace.settings
        self._item_texts = ItemTexts(context)
        self.flights = Flights(stages, self._item_texts.answer, settings, metrics, self._remember)
        self.freshness = StoreFreshness(workspace, context.catalogue, context.policy)
        self._store = workspace.store
        self._cache = Cache(workspace.store, self.freshness, settings.max_cached)
        self._policy = context.policy
        self._metrics = metrics
        # Written in batches, behind the calls, because another writer may hold the store for minutes.
        self._unwritten: dict[Key, Explanation] = {}
        self._room = min(MAX_UNWRITTEN, settings.max_cached)
        # A key holds the revisions, so an entry that a write or an erasure overtakes is never found again.
        self._recent: TTLCache[Key, Explanation] = TTLCache(self._room, RECENT_SECONDS)
        self._writer: asyncio.Task[None] | None = None
        # Not shared with reads or writes, because a plugin such as the audit may wait for the write lock.
        self._releasing = ThreadPoolExecutor(thread_name_prefix="release")

    async def start(
        self, call: Call, queries: Sequence[Query | RexhaError], priority: Priority, patient: bool = True
    ) -> list[Answer]:
        """Look the queries up, and start work on the rest. The caller cancels what it stops waiting for."""
        with self._metrics.stage("cache"):
            keys = await asyncio.to_thread(self._keys, queries)
            found = await self._find([key for key in keys if isinstance(key, Key)])
        missing = len([key for key in keys if isinstance(key, Key) and key not in found])
        deadline = _answer_by(call, priority)
        refusal = None
        if missing and deadline:
            try:
                self.flights.admit(missing)
            except RexhaError as error:
                refusal = error
        hopeless = deadline is not None and not self.flights.can_plan(missing, deadline)
        answers = []
        for key in keys:
            if isinstance(key, RexhaError):
                answers.append(Answer(_done(key)))
                continue
            self._metrics.lookups.labels("hit" if key in found else "miss").inc()
            self._metrics.recent_hits.append(key in found)
            if ready := found.get(key) or refusal:
                outcome = _done(ready)
            elif hopeless:
                outcome = self.flights.answer_unplanned(key)
            else:
                outcome = self.flights.answer(key, priority, deadline, patient)
            answers.append(Answer(outcome, key, waited=bool(missing) or priority == Priority.BULK))
        return answers

    async def finish(self, call: Call, answers: Sequence[Answer], priority: Priority) -> list[Outcome]:
        """Wait for the answers. One that an erasure, a write or a block has overtaken is made afresh."""
        answers = list(answers)
        for attempt in range(1, ATTEMPTS + 1):
            outcomes = list(await asyncio.gather(*(answer.outcome for answer in answers)))
            keys = {
                position: answer.key
                for position, (answer, outcome) in enumerate(zip(answers, outcomes, strict=True))
                if answer.key and isinstance(outcome, Explanation)
            }
            if not keys or not (self._policy.observes_answers or any(answer.waited for answer in answers)):
                break
            stale = await asyncio.get_running_loop().run_in_executor(
                self._releasing, self._release, call, keys, outcomes
            )
            if not stale:
                break
            if attempt == ATTEMPTS:
                raise Unavailable("The data of a pair kept changing while it was explained.")
            # A page does not wait for the model twice.
            again = await self.start(call, list(stale.values()), priority, patient=False)
            for position, answer in zip(stale, again, strict=True):
                answers[position] = answer
        self._count(outcomes)
        return outcomes

    async def close(self) -> None:
        await self.flights.close()
        if self._writer:
            await self._writer
        self._releasing.shutdown(wait=False)
        self._item_texts.close()

    def _keys(self, queries: Sequence[Query | RexhaError]) -> list[Key | RexhaError]:
        valid = iter(self._cache.keys([query for query in queries if isinstance(query, Query)]))
        return [next(valid) if isinstance(query, Query) else query for query in queries]

    async def _find(self, keys: Sequence[Key]) -> dict[Key, Explanation]:
        found = {key: known for key in keys if (known := self._recent.get(key))}
        if self._room and (others := [key for key in keys if key not in found]):
            stored = await asyncio.to_thread(self._cache.get, others)
            self._recent.update(stored)
            found |= stored | {key: known for key in others if (known := self._recent.get(key))}
        return found

    def _release(self, call: Call, keys: dict[int, Key], outcomes: list[Outcome]) -> dict[int, Query]:
        """The queries that were overtaken. If there are none, the plugins see what is about to be sent."""
        checked = replace(call, last_erasure=self._store.latest(last_erasure))
        queries = [key.query for key in keys.values()]
        changed = self.freshness.changed(queries, [key.state for key in keys.values()])
        stale = {position: keys[position].query for position in compress(keys, changed)}
        if not stale:
            self._policy.shown(checked, [one for one in outcomes if isinstance(one, Explanation)])
        return stale

    def _count(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, RexhaError):
                self._metrics.item_errors.labels(outcome.status).inc()
            else:
                self._metrics.explanations.labels(outcome.source, str(outcome.provisional).lower()).inc()
                self._metrics.recent_fallbacks.append(outcome.source != "generated")

    def _remember(self, key: Key, explanation: Explanation) -> None:
        if not self._cache.accepts(key, explanation):
            return
        self._recent[key] = explanation
        if len(self._unwritten) < self._room:
            self._unwritten[key] = explanation
            if self._writer is None or self._writer.done():
                self._writer = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while self._unwritten:
            await asyncio.sleep(WRITE_EVERY_SECONDS)
            batch = self._unwritten.copy()
            try:
                await to_writer(self._cache.put, batch)
            except Exception:
                log.exception("the cache could not be written")
            for key in batch:
                del self._unwritten[key]


def _answer_by(call: Call, priority: Priority) -> float | None:
    """When to stop waiting for the stages, leaving time to check and send the answer."""
    if priority == Priority.BULK:
        return None
    now = time.time()
    if call.deadline is None:
        return now + LONGEST_WAIT_SECONDS
    margin = min(max(0.12 * (call.deadline - now), 0.01), 0.5)
    return call.deadline - margin


def _done(outcome: Outcome) -> asyncio.Future[Outcome]:
    future: asyncio.Future[Outcome] = asyncio.Future()
    future.set_result(outcome)
    return future

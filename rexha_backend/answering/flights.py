"""Uncached pairs in flight: merging, admission, priority, deadlines and cancellation."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from rexha_backend.answering.cache import Key
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import Outcome, Plan, Priority, Stages
from rexha_backend.answering.statuses import public
from rexha_backend.errors import Overloaded, RexhaError
from rexha_backend.settings import Settings
from rexha_backend.types import Explanation

Late = Callable[[Key], Coroutine[Any, Any, Outcome]]
"""Answers a pair that has no plan."""


@dataclass(eq=False)
class Job:
    task: asyncio.Task[Outcome] = field(init=False)
    plan: asyncio.Future[Plan] = field(default_factory=asyncio.Future)
    callers: list[Priority] = field(default_factory=list)
    wanted_later: bool = False  # a caller's deadline passed, so it goes on without callers

    @property
    def priority(self) -> Priority:
        return min(self.callers, default=Priority.BACKGROUND)


class Gate:
    """Lets `size` jobs in at once. The next is chosen at each exit, since priorities change."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._queue: dict[Job, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, job: Job) -> AsyncIterator[None]:
        self._queue[job] = admitted = asyncio.Event()
        self._admit()
        try:
            await admitted.wait()
            yield
        finally:
            self._queue.pop(job, None)
            self._free += admitted.is_set()
            self._admit()

    def _admit(self) -> None:
        while self._free and self._queue:
            self._free -= 1
            self._queue.pop(min(self._queue, key=lambda job: job.priority)).set()


class Jobs:
    def __init__(
        self,
        stages: Stages,
        late: Late,
        settings: Settings,
        metrics: Metrics,
        finished: Callable[[Key, Explanation], None],
    ) -> None:
        self._stages = stages
        self._late = late
        self._settings = settings
        self._metrics = metrics
        self._finished = finished
        self._jobs: dict[Key, Job] = {}
        self._gate = Gate(settings.max_generating)
        self.waiting = 0  # pairs of interactive callers
        self.background: set[Job] = set()
        self._planning = 0
        # Moving averages: the context stage's time per pair, and the wait for the model's text.
        self._plan_seconds, self._last_planned = 0.0, 0.0
        self._generation_seconds = 1.0

    def admit(self, pairs: int) -> None:
        """Refuse, before any work, a slate for which there is no room."""
        if self.waiting + pairs > self._settings.max_waiting:
            raise Overloaded("Too many uncached pairs are waiting. Try again shortly.")

    def can_plan(self, pairs: int, deadline: float) -> bool:
        """Whether the context stage is likely to get through its queue, and then these, in time."""
        return not self._planning or time.time() + (self._planning + pairs) * self._plan_seconds <= deadline

    def answer(
        self, key: Key, priority: Priority, deadline: float | None, patient: bool = True
    ) -> asyncio.Task[Outcome]:
        """Start the pair, or join an identical one. The work stops once all its callers have cancelled."""
        job = self._jobs.get(key) or self._start(key, priority)
        job.callers.append(priority)
        self.background.discard(job)
        self.waiting += priority == Priority.INTERACTIVE
        task = asyncio.create_task(self._wait(key, job, priority, deadline, patient))
        task.add_done_callback(lambda _: self._leave(key, job, priority))
        return task

    def answer_unplanned(self, key: Key) -> asyncio.Task[Outcome]:
        """Answer without adding to the work of the stages."""

        def leave(_: object) -> None:
            self.waiting -= 1

        self.waiting += 1
        task = asyncio.create_task(self._late(key))
        task.add_done_callback(leave)
        return task

    async def close(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, key: Key, priority: Priority) -> Job:
        self._jobs[key] = job = Job()
        if priority == Priority.INTERACTIVE:
            self._planning += 1
            started = time.monotonic()
            job.plan.add_done_callback(lambda _: self._planned(job, started))
        job.task = asyncio.create_task(self._run(key, job))
        job.task.add_done_callback(lambda _: self._forget(key, job))
        return job

    def _planned(self, job: Job, started: float) -> None:
        self._planning -= 1
        now = time.monotonic()
        if not job.plan.cancelled():
            seconds = min(now - max(started, self._last_planned), 1.0)  # a restart is not a slow pair
            self._plan_seconds += 0.02 * (seconds - self._plan_seconds)
        self._last_planned = now

    async def _run(self, key: Key, job: Job) -> Outcome:
        try:
            with self._metrics.stage("context"):
                plan = await self._stages.prepare(key.query, job.priority)
            job.plan.set_result(plan)
            started, output = time.monotonic(), None
            if plan.generates:
                async with self._gate.turn(job):
                    started = time.monotonic()
                    with self._metrics.stage("generator"):
                        output = await self._stages.generate(plan, job.priority)
            with self._metrics.stage("verify"):
                explanation = await self._stages.verify(plan, output)
        except Exception as error:
            return public(error)
        if plan.generates:
            self._metrics.last_generated = time.monotonic()
            self._generation_seconds += 0.1 * (time.monotonic() - started - self._generation_seconds)
        self._finished(key, explanation)
        return explanation

    async def _wait(
        self, key: Key, job: Job, priority: Priority, deadline: float | None, patient: bool
    ) -> Outcome:
        def left(share: float = 1.0) -> float | None:
            return None if deadline is None else share * max(deadline - time.time(), 0)

        steps: list[asyncio.Future[Any]] = [job.plan, job.task]
        planned, _ = await asyncio.wait(steps, timeout=left(0.5), return_when=asyncio.FIRST_COMPLETED)
        if not planned:
            # Begun at half time, so that it is ready when the deadline comes.
            spare = asyncio.create_task(self._late(key))
            try:
                planned, _ = await asyncio.wait(steps, timeout=left(), return_when=asyncio.FIRST_COMPLETED)
                if not planned:
                    job.wanted_later = True
                    return await spare
            finally:
                spare.cancel()
        if not job.plan.done() or job.plan.cancelled():
            return job.task.result()
        plan = job.plan.result()
        in_time = deadline is None or (patient and time.time() + self._generation_seconds < deadline)
        if in_time or not plan.generates:
            await asyncio.wait([job.task], timeout=left())
        if job.task.done():
            outcome = job.task.result()
            # A page is better served by the fallback than by a fault of the later stages.
            fault = isinstance(outcome, RexhaError) and outcome.status == "UNAVAILABLE"
            if not (fault and priority == Priority.INTERACTIVE):
                return outcome
        else:
            job.wanted_later = True
        return plan.fallback.model_copy(update={"provisional": True})

    def _leave(self, key: Key, job: Job, priority: Priority) -> None:
        job.callers.remove(priority)
        self.waiting -= priority == Priority.INTERACTIVE
        if job.callers or job.task.done():
            return
        if job.wanted_later and len(self.background) < self._settings.max_background:
            self.background.add(job)
        else:
            job.task.cancel()
            self._forget(key, job)

    def _forget(self, key: Key, job: Job) -> None:
        if not job.plan.done() and job.task.done():
            job.plan.cancel()
        self.background.discard(job)
        if self._jobs.get(key) is job:
            del self._jobs[key]

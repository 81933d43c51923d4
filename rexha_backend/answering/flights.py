"""Uncached pairs in flight: merging, admission, priority, deadlines and cancellation."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from rexha_backend.answering.cache import Key
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import Outcome, Planned, Priority, Stages
from rexha_backend.errors import Overloaded, RexhaError, public
from rexha_backend.settings import CapacitySettings
from rexha_backend.types import Explanation

Late = Callable[[Key], Coroutine[Any, Any, Outcome]]
"""Answers a pair that has no plan."""


@dataclass(eq=False)
class Flight:
    """One pair on its way through the stages, shared by all who have asked for it."""

    task: asyncio.Task[Outcome] = field(init=False)
    planned: asyncio.Future[Planned] = field(default_factory=asyncio.Future)
    callers: list[Priority] = field(default_factory=list)
    wanted_later: bool = False  # a caller's deadline passed, so it goes on without callers

    @property
    def priority(self) -> Priority:
        return min(self.callers, default=Priority.BACKGROUND)


class Turnstile:
    """Lets `size` flights in at once. The next is chosen at each exit, since priorities change."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._queue: dict[Flight, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, flight: Flight) -> AsyncIterator[None]:
        self._queue[flight] = admitted = asyncio.Event()
        self._admit()
        try:
            await admitted.wait()
            yield
        finally:
            self._queue.pop(flight, None)
            if admitted.is_set():
                self._free += 1
            self._admit()

    def _admit(self) -> None:
        while self._free and self._queue:
            self._free -= 1
            self._queue.pop(min(self._queue, key=lambda flight: flight.priority)).set()


class Flights:
    def __init__(
        self,
        stages: Stages,
        late: Late,
        settings: CapacitySettings,
        metrics: Metrics,
        finished: Callable[[Key, Explanation], None],
    ) -> None:
        self._stages = stages
        self._late = late
        self._settings = settings
        self._metrics = metrics
        self._finished = finished
        self._flights: dict[Key, Flight] = {}
        self._turnstile = Turnstile(settings.max_generating)
        self.waiting = 0  # pairs of interactive callers
        self.background: set[Flight] = set()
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
        flight = self._flights.get(key) or self._start(key, priority)
        flight.callers.append(priority)
        self.background.discard(flight)
        if priority == Priority.INTERACTIVE:
            self.waiting += 1
        task = asyncio.create_task(self._wait(key, flight, priority, deadline, patient))
        task.add_done_callback(lambda _: self._leave(key, flight, priority))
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
        tasks = [flight.task for flight in self._flights.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, key: Key, priority: Priority) -> Flight:
        self._flights[key] = flight = Flight()
        if priority == Priority.INTERACTIVE:
            self._planning += 1
            started = time.monotonic()
            flight.planned.add_done_callback(lambda _: self._note_planned(flight, started))
        flight.task = asyncio.create_task(self._run(key, flight))
        flight.task.add_done_callback(lambda _: self._forget(key, flight))
        return flight

    def _note_planned(self, flight: Flight, started: float) -> None:
        self._planning -= 1
        now = time.monotonic()
        if not flight.planned.cancelled():
            seconds = min(now - max(started, self._last_planned), 1.0)  # a restart is not a slow pair
            self._plan_seconds += 0.02 * (seconds - self._plan_seconds)
        self._last_planned = now

    async def _run(self, key: Key, flight: Flight) -> Outcome:
        """Take one pair through the three stages, whether they run here or in Triton."""
        try:
            with self._metrics.stage("context"):
                planned = await self._stages.prepare(key.query, flight.priority)
            flight.planned.set_result(planned)
            explanation = await self._generate(planned, flight) if planned.generates else planned.fallback
        except Exception as error:
            return public(error)
        self._finished(key, explanation)
        return explanation

    async def _generate(self, planned: Planned, flight: Flight) -> Explanation:
        async with self._turnstile.turn(flight):
            started = time.monotonic()
            with self._metrics.stage("generator"):
                output = await self._stages.generate(planned, flight.priority)
        with self._metrics.stage("verify"):
            explanation = await self._stages.verify(planned, output)
        self._metrics.last_generated = time.monotonic()
        self._generation_seconds += 0.1 * (time.monotonic() - started - self._generation_seconds)
        return explanation

    async def _wait(
        self, key: Key, flight: Flight, priority: Priority, deadline: float | None, patient: bool
    ) -> Outcome:
        def left(share: float = 1.0) -> float | None:
            return None if deadline is None else share * max(deadline - time.time(), 0)

        steps: list[asyncio.Future[Any]] = [flight.planned, flight.task]
        done, _ = await asyncio.wait(steps, timeout=left(0.5), return_when=asyncio.FIRST_COMPLETED)
        if not done:
            # Begun at half time, so that it is ready when the deadline comes.
            spare = asyncio.create_task(self._late(key))
            try:
                done, _ = await asyncio.wait(steps, timeout=left(), return_when=asyncio.FIRST_COMPLETED)
                if not done:
                    flight.wanted_later = True
                    return await spare
            finally:
                spare.cancel()
        if not flight.planned.done() or flight.planned.cancelled():
            return flight.task.result()
        planned = flight.planned.result()
        in_time = deadline is None or (patient and time.time() + self._generation_seconds < deadline)
        if not flight.task.done() and (in_time or not planned.generates):
            await asyncio.wait([flight.task], timeout=left())
        if flight.task.done():
            outcome = flight.task.result()
            # A page is better served by the fallback than by a fault of the later stages.
            fault = isinstance(outcome, RexhaError) and outcome.status == "UNAVAILABLE"
            if not (fault and priority == Priority.INTERACTIVE):
                return outcome
        else:
            flight.wanted_later = True
        return planned.fallback.model_copy(update={"provisional": True})

    def _leave(self, key: Key, flight: Flight, priority: Priority) -> None:
        flight.callers.remove(priority)
        if priority == Priority.INTERACTIVE:
            self.waiting -= 1
        if flight.callers or flight.task.done():
            return
        if flight.wanted_later and len(self.background) < self._settings.max_background:
            self.background.add(flight)
        else:
            flight.task.cancel()
            self._forget(key, flight)

    def _forget(self, key: Key, flight: Flight) -> None:
        if not flight.planned.done() and flight.task.done():
            flight.planned.cancel()
        self.background.discard(flight)
        if self._flights.get(key) is flight:
            del self._flights[key]

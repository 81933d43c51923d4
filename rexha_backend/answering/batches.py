"""Takes pairs through a stage together, though each is asked for, fails and is cancelled alone."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from rexha_backend.store.database import batched

In = TypeVar("In")
Out = TypeVar("Out")
Kind = TypeVar("Kind", bound=Hashable)

MAX_BATCH = 32  # so that a bulk stream holds up a page for no longer. Also the context model's limit.


class Batches(Generic[In, Kind, Out]):
    """Joins the calls of one kind that are made in one turn of the event loop, as a slate's are."""

    def __init__(
        self, run: Callable[[list[In], Kind], Coroutine[Any, Any, Sequence[Out | Exception]]]
    ) -> None:
        self._run = run
        self._waiting: dict[Kind, dict[asyncio.Future[Out], In]] = {}

    def ask(self, value: In, kind: Kind) -> asyncio.Future[Out]:
        if kind not in self._waiting:
            self._waiting[kind] = {}
            asyncio.get_running_loop().call_soon(self._start, kind)
        answer: asyncio.Future[Out] = asyncio.Future()
        self._waiting[kind][answer] = value
        return answer

    def _start(self, kind: Kind) -> None:
        waiting = self._waiting.pop(kind)
        for answers in batched((answer for answer in waiting if not answer.done()), MAX_BATCH):
            task = asyncio.create_task(self._answer(answers, [waiting[answer] for answer in answers], kind))
            for answer in answers:
                answer.add_done_callback(partial(_stop_if_abandoned, task, answers))

    async def _answer(self, answers: list[asyncio.Future[Out]], values: list[In], kind: Kind) -> None:
        try:
            outcomes = await self._run(values, kind)
        except Exception as error:
            outcomes = [error] * len(values)
        except asyncio.CancelledError:
            for answer in answers:
                answer.cancel()
            raise
        for answer, outcome in zip(answers, outcomes, strict=True):
            if answer.done():
                continue
            if isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)


def isolated(
    stage: Callable[[list[In]], Sequence[Out | Exception]], batch: list[In]
) -> Sequence[Out | Exception]:
    """If the stage raises, it is run on each alone, so that only the one at fault fails."""
    try:
        return stage(batch) if batch else []
    except Exception as error:
        return [error] if len(batch) == 1 else [isolated(stage, [one])[0] for one in batch]


def _stop_if_abandoned(task: asyncio.Task[None], answers: Sequence[asyncio.Future[Any]], _: object) -> None:
    if all(answer.cancelled() for answer in answers):
        task.cancel()

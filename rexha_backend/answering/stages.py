"""The three stages as the server sees them, and their in-process form."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from rexha_backend.answering.batches import Batches, isolated
from rexha_backend.errors import RexhaError
from rexha_backend.explain.context import Prepared
from rexha_backend.explain.explainer import Explainer
from rexha_backend.llm.contract import Request
from rexha_backend.types import Explanation, Query
from rexha_backend.workspace import Workspace

T = TypeVar("T")
Outcome = Explanation | RexhaError
PROBE_PRIORITY = -1  # ahead of every pair, so that a busy generator does not look hung


class Priority(IntEnum):
    INTERACTIVE = 0
    BACKGROUND = 1
    BULK = 2


class Planned(NamedTuple):
    """A pair that has been through the context stage."""

    fallback: Explanation
    generates: bool
    state: Any  # whatever the later stages need


class Stages(Protocol):
    """`LocalStages`, or `TritonStages` in `triton/client.py`."""

    async def prepare(self, query: Query, priority: Priority) -> Planned: ...

    async def generate(self, planned: Planned, priority: Priority) -> Any: ...

    async def verify(self, planned: Planned, output: Any | None) -> Explanation: ...

    async def generate_one_token(self, model_version: str) -> None: ...


class LocalStages:
    """An Explainer's stages. Each has a thread, so the context stage never waits for the other two."""

    def __init__(self, workspace: Workspace) -> None:
        self._explainer = Explainer(workspace)
        self._threads = {name: ThreadPoolExecutor(1, name) for name in ("context", "generator", "verify")}
        self._contexts = Batches[Query, Priority, Prepared](self._prepare_batch)

    async def prepare(self, query: Query, priority: Priority) -> Planned:
        prepared = await self._contexts.ask(query, priority)
        return Planned(prepared.draft.fallback, prepared.request is not None, prepared)

    async def generate(self, planned: Planned, priority: Priority) -> Any:
        return await self._generate(self._explainer.submit, planned.state, priority)

    async def verify(self, planned: Planned, output: Any | None) -> Explanation:
        finish = self._explainer.verifier.finish
        return _only(await self._run("verify", finish, [planned.state.draft], [output]))

    async def generate_one_token(self, model_version: str) -> None:
        request = Request(np.zeros(1, np.int32), max_new_tokens=1, priority=PROBE_PRIORITY)
        await self._generate(self._explainer.generator.submit, model_version, request)

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown(cancel_futures=True)
        self._explainer.close()

    async def _prepare_batch(self, queries: list[Query], _: Priority) -> Sequence[Prepared | Exception]:
        return await self._run("context", partial(isolated, self._explainer.context.prepare, queries))

    async def _generate(self, submit: Callable[..., Any], *arguments: object) -> Any:
        # On a thread, since the first request for a version loads its model.
        return await asyncio.wrap_future(await self._run("generator", submit, *arguments))

    async def _run(self, stage: str, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads[stage], function, *arguments)


def _only(outcomes: list[T | RexhaError]) -> T:
    if isinstance(outcomes[0], RexhaError):
        raise outcomes[0]
    return outcomes[0]

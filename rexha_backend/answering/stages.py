"""The three stages as the server sees them, and their in-process form."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from rexha_backend.errors import RexhaError
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.generate import GenerateStage
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.llm.contract import Request
from rexha_backend.types import Explanation, Method, Query
from rexha_backend.workspace import Workspace

T = TypeVar("T")
Outcome = Explanation | RexhaError


class Priority(IntEnum):
    INTERACTIVE = 0
    BACKGROUND = 1
    BULK = 2


class Planned(NamedTuple):
    fallback: Explanation
    generates: bool
    state: Any  # whatever the later stages need


class Stages(Protocol):
    async def prepare(self, query: Query, priority: Priority) -> Planned: ...

    async def generate(self, planned: Planned, priority: Priority) -> Any: ...

    async def verify(self, planned: Planned, output: Any | None) -> Explanation: ...

    async def generate_one_token(self, model_version: str) -> None: ...


class LocalStages:
    """Each stage has a thread, so the context stage never waits for the other two."""

    def __init__(self, workspace: Workspace) -> None:
        self._context = ContextStage(workspace)
        self._generator = GenerateStage(workspace)
        self._verifier = VerifyStage(workspace)
        self._threads = {name: ThreadPoolExecutor(1, name) for name in ("context", "generator", "verify")}

    async def prepare(self, query: Query, priority: Priority) -> Planned:
        prepared = _only(await self._run("context", self._context.prepare, [query]))
        return Planned(prepared.draft.fallback, prepared.request is not None, prepared)

    async def generate(self, planned: Planned, priority: Priority) -> Any:
        request = replace(planned.state.request, priority=priority)
        return await self._submit(planned.state.draft.model_version, request, planned.state.draft.method)

    async def verify(self, planned: Planned, output: Any | None) -> Explanation:
        return _only(await self._run("verify", self._verifier.finish, [planned.state.draft], [output]))

    async def generate_one_token(self, model_version: str) -> None:
        await self._submit(model_version, Request(np.zeros(1, np.int32), max_new_tokens=1, priority=-1))

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown(cancel_futures=True)
        self._generator.close()
        self._verifier.close()
        self._context.close()

    async def _submit(self, model_version: str, request: Request, method: Method = "rexha") -> Any:
        # The first request for a version loads its model.
        return await asyncio.wrap_future(
            await self._run("generator", self._generator.submit, model_version, request, method)
        )

    async def _run(self, stage: str, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads[stage], function, *arguments)


def _only(outcomes: list[T | RexhaError]) -> T:
    if isinstance(outcomes[0], RexhaError):
        raise outcomes[0]
    return outcomes[0]

"""Load for the serving benchmark: uncached slates, sent at a fixed rate or by busy callers."""

import asyncio
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import grpc

from rexha.v1.explainer_pb2 import Options
from rexha_backend.store.owners import keys_by_id
from rexha_backend.workspace import Workspace
from rexha_client import AsyncClient

Slate = tuple[str, list[str]]


class Result(NamedTuple):
    slate: Slate
    status: str
    seconds: float
    explanations: Any = ()

    @property
    def whole(self) -> bool:
        return len(self.explanations) == len(self.slate[1])


class Slates:
    """Random users with random items. No pair comes twice, so none is cached."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace.store.read() as conn:
            self._users = list(keys_by_id(conn, "user"))
            self._items = list(keys_by_id(conn, "item"))
        self._random = random.Random(0)
        self._used: dict[str, set[str]] = {}

    def draw(self, size: int) -> Slate:
        user, size = self._random.choice(self._users), min(size, len(self._items))
        if len(self._used.get(user, ())) + size > len(self._items):
            user = f"visitor-{len(self._used)}"
        used = self._used.setdefault(user, set())
        chosen = self._random.sample([item for item in self._items if item not in used], size)
        used.update(chosen)
        return user, chosen


async def ask(client: AsyncClient, slate: Slate, timeout: float, options: Options | None = None) -> Result:
    started = time.perf_counter()
    try:
        response = await client.explain(*slate, options, timeout)
    except grpc.aio.AioRpcError as error:
        return Result(slate, error.code().name, time.perf_counter() - started)
    return Result(slate, "OK", time.perf_counter() - started, response.explanations)


async def at_rate(
    client: AsyncClient, draw: Callable[[], Slate], rate: float, calls: int, timeout: float
) -> list[Result]:
    """Calls leave evenly spaced, whether or not the earlier ones have been answered."""
    started, sent = time.perf_counter(), []
    for number in range(calls):
        await asyncio.sleep(started + number / rate - time.perf_counter())
        sent.append(asyncio.create_task(ask(client, draw(), timeout)))
    return await asyncio.gather(*sent)


async def by_callers(
    client: AsyncClient, draw: Callable[[], Slate | None], callers: int, timeout: float = 120
) -> list[Result]:
    """Each caller sends its next slate once it has an answer, until `draw` gives None."""
    results = []

    async def caller() -> None:
        while slate := draw():
            results.append(await ask(client, slate, timeout))

    await asyncio.gather(*(caller() for _ in range(callers)))
    return results


async def until_idle(client: AsyncClient) -> None:
    while (stats := await client.stats()).waiting or stats.background:
        await asyncio.sleep(0.25)

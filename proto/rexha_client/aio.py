"""The asyncio client. Create it inside the event loop that uses it."""

from collections.abc import AsyncIterable, Iterable, Sequence

import grpc

from rexha.v1 import explainer_pb2 as pb
from rexha_client.channel import Connection


class AsyncClient(Connection):
    _grpc = grpc.aio

    async def explain(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> pb.ExplainResponse:
        return await self._explain(user_id, item_ids, options, timeout)

    def stream(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> AsyncIterable[pb.StreamExplainResponse]:
        """Each item's outcome, as soon as it is ready."""
        return self._stream(user_id, item_ids, options, timeout)

    def bulk(
        self, pairs: Iterable[tuple[str, str]], options: pb.Options | None = None
    ) -> AsyncIterable[pb.BulkExplainResponse]:
        """The outcome of each (user id, item id), in order, with no deadline."""
        return self._bulk(pairs, options)

    async def recommend(
        self, user_id: str, count: int = 10, options: pb.Options | None = None, timeout: float | None = None
    ) -> pb.RecommendResponse:
        return await self._recommend(user_id, count, options, timeout)

    async def profile(
        self, *, user_id: str | None = None, item_id: str | None = None, timeout: float | None = None
    ) -> pb.GetProfileResponse:
        return await self._profile(user_id, item_id, timeout)

    async def stats(self, timeout: float | None = None) -> pb.GetStatsResponse:
        return await self._stats(timeout)

    async def close(self) -> None:
        await self.channel.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

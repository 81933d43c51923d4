"""The blocking client. One instance may be shared between threads."""

from collections.abc import Iterable, Iterator, Sequence

from rexha.v1 import explainer_pb2 as pb
from rexha_client.channel import Connection


class Client(Connection):
    def explain(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> pb.ExplainResponse:
        return self._explain(user_id, item_ids, options, timeout)

    def stream(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> Iterator[pb.StreamExplainResponse]:
        """Each item's outcome, as soon as it is ready."""
        return self._stream(user_id, item_ids, options, timeout)

    def bulk(
        self, pairs: Iterable[tuple[str, str]], options: pb.Options | None = None
    ) -> Iterator[pb.BulkExplainResponse]:
        """The outcome of each (user id, item id), in order, with no deadline."""
        return self._bulk(pairs, options)

    def recommend(
        self, user_id: str, count: int = 10, options: pb.Options | None = None, timeout: float | None = None
    ) -> pb.RecommendResponse:
        return self._recommend(user_id, count, options, timeout)

    def profile(
        self, *, user_id: str | None = None, item_id: str | None = None, timeout: float | None = None
    ) -> pb.GetProfileResponse:
        return self._profile(user_id, item_id, timeout)

    def stats(self, timeout: float | None = None) -> pb.GetStatsResponse:
        return self._stats(timeout)

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""Where a batch's explanations come from: this process, or a server."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import grpc
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from rexha.v1.explainer_pb2 import BulkExplainRequest
from rexha_backend.answering.cache import Cache, Key
from rexha_backend.answering.stages import Outcome
from rexha_backend.errors import RexhaError, from_status
from rexha_backend.explain.explainer import Explainer
from rexha_backend.explain.freshness import UNKNOWN, Freshness, Stamp
from rexha_backend.store.database import batched
from rexha_backend.types import Explanation, Query
from rexha_client import Client

CACHED_AT_ONCE = 64
AHEAD = 512
"""Pairs sent to a server and not yet answered. gRPC alone would buffer megabytes of them."""


def filling_cache(explainer: Explainer, queries: Iterable[Query]) -> Iterator[Outcome]:
    """Explain in process, and leave each result in the cache that the workspace's servers read."""
    keys: deque[Key | RexhaError] = deque()
    workspace = explainer.workspace
    cache = Cache(workspace.store, explainer.freshness, workspace.settings.max_cached)

    def keyed() -> Iterator[Query]:
        # A key is read before its text is made, so a write in between keeps the text out of the cache.
        for part in batched(queries, CACHED_AT_ONCE):
            keys.extend(cache.keys(part))
            yield from part

    for outcomes in batched(explainer.explain_many(keyed()), CACHED_AT_ONCE):
        pairs = [(keys.popleft(), outcome) for outcome in outcomes]
        cache.put({key: one for key, one in pairs if isinstance(key, Key) and isinstance(one, Explanation)})
        yield from outcomes


def from_server(client: Client, queries: Iterable[Query]) -> Iterator[Outcome]:
    room = threading.Semaphore(AHEAD)

    def requests() -> Iterator[BulkExplainRequest]:
        for query in queries:
            room.acquire()
            options = query.model_dump(exclude={"user_id", "item_id"}, exclude_defaults=True)
            yield BulkExplainRequest(user_id=query.user_id, item_id=query.item_id, options=options)

    responses = client.stub.BulkExplain(requests(), metadata=client.metadata)
    try:
        for response in responses:
            room.release()
            if response.HasField("error"):
                yield from_status(response.error.status, response.error.message)
            else:
                yield explanation_from(response.explanation)
    except grpc.RpcError as error:
        raise _stopped(error) from None
    finally:
        responses.cancel()
        room.release()


class ServerFreshness(Freshness):
    """Knows no pair's state, so every older row is asked for again, and the server's cache has most."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._seen = self.withdrawals()

    def withdrawals(self) -> int:
        try:
            self._seen = self._client.stats().withdrawals
        except grpc.RpcError as error:
            raise _stopped(error) from None
        return self._seen

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        return [Stamp(self._seen, UNKNOWN)] * len(queries)  # an older number is safe, and spares a call


def _stopped(error: grpc.RpcError) -> RexhaError:
    return from_status(error.code().name, f"The server stopped the run: {error.details()}")


def fields_of(message: Message) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def explanation_from(message: Message) -> Explanation:
    return Explanation.model_validate(fields_of(message))

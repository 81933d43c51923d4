"""What the two clients share: the channel's set-up and each call's request."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from rexha.v1 import explainer_pb2 as pb
from rexha.v1.explainer_pb2_grpc import ExplainerStub

DEFAULT_ADDRESS = "127.0.0.1:50051"

# gRPC retries within the call's deadline, with jitter. RESOURCE_EXHAUSTED is left to the caller,
# because asking again at once would deepen an overload.
_RETRY = {
    "maxAttempts": 5,
    "initialBackoff": "0.2s",
    "maxBackoff": "5s",
    "backoffMultiplier": 3,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_OPTIONS = [
    ("grpc.service_config", json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": _RETRY}]})),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.max_receive_message_length", 256 << 20),  # `GetItem` holds every quoted review, whole
]


@dataclass(frozen=True)
class Tls:
    """PEM files. `ca` defaults to the public roots; the other two are for mutual TLS."""

    ca: str | Path | None = None
    key: str | Path | None = None
    certificate: str | Path | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        files = (self.ca, self.key, self.certificate)
        return grpc.ssl_channel_credentials(*(Path(file).read_bytes() if file else None for file in files))


class Connection:
    """`timeout` is the deadline, in seconds, of a call that names none."""

    _grpc: Any = grpc

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        key: str | None = None,
        tls: Tls | None = None,
        timeout: float = 60.0,
        retries: bool = True,
    ) -> None:
        options = [*_OPTIONS, ("grpc.enable_retries", int(retries))]
        if tls:
            self.channel = self._grpc.secure_channel(address, tls.credentials(), options)
        else:
            self.channel = self._grpc.insecure_channel(address, options)
        self.stub = ExplainerStub(self.channel)
        self.metadata = (("authorization", f"Bearer {key}"),) if key else ()
        self.timeout = timeout

    def _explain(
        self, user_id: str, item_ids: Sequence[str], options: pb.Options | None, timeout: float | None
    ) -> Any:
        request = pb.ExplainRequest(user_id=user_id, item_ids=_slate(item_ids), options=options)
        return self._call(self.stub.Explain, request, timeout)

    def _stream(
        self, user_id: str, item_ids: Sequence[str], options: pb.Options | None, timeout: float | None
    ) -> Any:
        request = pb.StreamExplainRequest(user_id=user_id, item_ids=_slate(item_ids), options=options)
        return self._call(self.stub.StreamExplain, request, timeout)

    def _bulk(self, pairs: Iterable[tuple[str, str]], options: pb.Options | None) -> Any:
        requests = (
            pb.BulkExplainRequest(user_id=user, item_id=item, options=options) for user, item in pairs
        )
        return self.stub.BulkExplain(requests, metadata=self.metadata)

    def _recommend(self, user_id: str, count: int, options: pb.Options | None, timeout: float | None) -> Any:
        request = pb.RecommendRequest(user_id=user_id, count=count, options=options)
        return self._call(self.stub.Recommend, request, timeout)

    def _profile(self, user_id: str | None, item_id: str | None, language: str, timeout: float | None) -> Any:
        request = pb.GetProfileRequest(user_id=user_id, item_id=item_id, language=language)
        return self._call(self.stub.GetProfile, request, timeout)

    def _stats(self, timeout: float | None) -> Any:
        return self._call(self.stub.GetStats, pb.GetStatsRequest(), timeout)

    def _sheet_page(self, search: str, filter: str, sort: str, offset: int) -> Any:
        request = pb.ExportSheetRequest(search=search, filter=filter, sort=sort, offset=offset)
        return self._call(self.stub.ExportSheet, request)

    def _call(self, method: Callable[..., Any], request: object, timeout: float | None = None) -> Any:
        """The response on a blocking channel, and something to await on an asyncio one."""
        return method(request, metadata=self.metadata, timeout=self.timeout if timeout is None else timeout)


def _slate(item_ids: Sequence[str]) -> Sequence[str]:
    # A bare string is a sequence too, and would otherwise be sent a letter at a time.
    return [item_ids] if isinstance(item_ids, str) else item_ids

"""The API's calls. gRPC and HTTP both take their routes from this table."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from rexha_backend.errors import InvalidInput
from rexha_backend.live.erasure import Receipt
from rexha_backend.live.jobs import JobState
from rexha_backend.live.writes import Written
from rexha_backend.plugins import Scope
from rexha_backend.serving import messages as m
from rexha_backend.serving import writes
from rexha_backend.serving.service import Service
from rexha_backend.types import describe

MOST_DESCRIBED = 5000


class Method(NamedTuple):
    handler: Callable[..., Any]
    request: type[BaseModel]
    response: type[BaseModel]
    scope: Scope = "read"

    @property
    def name(self) -> str:
        """As in the proto: `StreamExplain`."""
        return self.handler.__name__.title().replace("_", "")

    @property
    def path(self) -> str:
        """As in HTTP: `/v1/stream-explain`."""
        return "/v1/" + self.handler.__name__.replace("_", "-")

    @property
    def reads_stream(self) -> bool:
        return self.handler is Service.bulk_explain

    @property
    def writes_stream(self) -> bool:
        return inspect.isasyncgenfunction(self.handler)

    def parse(self, fields: dict[str, Any]) -> BaseModel:
        with refusing_invalid():
            return self.request.model_validate(fields)


@contextmanager
def refusing_invalid() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        # Describing a fault costs ten times what finding it does.
        many = error.error_count() > MOST_DESCRIBED
        raise InvalidInput(
            f"{error.error_count():,} fields are invalid." if many else describe(error)
        ) from None


METHODS = [
    Method(Service.explain, m.ExplainRequest, m.ExplainResponse),
    Method(Service.stream_explain, m.ExplainRequest, m.StreamExplainResponse),
    Method(Service.bulk_explain, m.BulkExplainRequest, m.StreamExplainResponse),
    Method(Service.recommend, m.RecommendRequest, m.ExplainResponse),
    Method(Service.get_profile, m.GetProfileRequest, m.GetProfileResponse),
    Method(Service.get_stats, m.GetStatsRequest, m.GetStatsResponse),
    Method(Service.update_block_list, m.UpdateBlockListRequest, m.UpdateBlockListResponse, "admin"),
    Method(writes.write, writes.WriteRequest, Written, "write"),
    Method(writes.delete, writes.DeleteRequest, Written, "write"),
    Method(writes.rebuild, writes.RebuildRequest, Written, "write"),
    Method(writes.get_job, writes.GetJobRequest, JobState, "write"),
    Method(writes.erase, writes.EraseRequest, Receipt, "admin"),
    Method(writes.get_receipt, writes.GetReceiptRequest, Receipt, "admin"),
]

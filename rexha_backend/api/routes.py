"""The API's calls. gRPC and HTTP both take their routes from this table.

A call is a function `(service, call, request)` beside its two messages, a row here, and an rpc in the proto.
A test keeps the messages' fields equal to the proto's.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from rexha_backend.api import blocks, bulk, desk, explanations, profiles, stats, writes
from rexha_backend.desk import messages
from rexha_backend.errors import InvalidInput
from rexha_backend.jobs.status import JobState
from rexha_backend.plugins import Scope
from rexha_backend.privacy.erasure import Receipt
from rexha_backend.types import describe
from rexha_backend.writes import Written

MOST_DESCRIBED = 5000


class Route(NamedTuple):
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
        return self.handler is bulk.bulk_explain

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


ROUTES = [
    Route(explanations.explain, explanations.ExplainRequest, explanations.ExplainResponse),
    Route(explanations.stream_explain, explanations.ExplainRequest, explanations.StreamExplainResponse),
    Route(bulk.bulk_explain, bulk.BulkExplainRequest, explanations.StreamExplainResponse),
    Route(explanations.recommend, explanations.RecommendRequest, explanations.ExplainResponse),
    Route(profiles.get_profile, profiles.GetProfileRequest, profiles.GetProfileResponse),
    Route(stats.get_stats, stats.GetStatsRequest, stats.GetStatsResponse),
    Route(blocks.update_block_list, blocks.UpdateBlockListRequest, blocks.UpdateBlockListResponse, "admin"),
    Route(writes.write, writes.WriteRequest, Written, "write"),
    Route(writes.delete, writes.DeleteRequest, Written, "write"),
    Route(writes.rebuild, writes.RebuildRequest, Written, "write"),
    Route(writes.get_job, writes.GetJobRequest, JobState, "write"),
    Route(writes.erase, writes.EraseRequest, Receipt, "admin"),
    Route(writes.get_receipt, writes.GetReceiptRequest, Receipt, "admin"),
    Route(desk.list_items, messages.ListItemsRequest, messages.ListItemsResponse, "admin"),
    Route(desk.get_item, messages.GetItemRequest, messages.GetItemResponse, "admin"),
    Route(desk.apply_edits, messages.ApplyEditsRequest, messages.ApplyEditsResponse, "admin"),
    Route(desk.undo_edits, messages.UndoEditsRequest, messages.UndoEditsResponse, "admin"),
    Route(desk.list_edits, messages.ListEditsRequest, messages.ListEditsResponse, "admin"),
    Route(desk.export_sheet, messages.ExportSheetRequest, messages.ExportSheetResponse, "admin"),
    Route(desk.import_sheet, desk.ImportSheetRequest, messages.ImportSheetResponse, "admin"),
]

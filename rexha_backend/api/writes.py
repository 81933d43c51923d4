"""The calls that change the catalogue. Each commits at once, and leaves a job for the workers."""

import asyncio
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from rexha_backend import writes
from rexha_backend.answering.threads import to_writer, write_for
from rexha_backend.api.service import Service
from rexha_backend.jobs import status
from rexha_backend.plugins import Call
from rexha_backend.privacy import erasure
from rexha_backend.types import ItemId, Record

T = TypeVar("T")


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):  # pydantic would read true as 1
        raise ValueError("give a number, not true or false")
    return value


Number = Annotated[T, BeforeValidator(_refuse_boolean)]
Rows = Annotated[tuple[T, ...], Field(max_length=writes.MOST_ROWS)]


class Review(Record):
    id: str | None = None
    user_id: str | None = None
    item_id: str = ""
    title: str | None = None
    text: str | None = None
    rating: Number[float | None] = None
    time: Number[str | float | None] = None


class Item(Record):
    item_id: str = ""
    title: str | None = None
    description: str | None = None
    parent_id: str | None = None


class Fact(Record):
    item_id: str = ""
    relation: str = ""
    value: str = ""


class WriteRequest(Record):
    reviews: Rows[Review] = ()
    items: Rows[Item] = ()
    facts: Rows[Fact] = ()


class DeleteRequest(Record):
    review_ids: Rows[str] = ()
    item_ids: Rows[str] = ()
    facts: Rows[Fact] = ()


class RebuildRequest(Record):
    user_ids: Rows[str] = ()
    item_ids: Rows[str] = ()


class GetJobRequest(Record):
    job: Number[int] = 0


class EraseRequest(Record):
    user_id: ItemId | None = None
    item_id: ItemId | None = None
    review_id: ItemId | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of user_id, item_id and review_id")
        return self


class GetReceiptRequest(Record):
    id: Number[int]


async def write(service: Service, call: Call, request: WriteRequest) -> writes.Written:
    """Add or replace reviews, items and facts."""
    return await write_for(call, writes.put, service.workspace, **request.model_dump(exclude_none=True))


async def delete(service: Service, call: Call, request: DeleteRequest) -> writes.Written:
    """Take reviews, items and facts out of the catalogue."""
    facts = [(fact.item_id, fact.relation, fact.value) for fact in request.facts]
    return await write_for(
        call, writes.delete, service.workspace, request.review_ids, request.item_ids, facts
    )


async def rebuild(service: Service, call: Call, request: RebuildRequest) -> writes.Written:
    """Have these profiles summarised afresh."""
    return await write_for(call, writes.rebuild, service.workspace, request.user_ids, request.item_ids)


async def get_job(service: Service, call: Call, request: GetJobRequest) -> status.JobState:
    """How far the workers have got with a write."""
    return await asyncio.to_thread(status.job_state, service.workspace, request.job)


async def erase(service: Service, call: Call, request: EraseRequest) -> erasure.Receipt:
    """Erase a user, an item or a review for good. It is never served again once this returns."""
    [(field, name)] = request.model_dump(exclude_none=True).items()
    kinds: dict[str, erasure.Erasable] = {"user_id": "user", "item_id": "item", "review_id": "review"}
    # It goes ahead even if the caller gives up: no order of calls can undo an erasure.
    return await to_writer(erasure.erase, service.workspace, kinds[field], name)


async def get_receipt(service: Service, call: Call, request: GetReceiptRequest) -> erasure.Receipt:
    """An erasure's receipt, which says when the purge is complete."""
    return await asyncio.to_thread(erasure.receipt, service.workspace, request.id)

"""The calls that explain a slate."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Self

from pydantic import Field

from rexha_backend.answering.answers import Answer
from rexha_backend.answering.options import Options, query_for
from rexha_backend.answering.stages import Outcome, Priority
from rexha_backend.api.service import Service
from rexha_backend.errors import RexhaError
from rexha_backend.explain.recommend import recommend as choose_items
from rexha_backend.plugins import Call
from rexha_backend.types import MAX_ID_LENGTH, Explanation, Record

MAX_SLATE = 100

UserId = Annotated[str, Field(max_length=MAX_ID_LENGTH, description="Empty or unknown: a new shopper.")]


class ItemError(Record):
    item_id: str
    status: str
    message: str

    @classmethod
    def of(cls, item_id: str, error: RexhaError) -> Self:
        return cls(item_id=item_id[:MAX_ID_LENGTH], status=error.status, message=str(error))


class ExplainRequest(Record):
    user_id: UserId = ""
    item_ids: list[str] = Field(min_length=1, max_length=MAX_SLATE)
    options: Options = Options()


class ExplainResponse(Record):
    explanations: list[Explanation]
    errors: list[ItemError]


class StreamExplainResponse(Record):
    index: int
    explanation: Explanation | None = None
    error: ItemError | None = None

    @classmethod
    def of(cls, index: int, item_id: str, outcome: Outcome) -> Self:
        if isinstance(outcome, RexhaError):
            return cls(index=index, error=ItemError.of(item_id, outcome))
        return cls(index=index, explanation=outcome)


class RecommendRequest(Record):
    user_id: UserId = ""
    count: int = Field(10, ge=1, le=MAX_SLATE)
    options: Options = Options()


async def explain(service: Service, call: Call, request: ExplainRequest) -> ExplainResponse:
    """Explain a slate. A deadline too short for the model gets extractive texts in time."""
    answers = await _start(service, call, request)
    outcomes = await service.answers.finish(call, answers, Priority.INTERACTIVE)
    explanations = [outcome for outcome in outcomes if isinstance(outcome, Explanation)]
    errors = [
        (item_id, outcome)
        for item_id, outcome in zip(request.item_ids, outcomes, strict=True)
        if isinstance(outcome, RexhaError)
    ]
    if not explanations:
        # Of several reasons, prefer one that says the server is at fault: that call may be retried.
        raise min((error for _, error in errors), key=lambda error: error.exit_code)
    return ExplainResponse(explanations=explanations, errors=[ItemError.of(*pair) for pair in errors])


async def stream_explain(
    service: Service, call: Call, request: ExplainRequest
) -> AsyncIterator[StreamExplainResponse]:
    """Yield each of a slate's explanations when it is ready."""
    pending = dict(enumerate(await _start(service, call, request)))
    try:
        while pending:
            await asyncio.wait([answer.outcome for answer in pending.values()], return_when="FIRST_COMPLETED")
            ready = {at: pending.pop(at) for at in list(pending) if pending[at].outcome.done()}
            outcomes = await service.answers.finish(call, list(ready.values()), Priority.INTERACTIVE)
            for at, outcome in zip(ready, outcomes, strict=True):
                yield StreamExplainResponse.of(at, request.item_ids[at], outcome)
    finally:
        for answer in pending.values():
            answer.outcome.cancel()


async def recommend(service: Service, call: Call, request: RecommendRequest) -> ExplainResponse:
    """Choose items for a user, best first, and explain them."""
    item_ids = await asyncio.to_thread(_choose, service, request)
    if not item_ids:
        return ExplainResponse(explanations=[], errors=[])
    slate = ExplainRequest(user_id=request.user_id, item_ids=item_ids, options=request.options)
    return await explain(service, call, slate)


async def _start(service: Service, call: Call, request: ExplainRequest) -> list[Answer]:
    queries = [query_for(request.user_id, item_id, request.options) for item_id in request.item_ids]
    return await service.answers.start(call, queries, Priority.INTERACTIVE)


def _choose(service: Service, request: RecommendRequest) -> list[str]:
    options = dict(request.options)
    recent, personalise = options["recent_item_ids"], options["personalise"]
    return choose_items(
        service.catalogue, request.user_id, request.count, recent, service.policy.allows, personalise
    )

"""A bulk stream: any number of pairs, answered in order within a bounded window."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from rexha_backend.answering.answers import Answer
from rexha_backend.answering.options import Options, query_for
from rexha_backend.answering.stages import Priority
from rexha_backend.api.explanations import StreamExplainResponse
from rexha_backend.api.idle import waiting_for_client
from rexha_backend.api.service import Service
from rexha_backend.errors import Overloaded
from rexha_backend.plugins import Call
from rexha_backend.types import Record

MAX_BULK_STREAMS = 16
CHUNK = 32
"""Pairs that start together, which costs the context stage a quarter of what one at a time does."""


class BulkExplainRequest(Record):
    user_id: str = ""
    item_id: str = ""
    options: Options = Options()


async def bulk_explain(
    service: Service, call: Call, requests: AsyncIterator[BulkExplainRequest]
) -> AsyncIterator[StreamExplainResponse]:
    """Answer any number of pairs, in order, behind interactive calls."""
    if service.bulk_streams >= MAX_BULK_STREAMS:
        raise Overloaded(f"At most {MAX_BULK_STREAMS} bulk streams run at once.")
    service.bulk_streams += 1
    try:
        async with aclosing(_answer_in_order(service, call, requests)) as responses:
            async for response in responses:
                yield response
    finally:
        service.bulk_streams -= 1


async def _answer_in_order(
    service: Service, call: Call, requests: AsyncIterator[BulkExplainRequest]
) -> AsyncGenerator[StreamExplainResponse, None]:
    answers, settings = service.answers, service.workspace.settings
    window = 2 * settings.max_generating
    # Reading stops while the inbox is full, and flow control then holds the client back.
    inbox: asyncio.Queue[BulkExplainRequest | Exception | None] = asyncio.Queue(CHUNK)

    async def read() -> None:
        try:
            async for request in requests:
                await inbox.put(request)
        except Exception as error:
            await inbox.put(error)
        await inbox.put(None)

    reader = asyncio.create_task(read())
    ended = False
    index = 0
    started: deque[tuple[str, Answer]] = deque()
    try:
        while started or not ended:
            # Wait for input only when nothing is owed: a client may want an answer before it sends more.
            while not ended and len(started) <= window and not (started and inbox.empty()):
                async with waiting_for_client(settings.idle_timeout):
                    entries = [await inbox.get()]
                while not inbox.empty():
                    entries.append(inbox.get_nowait())
                for entry in entries:
                    if isinstance(entry, Exception):
                        raise entry
                ended = entries[-1] is None
                chunk = [entry for entry in entries if isinstance(entry, BulkExplainRequest)]
                queries = [query_for(entry.user_id, entry.item_id, entry.options) for entry in chunk]
                begun = await answers.start(call, queries, Priority.BULK)
                started.extend(zip((entry.item_id for entry in chunk), begun, strict=True))
            if started:
                item_id, answer = started.popleft()
                [outcome] = await answers.finish(call, [answer], Priority.BULK)
                yield StreamExplainResponse.of(index, item_id, outcome)
                index += 1
    finally:
        reader.cancel()
        for _, answer in started:
            answer.outcome.cancel()

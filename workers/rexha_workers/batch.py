"""`rexha batch --workers`: explanations made by whichever workers listen on Redis."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from celery.exceptions import TimeoutError as NoAnswer
from celery.result import AsyncResult
from kombu.exceptions import OperationalError
from redis import RedisError

from rexha_backend.errors import InvalidInput, RexhaError, Unavailable, from_status
from rexha_backend.store.database import batched, stored_user_id
from rexha_backend.types import Explanation, Query
from rexha_backend.workspace import Workspace
from rexha_workers.app import EXPLAIN, RESULT_SECONDS, make_app

CHUNK = 32
CHUNKS_AHEAD = 64  # the most workers that one batch keeps busy
ANSWER_SECONDS = 120
QUIET_SECONDS = 15
ATTEMPTS = 3

log = logging.getLogger(__name__)


@dataclass
class _Sent:
    queries: list[Query]
    result: AsyncResult


def explain_on_workers(workspace: Workspace, queries: Iterable[Query]) -> Iterator[Explanation | RexhaError]:
    """One answer for each query, in order. A chunk that a worker or Redis loses is sent again.

    An answer may wait here while a withdrawal overtakes it. `run_batch` checks that, whatever the source.
    """
    if workspace.settings.broker_url is None:
        raise InvalidInput("--workers needs Redis: set broker_url, here and on the workers.")
    app, sent = make_app(workspace), deque[_Sent]()

    def send(chunk: list[Query]) -> _Sent:
        with workspace.store.read() as conn:
            # An e-mail address must not reach Redis.
            fields = [q.model_dump(mode="json") | {"user_id": stored_user_id(conn, q.user_id)} for q in chunk]
        return _Sent(chunk, app.send_task(EXPLAIN, (fields,), expires=RESULT_SECONDS))

    def receive(chunk: _Sent) -> list[Explanation | RexhaError]:
        for _ in range(ATTEMPTS):
            try:
                answers = _wait(chunk.result)
            except NoAnswer:
                chunk = send(chunk.queries)
                continue
            chunk.result.forget()  # it quotes reviews
            if isinstance(answers, Exception):
                raise RexhaError(f"A worker failed with {type(answers).__name__}. Its log has the details.")
            return list(map(decode, chunk.queries, answers))
        raise Unavailable("No worker answers. Start `rexha worker` with the same settings.")

    with app:
        try:
            for chunk in batched(queries, CHUNK):
                sent.append(send(chunk))
                if len(sent) >= CHUNKS_AHEAD:
                    yield from receive(sent.popleft())
            while sent:
                yield from receive(sent.popleft())
        except (OperationalError, RedisError):
            raise Unavailable("Redis is unavailable. Check `broker_url`.") from None


def _wait(result: AsyncResult) -> Any:
    get = partial(result.get, propagate=False, disable_sync_subtasks=False)
    with suppress(NoAnswer):
        return get(QUIET_SECONDS)
    log.warning("No worker has answered yet. Is `rexha worker` running, with the same settings?")
    return get(ANSWER_SECONDS - QUIET_SECONDS)


def encode(outcome: Explanation | RexhaError) -> dict[str, Any]:
    if isinstance(outcome, RexhaError):
        return {"status": outcome.status, "message": str(outcome)}
    return outcome.model_dump(mode="json")


def decode(query: Query, answer: dict[str, Any]) -> Explanation | RexhaError:
    if "status" in answer:
        return from_status(answer["status"], answer["message"])
    return Explanation.model_validate(answer | {"user_id": query.user_id})

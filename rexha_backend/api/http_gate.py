"""Runs each HTTP call inside the plugins, so that its key is checked before its body is read."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rexha_backend.api.idle import waiting_for_client
from rexha_backend.api.service import MAX_MESSAGE_BYTES, Service
from rexha_backend.errors import HungUp, Overloaded, RexhaError, public
from rexha_backend.plugins import Call


class Fault(BaseModel):
    status: str
    message: str


class Failure(BaseModel):
    error: Fault

    @classmethod
    def of(cls, error: RexhaError) -> "Failure":
        return cls(error=Fault(status=error.status, message=str(error)))


class TooLarge(Overloaded):
    pass


class Gate:
    """ASGI middleware. It covers every request that can have a body, so no new route can be forgotten."""

    def __init__(self, app: ASGIApp, service: Service, call_of: Callable[[Request], Call]) -> None:
        self._app, self._service, self._call_of = app, service, call_of

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = _Exchange(receive, send, self._service.workspace.settings.idle_timeout)
        try:
            if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
                return await self._app(scope, receive, send)
            request = Request(scope)
            request.state.call = self._call_of(request)
            with self._service.handling(request.state.call):
                await exchange.read_body()
                await self._app(scope, exchange.receive, exchange.send)
                if not exchange.complete:
                    raise HungUp("The caller hung up.")
            await exchange.flush()
        except HungUp:
            pass
        except RexhaError as cause:
            error = public(cause)
            if not exchange.started:
                return await _refusal(error)(scope, receive, send)
            with suppress(RexhaError):
                await exchange.end_with(Failure.of(error).model_dump_json().encode() + b"\n")


class _Exchange:
    """One request and its response, neither of which waits for ever on the caller."""

    def __init__(self, receive: Receive, send: Send, idle_seconds: float) -> None:
        self._receive, self._send, self._idle_seconds = receive, send, idle_seconds
        self._body: list[Message] = []
        self._held: list[Message] = []
        self.started = self.complete = False

    async def read_body(self) -> None:
        body, more = bytearray(), True
        async with waiting_for_client(self._idle_seconds):
            while more:
                message = await self._receive()
                if message["type"] == "http.disconnect":
                    raise HungUp("The caller hung up.")
                body += message.get("body", b"")
                more = message.get("more_body", False)
                if len(body) > MAX_MESSAGE_BYTES:
                    raise TooLarge(f"Content Too Large: a body has at most {MAX_MESSAGE_BYTES:,} bytes.")
        self._body.append({"type": "http.request", "body": bytes(body)})

    async def receive(self) -> Message:
        return self._body.pop() if self._body else await self._receive()

    async def send(self, message: Message) -> None:
        """All but a stream's lines are held back, since a plugin may still refuse the call on its way out."""
        self._held.append(message)
        if message.get("more_body"):
            await self.flush()
        elif message["type"] == "http.response.body":
            self.complete = True

    async def flush(self) -> None:
        self.started = True
        async with waiting_for_client(self._idle_seconds):
            while self._held:
                await self._send(self._held.pop(0))

    async def end_with(self, line: bytes) -> None:
        self._held = [{"type": "http.response.body", "body": line}]
        await self.flush()


def _refusal(error: RexhaError) -> Response:
    code = 413 if isinstance(error, TooLarge) else error.codes.http
    headers = {"www-authenticate": "Bearer"} if error.status == "UNAUTHENTICATED" else None
    return JSONResponse(Failure.of(error).model_dump(), code, headers)

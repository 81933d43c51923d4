"""The service as HTTP and JSON, with OpenAPI, metrics and health checks."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, NoReturn

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, WrapValidator
from starlette.exceptions import HTTPException

from rexha_backend.api.http_gate import Failure, Gate
from rexha_backend.api.routes import ROUTES, Route, refusing_invalid
from rexha_backend.api.service import Service
from rexha_backend.errors import Forbidden, HungUp, InvalidInput, NotFound
from rexha_backend.plugins import Call, Scope
from rexha_backend.plugins.keys import keys_required
from rexha_backend.processes.network import is_loopback
from rexha_backend.processes.peers import NOWHERE, Ends
from rexha_backend.types import describe

LINES = "application/x-ndjson"
Timeout = Annotated[int | None, Query(ge=1, le=86_400_000, description="The call's deadline.")]
_TIMEOUT: TypeAdapter[int | None] = TypeAdapter(Timeout)
_BY_PATH = {route.path: route for route in ROUTES}
_NOT_JSON = "Send the header `content-type: application/json`."


def create_app(service: Service, is_ready: Callable[[], bool]) -> FastAPI:
    # The interactive pages are off, because they load scripts from another site.
    app = FastAPI(title="Rexha", version=version("rexha"), docs_url=None, redoc_url=None)
    app.add_middleware(Gate, service=service, call_of=partial(_posted_call, service))
    app.exception_handler(HTTPException)(_unrouted)
    app.exception_handler(RequestValidationError)(_invalid)
    for route in ROUTES:
        responses: dict[Any, Any] = {"4XX": {"model": Failure}, "5XX": {"model": Failure}}
        if route.writes_stream:
            responses[200] = {"description": "One JSON object a line.", "content": {LINES: {}}}
        app.post(
            route.path,
            operation_id=route.name,
            summary=route.name,
            description=route.handler.__doc__,
            response_model=route.response,
            responses=responses,
            dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the schema; the plugin checks the key
        )(_endpoint(service, route))

    @app.get(
        "/metrics", dependencies=[Depends(guard(service, "read"))], include_in_schema=False, name="Metrics"
    )
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz", summary="Whether the process is alive")
    async def alive() -> Response:
        return JSONResponse({"alive": True})

    @app.get("/readyz", summary="Whether the latest trial inference succeeded")
    async def ready() -> Response:
        return JSONResponse({"ready": is_ready()}, 200 if is_ready() else 503)

    return app


def guard(service: Service, scope: Scope) -> Callable[[Request], Awaitable[None]]:
    """A dependency that checks the key, for a route that is not in `ROUTES`."""

    async def check(request: Request) -> None:
        if request.method != "POST":  # the gate has checked that
            with service.handling(_call(service, request, request.scope["route"].name, scope)):
                pass

    return check


def _endpoint(service: Service, route: Route) -> Callable[..., Awaitable[Response]]:
    model: Any = route.request
    shape: Any = Annotated[list[model], Field(fail_fast=True)] if route.reads_stream else model
    adapter = TypeAdapter(shape)

    async def endpoint(body: Any, request: Request, timeout_ms: Timeout = None) -> Response:
        if isinstance(body, bytes):
            raise InvalidInput(_NOT_JSON)
        # From the bytes, because this parser refuses half a surrogate pair, which no store can hold.
        with refusing_invalid():
            parsed = adapter.validate_json(await request.body())
        answer = _stream if route.writes_stream else _unary
        return await _unless_disconnected(request, answer(service, route, request.state.call, parsed))

    # For the schema alone: FastAPI would list every fault of a body, however many it has.
    endpoint.__annotations__["body"] = Annotated[shape, WrapValidator(lambda value, _validate: value)]
    return endpoint


async def _unary(service: Service, route: Route, call: Call, body: BaseModel) -> Response:
    response = await route.handler(service, call, body)
    return Response(response.model_dump_json(), media_type="application/json")


async def _stream(service: Service, route: Route, call: Call, body: Any) -> Response:
    async def each() -> AsyncIterator[BaseModel]:
        for entry in body:
            yield entry

    parts = route.handler(service, call, each() if route.reads_stream else body)
    return _Lines(await anext(parts, None), parts)  # until a line has gone, an error can set the status


class _Lines(StreamingResponse):
    def __init__(self, first: BaseModel | None, rest: AsyncGenerator[BaseModel, None]) -> None:
        super().__init__(self._lines(first), media_type=LINES)
        self._rest = rest

    async def _lines(self, part: BaseModel | None) -> AsyncIterator[str]:
        while part is not None:
            yield part.model_dump_json() + "\n"
            part = await anext(self._rest, None)

    async def __call__(self, *arguments: Any) -> None:
        async with aclosing(self._rest):
            await super().__call__(*arguments)


async def _unless_disconnected(request: Request, work: Awaitable[Response]) -> Response:
    """Cancel the work if the client hangs up first. The body has been read, so that is the next message."""
    working = asyncio.ensure_future(work)
    tasks = working, asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HungUp("The caller hung up.")
        return working.result()
    finally:
        for task in tasks:
            task.cancel()


def _posted_call(service: Service, request: Request) -> Call:
    """What is not one of the API's calls can only be the console's, and needs its scope."""
    route = _BY_PATH.get(request.scope["path"])
    if route:
        call = _call(service, request, route.name, route.scope)
    else:
        call = _call(service, request, "Console", "admin")
    with suppress(ValidationError):  # the route reports it
        if timeout_ms := _TIMEOUT.validate_python(request.query_params.get("timeout_ms")):
            call.deadline = time.time() + timeout_ms / 1000
    return call


def _call(service: Service, request: Request, name: str, scope: Scope) -> Call:
    # Without keys, a web page could otherwise reach this server by pointing its own name at loopback.
    if not is_loopback(request.url.hostname or "") and not keys_required(service.workspace.store):
        raise Forbidden("A server without API keys answers only to localhost. See `rexha keys`.")
    ends = Ends(request.scope["client"] or NOWHERE, request.scope["server"] or NOWHERE)
    return Call(name, scope, dict(request.headers), ends=ends)


async def _unrouted(_request: Request, error: HTTPException) -> Response:
    if error.status_code == 404:
        raise NotFound("There is no such path. /openapi.json lists the calls.")
    if error.status_code == 400:
        raise InvalidInput("The body cannot be read as JSON.")
    return JSONResponse(Failure.of(InvalidInput(error.detail)).model_dump(), error.status_code, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> NoReturn:
    assumed = "json" if request.method == "GET" else ""
    if "json" not in request.headers.get("content-type", assumed):
        raise InvalidInput(_NOT_JSON)
    raise InvalidInput(describe(error))  # type: ignore[arg-type]

"""The service over gRPC, with standard health checks and reflection."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from rexha.v1 import explainer_pb2
from rexha_backend.api.idle import waiting_for_client
from rexha_backend.api.routes import ROUTES, Route
from rexha_backend.api.service import MAX_MESSAGE_BYTES, Service
from rexha_backend.errors import InvalidInput, RexhaError
from rexha_backend.plugins import Call
from rexha_backend.processes.network import address
from rexha_backend.processes.peers import NOWHERE, Ends, Place
from rexha_backend.settings import ServerSettings

SERVICE = explainer_pb2.DESCRIPTOR.services_by_name["Explainer"]
LARGE_BYTES = 1 << 14  # a larger message may take long enough to convert to stall other calls


def create_server(service: Service, health_service: health.aio.HealthServicer) -> tuple[grpc.aio.Server, int]:
    """The server, not yet started, and its port."""
    # By default gRPC lets a second server share the port, and the two would split the calls in silence.
    server = grpc.aio.server(
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
    )
    port = _bind(server, service.workspace.settings)
    handlers = {route.name: _handler(service, route, port) for route in ROUTES}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)])
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    reflection.enable_server_reflection(
        [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    return server, port


def _bind(server: grpc.aio.Server, settings: ServerSettings) -> int:
    where = address(settings.host, settings.port)
    try:
        if not (settings.tls_key and settings.tls_certificate):
            return server.add_insecure_port(where)
        authority = settings.tls_client_ca.read_bytes() if settings.tls_client_ca else None
        identity = settings.tls_key.read_bytes(), settings.tls_certificate.read_bytes()
        return server.add_secure_port(
            where, grpc.ssl_server_credentials([identity], authority, bool(authority))
        )
    except RuntimeError:
        raise InvalidInput(f"Cannot listen on {where}. Is it in use? --port chooses another.") from None


def _handler(service: Service, route: Route, port: int) -> grpc.RpcMethodHandler:
    described = SERVICE.methods_by_name[route.name]
    request_type = GetMessageClass(described.input_type)
    response_type = GetMessageClass(described.output_type)
    idle_seconds = service.workspace.settings.idle_timeout
    place = service.workspace.settings.host, port

    async def read_one(incoming: AsyncIterator[bytes]) -> Any:
        async with waiting_for_client(idle_seconds):
            data = await anext(incoming, None)
        if data is None:
            raise InvalidInput("The call has no request message.")
        return route.parse(await _fields(request_type, data))

    async def read_each(incoming: AsyncIterator[bytes]) -> AsyncIterator[Any]:
        # The service checks each pair, so that a bad one fails alone and the stream goes on.
        async for data in incoming:
            yield route.request.model_construct(**await _fields(request_type, data))

    async def unary(incoming: Any, context: grpc.aio.ServicerContext) -> Any:
        call = _call(route, context, place)
        try:
            with service.handling(call):
                response = await route.handler(service, call, await read_one(incoming))
                return response_type(**response.model_dump())
        except RexhaError as error:
            await context.abort(grpc.StatusCode[error.status], str(error))

    async def stream(incoming: Any, context: grpc.aio.ServicerContext) -> None:
        call = _call(route, context, place)
        try:
            with service.handling(call):
                request = read_each(incoming) if route.reads_stream else await read_one(incoming)
                async with aclosing(route.handler(service, call, request)) as responses:
                    async for response in responses:
                        async with waiting_for_client(idle_seconds):
                            await context.write(response_type(**response.model_dump()))
        except RexhaError as error:
            await context.abort(grpc.StatusCode[error.status], str(error))

    # On the wire, one request is a stream of one. Taken as such, it is read only once its key has passed.
    if route.writes_stream:
        return grpc.stream_stream_rpc_method_handler(stream, None, response_type.SerializeToString)
    return grpc.stream_unary_rpc_method_handler(unary, None, response_type.SerializeToString)


def _call(route: Route, context: grpc.aio.ServicerContext, place: Place) -> Call:
    remaining = context.time_remaining()
    headers = {name: value for name, value in context.invocation_metadata() or () if isinstance(value, str)}
    deadline = None if remaining is None else time.time() + remaining
    return Call(route.name, route.scope, headers, deadline, ends=_ends(context.peer(), place))


def _ends(peer: str, server: Place) -> Ends:
    """`peer` is as "ipv4:127.0.0.1:5000" or "ipv6:%5B::1%5D:5000". gRPC does not give its own end."""
    host, _, port = unquote(peer).partition(":")[2].rpartition(":")
    client = (host.strip("[]"), int(port)) if port.isdigit() else NOWHERE
    return Ends(client, (client[0], server[1]) if server[0] == "localhost" else server)


async def _fields(message_type: Any, data: bytes) -> dict[str, Any]:
    try:
        message = message_type.FromString(data)
    except DecodeError:
        raise InvalidInput(f"The message is not a valid {message_type.DESCRIPTOR.name}.") from None
    convert = partial(MessageToDict, message, preserving_proto_field_name=True)
    return await asyncio.to_thread(convert) if len(data) > LARGE_BYTES else convert()

"""Offers a Unix socket on a TCP port, to callers that are let in."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import closing, suppress

from rexha_backend.processes.peers import Ends

CHUNK_BYTES = 1 << 16


async def open_relay(listener: socket.socket, path: str, admits: Callable[[Ends], bool]) -> asyncio.Server:
    async def serve(from_caller: asyncio.StreamReader, to_caller: asyncio.StreamWriter) -> None:
        client, server = map(to_caller.get_extra_info, ("peername", "sockname"))
        # Python 3.11 logs a handler that is cancelled, as all are when the loop ends.
        with closing(to_caller), suppress(OSError, asyncio.CancelledError):
            if client and admits(Ends(client[:2], server[:2])):
                from_target, to_target = await asyncio.open_unix_connection(path)
                await asyncio.gather(_copy(from_caller, to_target), _copy(from_target, to_caller))

    return await asyncio.start_server(serve, sock=listener)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(CHUNK_BYTES):
            writer.write(data)
            await writer.drain()

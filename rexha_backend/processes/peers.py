"""Which user of this machine is at the other end of a loopback connection, by Linux's `sock_diag`."""

import os
import socket
import struct
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple

NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST = 4, 20, 1
ANY_STATE, NO_COOKIE, LISTENING = 0xFFFFFFFF, b"\xff" * 8, 10
HEADER = struct.Struct("=IHH8x")  # nlmsghdr: length, type and flags
REQUEST = struct.Struct("=BB2xI4s16s16s4x8s")  # inet_diag_req_v2
REPLY = struct.Struct("=xB62xII")  # of inet_diag_msg: state, uid and inode

Place = tuple[str, int]  # a host's address and a port
NOWHERE: Place = ("0.0.0.0", 0)  # for a connection that has been lost


class Ends(NamedTuple):
    """Of a TCP connection."""

    client: Place
    server: Place


def is_stranger(ends: Ends) -> bool:
    """Anyone but this process's user and root, who can both read the workspace anyway."""
    return can_tell_users() and _client_uid(ends) not in (0, os.geteuid())


@cache
def can_tell_users() -> bool:
    """Some sandboxes have no `sock_diag`, and say so only by finding no socket."""
    try:
        with (
            socket.create_server(("127.0.0.1", 0)) as server,
            socket.create_connection(server.getsockname()) as client,
        ):
            return _client_uid(Ends(client.getsockname(), server.getsockname())) == os.geteuid()
    except (AttributeError, OSError):
        return False


def _client_uid(ends: Ends) -> int | None:
    """None if the client has closed its socket, which then belongs to nobody."""
    (client, client_port), (server, server_port) = ends
    source, target = ip_address(client), ip_address(server)
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    ports = struct.pack("!HH", client_port, server_port)
    request = REQUEST.pack(
        family, socket.IPPROTO_TCP, ANY_STATE, ports, source.packed, target.packed, NO_COOKIE
    )
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(HEADER.pack(HEADER.size + len(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST) + request)
        reply = kernel.recv(4096)
    if HEADER.unpack_from(reply)[1] != SOCK_DIAG_BY_FAMILY:
        return None
    state, uid, inode = REPLY.unpack_from(reply, HEADER.size)
    return uid if inode and state != LISTENING else None

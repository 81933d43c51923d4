"""Hosts and ports."""

import socket
from contextlib import suppress
from ipaddress import ip_address


def listen(host: str, port: int | None, usual: int) -> socket.socket:
    """A socket on `port`. Without one: on the usual port, or any other if that is taken."""
    if port is None:
        with suppress(OSError):
            return listen(host, usual, usual)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port or 0), family=family)
    # asyncio sets this only on sockets of its own making. Without it, a reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False

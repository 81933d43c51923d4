"""Several hosts on one machine. The namespaces have no names, so each goes with its last process."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.services import until
from rexha_backend.processes.children import Child

HUB = "10.0.0.1"
"""This process's address on the network that can be cut."""
_INSIDE = "BENCHMARK_NAMESPACE"


def _own_namespace() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def leave_the_machines_network() -> None:
    """Start this command again in an empty namespace, so that it changes none of the machine's interfaces."""
    if os.environ.get(_INSIDE, _own_namespace()) == _own_namespace():
        if os.geteuid():
            sys.exit("This needs root, for network namespaces.")
        os.execvpe("unshare", ["unshare", "--net", *sys.orig_argv], os.environ | {_INSIDE: _own_namespace()})
    _ip("link set lo up", "link add hub type bridge", f"address add {HUB}/24 dev hub", "link set hub up")


def _ip(*commands: str, prefix: tuple[str, ...] = ()) -> None:
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Host:
    """It has one link to the hub's bridge, and one that is never cut, on which callers reach `address`."""

    def __init__(self, stack: ExitStack, number: int) -> None:
        holder = Child(["unshare", "--net", "sleep", "infinity"], os.environ)
        stack.callback(holder.stop, 0)
        namespace = Path(f"/proc/{holder.process.pid}/ns/net")
        until(lambda: str(namespace.readlink()) != _own_namespace(), 60)
        self.enter = ("nsenter", f"--net={namespace}")
        """Runs the command that follows it on this host."""
        self.address, self.is_cut = f"10.1.{number}.2", False
        self._port, front = f"back{number}", f"front{number}"
        _ip(
            f"link add {self._port} type veth peer name back netns {holder.process.pid}",
            f"link set {self._port} master hub up",
            f"link add {front} type veth peer name front netns {holder.process.pid}",
            f"address add 10.1.{number}.1/24 dev {front}",
            f"link set {front} up",
        )
        _ip(
            f"address add 10.0.0.{10 + number}/24 dev back",
            f"address add {self.address}/24 dev front",
            *(f"link set {link} up" for link in ("lo", "back", "front")),
            prefix=self.enter,
        )

    def cut(self) -> None:
        """The link stays up and its packets vanish, so no connection is told."""
        self.is_cut = True
        _ip(f"link set {self._port} nomaster")

    def heal(self) -> None:
        _ip(f"link set {self._port} master hub")
        self.is_cut = False

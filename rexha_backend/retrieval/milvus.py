"""The connection to Milvus: a cluster by URI, or Milvus Lite shared by the workspace's processes."""

import logging
import os
import re
import secrets
import shutil
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from filelock import FileLock, Timeout
from pymilvus import MilvusClient, MilvusException

from rexha_backend.errors import Unavailable
from rexha_backend.store.identity import identity
from rexha_backend.workspace import Workspace

CONNECT_SECONDS = 5
HANDOVER_SECONDS = 120
# Lite's server hangs up on a client that pings every 10 s, as pymilvus does. A socket needs no pings.
LITE_CHANNEL = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 2**31 - 1}
# A socket's path has about 100 bytes at most, and gRPC reads it as a URI.
FITS_AN_ADDRESS = re.compile(r"[\w./-]{1,75}", re.ASCII)

# Its failures reach callers as Unavailable. It would also print each one with a traceback.
logging.getLogger("pymilvus").setLevel(logging.CRITICAL)


class Lite:
    """Whoever holds the folder's lock serves it from threads of its own process, so none outlives it.

    Lite has no authentication, so it listens on a socket inside the folder. Exactly those who can read its
    files can then reach it, from any network namespace.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._running: ExitStack | None = None
        self._shortcut: TemporaryDirectory[str] | None = None
        self._socket = ""

    def _gate(self) -> FileLock:
        # Held while a server starts or stops, so that the published address is never seen stale.
        return FileLock(self.folder / "gate.lock", timeout=HANDOVER_SECONDS)

    def uri(self) -> str:
        """The address of the running server, after starting one if there is none."""
        if self._running is None:
            with self._gate():
                try:
                    self._start()
                except Timeout:
                    return self._address((self.folder / "address").read_text())
        return self._address(self._socket)

    def _address(self, socket: str) -> str:
        if FITS_AN_ADDRESS.fullmatch(str(self.folder)):
            return f"unix:{self.folder / socket}"
        if self._shortcut is None:
            self._shortcut = TemporaryDirectory(prefix="rexha-", dir="/tmp")  # TMPDIR may be long too
            Path(self._shortcut.name, "milvus").symlink_to(self.folder)
        return f"unix:{self._shortcut.name}/milvus/{socket}"

    def _start(self) -> None:
        with ExitStack() as stack:
            stack.enter_context(FileLock(self.folder / "holder.lock", blocking=False, thread_local=False))
            from milvus_lite.adapter.grpc.server import start_server_in_thread

            self._remove_sockets()
            self._remove_broken_collections()
            # A new name tells clients of a new holder. Lite appends ":PORT", which here is the holder's pid.
            name, pid = f"socket-{secrets.token_hex(4)}", os.getpid()
            server, database, _ = start_server_in_thread(str(self.folder / "data"), self._address(name), pid)
            stack.callback(self._remove_sockets)
            stack.callback(database.close)
            stack.callback(lambda: server.stop(grace=2).wait())
            self._socket = f"{name}:{pid}"
            (self.folder / "address").write_text(self._socket)
            self._running = stack.pop_all()

    def _remove_sockets(self) -> None:
        for socket in self.folder.glob("socket-*"):
            socket.unlink(missing_ok=True)

    def _remove_broken_collections(self) -> None:
        """A kill during a create or a drop leaves a folder that Lite will neither open, drop nor replace."""
        from milvus_lite.db import SCHEMA_FILENAME

        for collection in (self.folder / "data" / "collections").glob("*/"):
            if not (collection / SCHEMA_FILENAME).exists():
                shutil.rmtree(collection)

    def close(self) -> None:
        if self._running is not None:
            with self._gate(), self._running:
                self._running = None
        if self._shortcut is not None:
            self._shortcut.cleanup()
            self._shortcut = None


class Milvus:
    """Connects on first use, and follows Milvus Lite from one holder to the next."""

    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.path / "milvus"
        cluster = workspace.settings.milvus_uri
        self._server = cluster.get_secret_value() if cluster else Lite(self.folder)
        self.is_lite = not cluster
        # A server may also hold the collections of this workspace's copies, whose versions are the same.
        self._suffix = cache(lambda: f"_{identity(workspace.store)}" if cluster else "")
        self._lock = threading.Lock()
        self._client: MilvusClient | None = None
        self._uri = ""
        self._loaded: set[str] = set()

    def _connect(self) -> MilvusClient:
        with self._lock:
            uri = self._server if isinstance(self._server, str) else self._server.uri()
            if self._client is None or uri != self._uri:
                self._disconnect()
                options = LITE_CHANNEL if self.is_lite else {}
                self._client = MilvusClient(
                    uri, timeout=CONNECT_SECONDS, dedicated=True, grpc_options=options
                )
                self._uri = uri
            return self._client

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close()
        self._client = None
        self._loaded.clear()

    def call(self, method: str, collection: str, *args: Any, **options: Any) -> Any:
        """Call a method of MilvusClient. It must be safe to repeat, as it is when the holder has changed."""
        collection += self._suffix()
        try:
            client = self._connect()
            try:
                return self._send(client, method, collection, args, options)
            except (MilvusException, grpc.RpcError):
                self._loaded.discard(collection)
                if (successor := self._connect()) is client:
                    raise
                return self._send(successor, method, collection, args, options)
        except (MilvusException, grpc.RpcError, OSError) as error:
            raise Unavailable(f"Milvus is unavailable: {self._without_password(str(error))}") from None

    def _without_password(self, message: str) -> str:
        """The client's messages can quote the URI."""
        if isinstance(self._server, Lite):
            return message
        credentials = self._server.rpartition("@")[0].split("//", 1)[-1]
        for secret in filter(None, (self._server, credentials, credentials.partition(":")[2])):
            message = message.replace(secret, "***")
        return message

    def _send(self, client: MilvusClient, method: str, collection: str, args: tuple, options: dict) -> Any:
        if method in ("search", "query") and collection not in self._loaded:
            client.load_collection(collection, timeout=HANDOVER_SECONDS)
            self._loaded.add(collection)
        if method == "drop_collection":
            self._loaded.discard(collection)
        return getattr(client, method)(collection, *args, retry_times=1, **options)

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            if isinstance(self._server, Lite):
                self._server.close()

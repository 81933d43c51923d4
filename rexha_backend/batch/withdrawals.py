"""Tells which finished rows a deletion, an edit, a block or an erasure has overtaken."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import grpc

from rexha_backend.answering.cache import Cache, Key
from rexha_backend.answering.statuses import from_status
from rexha_backend.explain.lookup import Catalogue
from rexha_backend.plugins import load_policy
from rexha_backend.store.database import Store
from rexha_backend.store.withdrawals import withdrawals
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace
from rexha_client import Client


class Stamp(NamedTuple):
    """Read before a row's text is made. The default says that nothing is known."""

    withdrawals: int = 0
    state: str = ""  # of the cache's key


class Withdrawals:
    """This class sees none."""

    def last(self) -> int:
        return 0

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        return [Stamp()] * len(queries)


class OnServer(Withdrawals):
    """Knows no pair's state, so every older row is asked for again, and the server's cache has most."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.last()

    def last(self) -> int:
        try:
            self._seen: int = self._client.stats().withdrawals
        except grpc.RpcError as error:
            raise from_status(error.code().name, f"The server stopped the run: {error.details()}") from None
        return self._seen

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        return [Stamp(self._seen)] * len(queries)


class _InStore(Withdrawals):
    """Follows the cache's rule."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store, self._cache = store, cache

    def last(self) -> int:
        with self._store.read() as conn:
            return withdrawals(conn)

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        last = self.last()
        return [Stamp(last, key.state if isinstance(key, Key) else "") for key in self._cache.keys(queries)]


@contextmanager
def watch_withdrawals(workspace: Workspace) -> Iterator[Withdrawals]:
    with closing(load_policy(workspace)) as policy, closing(Catalogue(workspace)) as catalogue:
        yield _InStore(workspace.store, Cache(workspace, catalogue, policy))

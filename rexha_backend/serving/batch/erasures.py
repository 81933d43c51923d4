"""Tells which finished rows an erasure has overtaken, by the rule that the cache follows."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from rexha_backend.explain.lookup import Catalogue
from rexha_backend.plugins import load_policy
from rexha_backend.serving.cache import Cache, Key
from rexha_backend.store.database import Store
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace


class Stamp(NamedTuple):
    """Read before a row's text is made. The default says that nothing is known."""

    erasure: int = 0
    state: str = ""  # of the cache's key


class Erasures:
    """This class sees none, as a run on a server must."""

    def last(self) -> int:
        return 0

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        return [Stamp()] * len(queries)


class _InStore(Erasures):
    def __init__(self, store: Store, cache: Cache) -> None:
        self._store, self._cache = store, cache

    def last(self) -> int:
        with self._store.read() as conn:
            return last_erasure(conn)

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        erasure = self.last()
        return [
            Stamp(erasure, key.state if isinstance(key, Key) else "") for key in self._cache.keys(queries)
        ]


@contextmanager
def watch_erasures(workspace: Workspace) -> Iterator[Erasures]:
    with closing(load_policy(workspace)) as policy, closing(Catalogue(workspace)) as catalogue:
        yield _InStore(workspace.store, Cache(workspace, catalogue, policy))

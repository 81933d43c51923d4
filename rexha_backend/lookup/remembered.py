"""What was lately read about each user and item, kept for as long as its row stays the same."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

from cachetools import TTLCache

from rexha_backend.store.lookups import ItemRow, UserRow

Row = TypeVar("Row", ItemRow, UserRow)
T = TypeVar("T")

MOST_PARTS = 100_000  # quotes, vectors, facts or purchases, of about a kilobyte at most
SECONDS = 60


class Remembered(Generic[Row, T]):
    """A row holds its subject's revisions, so what a write has overtaken is never found again."""

    def __init__(self, parts: Callable[[T], int]) -> None:
        self._values: TTLCache[Row, T] = TTLCache(
            MOST_PARTS, SECONDS, getsizeof=lambda value: min(1 + parts(value), MOST_PARTS)
        )
        self._scope: Hashable = None

    def get(
        self, rows: Iterable[Row], scope: Hashable, load: Callable[[list[Row]], Mapping[int, T]]
    ) -> dict[int, T]:
        """By key, as `load` gives them. When `scope` changes, everything is forgotten."""
        if scope != self._scope:
            self._values.clear()
            self._scope = scope
        found, missing = {}, []
        for row in set(rows):
            try:
                found[row.key] = self._values[row]
            except KeyError:
                missing.append(row)
        if missing:
            found.update(load(missing))
            self._values.update((row, found[row.key]) for row in missing)
        return found

"""The user and the items that a query names."""

from collections.abc import Sequence
from typing import NamedTuple

from rexha_backend.digest import digest
from rexha_backend.errors import NotFound
from rexha_backend.store import Connection
from rexha_backend.store.lookups import ItemRow, UserRow, find_items, find_users, history_revisions
from rexha_backend.types import Query


class Subjects(NamedTuple):
    user: UserRow | None
    item: ItemRow
    recent: tuple[ItemRow, ...]
    history: int  # rises whenever an item that the user has reviewed is rebuilt, edited or loses a review

    def revision(self, version_id: str) -> str:
        return f"{version_id}:{digest(repr(self))}"


def resolve(conn: Connection, queries: Sequence[Query]) -> list[Subjects | NotFound]:
    items = find_items(
        conn, (item_id for query in queries for item_id in (query.item_id, *query.recent_item_ids))
    )
    users = find_users(conn, (query.user_id for query in queries if query.user_id))
    histories = history_revisions(conn, {user.key for user in users.values()})

    def named_by(query: Query) -> Subjects | NotFound:
        if query.item_id not in items:
            return NotFound(f"There is no item {query.item_id!r}. Ingest it first.")
        user = users.get(query.user_id)
        recent_ids = query.recent_item_ids if query.personalise else ()
        recent = tuple(items[item_id] for item_id in recent_ids if item_id in items)
        return Subjects(user, items[query.item_id], recent, histories.get(user.key, 0) if user else 0)

    return [named_by(query) for query in queries]

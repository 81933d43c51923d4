"""What the tests of live updates share."""

import subprocess
from typing import Any

from sqlalchemy import Table, select

from rexha_backend import writes
from rexha_backend.store.schema import items, profiles
from rexha_backend.workspace import Workspace

MARKER = "vermilion"
ITEM = "cold-brew-jug"  # has no reviews in the sample, so whatever is written about it shows
TEXT = f"The {MARKER} handle is very comfortable. The filter is easy to clean."


def write(workspace: Workspace, **fields: Any) -> writes.Written:
    review = {"id": "marked", "user_id": "ann", "item_id": ITEM, "text": TEXT, "rating": 5} | fields
    return writes.put(workspace, [review])


def rows(workspace: Workspace, table: Table, *conditions: Any) -> list[Any]:
    with workspace.store.read() as conn:
        return list(conn.execute(select(table).where(*conditions)))


def profile(workspace: Workspace, item_id: str = ITEM) -> str:
    key = select(items.c.key).where(items.c.id == item_id).scalar_subquery()
    found = rows(workspace, profiles, profiles.c.kind == "item", profiles.c.subject_key == key)
    return "".join(row.text + row.tally for row in found)


def files_with(workspace: Workspace, word: str = MARKER) -> list[str]:
    """Read by another process, because closing a file here would drop SQLite's locks on it."""
    found = subprocess.run(["grep", "-rilF", word, workspace.path], capture_output=True, text=True)
    assert found.returncode in (0, 1), found.stderr
    return found.stdout.split()


def with_settings(workspace: Workspace, /, **settings: Any) -> Workspace:
    return Workspace(type(workspace.settings)(**dict(workspace.settings) | settings))

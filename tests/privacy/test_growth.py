"""The store's work for one change must not grow with the reviews that it does not touch."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import event, insert

from rexha_backend.privacy.erasure import erase
from rexha_backend.store.schema import indexed, items, vectors
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from tests.changes import ITEM, rows, write

OTHERS = range(10**6, 10**6 + 20_000)


@contextmanager
def counted(workspace: Workspace) -> Iterator[list[None]]:
    """An entry for each instruction that SQLite runs meanwhile."""
    steps: list[None] = []

    def watch(conn, *_) -> None:
        conn.connection.set_progress_handler(lambda: steps.append(None), 1)

    event.listen(workspace.store.engine, "before_cursor_execute", watch)
    yield steps
    event.remove(workspace.store.engine, "before_cursor_execute", watch)
    workspace.store.engine.dispose()


def test_a_write_and_an_erasure_read_no_other_reviews_vectors(own_workspace, runner):
    version, (item,) = active_version(own_workspace), rows(own_workspace, items, items.c.id == ITEM)
    runner.finish(write(own_workspace).job)
    theirs = {"encoder": version.encoder_key, "kind": "review", "stamp": "", "data": b""}
    older = [theirs | {"encoder": name, "kind": "item", "subject_key": item.key} for name in ("a", "z")]
    with own_workspace.store.write() as conn:
        conn.execute(insert(vectors), [*older, *(theirs | {"subject_key": key} for key in OTHERS)])
        sent = {"collection": version.collection, "stamp": ""}
        conn.execute(insert(indexed), [sent | {"review_key": key} for key in OTHERS])

    write(own_workspace, id="second", user_id="bob", text="The lid is tight.")
    with counted(own_workspace) as writing:
        runner.refresher.subjects("item", [item.key])
    with counted(own_workspace) as erasing:
        erase(own_workspace, "review", "marked")
    assert 0 < len(writing) < len(OTHERS)
    assert 0 < len(erasing) < len(OTHERS)
    assert not rows(own_workspace, vectors, vectors.c.kind == "item", vectors.c.subject_key == item.key)

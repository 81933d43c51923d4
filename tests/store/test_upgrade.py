"""A store of release 0.2.0 (schema 0002), opened by this release, on both databases."""

from contextlib import closing
from unittest.mock import patch

from alembic import command
from sqlalchemy import MetaData, insert, select

from benchmarks import services
from rexha_backend.jobs.runner import next_task
from rexha_backend.store import migrations
from rexha_backend.store.database import Store
from rexha_backend.store.outbox import BACKFILL, FRESH
from rexha_backend.store.queue import Scope
from rexha_backend.store.schema import metadata, outbox, profiles, vectors
from tests.changes import with_settings
from tests.highlights.shop import GLAZE, HANDLE, about
from tests.store.contents import query

SUBJECT = {"revision": 1, "floor": 1, "supplied_profile": None}
ITEM = SUBJECT | {"title": "", "description": "", "parent_key": None}
BUILT = [("item", 1), ("item", 2), ("user", 1), ("user", 2)]
SUPPLIED = {
    "users": [SUBJECT | {"id": "ann", "supplied_profile": "Likes tea."}, SUBJECT | {"id": "bob"}],
    "addresses": [{"user_key": 1, "address": "email-1"}],
    "items": [ITEM | {"id": "mug"}, ITEM | {"id": "kettle"}, ITEM | {"id": "red", "parent_key": 2}],
    "facts": [{"item_key": 1, "relation": "colour", "value": "blue"}],
    "reviews": [
        {
            "id": f"r{n}",
            "user_key": user,
            "item_key": item,
            "title": "",
            "text": text,
            "digest": str(n),
            "rating": 4,
        }
        for n, (user, item, text) in enumerate(
            [(1, 1, GLAZE), (1, 2, HANDLE), (2, 2, HANDLE), (None, 3, HANDLE)]
        )
    ],
    "reference_explanations": [{"user_key": 1, "item_key": 1, "text": "It is blue."}],
    "api_keys": [{"name": "shop", "digest": "d", "scope": "read", "created": 1}],
    "blocks": [{"kind": "word", "value": "cheap"}],
    "tombstones": [{"mark": "m", "erasure_key": 1}],
    "erasures": [{"key": 1, "subject": "s", "receipt": {}, "purged": 1}],
}
DERIVED = {
    "readings": [{"review_key": 1, "digest": "0", "recipe": "old", "summary": "Old.", "opinions": [["old"]]}],
    "profiles": [
        {
            "kind": kind,
            "subject_key": key,
            "revision": 1,
            "recipe": "old",
            "text": "Old.",
            "tally": '{"points":[]}',
        }
        for kind, key in BUILT
    ],
    "nodes": [
        {
            "kind": "item",
            "subject_key": 1,
            "level": 0,
            "position": 0,
            "digest": "",
            "text": "Old.",
            "sources": [1],
        }
    ],
    "cached_explanations": [
        {"query": "q", "revision": "", "user_id": "", "item_id": "mug", "explanation": "Old."}
    ],
}
VECTORS = [
    {"encoder": "old", "kind": kind, "subject_key": 1, "stamp": "", "data": b""}
    for kind in ("item", "review")
]
WAITING = {"kind": "user", "subject_key": 2, "first_job": 0, "last_job": 0, "priority": FRESH}


def write_second_schema(workspace) -> dict[str, list[tuple]]:
    """Returns the rows that users supplied."""
    url = workspace.settings.database_url
    with patch.object(migrations, "upgrade", lambda c: command.upgrade(migrations.configure(c), "0002")):
        store = Store(url.get_secret_value() if url else workspace.path / "store.sqlite")
    with closing(store), store.write() as conn:
        (old := MetaData()).reflect(conn)
        for name, rows in (SUPPLIED | DERIVED | {"vectors": VECTORS}).items():
            conn.execute(insert(old.tables[name]), rows)
        conn.execute(insert(outbox).values(WAITING))
        return {name: list(map(tuple, conn.execute(select(old.tables[name])))) for name in SUPPLIED}


def test_what_users_supplied_stays_and_a_worker_makes_the_rest_again(workspace):
    supplied = write_second_schema(workspace)
    assert {name: query(workspace, select(metadata.tables[name])) for name in SUPPLIED} == supplied
    assert not any(query(workspace, select(metadata.tables[name])) for name in DERIVED)
    assert query(workspace, select(vectors.c.kind)) == [("review",)]
    queued = {
        row[:2]: row[2] for row in query(workspace, select(outbox.c["kind", "subject_key", "priority"]))
    }
    assert queued == dict.fromkeys(BUILT, BACKFILL) | {("user", 2): FRESH}
    assert next_task(workspace, Scope(without=("user",))).keys == [2, 1]  # the popular first

    with services.worker(with_settings(workspace, summariser="extractive").settings):
        services.until(lambda: not query(workspace, select(outbox)), 120)
    assert sorted(query(workspace, select(profiles.c["kind", "subject_key"]))) == BUILT
    assert (about(workspace, "handle").reviewers, about(workspace, "glaze", "mug").reviewers) == (3, 1)

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.store import migrations
from rexha_backend.store.database import Store, get_meta, set_meta, upsert
from rexha_backend.store.schema import facts, metadata, users
from rexha_backend.workspace import Workspace


def test_migrations_give_the_declared_schema(workspace):
    with workspace.store.read() as conn:
        context = MigrationContext.configure(conn, opts={"version_table": migrations.VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_both_ends_give_up_on_a_silent_network_unless_the_url_says_otherwise(postgres_url):
    with closing(Store(f"{postgres_url}?connect_timeout=7")) as store:
        for _ in range(2):  # the second follows a rollback
            with store.engine.connect() as conn:
                assert conn.exec_driver_sql("SHOW tcp_user_timeout").scalar() == "30000"
                client = conn.connection.driver_connection.info.get_parameters()
    assert (client["tcp_user_timeout"], client["connect_timeout"]) == ("30000", "7")


def test_a_store_from_a_newer_release_is_refused(workspace):
    with workspace.store.write() as conn:
        conn.exec_driver_sql(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(InvalidInput, match="newer release"):
        _ = Workspace(workspace.settings).store


def test_the_latest_value_follows_every_commit_from_anywhere(workspace):
    def read(conn):
        reads.append(conn)
        return get_meta(conn, "name")

    store, reads = workspace.store, []
    with closing(Workspace(workspace.settings).store) as other:
        for value, writer in enumerate([store, other, store]):
            with writer.write() as conn:
                set_meta(conn, "name", value)
                assert store.latest(read) != value
            assert store.latest(read) == value
        store.close()
        with other.write() as conn:
            set_meta(conn, "name", "after a close")
    assert store.latest(read) == "after a close"
    reads.clear()
    assert store.latest(read) == "after a close"
    assert len(reads) == (store.engine.dialect.name != "sqlite")


def test_a_failed_write_leaves_nothing_and_names_no_value(workspace):
    with pytest.raises(IntegrityError) as error, workspace.store.write() as conn:
        set_meta(conn, "name", 1)
        conn.execute(insert(facts).values(item_key=404, relation="colour", value="confidential"))
    assert "confidential" not in str(error.value)
    with workspace.store.read() as conn:
        assert get_meta(conn, "name", "absent") == "absent"


def test_a_read_is_a_snapshot_that_holds_up_no_writer(workspace):
    with workspace.store.read() as reader:
        assert get_meta(reader, "name") is None
        with workspace.store.write() as writer:
            set_meta(writer, "name", [1, 2])
        assert get_meta(reader, "name") is None
    with workspace.store.read() as reader:
        assert get_meta(reader, "name") == [1, 2]


def test_writers_lose_no_update(workspace):
    store = workspace.store

    def add_one(_):
        with store.write() as conn:
            set_meta(conn, "count", get_meta(conn, "count", 0) + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))
    with store.read() as conn:
        assert get_meta(conn, "count") == 40


def test_upsert_keeps_keys_and_columns_that_it_is_not_given(workspace):
    with workspace.store.write() as conn:
        upsert(conn, users, [{"id": "a", "supplied_profile": "Likes tea."}])
        key = workspace.store.user_key(conn, "a")
        upsert(conn, users, [{"id": "a", "revision": 7}])
        upsert(conn, users, [{"id": "a"}])
        upsert(conn, users, [])
        assert conn.execute(select(users.c["key", "revision", "supplied_profile"])).all() == [
            (key, 7, "Likes tea.")
        ]
        assert workspace.store.user_key(conn, "a\0") is None


def test_processes_may_create_a_store_together_and_reopen_it_without_alembic(workspace):
    url = workspace.settings.database_url
    location = repr(url.get_secret_value()) if url else f"Path({str(workspace.path / 'store.sqlite')!r})"
    script = f"""
import sys
from pathlib import Path
from rexha_backend.store.database import Store
Store({location})
print("alembic" in sys.modules)
"""
    command = [sys.executable, "-c", script]
    racers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert subprocess.check_output(command, text=True) == "False\n"


def test_bad_locations_get_a_message_without_the_password(tmp_path):
    (tmp_path / "notes").write_text("These are not the bytes of a database. " * 20)
    with pytest.raises(Unavailable, match="not a database"):
        Store(tmp_path / "notes")
    for url in ("hunter2", "mysql://shop:hunter2@127.0.0.1/shop"):
        with pytest.raises(InvalidInput, match="database_url") as refusal:
            Store(url)
        assert "hunter2" not in str(refusal.value)
    with socket.socket() as deaf, pytest.raises(Unavailable) as failure:
        deaf.bind(("127.0.0.1", 0))
        Store(f"postgresql://shop:hunter2@127.0.0.1:{deaf.getsockname()[1]}/shop")
    assert "hunter2" not in str(failure.value)

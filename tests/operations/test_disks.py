"""Commands on a disk that is full or read-only."""

import json
import os
import sqlite3
import subprocess

import pytest
from sqlalchemy import Engine, event

from rexha_backend.cli import main
from rexha_backend.processes.children import REXHA, environment_for
from rexha_backend.store.schema import reviews
from tests.changes import rows, write


@pytest.fixture
def fill_disk_at(workspace, monkeypatch):
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))
    starts = []

    def refuse(cursor, statement, *_):
        if statement.startswith(tuple(starts)):
            raise sqlite3.OperationalError("database or disk is full")

    for name in ("do_execute", "do_execute_no_params"):
        event.listen(Engine, name, refuse)
    yield starts.append
    for name in ("do_execute", "do_execute_no_params"):
        event.remove(Engine, name, refuse)


def test_a_stored_review_is_reported_as_stored(workspace, fill_disk_at, capsys):
    fill_disk_at("UPDATE outbox")
    assert main(["put", "review", "--item", "mug", "--id", "r1", "--text", "It is good.", "--json"]) == 0
    written = json.loads(capsys.readouterr().out)
    assert written["review_ids"] == [row.id for row in rows(workspace, reviews)] == ["r1"]
    assert "is stored" in written["problems"][0] and "disk is full" in written["problems"][0]


def test_a_purge_without_room_says_so(workspace, fill_disk_at, capsys, caplog):
    write(workspace)
    fill_disk_at("VACUUM")
    assert main(["erase", "--review", "marked"]) == 1
    said = capsys.readouterr().err
    assert "erased, but not yet purged" in said and "disk is full" in said
    assert not any(record.exc_info for record in caplog.records)


@pytest.mark.parametrize("open_elsewhere", [False, True])
def test_status_and_backup_open_a_read_only_workspace(own_workspace, tmp_path, open_elsewhere):
    # Root ignores modes, except from inside a user namespace.
    unprivileged = ["unshare", "--user"] * (os.geteuid() == 0)
    if subprocess.run([*unprivileged, "true"]).returncode:
        pytest.skip("needs user namespaces, or a user other than root")
    write(own_workspace)
    total = own_workspace.store.totals()["reviews"]
    if not open_elsewhere:
        own_workspace.store.close()
    subprocess.run(["chmod", "-R", "a-w", own_workspace.path], check=True)
    for command in (["status"], ["backup", tmp_path / "backup"]):
        environment = environment_for(own_workspace.settings)
        printed = subprocess.check_output([*unprivileged, *REXHA, *command, "--json"], env=environment)
        assert json.loads(printed)["reviews"] == total
    assert all(path.stat().st_mode & 0o200 for path in (tmp_path / "backup").rglob("*"))
    subprocess.run(["chmod", "-R", "u+w", own_workspace.path], check=True)

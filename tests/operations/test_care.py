"""Backup, restore and doctor."""

import shutil

import pytest
from sqlalchemy import delete, update

from rexha_backend.cli import main
from rexha_backend.errors import Forbidden, InvalidInput, NotReady
from rexha_backend.operations.backup import backup, restore
from rexha_backend.operations.doctor import examine
from rexha_backend.plugins.blocklist import BlockList, update_blocks
from rexha_backend.plugins.keys import create_key
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.schema import api_keys, nodes, profiles, readings, reviews, vectors
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from tests.changes import MARKER, files_with, profile, rows, with_settings, write


def test_a_restore_goes_back_in_all_but_erasures_keys_and_blocks(own_workspace, runner, tmp_path):
    space, folder = own_workspace, tmp_path / "backup"
    runner.finish(write(space).job)
    create_key(space.store, "shop", "read")
    with space.store.write():  # a writer does not hold a backup up
        made = backup(space, folder)
    counts = [
        erase(space, *what).removed["reviews"]
        for what in (("user", "ann"), ("item", "steel-press"), ("review", "r1"))
    ]
    write(space, id="later", text="The lid is flimsy.")
    update_blocks(space.store, {"item": ["swift-kettle"]}, {})
    with space.store.write() as conn:
        conn.execute(update(api_keys).values(revoked=1.0))

    with pytest.raises(InvalidInput, match="--replace"):
        restore(space, folder)
    restored = restore(space, folder, replace=True)
    assert restored.erased_again == {"reviews": sum(counts), "users": 1, "items": 1}
    assert restored.reviews == made.reviews - sum(counts)
    assert not rows(space, reviews, reviews.c.id == "later")
    assert rows(space, api_keys)[0].revoked
    with pytest.raises(Forbidden):
        BlockList(space).check(Query(item_id="swift-kettle"))
    assert not files_with(space)
    assert not examine(space, repair=False)


def test_a_backup_moves_a_catalogue_to_postgresql_and_back(
    own_workspace, runner, workspace, postgres_url, tmp_path
):
    runner.finish(erase(own_workspace, "review", "r1").job)
    backup(own_workspace, tmp_path / "first")
    moved = with_settings(workspace, database_url=postgres_url)
    restore(moved, tmp_path / "first", no_erasures=True)
    assert sorted(rows(moved, reviews)) == sorted(rows(own_workspace, reviews))
    assert profile(moved, "steel-press") == profile(own_workspace, "steel-press")
    assert write(moved).job  # new keys follow the restored ones
    assert write(moved, id="r1", item_id="thump-headphones").skipped

    with pytest.raises(NotReady, match="same workspace folder"):
        erase(with_settings(moved, workspace=tmp_path / "elsewhere"), "user", "ann")
    backup(moved, tmp_path / "second")
    restore(own_workspace, tmp_path / "second", replace=True, erasures=moved.erasures_file)
    assert MARKER in profile(own_workspace)


def test_backup_and_restore_refuse_what_would_lose_data(workspace, tmp_path):
    with pytest.raises(NotReady):
        backup(workspace, tmp_path / "backup")
    write(workspace)
    backup(workspace, tmp_path / "backup")
    for folder in (tmp_path / "backup", workspace.path / "backup"):
        with pytest.raises(InvalidInput):
            backup(workspace, folder)
    other = with_settings(workspace, workspace=tmp_path / "other")
    write(other, id="own")
    for folder in (tmp_path / "backup", tmp_path):
        with pytest.raises(InvalidInput):
            restore(other, folder, replace=True)
    assert [row.id for row in rows(other, reviews)] == ["own"]


def test_doctor_finds_and_repairs_damage(paper_workspace, monkeypatch):
    space = paper_workspace
    monkeypatch.setenv("REXHA_WORKSPACE", str(space.path))
    assert not examine(space)
    good = {(row.kind, row.subject_key): (row.text, row.tally) for row in rows(space, profiles)}
    with space.store.write() as conn:
        conn.execute(update(profiles).where(profiles.c.subject_key == 1).values(text=MARKER))
        conn.execute(delete(profiles).where(profiles.c.subject_key == 2))
        conn.execute(update(nodes).where(nodes.c.subject_key == 3).values(text=MARKER))
        conn.execute(update(readings).where(readings.c.review_key == 41).values(opinions=[], summary=MARKER))
        conn.execute(delete(vectors).where(vectors.c.kind == "review", vectors.c.subject_key == 20))
        conn.execute(
            profiles.insert().values(kind="user", subject_key=999, revision=1, recipe="", text="", tally="")
        )
    shutil.rmtree(space.path / "milvus")

    assert main(["doctor", "--dry-run"]) == 1
    findings = examine(space)
    assert {finding.check for finding in findings} == {"profiles", "orphans", "index"}
    assert all(finding.repaired for finding in findings)
    assert {(row.kind, row.subject_key): (row.text, row.tally) for row in rows(space, profiles)} == good


def test_doctor_replaces_a_lost_graph(own_workspace):
    lost = active_version(own_workspace)
    lost.graph_file.write_bytes(b"")
    assert [(finding.check, finding.repaired) for finding in examine(own_workspace)] == [("graph", True)]
    assert active_version(own_workspace).id != lost.id

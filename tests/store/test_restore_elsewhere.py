"""A backup that is restored beside its original, on both databases."""

import pytest
from sqlalchemy import select

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.ingest import ingest
from rexha_backend.operations.backup import backup, restore
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase, export_erasures, receipt
from rexha_backend.store.identity import identity
from rexha_backend.store.schema import audit_log, blocks, reviews
from rexha_workers.app import make_app
from tests.changes import with_settings
from tests.store.contents import query

ROWS = [
    {"id": f"r{number}", "user": user, "item_id": item, "text": f"The {item} is good, says {user}."}
    for number, (user, item) in enumerate([("ann", "mug"), ("bob", "mug"), ("cyd", "pan"), ("dee", "mug")])
]


@pytest.fixture
def saved(workspace, tmp_path_factory):
    ingest(workspace, ROWS)
    update_blocks(workspace.store, {"review": ["r1", "r2", "r3"], "item": ["pan"]}, {})
    shown = {
        "time": 1.0,
        "caller": "c",
        "explanation_id": "e",
        "model_version": "v",
        "text": "",
        "evidence": [],
    }
    with workspace.store.write() as conn:
        conn.execute(audit_log.insert(), [shown | {"user_id": u, "item_id": "mug"} for u in ("ann", "dee")])
    backup(workspace, folder := tmp_path_factory.mktemp("backup"))
    return folder


@pytest.fixture
def other(workspace, tmp_path_factory):
    return with_settings(workspace, workspace=tmp_path_factory.mktemp("other"), database_url=None)


def test_later_erasures_come_from_their_file(workspace, saved, other):
    issued = [erase(workspace, *what) for what in (("user", "ann"), ("review", "r1"), ("item", "pan"))]
    assert not any(word in workspace.erasures_file.read_text() for word in ('"ann"', '"r1"', '"pan"'))
    with pytest.raises(InvalidInput, match="--no-erasures"):
        restore(other, saved)
    assert not query(other, select(reviews))
    for _ in range(2):
        restore(other, saved, replace=True, erasures=workspace.erasures_file)
        for space in (workspace, other):
            assert query(space, select(reviews.c.id)) == query(space, select(blocks.c.value)) == [("r3",)]
            assert query(space, select(audit_log.c.user_id)) == [("dee",)]
    assert ingest(other, ROWS).reviews == 1
    assert [receipt(other, one.id).erased_at for one in issued] == [one.erased_at for one in issued]
    assert erase(other, "user", "dee").id == 4
    with pytest.raises(InvalidInput, match="--erasures"):  # the copy still cannot know
        restore(other, saved, replace=True)


def test_only_a_restore_elsewhere_changes_the_identity_and_the_queues(workspace, saved, other):
    def prefix(space):
        app = make_app(with_settings(space, broker_url="redis://127.0.0.1:1/0"))  # it never connects
        return app.conf.broker_transport_options["global_keyprefix"]

    before = identity(workspace.store), prefix(workspace)
    assert restore(other, saved, no_erasures=True).identity != before[0]
    assert prefix(other) != before[1]
    assert (restore(workspace, saved, replace=True).identity, prefix(workspace)) == before


def test_the_file_is_made_whole_after_a_loss_or_a_torn_write(workspace, saved, other):
    file = workspace.erasures_file
    erase(workspace, "user", "ann")
    file.unlink()
    erase(workspace, "user", "bob")
    file.write_bytes(file.read_bytes() + file.read_bytes()[:50])
    assert restore(other, saved, erasures=file).reviews == 2
    erase(workspace, "user", "cyd")
    assert restore(other, saved, replace=True, erasures=file).reviews == 1
    export_erasures(workspace, exported := other.path / "exported")
    assert exported.read_bytes() == file.read_bytes()


def test_a_wrong_file_is_refused(workspace, saved, other, tmp_path_factory):
    stranger = with_settings(other, workspace=tmp_path_factory.mktemp("stranger"))
    ingest(stranger, ROWS)
    erase(stranger, "user", "ann")
    for file in (stranger.erasures_file, saved / "backup.json", saved / "missing"):
        with pytest.raises(InvalidInput, match="erasures"):
            restore(other, saved, erasures=file)


def test_an_erasure_that_cannot_be_kept_is_not_acknowledged(workspace, saved):
    with pytest.raises(Unavailable, match="erasures_file"):
        erase(with_settings(workspace, erasures_file=saved / "no" / "folder"), "user", "ann")
    assert len(query(workspace, select(reviews))) == len(ROWS)

import json

import numpy as np
import pytest
from filelock import FileLock
from sqlalchemy import insert

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.graph import Embeddings
from rexha_backend.ingest import ingest
from rexha_backend.jobs.runner import Runner
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.privacy.erasure import erase, receipt
from rexha_backend.store.owners import load_owners
from rexha_backend.store.schema import (
    audit_log,
    cached_explanations,
    indexed,
    items,
    nodes,
    reviews,
    users,
    vectors,
)
from rexha_backend.types import Query
from rexha_backend.versions import active_version, list_versions, new_version
from tests.building.shop import dump
from tests.changes import ITEM, MARKER, TEXT, files_with, profile, rows, write


def show(workspace, user_id, evidence, text):
    """Record an explanation as the server would."""
    pair = {"user_id": user_id, "item_id": ITEM}
    shown = {"time": 0, "caller": "", "explanation_id": "", "model_version": "", "text": text}
    with workspace.store.write() as conn:
        conn.execute(insert(audit_log).values(**pair, **shown, evidence=evidence))
        conn.execute(insert(cached_explanations).values(**pair, query=user_id, revision="", explanation=text))


@pytest.mark.parametrize(("kind", "id_"), [("review", "marked"), ("user", "Ann@example.com"), ("item", ITEM)])
def test_no_file_keeps_a_trace(own_workspace, runner, monkeypatch, capsys, kind, id_):
    space = own_workspace
    write(space, user_id="ann@example.com", text=f"An early draft says that my {MARKER} is very loud.")
    runner.finish(write(space, user_id="ann@example.com").job)
    ingest(space, references=[{"user": "ann@example.com", "item": ITEM, "reference": f"Suits a {MARKER}."}])
    show(space, "u01", ["marked"], TEXT)
    show(space, "u02", ["fact-1"], "It is made of glass.")
    (space.path / "training").mkdir()
    (space.path / "training" / "examples").write_text(TEXT)
    (review,) = rows(space, reviews, reviews.c.id == "marked")
    (vector,) = rows(space, vectors, vectors.c.kind == "review", vectors.c.subject_key == review.key)
    embedded = np.frombuffer(vector.data, "float16").astype("float32").tobytes()

    def in_milvus():
        return any(
            embedded in file.read_bytes()
            for file in (space.path / "milvus/data").rglob("*")
            if file.is_file()
        )

    assert files_with(space)
    assert in_milvus()
    monkeypatch.setenv("REXHA_WORKSPACE", str(space.path))
    assert main(["erase", f"--{kind}", id_, "--json"]) == 0
    issued = json.loads(capsys.readouterr().out)
    assert issued["complete"]
    assert issued["removed"]["reviews"] == 1
    assert active_version(space).id in issued["trained_weights"][0]
    assert not files_with(space)
    assert not in_milvus()
    assert not rows(space, indexed, indexed.c.review_key == review.key)
    assert [row.user_id for row in rows(space, audit_log)] == ([] if kind == "item" else ["u02"])
    assert erase(space, kind, id_).id == issued["id"]


def test_nothing_is_served_or_saved_once_the_call_returns(own_workspace, runner):
    runner.finish(write(own_workspace).job)
    write(own_workspace, id="second", user_id="bob", text="The lid is flimsy.")
    (jug,) = rows(own_workspace, items, items.c.id == ITEM)
    with own_workspace.store.read() as conn:
        in_flight = load_owners(conn, "item", [jug.key])
    catalogue, queries = Catalogue(own_workspace), [Query(user_id="u01", item_id=ITEM)]
    before = catalogue.revisions(queries)
    assert MARKER in str(catalogue.lookup(queries))

    issued = erase(own_workspace, "review", "marked")
    refresher = runner.refresher
    built = refresher.profiler.profile("item", in_flight)
    assert "marked" in {source.review_id for each in built[0].tally.highlights for source in each.sources}
    refresher.embedder(active_version(own_workspace)).save("item", built)
    assert not issued.complete
    assert catalogue.revisions(queries) != before
    assert MARKER not in str(catalogue.lookup(queries))
    catalogue.close()
    runner.finish(issued.job)
    assert "flimsy" in profile(own_workspace)


def test_the_nodes_above_an_erased_review_go_at_once_and_stay_gone(paper_workspace):
    space = paper_workspace
    with Runner(space) as runner:
        write(space, id="second", user_id="bob", text="The lid is flimsy.")
        runner.finish()
        runner.finish(write(space).job)
        assert MARKER in str(dump(space, nodes))
        (jug,) = rows(space, items, items.c.id == ITEM)
        with space.store.read() as conn:
            in_flight = load_owners(conn, "item", [jug.key])
        issued = erase(space, "review", "marked")
        runner.refresher.profiler.profile("item", in_flight)
        assert issued.removed["nodes"]
        assert MARKER not in str(dump(space, nodes))
        runner.finish(issued.job)
    assert "The lid is flimsy" in profile(space)
    assert not files_with(space)


def test_erasing_a_user_covers_a_review_deleted_just_before(own_workspace, runner):
    runner.finish(write(own_workspace).job)
    show(own_workspace, "u01", ["marked"], TEXT)
    writes.delete(own_workspace, ["marked"])
    issued = erase(own_workspace, "user", "ann")
    assert MARKER not in profile(own_workspace)
    runner.finish(issued.job)
    assert not files_with(own_workspace)


def test_vectors_leave_every_version_once_training_has_finished(own_workspace, runner):
    first = active_version(own_workspace)
    (user,) = rows(own_workspace, users, users.c.id == "u01")
    with FileLock(own_workspace.path / "training.lock"):
        issued = erase(own_workspace, "user", "u01")
        assert runner.run("purge", [0]) is None
        assert not receipt(own_workspace, issued.id).complete
        with new_version(own_workspace, first) as staging:
            pass
    runner.finish(issued.job)
    assert receipt(own_workspace, issued.id).complete
    build(own_workspace, version_id=staging.name)
    build(own_workspace, version_id=first.id)
    graphs = [Embeddings.load(version.graph_file) for version in list_versions(own_workspace)]
    assert [graph.user(user.key) for graph in graphs] == [None, None]


def test_old_files_do_not_bring_it_back_but_later_reviews_are_accepted(workspace):
    old = [
        {"user": "ann", "item": "a", "text": TEXT, "time": "2024-01-01"},
        {"user": "ann", "item": "b", "text": "Great.", "time": "2024-02-01"},
        {"user": "bob", "item": "c", "text": "Loud.", "time": "2024-02-01"},
    ]
    extras = {"profiles": [{"user": "ann", "profile": MARKER}], "items": [{"item": "c", "title": "Mill"}]}
    ingest(workspace, old, **extras)
    erase(workspace, "user", "ann")
    erase(workspace, "item", "c")
    renumbered = [row | {"id": f"r{n}"} for n, row in enumerate(old)]
    older = [{"user": "ann", "item": "a", "text": "A first draft.", "time": "2023-01-01"}]
    for file in (old, renumbered, older):
        report = ingest(workspace, file, **extras)
        assert (report.reviews, report.users, report.items) == (0, 1, 2)
    later = [{"user": "ann", "item": "b", "text": "Great.", "time": "2024-03-01"}]
    assert ingest(workspace, later).reviews == 1
    assert write(workspace, item_id="c").problems


def test_copies_on_variants_go_too(workspace):
    writes.put(workspace, items=[{"item_id": "red", "parent_id": "mug"}])
    write(workspace, item_id="mug")
    write(workspace, id="copy", item_id="red")
    write(workspace, id="by-another", item_id="red", user_id="bob")
    erase(workspace, "review", "marked")
    assert [row.id for row in rows(workspace, reviews)] == ["by-another"]


def test_a_deleted_review_can_be_erased_and_a_mistyped_id_cannot(workspace):
    write(workspace)
    writes.delete(workspace, ["marked"])
    erase(workspace, "review", "marked")
    assert write(workspace).skipped == 1
    for kind in ("user", "item", "review"):
        with pytest.raises(NotFound):
            erase(workspace, kind, "typo")
        with pytest.raises(InvalidInput):
            erase(workspace, kind, " ")


@pytest.mark.parametrize("kind", ["user", "item", "review"])
def test_any_id_that_is_stored_can_be_erased(workspace, kind):
    cook = "Ann \N{WOMAN}\N{ZERO WIDTH JOINER}\N{COOKING}"
    write(workspace, id=cook, user_id=cook, item_id=cook)
    assert erase(workspace, kind, cook).removed["reviews"] == 1
    for bad in ("a\0b", "a\ud800"):
        with pytest.raises(InvalidInput):
            erase(workspace, kind, bad)

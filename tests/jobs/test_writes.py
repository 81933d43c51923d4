import json

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, event

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput, NotFound, Unavailable
from rexha_backend.graph import Embeddings
from rexha_backend.ingest import ingest
from rexha_backend.jobs import status
from rexha_backend.jobs.runner import Runner, next_task
from rexha_backend.privacy import erasure
from rexha_backend.rating_norms import load_norms, measure_norms
from rexha_backend.reading.reader import Reader
from rexha_backend.store.owners import TABLES, load_owners
from rexha_backend.store.queue import Scope
from rexha_backend.store.schema import (
    facts,
    indexed,
    items,
    nodes,
    outbox,
    profiles,
    readings,
    reviews,
    users,
)
from rexha_backend.versions import active_version
from tests.changes import ITEM, MARKER, profile, rows, write


def test_a_review_reaches_the_profile_the_index_and_the_graph_and_leaves_them(own_workspace, runner):
    before = len(rows(own_workspace, indexed))
    job = write(own_workspace, item_id="steel-press").job
    assert status.job_state(own_workspace, job).state == "queued"
    runner.finish(job)
    assert status.job_state(own_workspace, job).state == "done"
    assert len(rows(own_workspace, indexed)) == before + 1
    (ann,) = rows(own_workspace, users, users.c.id == "ann")
    assert Embeddings.load(active_version(own_workspace).graph_file).user(ann.key) is not None
    assert write(own_workspace, item_id="steel-press").job == 0

    runner.finish(write(own_workspace, id="other").job)
    assert MARKER in profile(own_workspace)
    runner.finish(write(own_workspace, id="other", text="The lid is flimsy.").job)
    assert "flimsy" in profile(own_workspace)
    assert MARKER not in profile(own_workspace)

    deleted = writes.delete(own_workspace, ["marked", "other", "never"])
    runner.finish(deleted.job)
    assert (deleted.review_ids, deleted.skipped) == (["marked", "other"], 1)
    assert "flimsy" not in profile(own_workspace)
    assert len(rows(own_workspace, indexed)) == before
    assert write(own_workspace).review_ids == ["marked"]  # deletion, unlike erasure, bars nothing


def test_items_and_facts_from_the_command_line(own_workspace, monkeypatch, capsys):
    monkeypatch.setenv("REXHA_WORKSPACE", str(own_workspace.path))
    assert main(["put", "item", "--item", "pot", "--title", "Pot", "--no-wait"]) == 0
    colours = ["--relation", "colour", "--value", "red", "--value", "blue", "--no-wait"]
    assert main(["put", "fact", "--item", "pot", *colours]) == 0
    assert main(["delete", "--fact", "pot", "colour", "red", "--no-wait"]) == 0
    (pot,) = rows(own_workspace, items, items.c.id == "pot")
    assert [fact.value for fact in rows(own_workspace, facts, facts.c.item_key == pot.key)] == ["blue"]
    assert main(["put", "review", "--item", "pot", "--rating", "many"]) == 2
    assert main(["put", "item", "--item", "pot", "--rating", "5"]) == 2
    assert main(["delete", "--review", "never"]) == 2
    assert main(["rebuild", "--user", "nobody"]) == 2
    assert main(["delete", "--item", "pot", "--item", "steel-press", "--no-wait"]) == 0
    capsys.readouterr()
    assert main(["jobs", "--run", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["waiting"] == 0
    assert own_workspace.store.totals()["items"] == len(
        rows(own_workspace, profiles, profiles.c.kind == "item")
    )


@pytest.mark.parametrize("bad", [[], [{"item_id": "a", "txt": "b"}], [{"item_id": "a", "text": "b"}] * 1001])
def test_a_bad_call_is_refused(workspace, bad):
    with pytest.raises(InvalidInput):
        writes.put(workspace, bad)


def test_a_full_disk_loses_nothing_acknowledged(workspace):
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count={pages + 10}")

    with workspace.store.read() as conn:
        pages = conn.exec_driver_sql("PRAGMA page_count").scalar()
    event.listen(workspace.store.engine, "checkout", limit)
    acknowledged = []
    with pytest.raises(Unavailable, match="full"):
        for n in range(100):
            acknowledged += write(workspace, id=f"r{n}", item_id=f"i{n}", text="Loud. " * 900).review_ids
    assert acknowledged
    assert [row.id for row in rows(workspace, reviews)] == acknowledged
    assert len(rows(workspace, outbox, outbox.c.kind == "item")) == len(acknowledged)


def test_a_late_task_does_not_overwrite_newer_work(own_workspace, runner):
    write(own_workspace)
    (jug,) = rows(own_workspace, items, items.c.id == ITEM)
    with own_workspace.store.read() as conn:
        early = load_owners(conn, "item", [jug.key])
    late = runner.refresher.profiler.profile("item", early)
    runner.finish(write(own_workspace, text="The lid is flimsy.").job)
    newer = profile(own_workspace)
    runner.refresher.embedder(active_version(own_workspace)).save("item", late)
    assert profile(own_workspace) == newer


def test_a_failure_is_recorded_without_its_message_and_the_job_can_be_finished(
    own_workspace, runner, monkeypatch
):
    job = write(own_workspace).job
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "read", lambda *_: int(MARKER))
        with pytest.raises(Unavailable, match="is stored"):
            runner.finish(job)
    assert status.job_state(own_workspace, job).error == "Unexpected ValueError."
    runner.finish(job)
    assert MARKER in profile(own_workspace)


def test_a_build_takes_over_a_backfill(own_workspace):
    ingest(own_workspace, [{"user": f"buyer{n}", "item": ITEM, "rating": 4} for n in range(201)])
    with FileLock(own_workspace.path / "build.lock"):
        assert next_task(own_workspace) is None
    assert next_task(own_workspace)
    build(own_workspace, version_id=active_version(own_workspace).id)
    assert not rows(own_workspace, outbox)


def test_one_review_costs_one_path_and_a_rebuild_every_node(workspace):
    workspace.settings.prompt = "paper"
    ingest(workspace, [{"item": "a", "text": f"The handle is comfortable for {n} hours."} for n in range(64)])
    with Runner(workspace) as runner:
        usage = runner.refresher.profiler.usage

        def cost() -> int:
            before = usage.nodes
            runner.run("item", [1])
            return usage.nodes - before

        assert cost() == 16 + 4 + 1
        writes.delete(workspace, [rows(workspace, reviews)[0].id])
        assert cost() == 3
        write(workspace, item_id="a", user_id=None)
        assert cost() == 3
        writes.rebuild(workspace, item_ids=["a"])
        assert cost() == 16 + 4 + 1
        with pytest.raises(NotFound):
            writes.rebuild(workspace, item_ids=["b"])


SENTENCES = ["The handle is comfortable.", "It is very loud.", "The lid is flimsy.", "It is easy to clean."]
STEPS = st.tuples(
    st.sampled_from(["add"] * 5 + ["edit", "edit", "delete", "review", "user", "item", "variant"]),
    st.integers(0, 2),
    st.integers(0, 2),
    st.lists(st.sampled_from(SENTENCES), max_size=3).map(" ".join),
    st.booleans(),
)


def test_any_sequence_of_changes_leaves_the_profiles_of_a_full_recomputation(workspace):
    """Examples share a store, each under ids of its own. The boolean lets changes pile up unprocessed."""
    workspace.settings.prompt, workspace.settings.group_size = "paper", 2
    examples = iter(range(10_000))

    def derived(kind, keys):
        of = (nodes.c.kind == kind, nodes.c.subject_key.in_(keys))
        return sorted(map(tuple, rows(workspace, nodes, *of)))

    def work():
        while task := next_task(workspace, Scope(without=("graph", "purge"))):
            assert runner.run(task.kind, task.keys) is None

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(st.lists(STEPS, min_size=8, max_size=25))
    def check(steps):
        run = next(examples)
        for n, (action, user, item, text, process) in enumerate(steps):
            user_id, item_id = f"{run}-u{user}", f"{run}-i{item}"
            own = rows(workspace, reviews.join(items), reviews.c.id.startswith(f"{run}-"))
            chosen = own[(3 * user + item) % len(own)] if own else None
            if action == "add" or not chosen:
                write(workspace, id=f"{run}-r{n}", user_id=user_id, item_id=item_id, text=text, time=1e9 + n)
            elif action == "edit":
                write(workspace, id=chosen.id, user_id=None, item_id=chosen.id_1, text=text)
            elif action == "delete":
                writes.delete(workspace, [chosen.id])
            elif action == "variant":
                writes.put(workspace, items=[{"item_id": item_id, "parent_id": f"{run}-i{user}"}])
            else:
                names = {"review": chosen.id, "item": chosen.id_1, "user": user_id}
                if action != "user" or rows(workspace, users, users.c.id == user_id):
                    erasure.erase(workspace, action, names[action])
            if process:
                work()
        work()

        for kind, table in TABLES.items():
            roots = [items.c.parent_key.is_(None)] if kind == "item" else []
            keys = [row.key for row in rows(workspace, table, table.c.id.startswith(f"{run}-"), *roots)]
            live = derived(kind, keys)
            with workspace.store.write() as conn:  # keep only where the leaves are, which is free to differ
                conn.execute(
                    delete(nodes).where(
                        nodes.c.kind == kind, nodes.c.subject_key.in_(keys), nodes.c.level > 0
                    )
                )
                conn.execute(delete(readings))
                owners = load_owners(conn, kind, keys)
            afresh = runner.refresher.profiler.profile(kind, owners)
            assert derived(kind, keys) == live
            stored = {row.subject_key: row for row in rows(workspace, profiles, profiles.c.kind == kind)}
            assert stored.keys() == {row.key for row in rows(workspace, table, *roots)}
            for built in afresh:
                row = stored[built.owner.key]
                assert (row.text, row.tally) == (built.text, built.tally.model_dump_json())

    with Runner(workspace) as runner:
        check()


def test_a_worker_keeps_the_rating_norms_up_to_date(own_workspace, runner):
    runner.finish(write(own_workspace, rating=1.5).job)
    with own_workspace.store.read() as conn:
        assert load_norms(conn) == measure_norms(conn) and load_norms(conn).ratings[1.5] == 1

import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from rexha_backend.building import build, hold_out, pipeline, snapshot
from rexha_backend.building.embedder import Embedder
from rexha_backend.building.profiler import Profiler
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.graph import Embeddings
from rexha_backend.highlights.highlight import Tally
from rexha_backend.hub import model_folder
from rexha_backend.processes.children import environment_for
from rexha_backend.rating_norms import load_norms, mean_rating
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings
from rexha_backend.store.database import set_meta, upsert
from rexha_backend.store.derived import sweep
from rexha_backend.store.owners import load_owners
from rexha_backend.store.schema import items, nodes, profiles, readings, reviews, users, vectors, workings
from rexha_backend.summaries.extractive import SUMMARY_CHARS
from rexha_backend.versions import PROJECTOR_FILE, activate, active_version, list_versions, new_version
from rexha_backend.workspace import Workspace
from tests.building.shop import PARENT, VARIANT, dump, fill, long_review, short_review, write_review
from tests.conftest import workspace_at


def with_settings(workspace: Workspace, /, **changes) -> Workspace:
    return Workspace(workspace.settings.model_copy(update=changes))


def test_an_empty_workspace_is_not_ready(workspace):
    for call in (build, active_version):
        with pytest.raises(NotReady, match="rexha ingest"):
            call(workspace)


def test_vectors_are_the_mean_of_the_summaries_then_the_statements(built_shop):
    encoder = Encoder(built_shop.settings.encoder, built_shop.settings)
    with built_shop.store.read() as conn:
        summaries = conn.scalars(
            select(readings.c.summary).join(reviews).where(reviews.c.user_key == 2)
        ).all()
        profile, stored = (
            conn.execute(select(t).where(t.c.kind == "user", t.c.subject_key == 2)).one()
            for t in (profiles, vectors)
        )
        assert mean_rating(load_norms(conn).ratings) == pytest.approx(2.5)
    statements = Tally.model_validate_json(profile.tally).statements()
    expected = np.vstack([encoder.encode(summaries).mean(axis=0), encoder.encode(statements)])
    np.testing.assert_allclose(np.frombuffer(stored.data, np.float16), expected.ravel(), atol=1e-3)
    assert statements
    assert not dump(built_shop, nodes)  # only the paper's prompt needs trees


def test_a_build_does_only_what_has_changed(shop):
    first = active_version(shop)
    idle = build(shop)
    assert (idle.users, idle.items, idle.texts_embedded, idle.index_changes) == (0, 0, 0, 0)

    with shop.store.write() as conn:
        upsert(conn, users, [{"key": 9, "id": "newcomer"}])
    write_review(shop, 100, 9, VARIANT, "The zipper is smooth.")
    report = build(shop)
    assert (report.users, report.items, report.reviews_read, report.index_changes) == (1, 1, 1, 1)
    assert (report.graph, report.model_version) == ("folded", first.id)
    assert 1 <= report.texts_embedded <= 2  # the review's summary, and its span
    assert Embeddings.load(first.graph_file).user(9) is not None
    tallies = {row[:2]: Tally.model_validate_json(row[-1]) for row in dump(shop, profiles)}
    assert tallies["item", PARENT].reviews == sum(row[3] in (PARENT, VARIANT) for row in dump(shop, reviews))
    assert "zipper" in tallies["user", 9].statements()[0]
    assert ("item", VARIANT) not in tallies

    write_review(shop, 100, 9, VARIANT, None)
    with shop.store.write() as conn:
        conn.execute(users.delete().where(users.c.key == 9))
    assert build(shop).index_changes == 1
    assert not any("zipper" in str(dump(shop, table)) for table in (readings, workings, profiles))
    assert not {("user", 9), ("review", 100)} & {row[1:3] for row in dump(shop, vectors)}

    with shop.store.write() as conn:
        conn.execute(items.update().where(items.c.key == 1).values(revision=items.c.revision + 1))
    with ThreadPoolExecutor(2) as pool:  # the second builder waits, then finds nothing to do
        assert sorted(report.items for report in pool.map(build, [shop, shop])) == [0, 1]


texts = st.none() | st.just("") | st.integers(0, 2).map(long_review) | st.integers(0, 5).map(short_review)
edits = st.tuples(st.integers(10, 23), st.none() | st.integers(1, 3), st.sampled_from([1, 2, VARIANT]), texts)


@settings(max_examples=4)
@given(st.lists(st.lists(edits, min_size=1, max_size=8), min_size=2, max_size=4))
def test_any_changes_leave_what_recomputing_everything_gives(tmp_path_factory, rounds):
    """The paper's prompt has both the highlights and the trees."""
    workspace = workspace_at(tmp_path_factory.mktemp("changes"), summariser="extractive", group_size=2)
    profiler = Profiler(workspace, "paper")
    embedder = Embedder(workspace, workspace.settings.encoder, "encoder")

    def refresh() -> list[object]:
        sweep(workspace.store)
        pipeline.refresh_profiles(workspace, profiler, embedder, pipeline.BuildReport())
        # A highlight keeps the id that it was first given.
        nameless = re.sub(r'"id":"h\w+"', "", str(dump(workspace, profiles)))
        return [nameless, *(dump(workspace, table) for table in (readings, nodes, vectors))]

    fill(workspace, shoppers=3, review=short_review)
    for changes in rounds:
        for change in changes:
            write_review(workspace, *change)
        incremental = refresh()
    with workspace.store.write() as conn:
        for table in (readings, workings, profiles, vectors):
            conn.execute(table.delete())
        conn.execute(nodes.delete().where(nodes.c.level > 0))  # only the leaves' positions stay
    assert refresh() == incremental


def test_the_papers_comparisons(workspace):
    fill(workspace)
    for key in range(100, 111):
        write_review(workspace, key, None, 2, long_review(key))
    with workspace.store.read() as conn:
        owners = load_owners(conn, "item", [2])
    found = {}
    for method in ("tree", "second-layer", "direct", "random"):
        profiler = Profiler(with_settings(workspace, aggregation=method), "paper")
        (built,) = profiler.profile("item", owners)
        found[method] = Counter(row[2] for row in dump(workspace, nodes)), len(built.text) > SUMMARY_CHARS
    assert found == {
        "tree": ({0: 16, 1: 4, 2: 1}, False),
        "second-layer": ({0: 16, 1: 4, 2: 1}, True),
        "direct": ({0: 16, 1: 1}, False),
        "random": ({0: 4, 1: 1}, False),
    }


def test_a_users_tree_reads_the_catalogue(workspace):
    fill(workspace, shoppers=1)
    with workspace.store.read() as conn:
        owners = load_owners(conn, "user", [1])
    assert Profiler(workspace, "paper").profile("user", owners)[0].text.startswith("Gadget ")


def test_work_that_an_erasure_overtook_is_not_saved(workspace):
    fill(workspace)
    profiler = Profiler(workspace, "paper")
    with workspace.store.read() as conn:
        owners = load_owners(conn, "user", [1, 2, 3])
    with workspace.store.write() as conn:
        conn.execute(users.update().where(users.c.key == 1).values(floor=users.c.revision + 1))
        conn.execute(reviews.delete().where(reviews.c.user_key == 2))
        conn.execute(users.delete().where(users.c.key == 2))
    embedder = Embedder(workspace, workspace.settings.encoder, "encoder")
    embedder.save("user", profiler.profile("user", owners))
    assert {row[1] for table in (nodes, profiles) for row in dump(workspace, table)} == {3}
    assert {row[2] for row in dump(workspace, vectors)} == {3, 30, 31, 32, 33}
    assert [row[0] for row in dump(workspace, users, "id", "revision", "supplied_profile", "key")][1] == 4


@pytest.mark.parametrize("prompt", ["grounded", "paper"])
def test_a_killed_build_resumes(workspace, tmp_path, prompt):
    workspace = with_settings(workspace, prompt=prompt)
    unbroken = with_settings(workspace, workspace=tmp_path / "unbroken")
    for each in (workspace, unbroken):
        fill(each, review=short_review)
    encoder = unbroken.settings.encoder
    embedder = Embedder(unbroken, encoder, encoder)
    pipeline.refresh_profiles(unbroken, Profiler(unbroken, prompt), embedder, pipeline.BuildReport())
    script = """
import os, signal
from rexha_backend.building import build, embedder, pipeline
from rexha_backend.workspace import Workspace
pipeline.CHUNK_REVIEWS, save = 8, embedder.Embedder.save
def save_and_die(self, kind, built):
    save(self, kind, built)
    embedder.Embedder.save = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
embedder.Embedder.save = save_and_die
build(Workspace())
"""
    environment = environment_for(workspace.settings)
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == -9
    saved, read = len(dump(workspace, profiles)), len(dump(workspace, readings))
    assert saved == 2 and 8 < read < 32
    assert build(workspace).reviews_read == 32 - read
    for table in (readings, nodes, profiles, vectors):
        assert dump(workspace, table) == dump(unbroken, table)
    assert bool(dump(workspace, nodes)) == (prompt == "paper")


def test_changed_settings_make_a_version_that_can_be_rolled_back(shop, tiny_llama, capsys, monkeypatch):
    first = active_version(shop)
    with pytest.raises(NotFound):
        build(with_settings(shop, llm="/no/such/model"))
    assert active_version(shop) == first

    encoder = str(model_folder(first.encoder))  # the same weights under another name
    changed = with_settings(shop, llm=str(tiny_llama), prompt="paper", encoder=encoder)
    assert build(changed).index_changes == 32
    second = active_version(changed)
    assert (second.llm, second.prompt, second.encoder) == (str(tiny_llama), "paper", encoder)
    assert second.collection != first.collection
    assert dump(changed, nodes)

    write_review(shop, 100, 1, 1, "The zipper is smooth.")
    build(changed)
    monkeypatch.setenv("REXHA_WORKSPACE", str(shop.path))
    monkeypatch.setenv("REXHA_SUMMARISER", "extractive")
    assert main(["versions", "--activate", first.id, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["active"] == first.id
    assert (first.encoder_key, "review", 100) in {row[:3] for row in dump(shop, vectors)}
    assert main(["versions", "--activate", "../shop"]) == 2

    assert main(["versions", "--delete", first.id]) == 2
    assert main(["versions", "--delete", second.id]) == 0
    assert list_versions(shop) == [first]
    assert {row[0] for row in dump(shop, vectors)} == {first.encoder_key}


def test_the_graph_is_retrained_only_while_no_projector_depends_on_it(shop):
    first = active_version(shop)
    with new_version(shop, first, trained=True) as staging:
        (staging / PROJECTOR_FILE).write_bytes(b"weights")
    trained = activate(shop, staging.name)
    for user in range(1, 9):
        write_review(shop, 100 + user, user, 1 + (user + 4) % 6, "")
    report = build(with_settings(shop, prompt="paper"))
    assert (report.graph, report.model_version) == ("unchanged", trained.id)
    assert "`prompt` setting is not in effect" in report.notes[0]

    assert "projector" in build(shop, retrain_graph=True).notes[0]
    assert active_version(shop).projector_file is None

    activate(shop, first.id)
    assert build(shop).graph == "trained"
    assert len(list_versions(shop)) == 4

    file = shop.path / "own.jsonl"
    rows = [{"kind": kind, "id": f"{kind[0]}1", "embedding": [1.0, 2.0]} for kind in ("user", "item")]
    file.write_text("\n".join(map(json.dumps, rows)))
    build(shop, embeddings=file)
    assert build(shop).graph == "unchanged"
    assert Embeddings.load(active_version(shop).graph_file).user(1).tolist() == [1.0, 2.0]


def test_postgresql_gives_the_same_profiles_and_snapshots(workspace, postgres_url, built_shop, tmp_path):
    remote = Workspace(
        load_settings(workspace=workspace.path, database_url=postgres_url, summariser="extractive")
    )
    fill(remote, review=short_review)
    write_review(remote, 100, 1, VARIANT, "The zipper is smooth.")
    build(remote)
    with remote.store.read() as conn:
        assert (1, VARIANT) in hold_out(conn)
    copy = snapshot(remote, [(1, VARIANT)], tmp_path / "snapshot")
    remote.store.close()
    # What is common in a catalogue is measured only when its reviews have doubled.
    copied, expected = (
        re.sub(r'"commonness":[\d.]+', "", str(dump(each, profiles, "revision", "recipe")))
        for each in (copy, built_shop)
    )
    assert copied == expected


def test_a_forgotten_setting_does_not_discard_an_llms_summaries(workspace):
    fill(workspace)
    with workspace.store.write() as conn:
        set_meta(conn, "summariser", "endpoint")
    with pytest.raises(InvalidInput, match="summariser=endpoint"):
        build(workspace_at(workspace.path))
    assert build(workspace, dry_run=True).items == 6


def test_a_dry_run_of_the_trees_changes_nothing_and_asks_no_model(workspace):
    fill(workspace)
    endpoint = {"summariser": "endpoint", "endpoint_model": "any", "summarise_reviews": True}
    report = build(
        Workspace(load_settings(workspace=workspace.path, prompt="paper", **endpoint)), dry_run=True
    )
    assert (report.items, report.users, report.reviews_read) == (6, 8, 32)
    assert report.summariser.calls > 6 + 8  # for reviews as well as for roots
    assert report.seconds > report.summariser.seconds > 0
    assert not any(dump(workspace, table) for table in (readings, workings, nodes, profiles, vectors))
    assert list_versions(workspace) == []

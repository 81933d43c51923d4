"""Highlights while the catalogue changes, written through an endpoint on loopback."""

import pytest

from rexha_backend import writes
from rexha_backend.building import build, pipeline
from rexha_backend.errors import Unavailable
from rexha_backend.jobs.runner import Runner, finish
from rexha_backend.operations.backup import backup, restore
from rexha_backend.operations.doctor import examine
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase, receipt
from rexha_backend.store.schema import workings
from tests.changes import files_with, rows, with_settings
from tests.highlights.shop import BOILS, GLAZE, HANDLE, about, explain, profile, review, reviews


def ids(workspace):
    return {each.evidence[0].quote: each.id for each in profile(workspace).highlights}


def statements(workspace):
    return " ".join(row.content for row in rows(workspace, workings))


def test_a_new_review_changes_a_count_and_only_its_group_is_written_again(shop, endpoint):
    before = ids(shop)
    with Runner(shop) as runner:
        runner.finish(writes.put(shop, [review("new", "kettle", "It is a kettle.")]).job)
        assert (profile(shop).reviews, endpoint.items) == (25, [])
        runner.finish(writes.put(shop, [review("newer", "kettle", BOILS)]).job)
    assert (about(shop, "boils").reviewers, profile(shop).provisional) == (4, False)
    ((group,),) = (item["groups"] for item in endpoint.items)
    assert all("boils" in sentence for sentence in group["sentences"])
    assert ids(shop) == before


def test_counts_change_while_the_writer_is_down(shop, endpoint):
    endpoint.down = True
    with Runner(shop) as runner:
        job = writes.put(shop, [review("new", "kettle", BOILS)]).job
        with pytest.raises(Unavailable, match="is stored"):
            runner.finish(job)
        assert (about(shop, "boils").reviewers, profile(shop).provisional) == (4, True)
        endpoint.down = False
        runner.finish(job)
    assert not profile(shop).provisional


def test_erasure_withdraws_all_that_the_review_was_in_the_prompt_of_while_the_writer_is_down(shop, endpoint):
    assert all(word in statements(shop) for word in ("handle", "boils", "rattles"))
    endpoint.down, written = True, "the handle stays cool"
    issued = erase(shop, "review", "lid0")
    assert issued.removed["statements"] == 3  # one call held all of the kettle's groups
    assert written not in statements(shop)
    assert "glaze" in statements(shop)
    (served,) = explain(shop, "kettle")
    assert served.provisional and HANDLE in {evidence.quote for evidence in served.evidence}
    assert "rattles" not in served.model_dump_json() + profile(shop).model_dump_json()

    with Runner(shop) as runner:
        with pytest.raises(Unavailable):
            runner.finish(issued.job)
        assert receipt(shop, issued.id).complete
        assert not files_with(shop, review("lid0", "kettle", "")["text"].strip())
        assert (profile(shop).provisional, about(shop, "handle").reviewers) == (True, 4)
        endpoint.down = False
        runner.finish(issued.job)
    assert written in statements(shop)
    assert "rattles" not in str(endpoint.items)


def test_a_block_lowers_a_count_and_drops_what_it_leaves_unsupported(shop):
    blocked = {"review": ["handle0", "boils0", "boils1", "glaze0", "glaze1"], "word": ["rattles"]}
    before = profile(shop)
    update_blocks(shop.store, blocked, {})
    assert [(each.text, each.reviewers) for each in profile(shop).highlights] == [(HANDLE, 3)]
    assert (profile(shop).text, profile(shop, "mug").highlights) == (HANDLE, [])
    kettle, mug = explain(shop, "kettle", "mug")
    assert "handle" in kettle.text
    served = kettle.model_dump_json() + mug.model_dump_json()
    assert not any(word in served for word in ("handle0", "boils", "rattles", "glaze"))
    update_blocks(shop.store, {}, blocked)
    assert profile(shop) == before


def test_unwritten_items_are_served_from_quotes_or_facts_and_the_popular_are_written_first(
    unbuilt, endpoint, monkeypatch
):
    monkeypatch.setattr(pipeline, "CHUNK_REVIEWS", 1)
    endpoint.down = True
    with pytest.raises(Unavailable):
        build(unbuilt)
    writes.put(
        unbuilt,
        reviews("new", "jug", GLAZE, 1),
        facts=[{"item_id": "rack", "relation": "material", "value": "oak"}],
    )
    kettle, jug, rack = explain(unbuilt, "kettle", "jug", "rack")
    assert kettle.provisional and jug.provisional and rack.provisional
    assert "handle stays cool" in kettle.text and "deep blue" in jug.text and "oak" in rack.text

    endpoint.down = False
    build(unbuilt)
    assert [item["title"] for item in endpoint.items] == ["Kettle", "Mug", ""]
    assert not profile(unbuilt).provisional


def test_only_a_build_pays_for_a_whole_rebuild(shop, endpoint, tmp_path):
    before = ids(shop)
    backup(shop, tmp_path / "backup")
    changed = with_settings(shop, endpoint_model="dearer")
    finish(changed, writes.put(changed, [review("new", "kettle", BOILS)]).job)
    assert (about(changed, "boils").reviewers, profile(changed).provisional) == (4, True)
    examine(changed)
    restore(changed, tmp_path / "backup", replace=True)
    assert not endpoint.items
    assert ids(changed) == before

    assert build(changed).summariser.calls == len(endpoint.items) == 2
    assert (ids(changed), profile(changed).provisional) == (before, False)


def test_a_rebuild_writes_afresh_and_another_writer_keeps_the_ids(shop, endpoint):
    before = ids(shop)
    finish(shop, writes.rebuild(shop, item_ids=["kettle"]).job)
    assert [len(item["groups"]) for item in endpoint.items] == [3]
    assert ids(shop) == before
    for summariser in ("shipped", "extractive"):
        report = build(with_settings(shop, summariser=summariser))
        assert report.reviews_read == 0
        assert report.summariser.calls == (4 if summariser == "shipped" else 0)
        assert ids(shop) == before

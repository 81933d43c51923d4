"""A blocked review counts for as little as one that was never written."""

from contextlib import closing

import pytest

from rexha_backend.building import build
from rexha_backend.cli import main
from rexha_backend.desk.editor import save_edits
from rexha_backend.desk.messages import ApplyEditsRequest, Change
from rexha_backend.explain.explainer import Explainer
from rexha_backend.graph.interactions import load_interactions
from rexha_backend.ingest import ingest
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.operations.backup import backup, restore
from rexha_backend.operations.doctor import examine
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase
from rexha_backend.processes.children import environment_for
from rexha_backend.store.schema import indexed, outbox
from rexha_backend.types import Query
from tests.answering.test_withdrawals import profile_of
from tests.changes import profile, rows
from tests.conftest import workspace_at
from tests.copies import copy_workspace

FAKES = [f"fake{n}" for n in range(4)]


@pytest.fixture(scope="module")
def bombed(tmp_path_factory):
    """Three shoppers love the mug, and four reviews pull it down, one of them under Ann's name."""
    workspace = workspace_at(tmp_path_factory.mktemp("bombed") / "workspace", summariser="extractive")
    praise = ["The handle is comfortable.", "It keeps coffee hot for hours.", "The glaze is beautiful."]
    rows = [(f"real{n}", f"fan{n}", "mug", 5, text) for n, text in enumerate(praise)]
    rows += [(id_, f"troll{n}" if n else "ann", "mug", 1, "Awful." * (n % 2)) for n, id_ in enumerate(FAKES)]
    rows += [("own", "ann", "pan", 5, "It heats evenly.")]
    ingest(workspace, [dict(zip(("id", "user", "item", "rating", "text"), row, strict=True)) for row in rows])
    build(workspace)
    return workspace


@pytest.fixture
def shop(bombed, tmp_path):
    return workspace_at(copy_workspace(bombed, tmp_path / "shop"), summariser="extractive")


def block_on_the_desk(store):
    edits = [Change(action="block_review", review_id=id_) for id_ in FAKES]
    save_edits(store, "eve", ApplyEditsRequest(edits=edits))


def counts(catalogue):
    [pair] = catalogue.lookup([Query(user_id="ann", item_id="mug")])
    item, user = pair.item.tally, pair.user.tally
    return item.reviews, item.written, item.ratings, user.ratings, pair.norms.ratings, len(pair.history)


@pytest.mark.parametrize(
    "block", [lambda store: update_blocks(store, {"review": FAKES}, {}), block_on_the_desk]
)
def test_it_leaves_every_count_at_once_and_returns_when_the_block_is_lifted(shop, block):
    with closing(Catalogue(shop)) as catalogue:
        before = counts(catalogue)
        block(shop.store)
        assert counts(catalogue) == (3, 3, {5: 3}, {5: 1}, {5: 4}, 1)
        assert profile_of(shop, item_id="mug").reviews == 3 and profile_of(shop, user_id="ann").reviews == 1
        update_blocks(shop.store, {}, {"review": FAKES})
        assert counts(catalogue) == before == (7, 5, {5: 3, 1: 4}, {5: 1, 1: 1}, {5: 4, 1: 4}, 2)


def test_it_decides_no_fit_no_recommendation_and_no_edge(shop):
    def verdict():
        recommended = [each.item_id for each in explainer.recommend("", generate=False)]
        with shop.store.read() as conn:
            edges = len(load_interactions(conn))
        return explainer.explain("", "mug", generate=False).fit, recommended, edges

    with Explainer(shop) as explainer:
        assert verdict() == ("poor", ["pan"], 8)
        update_blocks(shop.store, {"review": FAKES}, {})
        assert verdict() == ("good", ["mug", "pan"], 4)
        build(shop)
        assert verdict() == ("good", ["mug", "pan"], 4)


def test_it_is_not_counted_among_the_quotes_that_stand_in_after_an_erasure(shop):
    update_blocks(shop.store, {"review": FAKES}, {})
    erase(shop, "review", "real0")
    with closing(Catalogue(shop)) as catalogue:
        [pair] = catalogue.lookup([Query(item_id="mug")])
    assert not pair.item.is_built and (pair.item.tally.reviews, pair.item.tally.ratings) == (2, {5: 2})


@pytest.mark.parametrize(
    ("block", "lift"),
    [("block --review real1", "block --remove --review real1"), ("desk block-review real1", "desk undo 1")],
)
def test_a_command_builds_the_profiles_without_it_and_then_with_it(shop, monkeypatch, block, lift):
    def state():
        tastes = profile_of(shop, user_id="fan1").highlights
        return "coffee" in profile(shop, "mug"), len(tastes), len(rows(shop, indexed))

    monkeypatch.setattr("os.environ", environment_for(shop.settings))
    _, _, in_index = before = state()
    assert main(block.split()) == 0 and state() == (False, 0, in_index - 1)
    assert main(lift.split()) == 0 and state() == before == (True, 1, in_index)


def test_only_a_change_to_a_stored_review_leaves_work(shop):
    update_blocks(shop.store, {"review": ["real1"]}, {})
    assert {row.kind for row in rows(shop, outbox)} == {"item", "user"}
    build(shop)
    update_blocks(shop.store, {"review": ["real1", "unknown"], "word": ["real0"]}, {})
    assert not rows(shop, outbox)


def test_a_restore_builds_under_the_list_that_it_keeps(shop, tmp_path):
    update_blocks(shop.store, {"review": ["real1"]}, {})
    build(shop)
    backup(shop, tmp_path / "backup")
    update_blocks(shop.store, {"review": ["real0"]}, {"review": ["real1"]})
    restore(shop, tmp_path / "backup", replace=True)
    assert "coffee" in profile(shop, "mug") and "handle" not in profile(shop, "mug")
    assert not examine(shop, repair=False)

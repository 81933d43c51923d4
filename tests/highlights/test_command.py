"""`rexha profile`"""

import json

import pytest

from rexha_backend import writes
from rexha_backend.cli import main
from rexha_backend.plugins.blocklist import update_blocks
from tests.highlights.shop import BOILS, HANDLE, LID, REVIEWS


@pytest.fixture
def rexha(shop, monkeypatch, capsys):
    monkeypatch.setenv("REXHA_WORKSPACE", str(shop.path))

    def run(*arguments, fails=False):
        assert bool(main(["profile", *arguments])) == fails
        captured = capsys.readouterr()
        return captured.err if fails else captured.out

    return run


def test_an_items_highlights_are_ordered_counted_and_cited(rexha):
    shown = json.loads(rexha("--item", "kettle", "--json"))
    assert (shown["title"], shown["reviews"], shown["provisional"]) == ("Kettle", 24, False)
    assert shown["text"].startswith(f"{HANDLE} {BOILS} ")
    assert [(each["text"], each["polarity"], each["reviewers"]) for each in shown["highlights"]] == [
        (HANDLE, "praise", 4),
        (BOILS, "praise", 3),
        (LID, "complaint", 2),
    ]
    texts, printed = {row["id"]: row["text"] for row in REVIEWS}, rexha("--item", "kettle")
    for highlight in shown["highlights"]:
        assert f"{highlight['label']} ({highlight['reviewers']})" in printed
        assert highlight["evidence"]
        for cited in highlight["evidence"]:
            assert texts[cited["id"]].startswith(cited["quote"]) and cited["id"] in printed
            assert cited["rating"] == 4 and cited["quote"][cited["start"] : cited["end"]]


def test_a_shoppers_tastes_cite_their_own_reviews(rexha):
    (taste,) = json.loads(rexha("--user", "by-lid0", "--json"))["highlights"]
    assert (taste["text"], taste["polarity"]) == (LID, "complaint")
    assert [(cited["kind"], cited["id"]) for cited in taste["evidence"]] == [("history", "lid0")]


def test_a_variant_shows_its_parents_highlights_and_a_new_item_says_that_it_has_none_yet(rexha, shop):
    writes.put(shop, items=[{"item_id": "red", "parent_id": "kettle"}, {"item_id": "jug"}])
    assert HANDLE in rexha("--item", "red")
    assert rexha("--item", "jug").startswith("jug\n\nIts highlights are still to be written.")
    assert "still to be written" not in rexha("--item", "tray")


def test_what_cannot_be_shown_gets_a_reason(rexha, shop, tmp_path):
    update_blocks(shop.store, {"item": ["mug"]}, {})
    assert "block list" in rexha("--item", "mug", fails=True)
    assert "no item 'pan'" in rexha("--item", "pan", fails=True)
    assert "no user 'ann'" in rexha("--user", "ann", fails=True)
    assert "An id must" in rexha("--item", "", fails=True)
    assert "rexha ingest" in rexha("--item", "mug", "--workspace", str(tmp_path / "none"), fails=True)

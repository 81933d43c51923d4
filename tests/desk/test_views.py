"""The catalogue, an item's detail and the log."""

import re
import shlex
from pathlib import Path

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.cli import main
from tests.desk.at_desk import edit, logged
from tests.highlights.shop import FIRE, HANDLE, about, review


def test_the_catalogue_is_sorted_filtered_searched_and_paged(desk, endpoint):
    shop = desk.workspace
    assert desk.ids() == ["kettle", "mug", "tray"]
    assert (desk.ids(offset=1, count=1), desk.ids(search="TRA"), desk.ids(search="%")) == (
        ["mug"],
        ["tray"],
        [],
    )
    assert (desk.ids(filter="unreviewed"), desk.ids(filter="empty")) == (["kettle", "mug"], ["tray"])
    kettle = desk.page(sort="complaints", count=1).items[0]
    assert (kettle.complaints, kettle.reviews, len(kettle.highlights)) == (2, 24, 3)
    assert "handle" in kettle.text and kettle.seen == desk.item().seen

    endpoint.line = lambda _: "it wins 99 prizes | Prizes"
    added = [review("fire", "kettle", FIRE), review("tray", "tray", "The bamboo feels smooth and sturdy.")]
    writes.put(shop, added, [{"item_id": "red-mug", "parent_id": "mug"}])
    build(shop)
    edit(shop, "approve_item", item_id="red-mug")
    assert "tray" in desk.ids(filter="rejected") and desk.ids(filter="safety") == ["kettle"]
    page = desk.page(filter="approved", search="mug")
    assert (page.total, page.coverage.items, page.coverage.approved, page.coverage.safety) == (1, 3, 1, 1)
    assert [each.review_id for each in desk.item().safety_reports] == ["fire"]


def test_an_item_has_every_highlight_and_quote(desk):
    shop = desk.workspace
    hidden, blocked = edit(shop, "hide", "lid"), edit(shop, "block_review", review_id="handle1")
    item, handle, lid = desk.item(), desk.highlight("handle"), desk.highlight("lid")
    assert (lid.hidden, lid.withheld, lid.edits, item.edits) == (
        True,
        "It is hidden.",
        [hidden],
        [blocked, hidden],
    )
    assert "lid" not in item.summary + item.preview.full and "handle" in item.summary
    assert 0 < len(item.preview.short) <= 120 and item.preview.label and item.preview.disclosure
    assert (handle.reviewers, len(handle.quotes)) == (about(shop, "handle").reviewers, 4)
    assert {each.review_id: each.blocked_by for each in handle.quotes if each.blocked} == {
        "handle1": blocked.id
    }
    for quote in handle.quotes:
        assert (quote.quote, quote.rating) == (HANDLE, 4) and quote.start < quote.end
        assert quote.review_text.endswith("days ago.")
    assert logged(shop, before=blocked.id) == [hidden] and not logged(shop, item_id="mug")


def test_the_manuals_commands_succeed(desk, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/editing.md").read_text()
    stand_ins = {"ITEM": "kettle", "HIGHLIGHT": desk.highlight("handle").id, "REVIEW": "handle0"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REXHA_WORKSPACE", str(desk.workspace.path))
    for line in re.findall("^rexha (desk .*)", page, re.MULTILINE):
        command = [stand_ins.get(word, word) for word in shlex.split(line, comments=True)]
        assert main(command) == 0, (command, capsys.readouterr().err)
    actions = {
        "approve",
        "approve_item",
        "reword",
        "pin",
        "hide",
        "block_quote",
        "block_review",
        "block_word",
    }
    assert {(each.action, each.caller) for each in logged(desk.workspace)} == {
        (a, "command line") for a in actions
    }
    for bad in (["hide", "kettle"], ["undo", "x"], ["list", "--text", "x"], ["export", "highlights.csv"]):
        assert main(["desk", *bad]) == 2

"""Each of the desk's actions and its undo, at both widths, as gRPC then answers."""

import csv

import pytest
from playwright.sync_api import expect

from tests.console.gestures import click, settle, undo, visit
from tests.console.site import ITEM, PENDING

UNSUPPORTED = "it comes with a golden trombone"


@pytest.fixture
def desk(any_page, site):
    """The item's page. Whatever a test does there, it must also undo."""
    before = site.served()
    visit(any_page, "item", item=ITEM)
    yield any_page
    assert site.served() == before


@pytest.fixture
def lead(site):
    """The highlight that the item's explanation begins with."""
    explanation, profile = site.served()
    return next(each for each in profile.highlights if each.id == explanation.reasons[0].highlight_id)


def row_of(page, highlight_id, item_id=ITEM):
    return page.locator(f'[data-row="{item_id} {highlight_id}"]')


def test_a_highlight_is_approved(any_page, site):
    item_id = PENDING[0]
    first = next(
        each for each in site.ask("get-item", item_id=item_id)["highlights"] if each["reviewers"] > 1
    )
    visit(any_page, "item", item=item_id)
    row = row_of(any_page, first["id"], item_id)
    for reverse in (lambda: undo(any_page), lambda: click(row, "Unapprove")):
        click(row, "Approve")
        expect(row.locator(".badge.good")).to_have_text("Approved")
        assert [each.id for each in site.served(item_id)[1].highlights] == [first["id"]]
        reverse()
        assert not site.served(item_id)[1].highlights


def test_an_item_is_approved_and_undoing_returns_to_it(any_page, site):
    visit(any_page, "catalogue", filter="unreviewed")
    first, second, _ = site.ask("list-items", filter="unreviewed")["items"]
    click(any_page, "Review one by one")
    click(any_page, "Approve and next")
    expect(any_page.locator("h1")).to_have_text(second["title"])
    assert site.served(first["item_id"])[0].text == first["text"] != ""
    undo(any_page)
    expect(any_page.locator("h1")).to_have_text(first["title"])
    assert not site.served(first["item_id"])[0].reasons


def test_a_rewording_is_served_and_an_unsupported_one_is_doubted_first(desk, site, lead):
    row = row_of(desk, lead.id)
    click(row, "Reword")
    row.get_by_label("Label").fill("House favourite")
    click(row, "Save")
    if row.get_by_role("alert").count():  # the checker may doubt a label too
        click(row, "Save anyway")
    assert site.served()[0].label == "House favourite"
    expect(desk.locator(".as-label p")).to_have_text("House favourite")
    undo(desk)

    click(row, "Reword")
    row.get_by_label("Reviewers say").fill(UNSUPPORTED)
    click(row, "Save")
    expect(row.get_by_role("alert")).to_contain_text("support")
    assert "trombone" not in str(site.served())
    click(row, "Save anyway")
    assert "golden trombone" in site.served()[0].text
    expect(desk.locator(".as-full")).to_contain_text("golden trombone")
    click(row, "Restore wording")


def test_a_pinned_highlight_leads(desk, site, lead):
    other = next(each for each in site.served()[1].highlights if each.polarity == "praise" and each != lead)
    click(row_of(desk, other.id), "Pin to top")
    expect(desk.locator(".highlight .chip").first).to_have_text(other.label)
    assert site.served()[0].reasons[0].highlight_id == other.id
    undo(desk)
    click(desk.locator("#toast"), "Redo")
    assert site.served()[0].reasons[0].highlight_id == other.id
    click(row_of(desk, other.id), "Unpin")


def test_a_hidden_highlight_is_not_served_and_the_log_undoes_it(desk, site, lead):
    click(row_of(desk, lead.id), "Hide")
    explanation, profile = site.served()
    assert lead.id not in [each.id for each in profile.highlights]
    assert lead.id not in [each.highlight_id for each in explanation.reasons]
    desk.get_by_role("link", name="Log", exact=True).click()
    latest = desk.locator(".log .edit").first
    expect(latest).to_contain_text(f"Hid \u201c{lead.label}\u201dHush Burr Grinder")
    expect(latest).to_contain_text("by editor")
    click(latest, "Undo")
    expect(latest.locator(".badge")).to_have_text("Undone")


@pytest.mark.parametrize("action", ["Block quote", "Block review"])
def test_a_blocked_quote_or_review_is_not_cited(desk, site, lead, action):
    def cited():
        explanation, profile = site.served()
        return [*explanation.evidence, *(one for each in profile.highlights for one in each.evidence)]

    blocked = lead.evidence[-1]
    row_of(desk, lead.id).locator("summary").first.click()
    quote = row_of(desk, lead.id).locator(".review", has=desk.locator("q", has_text=blocked.quote))
    for reverse in (lambda: undo(desk), lambda: click(quote, "Unblock")):
        assert blocked in cited()
        click(quote, action)
        expect(quote.locator(".badge")).to_be_visible()  # the quotes stay open
        assert blocked.quote not in [each.quote for each in cited()]
        assert action == "Block quote" or blocked.id not in [each.id for each in cited()]
        reverse()


def test_a_blocked_word_is_not_served(desk, site, lead):
    word = max(lead.text.rstrip(".").split(), key=len).lower().strip(",")
    click(desk, "Block a word")
    desk.get_by_label("Word or phrase").fill("?!")
    click(desk, "Block")
    expect(desk.locator("dialog").get_by_role("alert")).to_be_visible()
    desk.get_by_label("Word or phrase").fill(word)
    click(desk, "Block")
    expect(desk.locator("dialog")).to_have_count(0)
    assert lead.text not in [each.text for each in site.served()[1].highlights]
    settle(desk)
    undo(desk)


def test_a_spreadsheet_is_exported_edited_and_imported(desk, site, lead, tmp_path):
    visit(desk, "catalogue", search="hush")
    with desk.expect_download() as download:
        click(desk, "Export spreadsheet")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["item_id"] for row in rows} == {ITEM}
    next(row for row in rows if row["text"] == lead.text)["text"] = UNSUPPORTED
    rows.append(rows[0] | {"ref": "lost"})
    rows[0]["title"] = "Caf\u00e9"
    with (tmp_path / "edited.csv").open("w", newline="", encoding="cp1252") as file:  # as Excel saves it
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)

    with desk.expect_file_chooser() as chooser:
        click(desk, "Import edits")
    chooser.value.set_files(tmp_path / "edited.csv")
    expect(desk.locator(".report > p")).to_contain_text(["Skipped", "support", "Reworded"])
    assert "trombone" not in str(site.served())
    click(desk, "Apply 1 change")
    expect(desk.locator(".entry .shown")).to_contain_text("golden trombone")
    assert "golden trombone" in site.served()[0].text
    undo(desk)


def test_wording_that_changed_unseen_is_not_approved(page, site):
    item_id = PENDING[0]
    visit(page, "item", item=item_id)
    first = site.ask("get-item", item_id=item_id)["highlights"][0]
    change = {"action": "reword", "item_id": item_id, "highlight_id": first["id"], "text": UNSUPPORTED}
    site.ask("apply-edits", edits=[change])
    click(page, "Approve and next")
    expect(page.locator(".toast.bad")).to_be_visible()
    expect(row_of(page, first["id"], item_id)).to_contain_text("golden trombone")
    assert site.ask("list-edits", count=1)["edits"][0]["action"] == "reword"


def test_a_notice_leaves_unless_it_is_pointed_at(page, lead):
    page.clock.install()
    visit(page, "item", item=ITEM)
    click(row_of(page, lead.id), "Hide")
    page.locator(".toast").hover()
    page.clock.run_for(15_000)
    expect(page.locator(".toast")).to_be_visible()
    page.mouse.move(0, 0)
    page.clock.run_for(15_000)
    expect(page.locator(".toast")).to_have_count(0)

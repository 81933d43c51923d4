"""The main path, by keyboard alone, in Chromium and in Firefox."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.calls import eventually
from tests.console.firefox import open_firefox
from tests.console.gestures import press, settle, visit
from tests.console.site import PENDING


@pytest.fixture
def firefox_page(site, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not installed.")
    with open_firefox(program, tmp_path, site.server.http_address) as page:
        page.goto("/console/icon.svg")
        page.evaluate(f"sessionStorage.setItem('key', '{site.key}')")
        yield page


@pytest.mark.parametrize("fixture", ["page", "firefox_page"], ids=["chromium", "firefox"])
def test_a_queue_is_corrected_and_approved_by_keyboard(fixture, request, site):
    page = request.getfixturevalue(fixture)
    first, second, third = site.ask("list-items", filter="unreviewed")["items"]

    def shown(selector):
        """The texts of the visible matches, once there are some."""
        visible = f"[...document.querySelectorAll('{selector}')].filter(one => one.checkVisibility())"
        texts = eventually(lambda: page.evaluate(f"{visible}.map(one => one.textContent)"), 60)
        settle(page)
        return texts

    page.goto("/#catalogue?filter=unreviewed")
    assert len(shown(".entry")) == 3
    press(page, "j", "Enter")
    assert shown(".place") == ["1 of 3Unreviewed"]

    press(page, "j", "Enter")
    assert shown(".review") and shown(".highlight kbd") == ["Y", "R", "T", "H"]
    press(page, "j", "q")
    assert len(set(shown(".review.off > p"))) == 1
    press(page, "u", "k", "r")
    page.keyboard.type("a hat and a pen are in the box")  # these letters are also shortcuts
    press(page, "Enter")
    assert "support" in shown(".reword .warning")[0]
    press(page, "Enter", "t", "a")
    assert shown("h1") == [second["title"]]
    assert "hat and a pen are in the box" in site.served(first["item_id"])[0].text

    press(page, "n", "p")
    assert shown(".place strong") == ["2 of 3"]
    press(page, "a", "a")
    assert shown(".catalogue .hint") == ["There are none."]
    assert all(site.served(item_id)[0].reasons for item_id in PENDING)
    press(page, "u")
    assert shown("h1") == [third["title"]]
    assert not site.served(third["item_id"])[0].reasons


def test_the_queue_runs_past_a_page_of_the_catalogue(page, site):
    listed = site.ask("list-items", sort="title", count=100)["items"]
    visit(page, "catalogue", sort="title")
    page.locator(".entry a").last.click()
    expect(page.locator(".place")).to_contain_text(f"25 of {len(listed)}")
    page.reload()
    expect(page.locator(".place")).to_contain_text("25 of")
    press(page, "n")
    expect(page.locator("h1")).to_have_text(listed[25]["title"])


def test_a_key_that_is_held_down_approves_one_item(page, site):
    visit(page, "catalogue", filter="unreviewed")
    press(page, "s")
    for _ in range(3):
        page.keyboard.down("a")
        settle(page)
    assert site.ask("list-items", count=1)["coverage"]["unreviewed"] == len(PENDING) - 1


def test_a_text_of_catalogue_facts_can_be_approved(page, site):
    item_id = next(
        each["item_id"] for each in site.ask("list-items", filter="empty")["items"] if each["text"]
    )
    assert not site.served(item_id)[0].text
    visit(page, "item", item=item_id)
    press(page, "a")
    assert site.served(item_id)[0].text

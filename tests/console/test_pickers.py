"""Finding an item or a shopper."""

import pytest
from playwright.sync_api import expect

from tests.console.gestures import visit
from tests.console.site import ITEM, MARKUP, ODD_ID, SIGNED


@pytest.fixture
def item(page):
    visit(page, "explain", item=ITEM)
    return page.get_by_role("combobox", name="Item")


@pytest.fixture
def shopper(page, item):
    return page.get_by_role("combobox", name="Shopper")


def test_an_exact_title_beats_one_that_contains_it(page, item):
    for typed, title in (("french press", "French Press"), ("steel french", "Steel French Press")):
        item.fill(typed)
        item.press("Enter")
        expect(page.locator("article h2")).to_have_text(title)


def test_tab_takes_the_match_that_the_arrows_reached(page, shopper):
    shopper.fill("u1")
    expect(page.get_by_role("option")).to_have_count(10)
    second = page.get_by_role("option").nth(1).inner_text().split()[0]
    for key in ("ArrowDown", "ArrowDown", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("article .heading p")).to_have_text(f"for {second}")


def test_search_forgives_and_says_when_it_has_none_or_more(page, item):
    for typed, found in (("ZOE'S creme whisk", f"{SIGNED}extra-0"), ("%_", MARKUP + ODD_ID)):
        item.fill(typed)
        expect(page.get_by_role("option")).to_have_text([found])
    item.fill("spare")
    expect(page.locator(".options:visible")).to_contain_text("There are more")
    item.fill("trombone")
    item.press("Enter")
    expect(page.locator(".options:visible")).to_have_text("No matches")
    expect(page.locator("article h2")).to_have_text("Hush Burr Grinder")
    visit(page, "catalogue", search="zoe's creme whisk")
    expect(page.locator(".entry h2")).to_have_text([SIGNED])


def test_a_mistyped_shopper_is_shown_as_a_new_one(page, shopper):
    shopper.fill("u0")
    shopper.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("No such shopper as \u201cu0\u201d; shown as a new one.")
    expect(page.locator("article .heading p")).to_have_text("for a new shopper")
    expect(page.locator("article .heading p a")).to_have_count(0)


def test_shoppers_are_listed_with_their_reviews_the_most_first(page, shopper, site):
    shopper.click()
    expect(page.get_by_role("option")).to_have_count(12)
    listed = [each.split() for each in page.get_by_role("option").all_inner_texts()]
    counts = [int(count) for _, count, _ in listed]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] == site.grpc.profile(user_id=listed[0][0]).reviews


def test_a_link_to_an_unknown_item_names_it(page):
    visit(page, "explain", item="missing")
    expect(page.get_by_role("alert")).to_contain_text("missing")

"""What a user does on a page."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.calls import eventually


def settle(page):
    eventually(lambda: page.evaluate("!document.querySelector('[aria-busy]')"), 60)


def visit(page, view, **fields):
    page.goto(f"/#{view}?{urlencode(fields)}")
    expect(page.locator(f".results.{view}")).to_be_attached()
    settle(page)


def click(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()
    settle(getattr(within, "page", within))


def press(page, *keys):
    """The console ignores a shortcut until it has shown the last one's result."""
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def undo(page):
    click(page.locator("#toast"), "Undo")
    expect(page.locator("#toast")).to_contain_text("ndone")

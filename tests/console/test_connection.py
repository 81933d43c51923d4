"""Keys, and a server that is away."""

import shlex

import httpx
import psutil
from playwright.sync_api import expect

from rexha_backend.cli import main
from tests.console.gestures import click, visit
from tests.console.site import ITEM


def test_the_prompts_own_command_makes_a_key_that_works(page, site, monkeypatch, capsys):
    page.evaluate("sessionStorage.clear()")
    page.goto("/")
    for key, words in (("wrong", "does not know that key"), (site.read_key, "admin scope")):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(words)
    monkeypatch.setenv("REXHA_WORKSPACE", str(site.folder))
    assert main(shlex.split(page.locator("dialog code").inner_text())[1:]) == 0
    page.get_by_label("API key").fill(capsys.readouterr().out)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Coverage")).to_be_visible()


def test_a_dismissed_prompt_stays_away_until_it_is_asked_for(page, site):
    page.evaluate("sessionStorage.clear()")
    page.goto("/#status")
    page.get_by_label("API key").press("Escape")
    for _ in range(2):  # the second refresh shows that no dialog held up the first
        page.wait_for_event("response", lambda response: "get-stats" in response.url)
    expect(page.locator("dialog")).to_have_count(0)
    click(page, "Enter a key")
    page.get_by_label("API key").fill(site.key)
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(6)


def test_the_consoles_own_calls_need_the_admin_scope(site):
    for route in ("search", "titles", "tree"):
        address = f"{site.server.http_address}/console/{route}"
        assert httpx.post(address, json={}).status_code == 401
        assert (
            httpx.post(address, json={}, headers={"authorization": f"Bearer {site.read_key}"}).status_code
            == 403
        )


def test_a_view_recovers_when_the_server_is_back(page):
    visit(page, "explain", item=ITEM)
    item = page.get_by_role("combobox", name="Item")
    page.context.set_offline(True)
    item.press("Enter")
    expect(page.locator(".results")).to_contain_text("cannot be reached")
    item.fill("Steel French Press")
    item.press("Enter")
    expect(page.locator(".options:visible")).to_contain_text("cannot be reached")
    assert page.url.endswith(f"item={ITEM}")
    page.context.set_offline(False)
    expect(page.locator("article h2")).to_have_text("Hush Burr Grinder")
    item.press("Enter")
    expect(page.locator("article h2")).to_have_text("Steel French Press")


def test_status_warns_when_the_server_is_paused(page, site):
    page.goto("/#status")
    expect(page.locator("main")).to_contain_text("These figures are from")
    server = psutil.Process(site.server.pid)
    server.suspend()
    try:
        expect(page.get_by_role("alert")).to_contain_text("not answering. These figures are from")
    finally:
        server.resume()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_status_gives_no_latency_before_the_first_call(page, site):
    fresh = dict.fromkeys(site.ask("get-stats"), 0)
    page.route("**/get-stats", lambda route: route.fulfill(json=fresh))
    page.goto("/#status")
    expect(page.get_by_label("Median latency")).to_have_text("Median latency\u2014No calls yet")

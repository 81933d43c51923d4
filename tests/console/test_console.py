"""The console in Chromium, against a real server."""

import shutil
from contextlib import closing
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from rexha_backend.building import build
from rexha_backend.building.profiler import Profiler
from rexha_backend.ingest import ingest
from rexha_backend.plugins.keys import create_key
from rexha_backend.store.lookups import find_items
from rexha_backend.store.owners import load_owners
from rexha_backend.store.schema import items, reviews

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
ODD_ID = "a&b=c#d?e/%_"
PRAISE = "\U0001f44d\U0001f44d The lid is sturdy."  # outside the range where JavaScript counts characters
DANGER = "The battery caught fire while charging and burned my hand."
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(new_shop):
    """The address of a server that needs a key, its admin key and a read key."""
    shop = new_shop()
    written = [("u01", 5, PRAISE), ("u02", 1, DANGER)]
    ingest(shop.workspace, [{"user_id": u, "item_id": ODD_ID, "rating": r, "text": t} for u, r, t in written])
    build(shop.workspace)
    with shop.workspace.store.read() as conn:
        owners = load_owners(conn, "item", [find_items(conn, ["hush-grinder"])["hush-grinder"].key])
    with closing(Profiler(shop.workspace, "paper")) as profiler:
        profiler.profile("item", owners)  # saves its tree, which no other item has
    with shop.workspace.store.write() as conn:  # ingest would strip the markup
        conn.execute(items.update().where(items.c.id == ODD_ID).values(title=MARKUP))
        conn.execute(reviews.update().where(reviews.c.text == DANGER).values(title=MARKUP))
    key = create_key(shop.workspace.store, "console", "admin")
    storefront = create_key(shop.workspace.store, "storefront", "read")
    with shop.launch(triton=False) as server:
        yield server.http_address, key, storefront


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]  # loopback only
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser, site):
    """A page that has the key, and must neither throw nor ask another site for anything."""
    address, key, _ = site
    page = browser.new_page(base_url=address)
    page.set_default_timeout(60_000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    page.goto("/console/icon.svg")
    page.evaluate("key => sessionStorage.setItem('key', key)", key)
    yield page
    page.close()
    assert faults == []


def ask(site, call, **body):
    address, key, _ = site
    headers = {"authorization": f"Bearer {key}"}
    return httpx.post(f"{address}/v1/{call}", json=body, headers=headers, timeout=60).json()


def span(evidence):
    return evidence["quote"][evidence["start"] : evidence["end"]]


def test_a_pair_is_found_and_read_by_keyboard(page, site):
    page.goto("/#explain?")
    page.get_by_label("Shopper", exact=True).first.focus()
    page.keyboard.type("u02")
    page.keyboard.press("Tab")
    page.keyboard.type("BURR grin")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("article .heading")).to_contain_text(["Hush Burr Grinderfor u02"])
    expect(page.locator("article")).to_have_count(1)

    [served] = ask(site, "explain", user_id="u02", item_ids=["hush-grinder"])["explanations"]
    expect(page.locator(".badge.label")).to_have_text(served["label"])
    expect(page.locator(".evidence mark")).to_have_text([span(e) for e in served["evidence"] if e["end"]])
    expect(page.locator(".text")).to_have_text(served["text"])
    first, last = served["claims"][0], served["claims"][-1]
    for _ in range(3):  # past the links to the two profiles
        page.keyboard.press("Tab")
    expect(page.locator(".lit")).to_contain_text(
        [served["evidence"][n]["quote"] for n in sorted(first["evidence"])]
    )
    expect(page.locator(".lit")).to_have_count(len(first["evidence"]))
    page.locator(".claim.plain").last.hover()
    expect(page.locator(".lit")).to_contain_text(
        [served["evidence"][n]["quote"] for n in sorted(last["evidence"])]
    )


def test_two_shoppers_are_compared(page):
    page.goto("/#compare?item=hush-grinder&user=u01&other=")
    expect(page.locator("article .heading p")).to_have_text(["for u01", "for a new shopper"])
    page.get_by_role("combobox", name="Second shopper").click()
    page.get_by_role("option").first.click()
    expect(page.locator("article .heading p").last).not_to_have_text("for a new shopper")
    page.go_back()
    expect(page.get_by_role("combobox", name="Second shopper")).to_have_value("")


@pytest.mark.parametrize("subject", [("item", "steel-press"), ("item", ODD_ID), ("user", "u05")])
def test_every_highlight_opens_to_its_marked_quotes(page, site, subject):
    kind, name = subject
    served = ask(site, "get-profile", **{f"{kind}_id": name})["highlights"]
    served.sort(key=lambda each: each["polarity"] != "praise")
    page.goto(f"/#profiles?{urlencode({kind: name})}")
    assert served
    expect(page.locator(".highlight strong")).to_have_text([each["label"] for each in served])
    for row, each in zip(page.locator(".highlight").all(), served, strict=True):
        expect(row.locator("summary")).to_contain_text(each["text"])
        expect(row.locator(".tally")).to_contain_text([f"{each['reviewers']} reviewer"] * (kind == "item"))
        expect(row.locator("q").first).to_be_hidden()
        row.locator("summary").press("Enter")
        expect(row.locator("q").first).to_be_visible()
        assert row.locator("q").all_text_contents() == [cited["quote"] for cited in each["evidence"]]
        assert row.locator("mark").all_text_contents() == list(map(span, each["evidence"]))
    expect(page.locator(".tree")).to_have_count(0)


def test_a_tree_leads_to_every_review(page):
    page.goto("/#profiles?item=hush-grinder")
    total = int(page.locator(".tree summary small").first.inner_text().split()[2])
    expect(page.locator("details details").first).to_be_visible()
    while (closed := page.locator(".tree details:not([open])")).count():
        node = closed.first.element_handle()
        node.query_selector("summary").press("Enter")
        node.wait_for_selector(".children > *")
    assert page.locator(".tree .review").count() == total > 4


def test_a_lone_safety_report_is_shown_and_markup_and_odd_ids_stay_text(page):
    page.goto("/#profiles?")
    page.get_by_role("combobox", name="or item").fill("%_")
    expect(page.get_by_role("option")).to_have_text([MARKUP + ODD_ID])
    page.get_by_role("option").click()
    expect(page.locator(".safety .review p")).to_have_text(DANGER)
    expect(page.locator(".safety .review strong")).to_have_text(MARKUP)
    expect(page.locator("main h2")).to_have_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)


def test_an_unknown_item_is_named(page):
    page.goto("/#explain?item=missing")
    expect(page.get_by_role("alert")).to_contain_text("missing")


def test_every_view_fills_itself_and_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto("/")
    for view, cards in {"Explain": 3, "Compare": 2, "Profiles": 2, "Status": 6}.items():
        if view != "Explain":
            page.get_by_role("link", name=view).click()
        expect(page.locator(f".{view.lower()} .card")).to_have_count(cards)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    # The random model's texts all fail the check.
    expect(page.get_by_label("Fallback rate")).to_contain_text("100%")


def test_the_key_is_asked_for_and_checked(page, site):
    page.evaluate("sessionStorage.clear()")
    page.goto("/#profiles")
    page.get_by_label("API key", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key was refused.")).to_be_visible()
    page.get_by_label("API key", exact=True).fill(site[1])
    page.keyboard.press("Enter")
    expect(page.locator(".highlights")).to_be_visible()
    for route in ("search", "titles", "reviews", "tree"):
        assert httpx.post(f"{site[0]}/console/{route}", json={}).status_code == 401
        storefront = {"authorization": f"Bearer {site[2]}"}
        assert httpx.post(f"{site[0]}/console/{route}", json={}, headers=storefront).status_code == 403

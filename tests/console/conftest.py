import shutil
from contextlib import closing, contextmanager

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
from rexha_client import Client
from tests.console.site import (
    DANGER,
    DESKTOP,
    ITEM,
    MARKUP,
    ODD_ID,
    PENDING,
    PHONE,
    PRAISE,
    UNREVIEWED_TITLES,
    Site,
)

PATIENCE_MS = 60_000  # only keeps a failure from hanging
expect.set_options(timeout=PATIENCE_MS)


def stock(workspace):
    written = [("u01", ODD_ID, 5, PRAISE), ("u02", ODD_ID, 1, DANGER), ("silent", ITEM, 4, "")]
    ingest(
        workspace,
        [dict(zip(("user_id", "item_id", "rating", "text"), row, strict=True)) for row in written],
        [{"item_id": f"extra-{at}", "title": title} for at, title in enumerate(UNREVIEWED_TITLES)],
    )
    build(workspace)
    with workspace.store.read() as conn:
        owners = load_owners(conn, "item", [find_items(conn, [ITEM])[ITEM].key])
    with closing(Profiler(workspace, "paper")) as profiler:
        profiler.profile("item", owners)  # saves its tree, which no other item has
    with workspace.store.write() as conn:  # ingest would strip the markup
        conn.execute(items.update().where(items.c.id == ODD_ID).values(title=MARKUP))
        conn.execute(reviews.update().where(reviews.c.text == DANGER).values(title=MARKUP))


@pytest.fixture(scope="package")
def site(new_shop):
    shop = new_shop()
    stock(shop.workspace)
    key = create_key(shop.workspace.store, "editor", "admin")
    read_key = create_key(shop.workspace.store, "storefront", "read")
    headers = {"authorization": f"Bearer {key}"}
    with (
        shop.launch(triton=False, approved_only=True) as server,
        Client(server.address, key=read_key) as grpc,
        httpx.Client(base_url=server.http_address, headers=headers, timeout=60) as http,
    ):
        site = Site(server, shop.workspace.path, key, read_key, grpc, http)
        listed = site.ask("list-items", filter="unreviewed")["items"]
        approved = [each["item_id"] for each in listed if each["item_id"] not in PENDING]
        site.ask("apply-edits", edits=[{"action": "approve_item", "item_id": each} for each in approved])
        yield site


@pytest.fixture(autouse=True)
def undo_edits(site):
    [latest] = site.ask("list-edits", count=1)["edits"]
    yield
    if ids := [edit["id"] for edit in site.ask("list-edits")["edits"] if edit["id"] > latest["id"]]:
        site.ask("undo-edits", ids=ids)


@pytest.fixture(scope="package")
def driver():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def chromium(driver):
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]  # loopback only
    with closing(driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)) as browser:
        yield browser


@pytest.fixture
def open_page(site):
    """Opens a page that has the key, and must neither throw nor ask another site for anything."""
    address = site.server.http_address

    @contextmanager
    def opened(browser, viewport):
        with closing(browser.new_page(base_url=address, viewport=viewport)) as page:
            page.set_default_timeout(PATIENCE_MS)
            faults = []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.on("request", lambda request: address in request.url or faults.append(request.url))
            page.goto("/console/icon.svg")
            page.evaluate("key => sessionStorage.setItem('key', key)", site.key)
            yield page
        assert faults == []

    return opened


@pytest.fixture
def page(chromium, open_page):
    with open_page(chromium, DESKTOP) as page:
        yield page


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def any_page(chromium, open_page, request):
    with open_page(chromium, request.param) as page:
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param["width"]

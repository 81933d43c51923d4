"""The example of a shop's own server, in `examples/shop_page`."""

import runpy
from datetime import UTC, datetime
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from rexha_client import Client
from tests.console.site import ITEM, MARKUP, span


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(Path(__file__).parents[2] / "examples/shop_page/shop.py"))


def html_of(example, client):
    return TestClient(example["create_app"](client)).get(f"/products/{ITEM}").raise_for_status().text


def test_the_page_shows_labels_quotes_ratings_dates_and_the_disclosure(example, site, page, monkeypatch):
    profile = site.grpc.profile(item_id=ITEM)
    monkeypatch.setitem(example["PRODUCTS"][ITEM], "description", MARKUP)
    own, *related = site.grpc.explain(example["SHOPPER"], [ITEM, *example["related_to"](ITEM)]).explanations
    html = html_of(example, site.grpc)
    assert site.read_key not in html
    page.goto("about:blank")
    page.set_content(html)

    assert own.disclosure and profile.disclosure
    expect(page.locator(".why > *")).to_have_text([own.text, own.disclosure])
    expect(page.locator(".carousel span")).to_have_text([each.label for each in related if each.text])
    expect(page.locator(".related > small").first).to_have_text(related[0].disclosure)
    expect(page.locator(".highlights > small")).to_have_text(profile.disclosure)
    expect(page.locator("summary b")).to_have_text([each.label for each in profile.highlights])
    expect(page.locator("h1 + p")).to_have_text(MARKUP)
    quotes = [one for each in profile.highlights for one in each.evidence]
    expect(page.locator("q")).to_have_text([each.quote for each in quotes])
    expect(page.locator("mark")).to_have_text(list(map(span, quotes)))
    expect(page.locator(".rating")).to_have_text([f"{each.rating:g} \u2605" for each in quotes])
    expect(page.locator("time")).to_have_text(
        [f"{datetime.fromtimestamp(q.time, UTC):%Y-%m-%d}" for q in quotes]
    )


def test_the_page_is_shown_when_rexha_refuses(example, site):
    with Client(site.server.address) as keyless:
        html = html_of(example, keyless)
    assert "Hush Burr Grinder" in html and "Trail Hand Grinder" in html and "<blockquote>" not in html

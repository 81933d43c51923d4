"""What the views show."""

from playwright.sync_api import expect

from tests.console.gestures import click, settle, visit
from tests.console.site import DANGER, ITEM, MARKUP, ODD_ID, span


def test_the_catalogue_is_filtered_sorted_searched_and_paged(any_page, site):
    def expect_list(**query):
        listed = site.ask("list-items", **query)
        expect(any_page.locator(".entry h2")).to_have_text([each["title"] for each in listed["items"]])
        return listed

    any_page.goto("/")
    listed = expect_list()
    coverage, first = listed["coverage"], listed["items"][0]
    expect(any_page.get_by_label("Coverage")).to_contain_text(
        f"{coverage['approved']} of {coverage['items']} items"
    )
    expect(any_page.locator(".entry .shown").first).to_have_text(first["text"])
    chips = [f"{each['label']}{each['reviewers']}" for each in first["highlights"]]
    expect(any_page.locator(".entry").first.locator(".chip")).to_have_text(chips)
    click(any_page, "Next page")
    expect_list(offset=25)
    any_page.get_by_label("Sort by").select_option("Commonest complaints")
    expect_list(sort="complaints")
    for name in ("safety", "empty", "rejected", "changed", "unreviewed"):
        expect(any_page.locator(f"#filter-{name} span")).to_have_text(str(coverage[name]))
        any_page.locator(f"#filter-{name}").click()
        expect_list(sort="complaints", filter=name)
    any_page.get_by_label("Search").fill("KETTLE")
    expect(any_page.locator(".entry h2")).to_have_text(["Swift Gooseneck Kettle"])


def test_an_item_shows_all_that_is_served_and_opens_to_whole_reviews(page, site):
    explanation, profile = site.served("commuter-mug")
    item = site.ask("get-item", item_id="commuter-mug")
    visit(page, "item", item="commuter-mug")
    expect(page.locator(".preview > div p")).to_have_text(
        [item["preview"][n] for n in ("label", "short", "full")]
    )
    expect(page.locator(".preview")).to_contain_text(explanation.disclosure)
    expect(page.locator(".highlight")).to_have_count(len(item["highlights"]))
    assert profile.highlights
    for each in profile.highlights:
        row = page.locator(f'[data-row="commuter-mug {each.id}"]')
        expect(row.locator(".tally")).to_contain_text(f"{each.reviewers} reviewer")
        expect(row.locator(".review")).to_have_count(each.reviewers)
        assert set(map(span, each.evidence)) <= set(row.locator("mark").all_text_contents())

    first = item["highlights"][0]
    row, quote = page.locator(f'[data-row="commuter-mug {first["id"]}"]'), first["quotes"][0]
    row.locator("summary").first.click()
    expect(row.get_by_role("img").first).to_have_text("\u2605" * int(quote["rating"]))
    expect(row.locator(".review small").first).to_contain_text(", 202")
    row.get_by_text("Whole review").first.click()
    expect(row.locator(".whole p:visible")).to_have_text(quote["review_text"])
    expect(page.locator(".tree")).to_have_count(0)


def test_markup_and_odd_ids_stay_text_and_a_lone_safety_report_is_shown(page, site):
    visit(page, "catalogue", filter="safety")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".safety .whole p")).to_have_text(DANGER)
    expect(page.locator(".safety .whole strong")).to_have_text(MARKUP)
    [cited] = site.served(ODD_ID)[1].highlights[0].evidence
    expect(page.locator(".highlight mark").first).to_have_text(span(cited))
    expect(page.locator("main img, main b")).to_have_count(0)


def test_a_tree_leads_to_every_review_and_says_which_it_lacks(page, site):
    page.goto(f"/#profiles?item={ITEM}")  # as 0.2.0 linked to it
    total = int(page.locator(".tree summary small").first.inner_text().split()[2])
    expect(page.locator(".tree")).to_contain_text(f"holds {total} of the {site.served()[1].reviews} reviews")
    expect(page.locator(".tree details details").first).to_be_visible()
    while (closed := page.locator(".tree details:not([open])")).count():
        node = closed.first.element_handle()
        node.query_selector("summary").press("Enter")
        node.wait_for_selector(".children > *")
    assert page.locator(".tree .review").count() == total > 4


def test_an_explanation_says_why_and_lights_its_evidence(page, site):
    [served] = site.grpc.explain("u02", [ITEM]).explanations
    visit(page, "explain", user="u02", item=ITEM)
    expect(page.locator(".text")).to_have_text(served.text)
    expect(page.locator(".badge.label")).to_have_text(served.label)
    expect(page.locator(".disclosure")).to_have_text(served.disclosure)
    assert served.reasons and all(each.why for each in served.reasons)
    expect(page.locator(".why li")).to_have_text([each.label + " ".join(each.why) for each in served.reasons])
    expect(page.locator(".evidence mark")).to_have_text([span(each) for each in served.evidence if each.end])
    claims = page.locator(".claim.plain")
    for point, claim in ((claims.first.focus, served.claims[0]), (claims.last.hover, served.claims[-1])):
        point()
        expect(page.locator(".lit")).to_contain_text(
            [served.evidence[n].quote for n in sorted(claim.evidence)]
        )
        expect(page.locator(".lit")).to_have_count(len(claim.evidence))


def test_two_shoppers_are_compared(page):
    visit(page, "compare", item=ITEM, user="u01")
    expect(page.locator("article .heading p")).to_have_text(["for u01", "for a new shopper"])
    page.get_by_role("combobox", name="Second shopper").click()
    page.get_by_role("option").first.click()
    expect(page.locator("article .heading p").last).not_to_have_text("for a new shopper")
    page.go_back()
    expect(page.get_by_role("combobox", name="Second shopper")).to_have_value("")


def test_a_shoppers_tastes_open_to_their_quotes(page, site):
    tastes = sorted(site.grpc.profile(user_id="u05").highlights, key=lambda each: each.polarity != "praise")
    visit(page, "profiles", user="u05")
    expect(page.locator(".taste .chip")).to_have_text([each.label for each in tastes])
    page.locator(".taste summary").first.press("Enter")
    expect(page.locator(".taste mark:visible")).to_have_text(list(map(span, tastes[0].evidence)))


def test_the_selection_stays_from_view_to_view(any_page):
    visit(any_page, "explain", user="u07", item="steel-press")
    shown = {
        "Compare": "Steel French Pressfor u07",
        "Status": "Queue depth",
        "Item": "Steel French Press",
        "Shopper": "u07",
        "Log": "Approved all highlights",
        "Explain": "Steel French Pressfor u07",
    }
    for tab, text in shown.items():
        any_page.locator("nav").get_by_role("link", name=tab, exact=True).click()
        expect(any_page.locator("nav [aria-current=page]")).to_have_text(tab)
        expect(any_page.locator("main")).to_contain_text(text)
        settle(any_page)
        assert any_page.evaluate("document.documentElement.scrollWidth <= innerWidth")

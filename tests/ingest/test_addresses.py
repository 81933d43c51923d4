"""IP addresses stay out of the store, and what was stored or erased with one keeps its identity."""

import pytest
from sqlalchemy import select

from rexha_backend.ingest import ingest
from rexha_backend.ingest.addresses import masked
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.schema import reviews
from tests.changes import files_with
from tests.store.contents import query, stored_reviews

IPV6 = "2001:db8:85a3::8a2e:370:7334"
REVIEW = {"user": "ann", "item": "router", "title": "At 5.188.10.2", "text": f"It keeps dropping {IPV6}."}


@pytest.mark.parametrize(
    "address",
    [IPV6, IPV6.upper(), "2001:0db8:0000:0000:0000:ff00:0042:8329", "fe80::1", "2001:db8::", "5.188.10.2"],
)
@pytest.mark.parametrize("frame", ["{}", "Mine is {}.", "Open http://[{}]:8080/ first", "From:{}, twice"])
def test_an_address_is_masked(address, frame):
    assert masked(frame.format(address)) == frame.format("[IP]")


def test_a_label_settles_what_could_be_a_version():
    assert masked("IP address: 8.8.4.4, version 5.188.10.2") == "IP address: [IP], version 5.188.10.2"


@pytest.mark.parametrize(
    "text",
    [
        "Since 1.2.0.14",
        "1.000.000.000",
        "At 12:30:45",
        "A 16:9:4 mix",
        "std::bad",
        "cafe::bad",
        "Wow::: 3::2",
    ],
)
def test_what_only_looks_like_an_address_stays(text):
    assert masked(text) == text


def test_no_address_reaches_the_store(workspace):
    guests = [
        {"user": user, "item": "router", "text": f"Review {n}."}
        for n, user in enumerate([IPV6, "5.188.10.2"])
    ]
    ingest(
        workspace,
        [REVIEW, *guests],
        profiles=[{"user": "ann", "profile": f"Shops from {IPV6}."}, {"user": IPV6, "profile": "Unknown."}],
        references=[{"user": "ann", "item": "router", "reference": f"It reaches {IPV6}."}],
    )
    assert [(row[0], *row[2:4]) for row in stored_reviews(workspace)] == [
        ("ann", "At [IP]", "It keeps dropping [IP]."),
        (None, "", "Review 0."),
        (None, "", "Review 1."),
    ]
    assert not files_with(workspace, IPV6) and not files_with(workspace, "5.188.10.2")


def ingest_unmasked(workspace, row):
    """As release 0.2.0 did."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rexha_backend.ingest.addresses.masked", lambda text: text)
        ingest(workspace, [row])
    assert IPV6 in stored_reviews(workspace)[0][3]


def test_ingesting_again_masks_a_stored_review_in_place(workspace):
    ingest_unmasked(workspace, REVIEW)
    before = query(workspace, select(reviews.c.id))
    ingest(workspace, [REVIEW])
    assert query(workspace, select(reviews.c.id, reviews.c.text)) == [(*before[0], "It keeps dropping [IP].")]


def test_a_review_that_was_erased_unmasked_stays_out(workspace):
    ingest_unmasked(workspace, REVIEW | {"id": "first"})
    erase(workspace, "review", "first")
    ingest(workspace, [REVIEW | {"id": "second"}])
    assert stored_reviews(workspace) == []

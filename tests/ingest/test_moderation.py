"""Which rows of a file of reviews count, and what the report says about the doubtful ones."""

import pytest
from sqlalchemy import select

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import ingest, reviews
from rexha_backend.ingest.job import BATCH_ROWS
from rexha_backend.store.schema import removed_reviews
from tests.store.contents import query, stored_reviews


def row(**more):
    return {"user": "ann", "item_id": "p1", "text": "Good."} | more


def with_statuses(*statuses):
    return [row(user=f"u{n}", status=status) for n, status in enumerate(statuses)]


def test_statuses_are_recognised_by_their_stems(workspace):
    withheld = with_statuses(
        *("Marked as spam", "Trashed", "Refused", "Awaiting approval", "Pending moderation", "Under review"),
        *("Unmoderated", "IN_REVIEW", "needsReview", "Not yet approved", "post-trashed", "on-hold", "hidden"),
        *("pendingapproval", "Disapproved", "Store owner", False, 0.0),
    )
    assert ingest(workspace, withheld).reviews == 0
    shown = with_statuses("Published", "APPROVED", "ok", "Not spam", "verified_buyer", True, 1.0, "", None)
    report = ingest(workspace, shown)
    assert (report.reviews, report.notes) == (len(shown), [])


def test_unrecognised_statuses_are_refused_and_named(workspace):
    with pytest.raises(InvalidInput, match="'Abgelehnt', 'Household', 'Marked as not spam'") as refusal:
        ingest(workspace, with_statuses("Abgelehnt", "Household", "Marked as not spam", *range(2, 50)))
    assert "49" not in str(refusal.value)


@pytest.mark.parametrize(
    "status",
    [
        *("Approved (spam check passed)", "Approved, flag cleared", "published_after_hold"),
        *("Approved for review widget", "acceptedAfterHold"),
    ],
)
def test_an_approval_before_a_stem_is_for_the_caller_to_place(workspace, status):
    with pytest.raises(InvalidInput, match="--published"):
        ingest(workspace, with_statuses(status))
    assert ingest(workspace, with_statuses(status), published=[status]).reviews == 1


def far_apart(first, last):
    return [first, *(row(user=f"u{n}", status="published") for n in range(BATCH_ROWS)), last]


@pytest.mark.parametrize("statuses", [("published", "rejected"), ("rejected", "published")])
def test_a_rejected_double_posting_far_away_leaves_the_published_one(workspace, monkeypatch, statuses):
    monkeypatch.setattr(reviews, "SPOOLED_BYTES", 100)
    file = far_apart(*(row(status=status) for status in statuses))
    assert ingest(workspace, file).reviews == BATCH_ROWS + 1
    again = ingest(workspace, file)
    assert (again.written, again.removed, again.job) == (0, 0, 0)
    assert ingest(workspace, [row(status="rejected")]).removed == 1


@pytest.mark.parametrize("far", [False, True])
@pytest.mark.parametrize("statuses", [("approved", "rejected"), ("rejected", "approved")])
def test_the_last_row_with_an_id_decides(workspace, statuses, far):
    file = [row(id="r1", status=status) for status in statuses]
    kept = statuses[-1] == "approved"
    for _ in range(2):
        assert ingest(workspace, far_apart(*file) if far else file).reviews == BATCH_ROWS * far + kept
    assert len(query(workspace, select(removed_reviews))) == (not kept)


@pytest.mark.parametrize("stars", [5, "5", "5/5", "5 out of 5 stars"])
def test_stars_are_not_taken_for_the_text(workspace, stars):
    rated = {"user": "ann", "item_id": "p1", "review": stars}
    file = [rated | {"comment": "Sturdy."}]
    with pytest.raises(InvalidInput, match=r"--column text=comment .* --column rating=review"):
        ingest(workspace, file)
    assert "--column rating=review" in ingest(workspace, [rated], dry_run=True).notes[0]
    ingest(workspace, file, columns={"rating": "review"})
    assert stored_reviews(workspace) == [("ann", "p1", "", "Sturdy.", 5, None)]

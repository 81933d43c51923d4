"""A blocked review is read, so that the shop hears of any danger. It has no other part in a profile."""

from collections.abc import Sequence

from rexha_backend.highlights import voices
from rexha_backend.highlights.highlight import Tally
from rexha_backend.highlights.voices import ReadReview
from rexha_backend.store.owners import Owner


def unblocked(owner: Owner, reviews: Sequence[ReadReview]) -> list[ReadReview]:
    return [review for review in reviews if review.key not in owner.blocked]


def with_blocked_reports(tally: Tally, owner: Owner, reviews: Sequence[ReadReview]) -> Tally:
    """`tally` is of the unblocked among `reviews`."""
    reports = voices.tally([review for review in reviews if review.key in owner.blocked], ()).safety_reports
    return tally.model_copy(update={"safety_reports": tally.safety_reports + reports}) if reports else tally

"""What goes beside a text: how it was made, and why each highlight in it was chosen."""

from collections.abc import Sequence

from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedHighlight, Why
from rexha_backend.types import Reason

OF_REVIEWS = "Summarised by AI from customer reviews."
OF_TASTES = "Picked by AI from your own reviews."
OF_CATALOGUE = "From the shop's catalogue."

_REASONS: dict[Why, str] = {
    "interest": "It meets an interest that the shopper stated.",
    "own_words": "It is close to what the shopper has written in their own reviews.",
    "past_item": "It is close to what is praised in an item that the shopper liked or looked at.",
    "similar_shoppers": "Opinions retrieved for this shopper and item dwell on it.",
    "agreement": "It is one of the item's strongest points, for any shopper.",
    "widespread": "So many make this complaint that every shopper is told it.",
    "safety": "It reports a danger, so every shopper is told it.",
    "pinned": "An editor pinned it.",
}


def disclosure_of(plan: Plan, generated: bool, personalised: bool) -> str:
    if plan.highlights or plan.drawback:
        made = OF_REVIEWS
    elif generated:
        made = "Written by AI."
    else:
        made = OF_CATALOGUE
    return f"{made} Chosen for you from your activity or interests." if personalised else made


def reasons_of(plan: Plan, told: Sequence[PlannedClaim]) -> tuple[Reason, ...]:
    """For the highlights that the text had room for."""
    planned = (*plan.highlights, *plan.features, *filter(None, [plan.drawback]))
    texts = {claim.text for claim in told}
    return tuple(_reason(each, told) for each in planned if each.claim.text in texts)


def _reason(highlight: PlannedHighlight, told: Sequence[PlannedClaim]) -> Reason:
    why = _REASONS[highlight.why]
    if highlight.why == "agreement" and highlight.polarity < 0:
        why = "The item may not suit this shopper, and this is among its main complaints."
    links = [claim.text for claim in highlight.link.claims if claim in told] if highlight.link else []
    return Reason(
        highlight_id=highlight.id,
        label=highlight.label,
        polarity="praise" if highlight.polarity > 0 else "complaint",
        kind=highlight.why,
        why=(why, *links),
    )

"""The items that a shopper has rated, bought or just looked at."""

from typing import Literal, NamedTuple

from rexha_backend.lookup.profiles import Profile
from rexha_backend.ratings import GOOD, Scale, position
from rexha_backend.store.histories import Purchase

MOST_PAST = 20


class PastItem(NamedTuple):
    profile: Profile
    kind: Literal["rated", "bought", "viewed"] | None  # None: there is no sign that they liked it
    review_id: str  # empty for a view, of which the store has no record
    deed: str  # what stands as the quote

    @classmethod
    def viewed(cls, profile: Profile) -> "PastItem":
        return cls(profile, "viewed", review_id="", deed="viewed")

    @classmethod
    def of(cls, purchase: Purchase, profile: Profile, scale: Scale) -> "PastItem":
        deed = purchase.as_quote(scale)
        if purchase.rating is None:  # a review without a rating could say anything
            return cls(profile, "bought" if purchase.wordless else None, purchase.review_id, deed)
        liked = position(purchase.rating, scale) >= GOOD
        return cls(profile, "rated" if liked else None, purchase.review_id, deed)

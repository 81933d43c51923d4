"""A shopper as KnowRec sees them: what they bought last, and how generously they rate."""

from collections.abc import Sequence

from rexha_backend.rating_norms import Norms, mean_rating
from rexha_backend.ratings import MIDDLE, Scale, rating_at, shrunk
from rexha_backend.store.histories import Purchase


def purchase_names(history: Sequence[Purchase], family: int, scale: Scale) -> list[str]:
    """The titles that stand for the shopper: all but the item itself and those rated below the middle."""
    others = (each for each in history if each.family != family and each.title)
    least = rating_at(MIDDLE, scale)
    return list(dict.fromkeys(each.title for each in others if each.rating is None or each.rating >= least))


def usual_rating(count: int, mean: float | None, norms: Norms) -> float | None:
    """The user bias: the mean of a shopper's `count` ratings, drawn towards the catalogue's.

    It is worked out for each request, so a model holds nothing about any one shopper.
    """
    usual = mean_rating(norms.ratings)
    if usual is None or mean is None:
        return usual
    return shrunk(mean, count, usual, norms.user_prior)

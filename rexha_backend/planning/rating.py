"""The rating that a shopper is likely to give, and the fit that follows from it."""

from rexha_backend.highlights.highlight import Tally
from rexha_backend.rating_norms import Norms, Ratings, mean_rating
from rexha_backend.ratings import GOOD, MIDDLE, Scale, position, shown_rating, shrunk, trust
from rexha_backend.types import Fit

# The share of the scale that a shopper's rating falls by, for each unit of `_strictness`.
STRICTNESS = 0.68


def predict_rating(user: Tally | None, item: Tally, norms: Norms, scale: Scale) -> float | None:
    usual = mean_rating(norms.ratings)
    if usual is None or item.mean_rating is None:
        return None
    low, high = scale
    rating = shrunk(item.mean_rating, sum(item.ratings.values()), usual, norms.item_prior)
    if user and user.ratings:
        stricter = _strictness(user.ratings, scale) - _strictness(norms.ratings, scale)
        rating -= STRICTNESS * (high - low) * stricter * trust(sum(user.ratings.values()), norms.user_prior)
    return shown_rating(rating, scale)


def _strictness(ratings: Ratings, scale: Scale) -> float:
    """The mean root of the shortfall from full marks.

    Often withholding the last star says more about a shopper than one terrible purchase does.
    """
    roots = (max(1 - position(rating, scale), 0) ** 0.5 * count for rating, count in ratings.items())
    return sum(roots) / sum(ratings.values())


def judge_fit(predicted: float | None, item: Tally, scale: Scale) -> Fit:
    """Neither a generous shopper nor a generous catalogue lifts an item above its own ratings.

    Nor does a harsh shopper make a well-loved item poor.
    """
    if predicted is None or item.mean_rating is None:
        return "unknown"
    level = position(min(predicted, item.mean_rating), scale)
    if position(item.mean_rating, scale) >= GOOD:
        level = max(level, MIDDLE)
    return "good" if level >= GOOD else "poor" if level < MIDDLE else "mixed"

"""The rating that a shopper is likely to give, and the fit that follows from it."""

from rexha_backend.highlights.highlight import Tally
from rexha_backend.rating_norms import Norms, Ratings, mean_rating
from rexha_backend.types import Fit

# Positions on the rating scale, from 0 to 1. On a scale of 1 to 5 they are 3.8 and 3.0.
GOOD, POOR = 0.7, 0.5
# The share of the scale that a shopper's rating falls by, for each unit of `_strictness`.
STRICTNESS = 0.68

Scale = tuple[float, float]


def predict_rating(user: Tally | None, item: Tally, norms: Norms, scale: Scale) -> float | None:
    usual = mean_rating(norms.ratings)
    if usual is None or item.mean_rating is None:
        return None
    low, high = scale
    rating = usual + (item.mean_rating - usual) * _trust(item.ratings, norms.item_prior)
    if user and user.ratings:
        stricter = _strictness(user.ratings, scale) - _strictness(norms.ratings, scale)
        rating -= STRICTNESS * (high - low) * stricter * _trust(user.ratings, norms.user_prior)
    return round(min(max(rating, low), high), 2)


def _trust(ratings: Ratings, prior: float) -> float:
    count = sum(ratings.values())
    return count / (count + prior)


def _strictness(ratings: Ratings, scale: Scale) -> float:
    """The mean root of the shortfall from full marks.

    Often withholding the last star says more about a shopper than one terrible purchase does.
    """
    roots = (max(1 - position(rating, scale), 0) ** 0.5 * count for rating, count in ratings.items())
    return sum(roots) / sum(ratings.values())


def position(rating: float, scale: Scale) -> float:
    low, high = scale
    return (rating - low) / (high - low)


def judge_fit(predicted: float | None, item: Tally, scale: Scale) -> Fit:
    """Neither a generous shopper nor a generous catalogue lifts an item above its own ratings.

    Nor does a harsh shopper make a well-loved item poor.
    """
    if predicted is None or item.mean_rating is None:
        return "unknown"
    level = position(min(predicted, item.mean_rating), scale)
    if position(item.mean_rating, scale) >= GOOD:
        level = max(level, POOR)
    return "good" if level >= GOOD else "poor" if level < POOR else "mixed"

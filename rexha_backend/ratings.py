"""What counts as a good rating, and how far a few ratings are trusted."""

Scale = tuple[float, float]  # the worst rating and the best

# Positions on the scale, from 0 to 1. On a scale of 1 to 5 they are 3.0, 3.8 and 4.0.
MIDDLE, GOOD, WELL_RATED = 0.5, 0.7, 0.75


def position(rating: float, scale: Scale) -> float:
    low, high = scale
    return (rating - low) / (high - low)


def rating_at(level: float, scale: Scale) -> float:
    """The inverse of `position`."""
    low, high = scale
    return low + level * (high - low)


def shown_rating(rating: float, scale: Scale) -> float:
    low, high = scale
    return round(min(max(rating, low), high), 2)


def trust(count: int, prior: float) -> float:
    """How far the mean of `count` ratings is believed, from 0 to 1. At `prior` ratings it is a half."""
    return count / (count + prior)


def shrunk(mean: float, count: int, usual: float, prior: float) -> float:
    """The mean of `count` ratings, drawn towards the `usual` one."""
    return usual + (mean - usual) * trust(count, prior)

"""How the whole catalogue is rated, which is what a few ratings of one user or item are drawn towards."""

from collections import Counter
from collections.abc import Mapping

from pydantic import Field

from rexha_backend.store import Connection
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.interactions import rating_counts, rating_covariance
from rexha_backend.types import Record, Subject

META = "rating_norms"
# A small catalogue estimates a prior badly, so it is kept within these bounds.
MIN_PRIOR, MAX_PRIOR = 2.0, 30.0

Ratings = Mapping[float, int]  # how often each rating was given


class Norms(Record):
    """A prior is the number of ratings at which a user's or item's own mean is trusted halfway."""

    ratings: Ratings = Field(default_factory=dict)
    user_prior: float = MAX_PRIOR
    item_prior: float = MAX_PRIOR


def mean_rating(ratings: Ratings) -> float | None:
    total = sum(ratings.values())
    return sum(rating * count for rating, count in ratings.items()) / total if total else None


def load_norms(conn: Connection) -> Norms:
    return Norms.model_validate(get_meta(conn, META, {}))


def recount_ratings(conn: Connection) -> None:
    """For when a review is blocked or unblocked. The priors take longer, and wait for a worker."""
    if get_meta(conn, META):
        norms = load_norms(conn).model_copy(update={"ratings": dict(_ratings(conn))})
        set_meta(conn, META, norms.model_dump(mode="json"))


def _ratings(conn: Connection) -> Counter[float]:
    ratings: Counter[float] = Counter()
    for rating, count in rating_counts(conn):
        ratings[round(rating, 1)] += count
    return ratings


def measure_norms(conn: Connection) -> Norms:
    ratings = _ratings(conn)
    mean = mean_rating(ratings)
    if mean is None:
        return Norms()
    variance = sum((rating - mean) ** 2 * count for rating, count in ratings.items()) / ratings.total()
    user_prior, item_prior = _prior(conn, "user", mean, variance), _prior(conn, "item", mean, variance)
    return Norms(ratings=dict(ratings), user_prior=user_prior, item_prior=item_prior)


def _prior(conn: Connection, kind: Subject, mean: float, variance: float) -> float:
    """Empirical Bayes: the variance within a subject's ratings over the variance between subjects.

    The latter is the covariance of two different ratings of one subject.
    """
    between = rating_covariance(conn, kind, mean)
    prior = variance / between - 1 if between > 0 else MAX_PRIOR
    return round(min(max(prior, MIN_PRIOR), MAX_PRIOR), 1)

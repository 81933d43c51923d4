"""Items to explain, for a caller who has no recommender."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from sqlalchemy import Connection, func, select

from rexha_backend.errors import InvalidInput
from rexha_backend.explain.lookup import Catalogue, user_vector
from rexha_backend.explain.subjects import find_items
from rexha_backend.rating_norms import load_norms, mean_rating
from rexha_backend.store.database import Store, batched, rating_scale
from rexha_backend.store.families import FAMILY, in_families
from rexha_backend.store.schema import items, reviews
from rexha_backend.versions import active_version

MAX_RECOMMENDATIONS = 1000
GRAPH_CANDIDATES = 20  # for each item asked for
WELL_RATED = 0.75  # of the way up the rating scale: 4 on a scale from 1 to 5
POPULARITY_SECONDS = 60


def recommend(
    catalogue: Catalogue,
    user_id: str,
    k: int,
    recent_item_ids: Sequence[str] = (),
    allowed: Callable[[str], bool] = bool,
    personalise: bool = True,
) -> list[str]:
    """The ids of at most `k` items that the user has neither reviewed nor just seen, best first.

    The graph chooses, and popular items fill what it cannot. An item whose mean rating is at or below
    the middle of the scale is never chosen, nor is one whose id `allowed` refuses.
    """
    if not 1 <= k <= MAX_RECOMMENDATIONS:
        raise InvalidInput(f"Ask for between 1 and {MAX_RECOMMENDATIONS} recommendations.")
    if not personalise:
        user_id, recent_item_ids = "", ()
    workspace = catalogue.workspace
    store, graph = workspace.store, catalogue.graph_of(active_version(workspace))
    with store.read() as conn:
        user_key = store.user_key(conn, user_id) if user_id else None
        recent = sorted({row.owner for row in find_items(conn, recent_item_ids).values()})
        seen = set(recent)
        if user_key is not None:
            seen.update(
                conn.scalars(select(FAMILY).join_from(reviews, items).where(reviews.c.user_key == user_key))
            )
        vector = user_vector(graph, user_key, recent)
        personal = [] if vector is None else graph.recommend(vector, GRAPH_CANDIDATES * k, seen)
        low, high = rating_scale(conn, workspace.settings)
        chosen = list(islice(filter(allowed, _acceptable(conn, personal, (low + high) / 2, 2 * k)), k))
        if len(chosen) < k:
            usual, well = mean_rating(load_norms(conn).ratings) or high, low + WELL_RATED * (high - low)
            popular = _popular(store, min(usual, well), usual, time.monotonic() // POPULARITY_SECONDS)
            seen.update(personal)
            others = _acceptable(conn, (key for key in popular if key not in seen), (low + high) / 2, 2 * k)
            chosen = list(islice(chain(chosen, filter(allowed, others)), k))
    return chosen


def _acceptable(conn: Connection, keys: Iterable[int], floor: float, step: int) -> Iterator[str]:
    """The ids of those items that still exist, and are unrated or rated above `floor` with their variants."""
    for part in batched(keys, step):
        members = in_families(part)
        query = select(FAMILY).join_from(items, reviews).where(members).group_by(FAMILY)
        bad = set(conn.scalars(query.having(func.avg(reviews.c.rating) <= floor)))
        ids = {
            row.key: row.id
            for row in conn.execute(select(*items.c["key", "id"]).where(items.c.key.in_(part)))
        }
        yield from (ids[key] for key in part if key in ids and key not in bad)


@lru_cache(maxsize=4)
def _popular(store: Store, well_rated: float, *_freshness: float) -> Sequence[int]:
    """Item keys: the well rated by their number of reviews, then the rest. Reads every rating."""
    liked = func.coalesce(func.avg(reviews.c.rating), well_rated) >= well_rated
    query = select(FAMILY).join_from(reviews, items).group_by(FAMILY)
    with store.read() as conn:
        return conn.scalars(query.order_by(liked.desc(), func.count().desc(), FAMILY)).all()

"""Items to explain, for a caller who has no recommender."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rexha_backend.errors import InvalidInput
from rexha_backend.lookup.catalogue import Catalogue, user_vector
from rexha_backend.rating_norms import load_norms, mean_rating
from rexha_backend.ratings import MIDDLE, WELL_RATED, rating_at
from rexha_backend.store.blocks import blocks_revision
from rexha_backend.store.database import Store, batched, rating_scale
from rexha_backend.store.histories import seen_families
from rexha_backend.store.lookups import find_items
from rexha_backend.store.recommendations import ids_rated_above, popular_families
from rexha_backend.versions import active_version

MAX_RECOMMENDATIONS = 1000
GRAPH_CANDIDATES = 20  # for each item asked for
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
            seen |= seen_families(conn, user_key)
        vector = user_vector(graph, user_key, recent)
        personal = [] if vector is None else graph.recommend(vector, GRAPH_CANDIDATES * k, seen)
        scale = rating_scale(conn, workspace.settings)

        def acceptable(families: Iterable[int]) -> Iterator[str]:
            for part in batched(families, 2 * k):
                yield from filter(allowed, ids_rated_above(conn, part, rating_at(MIDDLE, scale)))

        chosen = list(islice(acceptable(personal), k))
        if len(chosen) < k:
            usual = mean_rating(load_norms(conn).ratings) or scale[1]
            well_rated = min(usual, rating_at(WELL_RATED, scale))
            period = time.monotonic() // POPULARITY_SECONDS
            popular = _popular(store, well_rated, usual, period, blocks_revision(conn))
            seen.update(personal)
            chosen += islice(acceptable(key for key in popular if key not in seen), k - len(chosen))
    return chosen


@lru_cache(maxsize=4)
def _popular(store: Store, well_rated: float, *_freshness: object) -> Sequence[int]:
    with store.read() as conn:
        return popular_families(conn, well_rated)

"""How highly the graph embeddings rank held-out items."""

from collections.abc import Sequence

import numpy as np

from rexha_backend.building.holdout import Pair
from rexha_backend.evaluation.results import RANKING_NAMES, Table
from rexha_backend.evaluation.statistics import interval
from rexha_backend.graph import Embeddings, Interactions, load_interactions
from rexha_backend.graph.ranking import popularity, recall_and_ndcg
from rexha_backend.store import Connection
from rexha_backend.store.families import family_keys


def rank_held_out(conn: Connection, embeddings: Embeddings, pairs: Sequence[Pair]) -> Table:
    """`conn` is a snapshot without the pairs. Only pairs whose user and item have vectors count."""
    family = family_keys(conn)
    keys = embeddings.users.keys, embeddings.items.keys
    user_keys, item_keys = np.array([(user, family[item]) for user, item in pairs]).T
    held_out = Interactions(user_keys, item_keys).matrix(*keys)
    seen = load_interactions(conn).matrix(*keys)
    systems = {"graph": (embeddings.users.vectors, embeddings.items.vectors), "popularity": popularity(seen)}
    return {
        name: dict(zip(RANKING_NAMES, map(interval, recall_and_ndcg(*vectors, seen, held_out)), strict=True))
        for name, vectors in systems.items()
    }

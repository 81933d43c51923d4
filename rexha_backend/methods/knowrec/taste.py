"""A shopper's taste: a ridge regression of their own ratings on the facts of what they rated.

Its weights are the user's side of a dot product whose other side is the item's facts. They are worked out
for each request, so a model holds nothing about any one shopper.
"""

from collections.abc import Sequence

import numpy as np

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.rating_norms import Norms, mean_rating
from rexha_backend.ratings import Scale
from rexha_backend.store import Connection
from rexha_backend.store.histories import Purchase
from rexha_backend.store.item_facts import facts_of

MAX_RATED = 200  # of a shopper's latest ratings
SPREADS = (0.0, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)

# Items' facts, each with its rating less the catalogue's mean, as a share of the scale.
Rated = Sequence[tuple[Sequence[Triple], float]]


def rated_facts(conn: Connection, history: Sequence[Purchase], norms: Norms, scale: Scale) -> Rated:
    mean, (low, high) = mean_rating(norms.ratings) or 0.0, scale
    rated = [(each, each.rating) for each in history if each.rating is not None][:MAX_RATED]
    held = facts_of(conn, {each.item_key: each.family for each, _ in rated})
    return [
        ([(fact.relation, fact.value) for fact in held[each.item_key]], (rating - mean) / (high - low))
        for each, rating in rated
    ]


def liking(facts: Sequence[Triple], rated: Rated, biases: FactBiases, spread: float, prior: float) -> float:
    """How far this shopper will rate the item above what its biases say: their own bias, and their taste.

    `spread` is the variance of a fact's weight between shoppers, over that of a rating's noise.
    """
    kernel = 1 / prior + spread * _overlaps([facts, *(each for each, _ in rated)], biases)
    return float(kernel[0, 1:] @ np.linalg.solve(kernel[1:, 1:] + np.eye(len(rated)), _left(rated, biases)))


def learn_spread(shoppers: Sequence[Rated], biases: FactBiases, prior: float) -> float:
    """The one that best predicts each rating from the shopper's others."""
    errors = np.zeros(len(SPREADS))
    for rated in shoppers:
        overlaps, left = _overlaps([facts for facts, _ in rated], biases), _left(rated, biases)
        for at, spread in enumerate(SPREADS):
            inverse = np.linalg.inv(1 / prior + spread * overlaps + np.eye(len(rated)))
            errors[at] += np.sum((inverse @ left / np.diag(inverse)) ** 2)
    return SPREADS[errors.argmin()]


def _left(rated: Rated, biases: FactBiases) -> np.ndarray:
    return np.array([rating - biases(facts) for facts, rating in rated])


def _overlaps(items: Sequence[Sequence[Triple]], biases: FactBiases) -> np.ndarray:
    """[items, items]: dot products over the features that the biases know."""
    rows = [biases.features(facts) for facts in items]
    names = dict.fromkeys(name for row in rows for name in row if name in biases.weights)
    columns, features = {name: at for at, name in enumerate(names)}, np.zeros((len(rows), len(names)))
    for vector, row in zip(features, rows, strict=True):
        for name in row.keys() & columns.keys():
            vector[columns[name]] = row[name]
    return features @ features.T

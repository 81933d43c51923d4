"""What an item's facts alone say about how it will be rated.

The encoder and a shopper's taste are left only what this ridge regression does not explain.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.inputs import fact_name
from rexha_backend.types import Record

MIN_ITEMS, MAX_ITEMS, MAX_FEATURES = 20, 2000, 4000
NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{1,9})?")
PENALTIES = np.geomspace(1e-4, 1e3, 29)  # relative to the features' total variance


class FactBiases(Record):
    """Its results are surprises: see `Inputs.rating_id`."""

    intercept: float = 0.0
    weights: dict[str, float] = Field(default_factory=dict)
    """By 'relation: value', and for a numeric relation also by its name alone."""
    numeric: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """The mean and deviation of each relation whose values are numbers, such as a year."""

    def __call__(self, facts: Iterable[Triple]) -> float:
        features = self.features(facts)
        return self.intercept + sum(self.weights.get(name, 0.0) * size for name, size in features.items())

    def features(self, facts: Iterable[Triple]) -> dict[str, float]:
        found = {}
        for relation, value in facts:
            found[fact_name((relation, value))] = 1.0
            if relation in self.numeric and NUMBER.fullmatch(value):
                mean, deviation = self.numeric[relation]
                found[relation] = min(max((float(value) - mean) / deviation, -3.0), 3.0)
        return found


class Fit(NamedTuple):
    slopes: np.ndarray
    intercept: float
    errors: np.ndarray  # each row's, when the fit leaves it out


def learn_biases(rated: Sequence[tuple[Sequence[Triple], Sequence[float]]]) -> tuple[FactBiases, np.ndarray]:
    """From items' facts, each with the surprises of its ratings. Also what they would miss of each if new."""
    means = np.array([np.mean(surprises) for _, surprises in rated])
    if len(rated) < MIN_ITEMS:
        return FactBiases(), means
    numbers = defaultdict(list)
    for relation, value in (fact for facts, _ in rated for fact in facts if NUMBER.fullmatch(fact[1])):
        numbers[relation].append(float(value))
    numeric = {name: (np.mean(v), np.std(v)) for name, v in numbers.items() if len(set(v)) > 2}
    rows = [FactBiases(numeric=numeric).features(facts) for facts, _ in rated]
    uses = Counter(name for row in rows for name in row)
    names = [name for name, count in uses.most_common(MAX_FEATURES) if count > 1]
    features = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    fit = ridge(features, means, item_weights([surprises for _, surprises in rated]))
    weights = dict(zip(names, fit.slopes.round(6), strict=True))
    return FactBiases(intercept=fit.intercept, weights=weights, numeric=numeric), fit.errors


def item_weights(surprises: Sequence[Sequence[float]]) -> np.ndarray:
    """By the number of ratings, but so that no few items decide."""
    counts = np.array(list(map(len, surprises)))
    return np.minimum(counts, np.quantile(counts, 0.9))


def ridge(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Fit:
    """A weighted linear fit, with the penalty whose leave-one-out error is least."""
    centre, mean = (np.average(values, axis=0, weights=weights) for values in (features, targets))
    roots = np.sqrt(weights)
    left, singular, right = np.linalg.svd((features - centre) * roots[:, None], full_matrices=False)
    wanted = (targets - mean) * roots
    powers, projected = singular**2, left.T @ wanted

    def errors(penalty: float) -> np.ndarray:
        kept = powers / (powers + penalty)
        leverage = left**2 @ kept + weights / weights.sum()
        return (wanted - left @ (kept * projected)) / (1 - leverage)

    penalty = min(PENALTIES * max(powers.sum(), 1e-12), key=lambda each: np.sum(errors(each) ** 2))
    slopes = right.T @ (singular / (powers + penalty) * projected)
    return Fit(slopes, float(mean - centre @ slopes), errors(penalty) / roots)

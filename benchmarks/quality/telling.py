"""Telling: how often a text is nearer to its own item's unseen reviews than to those of nine random items.

Chance is 0.1. The control is the start of a random one of the reviews that the text was made from.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.catalogues import Shop
from rexha_backend import Explainer
from rexha_backend.evaluation.statistics import interval
from rexha_backend.words import words

FEWEST_REVIEWS, RIVALS = 10, 9
CONTROL_CHARS, CONTROL_DRAWS = 240, 10


class Unseen:
    """TF-IDF vectors of each item's unseen reviews, with logarithmic term counts."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        counts = {item_id: Counter(words(text)) for item_id, text in texts.items()}
        spread = Counter(word for own in counts.values() for word in own)
        self._idf = {word: math.log(len(counts) / items) for word, items in spread.items()}
        self._vectors = {item_id: self._vector(own) for item_id, own in counts.items()}

    def telling(self, item_id: str, text: str, title: str) -> float:
        """The exact chance of beating all of nine random rivals. A tie loses, as an empty text does."""
        named = set(words(title))
        vector = self._vector(Counter(word for word in words(text) if word not in named))
        cosines = {
            id_: sum(weight * other.get(word, 0.0) for word, weight in vector.items())
            for id_, other in self._vectors.items()
        }
        beaten = sum(cosine < cosines[item_id] for cosine in cosines.values())
        return math.comb(beaten, RIVALS) / math.comb(len(cosines) - 1, RIVALS)

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {word: (1 + math.log(count)) * self._idf.get(word, 0.0) for word, count in counts.items()}
        length = math.hypot(*weights.values()) or 1.0
        return {word: weight / length for word, weight in weights.items()}


def telling(shop: Shop, most_items: int, folder: Path) -> dict[str, Any]:
    """Of a stranger's explanations, from a workspace of every other review."""
    rng = random.Random(0)
    eligible = sorted(item_id for item_id, own in shop.reviews.items() if len(own) >= FEWEST_REVIEWS)
    if len(eligible) <= RIVALS:
        return {"telling": None, "telling_items": 0}
    unseen = Unseen({id_: _joined(shop.reviews[id_][1::2]) for id_ in eligible})
    seen = {id_: shop.reviews[id_][::2] for id_ in rng.sample(eligible, min(most_items, len(eligible)))}
    with Explainer(shop.build(seen, folder)[0]) as explainer:
        served = {id_: explainer.explain("", id_).text for id_ in seen}

    def score(id_: str, text: str) -> float:
        return unseen.telling(id_, text, shop.items[id_]["title"])

    def control(id_: str) -> float:
        drawn = rng.sample(seen[id_], min(CONTROL_DRAWS, len(seen[id_])))  # several, for less noise
        return fmean(score(id_, review["text"][:CONTROL_CHARS]) for review in drawn)

    ours, controls = np.array([(score(id_, text), control(id_)) for id_, text in served.items()]).T
    return {
        "telling": ours.mean(),
        "telling_of_a_random_review": controls.mean(),
        "telling_ratio": ours.mean() / controls.mean() if controls.any() else None,
        "telling_lead": str(interval(ours - controls)),
        "telling_items": len(seen),
        "telling_empty": fmean(not text for text in served.values()),
    }


def _joined(reviews: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(f"{review['title']}\n{review['text']}" for review in reviews)

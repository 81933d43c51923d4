"""The order in which the model is given an item's facts: those that descriptions state first, first.

Training gives each item's values in its own description's order, so the model learns to work down a list
and not to lose its place. For any other item, this predicts that order.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypeVar

import numpy as np
from pydantic import Field

from rexha_backend.knowrec.inputs import Triple, by_relation
from rexha_backend.knowrec.lexicon import MAX_TEXT, Described
from rexha_backend.knowrec.reading import sentences
from rexha_backend.types import Record

UNKNOWN = 0.6  # the place of a value that no description had. It counts as one sighting of every value.
MAX_ITEMS = 20_000

T = TypeVar("T")


class Prominence(Record):
    """A place runs from 0, the first in its list, to 1, not stated at all."""

    relations: dict[str, float] = Field(default_factory=dict)
    values: dict[str, float] = Field(default_factory=dict)
    """By 'relation: value', the mean place among that relation's values."""
    trust: float = 0.0
    """How far descriptions follow the catalogue's own order, such as a cast's billing."""

    def order(self, facts: Iterable[Triple], stated: Sequence[Triple] = ()) -> list[Triple]:
        """Within a relation, the facts in `stated` come first."""
        first = {fact: at for at, fact in enumerate(stated)}
        keys = {}
        for number, (relation, group) in enumerate(by_relation(facts).items()):
            for at, fact in enumerate(group):
                learnt = self.values.get(": ".join(fact), UNKNOWN)
                place = self.trust * at / len(group) + (1 - self.trust) * learnt
                keys[fact] = self.relations.get(relation, 1), number, first.get(fact, len(first)), place
        return sorted(keys, key=keys.__getitem__)


def stated_facts(description: str, title: str, facts: Sequence[Triple]) -> list[Triple]:
    """In the order of their first mention."""
    read = sentences(description[:MAX_TEXT], title, facts)
    return list(dict.fromkeys(fact for units in read for unit in units for fact in unit.facts))


def learn_prominence(catalogue: Sequence[Described]) -> Prominence:
    relations, values = defaultdict(list), defaultdict(list)
    pairs = []  # a value's place in the catalogue and in the description, less that of the middle
    for description, title, facts in catalogue[:MAX_ITEMS]:
        groups, stated = by_relation(facts), by_relation(stated_facts(description, title, facts))
        for relation, place in _places(groups, stated).items():
            relations[relation].append(place)
        for relation, group in groups.items():
            places = _places(group, stated.get(relation, []))
            for at, (fact, place) in enumerate(places.items()):
                values[": ".join(fact)].append(place)
                pairs.append(((at + 0.5) / len(group) - 0.5, place - fmean(places.values())))
    given, described = np.array(pairs).reshape(-1, 2).T
    agreement = given @ described / max(np.linalg.norm(given) * np.linalg.norm(described), 1e-9)
    return Prominence(
        relations={name: round(fmean(places), 3) for name, places in relations.items()},
        values={name: round(fmean([*places, UNKNOWN]), 3) for name, places in values.items()},
        trust=round(max(float(agreement), 0.0), 3),
    )


def _places(given: Iterable[T], stated: Iterable[T]) -> dict[T, float]:
    places = dict.fromkeys(given, 1.0)
    return places | {each: (at + 0.5) / len(places) for at, each in enumerate(stated)}

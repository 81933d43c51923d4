"""The order in which the model is given an item's facts: those that descriptions state first, first.

Training gives each item's values in its own description's order, so the model learns to work down a list
and not to lose its place. For any other item, this predicts that order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

import numpy as np
from pydantic import Field

from rexha_backend.lookup.facts import Triple, by_relation
from rexha_backend.methods.knowrec.inputs import fact_name
from rexha_backend.methods.knowrec.lexicon import Described
from rexha_backend.methods.knowrec.sentences import read
from rexha_backend.types import Record

UNKNOWN = 0.8  # the place of a value that no description had. It counts as one sighting of every value.
COMMON = 0.1  # the share of items from which a value says little of any one
MAX_ITEMS = MAX_VALUES = 20_000

T = TypeVar("T")


class Prominence(Record):
    """A place runs from 0, the first in its list, to 1, not stated at all."""

    relations: dict[str, float] = Field(default_factory=dict)
    values: dict[str, float] = Field(default_factory=dict)
    """By 'relation: value', the mean place among that relation's values."""
    trust: float = 0.0
    """How far descriptions follow the catalogue's own order, such as a cast's billing."""
    common: frozenset[str] = frozenset()
    """The 'relation: value' of those that many items have."""

    def order(self, facts: Iterable[Triple], stated: Sequence[Triple] = ()) -> list[Triple]:
        """Within a relation, the facts in `stated` come first."""
        first = {fact: at for at, fact in enumerate(stated)}
        keys = {}
        for number, (relation, group) in enumerate(by_relation(facts).items()):
            for at, fact in enumerate(group):
                learnt = self.values.get(fact_name(fact), UNKNOWN)
                place = self.trust * at / len(group) + (1 - self.trust) * learnt
                keys[fact] = self.relations.get(relation, 1), number, first.get(fact, len(first)), place
        return sorted(keys, key=keys.__getitem__)


def stated_facts(described: Described, aliases: Mapping[str, str]) -> list[Triple]:
    """In the order of their first mention. A director who also acts is placed where the cast is listed."""
    stated: dict[Triple, bool] = {}  # whether it was in a list with others of its relation
    for slot in (slot for sentence in read(*described, aliases) for slot in sentence.slots):
        found = [fact for mention in slot for fact in mention.facts]
        sizes = Counter(relation for relation, _ in found)
        for fact in found:
            if sizes[fact[0]] > 1 and not stated.get(fact):
                stated.pop(fact, None)
            stated.setdefault(fact, sizes[fact[0]] > 1)
    return list(stated)


def learn_prominence(catalogue: Sequence[Described], aliases: Mapping[str, str]) -> Prominence:
    relations, values = defaultdict(list), defaultdict(list)
    pairs = []  # a value's place in the catalogue and in the description, less that of the middle
    for item in catalogue[:MAX_ITEMS]:
        groups, stated = by_relation(item[2]), by_relation(stated_facts(item, aliases))
        for relation, place in _places(groups, stated).items():
            relations[relation].append(place)
        for relation, group in groups.items():
            places = _places(group, stated.get(relation, []))
            middle = fmean(places.values())
            for at, (fact, place) in enumerate(places.items()):
                values[fact_name(fact)].append(place)
                pairs.append(((at + 0.5) / len(group) - 0.5, place - middle))
    given, described = np.array(pairs).reshape(-1, 2).T
    agreement = given @ described / max(np.linalg.norm(given) * np.linalg.norm(described), 1e-9)
    # A value that only one item has is that item's own data, which must go when the item is erased.
    shared = Counter({name: len(places) for name, places in values.items() if len(places) > 1})
    return Prominence(
        relations={name: round(fmean(places), 3) for name, places in relations.items()},
        values={
            name: round(fmean([*values[name], UNKNOWN]), 3) for name, _ in shared.most_common(MAX_VALUES)
        },
        trust=round(max(float(agreement), 0.0), 3),
        common=frozenset(
            name for name, count in shared.items() if count > COMMON * min(len(catalogue), MAX_ITEMS)
        ),
    )


def _places(given: Iterable[T], stated: Iterable[T]) -> dict[T, float]:
    places = dict.fromkeys(given, 1.0)
    return places | {each: (at + 0.5) / len(places) for at, each in enumerate(stated)}

"""Nudges greedy decoding to state the item's main facts, each once, and then to stop.

Left alone, the model names the director and some actors, and ends there.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

Name = tuple[int, ...]  # the tokens of a relation or a value

# Added to logits.
UNSAID = 1.0  # kept low, since it also draws writers and composers into a list of actors
SPENT = -8.0
END, EARLY_END = -1.0, -9.0
PATIENCE = 90  # tokens. A model that has not stated a fact by then would only go on inventing.


class Steering:
    """Follows one text, a token at a time. A value may be said once for each of its relations."""

    def __init__(self, facts: Mapping[Name, Sequence[Name]], expected: Collection[Name], end_id: int) -> None:
        """`facts` has each relation's values. The text should state one of each `expected` relation."""
        self._allowed = Counter(value for values in facts.values() for value in values if value)
        self._owed = [values for relation, values in facts.items() if relation in expected]
        self._said: Counter[Name] = Counter()
        self._begun: list[tuple[Name, int]] = []  # a value, and how many of its tokens end the text
        self._end_id, self._length = end_id, 0

    def advance(self, token: int) -> None:
        matched = [(value, done + 1) for value, done in self._places() if value[done] == token]
        self._said.update(value for value, done in matched if done == len(value))
        self._begun = [(value, done) for value, done in matched if done < len(value)]
        self._owed = [values for values in self._owed if not any(self._said[value] for value in values)]
        self._length += 1

    def biases(self) -> dict[int, float]:
        found: dict[int, float] = {}
        for value, done in self._places():
            said = self._said[value]
            bias = UNSAID if not said else 0.0 if said < self._allowed[value] else SPENT
            found[value[done]] = max(bias, found.get(value[done], bias))
        return found | {self._end_id: EARLY_END if self._owed and self._length < PATIENCE else END}

    def _places(self) -> list[tuple[Name, int]]:
        return [*self._begun, *((value, 0) for value in self._allowed)]

"""Nudges greedy decoding to state each of the item's values, and to state it once.

Left alone, the model names three actors, one of them twice, and stops.
"""

from collections import Counter
from collections.abc import Iterable

# Added to logits.
UNSAID = 2.0
SPENT = -8.0
END = -1.75


class Steering:
    """Follows one text, a token at a time. A value may be said once for each of its relations."""

    def __init__(self, values: Iterable[tuple[int, ...]], end_id: int) -> None:
        self._allowed = Counter(value for value in values if value)
        self._said: Counter[tuple[int, ...]] = Counter()
        self._begun: list[
            tuple[tuple[int, ...], int]
        ] = []  # a value, and how many of its tokens end the text
        self._end_id = end_id

    def advance(self, token: int) -> None:
        matched = [(value, done + 1) for value, done in self._places() if value[done] == token]
        self._said.update(value for value, done in matched if done == len(value))
        self._begun = [(value, done) for value, done in matched if done < len(value)]

    def biases(self) -> dict[int, float]:
        found: dict[int, float] = {}
        for value, done in self._places():
            said = self._said[value]
            bias = UNSAID if not said else 0.0 if said < self._allowed[value] else SPENT
            found[value[done]] = max(bias, found.get(value[done], bias))
        return found | {self._end_id: END}

    def _places(self) -> list[tuple[tuple[int, ...], int]]:
        return [*self._begun, *((value, 0) for value in self._allowed)]

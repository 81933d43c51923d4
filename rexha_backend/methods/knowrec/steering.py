"""Holds greedy decoding to the input's names: each is copied whole, and once for each of its relations."""

from collections import Counter
from collections.abc import Collection, Iterable

Name = tuple[int, ...]  # the tokens of the title or a value

WHOLE, SPENT = 100.0, -8.0  # added to logits


class Steering:
    """Follows one text, a token at a time."""

    def __init__(self, names: Iterable[Name], ordinary: Collection[int]) -> None:
        """The `ordinary` tokens are the frames' words: "The" need not be the start of "The Rock"."""
        self._allowed, self._ordinary = Counter(filter(None, names)), ordinary
        self._said: Counter[Name] = Counter()
        self._begun: list[tuple[Name, int]] = []  # a name, and how many of its tokens end the text
        self._copying = False

    def advance(self, token: int) -> None:
        matched = [(name, done + 1) for name, done in self._places() if name[done] == token]
        finished = [name for name, done in matched if done == len(name)]
        self._said.update(finished)
        self._begun = [(name, done) for name, done in matched if done < len(name)]
        self._copying = not finished and not all(self._is_ordinary(name[:done]) for name, done in self._begun)

    def biases(self) -> dict[int, float]:
        found: dict[int, float] = {}
        for name, done in self._places():
            if not self._is_ordinary(name[: done + 1]):
                bias = 0.0 if self._said[name] < self._allowed[name] else SPENT
                found[name[done]] = max(bias, found.get(name[done], bias))
        return {token: bias + (WHOLE if self._copying else 0) for token, bias in found.items()}

    def _places(self) -> list[tuple[Name, int]]:
        return self._begun if self._copying else [*self._begun, *((name, 0) for name in self._allowed)]

    def _is_ordinary(self, tokens: Name) -> bool:
        return all(token in self._ordinary for token in tokens)

"""Checks every answer against what had been withdrawn when its call began."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable


class Witness:
    """A mark is a review's id, or the words that only one version of its text has."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reviews: dict[str, str] = {}  # by mark
        self._withdrawn: frozenset[str] = frozenset()
        self.shown: set[str] = set()
        """The reviews that an answer has cited."""
        self.shown_after_withdrawal: set[str] = set()
        self.answers: Counter[str] = Counter()

    def expect(self, review_id: str, words: str) -> None:
        with self._lock:
            self._reviews |= {review_id: review_id, words: review_id}

    def withdraw(self, marks: Iterable[str]) -> None:
        """Once their deletion, edit or erasure has been acknowledged."""
        self._withdrawn |= frozenset(marks)

    def check(self, interface: str, ask: Callable[[], object | None]) -> bool:
        """Whether there was an answer."""
        withdrawn = self._withdrawn
        if (answer := ask()) is None:
            return False
        text = str(answer)
        with self._lock:
            marks = {mark for mark in self._reviews if mark in text}
            self.shown.update(self._reviews[mark] for mark in marks)
            self.shown_after_withdrawal.update(self._reviews[mark] for mark in marks & withdrawn)
            self.answers[interface] += 1
        if marks & withdrawn:
            print(f"{interface} served {sorted(marks & withdrawn)}: {text}", file=sys.stderr)
        return True

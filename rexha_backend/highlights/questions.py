"""Asks the checker and the critic whatever an item's workings do not already say."""

from collections.abc import Iterable, Sequence

import numpy as np

from rexha_backend.digest import digest
from rexha_backend.highlights.checker import THRESHOLDS, Checker, Question
from rexha_backend.highlights.critic import Criticism, Line
from rexha_backend.highlights.work import Item, Work
from rexha_backend.reading.matcher import Matcher

CATALOGUE_LINES = 3  # that a health claim is checked against, besides the title


class Questions:
    def __init__(self, matcher: Matcher, checker: Checker) -> None:
        self._matcher, self._checker = matcher, checker

    def ask(self, batch: Sequence[Work], asked: Sequence[Sequence[Question]]) -> list[dict[Question, float]]:
        """Each question's probability."""
        keys = [{question: digest(self._checker.recipe, question) for question in own} for own in asked]
        fresh = self._checker.probabilities(
            question
            for each, own in zip(batch, keys, strict=True)
            for question, key in own.items()
            if key not in each.item.workings.answers and key not in each.workings.answers
        )
        for each, own in zip(batch, keys, strict=True):
            known = each.item.workings.answers
            each.workings.answers |= {key: round(fresh[q], 3) for q, key in own.items() if q in fresh}
            each.workings.answers |= {key: known[key] for key in own.values() if key in known}
        return [
            {q: each.workings.answers[key] for q, key in own.items()}
            for each, own in zip(batch, keys, strict=True)
        ]

    def criticise(
        self, batch: Sequence[Work], lines: Sequence[Sequence[Line]]
    ) -> list[dict[Line, Criticism]]:
        critic = self._checker.critic
        keys = [{line: digest(critic.recipe, line) for line in own} for own in lines]
        known = {key: said for each in batch for key, said in each.item.workings.criticisms.items()}
        fresh = critic.criticise(line for own in keys for line, key in own.items() if key not in known)
        found = [{line: known.get(key) or fresh[line] for line, key in own.items()} for own in keys]
        for each, own, said in zip(batch, keys, found, strict=True):
            each.workings.criticisms = {key: said[line] for line, key in own.items()}
        return found

    def backed(self, batch: Sequence[Work], claims: Sequence[Sequence[str]]) -> list[set[str]]:
        """Those of each item's health claims that its catalogue makes too."""
        asked = [
            list(self._backing_questions(each.item, own)) for each, own in zip(batch, claims, strict=True)
        ]
        return [
            {question.claim for question, probability in own.items() if probability >= THRESHOLDS["backs"]}
            for own in self.ask(batch, asked)
        ]

    def _backing_questions(self, item: Item, claims: Sequence[str]) -> Iterable[Question]:
        if claims and item.title:
            yield from (Question.backs(item.title, claim) for claim in claims)
        if claims and item.catalogue:
            likeness = self._matcher.of_texts(claims) @ self._matcher.of_texts(item.catalogue).T
            for claim, row in zip(claims, likeness, strict=True):
                nearest = np.argsort(-row, kind="stable")[:CATALOGUE_LINES]
                yield from (Question.backs(item.catalogue[line], claim) for line in nearest)

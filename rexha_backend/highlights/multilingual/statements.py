"""A strong writer's statements in any language, from quotes in any, and the gate that they must pass."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.gate import MAX_STATEMENT
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import MAX_LABEL, label_of
from rexha_backend.highlights.voices import Voice
from rexha_backend.highlights.workings import Statement
from rexha_backend.highlights.writer import Commission, Worded
from rexha_backend.languages.detection import probabilities
from rexha_backend.reading.multilingual import MultilingualReader
from rexha_backend.reading.reader import Sentence
from rexha_backend.words import capitalised, numbers

GROUNDED = 0.55  # the cosine that each part of a statement needs to one of its quotes' spans
IN_LANGUAGE = 0.2  # the detector's probability; a short clause could be in several related languages
_CLAUSE = re.compile(r"[^,;:\u3001\uff0c\uff1b]{3,}")


class Order(NamedTuple):
    """One item's groups to word in one language, each by the key of its statement."""

    title: str
    language: str
    groups: dict[str, Group]
    num_quotes: int
    needs_several: bool

    def shown(self, key: str) -> list[Voice]:
        return shown(self.groups[key], self.language, self.num_quotes)

    def commission(self) -> Commission:
        excerpts = [tuple(voice.opinion for voice in self.shown(key)) for key in self.groups]
        return Commission(self.title, excerpts, self.language, self.needs_several)


def shown(group: Group, language: str, num_quotes: int) -> list[Voice]:
    """Those in the statement's own language first, since they have its words."""
    return sorted(group.authors, key=lambda voice: voice.opinion.language != language)[:num_quotes]


def judge(order: Order, replies: Sequence[Worded | None], reader: MultilingualReader) -> dict[str, Statement]:
    sources = tuple(sorted({voice.review.key for key in order.groups for voice in order.shown(key)}))
    statements = {}
    for key, worded in zip(order.groups, replies, strict=True):
        gate = _Gate(reader, order.language, order.shown(key))
        text = worded.statement.rstrip("\u3002") if worded else ""
        if worded and text and gate.passes(text):
            fits = len(worded.label) <= MAX_LABEL and gate.passes_label(worded.label, text)
            heading = capitalised(worded.label) if fits else label_of(text)
            statements[key] = Statement(text=text, label=heading, passed=True, health=False, sources=sources)
        else:
            declined = worded is not None and not worded.statement
            statements[key] = Statement(text="", label="", passed=declined, health=False, sources=sources)
    return statements


class _Gate(NamedTuple):
    reader: MultilingualReader
    language: str
    voices: list[Voice]

    def passes(self, text: str) -> bool:
        if len(text) > MAX_STATEMENT or not (judged := self._screened(text)):
            return False
        own, opposite = ("praise", "complaint")[:: self.voices[0].opinion.polarity]
        return (
            judged.scores[own] > max(0.5, judged.scores[opposite])
            and probabilities(text).get(self.language, 0) >= IN_LANGUAGE
            and self._is_grounded(text)
        )

    def passes_label(self, text: str, statement: str) -> bool:
        """A label is too short for the detector, so it must keep to its statement's meaning and polarity."""
        if not (judged := self._screened(text)):
            return False
        first, second = self.reader.others.matcher.of_texts([text, statement])
        is_complaint = judged.scores["complaint"] > judged.scores["praise"]
        return is_complaint == (self.voices[0].opinion.polarity < 0) and bool(first @ second >= GROUNDED)

    def _screened(self, text: str) -> Sentence | None:
        """What a writer says is screened as a review is."""
        quotes = " ".join(voice.opinion.quote for voice in self.voices)
        if not (text.isprintable() and any(map(str.isalpha, text)) and numbers(text) <= numbers(quotes)):
            return None
        [[judged]] = self.reader.judge_in([[capitalised(text)]], [[self.language]])
        claims_health = judged.has("health") and not self.voices[0].opinion.safety
        return None if judged.is_harmful or claims_health else judged

    def _is_grounded(self, text: str) -> bool:
        """The whole, each clause and the second half, since a writer's additions tend to come last."""
        parts = [
            (0, len(text)),
            (len(text) // 2, len(text)),
            *(each.span() for each in _CLAUSE.finditer(text)),
        ]
        vectors = self.reader.others.matcher.of_spans([(text, *part) for part in parts])
        quotes = np.array([voice.vector for voice in self.voices])
        return bool((vectors @ quotes.T).max(axis=1).min() >= GROUNDED)

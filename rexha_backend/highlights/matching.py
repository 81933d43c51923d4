"""Who supports and who disputes each of an item's statements, among all of its opinions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.forecast import forecast, log_odds
from rexha_backend.highlights.voices import Voice
from rexha_backend.words import stems

# The checker reads a sentence if its cosine to the statement, plus WORDS for having all its words, is NEAR.
NEAR, WORDS = 0.43, 0.3


class Claim(NamedTuple):
    """A statement, as it is matched."""

    text: str
    polarity: int
    vector: np.ndarray
    quotes: Collection[str]  # that it was written from


class Candidate(NamedTuple):
    """A sentence that may bear on a claim, by its nearest opinion."""

    claim: Claim
    voice: Voice
    cosine: float
    overlap: float  # the share of the claim's words that it has

    @property
    def questions(self) -> tuple[Question, ...]:
        return Question.stances(self.voice.opinion.quote, self.claim.text)

    def signs(self, answers: Mapping[Question, float]) -> list[float]:
        """The checker, the matcher and the reader err differently, so the forecast weighs all three."""
        opinion = self.voice.opinion
        return [
            *(log_odds(answers[question]) for question in self.questions),
            self.cosine,
            self.overlap,
            opinion.polarity * self.claim.polarity / (1 + opinion.faint),
            opinion.faint,
            opinion.quote in self.claim.quotes,
        ]


class Stance(NamedTuple):
    """A sentence's chances of each bearing on a statement."""

    voice: Voice
    supports: float
    touches: float  # it supports all or half of it
    disputes: float


class Sides:
    """What all the authors make of a statement. Its counts are sums of chances."""

    def __init__(self, stances: Iterable[Stance]) -> None:
        self.stances = sorted(stances, key=lambda each: -each.supports)

    @cached_property
    def authors(self) -> list[Stance]:
        """Each author's likeliest sentence with their highest chances, the likeliest supporter first."""
        best: dict[int | str, Stance] = {}
        for each in self.stances:
            first = best.setdefault(each.voice.author, each)
            best[each.voice.author] = first._replace(
                touches=max(first.touches, each.touches), disputes=max(first.disputes, each.disputes)
            )
        return list(best.values())

    @cached_property
    def supporting(self) -> float:
        return sum(each.supports for each in self.authors)

    @cached_property
    def touching(self) -> float:
        return sum(each.touches for each in self.authors)

    @cached_property
    def disputing(self) -> float:
        return sum(each.disputes * (1 - each.supports) for each in self.authors)

    def chance(self, place: int) -> float:
        """That the author in this place supports it."""
        return self.authors[place].supports if place < len(self.authors) else 0.0

    def share_within(self, other: "Sides") -> float:
        """How much of its support comes from sentences that touch the other statement too."""
        theirs = {_sentence(each.voice): each.touches for each in other.stances}
        shared = sum(each.supports * theirs.get(_sentence(each.voice), 0) for each in self.stances)
        return shared / max(sum(each.supports for each in self.stances), 1e-6)


def candidates(voices: Sequence[Voice], claims: Sequence[Claim]) -> list[list[Candidate]]:
    """For each claim, the sentences near enough to bear on it, from whichever group."""
    found: list[list[Candidate]] = [[] for _ in claims]
    if not claims:
        return found
    sentences: dict[tuple[int, str], list[Voice]] = {}
    for voice in voices:
        sentences.setdefault(_sentence(voice), []).append(voice)
    vectors, said = np.stack([claim.vector for claim in claims]), [stems(claim.text) for claim in claims]
    for (_, quote), own in sentences.items():
        cosines = vectors @ np.stack([voice.vector for voice in own]).T  # [claims, the sentence's opinions]
        overlaps = np.array([len(words & stems(quote)) / max(len(words), 1) for words in said])
        nearness = cosines.max(axis=1) + WORDS * overlaps
        for at in np.flatnonzero(nearness >= NEAR):
            nearest = own[cosines[at].argmax()]
            found[at].append(Candidate(claims[at], nearest, float(cosines[at].max()), overlaps[at]))
    return found


def sides(found: Sequence[Candidate], answers: Mapping[Question, float], weights: np.ndarray) -> Sides:
    chances = forecast(weights, [each.signs(answers) for each in found]).tolist()
    return Sides(
        Stance(each.voice, whole, whole + half, disputes)
        for each, (whole, half, disputes, _) in zip(found, chances, strict=True)
    )


def _sentence(voice: Voice) -> tuple[int, str]:
    return voice.review.key, voice.opinion.quote

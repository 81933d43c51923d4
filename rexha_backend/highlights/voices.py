"""A subject's opinions, with who holds each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rexha_backend.digest import review_digest
from rexha_backend.highlights.highlight import Highlight, SafetyReport, Source, Tally
from rexha_backend.reading.opinions import Opinion, Reading

WORDLESS = review_digest("", "")
DELICATE_SHARE = 0.2
COMMONPLACE_CHARS = 24  # strangers share a shorter text, such as "Runs small.", by chance


class ReadReview(NamedTuple):
    key: int
    id: str
    item_id: str
    user_key: int | None
    rating: float | None
    time: float | None
    digest: str
    reading: Reading


class Voice(NamedTuple):
    opinion: Opinion
    review: ReadReview
    vector: np.ndarray  # float32 [dimensions]

    @property
    def author(self) -> int | str:
        return self.review.digest if self.review.user_key is None else self.review.user_key

    def source(self, typical: bool = True, sure: bool = True) -> Source:
        review, opinion = self.review, self.opinion
        signature = review.id, review.item_id, review.user_key, review.rating, review.time
        return Source(*signature, opinion.quote, opinion.start, opinion.end, typical, sure, opinion.language)


def voices_of(reviews: Iterable[ReadReview]) -> list[Voice]:
    """In the order of the reviews. A text that recurs may be a copy, whoever signs it, so it speaks once."""
    distinct: dict[tuple[str, int | None], ReadReview] = {}
    for review in reviews:
        by_chance = len(review.reading.summary) < COMMONPLACE_CHARS
        distinct.setdefault((review.digest, review.user_key if by_chance else None), review)
    return [
        Voice(opinion, review, vector)
        for review in distinct.values()
        if review.reading.opinions
        for opinion, vector in zip(review.reading.opinions, review.reading.matrix(), strict=True)
        if opinion.span
    ]


def one_each(voices: Iterable[Voice]) -> list[Voice]:
    """Each author's first."""
    first: dict[int | str, Voice] = {}
    for voice in voices:
        first.setdefault(voice.author, voice)
    return list(first.values())


def tally(reviews: Sequence[ReadReview], highlights: Iterable[Highlight], provisional: bool = False) -> Tally:
    posted = {_posting(review): review for review in reviews}.values()
    reports = (
        SafetyReport(review.id, opinion.quote)
        for review in reversed(posted)
        for opinion in review.reading.opinions
        if opinion.safety
    )
    return Tally(
        reviews=len(posted),
        wordless=sum(review.digest == WORDLESS for review in posted),
        ratings=Counter(round(review.rating, 1) for review in posted if review.rating is not None),
        highlights=tuple(highlights),
        safety_reports=tuple(dict.fromkeys(reports)),
        delicate=sum(review.reading.delicate for review in posted) > DELICATE_SHARE * len(posted),
        provisional=provisional,
    )


def _posting(review: ReadReview) -> object:
    """Equal for one person's words on several variants. Bare ratings and "Great!" are each their own."""
    if all(opinion.generic or opinion.faint for opinion in review.reading.opinions):
        return review.id
    guest = review.id if review.time is None else review.time
    return review.user_key, guest if review.user_key is None else None, review.digest, review.rating

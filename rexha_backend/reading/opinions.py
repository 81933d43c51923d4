"""What reading a review gives."""

from typing import Any, NamedTuple

import numpy as np

from rexha_backend.languages import ENGLISH


class Mention(NamedTuple):
    """Some words of a sentence, with a mark of recipes/guides/features.md."""

    mark: str
    start: int
    end: int
    sureness: float


class Opinion(NamedTuple):
    """A whole sentence of a review, and the span of it that judges the item."""

    quote: str  # empty for a safety complaint whose words may not be repeated
    start: int
    end: int
    polarity: int  # 1 or -1
    generic: bool = False  # it would fit any item
    safety: bool = False
    health: bool = False  # the sentence makes a health, allergen or "free from" claim
    strength: float = 1.0  # how surely it is a specific judgement of this polarity
    faint: bool = False  # the sentence may be no judgement at all, so it can only second what others say
    language: str = ENGLISH
    quotable: float = 0.0  # the multilingual reader's: the sentence is tidy, particular, and clear by itself
    mentions: tuple[Mention, ...] = ()  # the features that it judges, and its word for the item

    @classmethod
    def of_stored(cls, fields: list[Any]) -> "Opinion":
        opinion = cls(*fields)
        return opinion._replace(mentions=tuple(Mention(*each) for each in opinion.mentions))

    @property
    def is_specific(self) -> bool:
        return bool(self.span) and not (self.generic or self.faint)

    @property
    def span(self) -> str:
        return self.quote[self.start : self.end]


class Reading(NamedTuple):
    summary: str  # the most telling of the sentences that may be repeated
    opinions: tuple[Opinion, ...]
    vectors: bytes  # float16 [opinions, dimensions], of their spans
    delicate: bool  # it touches on health or private life

    @classmethod
    def of_row(cls, row: Any) -> "Reading":
        return cls(row.summary, tuple(map(Opinion.of_stored, row.opinions)), row.vectors, row.delicate)

    def matrix(self) -> np.ndarray:
        halves = np.frombuffer(self.vectors, np.float16)
        return halves.reshape(len(self.opinions), -1).astype(np.float32) if self.opinions else halves


UNREAD = Reading("", (), b"", delicate=False)

"""Counts a user's or an item's opinions: who agrees on what, and how the reviews rate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic import ConfigDict, Field

from rexha_backend.profiles.diction import NOT_PARTS
from rexha_backend.profiles.norms import Ratings, mean_rating
from rexha_backend.profiles.opinions import Opinion
from rexha_backend.profiles.tagging import is_english
from rexha_backend.profiles.words import (
    ATTRIBUTES,
    BLAME,
    FAULTS,
    PRAISE,
    QUALITIES,
    SOLD_AS,
    SYNONYMS,
    THEMES,
    VIRTUES,
    content,
    plural_verb,
    stem,
    vocabulary,
    words,
)
from rexha_backend.types import Record

MAX_PRAISE = 28
MAX_COMPLAINTS = 12
MAX_SOURCES = 3
NO_KIND = NOT_PARTS | vocabulary(
    """price way morning afternoon evening night week weekend month season spring summer fall autumn winter
    holiday order shop seller site type kind size color colour"""
)
MEASURES = vocabulary("life quality level time range")  # "battery life" is no kind of life
PART_THEMES = ("price", "build")  # a "light" or a "pack" has nothing to do with weight


class ReadReview(NamedTuple):
    id: str
    item_id: str
    user_key: int | None
    rating: float | None
    time: float | None
    digest: str
    opinions: Sequence[Opinion]


class Source(NamedTuple):
    review_id: str
    item_id: str
    quote: str
    user_key: int | None = None


class Statement(Record):
    """'The clip is strong', or with no `part`, 'it is easy to read'."""

    part: str
    verb: str
    predicate: str

    @property
    def is_generic(self) -> bool:
        return self.predicate in PRAISE or self.predicate in BLAME

    @property
    def aspect(self) -> str:
        """What the statement is about, whichever way it judges."""
        if self.part:
            noun = self.part.partition(" of ")[0].split()
            return " ".join(noun[-2:] if noun[-1] in MEASURES else noun[-1:])
        if "has" in self.verb or "have" in self.verb:
            return self.predicate.split()[-1]
        if self.verb in {"is", "is not"} or (self.verb in {"seems", "feels"} and not self.is_generic):
            kept = [
                word for word in self.predicate.split() if word not in {"too", "very", "overly", "enough"}
            ]
            return " ".join(kept)
        return plural_verb(self.verb.split()[-1])

    @property
    def theme(self) -> str | None:
        return _theme(self.part, self.predicate)

    @property
    def topic(self) -> str:
        """The aspect, with its synonyms and its opposites, such as 'uncomfortable', as one."""
        if theme := self.theme:
            return theme
        aspect = self.aspect
        if aspect in FAULTS and aspect[2:] in VIRTUES:
            aspect = aspect[2:]
        return stem(SYNONYMS.get(stem(aspect), aspect))

    def clause(self, item: str = "it") -> str:
        subject = f"the {self.part}" if self.part else item
        verb = plural_verb(self.verb) if is_plural(subject) else self.verb
        return f"{subject} {verb} {self.predicate}".strip()


class Point(Statement):
    """A statement, with everyone who makes it. `sources` are by different reviewers."""

    polarity: int
    reviews: int
    allied: int  # reviewers who judge the same topic the same way, in any words
    opposed: int  # and the other way
    rating: float | None  # the mean of the reviews that make it
    sources: tuple[Source, ...]


class Tally(Record):
    model_config = ConfigDict(extra="ignore")  # a row from another recipe serves until `build` replaces it

    reviews: int = 0
    ratings: Ratings = Field(default_factory=dict)
    kind: str = ""  # what reviewers call the item: "tuner"
    points: tuple[Point, ...] = ()

    @property
    def mean_rating(self) -> float | None:
        return mean_rating(self.ratings)

    def statements(self) -> list[str]:
        return [point.clause() for point in self.points]


@lru_cache(maxsize=1 << 16)  # a plan compares every opinion of the item with the shopper's
def _theme(part: str, predicate: str) -> str | None:
    said, themes = (words(predicate), THEMES) if part in {"", "quality"} else (words(part), PART_THEMES)
    return next((name for name in themes if THEMES[name].intersection(said)), None)


def is_plural(phrase: str) -> bool:
    head = phrase.partition(" of ")[0]
    return head == "they" or (head.endswith("s") and not head.endswith(("ss", "us", "this", "sis")))


def tally(reviews: Iterable[ReadReview]) -> Tally:
    ordered = sorted(reviews, key=lambda review: (review.time or 0.0, review.id), reverse=True)
    posted = {_posting(review): review for review in ordered}.values()
    # A text that recurs may be a copy, whoever signs it, so it is evidence only once.
    distinct = list({review.digest: review for review in posted}.values())
    ratings = [review.rating for review in posted if review.rating is not None]
    names = _names(distinct)
    return Tally(
        reviews=len(posted),
        ratings=Counter(round(rating, 1) for rating in ratings),
        kind=next((name for name, count in names.most_common(1) if count > 1 and name not in NO_KIND), ""),
        points=_points(distinct, names),
    )


def _posting(review: ReadReview) -> object:
    """Equal for one person's words on several variants. Bare ratings and "Great!" are each their own."""
    if not any(opinion.verb for opinion in review.opinions):
        return review.id
    guest = review.id if review.time is None else review.time
    return review.user_key, guest if review.user_key is None else None, review.digest, review.rating


def _names(reviews: Sequence[ReadReview]) -> Counter[str]:
    """How many reviews call the item itself by each noun, leaving out the rare ones."""
    counts = Counter(opinion.part for review in reviews for opinion in review.opinions if not opinion.verb)
    most = max(counts.values(), default=0)
    return Counter({name: count for name, count in counts.items() if count * 4 >= most})


def _points(reviews: Sequence[ReadReview], names: Counter[str]) -> tuple[Point, ...]:
    # "The flavor is rich" is worth keeping apart from "it is rich", even where the item is "this flavor".
    aliases = {name for name, count in names.items() if count > 1} - ATTRIBUTES
    itself = {stem(name.split()[-1]) for name in aliases}
    groups: dict[object, dict[str, tuple[ReadReview, Opinion]]] = defaultdict(dict)
    judges: dict[tuple[str, int], set[object]] = defaultdict(set)
    for review in reviews:
        for opinion in review.opinions:
            if not opinion.verb:
                continue
            if opinion.part in aliases or stem(opinion.part) in itself:
                opinion = opinion._replace(part="")
            statement = Statement(part=opinion.part, verb=opinion.verb, predicate=opinion.predicate)
            if (
                not opinion.part
                and statement.is_generic
                and opinion.verb in {"is", "seems", "works", "is not"}
            ):
                continue  # empty praise
            if statement.is_generic and opinion.part in SOLD_AS and opinion.part in names:
                continue  # so is "great flavor", of what reviewers call "this flavor"
            wording = None if statement.is_generic else content(opinion.predicate)
            groups[content(opinion.part), opinion.verb, wording, opinion.polarity][review.id] = (
                review,
                opinion,
            )
            judges[statement.topic, opinion.polarity].add(_author(review))
    found = (_point(list(group.values()), judges) for group in groups.values())
    points = sorted(filter(_is_credible, found), key=_prominence)
    praise = [point for point in points if point.polarity >= 0]
    complaints = [point for point in points if point.polarity < 0]
    return (*praise[:MAX_PRAISE], *complaints[:MAX_COMPLAINTS])


def _point(voices: list[tuple[ReadReview, Opinion]], judges: dict[tuple[str, int], set[object]]) -> Point:
    wording = Counter(opinion[1:4] for _, opinion in voices).most_common(1)[0][0]
    part, verb, predicate = wording
    polarity = voices[0][1].polarity
    # The best quote has the chosen words, and is a short but whole sentence.
    voices.sort(key=lambda voice: (voice[1][1:4] != wording, abs(len(words(voice[1].quote)) - 7)))
    sources: dict[object, Source] = {}
    for review, opinion in voices:
        sources.setdefault(_author(review), Source(review.id, review.item_id, opinion.quote, review.user_key))
    topic = Statement(part=part, verb=verb, predicate=predicate).topic
    return Point(
        part=part,
        verb=verb,
        predicate=predicate,
        polarity=polarity,
        reviews=len(voices),
        allied=len(judges[topic, polarity]),
        opposed=len(judges.get((topic, 1 if polarity < 0 else -1), ())),
        rating=mean_rating(Counter(review.rating for review, _ in voices if review.rating is not None)),
        sources=tuple(sources.values())[:MAX_SOURCES],
    )


def _author(review: ReadReview) -> object:
    return review.id if review.user_key is None else review.user_key


def _is_credible(point: Point) -> bool:
    """An unknown word, or a quality that is no judgement, is a slip unless several reviews have it."""
    if point.reviews > 1:
        return True
    said = words(point.clause())
    named = bool(point.part) and point.polarity != 0
    known = point.verb not in {"is", "has"} or point.theme or not QUALITIES.isdisjoint(said) or "too" in said
    return bool(named or known) and all(map(is_english, said))


def _prominence(point: Point) -> tuple[float, str]:
    return -point.reviews * (1.0 if point.polarity and not point.is_generic else 0.6), point.clause()

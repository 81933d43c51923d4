"""A highlight, and the tally that holds a user's or an item's highlights."""

import math
from collections.abc import Callable, Iterable, Sequence
from textwrap import shorten
from typing import NamedTuple

from pydantic import Field

from rexha_backend.highlights.feature_words import praised_for
from rexha_backend.languages import ENGLISH, UNSPACED
from rexha_backend.rating_norms import Ratings, mean_rating
from rexha_backend.types import Evidence, EvidenceKind, Record
from rexha_backend.words import capitalised, numbers, sentence, stems

WELL_REVIEWED = 20  # reviews, from which one author cannot speak for an item
MAX_CITED = 3
MAX_LABEL = 40  # characters
COMMON = 0.02  # the share of the catalogue's opinions at which a point starts to lose rank
PANNED = 0.4
SUMMARISED_PRAISE, SUMMARISED_FEATURES, SUMMARISED_COMPLAINTS = 7, 4, 3


class Source(NamedTuple):
    """One author's support for a highlight."""

    review_id: str
    item_id: str
    user_key: int | None
    rating: float | None
    time: float | None
    quote: str
    start: int
    end: int
    typical: bool = True  # other authors use the words of its span too
    sure: bool = True  # it supports the statement so plainly that a text may count on it
    language: str = ENGLISH

    def evidence(self, kind: EvidenceKind = "review") -> Evidence:
        return Evidence(
            kind=kind,
            id=self.review_id,
            item_id=self.item_id,
            quote=self.quote,
            rating=self.rating,
            time=self.time,
            start=self.start,
            end=self.end,
        )


def label_of(text: str) -> str:
    """Cut between words, or anywhere in a script without spaces."""
    shortened = shorten(text, MAX_LABEL, placeholder="\u2026")
    return capitalised(text[: MAX_LABEL - 1] + shortened if shortened == "\u2026" else shortened)


def names(text: str, topic: str) -> bool:
    return bool(topic) and stems(topic, 1) <= stems(text, 1)


def are_several(user_keys: Sequence[int | None]) -> bool:
    """Whether these authors meet a rule that asks for two. Anonymous texts are easier to multiply."""
    return len(user_keys) >= (3 if all(key is None for key in user_keys) else 2)


def is_panned(rating: float | None, ratings: Sequence[float | None]) -> bool:
    """Praise that comes with a rating far below the item's best may be sarcasm."""
    return rating is not None and rating <= PANNED * max(each or 0 for each in ratings)


def importance(authors: int, commonness: float) -> float:
    """Agreement, less something for what is said of every item. Rarity earns no more than that."""
    return math.log(authors) - 0.3 * math.log1p(commonness / COMMON)


def _telling_words(text: str) -> frozenset[str]:
    return stems(text) | numbers(text)


class Highlight(Record):
    id: str
    label: str
    statement: str  # a clause that reads well after "12 reviewers say", or if `quoted` a source's span
    polarity: int
    topic: str = ""  # completes "it is praised for its", and is the same for items with the same strength
    quoted: bool = False  # its first source's sentence stands in for a written statement
    excerpt: str = ""  # if `quoted`, what is shown of that sentence, where it is cut or tidied
    named: bool = False  # a feature, whose statement is only its name
    safety: bool = False
    health: bool = False
    commonness: float = 0.0  # the share of the whole catalogue's opinions that are like it
    merit: float = 0.0  # how concrete and how surely sound it is, on the scale of `importance`
    broad: bool = False  # it would fit most items of its kind
    everyday: bool = False  # much of the catalogue is reviewed in the words of its topic
    odd_topic: bool = False  # "it is praised for its" topic would read badly, or lose its point
    risk: float = 0.0  # the chance that it is garbled or misleading
    borrows: bool = False  # it has a word from a quote that the writer saw, and that is none of its sources
    disputed_by: int = 0
    language: str = ENGLISH  # of its words; its sources may be in any
    sources: tuple[Source, ...]  # by different authors, the most typical first

    @property
    def text(self) -> str:
        if self.quoted:
            return self.excerpt or self.sources[0].quote
        if self.named:
            return sentence(praised_for([self.statement]))
        return f"{self.statement}\u3002" if self.language in UNSPACED else sentence(self.statement)

    @property
    def reviewers(self) -> int:
        return len(self.sources)

    @property
    def sure_reviewers(self) -> int:
        return sum(source.sure for source in self.sources)

    @property
    def importance(self) -> float:
        return importance(self.reviewers, self.commonness) + self.merit

    @property
    def is_shared(self) -> bool:
        return are_several([source.user_key for source in self.sources])

    def shared_topic(self, other: "Highlight") -> str:
        """The wider of the two topics, if it holds the other, as "caramel" does "caramel core"."""
        wider, narrower = sorted((self.topic, other.topic), key=len)
        if (self.named or other.named) and not names(wider, narrower):  # "peanut butter" is no butter
            return ""
        return wider if names(narrower, wider) else ""

    def is_vouched_for_by(self, source: Source) -> bool:
        """Otherwise the source only has its name, or is near it in a language that no checker has read."""
        return source.sure or (source.language == self.language and not self.named)

    def may_be_shown(self, item_reviews: int) -> bool:
        needs_several = item_reviews >= WELL_REVIEWED or self.safety
        counted = [each.user_key for each in self.sources if each.sure or not self.named]
        return are_several(counted) if needs_several else bool(counted)

    def cited(self, kind: EvidenceKind = "review", without_user: int | None = None) -> tuple[Evidence, ...]:
        others = [each for each in self.sources if without_user is None or each.user_key != without_user]
        others = [each for each in others if each.sure or not self.named]
        shown = self.sources[0] if self.quoted else None
        chosen = [source for source in others if source.typical or source == shown][:MAX_CITED] or others[:1]
        return tuple(source.evidence(kind) for source in chosen)

    def admitted(self, admits: Callable[[Evidence], bool], kind: EvidenceKind) -> "Highlight | None":
        """With only the sources that a policy admits, or None if it refuses the highlight's own words."""
        sources = tuple(source for source in self.sources if admits(source.evidence(kind)))
        if not sources:
            return None
        if sources != self.sources and not any(map(self.is_vouched_for_by, sources)):
            return None
        if self.quoted and sources[0] != self.sources[0]:
            may_requote = self.safety and sources[0].language == self.language
            return self._requoted(sources).admitted(admits, kind) if may_requote else None
        if sources != self.sources and not self.quoted and self.owes_words(self.sources, sources):
            return None
        if not all(
            admits(sources[0]._replace(quote=text).evidence(kind)) for text in (self.text, self.label)
        ):
            return None
        return self.model_copy(update={"sources": sources})

    def owes_words(self, lenders: Iterable[Source], kept: Iterable[Source]) -> bool:
        """Whether it has a word of the `lenders` that none of the `kept` has."""
        own = _telling_words(f"{self.statement} {self.label} {self.topic}")
        lent, still = (
            own & _telling_words(" ".join(each.quote for each in some)) for some in (lenders, kept)
        )
        return not lent <= still

    def _requoted(self, sources: tuple[Source, ...]) -> "Highlight":
        span = sources[0].quote[sources[0].start : sources[0].end]
        return self.model_copy(update={"sources": sources, "statement": span, "label": label_of(span)})


class SafetyReport(NamedTuple):
    review_id: str
    quote: str  # empty if its words may not be repeated


class Tally(Record):
    reviews: int = 0
    wordless: int = 0  # of them: purchases and bare ratings
    ratings: Ratings = Field(default_factory=dict)
    highlights: tuple[Highlight, ...] = ()  # the most important first
    kind: str = ""  # what its reviewers call an item, as in "this capo" or "these strings"
    kind_sources: tuple[Source, ...] = ()  # whose span is that noun
    safety_reports: tuple[SafetyReport, ...] = ()  # for the shop, whoever else agrees
    delicate: bool = False  # its reviews often touch on health or private life
    provisional: bool = False  # the writer has still to word some of it

    @property
    def written(self) -> int:
        return self.reviews - self.wordless

    @property
    def mean_rating(self) -> float | None:
        return mean_rating(self.ratings)

    def of_kind(self, kind: str, sources: Iterable[Source]) -> "Tally":
        return self.model_copy(update={"kind": kind, "kind_sources": tuple(sources)})

    def statements(self) -> list[str]:
        return [highlight.statement for highlight in self.highlights]


def summary(highlights: Sequence[Highlight]) -> str:
    """A profile's text: what is praised, then what is not. It keeps to the first highlight's language."""
    highlights = [each for each in highlights if each.language == highlights[0].language]
    praise = [each for each in highlights if each.polarity > 0 and not each.named][:SUMMARISED_PRAISE]
    complaints = [each for each in highlights if each.polarity < 0][:SUMMARISED_COMPLAINTS]
    texts = [f"\u201c{each.text}\u201d" if each.quoted else each.text for each in (*praise, *complaints)]
    if praise and complaints and not complaints[0].quoted and complaints[0].language == ENGLISH:
        who = "some say" if complaints[0].reviewers > 1 else "one reviewer says"
        texts[len(praise)] = sentence(f"however, {who} {complaints[0].statement}")
    told = " ".join(texts)
    named = (each.statement for each in highlights if each.named)
    if features := [name for name in named if not (stems(name) & stems(told) or names(told, name))]:
        texts.insert(len(praise), sentence(praised_for(features[:SUMMARISED_FEATURES], also=bool(praise))))
    return " ".join(dict.fromkeys(texts))

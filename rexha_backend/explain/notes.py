"""What an explanation may say. The plan is settled before any text is written, and checked after."""

import zlib
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from rexha_backend.profiles.aspects import Statement, is_plural
from rexha_backend.types import Claim, Evidence, Fit, Method, Record, Subject

NUM_STYLES = 6


class Fact(NamedTuple):
    id: str
    relation: str
    value: str

    @classmethod
    def of_title(cls, title: str) -> "Fact":
        return cls("fact-title", "title", title)

    @classmethod
    def of_row(cls, row: Any) -> "Fact":
        return cls(f"fact-{row.key}", row.relation, row.value)

    @property
    def triple(self) -> tuple[str, str]:
        return self.relation, self.value

    def evidence(self, item_id: str) -> Evidence:
        quote = f"{self.relation.replace('_', ' ')}: {self.value}"
        return Evidence(kind="fact", id=self.id, item_id=item_id, quote=quote)


class Said(Record):
    """A claim that is already worded."""

    about: Subject
    text: str
    evidence: tuple[Evidence, ...]

    def claim(self, evidence: tuple[int, ...]) -> Claim:
        return Claim(about=self.about, text=self.text, evidence=evidence)


class Note(Statement):
    """A statement with its evidence. `voice` is who makes it."""

    voice: Literal["many", "one", "you", "catalogue"]
    polarity: int
    evidence: tuple[Evidence, ...]
    author: int | None = None  # the key of the user who wrote the first evidence

    @property
    def noun_phrase(self) -> str | None:
        """'warm tone' for 'the tone is warm', and 'tone' for 'the tone is great'."""
        if not self.part or self.verb != "is" or " " in self.predicate:
            return None
        return self.part if self.is_generic else f"{self.predicate} {self.part}"

    @property
    def is_bare_praise(self) -> bool:
        """'The tone is great', which 'praise the tone' says in full."""
        return self.is_generic and self.verb == "is" and self.polarity > 0

    @property
    def listing(self) -> str:
        """A fact, as the object of 'the catalogue lists'."""
        return f"its {self.part} as {self.predicate}"

    def assertion(self) -> str:
        """What the evidence must entail, with no word of who says it."""
        if self.voice == "catalogue":
            return sentence(f"its {self.part} is {self.predicate}")
        return sentence(self.clause())

    def claim(self, evidence: tuple[int, ...]) -> Claim:
        if self.voice != "you":
            return Claim(about="item", text=self.assertion(), evidence=evidence)
        subject = f"the {self.part} of a product" if self.part else "a product"
        if self.is_bare_praise:
            said = f"praised {subject}"
        elif self.verb == "is":
            said = f"described {subject} as {self.predicate}"
        else:
            said = f"said that {subject} {self.verb} {self.predicate}"
        return Claim(about="user", text=sentence(f"you have {said}"), evidence=evidence)

    def says_the_same_as(self, other: Statement) -> bool:
        alike = self.predicate == other.predicate or (self.is_generic and other.is_generic)
        return alike and (self.part, self.verb) == (other.part, other.verb)

    def shares_author(self, other: "Note") -> bool:
        known = self.author is not None
        return self.author == other.author if known else self.evidence[0].id == other.evidence[0].id


class Complaint(Record):
    note: Note
    reviews: int
    of_reviews: int


class Shared(Record):
    """A fact that the item has in common with one that the shopper liked."""

    relation: str
    text: str
    claims: tuple[Said, ...]


class Dossier(Record):
    """What KnowRec's text and rating are made from, and checked against."""

    title: str
    facts: tuple[Fact, ...]
    shared: Shared | None
    usual_rating: float | None
    rating_scale: tuple[float, float]


class Plan(Record):
    """A text says `link` and the first of `notes`, then at most one more: the complaint, if one is there."""

    method: Method = "rexha"
    fit: Fit = "unknown"
    predicted_rating: float | None = None
    kind: str = ""
    link: Note | None = None  # what the shopper praised before, on the first note's aspect
    notes: tuple[Note, ...] = ()
    complaints: tuple[Complaint, ...] = ()
    steered: bool = False  # the shopper's history or interests chose the notes
    notice: str = ""  # why there are no notes
    dossier: Dossier | None = None

    @property
    def item(self) -> str:
        """How a text first names the item."""
        return f"{'these' if is_plural(self.kind) else 'this'} {self.kind or 'one'}"

    @property
    def pronoun(self) -> str:
        return "they" if is_plural(self.kind) else "it"

    @property
    def required(self) -> list[Note]:
        """Praise must not be shown without the complaint that was planned to go with it."""
        lead, *others = self.notes
        return [lead, *(note for note in others if note.polarity < 0 <= lead.polarity)]


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."


def listed(facts: Sequence[Note]) -> str:
    return sentence(f"the catalogue lists {' and '.join(note.listing for note in facts)}")


def style_of(item_id: str) -> int:
    """Each item has one of several styles, so that a slate is not worded all alike."""
    return zlib.crc32(item_id.encode()) % NUM_STYLES

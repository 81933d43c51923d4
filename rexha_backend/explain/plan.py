"""What an explanation may say. The plan is settled and checked before any text is written."""

from typing import Literal

from rexha_backend.lookup.facts import Fact
from rexha_backend.types import Evidence, Fit, Method, Record, Subject


class Said(Record):
    """A claim that is already worded."""

    about: Subject
    text: str
    evidence: tuple[Evidence, ...]


class Link(Record):
    """What ties a highlight to the shopper: an earlier item that shares it, or their own words."""

    kind: Literal["rated", "bought", "viewed", "praised", "minded"]
    title: str  # of the earlier item. Only the shopper's own words make a link without one.
    claims: tuple[Said, ...]


class Note(Record):
    """One of the item's highlights, as this shopper is told it."""

    label: str
    statement: str
    polarity: int
    quoted: bool
    reviewers: int
    claim: Said
    link: Link | None = None
    author: int | None = None  # the user key of its first source


class Listing(Record):
    """A catalogue fact, as a reason."""

    relation: str
    value: str
    claim: Said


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
    """A text says the first of `notes` and the `drawback`, and then whatever else fits."""

    method: Method = "rexha"
    fit: Fit = "unknown"
    predicted_rating: float | None = None
    reviews: int = 0
    notes: tuple[Note, ...] = ()  # praise, or complaints if the fit is poor
    drawback: Note | None = None
    listings: tuple[Listing, ...] = ()
    caveats: tuple[Note, ...] = ()
    notice: str = ""  # why there is nothing to say
    dossier: Dossier | None = None

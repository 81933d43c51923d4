"""What an explanation may say. The plan is settled and checked before any text is written."""

from typing import Any, Literal

from rexha_backend.highlights.highlight import label_of
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.pair import Pair
from rexha_backend.types import Evidence, Fit, MethodName, Query, Record, Subject

# What put a highlight into this shopper's plan. `agreement` is what a stranger would be told too.
Why = Literal[
    "interest", "own_words", "past_item", "similar_shoppers", "agreement", "widespread", "safety", "pinned"
]


class PlannedClaim(Record):
    """A claim with its evidence, which the explanation has still to number."""

    about: Subject
    text: str
    evidence: tuple[Evidence, ...]


class Link(Record):
    """What ties a highlight to the shopper: an earlier item that shares it, or their own words."""

    kind: Literal["rated", "bought", "viewed", "praised", "minded"]
    title: str  # of the earlier item. A complaint's link has none.
    topic: str
    by_title: bool = False  # the topic is in the earlier item's title, and need not be praised there
    claims: tuple[PlannedClaim, ...]


class PlannedHighlight(Record):
    """One of the item's highlights, as this shopper is told it."""

    label: str
    statement: str
    polarity: int
    quoted: bool
    named: bool = False  # a feature, whose statement is only its name
    reviewers: int
    doubtful: int = 0  # of them, those whom a text does not count on
    claim: PlannedClaim
    id: str = ""  # the highlight's
    link: Link | None = None
    topic_claim: PlannedClaim | None = None  # what a statement's link says of this item
    apart: bool = False  # a feature that is unlike those before it
    why: Why = "agreement"
    author: int | None = None  # the user key of its first source
    foreign: bool = False  # a danger reported in another language; its claim is a whole, generic sentence


class PlannedFact(Record):
    """A catalogue fact, as a reason."""

    relation: str
    value: str
    quoted: bool = False  # a whole sentence of the shop's, which no model rewords
    clause: str = ""  # as in "it is made of oak". Without one, the composed text has the claim's.
    claim: PlannedClaim

    @property
    def label(self) -> str:
        return label_of(self.claim.text.rstrip(".\u3002"))


class FactLink(Record):
    """A fact that the item has in common with one that the shopper liked."""

    relation: str
    value: str = ""
    title: str = ""  # of the earlier item
    deed: str = ""  # "bought" or "rated highly"
    text: str
    claims: tuple[PlannedClaim, ...]


class Plan(Record):
    """A text says the first of `highlights` and the `drawback`, and then whatever else fits."""

    query: Query
    model_version: str
    method: MethodName = "rexha"
    language: str = ENGLISH
    provisional: bool = False
    personalised: bool = False  # its composed text differs from a stranger's
    fit: Fit = "unknown"
    predicted_rating: float | None = None
    reviews: int = 0
    title: str = ""  # the item's, if a text may name it
    highlights: tuple[PlannedHighlight, ...] = ()  # praise, or complaints if the fit is poor
    features: tuple[PlannedHighlight, ...] = ()  # named in one sentence, after the highlights
    kind: str = ""  # what that sentence, or the link, calls the item, if anything
    drawback: PlannedHighlight | None = None
    facts: tuple[PlannedFact, ...] = ()
    fact_link: FactLink | None = None
    caveats: tuple[PlannedHighlight, ...] = ()
    notice: str = ""  # why there is nothing to say
    extra: dict[str, Any] | None = None  # the method's own data, which passes between processes as JSON.

    @property
    def has_foreign_danger(self) -> bool:
        return bool(self.drawback and self.drawback.foreign)

    @classmethod
    def of(cls, pair: Pair, **fields: Any) -> "Plan":
        provisional = pair.degraded or pair.item.tally.provisional
        fields |= {"language": pair.language}
        return cls(query=pair.query, model_version=pair.version.id, provisional=provisional, **fields)

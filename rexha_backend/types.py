"""What callers send and what they get back."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from rexha_backend.errors import InvalidInput
from rexha_backend.languages import ENGLISH, code_of

MAX_ID_LENGTH = 256

Subject = Literal["user", "item"]
# The registry of methods: each name is a module of `rexha_backend.methods`, which says how to add one.
MethodName = Literal["rexha", "knowrec"]
EvidenceKind = Literal["review", "fact", "history"]
Fit = Literal["good", "mixed", "poor", "unknown"]
ItemId = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
LanguageTag = Annotated[str, Field(max_length=35), AfterValidator(code_of)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def describe(error: ValidationError) -> str:
    """Name each bad field and its fault, without echoing values, which may be secret or huge."""
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())


class Query(Record):
    """One pair to explain. An unknown or empty `user_id` is a new shopper, not an error."""

    user_id: str = Field("", max_length=MAX_ID_LENGTH)
    item_id: ItemId
    method: Literal["auto", MethodName] = "auto"
    personalise: bool = True
    max_length: int = Field(240, ge=40, le=1000, description="Longest text, in characters.")
    generate: bool = Field(True, description="False asks for the composed text, as final.")
    recent_item_ids: tuple[ItemId, ...] = Field((), max_length=100)
    interests: tuple[Annotated[str, Field(max_length=100)], ...] = Field((), max_length=20)
    language: LanguageTag = Field(
        "", description="Such as `es` or `pt-BR`. Default: the catalogue's main one."
    )

    @classmethod
    def of(cls, **fields: object) -> "Query":
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InvalidInput(describe(error)) from None


class Evidence(Record):
    kind: EvidenceKind
    id: str
    item_id: str
    quote: str
    rating: float | None = None
    time: float | None = Field(None, description="When the review was written, in seconds since 1970.")
    start: int = Field(0, description="With `end`, the judging span, in characters of `quote`.")
    end: int = 0


class Claim(Record):
    about: Subject
    text: str
    evidence: tuple[int, ...]


class Caveat(Record):
    """A complaint made in `reviews` of the item's `of_reviews` reviews."""

    aspect: str
    text: str
    reviews: int
    of_reviews: int
    evidence: tuple[int, ...]


class Reason(Record):
    """Why one of a text's highlights was chosen. It is for the shop's staff."""

    highlight_id: str
    label: str
    polarity: Literal["praise", "complaint"]
    kind: str
    why: tuple[str, ...] = Field(description="`kind` in words, then any link to the shopper.")


class Explanation(Record):
    explanation_id: str
    user_id: str
    item_id: str
    text: str
    source: Literal["generated", "extractive", "none"]
    method: MethodName = "rexha"
    fit: Fit = "unknown"
    predicted_rating: float | None = None
    personalised: bool = False
    claims: tuple[Claim, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    provisional: bool = Field(False, description="A stand-in: asking again may give a better text.")
    notice: str = Field("", description="Why `text` is empty, when it is.")
    model_version: str
    label: str = Field("", description="The main reason in at most 40 characters, for a carousel.")
    disclosure: str = Field("", description="How `text` was made, to show beside it.")
    reasons: tuple[Reason, ...] = ()
    language: str = Field(
        ENGLISH, description="Of `text`, `label`, `disclosure`, the claims and the caveats."
    )

"""The API's requests and responses. A test keeps their fields equal to the proto's."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rexha_backend.answering.options import Options
from rexha_backend.answering.stages import Outcome
from rexha_backend.errors import RexhaError
from rexha_backend.types import MAX_ID_LENGTH, Evidence, Explanation, ItemId, Record

MAX_SLATE = 100
MAX_MESSAGE_BYTES = 1 << 20

UserId = Annotated[str, Field(max_length=MAX_ID_LENGTH, description="Empty or unknown: a new shopper.")]


class ItemError(Record):
    item_id: str
    status: str
    message: str

    @classmethod
    def of(cls, item_id: str, error: RexhaError) -> Self:
        return cls(item_id=item_id[:MAX_ID_LENGTH], status=error.status, message=str(error))


class ExplainRequest(Record):
    user_id: UserId = ""
    item_ids: list[str] = Field(min_length=1, max_length=MAX_SLATE)
    options: Options = Options()


class ExplainResponse(Record):
    explanations: list[Explanation]
    errors: list[ItemError]


class BulkExplainRequest(Record):
    user_id: str = ""
    item_id: str = ""
    options: Options = Options()


class StreamExplainResponse(Record):
    index: int
    explanation: Explanation | None = None
    error: ItemError | None = None

    @classmethod
    def of(cls, index: int, item_id: str, outcome: Outcome) -> Self:
        if isinstance(outcome, RexhaError):
            return cls(index=index, error=ItemError.of(item_id, outcome))
        return cls(index=index, explanation=outcome)


class RecommendRequest(Record):
    user_id: UserId = ""
    count: int = Field(10, ge=1, le=MAX_SLATE)
    options: Options = Options()


class GetProfileRequest(Record):
    user_id: ItemId | None = None
    item_id: ItemId | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.user_id is None) == (self.item_id is None):
            raise ValueError("give either user_id or item_id")
        return self


class Aspect(Record):
    name: str
    praised: int
    criticised: int


class Highlight(Record):
    id: str
    label: str
    text: str
    polarity: Literal["praise", "complaint"]
    reviewers: int
    evidence: tuple[Evidence, ...]


class GetProfileResponse(Record):
    id: str
    title: str
    text: str
    reviews: int
    aspects: list[Aspect]
    highlights: list[Highlight] = Field(description="The most important first.")
    provisional: bool = Field(description="The highlights are still to be written.")
    safety_review_ids: list[str] = Field(description="For the shop: reviews that report a danger.")


class GetStatsRequest(Record):
    pass


class GetStatsResponse(Record):
    waiting: int
    background: int
    p50_ms: float
    p99_ms: float
    fallback_rate: float
    cache_hit_rate: float
    withdrawals: int = Field(description="Changes with every deletion, edit of a review, block and erasure.")


class BlockList(Record):
    words: tuple[str, ...] = ()
    item_ids: tuple[str, ...] = ()
    review_ids: tuple[str, ...] = ()


class UpdateBlockListRequest(Record):
    add: BlockList = BlockList()
    remove: BlockList = BlockList()


class UpdateBlockListResponse(Record):
    blocked: BlockList

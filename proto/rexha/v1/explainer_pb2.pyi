from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Options(_message.Message):
    __slots__ = ("method", "personalise", "max_length", "recent_item_ids", "interests", "generate")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PERSONALISE_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
    RECENT_ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    INTERESTS_FIELD_NUMBER: _ClassVar[int]
    GENERATE_FIELD_NUMBER: _ClassVar[int]
    method: str
    personalise: bool
    max_length: int
    recent_item_ids: _containers.RepeatedScalarFieldContainer[str]
    interests: _containers.RepeatedScalarFieldContainer[str]
    generate: bool
    def __init__(self, method: _Optional[str] = ..., personalise: bool = ..., max_length: _Optional[int] = ..., recent_item_ids: _Optional[_Iterable[str]] = ..., interests: _Optional[_Iterable[str]] = ..., generate: bool = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("explanation_id", "user_id", "item_id", "text", "source", "method", "fit", "predicted_rating", "personalised", "claims", "evidence", "caveats", "model_version", "provisional", "notice", "label")
    EXPLANATION_ID_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_RATING_FIELD_NUMBER: _ClassVar[int]
    PERSONALISED_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CAVEATS_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    PROVISIONAL_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    explanation_id: str
    user_id: str
    item_id: str
    text: str
    source: str
    method: str
    fit: str
    predicted_rating: float
    personalised: bool
    claims: _containers.RepeatedCompositeFieldContainer[Claim]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    caveats: _containers.RepeatedCompositeFieldContainer[Caveat]
    model_version: str
    provisional: bool
    notice: str
    label: str
    def __init__(self, explanation_id: _Optional[str] = ..., user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., text: _Optional[str] = ..., source: _Optional[str] = ..., method: _Optional[str] = ..., fit: _Optional[str] = ..., predicted_rating: _Optional[float] = ..., personalised: bool = ..., claims: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., caveats: _Optional[_Iterable[_Union[Caveat, _Mapping]]] = ..., model_version: _Optional[str] = ..., provisional: bool = ..., notice: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class Claim(_message.Message):
    __slots__ = ("about", "text", "evidence")
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    about: str
    text: str
    evidence: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, about: _Optional[str] = ..., text: _Optional[str] = ..., evidence: _Optional[_Iterable[int]] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("kind", "id", "item_id", "quote", "rating", "time", "start", "end")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    kind: str
    id: str
    item_id: str
    quote: str
    rating: float
    time: float
    start: int
    end: int
    def __init__(self, kind: _Optional[str] = ..., id: _Optional[str] = ..., item_id: _Optional[str] = ..., quote: _Optional[str] = ..., rating: _Optional[float] = ..., time: _Optional[float] = ..., start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class Caveat(_message.Message):
    __slots__ = ("aspect", "text", "reviews", "of_reviews", "evidence")
    ASPECT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    OF_REVIEWS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    aspect: str
    text: str
    reviews: int
    of_reviews: int
    evidence: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, aspect: _Optional[str] = ..., text: _Optional[str] = ..., reviews: _Optional[int] = ..., of_reviews: _Optional[int] = ..., evidence: _Optional[_Iterable[int]] = ...) -> None: ...

class ItemError(_message.Message):
    __slots__ = ("item_id", "status", "message")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    status: str
    message: str
    def __init__(self, item_id: _Optional[str] = ..., status: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class ExplainRequest(_message.Message):
    __slots__ = ("user_id", "item_ids", "options")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    options: Options
    def __init__(self, user_id: _Optional[str] = ..., item_ids: _Optional[_Iterable[str]] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("explanations", "errors")
    EXPLANATIONS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    explanations: _containers.RepeatedCompositeFieldContainer[Explanation]
    errors: _containers.RepeatedCompositeFieldContainer[ItemError]
    def __init__(self, explanations: _Optional[_Iterable[_Union[Explanation, _Mapping]]] = ..., errors: _Optional[_Iterable[_Union[ItemError, _Mapping]]] = ...) -> None: ...

class StreamExplainRequest(_message.Message):
    __slots__ = ("user_id", "item_ids", "options")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    options: Options
    def __init__(self, user_id: _Optional[str] = ..., item_ids: _Optional[_Iterable[str]] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class StreamExplainResponse(_message.Message):
    __slots__ = ("index", "explanation", "error")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    index: int
    explanation: Explanation
    error: ItemError
    def __init__(self, index: _Optional[int] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ...) -> None: ...

class BulkExplainRequest(_message.Message):
    __slots__ = ("user_id", "item_id", "options")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_id: str
    options: Options
    def __init__(self, user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class BulkExplainResponse(_message.Message):
    __slots__ = ("index", "explanation", "error")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    index: int
    explanation: Explanation
    error: ItemError
    def __init__(self, index: _Optional[int] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ...) -> None: ...

class RecommendRequest(_message.Message):
    __slots__ = ("user_id", "count", "options")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    count: int
    options: Options
    def __init__(self, user_id: _Optional[str] = ..., count: _Optional[int] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class RecommendResponse(_message.Message):
    __slots__ = ("explanations", "errors")
    EXPLANATIONS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    explanations: _containers.RepeatedCompositeFieldContainer[Explanation]
    errors: _containers.RepeatedCompositeFieldContainer[ItemError]
    def __init__(self, explanations: _Optional[_Iterable[_Union[Explanation, _Mapping]]] = ..., errors: _Optional[_Iterable[_Union[ItemError, _Mapping]]] = ...) -> None: ...

class GetProfileRequest(_message.Message):
    __slots__ = ("user_id", "item_id")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_id: str
    def __init__(self, user_id: _Optional[str] = ..., item_id: _Optional[str] = ...) -> None: ...

class GetProfileResponse(_message.Message):
    __slots__ = ("id", "title", "text", "reviews", "aspects", "highlights", "provisional", "safety_review_ids")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONAL_FIELD_NUMBER: _ClassVar[int]
    SAFETY_REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    text: str
    reviews: int
    aspects: _containers.RepeatedCompositeFieldContainer[Aspect]
    highlights: _containers.RepeatedCompositeFieldContainer[Highlight]
    provisional: bool
    safety_review_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., text: _Optional[str] = ..., reviews: _Optional[int] = ..., aspects: _Optional[_Iterable[_Union[Aspect, _Mapping]]] = ..., highlights: _Optional[_Iterable[_Union[Highlight, _Mapping]]] = ..., provisional: bool = ..., safety_review_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class Highlight(_message.Message):
    __slots__ = ("id", "label", "text", "polarity", "reviewers", "evidence")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    POLARITY_FIELD_NUMBER: _ClassVar[int]
    REVIEWERS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: str
    text: str
    polarity: str
    reviewers: int
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ..., text: _Optional[str] = ..., polarity: _Optional[str] = ..., reviewers: _Optional[int] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

class Aspect(_message.Message):
    __slots__ = ("name", "praised", "criticised")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PRAISED_FIELD_NUMBER: _ClassVar[int]
    CRITICISED_FIELD_NUMBER: _ClassVar[int]
    name: str
    praised: int
    criticised: int
    def __init__(self, name: _Optional[str] = ..., praised: _Optional[int] = ..., criticised: _Optional[int] = ...) -> None: ...

class GetStatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatsResponse(_message.Message):
    __slots__ = ("waiting", "background", "p50_ms", "p99_ms", "fallback_rate", "cache_hit_rate", "withdrawals")
    WAITING_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    P50_MS_FIELD_NUMBER: _ClassVar[int]
    P99_MS_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_RATE_FIELD_NUMBER: _ClassVar[int]
    CACHE_HIT_RATE_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWALS_FIELD_NUMBER: _ClassVar[int]
    waiting: int
    background: int
    p50_ms: float
    p99_ms: float
    fallback_rate: float
    cache_hit_rate: float
    withdrawals: int
    def __init__(self, waiting: _Optional[int] = ..., background: _Optional[int] = ..., p50_ms: _Optional[float] = ..., p99_ms: _Optional[float] = ..., fallback_rate: _Optional[float] = ..., cache_hit_rate: _Optional[float] = ..., withdrawals: _Optional[int] = ...) -> None: ...

class BlockList(_message.Message):
    __slots__ = ("words", "item_ids", "review_ids")
    WORDS_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedScalarFieldContainer[str]
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    review_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, words: _Optional[_Iterable[str]] = ..., item_ids: _Optional[_Iterable[str]] = ..., review_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class UpdateBlockListRequest(_message.Message):
    __slots__ = ("add", "remove")
    ADD_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    add: BlockList
    remove: BlockList
    def __init__(self, add: _Optional[_Union[BlockList, _Mapping]] = ..., remove: _Optional[_Union[BlockList, _Mapping]] = ...) -> None: ...

class UpdateBlockListResponse(_message.Message):
    __slots__ = ("blocked",)
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    blocked: BlockList
    def __init__(self, blocked: _Optional[_Union[BlockList, _Mapping]] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("id", "user_id", "item_id", "title", "text", "rating", "time")
    ID_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    id: str
    user_id: str
    item_id: str
    title: str
    text: str
    rating: float
    time: str
    def __init__(self, id: _Optional[str] = ..., user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., title: _Optional[str] = ..., text: _Optional[str] = ..., rating: _Optional[float] = ..., time: _Optional[str] = ...) -> None: ...

class Item(_message.Message):
    __slots__ = ("item_id", "title", "description", "parent_id")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    PARENT_ID_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    title: str
    description: str
    parent_id: str
    def __init__(self, item_id: _Optional[str] = ..., title: _Optional[str] = ..., description: _Optional[str] = ..., parent_id: _Optional[str] = ...) -> None: ...

class Fact(_message.Message):
    __slots__ = ("item_id", "relation", "value")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    relation: str
    value: str
    def __init__(self, item_id: _Optional[str] = ..., relation: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class WriteRequest(_message.Message):
    __slots__ = ("reviews", "items", "facts")
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    reviews: _containers.RepeatedCompositeFieldContainer[Review]
    items: _containers.RepeatedCompositeFieldContainer[Item]
    facts: _containers.RepeatedCompositeFieldContainer[Fact]
    def __init__(self, reviews: _Optional[_Iterable[_Union[Review, _Mapping]]] = ..., items: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., facts: _Optional[_Iterable[_Union[Fact, _Mapping]]] = ...) -> None: ...

class WriteResponse(_message.Message):
    __slots__ = ("job", "review_ids", "skipped", "problems")
    JOB_FIELD_NUMBER: _ClassVar[int]
    REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    job: int
    review_ids: _containers.RepeatedScalarFieldContainer[str]
    skipped: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[int] = ..., review_ids: _Optional[_Iterable[str]] = ..., skipped: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ("review_ids", "item_ids", "facts")
    REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    review_ids: _containers.RepeatedScalarFieldContainer[str]
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    facts: _containers.RepeatedCompositeFieldContainer[Fact]
    def __init__(self, review_ids: _Optional[_Iterable[str]] = ..., item_ids: _Optional[_Iterable[str]] = ..., facts: _Optional[_Iterable[_Union[Fact, _Mapping]]] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ("job", "review_ids", "skipped", "problems")
    JOB_FIELD_NUMBER: _ClassVar[int]
    REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    job: int
    review_ids: _containers.RepeatedScalarFieldContainer[str]
    skipped: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[int] = ..., review_ids: _Optional[_Iterable[str]] = ..., skipped: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class RebuildRequest(_message.Message):
    __slots__ = ("user_ids", "item_ids")
    USER_IDS_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    user_ids: _containers.RepeatedScalarFieldContainer[str]
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, user_ids: _Optional[_Iterable[str]] = ..., item_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class RebuildResponse(_message.Message):
    __slots__ = ("job", "review_ids", "skipped", "problems")
    JOB_FIELD_NUMBER: _ClassVar[int]
    REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    job: int
    review_ids: _containers.RepeatedScalarFieldContainer[str]
    skipped: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[int] = ..., review_ids: _Optional[_Iterable[str]] = ..., skipped: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class GetJobRequest(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: int
    def __init__(self, job: _Optional[int] = ...) -> None: ...

class GetJobResponse(_message.Message):
    __slots__ = ("job", "state", "remaining", "error")
    JOB_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    job: int
    state: str
    remaining: int
    error: str
    def __init__(self, job: _Optional[int] = ..., state: _Optional[str] = ..., remaining: _Optional[int] = ..., error: _Optional[str] = ...) -> None: ...

class EraseRequest(_message.Message):
    __slots__ = ("user_id", "item_id", "review_id")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    REVIEW_ID_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_id: str
    review_id: str
    def __init__(self, user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., review_id: _Optional[str] = ...) -> None: ...

class EraseResponse(_message.Message):
    __slots__ = ("id", "kind", "job", "erased_at", "complete", "removed", "trained_weights", "retrain", "notes")
    class RemovedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    ERASED_AT_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    TRAINED_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    RETRAIN_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: str
    job: int
    erased_at: float
    complete: bool
    removed: _containers.ScalarMap[str, int]
    trained_weights: _containers.RepeatedScalarFieldContainer[str]
    retrain: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[str] = ..., job: _Optional[int] = ..., erased_at: _Optional[float] = ..., complete: bool = ..., removed: _Optional[_Mapping[str, int]] = ..., trained_weights: _Optional[_Iterable[str]] = ..., retrain: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetReceiptRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class GetReceiptResponse(_message.Message):
    __slots__ = ("id", "kind", "job", "erased_at", "complete", "removed", "trained_weights", "retrain", "notes")
    class RemovedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    ERASED_AT_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    TRAINED_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    RETRAIN_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: str
    job: int
    erased_at: float
    complete: bool
    removed: _containers.ScalarMap[str, int]
    trained_weights: _containers.RepeatedScalarFieldContainer[str]
    retrain: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[str] = ..., job: _Optional[int] = ..., erased_at: _Optional[float] = ..., complete: bool = ..., removed: _Optional[_Mapping[str, int]] = ..., trained_weights: _Optional[_Iterable[str]] = ..., retrain: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

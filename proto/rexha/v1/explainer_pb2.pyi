from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Options(_message.Message):
    __slots__ = ("method", "personalise", "max_length", "recent_item_ids", "interests", "generate", "language")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PERSONALISE_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
    RECENT_ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    INTERESTS_FIELD_NUMBER: _ClassVar[int]
    GENERATE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    method: str
    personalise: bool
    max_length: int
    recent_item_ids: _containers.RepeatedScalarFieldContainer[str]
    interests: _containers.RepeatedScalarFieldContainer[str]
    generate: bool
    language: str
    def __init__(self, method: _Optional[str] = ..., personalise: bool = ..., max_length: _Optional[int] = ..., recent_item_ids: _Optional[_Iterable[str]] = ..., interests: _Optional[_Iterable[str]] = ..., generate: bool = ..., language: _Optional[str] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("explanation_id", "user_id", "item_id", "text", "source", "method", "fit", "predicted_rating", "personalised", "claims", "evidence", "caveats", "model_version", "provisional", "notice", "label", "disclosure", "reasons", "language")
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
    DISCLOSURE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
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
    disclosure: str
    reasons: _containers.RepeatedCompositeFieldContainer[Reason]
    language: str
    def __init__(self, explanation_id: _Optional[str] = ..., user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., text: _Optional[str] = ..., source: _Optional[str] = ..., method: _Optional[str] = ..., fit: _Optional[str] = ..., predicted_rating: _Optional[float] = ..., personalised: bool = ..., claims: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., caveats: _Optional[_Iterable[_Union[Caveat, _Mapping]]] = ..., model_version: _Optional[str] = ..., provisional: bool = ..., notice: _Optional[str] = ..., label: _Optional[str] = ..., disclosure: _Optional[str] = ..., reasons: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., language: _Optional[str] = ...) -> None: ...

class Reason(_message.Message):
    __slots__ = ("highlight_id", "label", "polarity", "kind", "why")
    HIGHLIGHT_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    POLARITY_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    WHY_FIELD_NUMBER: _ClassVar[int]
    highlight_id: str
    label: str
    polarity: str
    kind: str
    why: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, highlight_id: _Optional[str] = ..., label: _Optional[str] = ..., polarity: _Optional[str] = ..., kind: _Optional[str] = ..., why: _Optional[_Iterable[str]] = ...) -> None: ...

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
    __slots__ = ("user_id", "item_id", "language")
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    user_id: str
    item_id: str
    language: str
    def __init__(self, user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., language: _Optional[str] = ...) -> None: ...

class GetProfileResponse(_message.Message):
    __slots__ = ("id", "title", "text", "reviews", "aspects", "highlights", "provisional", "safety_review_ids", "disclosure", "language", "features")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONAL_FIELD_NUMBER: _ClassVar[int]
    SAFETY_REVIEW_IDS_FIELD_NUMBER: _ClassVar[int]
    DISCLOSURE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    text: str
    reviews: int
    aspects: _containers.RepeatedCompositeFieldContainer[Aspect]
    highlights: _containers.RepeatedCompositeFieldContainer[Highlight]
    provisional: bool
    safety_review_ids: _containers.RepeatedScalarFieldContainer[str]
    disclosure: str
    language: str
    features: _containers.RepeatedCompositeFieldContainer[Highlight]
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., text: _Optional[str] = ..., reviews: _Optional[int] = ..., aspects: _Optional[_Iterable[_Union[Aspect, _Mapping]]] = ..., highlights: _Optional[_Iterable[_Union[Highlight, _Mapping]]] = ..., provisional: bool = ..., safety_review_ids: _Optional[_Iterable[str]] = ..., disclosure: _Optional[str] = ..., language: _Optional[str] = ..., features: _Optional[_Iterable[_Union[Highlight, _Mapping]]] = ...) -> None: ...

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

class ListItemsRequest(_message.Message):
    __slots__ = ("search", "filter", "sort", "offset", "count")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    search: str
    filter: str
    sort: str
    offset: int
    count: int
    def __init__(self, search: _Optional[str] = ..., filter: _Optional[str] = ..., sort: _Optional[str] = ..., offset: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class ListItemsResponse(_message.Message):
    __slots__ = ("total", "coverage", "approved_only", "items")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    APPROVED_ONLY_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    total: int
    coverage: Coverage
    approved_only: bool
    items: _containers.RepeatedCompositeFieldContainer[ListedItem]
    def __init__(self, total: _Optional[int] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., approved_only: bool = ..., items: _Optional[_Iterable[_Union[ListedItem, _Mapping]]] = ...) -> None: ...

class Coverage(_message.Message):
    __slots__ = ("items", "with_highlights", "approved", "unreviewed", "changed", "empty", "rejected", "safety")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    WITH_HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    APPROVED_FIELD_NUMBER: _ClassVar[int]
    UNREVIEWED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    EMPTY_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    SAFETY_FIELD_NUMBER: _ClassVar[int]
    items: int
    with_highlights: int
    approved: int
    unreviewed: int
    changed: int
    empty: int
    rejected: int
    safety: int
    def __init__(self, items: _Optional[int] = ..., with_highlights: _Optional[int] = ..., approved: _Optional[int] = ..., unreviewed: _Optional[int] = ..., changed: _Optional[int] = ..., empty: _Optional[int] = ..., rejected: _Optional[int] = ..., safety: _Optional[int] = ...) -> None: ...

class ListedItem(_message.Message):
    __slots__ = ("item_id", "title", "reviews", "status", "rejected", "safety_reports", "complaints", "blocked", "highlights", "label", "text", "seen")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    SAFETY_REPORTS_FIELD_NUMBER: _ClassVar[int]
    COMPLAINTS_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    title: str
    reviews: int
    status: str
    rejected: int
    safety_reports: int
    complaints: int
    blocked: bool
    highlights: _containers.RepeatedCompositeFieldContainer[Chip]
    label: str
    text: str
    seen: str
    def __init__(self, item_id: _Optional[str] = ..., title: _Optional[str] = ..., reviews: _Optional[int] = ..., status: _Optional[str] = ..., rejected: _Optional[int] = ..., safety_reports: _Optional[int] = ..., complaints: _Optional[int] = ..., blocked: bool = ..., highlights: _Optional[_Iterable[_Union[Chip, _Mapping]]] = ..., label: _Optional[str] = ..., text: _Optional[str] = ..., seen: _Optional[str] = ...) -> None: ...

class Chip(_message.Message):
    __slots__ = ("id", "label", "polarity", "reviewers")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    POLARITY_FIELD_NUMBER: _ClassVar[int]
    REVIEWERS_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: str
    polarity: str
    reviewers: int
    def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ..., polarity: _Optional[str] = ..., reviewers: _Optional[int] = ...) -> None: ...

class GetItemRequest(_message.Message):
    __slots__ = ("item_id",)
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    def __init__(self, item_id: _Optional[str] = ...) -> None: ...

class GetItemResponse(_message.Message):
    __slots__ = ("item_id", "title", "reviews", "status", "provisional", "blocked", "approved_only", "seen", "summary", "preview", "highlights", "safety_reports", "edits")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONAL_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    APPROVED_ONLY_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    SAFETY_REPORTS_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    title: str
    reviews: int
    status: str
    provisional: bool
    blocked: bool
    approved_only: bool
    seen: str
    summary: str
    preview: Preview
    highlights: _containers.RepeatedCompositeFieldContainer[DeskHighlight]
    safety_reports: _containers.RepeatedCompositeFieldContainer[Quote]
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    def __init__(self, item_id: _Optional[str] = ..., title: _Optional[str] = ..., reviews: _Optional[int] = ..., status: _Optional[str] = ..., provisional: bool = ..., blocked: bool = ..., approved_only: bool = ..., seen: _Optional[str] = ..., summary: _Optional[str] = ..., preview: _Optional[_Union[Preview, _Mapping]] = ..., highlights: _Optional[_Iterable[_Union[DeskHighlight, _Mapping]]] = ..., safety_reports: _Optional[_Iterable[_Union[Quote, _Mapping]]] = ..., edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ...) -> None: ...

class Preview(_message.Message):
    __slots__ = ("label", "short", "full", "notice", "disclosure")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SHORT_FIELD_NUMBER: _ClassVar[int]
    FULL_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    DISCLOSURE_FIELD_NUMBER: _ClassVar[int]
    label: str
    short: str
    full: str
    notice: str
    disclosure: str
    def __init__(self, label: _Optional[str] = ..., short: _Optional[str] = ..., full: _Optional[str] = ..., notice: _Optional[str] = ..., disclosure: _Optional[str] = ...) -> None: ...

class DeskHighlight(_message.Message):
    __slots__ = ("id", "label", "text", "statement", "original", "polarity", "reviewers", "disputed_by", "quoted", "safety", "status", "pinned", "hidden", "reworded", "withheld", "seen", "edits", "quotes")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    STATEMENT_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    POLARITY_FIELD_NUMBER: _ClassVar[int]
    REVIEWERS_FIELD_NUMBER: _ClassVar[int]
    DISPUTED_BY_FIELD_NUMBER: _ClassVar[int]
    QUOTED_FIELD_NUMBER: _ClassVar[int]
    SAFETY_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    REWORDED_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: str
    text: str
    statement: str
    original: str
    polarity: str
    reviewers: int
    disputed_by: int
    quoted: bool
    safety: bool
    status: str
    pinned: bool
    hidden: bool
    reworded: bool
    withheld: str
    seen: str
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    quotes: _containers.RepeatedCompositeFieldContainer[Quote]
    def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ..., text: _Optional[str] = ..., statement: _Optional[str] = ..., original: _Optional[str] = ..., polarity: _Optional[str] = ..., reviewers: _Optional[int] = ..., disputed_by: _Optional[int] = ..., quoted: bool = ..., safety: bool = ..., status: _Optional[str] = ..., pinned: bool = ..., hidden: bool = ..., reworded: bool = ..., withheld: _Optional[str] = ..., seen: _Optional[str] = ..., edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., quotes: _Optional[_Iterable[_Union[Quote, _Mapping]]] = ...) -> None: ...

class Quote(_message.Message):
    __slots__ = ("review_id", "quote", "start", "end", "rating", "time", "review_title", "review_text", "blocked", "blocked_by")
    REVIEW_ID_FIELD_NUMBER: _ClassVar[int]
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    REVIEW_TITLE_FIELD_NUMBER: _ClassVar[int]
    REVIEW_TEXT_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_BY_FIELD_NUMBER: _ClassVar[int]
    review_id: str
    quote: str
    start: int
    end: int
    rating: float
    time: float
    review_title: str
    review_text: str
    blocked: bool
    blocked_by: int
    def __init__(self, review_id: _Optional[str] = ..., quote: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., rating: _Optional[float] = ..., time: _Optional[float] = ..., review_title: _Optional[str] = ..., review_text: _Optional[str] = ..., blocked: bool = ..., blocked_by: _Optional[int] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("action", "item_id", "highlight_id", "text", "label", "review_id", "quote", "word", "seen")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHT_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REVIEW_ID_FIELD_NUMBER: _ClassVar[int]
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    action: str
    item_id: str
    highlight_id: str
    text: str
    label: str
    review_id: str
    quote: str
    word: str
    seen: str
    def __init__(self, action: _Optional[str] = ..., item_id: _Optional[str] = ..., highlight_id: _Optional[str] = ..., text: _Optional[str] = ..., label: _Optional[str] = ..., review_id: _Optional[str] = ..., quote: _Optional[str] = ..., word: _Optional[str] = ..., seen: _Optional[str] = ...) -> None: ...

class Edit(_message.Message):
    __slots__ = ("id", "time", "caller", "action", "item_id", "highlight_id", "text", "label", "review_id", "quote", "word", "state", "undone_by", "undone_at")
    ID_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    CALLER_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHT_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REVIEW_ID_FIELD_NUMBER: _ClassVar[int]
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    UNDONE_BY_FIELD_NUMBER: _ClassVar[int]
    UNDONE_AT_FIELD_NUMBER: _ClassVar[int]
    id: int
    time: float
    caller: str
    action: str
    item_id: str
    highlight_id: str
    text: str
    label: str
    review_id: str
    quote: str
    word: str
    state: str
    undone_by: str
    undone_at: float
    def __init__(self, id: _Optional[int] = ..., time: _Optional[float] = ..., caller: _Optional[str] = ..., action: _Optional[str] = ..., item_id: _Optional[str] = ..., highlight_id: _Optional[str] = ..., text: _Optional[str] = ..., label: _Optional[str] = ..., review_id: _Optional[str] = ..., quote: _Optional[str] = ..., word: _Optional[str] = ..., state: _Optional[str] = ..., undone_by: _Optional[str] = ..., undone_at: _Optional[float] = ...) -> None: ...

class ApplyEditsRequest(_message.Message):
    __slots__ = ("edits", "dry_run")
    EDITS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[Change]
    dry_run: bool
    def __init__(self, edits: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., dry_run: bool = ...) -> None: ...

class ApplyEditsResponse(_message.Message):
    __slots__ = ("edits", "warnings")
    EDITS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    warnings: _containers.RepeatedCompositeFieldContainer[EditWarning]
    def __init__(self, edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[EditWarning, _Mapping]]] = ...) -> None: ...

class EditWarning(_message.Message):
    __slots__ = ("index", "message")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    index: int
    message: str
    def __init__(self, index: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class UndoEditsRequest(_message.Message):
    __slots__ = ("ids",)
    IDS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, ids: _Optional[_Iterable[int]] = ...) -> None: ...

class UndoEditsResponse(_message.Message):
    __slots__ = ("edits",)
    EDITS_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    def __init__(self, edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ...) -> None: ...

class ListEditsRequest(_message.Message):
    __slots__ = ("item_id", "before", "count")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    before: int
    count: int
    def __init__(self, item_id: _Optional[str] = ..., before: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class ListEditsResponse(_message.Message):
    __slots__ = ("edits", "next")
    EDITS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    next: int
    def __init__(self, edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., next: _Optional[int] = ...) -> None: ...

class ExportSheetRequest(_message.Message):
    __slots__ = ("search", "filter", "sort", "offset", "count")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    search: str
    filter: str
    sort: str
    offset: int
    count: int
    def __init__(self, search: _Optional[str] = ..., filter: _Optional[str] = ..., sort: _Optional[str] = ..., offset: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class ExportSheetResponse(_message.Message):
    __slots__ = ("csv", "next")
    CSV_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    csv: str
    next: int
    def __init__(self, csv: _Optional[str] = ..., next: _Optional[int] = ...) -> None: ...

class ImportSheetRequest(_message.Message):
    __slots__ = ("content", "name", "encoding", "dry_run")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    name: str
    encoding: str
    dry_run: bool
    def __init__(self, content: _Optional[bytes] = ..., name: _Optional[str] = ..., encoding: _Optional[str] = ..., dry_run: bool = ...) -> None: ...

class ImportSheetResponse(_message.Message):
    __slots__ = ("rows", "edits", "undone", "warnings", "problems")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    rows: int
    edits: _containers.RepeatedCompositeFieldContainer[Edit]
    undone: _containers.RepeatedCompositeFieldContainer[Edit]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rows: _Optional[int] = ..., edits: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., undone: _Optional[_Iterable[_Union[Edit, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

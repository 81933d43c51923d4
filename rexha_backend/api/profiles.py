"""GetProfile: a user's or an item's profile, with its highlights."""

import asyncio
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from rexha_backend.errors import NotFound
from rexha_backend.highlights.highlight import Highlight as StoredHighlight
from rexha_backend.highlights.highlight import summary
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.languages import profile_in
from rexha_backend.lookup.profiles import load_profiles
from rexha_backend.lookup.stand_ins import StandIns
from rexha_backend.plugins import Call, Policy
from rexha_backend.store.database import Store
from rexha_backend.store.languages import load_languages
from rexha_backend.store.lookups import ItemRow, find_items, find_user
from rexha_backend.types import Evidence, EvidenceKind, ItemId, LanguageTag, Query, Record, Subject
from rexha_backend.wording.notes import OF_REVIEWS, OF_TASTES
from rexha_backend.wording.translated import disclosure

if TYPE_CHECKING:  # `rexha profile` needs none of a server's libraries
    from rexha_backend.api.service import Service


class GetProfileRequest(Record):
    user_id: ItemId | None = None
    item_id: ItemId | None = None
    language: LanguageTag = Field("", description="Of the highlights. Default: the catalogue's main one.")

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
    features: list[Highlight] = Field(description="What an item's reviewers praise by name, the best first.")
    provisional: bool = Field(description="The highlights are still to be written.")
    safety_review_ids: list[str] = Field(description="For the shop: reviews that report a danger.")
    disclosure: str = Field(description="How the highlights were made, to show beside them.")
    language: str


async def get_profile(service: "Service", call: Call, request: GetProfileRequest) -> GetProfileResponse:
    """What is known of one user or one item."""
    store, stand_ins = service.workspace.store, service.catalogue.stand_ins
    return await asyncio.to_thread(read_profile, store, service.policy, request, stand_ins)


def read_profile(
    store: Store, policy: Policy, request: GetProfileRequest, stand_ins: StandIns | None = None
) -> GetProfileResponse:
    """With `stand_ins`, an item that has no profile yet gets the quotes that its explanations use."""
    kind: Subject = "item" if request.item_id else "user"
    name = request.item_id or request.user_id or ""
    if kind == "item":
        policy.check(Query(item_id=name))
    with store.read() as conn:
        row = find_items(conn, [name]).get(name) if kind == "item" else find_user(conn, name)
        if row is None:
            raise NotFound(f"There is no {kind} {name!r}.")
        [profile] = load_profiles(conn, kind, [row], "", None, policy.approved_only).values()
        language = request.language or load_languages(conn).main
    if stand_ins and isinstance(row, ItemRow) and not profile.is_built:
        profile = stand_ins.profile(profile, row, None)
    profile = profile_in(profile, language)
    tally = profile.tally
    cited_as: EvidenceKind = "review" if kind == "item" else "history"
    screened = bool(policy.revision())  # also brings the block list up to date
    admitted = policy.screen(tally.highlights, cited_as)
    shown = [each for each in admitted if each and (kind == "user" or profile.may_show(each))]
    # The stored text may rest on what has been blocked since, and a tree's root does not say on what.
    holds = profile.is_built and not screened and tuple(shown) == tally.highlights
    text = profile.text if holds or profile.is_supplied else summary(shown)
    is_written = shown or (text and not profile.is_supplied)
    made = (OF_REVIEWS if kind == "item" else OF_TASTES) if language == ENGLISH else disclosure(language)

    def public(each: StoredHighlight) -> Highlight:
        return Highlight(
            id=each.id,
            label=each.label,
            text=each.text,
            polarity="praise" if each.polarity > 0 else "complaint",
            reviewers=each.reviewers if kind == "item" else 1,
            evidence=each.cited(cited_as),
        )

    return GetProfileResponse(
        id=name,
        title=profile.title,
        text=text,
        reviews=tally.reviews,
        aspects=[
            Aspect(name=each.label.lower(), praised=each.reviewers, criticised=0)
            if each.polarity > 0
            else Aspect(name=each.label.lower(), praised=0, criticised=each.reviewers)
            for each in shown
            if not each.named
        ],
        highlights=[public(each) for each in shown if not each.named],
        features=[public(each) for each in shown if each.named],
        provisional=tally.provisional,
        safety_review_ids=list(dict.fromkeys(report.review_id for report in tally.safety_reports)),
        disclosure=made if is_written else "",
        language=language,
    )

"""One item, with all that an editor needs to judge it."""

from collections.abc import Sequence

from rexha_backend.desk.items import DeskItem, open_item, polarity_of
from rexha_backend.desk.log import entries
from rexha_backend.desk.messages import DeskHighlight, Edit, GetItemRequest, GetItemResponse, Quote
from rexha_backend.desk.preview import preview
from rexha_backend.edits.overlay import Edited, wording_of
from rexha_backend.explain.context import ContextStage
from rexha_backend.highlights.highlight import Highlight, SafetyReport, Source, summary
from rexha_backend.plugins import Policy
from rexha_backend.store import Connection
from rexha_backend.store.blocks import quote_entry
from rexha_backend.store.edits import edits_on, latest_edits, review_texts
from rexha_backend.types import Evidence

MOST_LOGGED = 100


def get_item(context: ContextStage, request: GetItemRequest) -> GetItemResponse:
    policy = context.policy
    policy.revision()  # brings the block list up to date
    with context.catalogue.workspace.store.read() as conn:
        item = open_item(conn, request.item_id)
        profile, edited = item.profile, list(item.highlights.values())
        reports = profile.tally.safety_reports
        quotes = _Quotes(conn, policy, [*reports, *(s for each in edited for s in each.original.sources)])
        in_force = {edit.id: edit for edit in entries(conn, profile.overlay.edits)}
        log = entries(conn, latest_edits(conn, item.family_id, 0, MOST_LOGGED))
    screened = policy.screen([each.highlight for each in edited], "review")
    shown = [
        admitted
        for each, admitted in zip(edited, screened, strict=True)
        if admitted and profile.may_show(admitted) and not each.hidden
    ]
    return GetItemResponse(
        item_id=profile.id,
        title=profile.title,
        reviews=profile.tally.reviews,
        status=item.status,
        provisional=profile.tally.provisional,
        blocked=not policy.allows(profile.id),
        approved_only=policy.approved_only,
        seen=item.seen,
        summary=profile.text if profile.is_supplied else summary(shown),
        preview=preview(context, profile.id),
        highlights=[
            _highlight(each, _withheld(item, each, admitted, policy), quotes, in_force)
            for each, admitted in zip(edited, screened, strict=True)
        ],
        safety_reports=quotes.of(reports),
        edits=log,
    )


class _Quotes:
    """Sets quotes in their reviews, and says which are blocked."""

    def __init__(self, conn: Connection, policy: Policy, cited: Sequence[Source | SafetyReport]) -> None:
        self._policy = policy
        self._reviews = review_texts(conn, (each.review_id for each in cited))
        self._by_review = edits_on(conn, "block_review", self._reviews)
        self._by_quote = edits_on(conn, "block_quote", {quote_entry(e.review_id, e.quote) for e in cited})

    def of(self, cited: Sequence[Source | SafetyReport]) -> list[Quote]:
        return [self._quote(each) for each in cited if each.review_id in self._reviews]

    def _quote(self, cited: Source | SafetyReport) -> Quote:
        review = self._reviews[cited.review_id]
        start, end = (cited.start, cited.end) if isinstance(cited, Source) else (0, 0)
        evidence = Evidence(
            kind="review",
            id=review.id,
            item_id=review.item_id,
            quote=cited.quote,
            rating=review.rating,
            time=review.time,
            start=start,
            end=end,
        )
        block = self._by_review.get(review.id) or self._by_quote.get(quote_entry(review.id, cited.quote))
        return Quote(
            review_id=review.id,
            review_title=review.title,
            review_text=review.text,
            blocked=not self._policy.admits(evidence),
            blocked_by=block.key if block else 0,
            **evidence.model_dump(include={"quote", "start", "end", "rating", "time"}),
        )


def _highlight(edited: Edited, withheld: str, quotes: _Quotes, in_force: dict[int, Edit]) -> DeskHighlight:
    highlight, own_quotes = edited.highlight, quotes.of(edited.original.sources)
    is_reworded = any(edit.action == "reword" for edit in edited.edits)
    return DeskHighlight(
        id=highlight.id,
        label=highlight.label,
        text=highlight.text,
        statement=highlight.statement,
        original=edited.original.text if is_reworded else "",
        polarity=polarity_of(highlight),
        reviewers=sum(not quote.blocked for quote in own_quotes),
        disputed_by=highlight.disputed_by,
        quoted=highlight.quoted,
        safety=highlight.safety,
        status=edited.status,
        pinned=edited.pinned,
        hidden=edited.hidden,
        reworded=is_reworded,
        withheld=withheld,
        seen=wording_of(highlight),
        edits=[in_force[edit.key] for edit in edited.edits],
        quotes=own_quotes,
    )


def _withheld(item: DeskItem, edited: Edited, admitted: Highlight | None, policy: Policy) -> str:
    if edited.hidden:
        return "It is hidden."
    if admitted is None or (policy.approved_only and admitted.text != edited.highlight.text):
        return "Its words or its quotes are blocked."
    if not admitted.may_be_shown(item.profile.tally.reviews):
        return "Too few authors are left to support it."
    if not item.profile.may_show(admitted):
        return "It is a health claim, which a variant does not inherit."
    if policy.approved_only and edited.status != "approved":
        return "It is not approved."
    return ""

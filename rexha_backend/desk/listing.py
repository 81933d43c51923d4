"""The catalogue, a page at a time. Only the page's own profiles are read."""

from rexha_backend.desk.items import DeskItem, open_items, polarity_of
from rexha_backend.desk.messages import (
    Chip,
    Coverage,
    ListedItem,
    ListItemsRequest,
    ListItemsResponse,
    Selection,
)
from rexha_backend.desk.preview import preview
from rexha_backend.edits.overviews import fill_overviews
from rexha_backend.explain.context import ContextStage
from rexha_backend.plugins import Policy
from rexha_backend.store import Connection
from rexha_backend.store.browsing import search_items
from rexha_backend.store.overviews import Overview, count_by_filter, ordered_ids, overviews_of
from rexha_backend.types import Query

MOST_CHIPS = 4
USUAL_LENGTH: int = Query.model_fields["max_length"].default


def list_items(context: ContextStage, request: ListItemsRequest) -> ListItemsResponse:
    store = context.catalogue.workspace.store
    fill_overviews(store)
    with store.read() as conn:
        counts = count_by_filter(conn)
        ids, matching = select_ids(conn, request, request.count)
        items, overviews = open_items(conn, ids), overviews_of(conn, ids)
    num_items = counts["all"]
    shares: dict[str, int] = {name: count for name, count in counts.items() if name != "all"}
    return ListItemsResponse(
        total=counts[request.filter] if matching is None else matching,
        coverage=Coverage(items=num_items, with_highlights=num_items - counts["empty"], **shares),
        approved_only=context.policy.approved_only,
        items=[_listed(context, items[item_id], overviews[item_id]) for item_id in ids],
    )


def select_ids(conn: Connection, selection: Selection, count: int | None) -> tuple[list[str], int | None]:
    """One page, or without `count` all the rest. With a search, also how many match in all."""
    if not (search := selection.search.strip()):
        return ordered_ids(conn, selection.filter, selection.sort, selection.offset, count), None
    found = {item_id for item_id, _ in search_items(conn, search)}
    ids = [item_id for item_id in ordered_ids(conn, selection.filter, selection.sort) if item_id in found]
    return ids[selection.offset :][:count], len(ids)


def _listed(context: ContextStage, item: DeskItem, overview: Overview) -> ListedItem:
    profile = item.profile
    shown = preview(context, profile.id, USUAL_LENGTH)
    return ListedItem(
        item_id=profile.id,
        title=profile.title,
        reviews=profile.tally.reviews,
        status=item.status,
        rejected=overview.rejected,
        safety_reports=overview.safety_reports,
        complaints=overview.complaints,
        blocked=not context.policy.allows(profile.id),
        highlights=_chips(item, context.policy),
        label=shown.label,
        text=shown.full,
        seen=item.seen,
    )


def _chips(item: DeskItem, policy: Policy) -> list[Chip]:
    """The top highlights, of which the commonest complaint is always one."""
    screened = policy.screen(item.profile.edited().tally.highlights, "review")
    shown = [each for each in screened if each and item.profile.may_show(each)]
    top = shown[:MOST_CHIPS]
    worst = max((each for each in shown if each.polarity < 0), key=lambda each: each.reviewers, default=None)
    if worst and worst not in top:
        top[-1] = worst
    return [Chip(id=e.id, label=e.label, polarity=polarity_of(e), reviewers=e.reviewers) for e in top]

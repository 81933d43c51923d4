"""The log of edits, with each entry's state as it is now."""

from collections.abc import Sequence

from rexha_backend.desk.items import DeskItem, open_items
from rexha_backend.desk.messages import Edit, ListEditsRequest, ListEditsResponse
from rexha_backend.reading.multilingual import split_as_written
from rexha_backend.reading.sentences import split
from rexha_backend.store import Connection
from rexha_backend.store.blocks import quote_entry
from rexha_backend.store.database import Store
from rexha_backend.store.edits import ReviewText, StoredEdit, latest_edits, review_texts
from rexha_backend.store.lookups import find_items


def list_edits(store: Store, request: ListEditsRequest) -> ListEditsResponse:
    with store.read() as conn:
        row = find_items(conn, [request.item_id]).get(request.item_id)  # a deleted item still has its log
        found = latest_edits(
            conn, row.owner_id if row else request.item_id, request.before, request.count + 1
        )
        page = found[: request.count]
        return ListEditsResponse(edits=entries(conn, page), next=page[-1].key if found != page else 0)


def entries(conn: Connection, edits: Sequence[StoredEdit]) -> list[Edit]:
    items = open_items(conn, {edit.item_id for edit in edits})
    reviews = review_texts(conn, {edit.review_id for edit in edits})
    return [_entry(edit, items.get(edit.item_id), reviews.get(edit.review_id)) for edit in edits]


def sentences_of(review: ReviewText) -> list[str]:
    """As either reader splits it."""
    return [*split(review.title), *split(review.text), *split_as_written(review.title, review.text)]


def _entry(edit: StoredEdit, item: DeskItem | None, review: ReviewText | None) -> Edit:
    """A review's words are looked up and not stored, so the log loses them when the store does."""
    shown: dict[str, str] = {}
    if edit.action == "block_word":
        shown["word"], stands = edit.target, True
    elif edit.action == "block_review":
        stands = review is not None
    elif edit.action == "block_quote":
        quotes = sentences_of(review) if review else []
        shown["quote"] = next(
            (each for each in quotes if quote_entry(edit.review_id, each) == edit.target), ""
        )
        stands = bool(shown["quote"])
    elif edit.action == "approve_item":
        stands = item is not None and item.family_id == edit.item_id  # it may have become a variant
    else:
        edited = item.highlights.get(edit.target) if item else None
        label = edit.label or (edited.highlight.label if edited else "")
        shown = {"highlight_id": edit.target, "text": edit.statement, "label": label}
        awaited = item is not None and not item.profile.is_built
        stands = (edited is not None or awaited) and not edit.has_lost_ground
    return Edit(
        id=edit.key,
        time=edit.time,
        caller=edit.caller,
        action=edit.action,
        item_id=edit.item_id,
        review_id=edit.review_id,
        state="undone" if edit.undone_at else "active" if stands else "lapsed",
        undone_by=edit.undone_by,
        undone_at=edit.undone_at,
        **shown,
    )

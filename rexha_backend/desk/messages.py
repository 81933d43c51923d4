"""What the desk is asked and what it answers, alike in the API and on the command line."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rexha_backend.reading.sentences import MAX_REVIEW
from rexha_backend.store.edits import Action
from rexha_backend.store.overviews import Filter, Sort, Status
from rexha_backend.types import MAX_ID_LENGTH, Record

MOST_CHANGES = 1000  # in one call

Name = Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*$")]
Text = Annotated[str, Field(max_length=MAX_REVIEW)]
EditId = Annotated[int, Field(ge=0, lt=2**63)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Polarity = Literal["praise", "complaint"]

# For each action: the fields that it needs, and the others that it takes.
_FIELDS: dict[Action, tuple[set[str], set[str]]] = {
    "approve": ({"item_id", "highlight_id"}, {"seen"}),
    "approve_item": ({"item_id"}, {"seen"}),
    "reword": ({"item_id", "highlight_id"}, {"text", "label", "seen"}),
    "pin": ({"item_id", "highlight_id"}, {"seen"}),
    "hide": ({"item_id", "highlight_id"}, {"seen"}),
    "block_quote": ({"review_id", "quote"}, {"item_id"}),
    "block_review": ({"review_id"}, {"item_id"}),
    "block_word": ({"word"}, {"item_id"}),
}


class Change(Record):
    """An edit to make."""

    action: Action
    item_id: Name = ""
    highlight_id: Name = ""
    text: Text = ""
    label: Text = ""
    review_id: Name = ""
    quote: Text = ""
    word: Text = ""
    seen: Name = Field("", description="As it was given with the item or highlight. Refuses a stale edit.")

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        needed, optional = _FIELDS[self.action]
        given = {name for name, value in self if value.strip() and name != "action"}
        if missing := needed - given:
            raise ValueError(f"{self.action} needs {' and '.join(sorted(missing))}")
        if others := given - needed - optional:
            raise ValueError(f"{self.action} takes no {' or '.join(sorted(others))}")
        if self.action == "reword" and given.isdisjoint({"text", "label"}):
            raise ValueError("reword needs text or label")
        return self


class Edit(Record):
    """An entry of the log."""

    id: int
    time: float
    caller: str = Field(description="The name of the key that made it.")
    action: Action
    item_id: str
    highlight_id: str = ""
    text: str = ""
    label: str = ""
    review_id: str = ""
    quote: str = ""
    word: str = ""
    state: Literal["active", "undone", "lapsed"]
    undone_by: str
    undone_at: float | None


class Selection(Record):
    search: Name = ""
    filter: Filter = "all"
    sort: Sort = "reviews"
    offset: Offset = 0


class ListItemsRequest(Selection):
    count: int = Field(25, ge=1, le=100)


class Coverage(Record):
    """Items in the whole catalogue. Each is `approved`, `unreviewed`, `changed` or `empty`."""

    items: int
    with_highlights: int
    approved: int
    unreviewed: int
    changed: int
    empty: int
    rejected: int
    safety: int


class Chip(Record):
    id: str
    label: str
    polarity: Polarity
    reviewers: int


class ListedItem(Record):
    item_id: str
    title: str
    reviews: int
    status: Status
    rejected: int = Field(description="Statements that the gate refused.")
    safety_reports: int
    complaints: int = Field(description="The authors behind its commonest complaint.")
    blocked: bool
    highlights: list[Chip]
    label: str
    text: str = Field(description="A stranger's composed text.")
    seen: str


class ListItemsResponse(Record):
    total: int
    coverage: Coverage
    approved_only: bool
    items: list[ListedItem]


class GetItemRequest(Record):
    item_id: Name


class Preview(Record):
    """A stranger's composed text, as it would be once approved."""

    label: str = ""
    short: str = ""
    full: str = ""
    notice: str = ""
    disclosure: str = ""


class Quote(Record):
    review_id: str
    quote: str
    start: int
    end: int
    rating: float | None
    time: float | None
    review_title: str
    review_text: str
    blocked: bool
    blocked_by: int = Field(description="The edit that blocks it, or 0.")


class DeskHighlight(Record):
    id: str
    label: str
    text: str
    statement: str = Field(description='The clause that follows "12 reviewers say".')
    original: str = Field(description="The writer's text, if it has been reworded.")
    polarity: Polarity
    reviewers: int
    disputed_by: int
    quoted: bool
    safety: bool
    status: Literal["unreviewed", "approved", "changed"]
    pinned: bool
    hidden: bool
    reworded: bool
    withheld: str = Field(description="Why shoppers do not see it, if they do not.")
    seen: str
    edits: list[Edit]
    quotes: list[Quote]


class GetItemResponse(Record):
    item_id: str
    title: str
    reviews: int
    status: Status
    provisional: bool
    blocked: bool
    approved_only: bool
    seen: str
    summary: str
    preview: Preview
    highlights: list[DeskHighlight]
    safety_reports: list[Quote]
    edits: list[Edit]


class ApplyEditsRequest(Record):
    edits: list[Change] = Field(min_length=1, max_length=MOST_CHANGES)
    dry_run: bool = False


class EditWarning(Record):
    index: int
    message: str


class ApplyEditsResponse(Record):
    edits: list[Edit] = Field(description="One for each change, in order.")
    warnings: list[EditWarning]


class UndoEditsRequest(Record):
    ids: list[EditId] = Field(min_length=1, max_length=50 * MOST_CHANGES)  # an import's, at once


class UndoEditsResponse(Record):
    edits: list[Edit]


class ListEditsRequest(Record):
    item_id: Name = ""
    before: EditId = 0
    count: int = Field(50, ge=1, le=500)


class ListEditsResponse(Record):
    edits: list[Edit] = Field(description="Newest first.")
    next: int = Field(description="The next page's `before`, or 0.")


class ExportSheetRequest(Selection):
    count: int = Field(200, ge=1, le=200, description="Items.")


class ExportSheetResponse(Record):
    csv: str = Field(description="Only the first page has the header.")
    next: int = Field(description="The next page's `offset`, or 0.")


class ImportSheetResponse(Record):
    rows: int
    edits: list[Edit]
    undone: list[Edit]
    warnings: list[str]
    problems: list[str] = Field(description="Rows that were skipped, and why.")

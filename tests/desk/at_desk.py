"""An editor at the desk of `tests.highlights.shop`, who names a highlight by a word of its quotes."""

from dataclasses import dataclass
from typing import Any

from rexha_backend.desk import detail, editor, listing, log, messages
from rexha_backend.desk.items import open_item
from rexha_backend.desk.messages import Change, Edit
from rexha_backend.explain.context import ContextStage
from rexha_backend.workspace import Workspace


def change(workspace: Workspace, action: str, word: str = "", **fields: Any) -> Change:
    if action.startswith("block"):
        return Change.model_validate({"action": action, "word": word} | fields)
    fields = {"action": action, "item_id": "kettle"} | fields
    if word:
        with workspace.store.read() as conn:
            found = open_item(conn, fields["item_id"]).highlights.items()
        [fields["highlight_id"]] = [id_ for id_, each in found if word in each.original.sources[0].quote]
    return Change.model_validate(fields)


def edit(workspace: Workspace, action: str, word: str = "", **fields: Any) -> Edit:
    request = messages.ApplyEditsRequest(edits=[change(workspace, action, word, **fields)])
    return editor.save_edits(workspace.store, "eve", request)[1][0]


def undo(workspace: Workspace, *edits: Edit) -> list[Edit]:
    request = messages.UndoEditsRequest(ids=[each.id for each in edits])
    return editor.undo_edits(workspace.store, "una", request).edits


def logged(workspace: Workspace, **fields: Any) -> list[Edit]:
    return log.list_edits(workspace.store, messages.ListEditsRequest(**fields)).edits


@dataclass
class Desk:
    workspace: Workspace
    context: ContextStage

    def item(self, item_id: str = "kettle") -> messages.GetItemResponse:
        return detail.get_item(self.context, messages.GetItemRequest(item_id=item_id))

    def highlight(self, word: str) -> messages.DeskHighlight:
        return next(each for each in self.item().highlights if word in each.quotes[0].quote)

    def page(self, **fields: Any) -> messages.ListItemsResponse:
        return listing.list_items(self.context, messages.ListItemsRequest(**fields))

    def ids(self, **fields: Any) -> list[str]:
        return [item.item_id for item in self.page(**fields).items]

    def apply(self, *changes: Change, dry_run: bool = False) -> messages.ApplyEditsResponse:
        request = messages.ApplyEditsRequest(edits=list(changes), dry_run=dry_run)
        return editor.with_warnings(self.context, *editor.save_edits(self.workspace.store, "eve", request))

"""Making and undoing edits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from rexha_backend.desk.items import DeskItem, open_item
from rexha_backend.desk.log import entries, sentences_of
from rexha_backend.desk.messages import (
    ApplyEditsRequest,
    ApplyEditsResponse,
    Change,
    Edit,
    EditWarning,
    UndoEditsRequest,
    UndoEditsResponse,
)
from rexha_backend.desk.rewording import as_clause, as_label, doubts, grounds_of
from rexha_backend.edits.overlay import Edited, reworded, wording_of
from rexha_backend.edits.overviews import update_overviews
from rexha_backend.errors import NotFound, NotReady
from rexha_backend.explain.context import ContextStage
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.plugins.blocklist import as_listed, settle_blocks
from rexha_backend.store import Connection
from rexha_backend.store.blocks import Kind, add_blocks, is_blocked, quote_entry, remove_block
from rexha_backend.store.database import Store
from rexha_backend.store.edits import (
    Action,
    Grounds,
    StoredEdit,
    add_edit,
    edits_by_key,
    edits_on,
    mark_undone,
    review_texts,
)
from rexha_backend.store.lookups import find_items

BLOCKS: dict[Action, Kind] = {"block_quote": "quote", "block_review": "review", "block_word": "word"}
STALE = "The wording has changed since you saw it. Look at it again."


class Made(NamedTuple):
    edit: StoredEdit
    warning: str = ""
    to_check: Highlight | None = None  # the checker runs once the write lock is free again


class Editor:
    """One transaction's edits. A change that is refused has written nothing."""

    def __init__(self, conn: Connection, caller: str) -> None:
        self.conn, self._caller = conn, caller
        self._item_ids: set[str] = set()
        self._blocks_changed: set[tuple[Kind, str]] = set()

    def apply(self, change: Change) -> Made:
        """If the same edit is in force already, that one is returned."""
        if change.action in BLOCKS:
            return self._block(change)
        item = open_item(self.conn, change.item_id)
        edit = StoredEdit(change.action, item.family_id, change.highlight_id)
        if change.action == "approve_item":
            _check_seen(change, item.seen)
            return Made(self._once(edit._replace(approves=item.wordings), item.profile.overlay.edits))
        edited = item.highlight(change.highlight_id)
        if change.action == "reword":
            return self._reword(change, edit, item, edited)
        if change.action == "approve":
            _check_seen(change, wording_of(edited.highlight))
            edit = edit._replace(approves={edit.target: wording_of(edited.highlight)})
        hides_danger = change.action == "hide" and edited.highlight.safety
        return Made(self._once(edit, edited.edits), "This hides a report of danger." if hides_danger else "")

    def undo(self, keys: Sequence[int]) -> list[StoredEdit]:
        found = edits_by_key(self.conn, keys)
        if missing := set(keys) - found.keys():
            raise NotFound(f"There is no edit {min(missing)}.")
        for edit in found.values():
            if edit.undone_at is None:
                mark_undone(self.conn, edit.key, self._caller)
                self._item_ids.add(edit.item_id)
                if edit.action in BLOCKS and remove_block(self.conn, BLOCKS[edit.action], edit.target):
                    self._blocks_changed.add((BLOCKS[edit.action], edit.target))
        return list(edits_by_key(self.conn, keys).values())

    def settle(self) -> None:
        if self._blocks_changed:
            settle_blocks(self.conn, [entry for kind, entry in self._blocks_changed if kind == "review"])
        update_overviews(self.conn, {row.owner for row in find_items(self.conn, self._item_ids).values()})

    def _reword(self, change: Change, edit: StoredEdit, item: DeskItem, edited: Edited) -> Made:
        """It fixes both the text and the label, so that a rebuild changes neither."""
        current = edited.highlight
        statement = "" if current.quoted else current.statement
        if change.text.strip():
            statement = as_clause(change.text, current, item.profile.title)
        label = as_label(change.label) if change.label.strip() else current.label
        result = reworded(edited.original, statement, label)
        edit = edit._replace(statement=statement, label=label, approves={edit.target: wording_of(result)})
        last = [each for each in edited.edits if each.action == "reword"][-1:]
        if same := _same(edit, last):
            return Made(same, to_check=result)
        _check_seen(change, wording_of(current))
        return Made(self._add(edit, grounds_of(self.conn, result, item.profile.family)), to_check=result)

    def _block(self, change: Change) -> Made:
        kind, item_id = BLOCKS[change.action], change.item_id
        if kind == "word":
            entry = as_listed(kind, change.word)
        else:
            review = review_texts(self.conn, [change.review_id]).get(change.review_id)
            if review is None:
                raise NotFound(f"There is no review {change.review_id!r}.")
            if kind == "quote" and change.quote not in sentences_of(review):
                raise NotFound(f"That is not a whole sentence of review {review.id!r}. Copy it exactly.")
            entry = quote_entry(review.id, change.quote) if kind == "quote" else review.id
            item_id = review.item_id
        family_id = open_item(self.conn, item_id).family_id if item_id else ""
        edit = StoredEdit(change.action, family_id, entry, change.review_id)
        if earlier := edits_on(self.conn, change.action, [entry]).get(entry):
            return Made(earlier)
        if is_blocked(self.conn, kind, entry):  # undoing an edit must not lift a block that it did not make
            return Made(edit, f"That {kind} is on the block list already, so nothing has changed.")
        add_blocks(self.conn, kind, [entry])
        self._blocks_changed.add((kind, entry))
        return Made(self._add(edit))

    def _once(self, edit: StoredEdit, in_force: Sequence[StoredEdit]) -> StoredEdit:
        return _same(edit, in_force) or self._add(edit)

    def _add(self, edit: StoredEdit, grounds: Grounds = ()) -> StoredEdit:
        self._item_ids.add(edit.item_id)
        return add_edit(self.conn, edit._replace(caller=self._caller), grounds)


@contextmanager
def editing(store: Store, caller: str, dry_run: bool = False) -> Iterator[Editor]:
    with store.write() as conn:
        editor = Editor(conn, caller)
        yield editor
        if dry_run:
            conn.rollback()
        else:
            editor.settle()


def save_edits(store: Store, caller: str, request: ApplyEditsRequest) -> tuple[list[Made], list[Edit]]:
    """All of them or none. `with_warnings` makes the answer."""
    with editing(store, caller, request.dry_run) as editor:
        made = [editor.apply(change) for change in request.edits]
        return made, logged(editor.conn, made, request.dry_run)


def logged(conn: Connection, made: Sequence[Made], dry_run: bool) -> list[Edit]:
    """A dry run's ids would pass to later edits, so it gives none."""
    return entries(conn, [each.edit._replace(key=0) if dry_run else each.edit for each in made])


def with_warnings(context: ContextStage, made: Sequence[Made], edits: list[Edit]) -> ApplyEditsResponse:
    warnings = [
        EditWarning(index=index, message=message)
        for index, each in enumerate(made)
        for message in warnings_of(context, each)
    ]
    return ApplyEditsResponse(edits=edits, warnings=warnings)


def warnings_of(context: ContextStage, made: Made) -> list[str]:
    if made.to_check:
        context.policy.revision()  # brings the block list up to date
        return doubts(made.to_check, context.catalogue.checker, context.policy)
    return [made.warning] if made.warning else []


def undo_edits(store: Store, caller: str, request: UndoEditsRequest) -> UndoEditsResponse:
    """An id of 0 is of a change that saved nothing."""
    with editing(store, caller) as editor:
        return UndoEditsResponse(edits=entries(editor.conn, editor.undo(list(filter(None, request.ids)))))


def _same(edit: StoredEdit, among: Sequence[StoredEdit]) -> StoredEdit | None:
    meant = edit.action, edit.target, edit.approves
    return next((each for each in among if (each.action, each.target, each.approves) == meant), None)


def _check_seen(change: Change, now: str) -> None:
    if change.seen and change.seen != now:
        raise NotReady(STALE)

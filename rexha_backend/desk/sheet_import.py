"""Turns the cells that were changed in an exported sheet into edits."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rexha_backend.cells import as_written
from rexha_backend.desk.editor import Editor, Made, editing, logged, warnings_of
from rexha_backend.desk.items import open_item
from rexha_backend.desk.log import entries
from rexha_backend.desk.messages import Change, Edit, ImportSheetResponse
from rexha_backend.desk.rewording import as_clause, as_label
from rexha_backend.desk.sheet import COLUMNS, FLAGS, Ref, fingerprint
from rexha_backend.edits.overlay import Edited
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.explain.context import ContextStage
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.synonyms import simplify
from rexha_backend.ingest.tables import open_table
from rexha_backend.store.database import Store, batched
from rexha_backend.store.edits import Action, StoredEdit
from rexha_backend.store.overviews import item_ids
from rexha_backend.words import sentence

MOST_ROWS = 1_000_000
ROWS_AT_ONCE = 200  # in one transaction, so that other writers get their turn
YES = frozenset({"yes", "y", "true", "1", "1.0", "x", "\u2713", "\u2714"})
NO = frozenset({"", "no", "n", "false", "0", "0.0"})
ACTIONS: dict[str, Action] = {"approved": "approve", "pinned": "pin", "hidden": "hide"}
STALE = "its wording has changed since the sheet was exported. Export it again."


class ChangedRow(NamedTuple):
    line: int
    ref: Ref
    text: str  # this and `label` are empty where the cell is as it was
    label: str
    flags: dict[str, bool]  # only those that differ


class Sheet(NamedTuple):
    num_rows: int
    changed: list[ChangedRow]
    problems: list[tuple[int, str]]  # each with its line


class Saved(NamedTuple):
    made: list[tuple[int, Made]]  # each with its line
    edits: list[Edit]
    undone: list[Edit]
    problems: list[tuple[int, str]]


def read_sheet(file: Path, encoding: str | None = None) -> Sheet:
    """Reads the whole file before anything is changed."""
    table = open_table(file, encoding, COLUMNS)
    columns = _columns(list(table.columns), file)
    changed, problems, num_rows = [], [], 0
    for num_rows, (line, row) in enumerate(table.rows(), 1):
        if num_rows > MOST_ROWS:
            raise InvalidInput(f"{file} has more than the limit of {MOST_ROWS:,} rows.")
        try:
            if isinstance(row, BadRow):
                raise row
            found = _changed_row(line, {name: _cell(row, column) for name, column in columns.items()})
        except BadRow as problem:
            problems.append((line, str(problem)))
        else:
            changed += [found] if found.text or found.label or found.flags else []
    return Sheet(num_rows, changed, problems)


def _columns(names: list[str], file: Path) -> dict[str, str]:
    """The file's name for each of the columns that an import reads."""
    columns: dict[str, str] = {}
    for name in names:
        if (ours := simplify(name)) in ("ref", "text", "label", *FLAGS) and columns.setdefault(
            ours, name
        ) != name:
            raise InvalidInput(f"{file} has two columns named {ours}. Remove or rename one.")
    if "ref" not in columns or len(columns) == 1:
        raise InvalidInput(
            f"{file} has no rows of an exported sheet, which has the column ref and some of text, label, "
            f"{', '.join(FLAGS)}."
        )
    return columns


def _cell(row: Row, column: str) -> str:
    return "" if (value := row.get(column)) is None else as_written(" ".join(str(value).split()))


def _changed_row(line: int, cells: dict[str, str]) -> ChangedRow:
    if not (ref := Ref.parse(cells["ref"])):
        raise BadRow("its ref is missing or has been changed. A sheet cannot add a highlight.")
    text, label = cells.get("text", ""), cells.get("label", "")
    flags = {}
    for name, before in zip(FLAGS, ref.flags, strict=True):
        if name not in cells:
            continue
        if (answer := cells[name].lower()) not in YES | NO:
            raise BadRow(f"{name} must be yes or no, not {cells[name][:20]!r}.")
        if (answer in YES) != before:
            flags[name] = not before
    return ChangedRow(
        line,
        ref,
        text if fingerprint(text) != ref.text else "",
        label if fingerprint(label) != ref.label else "",
        flags,
    )


def save_sheet(store: Store, caller: str, sheet: Sheet, dry_run: bool) -> Saved:
    """A row with a problem changes nothing, and the others are applied. Importing twice is harmless."""
    saved = Saved([], [], [], list(sheet.problems))
    for rows in batched(sheet.changed, ROWS_AT_ONCE):
        with editing(store, caller, dry_run) as editor:
            ids = item_ids(editor.conn, {row.ref.item_key for row in rows})
            made: list[tuple[int, Made]] = []
            undone: list[StoredEdit] = []
            for row in rows:
                try:
                    changes, keys = _edits_for(editor, row, ids.get(row.ref.item_key, ""))
                except (InvalidInput, NotFound, NotReady) as problem:
                    saved.problems.append((row.line, str(problem)))
                else:
                    undone += editor.undo(keys)
                    made += [(row.line, editor.apply(change)) for change in changes]
            saved.made.extend(made)
            saved.edits.extend(logged(editor.conn, [each for _, each in made], dry_run))
            saved.undone.extend(entries(editor.conn, undone))
    return saved


def import_report(context: ContextStage, sheet: Sheet, saved: Saved) -> ImportSheetResponse:
    return ImportSheetResponse(
        rows=sheet.num_rows,
        edits=saved.edits,
        undone=saved.undone,
        warnings=[f"Row {line}: {each}" for line, made in saved.made for each in warnings_of(context, made)],
        problems=[f"Row {line}: {problem}" for line, problem in sorted(saved.problems)],
    )


def _edits_for(editor: Editor, row: ChangedRow, item_id: str) -> tuple[list[Change], list[int]]:
    """The changes to make, none of which can be refused, and the edits to undo."""
    if not item_id:
        raise NotFound("its item is no longer in the catalogue.")
    item = open_item(editor.conn, item_id)
    edited = item.highlight(row.ref.highlight_id)
    current, now = edited.highlight, Ref.of(item, edited)
    text = sentence(as_clause(row.text, current, item.profile.title)) if row.text else ""
    label = as_label(row.label) if row.label else ""
    rewords = text not in ("", current.text) or label not in ("", current.label)
    # A cell that is now as the row has it, as after an earlier import of this sheet, is no surprise.
    unseen = (now.text != row.ref.text and text != current.text) or (
        now.label != row.ref.label and label != current.label
    )
    if unseen and (rewords or row.flags.get("approved")):
        raise NotReady(STALE)
    named = {"item_id": item_id, "highlight_id": current.id}
    changes = [Change(action="reword", text=row.text, label=row.label, **named)] if rewords else []
    keys: list[int] = []
    for name, is_so in zip(FLAGS, now.flags, strict=True):
        wanted = row.flags.get(name)
        if name == "approved" and rewords:
            if wanted is False:
                raise InvalidInput("a rewording is approved by whoever makes it, so approved cannot be no.")
        elif wanted and not is_so:
            changes.append(Change(action=ACTIONS[name], **named))
        elif wanted is False and is_so:
            keys += _behind(edited, name)
    return changes, keys


def _behind(edited: Edited, flag: str) -> Iterator[int]:
    """The edits that make a flag true."""
    for edit in edited.edits:
        if edit.action == ACTIONS[flag]:
            yield edit.key
        elif flag == "approved" and edit.approves:
            raise InvalidInput(
                f"edit {edit.key} ({edit.action}) approved it. Undo that, or hide the highlight."
            )

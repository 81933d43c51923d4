"""`rexha desk`"""

import argparse
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from rexha_backend.cli import CALLER, describe
from rexha_backend.cli.block import following_blocks
from rexha_backend.cli.explain import printable
from rexha_backend.cli.put import add_no_wait
from rexha_backend.desk import detail, editor, listing, log, messages, sheet, sheet_import
from rexha_backend.errors import InvalidInput
from rexha_backend.explain.context import ContextStage
from rexha_backend.store.overviews import Filter, Sort
from rexha_backend.types import describe as describe_faults
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace, private_file

Request = TypeVar("Request", bound=BaseModel)

SELECTION = "search filter sort offset"
# For each action: its operands, of which those in brackets may be left out; its options; and what it does.
ACTIONS = {
    "list": ("", f"{SELECTION} count", "list items, with coverage"),
    "show": ("ITEM_ID", "", "show an item's highlights and their quotes"),
    "approve": ("ITEM_ID [HIGHLIGHT_ID]", "seen dry_run", "approve the wording of a highlight, or of all"),
    "reword": ("ITEM_ID HIGHLIGHT_ID", "text label seen dry_run", "give a highlight --text or a --label"),
    "pin": ("ITEM_ID HIGHLIGHT_ID", "dry_run", "put a highlight first"),
    "hide": ("ITEM_ID HIGHLIGHT_ID", "dry_run", "keep a highlight from shoppers"),
    "block-quote": ("REVIEW_ID QUOTE", "dry_run", "keep one sentence from shoppers"),
    "block-review": ("REVIEW_ID", "dry_run", "keep a review from shoppers"),
    "block-word": ("WORD", "dry_run", "keep a word or phrase from shoppers"),
    "undo": ("EDIT...", "", "undo edits, by their numbers"),
    "log": ("[ITEM_ID]", "before count", "list edits, newest first"),
    "export": ("FILE", SELECTION, "write the highlights as CSV"),
    "import": ("FILE", "encoding dry_run", "make the edits that were made in that file"),
}
OPTIONS = {name for _, options, _ in ACTIONS.values() for name in options.split()}
QUOTES_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    rows = (f"  {f'{name} {operands}':34}{summary}" for name, (operands, _, summary) in ACTIONS.items())
    parser.epilog = "\n".join(["actions:", *rows])
    parser.add_argument("action", choices=ACTIONS, metavar="ACTION", help="one of those below")
    parser.add_argument("operands", nargs="*", metavar="OPERAND")
    parser.add_argument("--text", help='a clause that reads well after "12 reviewers say"')
    parser.add_argument("--label", help="at most 40 characters")
    parser.add_argument("--seen", help="from `show --json`: refuse if the wording has changed since")
    parser.add_argument("--dry-run", action="store_true", default=None, help="check, and save nothing")
    parser.add_argument("--search", metavar="TEXT", help="words of an item's id or title")
    parser.add_argument("--filter", choices=get_args(Filter))
    parser.add_argument("--sort", choices=get_args(Sort))
    parser.add_argument("--offset", type=int, metavar="N", help="items to skip")
    parser.add_argument("--count", type=int, metavar="N", help="items or edits to list")
    parser.add_argument("--before", type=int, metavar="EDIT", help="list older edits than this")
    parser.add_argument("--encoding", help="of the file (default: UTF-8)")
    add_no_wait(parser)


def run(args: argparse.Namespace) -> object:
    fields, workspace = _fields(args), Workspace()
    active_version(workspace)  # says so if nothing is built
    with following_blocks(workspace, args):
        return _act(workspace, args, fields)


def _act(workspace: Workspace, args: argparse.Namespace, fields: dict[str, Any]) -> object:
    store = workspace.store
    if args.action == "undo":
        return editor.undo_edits(store, CALLER, _request(messages.UndoEditsRequest, fields))
    if args.action == "log":
        return log.list_edits(store, _request(messages.ListEditsRequest, fields))
    if args.action == "export":
        return _export(workspace, Path(fields.pop("file")).expanduser(), _request(messages.Selection, fields))
    with closing(ContextStage(workspace)) as context:
        if args.action == "list":
            return listing.list_items(context, _request(messages.ListItemsRequest, fields))
        if args.action == "show":
            return detail.get_item(context, _request(messages.GetItemRequest, fields))
        dry_run = fields.pop("dry_run", False)
        if args.action == "import":
            read = sheet_import.read_sheet(Path(fields["file"]), args.encoding)
            return sheet_import.import_report(
                context, read, sheet_import.save_sheet(store, CALLER, read, dry_run)
            )
        whole = args.action == "approve" and "highlight_id" not in fields
        action = "approve_item" if whole else args.action.replace("-", "_")
        change = _request(messages.Change, fields | {"action": action})
        request = messages.ApplyEditsRequest(edits=[change], dry_run=dry_run)
        return editor.with_warnings(context, *editor.save_edits(store, CALLER, request))


def exit_code(result: object) -> int:
    return 2 if isinstance(result, messages.ImportSheetResponse) and result.problems else 0


def render(result: object) -> str:
    match result:
        case messages.ListItemsResponse():
            lines = _catalogue(result)
        case messages.GetItemResponse():
            lines = _item(result)
        case messages.ApplyEditsResponse():
            lines = [*map(_edit, result.edits), *(f"Warning: {each.message}" for each in result.warnings)]
        case messages.UndoEditsResponse() | messages.ListEditsResponse():
            lines = list(map(_edit, result.edits)) or ["There are no edits."]
        case messages.ImportSheetResponse():
            lines = [*map(_edit, result.edits + result.undone), *(f"Warning. {w}" for w in result.warnings)]
            lines += [f"Skipped. {problem}" for problem in result.problems]
            lines.append(
                f"Rows: {result.rows:,}. Edits: {len(result.edits):,}. Undone: {len(result.undone):,}."
            )
        case _:
            lines = describe(result).splitlines()
    return printable(lines)


def _fields(args: argparse.Namespace) -> dict[str, Any]:
    usage, allowed, _ = ACTIONS[args.action]
    options = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    if others := options.keys() - set(allowed.split()):
        raise InvalidInput(f"`desk {args.action}` takes no --{min(others).replace('_', '-')}.")
    if args.action == "undo" and args.operands:
        return {"ids": args.operands}
    names = usage.lower().split()
    if not len(names) - usage.count("[") <= len(args.operands) <= len(names):
        raise InvalidInput(f"Usage: rexha desk {args.action} {usage}")
    return options | {name.strip("[]"): value for name, value in zip(names, args.operands, strict=False)}


def _request(kind: type[Request], fields: dict[str, Any]) -> Request:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe_faults(error).removeprefix(": Value error, ")) from None


def _export(workspace: Workspace, file: Path, selection: messages.Selection) -> dict[str, str]:
    if file.suffix.lower() != ".csv":
        raise InvalidInput("The file's name must end in .csv.")
    if file.exists():  # it may hold edits that have not been imported
        raise InvalidInput(f"{file} already exists. Name a new file.")
    with private_file(file).open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(sheet.whole_sheet(workspace.store, selection))
    return {"written": str(file)}


def _catalogue(page: messages.ListItemsResponse) -> list[str]:
    lines = []
    for item in page.items:
        chips = (f"{_sign(each.polarity)} {each.label} ({each.reviewers:,})" for each in item.highlights)
        lines.append(f"{item.item_id}  {item.title} ({item.reviews:,} reviews, {item.status})")
        lines += [f"    {line}" for line in ("  ".join(chips), item.text) if line]
    shares = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in page.coverage)
    return [*lines, "", f"Showing {len(page.items):,} of {page.total:,}. Coverage: {shares}."]


def _item(item: messages.GetItemResponse) -> list[str]:
    lines = [f"{item.title or item.item_id} ({item.reviews:,} reviews, {item.status})", item.summary, ""]
    lines += [f"{name}: {text}" for name, text in item.preview if text]
    for each in item.highlights:
        counts = f"{each.reviewers:,} for, {each.disputed_by:,} against"
        marks = [each.status, *(name for name in ("pinned", "reworded") if getattr(each, name))]
        lines += [
            "",
            f"{each.id} {_sign(each.polarity)} {each.label}: {each.text}",
            f"    {counts}; {', '.join(marks)}. {each.withheld}".rstrip(),
            *map(_quote, each.quotes[:QUOTES_SHOWN]),
        ]
    if item.safety_reports:
        lines += ["", "Reports of danger:", *map(_quote, item.safety_reports)]
    return lines


def _quote(quote: messages.Quote) -> str:
    return f'    {quote.review_id}: "{quote.quote}"{" (blocked)" if quote.blocked else ""}'


def _edit(edit: messages.Edit) -> str:
    when = datetime.fromtimestamp(edit.time, UTC).strftime("%Y-%m-%d %H:%M UTC")
    ids = filter(None, (edit.item_id, edit.highlight_id, edit.review_id))
    texts = (f'"{text}"' for text in (edit.label, edit.text, edit.quote, edit.word) if text)
    what = " ".join([edit.action, *ids, *texts])
    return f"{edit.id}  {when}  {edit.caller}  {what} ({edit.state})" if edit.id else f"Not saved: {what}"


def _sign(polarity: str) -> str:
    return "+" if polarity == "praise" else "-"

"""The highlights as a spreadsheet, with a row for each. `sheet_import` reads it back."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from rexha_backend.cells import inert
from rexha_backend.desk.items import DeskItem, open_items, polarity_of
from rexha_backend.desk.listing import select_ids
from rexha_backend.desk.messages import ExportSheetRequest, ExportSheetResponse, Selection
from rexha_backend.digest import digest
from rexha_backend.edits.overlay import Edited
from rexha_backend.edits.overviews import fill_overviews
from rexha_backend.store import Connection
from rexha_backend.store.database import Store, batched

FLAGS = ("approved", "pinned", "hidden")
COLUMNS = ("item_id", "title", "polarity", "reviewers", "label", "text", *FLAGS, "quote", "ref")
ITEMS_AT_ONCE = 200

_REF = re.compile(r"([hf][\w-]{1,64})_(\d{1,18})_([0-9a-f]{8})_([0-9a-f]{8})_([01]{3})", re.ASCII)


def fingerprint(text: str) -> str:
    """Without what saving a file may change: spacing, quotation marks, and letters beyond ASCII."""
    return digest(re.sub(r"""[^!-~]|[?'"]""", "", text))[:8]


class Ref(NamedTuple):
    """Names a row's highlight, and records the row as exported, so that only a changed cell is an edit.

    A spreadsheet leaves it alone, which it does not do for an item id such as 00123.
    """

    highlight_id: str
    item_key: int
    text: str  # this and `label` are fingerprints
    label: str
    flags: tuple[bool, ...]

    @classmethod
    def of(cls, item: DeskItem, edited: Edited) -> Self:
        highlight, flags = edited.highlight, (edited.status == "approved", edited.pinned, edited.hidden)
        marks = fingerprint(highlight.text), fingerprint(highlight.label)
        return cls(highlight.id, item.profile.family, *marks, flags)

    @classmethod
    def parse(cls, cell: str) -> Self | None:
        if not (found := _REF.fullmatch(cell.lower())):
            return None
        return cls(found[1], int(found[2]), found[3], found[4], tuple(flag == "1" for flag in found[5]))

    def __str__(self) -> str:
        flags = "".join(str(int(flag)) for flag in self.flags)
        return f"{self.highlight_id}_{self.item_key}_{self.text}_{self.label}_{flags}"


def export_sheet(store: Store, request: ExportSheetRequest) -> ExportSheetResponse:
    fill_overviews(store)
    with store.read() as conn:
        ids, _ = select_ids(conn, request, request.count + 1)
        text = _csv(conn, ids[: request.count], with_header=not request.offset)
    return ExportSheetResponse(csv=text, next=request.offset + request.count if ids[request.count :] else 0)


def whole_sheet(store: Store, selection: Selection) -> Iterator[str]:
    """In parts, all of one moment."""
    fill_overviews(store)
    with store.read() as conn:
        yield _csv(conn, [], with_header=True)
        for ids in batched(select_ids(conn, selection, None)[0], ITEMS_AT_ONCE):
            yield _csv(conn, ids, with_header=False)


def _csv(conn: Connection, item_ids: Sequence[str], with_header: bool) -> str:
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits on semicolons cannot start a cell mid-text.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    if with_header:
        text.write("\ufeff")  # Excel needs the mark to read UTF-8
        writer.writerow(COLUMNS)
    items = open_items(conn, item_ids)
    for item in (items[item_id] for item_id in item_ids):
        writer.writerows(map(inert, _row(item, edited)) for edited in item.highlights.values())
    return text.getvalue()


def _row(item: DeskItem, edited: Edited) -> list[str | int]:
    highlight, ref = edited.highlight, Ref.of(item, edited)
    return [
        item.profile.id,
        item.profile.title,
        polarity_of(highlight),
        highlight.reviewers,
        highlight.label,
        highlight.text,
        *("yes" if flag else "no" for flag in ref.flags),
        highlight.sources[0].quote,
        str(ref),
    ]

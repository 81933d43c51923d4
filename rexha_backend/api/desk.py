"""The calls of the editor's desk. Their messages are in `desk.messages`."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Base64Bytes, Field

from rexha_backend.answering.threads import write_for
from rexha_backend.api.service import Service
from rexha_backend.desk import detail, editor, listing, log, sheet, sheet_import
from rexha_backend.desk.messages import (
    ApplyEditsRequest,
    ApplyEditsResponse,
    ExportSheetRequest,
    ExportSheetResponse,
    GetItemRequest,
    GetItemResponse,
    ImportSheetResponse,
    ListEditsRequest,
    ListEditsResponse,
    ListItemsRequest,
    ListItemsResponse,
    Name,
    UndoEditsRequest,
    UndoEditsResponse,
)
from rexha_backend.errors import InvalidInput
from rexha_backend.plugins import Call
from rexha_backend.types import Record


class ImportSheetRequest(Record):
    content: Base64Bytes = Field(description="The file.")
    name: Name = Field("sheet.csv", description="The file's name, whose ending gives its format.")
    encoding: Name = Field("", description="Of a text file. Default: UTF-8.")
    dry_run: bool = False


async def list_items(service: Service, call: Call, request: ListItemsRequest) -> ListItemsResponse:
    """A page of the catalogue, with each item's top highlights and a stranger's text."""
    return await asyncio.to_thread(listing.list_items, service.context, request)


async def get_item(service: Service, call: Call, request: GetItemRequest) -> GetItemResponse:
    """Every highlight of an item, with all of its quotes and edits."""
    return await asyncio.to_thread(detail.get_item, service.context, request)


async def apply_edits(service: Service, call: Call, request: ApplyEditsRequest) -> ApplyEditsResponse:
    """Make all of these edits, at once, or none."""
    made, edits = await write_for(call, editor.save_edits, service.workspace.store, call.caller, request)
    return await asyncio.to_thread(editor.with_warnings, service.context, made, edits)


async def undo_edits(service: Service, call: Call, request: UndoEditsRequest) -> UndoEditsResponse:
    """Undo edits. They stay in the log."""
    return await write_for(call, editor.undo_edits, service.workspace.store, call.caller, request)


async def list_edits(service: Service, call: Call, request: ListEditsRequest) -> ListEditsResponse:
    """A page of the log of edits."""
    return await asyncio.to_thread(log.list_edits, service.workspace.store, request)


async def export_sheet(service: Service, call: Call, request: ExportSheetRequest) -> ExportSheetResponse:
    """A page of the highlights as CSV."""
    return await asyncio.to_thread(sheet.export_sheet, service.workspace.store, request)


async def import_sheet(service: Service, call: Call, request: ImportSheetRequest) -> ImportSheetResponse:
    """Make the edits that were made in an exported sheet."""
    read = await asyncio.to_thread(_read_upload, request)
    store = service.workspace.store
    saved = await write_for(call, sheet_import.save_sheet, store, call.caller, read, request.dry_run)
    return await asyncio.to_thread(sheet_import.import_report, service.context, read, saved)


def _read_upload(request: ImportSheetRequest) -> sheet_import.Sheet:
    ending = "".join(filter(str.isalnum, Path(request.name).suffix))[:8]
    with TemporaryDirectory() as folder:
        file = Path(folder) / f"sheet.{ending}"
        file.write_bytes(request.content)
        try:
            return sheet_import.read_sheet(file, request.encoding or None)
        except InvalidInput as error:
            raise InvalidInput(str(error).replace(str(file), request.name)) from None

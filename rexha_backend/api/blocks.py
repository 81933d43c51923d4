"""UpdateBlockList."""

from rexha_backend.answering.threads import write_for
from rexha_backend.api.service import Service
from rexha_backend.plugins import Call
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.blocks import Kind
from rexha_backend.types import Record

_BLOCK_FIELDS: dict[Kind, str] = {"word": "words", "item": "item_ids", "review": "review_ids"}


class BlockList(Record):
    words: tuple[str, ...] = ()
    item_ids: tuple[str, ...] = ()
    review_ids: tuple[str, ...] = ()


class UpdateBlockListRequest(Record):
    add: BlockList = BlockList()
    remove: BlockList = BlockList()


class UpdateBlockListResponse(Record):
    blocked: BlockList


async def update_block_list(
    service: Service, call: Call, request: UpdateBlockListRequest
) -> UpdateBlockListResponse:
    """Change the block list, at once, and return it."""
    add, remove = (
        {kind: getattr(change, name) for kind, name in _BLOCK_FIELDS.items()}
        for change in (request.add, request.remove)
    )
    blocked = await write_for(call, update_blocks, service.workspace.store, add, remove, call.caller)
    return UpdateBlockListResponse(
        blocked=BlockList(**{name: tuple(blocked[kind]) for kind, name in _BLOCK_FIELDS.items()})
    )

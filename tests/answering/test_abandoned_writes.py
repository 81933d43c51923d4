"""A write that waited for the lock must not land after its caller has moved on."""

import asyncio
import time

import pytest

from rexha_backend import writes
from rexha_backend.api.writes import WriteRequest, write
from rexha_backend.errors import DeadlineExceeded
from rexha_backend.plugins import Call
from tests.store.contents import stored_reviews


@pytest.mark.parametrize("way", ["deadline", "hang-up"])
def test_it_changes_nothing(workspace, way, monkeypatch):
    service, put = type("Service", (), {"workspace": workspace}), writes.put

    def request(text):
        return WriteRequest(reviews=[{"id": text, "item_id": "mug", "text": text}])

    async def play():
        loop, begun, call = asyncio.get_running_loop(), asyncio.Event(), Call("Write")

        def announced_put(*arguments, **rows):
            loop.call_soon_threadsafe(begun.set)
            return put(*arguments, **rows)

        monkeypatch.setattr(writes, "put", announced_put)
        with workspace.store.write():
            waiting = asyncio.create_task(write(service, call, request("Late.")))
            await begun.wait()
            if way == "deadline":
                call.deadline = time.time()
            else:
                waiting.cancel()
                await asyncio.wait([waiting])
        with pytest.raises(DeadlineExceeded if way == "deadline" else asyncio.CancelledError):
            await waiting
        await write(service, Call("Write", deadline=time.time() + 600), request("In time."))

    asyncio.run(play())
    assert [row[3] for row in stored_reviews(workspace)] == ["In time."]

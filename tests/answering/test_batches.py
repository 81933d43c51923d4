import asyncio

from rexha_backend.answering.batches import MAX_BATCH, Batches, isolated


def test_calls_of_one_turn_and_kind_go_together_and_fail_alone():
    seen = []

    async def invert(values, kind):
        seen.append((kind, len(values)))
        return isolated(lambda some: [1 / value for value in some], values)

    async def play():
        batches = Batches(invert)
        asked = [batches.ask(value, "page") for value in range(MAX_BATCH + 1)] + [batches.ask(4, "bulk")]
        return await asyncio.gather(*asked, return_exceptions=True)

    fault, *others = asyncio.run(play())
    assert isinstance(fault, ZeroDivisionError)
    assert others == [1 / value for value in (*range(1, MAX_BATCH + 1), 4)]
    assert seen == [("page", MAX_BATCH), ("page", 1), ("bulk", 1)]


def test_a_batch_stops_only_when_all_its_callers_have_left():
    async def play(leaving):
        started, released, ends = asyncio.Event(), asyncio.Event(), asyncio.Queue()

        async def run(values, _):
            started.set()
            try:
                await released.wait()
            finally:
                ends.put_nowait(released.is_set())
            return values

        batches = Batches(run)
        asked = [batches.ask(value, "page") for value in "ab"]
        await started.wait()
        for answer in asked[:leaving]:
            answer.cancel()
        for _ in range(5):
            await asyncio.sleep(0)
        released.set()
        return await ends.get(), [await answer for answer in asked[leaving:]]

    assert asyncio.run(play(leaving=1)) == (True, ["b"])
    assert asyncio.run(play(leaving=2)) == (False, [])

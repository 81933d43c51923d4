"""The cache and the last check before sending, with the real stages in this process."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from rexha_backend.answering.cache import Cache
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.options import Options
from rexha_backend.answering.stages import LocalStages
from rexha_backend.api import writes
from rexha_backend.api.explanations import ExplainRequest, explain
from rexha_backend.api.service import Service
from rexha_backend.errors import Forbidden
from rexha_backend.explain.freshness import StoreFreshness
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.plugins import Call, load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.server.readiness import Readiness
from rexha_backend.settings import load_settings
from rexha_backend.store.schema import cached_explanations, items
from rexha_backend.types import Explanation, Query
from rexha_backend.workspace import Workspace
from rexha_backend.writes import put


def cache_of(shop, **settings):
    workspace = Workspace(shop.workspace.settings.model_copy(update=settings))
    freshness = StoreFreshness(workspace, Catalogue(workspace), load_policy(workspace))
    return Cache(workspace.store, freshness, workspace.settings.max_cached)


def fill(cache, queries, **fields):
    keys = cache.keys(queries)
    fields |= {"explanation_id": "e", "text": "True.", "source": "generated"}
    ids = [{"user_id": key.query.user_id, "item_id": key.query.item_id} for key in keys]
    entries = {
        k: Explanation(model_version=k.model_version, **i, **fields) for k, i in zip(keys, ids, strict=True)
    }
    cache.put(entries)
    return entries


def hits(cache, queries):
    return [key.query for key in cache.get(cache.keys(queries))]


def test_a_write_misses_only_its_own_item_and_late_work_is_not_kept(new_shop):
    shop = new_shop()
    cache, queries = (
        cache_of(shop),
        [Query(user_id="ann@example.com", item_id=item) for item in shop.items[:2]],
    )
    entries = fill(cache, queries)
    assert cache.get(list(entries)) == entries
    with shop.workspace.store.write() as conn:
        assert "ann@" not in repr(conn.execute(select(cached_explanations)).all())
        conn.execute(items.update().filter_by(id=shop.items[0]).values(revision=items.c.revision + 1))
        conn.execute(cached_explanations.delete().filter_by(item_id=shop.items[0]))
    cache.put(entries)
    assert list(cache.get(list(entries))) == list(entries)[1:]
    assert hits(cache, queries) == queries[1:]
    assert hits(cache_of(shop, max_new_tokens=9), queries) == []


def test_the_cache_is_bounded_and_holds_no_fallback(new_shop):
    shop = new_shop()
    cache, queries = cache_of(shop, max_cached=2), [Query(item_id=item) for item in shop.items[:4]]
    fill(cache, queries[:3])
    fill(cache, queries[3:], provisional=True)
    assert hits(cache, queries) == queries[1:3]


def test_fallback_then_final_and_a_block_overtakes_work_in_flight(new_shop):
    shop = new_shop()

    class Held(LocalStages):
        async def verify(self, plan, output):
            explanation = await super().verify(plan, output)
            reached.set()
            await released.wait()
            return explanation

    async def play():
        with closing(Held(shop.workspace)) as stages:
            service = Service(shop.workspace, stages, Metrics())
            first, second = (ExplainRequest(item_ids=[item]) for item in shop.items[:2])
            await stages.prepare(Query(item_id=shop.items[0]), 0)  # loads the models
            [hurried] = (
                await explain(service, Call("Explain", deadline=time.time() + 3), first)
            ).explanations
            assert hurried.provisional and hurried.source == "extractive" and hurried.evidence
            released.set()
            [later] = (await explain(service, Call("Explain"), first)).explanations
            assert later == hurried.model_copy(update={"provisional": False})

            reached.clear(), released.clear()
            in_flight = asyncio.create_task(explain(service, Call("Explain"), second))
            await reached.wait()
            update_blocks(shop.workspace.store, {"item": second.item_ids}, {})
            released.set()
            with pytest.raises(Forbidden):
                await in_flight
            await service.close()

    reached, released = asyncio.Event(), asyncio.Event()
    asyncio.run(play())


def test_a_slate_whose_plans_are_late_gets_the_items_own_highlights(new_shop):
    shop = new_shop()
    blocked, unbuilt = shop.items[2], "no-profile-yet"
    update_blocks(shop.workspace.store, {"item": [blocked]}, {})
    put(shop.workspace, [{"item_id": unbuilt, "text": "The spout pours neatly."}])
    slate = [*shop.items[:2], "cold-brew-jug", blocked, "missing", unbuilt]
    request = ExplainRequest(user_id=shop.users[0], item_ids=slate, options=Options(max_length=120))

    class Stuck:
        async def prepare(self, query, priority):
            await asyncio.Event().wait()

    async def play():
        service = Service(shop.workspace, Stuck(), Metrics())
        # The first call leaves the stage busy, so the second does not wait for it at all.
        calls = Call("Explain", deadline=time.time() + 0.2), Call("Explain", deadline=time.time())
        responses = [await explain(service, call, request) for call in calls]
        await service.close()
        return responses

    response, again = asyncio.run(play())
    assert response == again
    assert [one.item_id for one in response.explanations] == slate[:3]
    for one in response.explanations:
        assert one.provisional and not one.personalised and one.user_id == shop.users[0]
        assert 0 < len(one.text) <= 120 and one.label
        assert {evidence.item_id for evidence in one.evidence} == {one.item_id}
    assert [one.evidence[0].kind for one in response.explanations] == ["review", "review", "fact"]
    assert [one.status for one in response.errors] == ["PERMISSION_DENIED", "NOT_FOUND", "DEADLINE_EXCEEDED"]
    with shop.workspace.store.read() as conn:
        assert not conn.execute(select(cached_explanations)).all()


def test_without_milvus_explanations_go_on_and_are_not_cached(new_shop):
    shop = new_shop()

    async def play(workspace):
        with closing(LocalStages(workspace)) as stages:
            service = Service(workspace, stages, Metrics())
            request = ExplainRequest(user_id=shop.users[0], item_ids=shop.items[:1])
            [explanation] = (await explain(service, Call("Explain"), request)).explanations
            await service.close()
            return explanation

    with socket.socket() as closed:  # bound but not listening, so it refuses every connection
        closed.bind(("127.0.0.1", 0))
        uri = f"http://127.0.0.1:{closed.getsockname()[1]}"
        explanation = asyncio.run(
            play(
                Workspace(load_settings(workspace=shop.workspace.path, milvus_uri=uri, retrieval_steers=True))
            )
        )
    assert explanation.provisional and explanation.text and explanation.evidence
    with shop.workspace.store.read() as conn:
        assert not conn.execute(select(cached_explanations)).all()


def test_a_stage_that_hangs_ends_readiness_and_is_reported(shop, monkeypatch):
    monkeypatch.setattr("rexha_backend.server.readiness.PROBE_SECONDS", 0)

    class Stages:
        hangs = False

        async def generate_one_token(self, version):
            if self.hangs:
                await asyncio.Event().wait()

        async def prepare(self, query, priority):
            raise Forbidden("A refusal shows life too.")

        verify = None

    async def play():
        stages, published, reported = Stages(), asyncio.Queue(), asyncio.Queue()
        readiness = Readiness(shop.workspace, stages, published.put)
        await readiness.probe()
        await readiness.set(True)
        stages.hangs = True
        monkeypatch.setattr("rexha_backend.server.readiness.HUNG_SECONDS", 0.01)
        probing = asyncio.create_task(readiness.keep_probing(lambda: reported.put("hung")))
        assert [await published.get(), await published.get(), await reported.get()] == [True, False, "hung"]
        probing.cancel()

    asyncio.run(play())


@pytest.mark.parametrize("audited", [False, True])
def test_calls_that_wait_for_the_write_lock_hold_up_no_read(new_shop, audited):
    shop = new_shop()
    plugins = {"plugins": ("audit",)} if audited else {}
    fill(cache_of(shop, **plugins), [Query(item_id=shop.items[0])])
    workspace = Workspace(shop.workspace.settings.model_copy(update=plugins))
    slate, other = ExplainRequest(item_ids=shop.items[:1]), shop.items[1]

    async def play():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        service, call = Service(workspace, None, Metrics()), Call("Test")
        with workspace.store.write():
            waiting = asyncio.gather(
                writes.write(service, call, writes.WriteRequest(reviews=[{"item_id": other, "text": "Ok."}])),
                writes.delete(service, call, writes.DeleteRequest(review_ids=["none"])),
                writes.rebuild(service, call, writes.RebuildRequest(item_ids=[other])),
                writes.erase(service, call, writes.EraseRequest(item_id=shop.items[2])),
                return_exceptions=True,
            )
            explaining = asyncio.create_task(explain(service, call, slate))
            await asyncio.sleep(0.5)
            await asyncio.wait_for(asyncio.to_thread(workspace.store.totals), 30)
            if not audited:
                await asyncio.wait_for(explaining, 30)
        assert not [result for result in await waiting if isinstance(result, Exception)]
        await asyncio.gather(explaining, return_exceptions=True)  # the erasure may overtake an audited call
        await service.close()

    asyncio.run(play())

"""Scheduling, against stages that move only when the test says so."""

import asyncio
import functools
import time
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.answering.cache import Key
from rexha_backend.answering.flights import Flights
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.stages import Planned, Priority
from rexha_backend.errors import NotFound, Overloaded, Unavailable
from rexha_backend.settings import load_settings
from rexha_backend.types import Explanation, Query

SETTINGS = load_settings(max_generating=1, max_waiting=100, max_background=2)
NEVER = time.time() + 1e6


class Stages:
    def __init__(self):
        self.started, self.stopped, self.cached = [], [], {}
        self.may_finish = defaultdict(asyncio.Event)
        self.flights = Flights(
            self, self.late, SETTINGS, Metrics(), lambda key, text: self.cached.update({key.digest: text})
        )

    def ask(self, item, priority=Priority.INTERACTIVE, deadline=NEVER, patient=True):
        return self.flights.answer(Key(Query(item_id=item), item, "", "v"), priority, deadline, patient)

    async def late(self, key):
        return f"the highlights of {key.digest}"

    async def prepare(self, query, priority):
        if query.item_id == "stuck":
            await self.may_finish["plan"].wait()
        if query.item_id == "unknown":
            raise NotFound("No such item.")
        fields = {"explanation_id": "e", "user_id": "", "text": "True.", "model_version": "v"}
        return Planned(Explanation(item_id=query.item_id, source="extractive", **fields), True, query.item_id)

    async def generate(self, plan, priority):
        self.started.append(plan.state)
        if plan.state == "down":
            raise Unavailable("/a/secret/path")
        try:
            await self.may_finish[plan.state].wait()
        except asyncio.CancelledError:
            self.stopped.append(plan.state)
            raise

    async def verify(self, plan, output):
        return plan.fallback.model_copy(update={"source": "generated"})


async def settle():
    for _ in range(30):
        await asyncio.sleep(0)


def scripted(test):
    @functools.wraps(test)
    def run(**arguments):
        asyncio.run(test(Stages(), **arguments))

    del run.__wrapped__
    return run


@scripted
async def test_identical_requests_share_one_generation_which_outlives_one_of_them(stages):
    first, second = stages.ask("a"), stages.ask("a")
    await settle()
    first.cancel()
    await settle()
    stages.may_finish["a"].set()
    assert (await second).source == "generated"
    assert (stages.started, stages.stopped) == (["a"], [])


@scripted
async def test_cancelled_work_stops(stages):
    asked = stages.ask("a")
    await settle()
    asked.cancel()
    await settle()
    assert (stages.stopped, stages.flights.waiting, stages.cached) == (["a"], 0, {})


@scripted
async def test_a_short_deadline_gets_the_fallback_and_only_the_later_text_is_cached(stages):
    fallback = await stages.ask("a", deadline=time.time() + 0.9)
    assert (fallback.source, fallback.provisional, stages.cached) == ("extractive", True, {})
    stages.may_finish["a"].set()
    await settle()
    assert (stages.cached["a"].source, stages.cached["a"].provisional) == ("generated", False)


@scripted
async def test_background_work_is_bounded(stages):
    for item in "abcd":
        await stages.ask(item, patient=False)
        await settle()
    for item in "abcd":
        stages.may_finish[item].set()
    await settle()
    assert sorted(stages.cached) == ["a", "b"]


@scripted
async def test_interactive_goes_before_background_and_bulk(stages):
    asked = [stages.ask("running"), stages.ask("bulk", Priority.BULK, None)]
    await stages.ask("background", patient=False)
    asked.append(stages.ask("interactive"))
    await settle()
    for item in ("running", "bulk", "background", "interactive"):
        stages.may_finish[item].set()
    await asyncio.gather(*asked)
    assert stages.started == ["running", "interactive", "background", "bulk"]


@scripted
async def test_overload_is_refused_before_any_work(stages):
    asked = [stages.ask(str(number)) for number in range(90)]
    stages.flights.admit(10)
    with pytest.raises(Overloaded):
        stages.flights.admit(11)
    assert not any(one.done() for one in asked)


@scripted
async def test_a_late_plan_is_stood_in_for_and_the_work_goes_on(stages):
    assert await stages.ask("stuck", deadline=time.time()) == "the highlights of stuck"
    assert not stages.flights.can_plan(1, deadline=0)
    for step in ("plan", "stuck"):
        stages.may_finish[step].set()
    await settle()
    assert stages.cached["stuck"].source == "generated"


@scripted
async def test_a_hopeless_pair_starts_no_work_but_takes_up_room(stages):
    asked = stages.flights.answer_unplanned(Key(Query(item_id="a"), "a", "", "v"))
    assert stages.flights.waiting == 1
    assert await asked == "the highlights of a"
    await settle()
    assert (stages.started, stages.flights.waiting) == ([], 0)


@scripted
async def test_faults(stages):
    assert isinstance(await stages.ask("unknown"), NotFound)
    assert (await stages.ask("down")).provisional
    error = await stages.ask("down", Priority.BULK, None)
    assert isinstance(error, Unavailable) and "secret" not in str(error)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["ask", "hurry", "bulk", "cancel", "finish", "tick"]), st.sampled_from("abc")
        )
    )
)
def test_any_history_leaves_no_slot_taken(steps):
    async def play():
        stages, asked = Stages(), defaultdict(list)
        for action, item in steps:
            if action == "cancel" and asked[item]:
                asked[item].pop().cancel()
            elif action == "finish":
                stages.may_finish[item].set()
            elif action == "bulk":
                asked[item].append(stages.ask(item, Priority.BULK, None))
            elif action == "tick":
                await asyncio.sleep(0)
            else:
                asked[item].append(stages.ask(item, patient=action != "hurry"))
        for item in "abcz":
            stages.may_finish[item].set()
        for answer in await asyncio.gather(
            *(one for some in asked.values() for one in some), stages.ask("z")
        ):
            assert isinstance(answer, Explanation)
        await settle()
        assert (stages.flights.waiting, stages.flights.background) == (0, set())
        assert stages.flights.can_plan(100, deadline=0)  # false while any pair counts as being planned

    asyncio.run(play())

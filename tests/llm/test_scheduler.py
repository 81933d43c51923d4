"""The scheduler, on an engine whose every prediction depends on all that its slot holds."""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rexha_backend.errors import InvalidInput, Overloaded, Unavailable
from rexha_backend.llm.consensus import most_typical
from rexha_backend.llm.contract import MAX_CANDIDATES, MAX_WAITING, Ids, Request
from rexha_backend.llm.engine import Chunk, Engine
from rexha_backend.llm.scheduler import Scheduler

VOCAB = 3  # so few that prefixes coincide, and drafts are often right and often wrong


def successor(rows: np.ndarray) -> int:
    return zlib.crc32(rows.astype(np.float32).tobytes()) % 7 % VOCAB


def embed(ids: Ids, table: np.ndarray | None) -> np.ndarray:
    return np.append(np.arange(VOCAB), [] if table is None else table[:, 0])[ids]


def expected(request: Request) -> list[int]:
    rows, text = embed(request.input_ids, request.prompt_table), []
    while len(text) < request.max_new_tokens and (token := successor(rows)) != request.end_id:
        rows, text = np.append(rows, token), [*text, token]
    return text


class Toy(Engine):
    vocab_size, hidden_size, context_length, cache_tokens = VOCAB, 1, 4096, 2048

    def __init__(self, slots: int = 3, mixes_steps: bool = False, prompt_quota: int = 1) -> None:
        self.max_slots, self.mixes_steps, self.prompt_quota = slots, mixes_steps, prompt_quota
        self.steps: list[list[Chunk]] = []
        self.entered, self.gate = threading.Event(), threading.Event()
        self.gate.set()

    def allocate(self, slots: int, capacity: int) -> None:
        self.cache = np.full((slots, capacity), np.nan)

    def copy(self, source: int, target: int, start: int, stop: int) -> None:
        self.cache[target, start:stop] = self.cache[source, start:stop]

    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        self.entered.set()
        self.gate.wait()
        self.steps.append([*prompts, *decodes])
        predicted = []
        for chunk in self.steps[-1]:
            row, stop = self.cache[chunk.slot], chunk.start + len(chunk.ids)
            row[chunk.start : stop] = embed(chunk.ids, chunk.table)
            predicted += [self.predict(row[: end + 1]) for end in range(stop - chunk.outputs, stop)]
        return np.array(predicted, np.int32)

    def predict(self, rows: np.ndarray) -> int:
        return successor(rows)


def plain(length: int = 5, new_tokens: int = 4, priority: int = 0) -> Request:
    return Request(np.arange(length, dtype=np.int32) % VOCAB, new_tokens, priority=priority)


def held(engine: Toy) -> Scheduler:
    """A scheduler that is stuck in its first step until the gate opens."""
    engine.gate.clear()
    scheduler = Scheduler(engine)
    scheduler.submit(plain())
    engine.entered.wait()
    return scheduler


@st.composite
def requests(draw: st.DrawFn) -> Request:
    ids = [0] * draw(st.sampled_from([0, 0, 6, 600])) + draw(st.lists(st.integers(0, VOCAB), min_size=1))
    table = np.array([[draw(st.sampled_from([10, 11]))]], np.float32)
    return Request(np.array(ids, np.int32), draw(st.integers(1, 30)), draw(st.sampled_from([None, 2])), table)


@settings(max_examples=60)
@given(
    st.lists(requests(), max_size=10),
    st.integers(1, 4),
    st.booleans(),
    st.sampled_from([1, 999]),
    st.integers(1, 2),
)
def test_batching_reuse_and_drafts_never_change_a_text(
    batch: list[Request], slots: int, mixes: bool, quota: int, lanes: int
) -> None:
    with Scheduler(*(Toy(slots, mixes, quota) for _ in range(lanes))) as scheduler:
        assert [ids.tolist() for ids in scheduler.generate(batch)] == list(map(expected, batch))


@pytest.mark.parametrize("quota", [1, 999])
def test_requests_that_arrive_together_compute_their_prefix_once_and_share_steps(quota: int) -> None:
    engine = Toy(slots=4, prompt_quota=quota)
    with held(engine) as scheduler:
        futures = [scheduler.submit(plain(length)) for length in (100, 110, 120)]
        engine.gate.set()
        for future in futures:
            future.result()
    assert [len(step[0].ids) for step in engine.steps[:4]] == [5, 95, 10, 10]
    assert len(engine.steps[4]) == 4


def test_short_prompts_share_a_step_up_to_the_quota() -> None:
    engine = Toy(slots=5, prompt_quota=10)
    with held(engine) as scheduler:
        futures = [scheduler.submit(Request(np.full(4, 1 + n % 2, np.int32), 1)) for n in range(4)]
        engine.gate.set()
        futures[-1].result()
    assert [len(step) for step in engine.steps[1:3]] == [3, 1]


def test_copying_from_the_prompt_takes_several_tokens_a_step() -> None:
    class Copier(Toy):
        def predict(self, rows: np.ndarray) -> int:
            return int(rows[-VOCAB])

    engine = Copier()
    with Scheduler(engine) as scheduler:
        assert scheduler.submit(plain(30, 30)).result().tolist() == [0, 1, 2] * 10
    assert len(engine.steps) < 12


def test_lower_priority_numbers_go_first() -> None:
    engine, order = Toy(slots=1), []
    with held(engine) as scheduler:
        futures = {priority: scheduler.submit(plain(priority=priority)) for priority in (2, 0, 3, 1)}
        for priority, future in futures.items():
            future.add_done_callback(lambda _, priority=priority: order.append(priority))
        engine.gate.set()
        futures[3].result()
    assert order == [0, 1, 2, 3]


def test_cancelling_in_mid_generation_frees_the_slot() -> None:
    engine = Toy(slots=1)
    engine.gate.clear()
    with Scheduler(engine) as scheduler:
        future = scheduler.submit(plain(5, 400))
        engine.entered.wait()
        assert future.cancel()
        engine.gate.set()
        scheduler.submit(plain(5, 1)).result()
    assert len(engine.steps) == 2


def test_the_queue_is_bounded_and_closing_fails_what_is_left() -> None:
    engine = Toy()
    scheduler = held(engine)
    futures = [scheduler.submit(plain()) for _ in range(MAX_WAITING)]
    with pytest.raises(Overloaded):
        scheduler.submit(plain())
    futures[0].add_done_callback(lambda _: scheduler.close())
    engine.gate.set()
    assert isinstance(futures[-1].exception(), Unavailable)
    with pytest.raises(Unavailable):
        scheduler.submit(plain())


def test_generate_takes_more_than_the_queue_holds() -> None:
    with Scheduler(Toy()) as scheduler:
        assert len(scheduler.generate(plain(3, 1) for _ in range(MAX_WAITING + 50))) == MAX_WAITING + 50


def test_an_engine_failure_reaches_its_requests_and_no_later_one() -> None:
    class Flaky(Toy):
        def predict(self, rows: np.ndarray) -> int:
            if len(self.steps) == 2:
                raise MemoryError
            return successor(rows)

    with Scheduler(Flaky()) as scheduler:
        assert isinstance(scheduler.submit(plain()).exception(), MemoryError)
        assert scheduler.submit(plain()).result().tolist() == expected(plain())


class Swayed(Toy):
    """Its own choice leads by so little that biases can overturn it."""

    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        logits = np.eye(VOCAB)[super().step(prompts, decodes)]
        for row, bias in zip(
            logits, (bias for chunk in self.steps[-1] for bias in chunk.biases), strict=True
        ):
            row[list(bias)] += list(bias.values())
        return logits.argmax(axis=1).astype(np.int32)


def test_candidates_differ_share_their_prompt_and_do_not_depend_on_the_batch(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    written = []

    def record(outputs: Sequence[Ids], favoured: Sequence[int]) -> Ids:
        written.append([output.tolist() for output in outputs])
        return most_typical(outputs, favoured)

    monkeypatch.setattr("rexha_backend.llm.consensus.most_typical", record)
    request = replace(plain(100, 30), candidates=5)
    for engine in (Swayed(slots=1), Swayed(slots=5, mixes_steps=True)):  # one drafts boldly
        with Scheduler(engine) as scheduler:
            assert scheduler.submit(request).result().tolist() in written[-1]
        assert sum(len(chunk.ids) > 50 for step in engine.steps for chunk in step) == 1
    assert written[0] == written[1]
    assert written[0][0] == expected(request)
    assert len(set(map(tuple, written[0]))) == 5


def test_a_request_takes_one_place_in_the_queue_whatever_its_candidates() -> None:
    engine, request = Toy(), replace(plain(), candidates=2)
    with held(engine) as scheduler:
        try:
            for _ in range(MAX_WAITING):
                scheduler.submit(request)
            with pytest.raises(Overloaded):
                scheduler.submit(request)
        finally:
            engine.gate.set()


@pytest.mark.parametrize(
    "change", [{"candidates": 0}, {"candidates": MAX_CANDIDATES + 1}, {"repeat_penalty": np.nan}]
)
def test_bad_candidates_and_penalties_are_refused(change: dict) -> None:
    with Scheduler(Toy()) as scheduler, pytest.raises(InvalidInput):
        scheduler.submit(replace(plain(), **change))

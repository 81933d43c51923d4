"""Continuous batching over any engine: requests join and leave the batch between steps.

How a request is cut into steps never depends on the others in a way that changes its rounding:
prompt chunks have two tokens or more, and drafts come from the request's own text.
"""

import heapq
import itertools
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from rexha_backend.errors import Overloaded, Unavailable
from rexha_backend.llm.contract import MAX_WAITING, Generator, Ids, Request
from rexha_backend.llm.drafts import draft
from rexha_backend.llm.engine import Chunk, Engine
from rexha_backend.llm.slots import Slots


class Generation:
    """A request's progress."""

    def __init__(self, request: Request, vocab_size: int) -> None:
        self.request = request
        self.future: Future[Ids] = Future()
        self.text = request.input_ids.astype(np.int32)
        extra = request.extra_ids(vocab_size)
        self.keys = np.where(extra > 0, extra, self.text.astype(np.uint64))
        self.limit = len(self.text) + request.max_new_tokens
        self.slot = -1
        self.cached = 0
        self.over = False

    @property
    def reading(self) -> bool:
        return self.cached < len(self.keys)

    def next_chunk(self, engine: Engine) -> Chunk:
        if self.reading:
            rest = self.text[self.cached :]
            ids = rest if len(rest) <= engine.prompt_chunk + 1 else rest[: engine.prompt_chunk]
            outputs = int(len(ids) == len(rest))
            return Chunk(
                self.slot, self.cached, ids, outputs, self.request.prompt_table, self._biases()[:outputs]
            )
        guess = draft(self.text, engine.vocab_size) if engine.causal_prompts else self.text[:0]
        guess = guess[: self.limit - len(self.text) - 1]
        ids = np.concatenate([self.text[-1:], guess])
        return Chunk(self.slot, self.cached, ids, len(ids), biases=self._biases(guess.tolist()))

    def _biases(self, guess: Sequence[int] = ()) -> list[dict[int, float]]:
        """For the next token, and for the one after each guessed token."""
        unused = set(self.request.favoured_ids).difference(self.text[len(self.keys) :].tolist())
        return [
            dict.fromkeys(unused.difference(guess[:n]), self.request.favour) for n in range(len(guess) + 1)
        ]

    def advance(self, chunk: Chunk, predicted: Ids) -> None:
        """Keep predictions up to and including the first that contradicts the draft."""
        guessed = chunk.ids[len(chunk.ids) - len(predicted) + 1 :]
        right = int(np.logical_and.accumulate(guessed == predicted[:-1]).sum())
        self.cached += len(chunk.ids) - len(guessed) + right
        kept = list(itertools.takewhile(lambda id_: id_ != self.request.end_id, predicted[: right + 1]))
        self.text = np.concatenate([self.text, np.array(kept, np.int32)])
        if len(kept) < len(predicted[: right + 1]) or len(self.text) == self.limit:
            self.finish()

    def finish(self, error: BaseException | None = None) -> None:
        # The future stays pending until now, so that it can be cancelled in mid-generation.
        if not self.over and self.future.set_running_or_notify_cancel():
            if error:
                self.future.set_exception(error)
            else:
                self.future.set_result(self.text[len(self.keys) :])
        self.over = True


class Scheduler(Generator):
    """Each engine has a thread, a cache and a batch of its own. They take requests from one queue."""

    def __init__(self, engine: Engine, *others: Engine) -> None:
        self.vocab_size, self.hidden_size = engine.vocab_size, engine.hidden_size
        self._check = weakref.WeakMethod(engine.check)
        self._waiting: list[tuple[int, int, Generation]] = []  # a heap
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        self._closed = False
        # The threads hold the only references to the engines, so closing frees the model.
        self._threads = [
            threading.Thread(target=self._run, args=(lane,), name="generator", daemon=True)
            for lane in (engine, *others)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, request: Request) -> Future[Ids]:
        if check := self._check():
            check(request)
        generation = Generation(request, self.vocab_size)
        with self._changed:
            if self._closed:
                raise Unavailable("The generator is closed.")
            if len(self._waiting) >= MAX_WAITING:
                raise Overloaded(f"{MAX_WAITING} requests are already waiting for the generator.")
            heapq.heappush(self._waiting, (request.priority, next(self._arrivals), generation))
            self._changed.notify()
        return generation.future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            waiting, self._waiting = self._waiting, []
            self._changed.notify_all()
        for *_, generation in waiting:
            generation.finish(Unavailable("The generator was closed."))
        if threading.current_thread() not in self._threads:
            for thread in self._threads:
                thread.join()

    def _run(self, engine: Engine) -> None:
        slots = Slots(engine)
        running: list[Generation] = []
        while self._wait_for_work(running):
            self._drop_cancelled(running)
            running = _release(running, slots)
            try:
                if not any(generation.reading for generation in running) and (
                    generation := self._next_waiting(slots)
                ):
                    running.append(generation)
                    generation.slot, generation.cached = slots.take(generation.keys, generation.limit)
                if running:
                    _step(engine, slots, running)
            except Exception as error:
                for generation in running:
                    generation.finish(error)
                slots, running = Slots(engine), []
            running = _release(running, slots)
        for generation in running:
            generation.finish(Unavailable("The generator was closed."))

    def _wait_for_work(self, running: list[Generation]) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: running or self._waiting or self._closed)
            return not self._closed

    def _drop_cancelled(self, running: list[Generation]) -> None:
        with self._changed:
            gone = {generation for *_, generation in self._waiting if generation.future.cancelled()}
            if gone:
                self._waiting = sorted(entry for entry in self._waiting if entry[-1] not in gone)
        for generation in gone.union(generation for generation in running if generation.future.cancelled()):
            generation.finish()

    def _next_waiting(self, slots: Slots) -> Generation | None:
        """One a step, so that each can reuse the prefix of the one before."""
        with self._changed:
            if self._waiting and slots.has_room(self._waiting[0][-1].limit):
                return heapq.heappop(self._waiting)[-1]
        return None


def _step(engine: Engine, slots: Slots, running: list[Generation]) -> None:
    reader = running[-1] if running[-1].reading else None
    stepping = running
    if reader:
        stepping = [reader, *running[:-1]] if engine.mixes_steps else [reader]
    chunks = [generation.next_chunk(engine) for generation in stepping]
    predicted = engine.step(chunks[0], chunks[1:]) if reader else engine.step(None, chunks)
    ends = np.cumsum([chunk.outputs for chunk in chunks])
    for generation, chunk, own in zip(stepping, chunks, np.split(predicted, ends[:-1]), strict=True):
        generation.advance(chunk, own)
    if reader:
        slots.record(reader.slot, reader.keys[: reader.cached])


def _release(running: list[Generation], slots: Slots) -> list[Generation]:
    for generation in running:
        if generation.over:
            slots.release(generation.slot)
    return [generation for generation in running if not generation.over]

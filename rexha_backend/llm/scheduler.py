"""Continuous batching over any engine: requests join and leave the batch between steps.

A prompt's chunks have two tokens or more, because an engine may round a single one differently.
"""

import heapq
import itertools
import threading
import weakref
import zlib
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from rexha_backend.errors import Overloaded, Unavailable
from rexha_backend.llm.consensus import consensus
from rexha_backend.llm.contract import MAX_WAITING, Generator, Ids, Request
from rexha_backend.llm.drafts import BOLD, CAUTIOUS, draft
from rexha_backend.llm.engine import Chunk, Engine
from rexha_backend.llm.slots import Slots, common_length

SMALL_BATCH = 2
"""With no more requests than this, drafts are bold."""
WORTH_WAITING = 8
"""Tokens that a prompt could copy from one that is being read, for which it waits a step."""
NOISE = 0.7
"""Scale of the Gumbel noise that makes candidates differ. Only the logits of the prompt's tokens get it."""


class Generation:
    """The progress of one of a request's candidates."""

    def __init__(self, request: Request, vocab_size: int, candidate: int = 0) -> None:
        self.request = request
        self.candidate = candidate
        self.future: Future[Ids] = Future()
        self.text = request.input_ids.astype(np.int32)
        extra = request.extra_ids(vocab_size)
        self.keys = np.where(extra > 0, extra, self.text.astype(np.uint64))
        self.perturbed = np.unique(self.text[self.text < vocab_size]).tolist() if candidate else []
        self.limit = len(self.text) + request.max_new_tokens
        self.slot = -1
        self.cached = 0
        self.over = False

    @property
    def reading(self) -> bool:
        return self.cached < len(self.keys)

    def next_chunk(self, engine: Engine, draft_lengths: tuple[int, ...]) -> Chunk:
        if self.reading:
            rest = self.text[self.cached :]
            ids = rest if len(rest) <= engine.prompt_chunk + 1 else rest[: engine.prompt_chunk]
            outputs = int(len(ids) == len(rest))
            return Chunk(
                self.slot, self.cached, ids, outputs, self.request.prompt_table, self._biases()[:outputs]
            )
        guess = draft(self.text, engine.vocab_size, draft_lengths) if engine.causal_prompts else []
        guess = guess[: self.limit - len(self.text) - 1]
        ids = np.array([self.text[-1], *guess], np.int32)
        return Chunk(self.slot, self.cached, ids, len(ids), biases=self._biases(guess))

    def _biases(self, guess: Sequence[int] = ()) -> list[dict[int, float]]:
        """For the next token, and for the one after each guessed token."""
        output = self.text[len(self.keys) :].tolist()
        return [self._bias_after([*output, *guess[:n]]) for n in range(len(guess) + 1)]

    def _bias_after(self, output: list[int]) -> dict[int, float]:
        request = self.request
        bias = dict.fromkeys(set(request.favoured_ids).difference(output), request.favour)
        if request.repeat_penalty:
            bias |= dict.fromkeys(output, -request.repeat_penalty)
        if self.perturbed:
            # Seeded by the prompt and the position, so that neither drafts nor the batch change a text.
            seed = zlib.crc32(self.text[: len(self.keys)].tobytes()), self.candidate, len(output)
            draws = np.random.default_rng(seed).gumbel(size=len(self.perturbed))
            for id_, noise in zip(self.perturbed, (NOISE * (draws - np.euler_gamma)).tolist(), strict=True):
                bias[id_] = bias.get(id_, 0.0) + noise
        return bias

    def advance(self, chunk: Chunk, predicted: list[int]) -> None:
        """Keep predictions up to and including the first that contradicts the draft."""
        guessed = chunk.ids[len(chunk.ids) - len(predicted) + 1 :].tolist()
        right = next((n for n, id_ in enumerate(guessed) if id_ != predicted[n]), len(guessed))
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
        generations = [Generation(request, self.vocab_size, n) for n in range(request.candidates)]
        with self._changed:
            if self._closed:
                raise Unavailable("The generator is closed.")
            if self._is_full():
                raise Overloaded(f"{MAX_WAITING} requests are already waiting for the generator.")
            for generation in generations:
                heapq.heappush(self._waiting, (request.priority, next(self._arrivals), generation))
            self._changed.notify(len(generations))
        futures = [generation.future for generation in generations]
        favoured = request.favoured_ids if request.favour > 0 else ()
        return consensus(futures, favoured) if len(futures) > 1 else futures[0]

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

    def _is_full(self) -> bool:
        """A request counts once, however many candidates it has."""
        firsts = (not generation.candidate for *_, generation in self._waiting)
        return len(self._waiting) >= MAX_WAITING and sum(firsts) >= MAX_WAITING

    def _run(self, engine: Engine) -> None:
        slots = Slots(engine)
        running: list[Generation] = []
        while self._wait_for_work(running):
            self._drop_cancelled(running)
            running = _release(running, slots)
            try:
                while generation := self._next_waiting(engine, slots, running):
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

    def _next_waiting(self, engine: Engine, slots: Slots, running: list[Generation]) -> Generation | None:
        readers = [generation for generation in running if generation.reading]
        if sum(len(reader.keys) - reader.cached for reader in readers) >= engine.prompt_quota:
            return None
        with self._changed:
            if not self._waiting or not slots.has_room((first := self._waiting[0][-1]).limit):
                return None
            if any(common_length(each.keys, first.keys) >= each.cached + WORTH_WAITING for each in readers):
                return None
            return heapq.heappop(self._waiting)[-1]


def _step(engine: Engine, slots: Slots, running: list[Generation]) -> None:
    readers = [generation for generation in running if generation.reading]
    writers = [each for each in running if not each.reading] if engine.mixes_steps or not readers else []
    draft_lengths = BOLD if len(running) <= SMALL_BATCH else CAUTIOUS
    chunks = [generation.next_chunk(engine, draft_lengths) for generation in readers + writers]
    predicted = iter(engine.step(chunks[: len(readers)], chunks[len(readers) :]).tolist())
    for generation, chunk in zip(readers + writers, chunks, strict=True):
        generation.advance(chunk, list(itertools.islice(predicted, chunk.outputs)))
    for reader in readers:
        slots.record(reader.slot, reader.keys[: reader.cached])


def _release(running: list[Generation], slots: Slots) -> list[Generation]:
    for generation in running:
        if generation.over:
            slots.release(generation.slot)
    return [generation for generation in running if not generation.over]

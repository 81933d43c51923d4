"""Generating equal requests once. Shoppers of one item often share a plan, and decoding is greedy."""

import hashlib
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

import numpy as np
from cachetools import LRUCache

from rexha_backend.errors import Unavailable
from rexha_backend.llm.contract import Generator, Ids, Request

REMEMBERED = 8192


@dataclass
class _Shared:
    future: Future[Ids]
    num_callers: int = 0

    @property
    def failed(self) -> bool:
        return self.future.done() and (self.future.cancelled() or self.future.exception() is not None)


class OncePerRequest(Generator):
    """Each caller has a future of its own, and a generation stops when all of its callers have cancelled."""

    def __init__(self, generator: Generator) -> None:
        self.vocab_size, self.hidden_size = generator.vocab_size, generator.hidden_size
        self._generator = generator
        self._shared: LRUCache[bytes, _Shared] = LRUCache(REMEMBERED)
        self._lock = threading.RLock()

    def submit(self, request: Request) -> Future[Ids]:
        if request.max_new_tokens == 1:  # a health probe, which must reach the engine
            return self._generator.submit(request)
        key = _key(request)
        with self._lock:
            if (shared := self._shared.get(key)) is None or shared.failed:
                shared = self._shared[key] = _Shared(self._generator.submit(request))
            shared.num_callers += 1
        own: Future[Ids] = Future()
        own.add_done_callback(partial(self._leave, shared))
        shared.future.add_done_callback(partial(_pass_on, own))
        return own

    def close(self) -> None:
        self._generator.close()
        with self._lock:
            self._shared.clear()

    def _leave(self, shared: _Shared, _own: Future[Ids]) -> None:
        with self._lock:
            shared.num_callers -= 1
            if not shared.num_callers:
                shared.future.cancel()


def _pass_on(own: Future[Ids], shared: Future[Ids]) -> None:
    if own.set_running_or_notify_cancel():
        if (
            error := Unavailable("The generation was cancelled.")
            if shared.cancelled()
            else shared.exception()
        ):
            own.set_exception(error)
        else:
            own.set_result(shared.result().copy())


def _key(request: Request) -> bytes:
    """Of every field, so an urgent request never waits for its twin of a lower priority."""
    key = hashlib.blake2b(digest_size=16)
    for value in vars(request).values():
        if isinstance(value, np.ndarray):
            key.update(repr((value.dtype.str, value.shape)).encode() + value.tobytes())
        else:
            key.update(f"{value!r},".encode())
    return key.digest()

"""Which prompt each slot of the key/value cache holds, so that a later prompt can start from it."""

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.engine import Engine

Keys = NDArray[np.uint64]
NOTHING: Keys = np.empty(0, np.uint64)
CAPACITY_STEP = 128


class Slots:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._capacity = 0
        self._prompts: list[Keys] = []
        self._free: list[int] = []  # least recently used first

    def has_room(self, length: int) -> bool:
        return self._is_idle() or (bool(self._free) and length <= self._capacity)

    def take(self, prompt: Keys, length: int) -> tuple[int, int]:
        """A slot for `length` positions, and how many of the prompt's it already holds."""
        if self._is_idle():
            self._fit(length)
        # Two tokens are left to compute: an engine may round a single one differently.
        shared = [common_length(held, prompt[:-2]) for held in self._prompts]
        source = max(range(len(shared)), key=lambda slot: (shared[slot], slot in self._free))
        # Work in place only if little would be lost; what the source holds may be wanted again.
        in_place = source in self._free and 2 * shared[source] > len(self._prompts[source])
        target = source if in_place else self._free[0]
        if shared[target] < shared[source]:
            self._engine.copy(source, target, shared[target], shared[source])
        self._free.remove(target)
        self.record(target, prompt[: shared[source]])
        return target, shared[source]

    def record(self, slot: int, prompt: Keys) -> None:
        # An engine may round a shorter prompt differently from the start of a longer one.
        self._prompts[slot] = prompt if len(prompt) > 2 and self._engine.causal_prompts else NOTHING

    def release(self, slot: int) -> None:
        self._free.append(slot)

    def _is_idle(self) -> bool:
        return len(self._free) == len(self._prompts)

    def _fit(self, length: int) -> None:
        """Trade slots for capacity when a long request needs it, and back afterwards."""
        capacity = -(-length // CAPACITY_STEP) * CAPACITY_STEP
        count = min(max(self._engine.cache_tokens // capacity, 1), self._engine.max_slots)
        if capacity > self._capacity or count > 2 * len(self._prompts):
            self._capacity, self._prompts, self._free = 0, [], []
            self._engine.allocate(count, capacity)
            self._capacity, self._prompts, self._free = capacity, [NOTHING] * count, list(range(count))


def common_length(left: Keys, right: Keys) -> int:
    length = min(len(left), len(right))
    differs = left[:length] != right[:length]
    return int(differs.argmax()) if differs.any() else length

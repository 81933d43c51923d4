"""What every engine offers: greedy decoding of token ids, with soft tokens as ids past the vocabulary."""

import hashlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rexha_backend.errors import InvalidInput

Ids = NDArray[np.int32]
MAX_WAITING = 1024
"""Requests that a generator queues before `submit` raises Overloaded."""
MAX_FAVOUR = 100
MAX_CANDIDATES = 64
MAX_SOFT = 10_000
"""Far above any embedding, and low enough that no engine overflows into a shared cache."""


@dataclass(frozen=True, eq=False)
class Request:
    input_ids: Ids
    """[L]. An id of `vocab_size + k` selects row k of `prompt_table`."""
    max_new_tokens: int
    end_id: int | None = None
    """The token that ends the text. Without it, exactly `max_new_tokens` come back."""
    prompt_table: NDArray[np.float32] | None = None
    """[K, hidden_size]"""
    priority: int = 0
    """Lower goes first."""
    favoured_ids: tuple[int, ...] = ()
    favour: float = 0.0
    """Added to the logit of each of `favoured_ids`, until the output has it."""
    repeat_penalty: float = 0.0
    """Taken from the logit of each token that the output already has."""
    candidates: int = 1
    """Texts to write, of which the one most like the others comes back. All but the first are perturbed."""

    def check(self, vocab_size: int, hidden_size: int, context_length: int) -> None:
        ids, table = self.input_ids, self.prompt_table
        if ids.ndim != 1 or ids.size == 0 or ids.dtype.kind not in "iu":
            raise InvalidInput("input_ids must be a non-empty list of integers.")
        if self.max_new_tokens < 1:
            raise InvalidInput("max_new_tokens must be at least 1.")
        if len(ids) + self.max_new_tokens > context_length:
            raise InvalidInput(
                f"{len(ids)} prompt tokens and {self.max_new_tokens} new tokens "
                f"do not fit the context of {context_length}."
            )
        if table is not None and (table.shape[1:] != (hidden_size,) or not (abs(table) <= MAX_SOFT).all()):
            raise InvalidInput(f"prompt_table must hold rows of {hidden_size} numbers within ±{MAX_SOFT}.")
        limit = vocab_size + (0 if table is None else len(table))
        if ids.min() < 0 or ids.max() >= limit:
            raise InvalidInput(f"input_ids must lie between 0 and {limit - 1}.")
        if not (all(0 <= id_ < vocab_size for id_ in self.favoured_ids) and abs(self.favour) <= MAX_FAVOUR):
            raise InvalidInput(
                f"favoured_ids must be words of the vocabulary, and favour within ±{MAX_FAVOUR}."
            )
        if not (abs(self.repeat_penalty) <= MAX_FAVOUR and 1 <= self.candidates <= MAX_CANDIDATES):
            raise InvalidInput(
                f"repeat_penalty must be within ±{MAX_FAVOUR}, and candidates from 1 to {MAX_CANDIDATES}."
            )

    def extra_ids(self, vocab_size: int) -> NDArray[np.uint64]:
        """[L]: 0 for text, and for a soft token a hash of its row, which is at least 2**63.

        A cached prefix may be reused only where these match too: soft ids alone are equal for all users.
        """
        extra = np.zeros(len(self.input_ids), np.uint64)
        if self.prompt_table is not None:
            for position in np.flatnonzero(self.input_ids >= vocab_size):
                row = self.prompt_table[self.input_ids[position] - vocab_size]
                digest = hashlib.blake2b(row.tobytes(), digest_size=8).digest()
                extra[position] = int.from_bytes(digest) | 1 << 63
        return extra


class Generator(ABC):
    vocab_size: int
    hidden_size: int

    @abstractmethod
    def submit(self, request: Request) -> Future[Ids]:
        """The new tokens, without the end token. The future can be cancelled until it is done.

        Raises InvalidInput or Overloaded at once.
        """

    @abstractmethod
    def close(self) -> None:
        """Fail what is unfinished, and free the model."""

    def generate(self, requests: Iterable[Request]) -> list[Ids]:
        """Any number of requests, answered in order."""
        outputs: list[Ids] = []
        pending: deque[Future[Ids]] = deque()
        try:
            for request in requests:
                pending.append(self.submit(request))
                if len(pending) >= MAX_WAITING // 4:
                    outputs.append(pending.popleft().result())
            return outputs + [future.result() for future in pending]
        finally:
            for future in pending:
                future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

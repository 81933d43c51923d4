"""The tensor work that the scheduler asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rexha_backend.llm.contract import Ids, Request

RIVAL_MARGIN = 0.5
"""Tokens whose 8-bit logit is this close to the best are scored again in floating point."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Tokens to append to a slot of the key/value cache, after its first `start` positions."""

    slot: int
    start: int
    ids: Ids
    outputs: int
    """How many of the last tokens need their successor predicted."""
    table: NDArray[np.float32] | None = None
    biases: Sequence[Mapping[int, float]] = ()
    """For each output, what to add to the logits of some tokens."""


class Engine(ABC):
    vocab_size: int
    hidden_size: int
    context_length: int
    max_slots: int
    cache_tokens: int
    """Positions that the key/value cache may hold, over all its slots."""
    mixes_steps: bool
    """Whether a prompt is best read in the same step as other requests' new tokens."""
    prompt_chunk = 512
    """The most tokens of a prompt to read in one step."""
    prompt_quota = 1
    """A waiting prompt joins a step that has fewer tokens of prompts than this. So with 1, a step has one."""
    causal_prompts = True
    """Whether the prompt is read as the start of the text. If not, it is neither shared nor drafted from."""

    def check(self, request: Request) -> None:
        request.check(self.vocab_size, self.hidden_size, self.context_length)

    @abstractmethod
    def allocate(self, slots: int, capacity: int) -> None:
        """Replace the cache by an empty one."""

    def copy(self, source: int, target: int, start: int, stop: int) -> None:
        """Copy cached positions between slots. Only engines with `causal_prompts` are asked to."""
        raise NotImplementedError

    @abstractmethod
    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        """The likeliest successors that the chunks ask for, concatenated, the prompts' first."""


class Layout:
    """Chunks packed end to end as T tokens for the matrix products, and as [B, S] for attention.

    B spans every slot from the lowest to the highest in use, so that the cache is sliced, never copied.
    """

    def __init__(self, chunks: Sequence[Chunk], min_width: int = 2) -> None:
        """ONNX Runtime rounds differently when S is 1, so an engine must have that always or never."""
        slots = np.array([chunk.slot for chunk in chunks])
        counts = np.array([len(chunk.ids) for chunk in chunks])
        starts = np.array([chunk.start for chunk in chunks])
        ends = counts.cumsum()
        offsets = np.arange(ends[-1]) - np.repeat(ends - counts, counts)
        width = max(counts.max(), min_width)

        self.span = slice(int(slots.min()), int(slots.max()) + 1)
        self.slots = np.repeat(slots, counts)  # [T]
        self.positions = np.repeat(starts, counts) + offsets  # [T]
        self.outputs = np.flatnonzero(offsets >= np.repeat(counts - [c.outputs for c in chunks], counts))
        self.pad = np.zeros((self.span.stop - self.span.start, width), np.int64)  # [B, S] into T
        self.unpad = (self.slots - self.span.start) * width + offsets  # [T] into B * S
        self.pad.flat[self.unpad] = np.arange(ends[-1])
        self.counts = np.zeros(len(self.pad), np.int32)  # [B], 0 for an idle slot
        self.counts[slots - self.span.start] = counts
        self.lengths = np.ones(len(self.pad), np.int32)  # [B], after this step
        self.lengths[slots - self.span.start] = starts + counts

"""The CPU engine: the kernels, on the arrays that numba_export writes."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export, model_folder
from rexha_backend.llm.arrays import CACHE_LINE, LAYOUT, aligned_zeros, mapped_array, mapped_matrices
from rexha_backend.llm.calibration import rms_norm
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.contract import Ids
from rexha_backend.llm.crew import Crew
from rexha_backend.llm.engine import RIVAL_MARGIN, Chunk, Engine
from rexha_backend.llm.kernels.attention import KEY_STRIP, Cache, Places
from rexha_backend.llm.kernels.decoder import MATRICES, Model, Scratch, Step, compiled
from rexha_backend.llm.kernels.linear import Rounded
from rexha_backend.llm.kernels.processor import HALF, HALF_VIEW
from rexha_backend.llm.kernels.tiles import COLUMNS, ROWS
from rexha_backend.llm.kernels.vectors import LANES
from rexha_backend.llm.kernels.vocabulary import Biases, Words
from rexha_backend.settings import RuntimeSettings

RECIPE = f"llama-strips-2 {LAYOUT}"
GIB = 1 << 30
TEXTS_A_STEP = 12  # of a sentence each


class NumbaEngine(Engine):
    max_slots = 32
    mixes_steps = True
    prompt_chunk = 128  # the activations of more would not stay in a core's own cache
    prompt_quota = 80  # a step of fewer tokens waits for the weights to arrive

    def __init__(self, model: str | Path, settings: RuntimeSettings) -> None:
        source = model_folder(model)
        self._shape = shape = Architecture.read(source)
        if shape.head_size % LANES:
            raise InvalidInput(
                f"The numba engine needs a head size divisible by {LANES}. Set engine to transformers."
            )
        self.vocab_size, self.hidden_size = shape.vocab_size, shape.hidden_size
        self.context_length = shape.context_length

        def write(target: Path) -> None:
            from rexha_backend.llm.numba_export import export

            export(source, target)

        folder = cached_export(settings, source, RECIPE, write)
        mapped = partial(mapped_array, folder)
        matrices = {name: mapped_matrices(folder, name) for name in MATRICES}
        head = mapped("embeddings" if shape.tied else "head")
        words = Words(mapped("embeddings"), head, mapped("norm"), RIVAL_MARGIN)
        norm = shape.hidden_size, float(shape.epsilon)
        self._model = Model(**matrices, words=words, rotary=mapped("rotary"), norm=norm)
        with np.load(folder / "first.npz") as first:
            self._first = dict(first)
        self._widest = max(each.gains.shape[1] for each in matrices.values())
        self._weight_bytes = sum(each.weights.nbytes for each in matrices.values())
        position_bytes = np.dtype(HALF).itemsize * shape.cache_values
        self.cache_tokens = max(GIB // 2, self._weight_bytes) // position_bytes
        self._crew = Crew(settings.threads)
        # Compile now, and page in the weights, so that no request waits for either.
        self.allocate(1, COLUMNS)
        self.step([Chunk(0, 0, np.zeros(1, np.int32), 1, biases=[{}])], [])

    def lanes(self) -> list["NumbaEngine"]:
        """This engine, and others that share its weights if there are cores for them and it is small."""
        count = self._crew.num_lanes if self._weight_bytes < GIB else 1
        return [self, *(copy.copy(self) for _ in range(count - 1))]

    def allocate(self, slots: int, capacity: int) -> None:
        shape = self._shape
        heads = (slots, shape.layers, shape.kv_heads)
        self._cache = Cache(
            aligned_zeros((*heads, capacity // KEY_STRIP, shape.head_size, KEY_STRIP), HALF),
            aligned_zeros((*heads, -(-shape.head_size // COLUMNS), capacity, COLUMNS), HALF),
        )
        widest = max(capacity, self._widest) + LANES
        self._scratches = [
            Scratch(
                aligned_zeros((ROWS, widest)),
                aligned_zeros((ROWS, COLUMNS + LANES)),
                aligned_zeros((LANES,), HALF),
            )
            for _ in range(self._crew.team_size)
        ]
        self._rooms: dict[str, np.ndarray] = {}

    def copy(self, source: int, target: int, start: int, stop: int) -> None:
        # Keys go in whole strips: the slots agree before `start`, and nothing reads past `stop`.
        keys, values = self._cache
        strips = slice(start // KEY_STRIP, -(-stop // KEY_STRIP))
        keys[target, :, :, strips] = keys[source, :, :, strips]
        values[target, ..., start:stop, :] = values[source, ..., start:stop, :]

    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        return self._run([*map(self._skip_first, prompts), *decodes]).best

    def last_states(self, texts: Sequence[Ids]) -> np.ndarray:
        """[len(texts), H], for an engine that no scheduler drives. Each row has a mean square of 1."""
        self.allocate(TEXTS_A_STEP, COLUMNS * math.ceil(max(map(len, texts)) / COLUMNS))
        states = np.empty((len(texts), self.hidden_size), np.float32)
        for start in range(0, len(texts), TEXTS_A_STEP):
            own = texts[start : start + TEXTS_A_STEP]
            step = self._run(
                [self._skip_first(Chunk(at, 0, ids, 1, biases=[{}])) for at, ids in enumerate(own)]
            )
            states[start : start + len(own)] = step.stream[: len(own), : self.hidden_size]
        return rms_norm(states, self._shape)

    def _run(self, chunks: Sequence[Chunk]) -> Step:
        step = self._lay_out(chunks)
        self._crew.run(compiled(), self._scratches, self._model, self._cache, step)
        return step

    def _skip_first(self, prompt: Chunk) -> Chunk:
        """Every head attends to the first token, whose huge activations 8 bits cannot hold.

        Chat prompts all start with the same one, so the export computed it in float32.
        """
        if prompt.start or prompt.ids[0] != self._first["id"] or len(prompt.ids) <= 2:
            return prompt
        keys, values = (array[prompt.slot].view(HALF_VIEW) for array in self._cache)
        keys[:, :, 0, :, 0] = self._first["keys"]
        for strip in range(values.shape[2]):
            part = self._first["values"][..., strip * COLUMNS : (strip + 1) * COLUMNS]
            values[:, :, strip, 0, : part.shape[-1]] = part
        return replace(prompt, start=1, ids=prompt.ids[1:])

    def _lay_out(self, chunks: Sequence[Chunk]) -> Step:
        """The tokens that predict one come first, so that the last layer can leave out the others."""
        shape, model = self._shape, self._model
        group = shape.heads // shape.kv_heads
        cuts = [(chunk, len(chunk.ids) - chunk.outputs) for chunk in chunks]
        runs = [(chunk, cut, len(chunk.ids)) for chunk, cut in cuts] + [
            (chunk, 0, cut) for chunk, cut in cuts
        ]
        stream = self._room("stream", (sum(len(chunk.ids) for chunk in chunks), model.qkv.gains.shape[1]))
        ids, slots, positions, tiles = (list[int]() for _ in range(4))
        for chunk, first, last in runs:
            if chunk.table is not None:
                rows = chunk.ids[first:last] - self.vocab_size
                soft = np.flatnonzero(rows >= 0)
                stream[len(ids) + soft, : self.hidden_size] = chunk.table[rows[soft]]
            tiles += range(len(ids) * group, (len(ids) + last - first) * group, ROWS)
            ids += chunk.ids[first:last].tolist()
            slots += [chunk.slot] * (last - first)
            positions += range(chunk.start + first, chunk.start + last)
        biases = [bias for chunk in chunks for bias in chunk.biases]
        count, outputs = len(ids), len(biases)
        places = Places(np.array(slots), np.array(positions), np.array([*tiles, count * group]))
        return Step(
            np.array(ids),
            places,
            int(places.tiles.searchsorted(outputs * group)),
            stream,
            self._room("qkv", (count, model.qkv.columns.shape[2])),
            self._room("queries", (shape.kv_heads, count * group, shape.head_size)),
            self._room("attended", (count, model.attended.gains.shape[1])),
            self._room("inner", (count, model.down.gains.shape[1])),
            Rounded(
                self._room("levels", (count, self._widest + CACHE_LINE), np.uint8),
                self._room("steps", (count,)),
            ),
            self._room("logits", (outputs, model.head.columns.shape[2])),
            Biases(
                np.cumsum([0, *map(len, biases)]),
                np.array([id_ for bias in biases for id_ in bias], np.int64),
                np.array([amount for bias in biases for amount in bias.values()], np.float32),
            ),
            np.empty(outputs, np.int32),
        )

    def _room(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
        """An array that is kept between steps, because fresh memory costs a fault for each page."""
        size = math.prod(shape)
        if name not in self._rooms or len(self._rooms[name]) < size:
            self._rooms[name] = aligned_zeros((2 * size + 1,), dtype)
        return self._rooms[name][:size].reshape(shape)

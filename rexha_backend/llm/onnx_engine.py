"""The CPU engine: ONNX Runtime on the graph that onnx_export writes."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export, model_folder
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.contract import Ids
from rexha_backend.llm.engine import Chunk, Engine, Layout, best_tokens
from rexha_backend.llm.sessions import Sessions
from rexha_backend.settings import RuntimeSettings

RECIPE = "llama-w8a8-3"
GIB = 1 << 30


class OnnxEngine(Engine):
    max_slots = 16
    # Attention would pad every other request to the prompt's length.
    mixes_steps = False

    def __init__(self, model: str | Path, settings: RuntimeSettings) -> None:
        source = model_folder(model)
        self._model = Architecture.read(source)
        if self._model.head_size % 16:
            raise InvalidInput(
                "The ONNX engine needs a head size divisible by 16. Set engine to transformers."
            )
        self.vocab_size, self.hidden_size = self._model.vocab_size, self._model.hidden_size
        self.context_length = self._model.context_length

        def write(target: Path) -> None:
            from rexha_backend.llm.onnx_export import export

            export(source, target)

        folder = cached_export(settings, source, RECIPE, write)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._head = self._embeddings if self._model.tied else np.load(folder / "head.npy", mmap_mode="r")
        with np.load(folder / "first.npz") as first:
            self._first_id, self._first_cache = first["id"], first["cache"]
        self._sessions = Sessions(folder / "model.onnx", settings)
        self._weight_bytes = (folder / "model.bin").stat().st_size
        self.cache_tokens = max(GIB // 2, self._weight_bytes) // (4 * self._model.cache_values)

    def lanes(self) -> list["OnnxEngine"]:
        """This engine, and a second one if there are cores for it and the model is small."""
        return [self, copy.copy(self)] if self._sessions.threads > 1 and self._weight_bytes < GIB else [self]

    def allocate(self, slots: int, capacity: int) -> None:
        model = self._model
        self._cache = np.zeros(
            (model.layers, 2, slots, model.kv_heads, capacity, model.head_size), np.float32
        )

    def copy(self, source: int, target: int, start: int, stop: int) -> None:
        # Layer by layer, because numpy buffers a copy whose two ends interleave in memory.
        for cache in self._cache.reshape(-1, *self._cache.shape[2:]):
            cache[target, :, start:stop] = cache[source, :, start:stop]

    def step(self, prompt: Chunk | None, decodes: Sequence[Chunk]) -> Ids:
        if prompt and prompt.start == 0 and prompt.ids[0] == self._first_id and len(prompt.ids) > 2:
            # Every head attends to the first token, whose huge activations 8 bits cannot hold.
            # Chat prompts all start with the same one, so the export computed it in float32.
            self._cache[:, :, prompt.slot, :, 0] = self._first_cache
            prompt = replace(prompt, start=1, ids=prompt.ids[1:])
        chunks = [prompt, *decodes] if prompt else decodes
        layout = Layout(chunks)
        inputs = {
            "embeddings": np.concatenate([self._embed(chunk) for chunk in chunks]),
            "pad": layout.pad,
            "unpad": layout.unpad,
            "outputs": layout.outputs if len(layout.outputs) else np.zeros(1, np.int64),
            "counts": layout.counts,
            "last_positions": layout.lengths - 1,
            "longest": np.array(max(layout.lengths.max(), layout.pad.shape[1]), np.int32),
        }
        caches = {
            f"{name}{number}": cache
            for number, layer in enumerate(self._cache[:, :, layout.span])
            for name, cache in zip(("keys", "values"), layer, strict=True)
        }
        logits, hidden = self._sessions.run(inputs, ["logits", "hidden"], caches)
        return best_tokens(logits, hidden, self._head, [bias for chunk in chunks for bias in chunk.biases])

    def _embed(self, chunk: Chunk) -> NDArray[np.float32]:
        rows = self._embeddings[np.minimum(chunk.ids, self.vocab_size - 1)].astype(np.float32)
        if chunk.table is not None:
            for position in np.flatnonzero(chunk.ids >= self.vocab_size):
                rows[position] = chunk.table[chunk.ids[position] - self.vocab_size]
        return rows

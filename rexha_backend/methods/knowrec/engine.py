"""KnowRec on ONNX Runtime, as an engine for the language model's scheduler.

A request's prompt is the encoder's input. Its first output id is the rating, and the text follows.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.engine import RIVAL_MARGIN, Chunk, Engine, Layout
from rexha_backend.llm.scheduler import Scheduler
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.methods.knowrec.inputs import MAX_TEXT_TOKENS, MAX_TOKENS, Marker, mean_over
from rexha_backend.methods.knowrec.sessions import Sessions
from rexha_backend.methods.knowrec.steering import Steering
from rexha_backend.settings import RuntimeSettings

RECIPE = "knowrec-w8a8-1"
CACHES = ("keys", "values", "memory_keys", "memory_values")


def open_knowrec(folder: Path, settings: RuntimeSettings) -> Generator:
    engine = KnowRecEngine(folder, settings)
    return Scheduler(engine, copy.copy(engine)) if engine.threads > 1 else Scheduler(engine)


class KnowRecEngine(Engine):
    max_slots = 16
    mixes_steps = False
    causal_prompts = False
    context_length = MAX_TOKENS + MAX_TEXT_TOKENS
    cache_tokens = max_slots * context_length

    def __init__(self, source: Path, settings: RuntimeSettings) -> None:
        def write(target: Path) -> None:
            from rexha_backend.methods.knowrec.export import export

            export(source, target)

        folder = cached_export(settings, source, RECIPE, write)
        self._config = json.loads((source / "config.json").read_bytes())
        self._inputs, card = load_model(source)
        self._ordinary = self._inputs.tokens_of(card.vocabulary)
        self.vocab_size, self.hidden_size = self._inputs.vocab_size + len(Marker), self._config["d_model"]
        self._word_scale = self.hidden_size**0.5 if self._config.get("scale_embedding") else 1.0
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        with np.load(folder / "tables.npz") as tables:
            self._tables = dict(tables)
        self._encoder = Sessions(folder / "encoder.onnx", settings)
        self._decoder = Sessions(folder / "decoder.onnx", settings)
        self.threads = self._decoder.threads

    def check(self, request: Request) -> None:
        super().check(request)
        ids = request.input_ids
        if len(ids) > MAX_TOKENS or self._inputs.vocab_size + Marker.ITEM not in ids[:-1]:
            raise InvalidInput(f"KnowRec's input_ids must mark an item, and number at most {MAX_TOKENS}.")

    def allocate(self, slots: int, capacity: int) -> None:
        layers, heads = self._config["decoder_layers"], self._config["decoder_attention_heads"]
        shape = layers, len(CACHES), slots, heads, capacity, self.hidden_size // heads
        self._cache = np.zeros(shape, np.float32)
        self._prompt_lengths = np.ones(slots, np.int32)
        self._steering: dict[int, Steering] = {}

    def step(self, prompts: Sequence[Chunk], decodes: Sequence[Chunk]) -> Ids:
        return self._encode(*prompts) if prompts else self._decode(decodes)

    def _encode(self, prompt: Chunk) -> Ids:
        graph, tables, length = self._inputs.graph(prompt.ids), self._tables, len(prompt.ids)
        inputs = {
            "embedded": self._embed(graph.tokens) + tables["encoder_positions"][:length],
            "pool": mean_over(graph.members),
            "gather": np.ascontiguousarray(graph.members.T),
            "graph_mask": np.where(graph.connected, 0, -1e9).astype(np.float32)[None, None],
        }
        states, memory = self._encoder.run(inputs, ["states", "memory"])
        layers, _, _, heads, _, size = self._cache.shape
        by_head = memory.reshape(length, layers, 2, heads, size).transpose(1, 2, 3, 0, 4)
        self._cache[:, 2:, prompt.slot, :, :length] = by_head
        self._prompt_lengths[prompt.slot] = length
        self._steering[prompt.slot] = self._inputs.steering(prompt.ids, self._ordinary)
        user, item = (
            np.einsum("oi,i->o", tables[f"{name}_weight"], np.einsum("l,li->i", side, states))
            + tables[f"{name}_bias"]
            for name, side in zip(("user", "item"), mean_over(graph.sides), strict=True)
        )
        return np.array([self._inputs.rating_id(float(user @ item))], np.int32)

    def _decode(self, decodes: Sequence[Chunk]) -> Ids:
        chunks = [replace(chunk, start=chunk.start - self._prompt_lengths[chunk.slot]) for chunk in decodes]
        layout = Layout(chunks, min_width=1)
        ids = np.concatenate([chunk.ids for chunk in chunks])
        ids[layout.positions == 0] = self._config["decoder_start_token_id"]  # in place of the rating
        remembered = np.where(layout.counts, self._prompt_lengths[layout.span], 1)
        inputs = {
            "embedded": self._embed(ids) + self._tables["decoder_positions"][layout.positions],
            "pad": layout.pad,
            "unpad": layout.unpad,
            "counts": layout.counts,
            "last_positions": layout.lengths - 1,
            "longest": np.array(layout.lengths.max(), np.int32),
            "memory_last": remembered - 1,
            "memory_longest": np.array(remembered.max(), np.int32),
        }
        caches = {
            f"{name}{number}": cache
            for number, layer in enumerate(self._cache[:, :, layout.span])
            for name, cache in zip(CACHES, layer, strict=True)
        }
        logits, hidden = self._decoder.run(inputs, ["logits", "hidden"], caches)
        steering = [self._steering[chunk.slot] for chunk in chunks]
        best = _best_tokens(logits, hidden, self._words, [each.biases() for each in steering])
        for each, token in zip(steering, best.tolist(), strict=True):
            each.advance(token)
        return best

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        return self._words[ids].astype(np.float32) * np.float32(self._word_scale)


def _best_tokens(
    logits: NDArray[np.float32],
    hidden: NDArray[np.float32],
    head: np.ndarray,
    biases: Sequence[Mapping[int, float]],
) -> Ids:
    """A token for each of `biases`. The 8-bit `logits` approximate `hidden @ head.T`, up to a shift."""
    best = []
    for scores, state, bias in zip(logits, hidden, biases, strict=False):
        scores[np.array(list(bias), np.intp)] += np.array(list(bias.values()), np.float32)
        rivals = np.flatnonzero(scores >= scores.max() - RIVAL_MARGIN)
        if len(rivals) > 1:
            exact = np.einsum("rh,h->r", head[rivals], state) + [bias.get(id_, 0) for id_ in rivals.tolist()]
            rivals = rivals[[exact.argmax()]]
        best.append(rivals[0])
    return np.array(best, np.int32)

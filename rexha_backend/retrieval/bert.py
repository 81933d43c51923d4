"""Runs a BERT-like model: the path that the encoder, the reader and the checks share."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example
from tokenizers import Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export
from rexha_backend.retrieval.checkpoint import Checkpoint
from rexha_backend.retrieval.layers import Layers
from rexha_backend.retrieval.onnx_layers import OnnxLayers
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.database import batched

RECIPE = "bert-5"
CHARACTERS_PER_TOKEN = 16  # text past this many would be truncated anyway, so it is not tokenised

Finished = TypeVar("Finished")


@cache
def has_cuda() -> bool:
    """A build for CUDA lists that provider even without a GPU, so only opening a session tells."""
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()
    trial = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=["CUDAExecutionProvider"])
    return "CUDAExecutionProvider" in trial.get_providers()


def _best_layers() -> type[Layers]:
    if has_cuda():
        return OnnxLayers
    from rexha_backend.retrieval.numba_layers import NumbaLayers  # Numba is slow to import

    return NumbaLayers


class Bert:
    """Turns texts into one vector each: the first token's, or the mean of all. Safe to share by threads."""

    def __init__(
        self,
        source: Path,
        settings: RuntimeSettings,
        longest: int,
        first_token: bool,
        head: tuple[str, ...] = (),
    ) -> None:
        """`head` names the layers above the encoder, whose weights and biases are put in `tables`."""
        if not (source / "tokenizer.json").is_file():
            raise InvalidInput(f"{source} needs a tokenizer.json.")
        layers = _best_layers()

        def write(folder: Path) -> None:
            model = Checkpoint(source)
            positions = model.positions()[:longest]
            tables = {"positions": positions, "segments": model.segments()}
            tables |= {f"{n}_{part}": model[f"{n}.{part}"] for n in head for part in ("weight", "bias")}
            np.savez(folder / "tables.npz", **tables)
            # Most of a small model's bytes, so it is mapped rather than loaded.
            np.save(folder / "words.npy", model["embeddings.word_embeddings.weight"].astype(np.float16))
            layers.export(model, folder, len(positions), first_token)

        recipe = f"{RECIPE} {layers.recipe} {longest} {first_token} {head}"
        folder = cached_export(settings, source, recipe, write)
        self._layers = layers(folder, settings)
        self.words = np.load(folder / "words.npy", mmap_mode="r")
        with np.load(folder / "tables.npz") as tables:
            self.tables = dict(tables)
        self.longest, self.width = self.tables["positions"].shape
        self.tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.longest)
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a review is only text

    def clip(self, text: str) -> str:
        return text[: self.longest * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()

    def run(self, inputs: Sequence[str] | Sequence[tuple[str, str]]) -> np.ndarray:
        """float32 [len(inputs), width]."""
        pooled = np.empty((len(inputs), self.width), np.float32)
        for rows in batched(range(len(inputs)), 8192):
            encodings = self.tokenizer.encode_batch_fast([inputs[row] for row in rows])
            tokens = [(encoding.ids, encoding.type_ids) for encoding in encodings]
            pooled[rows] = self.run_tokens(tokens, lambda states: states.mean(0))
        return pooled

    def run_tokens(
        self, inputs: Sequence[tuple[list[int], list[int]]], finish: Callable[[np.ndarray], Finished]
    ) -> list[Finished]:
        """`finish` of the states [1 or length, width] of each input, which is its ids and its segments."""
        finished: dict[int, Finished] = {}
        lengths = [len(ids) for ids, _ in inputs]

        def run_batch(rows: list[int]) -> None:
            ids, segments = np.hstack([inputs[row] for row in rows])
            embedded = self.tables["segments"][segments] + self.words[ids]
            embedded += np.vstack([self.tables["positions"][: lengths[row]] for row in rows])
            states = self._layers.run(embedded, [lengths[row] for row in rows])
            finished.update(zip(rows, map(finish, states), strict=True))

        # Each thread runs batches of its own. Sharing one would have them meet after every small operation.
        with ThreadPoolExecutor(self._layers.threads) as threads:
            list(threads.map(run_batch, self._layers.batches(lengths)))
        return [finished[row] for row in range(len(inputs))]

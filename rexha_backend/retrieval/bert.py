"""Runs a BERT-like model on ONNX Runtime: the path that the encoder, the reader and the checks share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from joblib import cpu_count
from onnxruntime.datasets import get_example
from tokenizers import Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export, onnx_session
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.database import batched

RECIPE = "bert-4"
CPU_BATCH_TOKENS = 256  # larger batches fall out of the processor's cache
GPU_BATCH_TOKENS = 16384
CHARACTERS_PER_TOKEN = 16  # text past this many would be truncated anyway, so it is not tokenised


@cache
def has_cuda() -> bool:
    """A build for CUDA lists that provider even without a GPU, so only opening a session tells."""
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()
    trial = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=["CUDAExecutionProvider"])
    return "CUDAExecutionProvider" in trial.get_providers()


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
        gpu = has_cuda()
        options = (longest, first_token, head, not gpu)  # CUDA lacks the int8 product

        def write(folder: Path) -> None:
            from rexha_backend.retrieval.export import write_export

            write_export(source, folder, *options)

        folder = cached_export(settings, source, f"{RECIPE} {options}", write)
        # Each thread runs batches of its own. Sharing one would have them meet after every small operation.
        self._session = onnx_session(
            folder / "model.onnx", settings.model_copy(update={"threads": 1}), gpu=gpu
        )
        self._threads = 1 if gpu else settings.threads or cpu_count()
        self._batch_tokens = GPU_BATCH_TOKENS if gpu else CPU_BATCH_TOKENS
        self._words = np.load(folder / "words.npy", mmap_mode="r")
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
        self, inputs: Sequence[tuple[list[int], list[int]]], finish: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        """`finish` of the states [1 or length, width] of each input, which is its ids and its segments.

        Only inputs of equal length share a batch, so none is padded.
        """
        finished: dict[int, np.ndarray] = {}

        def run_batch(rows: list[int]) -> None:
            ids, segments = np.array([inputs[row] for row in rows]).swapaxes(0, 1)
            embedded = self.tables["segments"][segments] + self._words[ids]
            embedded += self.tables["positions"][: ids.shape[1]]
            states = self._session.run(None, {"embedded": embedded})[0]
            finished.update(zip(rows, map(finish, states), strict=True))

        by_length = defaultdict(list)
        for row, (ids, _) in enumerate(inputs):
            by_length[len(ids)].append(row)
        batches = (
            batch
            for length, rows in by_length.items()
            for batch in batched(rows, max(1, self._batch_tokens // length))
        )
        with ThreadPoolExecutor(self._threads) as threads:
            list(threads.map(run_batch, batches))
        return [finished[row] for row in range(len(inputs))]

"""Runs a BERT-like model on ONNX Runtime: the path that the encoder and the entailment model share."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export, onnx_session
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched

RECIPE = "bert-4"
CPU_BATCH_TOKENS = 256  # larger batches fall out of the processor's cache
GPU_BATCH_TOKENS = 16384
CHARACTERS_PER_TOKEN = 16  # text past this many would be truncated anyway, so it is not tokenised


def has_cuda() -> bool:
    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


class Bert:
    """Turns texts into one vector each: the first token's, or the mean of all. Safe to share by threads."""

    def __init__(
        self, source: Path, settings: Settings, longest: int, first_token: bool, head: bool = False
    ) -> None:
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
        self._threads = 1 if gpu else settings.threads or os.cpu_count() or 1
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
        """float32 [len(inputs), width]. Only inputs of equal length share a batch, so none is padded."""
        pooled = np.empty((len(inputs), self.width), np.float32)

        def pool(batch: list[tuple[int, list[int], list[int]]]) -> None:
            members, ids, segments = map(np.array, zip(*batch, strict=True))
            embedded = self.tables["segments"][segments] + self._words[ids]
            embedded += self.tables["positions"][: ids.shape[1]]
            pooled[members] = self._session.run(None, {"embedded": embedded})[0].mean(1)

        with ThreadPoolExecutor(self._threads) as threads:
            for rows in batched(range(len(inputs)), 8192):
                encodings = self.tokenizer.encode_batch_fast([inputs[row] for row in rows])
                by_length = defaultdict(list)
                for row, encoding in zip(rows, encodings, strict=True):
                    by_length[len(encoding)].append((row, encoding.ids, encoding.type_ids))
                sizes = {length: max(1, self._batch_tokens // length) for length in by_length}
                list(
                    threads.map(pool, (b for n, group in by_length.items() for b in batched(group, sizes[n])))
                )
        return pooled

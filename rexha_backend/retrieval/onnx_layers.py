"""A BERT-like model's layers on a GPU, in float32 on ONNX Runtime."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rexha_backend.hub import onnx_session
from rexha_backend.retrieval.checkpoint import Checkpoint
from rexha_backend.retrieval.layers import Layers
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.database import batched

BATCH_TOKENS = 16384


class OnnxLayers(Layers):
    recipe = "onnx-1"
    threads = 1

    def __init__(self, folder: Path, settings: RuntimeSettings) -> None:
        self._session = onnx_session(
            folder / "model.onnx", settings.model_copy(update={"threads": 1}), gpu=True
        )

    @staticmethod
    def export(model: Checkpoint, folder: Path, longest: int, first_token: bool) -> None:
        from rexha_backend.retrieval.onnx_export import export

        export(model, folder, longest, first_token)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Only texts of equal length share a batch, so none is padded."""
        by_length = defaultdict(list)
        for row, length in enumerate(lengths):
            by_length[length].append(row)
        for length, rows in by_length.items():
            yield from batched(rows, max(1, BATCH_TOKENS // length))

    def run(self, embedded: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
        return self._session.run(None, {"embedded": embedded.reshape(len(lengths), lengths[0], -1)})[0]

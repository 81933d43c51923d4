"""A BERT-like model's layers on a CPU, in the 8-bit kernels that the language model uses too."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
from joblib import cpu_count

from rexha_backend.llm.arrays import CACHE_LINE, LAYOUT, aligned_zeros, mapped_array, mapped_matrices
from rexha_backend.llm.kernels.encoder import MATRICES, Model, Scratch, compiled
from rexha_backend.llm.kernels.linear import Rounded
from rexha_backend.llm.kernels.team import team
from rexha_backend.llm.kernels.text_attention import STRIP, Distances, Room
from rexha_backend.llm.kernels.tiles import COLUMNS, ROWS
from rexha_backend.llm.kernels.vectors import LANES
from rexha_backend.retrieval import numba_export
from rexha_backend.retrieval.layers import Layers
from rexha_backend.settings import RuntimeSettings

BATCH_TOKENS = 192  # the activations of more would not stay in a core's own cache


class NumbaLayers(Layers):
    recipe = f"strips-1 {LAYOUT}"
    export = staticmethod(numba_export.export)

    def __init__(self, folder: Path, settings: RuntimeSettings) -> None:
        self.threads = settings.threads or cpu_count()
        with np.load(folder / "sizes.npz") as sizes:
            self._model = Model(
                **{name: mapped_matrices(folder, name) for name in MATRICES},
                norms=mapped_array(folder, "norms"),
                norm=(int(sizes["width"]), float(sizes["epsilon"])),
                distances=Distances(mapped_array(folder, "far"), mapped_array(folder, "biases")),
                first_token=bool(sizes["first_token"]),
            )
        self._longest = (self._model.distances.biases.shape[1] - STRIP) // 2
        self._idle: SimpleQueue[Scratch] = SimpleQueue()  # kept, since fresh memory costs a fault a page
        self.run(np.zeros((1, self._model.norm[0]), np.float32), [1])  # so that no request waits to compile

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """A small job is shared out among the threads too."""
        most = min(BATCH_TOKENS, sum(lengths) / self.threads)
        rows, tokens = list[int](), 0
        for row, length in enumerate(lengths):
            rows.append(row)
            tokens += length
            if tokens >= most or row == len(lengths) - 1:
                yield rows
                rows, tokens = [], 0

    def run(self, embedded: np.ndarray, lengths: Sequence[int]) -> list[np.ndarray]:
        try:
            scratch = self._idle.get_nowait()
        except Empty:
            scratch = self._new_scratch()
        bounds, (count, width) = np.cumsum([0, *lengths]), embedded.shape
        scratch.stream[:count, :width] = embedded
        compiled()(team(1)[0], scratch, self._model, bounds)
        if self._model.first_token:
            bounds = np.arange(len(bounds))
        states = scratch.stream[: bounds[-1], :width].copy()
        self._idle.put(scratch)
        return np.split(states, bounds[1:-1])

    def _new_scratch(self) -> Scratch:
        """An odd number of cache lines to a row keeps a column's numbers from evicting each other."""
        model, rows = self._model, BATCH_TOKENS + self._longest
        widest = max(model.qkv.columns.shape[2], model.up.columns.shape[2])
        span = (self._longest // STRIP + 3) * STRIP + LANES
        square = (span, span) if model.distances.far.size else (1, 1)
        return Scratch(
            aligned_zeros((rows, model.norms.shape[2])),
            aligned_zeros((rows + LANES, widest + LANES)),
            aligned_zeros((rows, model.mix.gains.shape[1])),
            Rounded(aligned_zeros((rows, widest + CACHE_LINE), np.uint8), aligned_zeros((rows,))),
            aligned_zeros((ROWS, COLUMNS)),
            aligned_zeros((1, widest)),
            Room(
                aligned_zeros((model.distances.far.shape[3], span)),
                aligned_zeros((3, ROWS, span + widest)),
                aligned_zeros(square),
                aligned_zeros(square),
            ),
        )

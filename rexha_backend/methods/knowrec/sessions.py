"""ONNX Runtime sessions that an engine's lanes share."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from rexha_backend.hub import onnx_session
from rexha_backend.settings import RuntimeSettings


class Sessions:
    """A lane that runs alone gets all the threads; two lanes get half each.

    Threads that share a step meet after each of its 1,300 operations, so all wait whenever one is
    preempted. Two lanes never wait for each other.
    """

    def __init__(self, file: Path, settings: RuntimeSettings) -> None:
        self.threads = settings.threads or cpu_count()
        self._whole = onnx_session(file, settings)
        self._open_half = lambda: onnx_session(
            file, settings.model_copy(update={"threads": self.threads // 2})
        )
        self._half: Any = None  # a second copy of the weights, so loaded only when needed
        self._busy, self._lock = 0, threading.Lock()

    def run(
        self,
        inputs: Mapping[str, np.ndarray],
        outputs: Sequence[str],
        caches: Mapping[str, np.ndarray] | None = None,
    ) -> list[np.ndarray]:
        """Each of `caches` is also bound as the output `new_NAME`, so attention appends to it in place."""
        with self._borrow() as session:
            binding = session.io_binding()
            for name, value in inputs.items():
                binding.bind_cpu_input(name, value)
            for name in outputs:
                binding.bind_output(name)
            for name, cache in (caches or {}).items():
                buffer = ("cpu", 0, np.float32, cache.shape, cache.ctypes.data)
                binding.bind_input(name, *buffer)
                binding.bind_output(f"new_{name}", *buffer)
            session.run_with_iobinding(binding)
            return [value.numpy() for value in binding.get_outputs()[: len(outputs)]]

    @contextmanager
    def _borrow(self) -> Iterator[Any]:
        with self._lock:
            if self._busy and self._half is None:
                self._half = self._open_half()
            session = self._half if self._busy else self._whole
            self._busy += 1
        try:
            yield session
        finally:
            with self._lock:
                self._busy -= 1

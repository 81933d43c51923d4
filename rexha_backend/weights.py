"""A model's safetensors files, read without torch."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from rexha_backend.errors import InvalidInput


class Weights:
    """Tensors by name, from one file or from shards, read one at a time."""

    def __init__(
        self, folder: Path, pattern: str = "model*.safetensors", rename: Callable[[str], str] = str
    ) -> None:
        import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)

        try:
            files = [safe_open(path, "np") for path in sorted(folder.glob(pattern))]
        except SafetensorError as error:
            raise InvalidInput(f"The weights in {folder} are damaged: {error}") from None
        self._folder = folder
        self._places = {rename(name): (file, name) for file in files for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        file, stored = self._place(name)
        return file.get_tensor(stored).astype(np.float32, copy=False)

    def shape(self, name: str) -> tuple[int, ...]:
        file, stored = self._place(name)
        return tuple(file.get_slice(stored).get_shape())

    def bias(self, name: str) -> NDArray[np.float32]:
        """The bias of a linear layer: zeros if it has none."""
        if f"{name}.bias" in self._places:
            return self[f"{name}.bias"]
        return np.zeros(self.shape(f"{name}.weight")[0], np.float32)

    def stack(self, *names: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The named linear layers as one matrix [out, in], and their bias."""
        matrix = np.vstack([self[f"{name}.weight"] for name in names])
        return matrix, np.concatenate([self.bias(name) for name in names])

    def _place(self, name: str) -> tuple[safe_open, str]:
        if name not in self._places:
            raise InvalidInput(f"The weights in {self._folder} lack {name}.")
        return self._places[name]

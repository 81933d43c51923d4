"""The three-layer network that turns graph embeddings into soft tokens. `training` fits it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

NUM_SOFT_TOKENS = 2  # the user's, then the item's


def project(embeddings: Any, role: Any, layer: Callable[[str, Any], Any]) -> Any:
    """[..., 2, dimensions] to [..., 2, hidden_size], in numpy or torch. `layer` applies one by name.

    `role` [2, width] tells the user's row from the item's; they share the layers.
    """
    # An embedding's length grows with its node's degree, so only its direction is used.
    length = (embeddings * embeddings).sum(-1)[..., None] ** 0.5
    rows = embeddings / length.clip(min=1e-12)
    rows = (layer("first", rows) + role).clip(min=0)
    rows = layer("second", rows).clip(min=0)
    return layer("third", rows)


@dataclass(frozen=True)
class Projector:
    weights: dict[str, np.ndarray]

    @classmethod
    def load(cls, path: Path) -> "Projector":
        return cls(load_file(path))

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        """float32 [2, dimensions] to [2, hidden_size]."""
        rows = project(embeddings, self.weights["role"], self._layer)
        # Triton passes soft tokens as float16. Rounding here gives the same text in process.
        return rows.astype(np.float16).astype(np.float32)

    def _layer(self, name: str, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

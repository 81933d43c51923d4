"""What `Bert` asks of the code that runs a model's layers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from rexha_backend.retrieval.checkpoint import Checkpoint
from rexha_backend.settings import RuntimeSettings


class Layers(ABC):
    recipe: ClassVar[str]
    """It changes whenever `export` changes its output."""
    threads: int
    """Batches that are best run at once."""

    @abstractmethod
    def __init__(self, folder: Path, settings: RuntimeSettings) -> None:
        """`export` has filled the folder."""

    @staticmethod
    @abstractmethod
    def export(model: Checkpoint, folder: Path, longest: int, first_token: bool) -> None:
        """With `first_token`, only that token's state is ever wanted."""

    @abstractmethod
    def batches(self, lengths: Sequence[int]) -> Iterable[list[int]]:
        """The numbers of the texts that run together."""

    @abstractmethod
    def run(self, embedded: np.ndarray, lengths: Sequence[int]) -> Iterable[np.ndarray]:
        """Each text's states [1 or length, width], from the batch's tokens end to end [tokens, width]."""

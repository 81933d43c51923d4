"""What the language model is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

STRANGERS = 8  # one example in this many is for an unknown shopper


@dataclass(frozen=True)
class Example:
    input_ids: np.ndarray  # int32 [prompt], as in a generator's request
    target_ids: np.ndarray  # int32 [target], ending with the end token
    embeddings: np.ndarray | None = None  # float32 [2, dimensions]; None if the prompt has no soft tokens
    particular_ids: np.ndarray = field(
        default_factory=lambda: np.empty(0, np.int32)
    )  # see `training.emphasis`


def save_examples(examples: Sequence[Example], path: Path) -> None:
    embedded = [example.embeddings for example in examples if example.embeddings is not None]
    parts = [part for e in examples for part in (e.input_ids, e.target_ids, e.particular_ids)]
    arrays = {
        "ids": np.concatenate(parts).astype(np.int32),
        "lengths": np.array([len(part) for part in parts]),
        "has_embeddings": np.array([example.embeddings is not None for example in examples]),
        "embeddings": np.array(embedded, np.float32),
    }
    save_file(arrays, path)


def load_examples(path: Path) -> list[Example]:
    arrays = load_file(path)
    parts = np.split(arrays["ids"], np.cumsum(arrays["lengths"])[:-1])
    embeddings = iter(arrays["embeddings"])
    return [
        Example(parts[3 * n], parts[3 * n + 1], next(embeddings) if embedded else None, parts[3 * n + 2])
        for n, embedded in enumerate(arrays["has_embeddings"])
    ]

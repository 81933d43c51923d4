"""The sentence encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import model_folder
from rexha_backend.retrieval.bert import Bert
from rexha_backend.retrieval.checkpoint import read_json
from rexha_backend.settings import RuntimeSettings

POOLING_FILE = "1_Pooling/config.json"
LENGTH_FILE = "sentence_bert_config.json"


def pools_first_token(folder: Path) -> bool:
    """Whether the model's sentence-transformers files ask for CLS pooling. Without them, it is the mean."""
    pooling = read_json(folder / POOLING_FILE)
    modes = {name.removeprefix("pooling_mode_") for name, on in pooling.items() if "_mode_" in name and on}
    modes = modes or {pooling.get("pooling_mode", "mean")}
    if modes not in ({"cls"}, {"cls_token"}, {"mean"}, {"mean_tokens"}) or any(folder.glob("*_Dense")):
        raise InvalidInput(
            f"The encoder {folder} must pool by the mean or the first token, with no dense layer."
        )
    return modes <= {"cls", "cls_token"}


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to unit length along the last axis. Zeros stay zeros."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Encoder:
    """Any BERT-like hub id or folder. A text's vector never depends on the texts that come with it."""

    def __init__(self, model: str | Path, settings: RuntimeSettings) -> None:
        folder = model_folder(model)
        longest = read_json(folder / LENGTH_FILE).get("max_seq_length") or 512
        self._bert = Bert(folder, settings, longest, pools_first_token(folder))
        self.dimensions: int = self._bert.width
        self.longest: int = self._bert.longest

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """float32 [len(texts), dimensions] of unit length. Tokens past `longest` are ignored."""
        rows: dict[str, int] = {}
        order = [rows.setdefault(self._bert.clip(text), len(rows)) for text in texts]
        return unit(self._bert.run(list(rows)))[order]

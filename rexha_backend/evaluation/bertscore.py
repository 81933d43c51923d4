"""BERTScore (Zhang et al., 2020) as the papers report it: roberta-large, layer 17, no idf, rescaled."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import model_folder
from rexha_backend.progress import progress
from rexha_backend.retrieval.encoder import unit
from rexha_backend.settings import RuntimeSettings

MODEL = "FacebookAI/roberta-large"
LAYER = 17
# Precision, recall and F1 of unrelated English sentences, from the bert-score package's baseline file.
BASELINE = np.array([0.83150584, 0.8314941, 0.83122575])
MAX_TOKENS = 512
BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Scores:
    """One value per pair. `specificity` is the F1 less the F1 against the next pair's reference."""

    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    f1: NDArray[np.float64]
    specificity: NDArray[np.float64]


class BertScore:
    """Keeps each text's token vectors under `settings.cache`, and loads the model only for a new text."""

    def __init__(
        self, settings: RuntimeSettings, model: str = MODEL, layer: int = LAYER, bfloat16: bool = False
    ) -> None:
        """`bfloat16` is for the matrix products, and saves time only where the hardware has it."""
        self._model_name, self._layer, self._threads = model, layer, settings.threads
        self._bfloat16 = bfloat16
        recipe = f"{model}\n{layer}" + "\nbfloat16" * bfloat16
        self._folder = settings.cache.expanduser() / "bertscore" / _digest(recipe)[:12]

    def score(self, outputs: Sequence[str], references: Sequence[str]) -> Scores:
        if len(outputs) != len(references):
            raise InvalidInput(f"Cannot pair {len(outputs)} texts with {len(references)} references.")
        self.embed([*outputs, *references])
        own, other = np.empty((2, len(outputs), 3))
        for index, output in enumerate(outputs):
            vectors = self._vectors(output)
            own[index] = _match(vectors, self._vectors(references[index]))
            other[index] = _match(vectors, self._vectors(references[(index + 1) % len(references)]))
        return Scores(own[:, 0], own[:, 1], own[:, 2], own[:, 2] - other[:, 2])

    def most_central(self, texts: Sequence[str]) -> str:
        """The text with the best mean F1 against all of them: the strongest constant answer among them."""
        self.embed(texts)
        vectors = {text: self._vectors(text) for text in texts}
        totals = {
            text: sum(_match(own, vectors[other])[2] for other in texts) for text, own in vectors.items()
        }
        return max(totals, key=totals.__getitem__, default="")

    def embed(self, texts: Iterable[str]) -> None:
        """Put these texts in the cache. An interrupted call keeps what it has done."""
        missing = sorted(text for text in {text.strip() for text in texts} if not self._file(text).exists())
        if not missing:
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # RoBERTa spells a word differently after a space, and the published scores have that space.
        encodings = self._tokenizer.encode_batch([f" {text}" if text else "" for text in missing])
        queue = sorted(zip(missing, (e.ids for e in encodings), strict=True), key=lambda row: -len(row[1]))
        with progress("BERTScore", len(queue), "text") as bar:
            start = 0
            while start < len(queue):
                batch = queue[start : start + BATCH_TOKENS // len(queue[start][1])]
                for (text, ids), vectors in zip(batch, self._forward([i for _, i in batch]), strict=True):
                    partial = self._file(text).with_suffix(f".{os.getpid()}.npy")
                    np.save(partial, vectors[: len(ids)].astype(np.float16))
                    partial.replace(self._file(text))
                start += len(batch)
                bar.update(len(batch))

    def _file(self, text: str) -> Path:
        return self._folder / f"{_digest(text.strip())}.npy"

    def _vectors(self, text: str) -> NDArray[np.float32]:
        # Scaling to unit length after the cache's rounding to float16 cancels most of its error.
        return unit(np.load(self._file(text)).astype(np.float32))

    def _forward(self, batch: list[list[int]]) -> NDArray[np.float32]:
        """Unit vectors, [texts, longest, hidden]."""
        import torch

        model = self._model
        padding = model.config.pad_token_id
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(i) for i in batch], True, padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(i) for i in batch])[:, None]
        with torch.inference_mode(), torch.autocast(model.device.type, torch.bfloat16, self._bfloat16):
            hidden = model(ids.to(model.device), attention_mask=mask.to(model.device)).last_hidden_state
            return torch.nn.functional.normalize(hidden.float(), dim=-1).cpu().numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(model_folder(self._model_name) / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        import torch
        from transformers import AutoModel, logging

        if self._threads:
            torch.set_num_threads(self._threads)
        # The checkpoint's later layers are left out on purpose, which transformers would report at length.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model = AutoModel.from_pretrained(
            model_folder(self._model_name), num_hidden_layers=self._layer, add_pooling_layer=False
        )
        if self._bfloat16:  # or autocast would convert the weights for every batch
            for module in model.modules():
                if isinstance(module, torch.nn.Linear):
                    module.to(torch.bfloat16)
        return model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _match(output: NDArray[np.float32], reference: NDArray[np.float32]) -> NDArray[np.float64]:
    """Rescaled precision, recall and F1. The start and end tokens can be matched, but are not scored."""
    raw = np.zeros(3)
    if len(output) > 2 and len(reference) > 2:
        similarity = output @ reference.T
        precision, recall = similarity[1:-1].max(axis=1).mean(), similarity[:, 1:-1].max(axis=0).mean()
        raw[:] = precision, recall, 2 * precision * recall / (precision + recall)
    return (raw - BASELINE) / (1 - BASELINE)

"""Whether a claim follows from a premise, by a natural-language-inference model."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import erf, softmax

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import model_folder
from rexha_backend.retrieval.bert import Bert
from rexha_backend.retrieval.checkpoint import read_json
from rexha_backend.settings import RuntimeSettings

LONGEST_PAIR = 128  # tokens
ENTAILED = 0.5

HEAD_ACTIVATIONS = {
    "deberta-v2": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "distilbert": lambda x: np.maximum(x, 0),
}


class PairClassifier:
    """A pair's logits never depend on the pairs that come with it."""

    def __init__(self, folder: Path, settings: RuntimeSettings) -> None:
        family = read_json(folder / "config.json").get("model_type", "")
        self._activation = HEAD_ACTIVATIONS.get(family, np.tanh)
        self._bert = Bert(folder, settings, LONGEST_PAIR, first_token=True, head=("head", "labels"))

    def logits(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], np.ndarray]:
        """By (premise, claim). A long premise loses its end. A claim that would is left out."""
        bert = self._bert
        # Truncation shortens the longer text first, so it never touches a claim within half of the room.
        room = (bert.longest - bert.tokenizer.num_special_tokens_to_add(is_pair=True)) // 2
        readable = [
            (premise, claim)
            for premise, claim in dict.fromkeys(pairs)
            if bert.clip(claim) == claim
            and len(bert.tokenizer.encode(claim, add_special_tokens=False)) <= room
        ]
        vectors = bert.run([(bert.clip(premise), claim) for premise, claim in readable])
        return dict(zip(readable, map(self._classify, vectors), strict=True))

    def _classify(self, vector: np.ndarray) -> np.ndarray:
        tables = self._bert.tables
        hidden = self._activation(tables["head_weight"] @ vector + tables["head_bias"])
        return tables["labels_weight"] @ hidden + tables["labels_bias"]


class Entailment:
    def __init__(self, model: str | Path, settings: RuntimeSettings) -> None:
        folder = model_folder(model)
        config = read_json(folder / "config.json")
        labels = {name.lower(): int(label) for label, name in config.get("id2label", {}).items()}
        if "entailment" not in labels:
            raise InvalidInput(f"The verifier {model} has no label named 'entailment'.")
        self._label = labels["entailment"]
        self._classifier = PairClassifier(folder, settings)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        return (self.score(pairs) >= ENTAILED).tolist() if pairs else []

    def score(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """float32 [len(pairs)]: the probability that each (premise, claim) is an entailment."""
        logits = self._classifier.logits(pairs)
        return np.array([softmax(logits[p])[self._label] if p in logits else 0 for p in pairs], np.float32)

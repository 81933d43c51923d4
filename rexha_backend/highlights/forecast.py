"""Two softmax regressions that turn the models' answers into chances."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
from safetensors import safe_open
from scipy.special import logit, softmax

from rexha_backend.adapters import shipped

# stance: does a sentence support a statement, half support it, dispute it, or none of these?
# grade: can a statement ship, or is it generic, garbled or misleading?
Forecast = Literal["stance", "grade"]
ADAPTERS = {"stance": "checker", "grade": "critic"}  # each ships with the last model that it depends on


@cache
def shipped_weights(name: Forecast) -> np.ndarray:
    with safe_open(shipped(ADAPTERS[name]).file, "np") as file:
        return np.asarray(file.get_tensor(f"forecast.{name}"), np.float32)  # [signs + 1, 4]


def forecast(weights: np.ndarray, signs: Sequence[Sequence[float]]) -> np.ndarray:
    """[len(signs), 4]: the chance of each answer."""
    return np.asarray(softmax(np.reshape(signs, (-1, len(weights) - 1)) @ weights[:-1] + weights[-1], axis=1))


def log_odds(probability: float) -> float:
    return float(logit(min(max(probability, 0.001), 0.999)))

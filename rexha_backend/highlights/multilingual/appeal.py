"""How good a reason a sentence of praise makes by itself, learnt from the multilingual models' states."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from rexha_backend.adapters import shipped
from rexha_backend.reading.reader import Reader

SURELY_ALONE = 0.7  # a higher score is no safer, only shorter


def features(reader: Reader, sentences: Sequence[str]) -> np.ndarray:
    """float32 [sentences, 3 * width]. The matcher knows a sentence's subject, and the reader its form."""
    return np.hstack([reader.matcher.of_texts(sentences), reader.states(sentences)])


@cache
def _weights() -> dict[str, np.ndarray]:
    return load_file(shipped("appeal").file)


def appeal(reader: Reader, sentences: Sequence[str]) -> list[float]:
    """From 0 to 1: each names something particular, and stands alone. `reader` is the multilingual one."""
    if not sentences:
        return []
    particular, alone = expit(features(reader, sentences) @ _weights()["weight"].T + _weights()["bias"]).T
    # Squared, since a sentence that is half particular fits most items.
    return [round(float(each), 2) for each in particular**2 * np.minimum(alone / SURELY_ALONE, 1)]

"""How good a reason some words of praise make by themselves."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rexha_backend.adapters import shipped
from rexha_backend.reading.matcher import LONGEST, Matcher
from rexha_backend.retrieval.bert import Bert
from rexha_backend.settings import Settings

WINDOW = 3  # tokens
MEANING = 3  # scales the matcher's unit vector, so that it counts beside the states


class Appeal(NamedTuple):
    """Each is from 0 to 1."""

    particular: float  # it names something that most items lack
    alone: float  # it is grammatical, and needs no context
    harmless: float  # beside praise, it takes nothing back, so a quote may leave it out


def features(states: np.ndarray, meaning: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[windows, WINDOW * width] and [3 * width], from [tokens, width] and [width]."""
    windows = np.hstack([states[at : len(states) - WINDOW + 1 + at] for at in range(WINDOW)])
    return windows, np.hstack([MEANING * meaning, states.mean(0), states[1]])


class Appraiser:
    """Loads its model on first use. `matcher` is the multilingual one.

    The matcher knows a text's subject. Its grammar shows only in a model's lower layers, so these are run.
    """

    def __init__(self, settings: Settings, matcher: Matcher) -> None:
        self._settings, self._matcher, self.adapter = settings, matcher, shipped("appeal")

    @cached_property
    def _bert(self) -> Bert:
        folder = self.adapter.merged(self._settings)
        return Bert(folder, self._settings, LONGEST, first_token=False, head=("local", "scores"))

    def of(self, texts: Sequence[str]) -> dict[str, Appeal]:
        if not texts:
            return {}
        inputs = [(each.ids, each.type_ids) for each in self._bert.tokenizer.encode_batch(list(texts))]
        states = self._bert.run_tokens(inputs, lambda each: each)
        return dict(zip(texts, map(self._appeal, states, self._matcher.of_texts(texts)), strict=True))

    def _appeal(self, states: np.ndarray, meaning: np.ndarray) -> Appeal:
        tables, (windows, whole) = self._bert.tables, features(states, meaning)
        local = np.einsum("tw,hw->th", windows, tables["local_weight"]) + tables["local_bias"]
        logits = tables["scores_weight"] @ np.hstack([local.max(0, initial=0), whole]) + tables["scores_bias"]
        return Appeal(*(round(float(each), 2) for each in expit(logits)))

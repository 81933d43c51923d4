"""Vectors for spans and statements, which are near when they judge the same quality of the same thing.

Praise and complaint are near alike. A span is read within its sentence, which may hold its subject.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Encoding

from rexha_backend.adapters import shipped
from rexha_backend.retrieval.bert import Bert
from rexha_backend.retrieval.encoder import unit
from rexha_backend.settings import Settings

LONGEST = 128  # tokens

Span = tuple[str, int, int]  # a sentence, and two places in it


def span_tokens(encoding: Encoding, start: int, end: int) -> range:
    """All of the tokens, if the span has none."""
    inside = [at for at, (first, last) in enumerate(encoding.offsets) if first < end and last > start]
    return range(inside[0], inside[-1] + 1) if inside else range(len(encoding))


class Matcher:
    """Loads its model on first use."""

    def __init__(self, settings: Settings, adapter: str = "matcher") -> None:
        self._settings, self.adapter = settings, shipped(adapter)
        self._head = ("projection",) if "teacher" in self.adapter.metadata else ()

    @cached_property
    def _bert(self) -> Bert:
        folder = self.adapter.merged(self._settings)
        return Bert(folder, self._settings, LONGEST, first_token=False, head=self._head)

    def of_spans(self, spans: Sequence[Span]) -> np.ndarray:
        """float32 [len(spans), dimensions], of unit length."""
        bert = self._bert
        encoded = {
            text: bert.tokenizer.encode(bert.clip(text)) for text in dict.fromkeys(s[0] for s in spans)
        }
        inputs = [(encoding.ids, encoding.type_ids) for encoding in encoded.values()]
        states = dict(zip(encoded, bert.run_tokens(inputs, lambda each: each), strict=True))
        pooled = [states[text][span_tokens(encoded[text], *place)].mean(0) for text, *place in spans]
        if self._head:  # into its teacher's space, where the thresholds and the levels of detail hold
            pooled = [
                bert.tables["projection_weight"] @ row + bert.tables["projection_bias"] for row in pooled
            ]
        return unit(np.array(pooled, np.float32).reshape(-1, bert.width))

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.of_spans([(text, 0, len(text)) for text in texts])

"""Which of an XRec set's references to train on, and which part of each."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rexha_backend.training.emphasis import RARE_SHARE

AFTERTHOUGHT = re.compile(
    r",? (?:making|creating|providing|ensuring|indicating|despite|but|even though|although)\b[^.]*"
)


def main_clauses(reference: str) -> str:
    """Without its closing flourishes and reservations, which no profile foretells."""
    return AFTERTHOUGHT.sub("", reference)


def most_learnable(rows: Sequence[dict[str, str]], count: int) -> list[dict[str, str]]:
    """The rows whose reference is worded like the others, and yet takes rare words from the item's profile.

    Much of a reference retells a review that the model never sees. Such text teaches it to guess.
    """
    texts = [_words(row["reference"]) for row in rows]
    word_counts = Counter(word for text in texts for word in set(text))
    pair_counts = Counter(pair for text in texts for pair in set(pairwise(text)))
    features = []
    for row, text in zip(rows, texts, strict=True):
        typical = sum(pair_counts[pair] ** 0.5 for pair in set(pairwise(text))) / len(text) ** 0.75
        shared = set(text) & set(_words(row["item_profile"])) - set(_words(row["title"]))
        copied = sum(word_counts[word] < RARE_SHARE * len(rows) for word in shared) / len(text) ** 0.5
        features.append((typical, copied))
    scores = (np.array(features) / (np.std(features, axis=0) + 1e-9)).sum(axis=1)
    return [rows[index] for index in np.argsort(-scores, kind="stable")[:count]]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower()) or [""]

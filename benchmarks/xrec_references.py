"""Which of an XRec set's references to train on, and which part of each."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rexha_backend.training.emphasis import RARE_SHARE

OFTEN_QUOTED = 0.1
AFTERTHOUGHT = re.compile(
    r",? (?:making|creating|providing|ensuring|indicating|despite|but|even though|although)\b[^.]*"
)


def targets(rows: Sequence[dict[str, str]], count: int) -> list[dict[str, str]]:
    """References lose their closing flourishes and reservations, which no profile foretells.

    Where references often quote a book's title, every target does, as its last clause. Greedy decoding
    would otherwise never name it.
    """
    quoting = np.mean([f'"{_name(row)}' in row["reference"] for row in rows]) >= OFTEN_QUOTED
    chosen = []
    for row in most_learnable(rows, count):
        text = AFTERTHOUGHT.sub("", row["reference"])
        if quoting and (name := _name(row)):
            opening = re.split(r"(?<=[a-z]{3}\.) ", text)[0].rstrip(".")
            text = f"{opening}." if name in opening else f'{opening}, making "{name}" a compelling read.'
        chosen.append(row | {"reference": text})
    return chosen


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


def _name(row: dict[str, str]) -> str:
    """The title without its subtitle or series."""
    return re.split(r"[:(\[]", row["title"])[0].strip()


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower()) or [""]

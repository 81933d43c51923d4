"""Finds the features that a sentence names, and its word for the item. See recipes/guides/features.md.

It is a small network over the reader's states, so a sentence is not read a second time.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from rexha_backend.adapters import shipped
from rexha_backend.reading.opinions import Mention

PRAISED, BLAMED, KIND = MARKS = "+", "-", "="
NUM_TAGS = 1 + 2 * len(MARKS)  # no mark, and then each mark's first word and its later ones
LAYERS = 3
WORD_OR_SIGN = re.compile(r"\w+(?:[-'\u2019]\w+)*|\S")


Place = tuple[int, int]  # a start and an end, in characters


def word_vectors(
    text: str, offsets: Sequence[Place], parts: Sequence[np.ndarray]
) -> tuple[list[Place], np.ndarray]:
    """Each word's place and its vector, from `parts` that are [tokens, width]. Each part weighs the same."""
    places = [found.span() for found in WORD_OR_SIGN.finditer(text)]
    (starts, ends), (firsts, lasts) = np.array(places).T, np.array(offsets).T
    overlaps = ((starts[:, None] < lasts) & (ends[:, None] > firsts)).astype(np.float32)  # [words, tokens]
    summed = (overlaps @ part.astype(np.float32) for part in parts)
    return places, np.hstack([each / np.sqrt((each**2).mean(1, keepdims=True) + 1e-6) for each in summed])


class Tagger:
    def __init__(self) -> None:
        self._weights = {
            name: each.astype(np.float32) for name, each in load_file(shipped("tagger").file).items()
        }

    def mentions(self, places: Sequence[Place], vectors: np.ndarray) -> list[Mention]:
        chances = self._chances(vectors)
        tags, sureness = chances.argmax(axis=1).tolist(), chances.max(axis=1)
        # A phrase is only as sure as the words on either side of it, which could have been a part.
        return [
            Mention(mark, places[first][0], places[last][1], round(float(around.min()), 2))
            for mark, first, last in runs(tags)
            for around in [sureness[max(first - 1, 0) : last + 2]]
        ]

    def _chances(self, vectors: np.ndarray) -> np.ndarray:
        """[words, NUM_TAGS]. Each layer reads a word between its two neighbours."""
        hidden = self._linear("first", vectors).clip(0)
        edge = np.zeros_like(hidden[:1])
        for layer in range(LAYERS):
            beside = np.hstack([np.vstack([edge, hidden[:-1]]), hidden, np.vstack([hidden[1:], edge])])
            hidden = hidden + self._linear(f"layers.{layer}", beside).clip(0)
        return np.asarray(softmax(self._linear("last", hidden), axis=1))

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])


def tag_of(mark: str, is_first: bool) -> int:
    return 1 + 2 * MARKS.index(mark) + (not is_first)


def runs(tags: Sequence[int]) -> Iterator[tuple[str, int, int]]:
    """Each phrase's mark, its first word and its last. One that has lost its first word is no phrase."""
    openings = {tag_of(mark, is_first=True): mark for mark in MARKS}
    for first, tag in enumerate(tags):
        if tag in openings:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                last += 1
            yield openings[tag], first, last

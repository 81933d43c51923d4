"""Parts a text's features into two lists, since "the live music and green beans" is comic."""

from collections.abc import Sequence

import numpy as np

OF_A_KIND = 0.22  # a cosine between two names


def two_lists(features: Sequence[int], vectors: np.ndarray) -> tuple[list[int], list[int]]:
    """Each keeps the order of `features`, which are rows of `vectors`. One that suits neither is left out."""
    lists: tuple[list[int], list[int]] = [], []
    for at in features:
        suiting = (own for own in lists if not own or (vectors[own] @ vectors[at]).max() >= OF_A_KIND)
        next(suiting, []).append(at)
    return lists

"""Which supplied references teach most.

Much of a reference retells a review that the model never sees, and such text teaches it to guess.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rexha_backend.store.targets import Target
from rexha_backend.training.emphasis import RARE_SHARE
from rexha_backend.words import words


def learnability(targets: Sequence[Target], item_profiles: Sequence[str]) -> np.ndarray:
    """High for an answer that is worded like the others, and yet takes rare words from its item's profile."""
    answers = [words(target.answer) or [""] for target in targets]
    word_counts = Counter(word for answer in answers for word in set(answer))
    pair_counts = Counter(pair for answer in answers for pair in set(pairwise(answer)))
    features = np.zeros((len(targets), 2))
    for row, target, profile, answer in zip(features, targets, item_profiles, answers, strict=True):
        shared = set(answer) & set(words(profile)) - set(words(target.item_title))
        row[0] = sum(pair_counts[pair] ** 0.5 for pair in sorted(set(pairwise(answer)))) / len(answer) ** 0.75
        row[1] = sum(word_counts[word] < RARE_SHARE * len(targets) for word in shared) / len(answer) ** 0.5
    return (features / (features.std(axis=0) + 1e-9)).sum(axis=1)

"""Swaps English words for their nearest foreign tokens, so that English labels teach every language."""

from collections import Counter
from itertools import pairwise

import numpy as np
import torch

NEAREST = 12
FEWEST_USES = 3
LEAST_COSINE = 0.38
WORD_START = "\u2581"


def dictionary(examples, embeddings):
    """Each common token's likely translations. English neighbours are left out, since some are opposites."""
    uses = Counter(np.concatenate([example.input_ids for example in examples]).tolist())
    common = [token for token, count in uses.items() if count >= FEWEST_USES]
    vectors = torch.nn.functional.normalize(embeddings - embeddings.mean(0), dim=1)
    foreign = vectors.index_fill(0, torch.tensor(list(uses)), 0)
    found = {}
    for tokens in torch.tensor(common).split(256):
        cosines, nearest = (vectors[tokens] @ foreign.T).topk(NEAREST)
        for token, near, own in zip(tokens.tolist(), nearest, cosines, strict=True):
            found[token] = near[own >= LEAST_COSINE].tolist()
    return found


def switched(examples, embeddings, tokenizer):
    """A copy of each, with some of the words that are one token replaced."""
    rng, translations = np.random.default_rng(0), dictionary(examples, embeddings)
    for example in examples:
        ids, share = example.input_ids.copy(), rng.uniform(0.3, 1.0)
        pieces = [tokenizer.id_to_token(token) for token in ids.tolist()]
        for at, (piece, following) in enumerate(pairwise(pieces)):
            is_word = piece.startswith(WORD_START) and piece[1:].isalpha() and not following[0].isalpha()
            if is_word and (others := translations.get(ids[at])) and rng.random() < share:
                ids[at] = rng.choice(others)
        yield example._replace(input_ids=ids)

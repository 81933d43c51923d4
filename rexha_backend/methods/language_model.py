"""What the methods that use the version's language model share."""

from functools import lru_cache

import numpy as np

from rexha_backend.llm.projector import Projector
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair

# A version's files never change, and a switch keeps two versions in use for a moment.
load_tokens = lru_cache(maxsize=4)(Tokens)
_load_projector = lru_cache(maxsize=4)(Projector.load)


def soft_tokens(pair: Pair) -> np.ndarray | None:
    """[2, hidden_size], or None without a trained projector or the pair's graph embeddings."""
    if pair.embeddings is None or pair.version.outdated or not (file := pair.version.projector_file):
        return None
    return _load_projector(file)(pair.embeddings)

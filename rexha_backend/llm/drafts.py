"""Guessing the next tokens from earlier in the same text. A wrong guess costs time, never correctness."""

import itertools

from rexha_backend.llm.contract import Ids

CAUTIOUS = (0, 0, 0, 2, 3, 4, 4, 6)
"""Tokens to guess, by how many of the text's last tokens also occur earlier."""
BOLD = (0, 3, 5, 5, 8)
"""The same, for a step so small that it waits for the weights to arrive, and more tokens are nearly free."""


def draft(text: Ids, vocab_size: int, lengths: tuple[int, ...]) -> list[int]:
    """What followed the latest of the longest earlier occurrences of the text's ending."""
    data, size, guess = text.tobytes(), text.itemsize, text[:0]
    for matched, length in enumerate(lengths):
        if length:
            if (at := data.rfind(data[-matched * size :], 0, -size)) < 0:
                break
            guess = text[at // size + matched :][:length]
    return list(itertools.takewhile(vocab_size.__gt__, guess.tolist()))

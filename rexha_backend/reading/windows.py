"""What the reader's model is given and what it answers, for training and reading alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

LONGEST = 128  # tokens in a window
CONTEXT = 28  # of which this many may repeat the end of the window before
LONGEST_SENTENCE = LONGEST - CONTEXT - 3

# The model scores every token. The first scores describe the token, and the rest its sentence.
TOKEN_SCORES = ("praise_span", "complaint_span", "span_start", "generic")
FORBIDDING = ("other", "past", "wish", "promo", "parcel", "reply", "abuse", "private", "order", "foreign")
SENTENCE_SCORES = ("praise", "complaint", "forbidden", "safety", "health", *FORBIDDING)


class Window(NamedTuple):
    ids: list[int]
    sentences: list[tuple[int, slice]]  # each one's number in the review, and its place among the ids


def windows(sentences: Sequence[Sequence[int]], first: int, separator: int) -> Iterator[Window]:
    """Packs whole sentences, so that each is read once and with its neighbours. A huge one loses its end."""
    window = Window([first], [])
    for number, ids in enumerate(sentences):
        ids = ids[:LONGEST_SENTENCE]
        if len(window.ids) + len(ids) + 1 > LONGEST:
            yield window
            start = max(window.sentences[-1][1].start, len(window.ids) - CONTEXT - 1)
            window = Window([first, *window.ids[start:]], [])
        if ids:
            window.sentences.append((number, slice(len(window.ids), len(window.ids) + len(ids))))
            window.ids.extend([*ids, separator])
    if window.sentences:
        yield window

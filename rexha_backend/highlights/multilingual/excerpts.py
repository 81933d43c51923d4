"""The parts of a sentence that a quote could show. These patterns find only form: `appeal` judges sense."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from rexha_backend.languages import UNSPACED
from rexha_backend.reading.opinions import Opinion

# Punctuation between clauses. That within a number is not, nor is a full stop that may end an abbreviation.
_BREAK = re.compile(r"\s*(?:(?:(?<!\d)[,:]|[,:](?!\d)|[;!\u2026]|\.{2,}|(?<=\w{4})\.(?!\d)|\s-\s)\s*)+")
_BRACKETED = re.compile(r"\([^)]*\)?|\u00ab[^\u00bb]*\u00bb?|[\"\u201c\u201e][^\"\u201c\u201d]*.?")
_JOINING_WORD = re.compile(r" (?:y|e|ed|et|und|en) ")  # "and"; any other, such as "si" or "sin", may limit
_TIDYING = (
    (re.compile(r"([!,])\1+"), r"\1"),
    (re.compile(r" +(?=[,.)])|(?<=\() +"), ""),
    (re.compile(r"(?<=[,;])(?=[^\W\d])|(?<=\w)(?=\(\w{3})"), " "),
)
_SPACED_END = re.compile(r"[\w)%\u20ac][ .!\u2026]*$")


class Excerpt(NamedTuple):
    text: str
    start: int  # in its sentence
    end: int
    dropped: tuple[str, ...] = ()  # the rest of the sentence, a clause at a time

    def holds(self, opinion: Opinion) -> bool:
        return self.start <= opinion.start and opinion.end <= self.end


def tidied(text: str) -> str:
    """With an opening capital, plain spacing and one closing mark. No word changes."""
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    if end := _SPACED_END.search(text):
        text = text[: end.start() + 1] + ("!" if "\u00a1" in text else ".")
    first, _, _ = text.partition(" ")
    return text[0].upper() + text[1:] if first.islower() else text


def verbatim(opinion: Opinion) -> Excerpt:
    return Excerpt(opinion.quote, 0, len(opinion.quote))


def whole(opinion: Opinion) -> Excerpt:
    excerpt = verbatim(opinion)
    return excerpt if opinion.language in UNSPACED else excerpt._replace(text=tidied(excerpt.text))


def cuts(opinion: Opinion, beside: Sequence[Opinion]) -> Iterator[Excerpt]:
    """Runs of clauses around its span, if `beside`, which are all the sentence's opinions, only praise."""
    sentence = opinion.quote
    if opinion.language in UNSPACED or "?" in sentence or any(each.polarity < 0 for each in beside):
        return
    clauses = _clauses(sentence, sorted((each.start, each.end) for each in beside))
    texts = [tidied(sentence[start:end]) for start, end in clauses]
    judging = [at for at, (start, end) in enumerate(clauses) if any(start <= o.start < end for o in beside)]
    firsts = (at for at in dict.fromkeys([0, *judging]) if clauses[at][0] <= opinion.start)
    lasts = (at for at in judging if clauses[at][1] >= opinion.end)
    for first, last in product(firsts, lasts):
        # Without punctuation before it, a clause opens with its conjunction.
        opens = first == 0 or sentence[clauses[first - 1][1] : clauses[first][0]] != " "
        dropped = *texts[:first], *texts[last + 1 :]
        # No model can tell what a ":(" takes back.
        if opens and dropped and all(any(map(str.isalpha, each)) for each in dropped):
            start, end = clauses[first][0], clauses[last][1]
            yield Excerpt(tidied(sentence[start:end]), start, end, dropped)


def _clauses(sentence: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Parted by punctuation, or by an "and" between two of the reader's spans. No span is parted."""
    breaks = [each.span() for each in _BREAK.finditer(sentence)]
    breaks += [(a, a + 1) for (_, a), (b, _) in pairwise(spans) if _JOINING_WORD.fullmatch(sentence, a, b)]
    unbroken = [*spans, *(each.span() for each in _BRACKETED.finditer(sentence))]
    free = (each for each in sorted(breaks) if not any(start < each[0] < end for start, end in unbroken))
    edges = [0, *(edge for each in free for edge in each), len(sentence)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

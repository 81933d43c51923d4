"""The examples of guides/writing.md: quotes, their statement, and which of them support it."""

import json
import re
from functools import cache
from typing import NamedTuple

from recipes.common import DATA
from recipes.sources import public_reviews, read_dmaste
from rexha_backend.highlights.writer import NONE, Excerpt, Worded
from rexha_backend.reading.opinions import Opinion

_MARKED = re.compile(r"(~?)([^{}]*)\{([^{}]+)\}([^{}]*)")


class Group(NamedTuple):
    shown: list[Opinion]  # to the writer
    worded: Worded
    supporting: list[str]
    others: list[str]  # sentences near the topic that do not support the statement
    grade: str = "ship"
    shared_words: tuple[str, ...] = ()

    @property
    def excerpt(self):
        return Excerpt(tuple(self.shown), self.shared_words)


def written_groups():
    for file in sorted((DATA / "writer").glob("*.tsv")):
        for line in filter(None, file.read_text("utf-8").splitlines()):
            _, mark, quotes, statement, label, near_miss = [*line.split("\t"), "", ""][:6]
            shown, supporting, others = [], [], [near_miss] if near_miss else []
            for quote in quotes.split(" | "):
                stray, before, span, after = _MARKED.fullmatch(quote).groups()
                polarity = 1 if mark == "+" else -1
                shown.append(Opinion(before + span + after, len(before), len(before + span), polarity))
                (others if stray else supporting).append(shown[-1].quote)
            yield Group(
                shown, Worded() if statement == NONE else Worded(statement, label), supporting, others
            )


@cache
def review_texts(public, source):
    if "/" in source:  # one of DMASTE's labelled files
        reviews = read_dmaste(public / f"opinions/dmaste/{source}.txt")
        return [" ".join(sentence.text for sentence in review) for review in reviews]
    return public_reviews(public, source)


def _sentence(public, source, row=None, start=None, end=None):
    return source if row is None else review_texts(public, source)[row][start:end]


def labelled_groups(public, file):
    """A quote is a model-written sentence, or `source, row, start, end`, and then its span's two ends."""
    for line in file.read_text("utf-8").splitlines():
        row = json.loads(line)
        quotes = [
            Opinion(_sentence(public, *place), first, last, row["polarity"])
            for *place, first, last in row["quotes"]
        ]
        yield Group(
            quotes[: row.get("shown")],
            Worded(row["statement"], row["label"]),
            [each.quote for at, each in enumerate(quotes) if at in row.get("supporting", ())],
            [each.quote for at, each in enumerate(quotes) if at not in row.get("supporting", ())],
            row.get("grade", "ship"),
            tuple(row.get("shared_words", ())),
        )

"""The examples of guides/writing.md: quotes, their statement, and which of them support it."""

import json
import re
from functools import cache
from typing import NamedTuple

from recipes.common import DATA
from recipes.sources import public_reviews, read_dmaste
from rexha_backend.highlights.writer import NONE, Worded
from rexha_backend.reading.opinions import Opinion

_MARKED = re.compile(r"([^{}]*)\{([^{}]+)\}([^{}]*)")


class Group(NamedTuple):
    shown: list[Opinion]  # to the writer
    worded: Worded
    supporting: list[str]
    others: list[str]  # sentences near the topic that do not support the statement
    grade: str = "ship"

    @property
    def excerpt(self):
        return tuple(self.shown)


def written_groups():
    for fields in _rows("writer"):
        _, mark, quotes, statement, label, near_miss = fields[:6]
        shown, supporting, others = [], [], [near_miss] if near_miss else []
        for quote in quotes.split(" | "):
            shown.append(_opinion(quote.removeprefix("~"), mark))
            (others if quote.startswith("~") else supporting).append(shown[-1].quote)
        yield Group(shown, Worded() if statement == NONE else Worded(statement, label), supporting, others)


def untidy_groups():
    """Model-written to look like the groups of a build."""
    for mark, quotes, statement, label, topic, broad, *_ in _rows("writer/untidy"):
        shown = [_opinion(quote, mark) for quote in quotes.split(" | ")]
        worded = Worded() if statement == NONE else Worded(statement, label, topic)
        yield Group(shown, worded, [], [], "generic" if broad else "ship")


def _rows(folder):
    for file in sorted((DATA / folder).glob("*.tsv")):
        for line in filter(None, file.read_text("utf-8").splitlines()):
            yield [*line.split("\t"), "", "", ""]


def _opinion(marked, mark):
    before, span, after = _MARKED.fullmatch(marked).groups()
    return Opinion(before + span + after, len(before), len(before + span), 1 if mark == "+" else -1)


@cache
def review_texts(public, source):
    if "/" in source:  # one of DMASTE's labelled files
        reviews = read_dmaste(public / f"opinions/dmaste/{source}.txt")
        return [" ".join(sentence.text for sentence in review) for review in reviews]
    return public_reviews(public, source)


def _sentence(public, source, row=None, start=None, end=None):
    return source if row is None else review_texts(public, source)[row][start:end]


def labelled_groups(public, file, mended=False):
    """A quote is a model-written sentence, or `source, row, start, end`, and then its span's two ends.

    With `mended`, a statement that has a mend gives way to it.
    """
    for line in file.read_text("utf-8").splitlines():
        row = json.loads(line)
        row |= row.get("mend", {}) if mended else {}
        quotes = [
            Opinion(_sentence(public, *place), first, last, row["polarity"])
            for *place, first, last in row["quotes"]
        ]
        yield Group(
            quotes[: row.get("shown")],
            Worded(row["statement"], row["label"], row.get("topic", "")),
            [each.quote for at, each in enumerate(quotes) if at in row.get("supporting", ())],
            [each.quote for at, each in enumerate(quotes) if at not in row.get("supporting", ())],
            row.get("grade", "ship"),
        )

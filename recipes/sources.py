"""The public data that shipped weights may learn from: DMASTE's four source domains, and Skytrax's seats."""

import ast
import csv
import gzip
import re
from functools import cache
from typing import NamedTuple

from rexha_backend.reading.sentences import split

DOMAINS = ("beauty", "electronics", "fashion", "home")
POLARITIES = {"POS": "+", "NEG": "-"}
NEAR = 40  # characters between an aspect and its opinion, within which they make one span

_SPACE_BEFORE = re.compile(r" (?=[.,!?;:%)]|'(?:s|t|ve|m|re|ll|d)\b|n't\b)", re.IGNORECASE)
_SPACE_AFTER = re.compile(r"(?<=[($]) ")


class Sentence(NamedTuple):
    text: str
    spans: list[tuple[str, int, int]]  # a mark of guides/reading.md, the start and the end
    flags: frozenset[str] | None  # None: not labelled


def detokenise(text):
    return _SPACE_AFTER.sub("", _SPACE_BEFORE.sub("", text))


def read_dmaste(file):
    """Each review's sentences, with the spans that people marked."""
    for line in file.read_text("utf-8").splitlines():
        spaced, triplets, _ = line.rsplit("####", 2)
        tokens, sentences = spaced.split(" "), split(detokenise(spaced))
        # Splitting may drop a list's bullets, so each token is looked for after the last.
        joined, places, at = "\n".join(sentences), [], 0
        for token in tokens:
            found = joined.find(token, at, at + len(token) + 2)
            places.append((found, found + len(token)) if found >= 0 else (at, at))
            at = places[-1][1]
        spans = [[] for _ in sentences]
        for aspect, opinion, polarity in ast.literal_eval(triplets):
            if polarity not in POLARITIES:
                continue
            start, end = places[opinion[0]][0], places[opinion[-1]][1]
            number, offset = joined.count("\n", 0, start + 1), joined.rfind("\n", 0, start + 1) + 1
            limit = offset + len(sentences[number])
            first, last = places[aspect[0]][0], places[aspect[-1]][1]
            if aspect[0] >= 0 and max(offset, start - NEAR) <= first and last <= min(limit, end + NEAR):
                start, end = min(start, first), max(end, last)
            spans[number].append((POLARITIES[polarity], start - offset, min(end, limit) - offset))
        yield [Sentence(text, own, None) for text, own in zip(sentences, spans, strict=True)]


@cache
def public_reviews(public, source):
    """The texts of `seats`, or a DMASTE domain's unlabelled ones, by row from 0."""
    if source == "seats":
        with gzip.open(public / "seats/reviews.csv.gz", "rt", encoding="utf-8") as file:
            return [" ".join(row["text"].split()) for row in csv.DictReader(file)]
    with gzip.open(public / f"opinions/dmaste/{source}/unlabelled.txt.gz", "rt", encoding="utf-8") as file:
        return [detokenise(line.rstrip("\n").partition(" #### ")[2]) for line in file]

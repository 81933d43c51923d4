"""Model-written opinions in all nine languages, joined into sentences in which each is a span."""

import csv
import random
from typing import NamedTuple

from recipes.common import DATA
from rexha_backend.languages import ENGLISH, UNSPACED
from rexha_backend.words import capitalised

HELD_OUT = 10  # one opinion in this many
_COMMAS = {"ja": "\u3001", "zh": "\uff0c"}


class Joined(NamedTuple):
    text: str
    spans: list[tuple[int, int]]
    rows: list[dict[str, str]]  # each span, by language


def parallel_opinions():
    """Those to train on, and those held out."""
    with (DATA / "matcher/parallel.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [row for at, row in enumerate(rows) if at % HELD_OUT], rows[::HELD_OUT]


def join(rows, language=ENGLISH):
    comma, spans, at = _COMMAS.get(language, ", "), [], 0
    for row in rows:
        spans.append((at, at + len(row[language])))
        at = spans[-1][1] + len(comma)
    text = capitalised(comma.join(row[language] for row in rows))
    return Joined(text + ("\u3002" if language in UNSPACED else "."), spans, rows)


def sentences(rows, language, rounds):
    """Each opinion alone, and then `rounds` times with one other."""
    rng = random.Random(language)
    yield from (join([row], language) for row in rows)
    for _ in range(rounds):
        order = rng.sample(rows, len(rows))
        yield from (join(pair, language) for pair in zip(order[::2], order[1::2], strict=False))

"""The examples of guides/points.md: an item's opinions, its points, and who supports or disputes each."""

import json
import re
from typing import NamedTuple

from recipes.common import DATA
from recipes.groups import review_texts
from rexha_backend.highlights.writer import Worded
from rexha_backend.reading.opinions import Opinion
from rexha_backend.reading.sentences import split

HELD_OUT = 20  # one item in this many
TAGGED = re.compile(r"\{(\S+) ([^{}]+)\}")
_POLARITIES = {"+": 1, "-": -1}


class Point(NamedTuple):
    polarity: int
    level: int
    worded: Worded
    supporting: list[int]  # places among the item's opinions
    disputing: list[int]


class Item(NamedTuple):
    opinions: list[Opinion]
    points: list[Point]


def all_items(public):
    """Those to train on, and those held out."""
    items = [*written_items(), *labelled_items(public)]
    return [item for at, item in enumerate(items) if at % HELD_OUT], items[::HELD_OUT]


def written_items():
    for file in sorted((DATA / "items").glob("*.txt")):
        for block in re.split(r"^# .*\n", file.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            yield _written_item([line for line in block.splitlines() if line.strip()])


def _written_item(lines):
    points, opinions = {}, []
    for line in (line for line in lines if not line.startswith(">")):
        letter, mark, level, wording = line.split(" ", 3)
        points[letter] = Point(_POLARITIES[mark], int(level), Worded(*wording.split(" | ")), [], [])
    for review in (line[2:] for line in lines if line.startswith(">")):
        for tag, quote, start, end in _tagged_spans(review):
            supported, *disputed = tag.split("!")
            signs = [_POLARITIES.get(supported, 1)]
            for letter in (letter for letter in "".join(disputed) if letter in points):
                points[letter].disputing.append(len(opinions))
                signs.append(-points[letter].polarity)
            for letter in (letter for letter in supported if letter in points):
                points[letter].supporting.append(len(opinions))
                signs.append(points[letter].polarity)
            opinions.append(Opinion(quote, start, end, signs[-1], generic=tag == "0"))
    return Item(opinions, list(points.values()))


def _tagged_spans(review):
    """Each tag, with the sentences that its span touches, and the span's place in them."""
    text = TAGGED.sub(r"\2", review)
    starts = [0]
    for sentence in split(text):
        starts.append(max(text.find(sentence, starts[-1]), starts[-1]) + len(sentence) + 1)
    for found in TAGGED.finditer(review):
        start = len(TAGGED.sub(r"\2", review[: found.start()]))
        end = start + len(found[2])
        first = max(at for at in starts if at <= start)
        last = min((at for at in starts if at > end), default=len(text))
        yield found[1], text[first:last].rstrip(), start - first, end - first


def labelled_items(public):
    """An opinion is `row, start, end` in its source, then its span's two ends and its polarity."""
    for line in (DATA / "items/labels.jsonl").read_text("utf-8").splitlines():
        item = json.loads(line)
        texts = review_texts(public, item["source"])
        yield Item(
            [Opinion(texts[row][start:end], *rest) for row, start, end, *rest in item["opinions"]],
            [
                Point(polarity, level, Worded(statement, label), supporting, disputing)
                for polarity, level, statement, label, supporting, disputing in item["points"]
            ],
        )

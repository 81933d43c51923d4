"""The examples of guides/verdicts.md: the writer's statements of whole items, graded beside the reviews.

`write` makes sheets of the listings that have no verdicts yet. A model's answers go beside each sheet, as
`*.answers`, and `collect` adds them to `data/checker/verdicts.jsonl`.
"""

import argparse
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from recipes.catalogue import Listing, named_listings
from recipes.common import DATA
from recipes.groups import review_texts
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.commonness import UNMEASURED
from rexha_backend.highlights.items import ItemHighlighter
from rexha_backend.highlights.writer import ShippedWriter
from rexha_backend.reading.reader import Reader
from rexha_backend.reading.sentences import split_review
from rexha_backend.settings import load_settings

FILE = DATA / "checker/verdicts.jsonl"
SHEET = 250  # statements
HELD_OUT = 5  # one item in this many
STANCES = ("supports", "half", "disputes")  # in the order of the answers, and of the forecast
_ANSWER = re.compile(r"(\d+) +([vsuem]) *\|(.*)\|(.*)\|(.*)")


class Verdict(NamedTuple):
    statement: str
    polarity: int
    quotes: list[str]  # that it was written from
    grade: str
    stances: dict[tuple[int, str], str]  # by a review's row and a sentence of it


class Judged(NamedTuple):
    listing: Listing
    verdicts: list[Verdict]


def judged_items(public):
    """Those to train on, and those held out."""
    written, training, held_out = named_listings(), [], []
    for row in _rows():
        if source := row.get("source"):
            listing = Listing(source, {at: review_texts(public, source)[at] for at in row["rows"]})
        else:
            listing = written[row["name"]]
        judged = Judged(listing, [_verdict(each, listing) for each in row["statements"]])
        (training if zlib.crc32(row["name"].encode()) % HELD_OUT else held_out).append(judged)
    return training, held_out


def _rows():
    return map(json.loads, FILE.read_text("utf-8").splitlines())


def _verdict(fields, listing):
    """A sentence is written down as its review's row, its start and its end."""
    quotes = [listing.texts[row][start:end] for row, start, end in fields["quotes"]]
    stances = {
        (row, listing.texts[row][start:end]): stance
        for stance in STANCES
        for row, start, end in fields[stance]
    }
    return Verdict(fields["statement"], fields["polarity"], quotes, fields["grade"], stances)


def _place(sentence, texts):
    places = ((row, text.find(sentence)) for row, text in texts.items())
    return next(([row, at, at + len(sentence)] for row, at in places if at >= 0), None)


def _sample(name, listing, highlighter, reader, writer):
    """An item's row without its verdicts, and its lines on a sheet."""
    commissions = highlighter.commissions([listing.read(reader)], UNMEASURED)
    statements = {}
    for commission, answers in zip(commissions, writer.write(commissions), strict=True):
        for excerpt, worded in zip(commission.groups, answers, strict=True):
            if worded and worded.statement:
                quotes = list(filter(None, (_place(each.quote, listing.texts) for each in excerpt)))
                said = {"statement": worded.statement, "polarity": excerpt[0].polarity, "quotes": quotes}
                statements.setdefault(worded.statement, said)
    lines, places = [f"\n# {name}   (title: {listing.title})"], []
    for row, text in listing.texts.items():
        sentences = split_review("", text)
        lines.append("> " + " ".join(f"[{at}] {each}" for at, each in enumerate(sentences, len(places) + 1)))
        places += [_place(each, {row: text}) for each in sentences]
    for number, each in enumerate(statements.values(), 1):
        lines.append(f"{number} {'+' if each['polarity'] > 0 else '-'} {each['statement']}")
    return {"places": places, "statements": list(statements.values())}, lines


def write(folder, prefix):
    settings = load_settings()
    reader, writer = Reader(settings), ShippedWriter(settings)
    highlighter, done = ItemHighlighter(reader, Checker(settings), writer), {row["name"] for row in _rows()}
    samples, count = {}, 0
    folder.mkdir(parents=True)
    for name, listing in named_listings().items():
        if name.startswith(prefix) and name not in done:
            samples[name], lines = _sample(name, listing, highlighter, reader, writer)
            with (folder / f"sheet{count // SHEET}.txt").open("a", encoding="utf-8") as sheet:
                print(*lines, sep="\n", file=sheet)
            count += len(samples[name]["statements"])
    writer.close()
    (folder / "samples.json").write_text(json.dumps(samples))


def collect(folder):
    samples, rows = json.loads((folder / "samples.json").read_text()), {row["name"]: row for row in _rows()}
    for file in sorted(folder.glob("*.answers")):
        for block in re.split(r"(?m)^# *", file.read_text("utf-8"))[1:]:
            name, judged = block.split()[0], []
            places = samples[name]["places"]
            for number, grade, *lists in _ANSWER.findall(block):
                stances = {
                    stance: [place for at in numbers.split() if (place := places[int(at) - 1])]
                    for stance, numbers in zip(STANCES, lists, strict=True)
                }
                judged.append(samples[name]["statements"][int(number) - 1] | {"grade": grade} | stances)
            rows[name] = {"name": name, "statements": judged}
    lines = (json.dumps(row, separators=",:", ensure_ascii=False) + "\n" for row in rows.values())
    FILE.write_text("".join(lines), "utf-8")


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.verdicts", description=__doc__)
    parser.add_argument("step", choices=["write", "collect"])
    parser.add_argument("folder", type=Path, help="for the sheets")
    parser.add_argument("--only", default="", help="the start of a path in data/, such as reviews/verdicts")
    args = parser.parse_args()
    if args.step == "write":
        write(args.folder, args.only)
    else:
        collect(args.folder)


if __name__ == "__main__":
    main()

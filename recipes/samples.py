"""Writes sheets of the groups that a build makes, to be labelled, and collects the labels.

For the `writer`, each group is to be worded as guides/writing.md says. For the `checker`, the shipped
writer's own statement of each is to be graded and mended as guides/checking.md says. Answers go beside
each sheet, as `*.answers`. The two never share an item.
"""

import argparse
import json
from pathlib import Path

from recipes.catalogue import public_listings, written_listings
from recipes.common import DATA
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.commonness import UNMEASURED
from rexha_backend.highlights.items import ItemHighlighter
from rexha_backend.highlights.writer import NONE, Commission, ShippedWriter, prompt_lines
from rexha_backend.reading.reader import Reader
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings

SHEET = 500


def excerpts(args, settings, writer):
    """Each group as the writer sees it, with how it is written down."""
    reader = Reader(settings)
    highlighter = ItemHighlighter(reader, Checker(settings), writer)
    encoder, half = Encoder(settings.encoder, settings), int(args.adapter == "checker")
    for listing in (
        *public_listings(args.public, encoder, args.public_items, half),
        *written_listings(args.adapter, half),
    ):
        for commission in highlighter.commissions([listing.read(reader)], UNMEASURED):
            for excerpt in commission.groups:
                places = [listing.place(opinion) for opinion in excerpt]
                if all(places):
                    yield excerpt, {"polarity": excerpt[0].polarity, "quotes": places}


def write(args):
    settings = load_settings()
    writer = ShippedWriter(settings)
    samples = list(excerpts(args, settings, writer))
    if args.adapter == "checker":
        (answers,) = writer.write([Commission("", [excerpt for excerpt, _ in samples])])
        answered = zip(samples, answers, strict=True)
        samples = [
            (shown, row | each._asdict()) for (shown, row), each in answered if each and each.statement
        ]
    writer.close()
    args.folder.mkdir(parents=True, exist_ok=True)
    (args.folder / "samples.json").write_text(json.dumps([row for _, row in samples]))
    for start in range(0, len(samples), SHEET):
        with (args.folder / f"sheet{start // SHEET}.txt").open("w", encoding="utf-8") as sheet:
            for number, (excerpt, row) in enumerate(samples[start : start + SHEET], start):
                said = ["=> {statement} | {label} | {topic}".format(**row)] if "statement" in row else []
                print(number, "\n  ".join([*prompt_lines(excerpt), *said]), file=sheet)


def collect(args):
    samples = json.loads((args.folder / "samples.json").read_text())
    with (DATA / args.adapter / "built.jsonl").open("w", encoding="utf-8") as labels:
        for file in sorted(args.folder.glob("*.answers")):
            for line in filter(None, file.read_text("utf-8").splitlines()):
                number, *answer = line.rstrip().split("\t")
                if args.adapter == "writer":
                    row = samples[int(number)] | _worded(*answer)
                else:
                    grade, *mend = answer
                    row = samples[int(number)] | {"grade": grade} | ({"mend": _worded(*mend)} if mend else {})
                print(json.dumps(row, separators=",:", ensure_ascii=False), file=labels)


def _worded(statement, label="", topic="", broad=""):
    grade = "generic" if broad else "ship"
    return {
        "statement": "" if statement == NONE else statement,
        "label": label,
        "topic": topic,
        "grade": grade,
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.samples", description=__doc__)
    parser.add_argument("step", choices=["write", "collect"])
    parser.add_argument("adapter", choices=["writer", "checker"])
    parser.add_argument("public", type=Path, help="the folder with opinions/dmaste")
    parser.add_argument("folder", type=Path, help="for the sheets")
    parser.add_argument("--public-items", type=int, default=150)
    args = parser.parse_args()
    (write if args.step == "write" else collect)(args)


if __name__ == "__main__":
    main()

"""Writes sheets of the groups that a build makes, to be labelled, and collects the labels.

For the `writer`, each group is to be worded as guides/writing.md says. For the `checker`, the shipped
writer's own statement of each is to be graded as guides/checking.md says. Answers go beside each sheet,
as `*.answers`. The two never share an item.
"""

import argparse
import json
import random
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

SHEET = 450
LONE_SHARE = 0.15  # of groups, which are shown by one quote as on a second try


def excerpts(args, settings, writer):
    """Each group as the writer sees it, with how it is written down."""
    reader, rng = Reader(settings), random.Random(0)
    highlighter = ItemHighlighter(reader, Checker(settings), writer)
    encoder, half = Encoder(settings.encoder, settings), int(args.adapter == "checker")
    for listing in (
        *public_listings(args.public, encoder, args.public_items, half),
        *written_listings(args.adapter, half),
    ):
        for commission in highlighter.commissions([listing.read(reader)], UNMEASURED):
            for excerpt in commission.groups:
                if rng.random() < LONE_SHARE:
                    excerpt = excerpt._replace(opinions=excerpt.opinions[-1:])
                places = [listing.place(opinion) for opinion in excerpt.opinions]
                row = {"polarity": excerpt.opinions[0].polarity, "shared_words": excerpt.shared_words}
                if all(places):
                    yield excerpt, row | {"quotes": places}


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
                said = [f"Reviewers say {row['statement']}."] if "statement" in row else []
                print(number, "\n  ".join([*prompt_lines(excerpt), *said]), file=sheet)


def collect(args):
    samples = json.loads((args.folder / "samples.json").read_text())
    with (DATA / args.adapter / "built.jsonl").open("w", encoding="utf-8") as labels:
        for file in sorted(args.folder.glob("*.answers")):
            for line in filter(None, file.read_text("utf-8").splitlines()):
                number, answer, label = [*line.split("\t"), ""][:3]
                worded = {"statement": "" if answer == NONE else answer, "label": label}
                row = samples[int(number)] | (worded if args.adapter == "writer" else {"grade": answer})
                print(json.dumps(row, separators=",:", ensure_ascii=False), file=labels)


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.samples", description=__doc__)
    parser.add_argument("step", choices=["write", "collect"])
    parser.add_argument("adapter", choices=["writer", "checker"])
    parser.add_argument("public", type=Path, help="the folder with opinions/dmaste")
    parser.add_argument("folder", type=Path, help="for the sheets")
    parser.add_argument("--public-items", type=int, default=75)
    args = parser.parse_args()
    (write if args.step == "write" else collect)(args)


if __name__ == "__main__":
    main()

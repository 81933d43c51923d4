"""Samples of the writer's own output, for a model to grade as guides/checking.md says.

`write` makes the sheets. `collect` joins the grades, saved beside each sheet as `*.grades`, to the samples.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from recipes.common import DATA
from recipes.groups import review_texts
from recipes.reader import written_passages
from recipes.sources import DOMAINS
from rexha_backend.highlights.items import MAY_SUPPORT
from rexha_backend.highlights.writer import Commission, ShippedWriter, marked
from rexha_backend.reading.reader import Reader
from rexha_backend.settings import load_settings

SHEET = 300
LETTERS = "abcdef"
PASSAGES = ("food-and-places.txt", "many-goods.txt", "second/chatty.txt")


def read_pool(reader, texts, source):
    """Specific opinions, their vectors, and how each is written down: no public text is."""
    found = []
    for row, (text, reading) in enumerate(zip(texts, reader.read([("", t) for t in texts]), strict=True)):
        for opinion, vector in zip(reading.opinions, reading.matrix(), strict=True):
            if opinion.span and not opinion.generic and (at := text.find(opinion.quote)) >= 0:
                place = [source, row, at, at + len(opinion.quote)] if source else [opinion.quote]
                found.append((opinion, vector, [*place, opinion.start, opinion.end], row))
    return found


def neighbours(pool, vectors, lead, target, least):
    """The nearest to `target`, of the lead's polarity and from different reviews."""
    cosines, rows = vectors @ target, {pool[lead][3]}
    for at in np.argsort(-cosines)[:30]:
        if (
            cosines[at] >= least
            and pool[at][0].polarity == pool[lead][0].polarity
            and pool[at][3] not in rows
        ):
            rows.add(pool[at][3])
            yield at


def sample(pool, count, reader, writer, rng):
    vectors = np.array([vector for _, vector, _, _ in pool])
    groups = [
        [lead, *list(neighbours(pool, vectors, lead, vectors[lead], 0.55))[: rng.choice([0, 1, 2, 2])]]
        for lead in rng.sample(range(len(pool)), min(count, len(pool)))
    ]
    (answers,) = writer.write([Commission("", [[pool[at][0] for at in group] for group in groups])])
    written = [(group, worded) for group, worded in zip(groups, answers, strict=True) if worded and worded[0]]
    meanings = reader.encoder.encode([worded.statement for _, worded in written])
    for (group, worded), meaning in zip(written, meanings, strict=True):
        near = [at for at in neighbours(pool, vectors, group[0], meaning, MAY_SUPPORT) if at not in group][
            :10
        ]
        quotes = [pool[at] for at in [*group, *rng.sample(near, min(3, len(near)))]]
        row = {"polarity": quotes[0][0].polarity, **worded._asdict(), "shown": len(group)}
        yield row | {"quotes": [place for _, _, place, _ in quotes]}, [marked(each[0], 99) for each in quotes]


def letters_of(row):
    return LETTERS[: row["shown"]] + LETTERS[3 : 3 + len(row["quotes"]) - row["shown"]]


def write(args):
    settings, rng = load_settings(), random.Random(0)
    reader, writer, samples = Reader(settings), ShippedWriter(settings), []
    for name in PASSAGES:
        texts = [" ".join(each.text for each in passage) for passage in written_passages(name)]
        samples += sample(read_pool(reader, texts, None), args.count // 5, reader, writer, rng)
    for source in (f"{domain}/test" for domain in DOMAINS):
        pool = read_pool(reader, review_texts(args.public, source)[:250], source)
        samples += sample(pool, args.count // 10, reader, writer, rng)
    writer.close()
    rng.shuffle(samples)
    args.folder.mkdir(parents=True, exist_ok=True)
    (args.folder / "samples.json").write_text(json.dumps([row for row, _ in samples]))
    for start in range(0, len(samples), SHEET):
        lines = []
        for number, (row, quotes) in enumerate(samples[start : start + SHEET], start):
            lines.append(f"{number} {'+' if row['polarity'] > 0 else '-'} Reviewers say {row['statement']}.")
            lines += [f" {letter} {quote}" for letter, quote in zip(letters_of(row), quotes, strict=True)]
        (args.folder / f"sheet{start // SHEET}.txt").write_text("\n".join(lines) + "\n", "utf-8")


def collect(args):
    samples = json.loads((args.folder / "samples.json").read_text())
    with (DATA / "checker/graded.jsonl").open("w") as graded:
        for file in sorted(args.folder.glob("*.grades")):
            for number, grade, letters in map(str.split, file.read_text().splitlines()):
                row = samples[int(number)]
                supporting = [at for at, letter in enumerate(letters_of(row)) if letter in letters]
                print(
                    json.dumps(row | {"grade": grade, "supporting": supporting}, separators=",:"), file=graded
                )


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.samples", description=__doc__)
    parser.add_argument("step", choices=["write", "collect"])
    parser.add_argument("public", type=Path, help="the folder with opinions/dmaste")
    parser.add_argument("folder", type=Path, help="for the sheets")
    parser.add_argument("--count", type=int, default=2000)
    args = parser.parse_args()
    (write if args.step == "write" else collect)(args)


if __name__ == "__main__":
    main()

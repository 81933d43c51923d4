"""The reader against people's labels: does a sentence hold praise, or a complaint?

Each sentence is judged within its review, without a rating, and before the filter on what may be used.
With --languages, the sentences stand alone, and the multilingual reader judges them in every language.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np

from recipes.sources import read_dmaste
from rexha_backend.reading.multilingual import MultilingualReader
from rexha_backend.reading.reader import Reader
from rexha_backend.settings import load_settings

TEST_DOMAINS = ["book", "grocery", "pet", "toy"]


def measure(folder: Path, domains: list[str]) -> dict[str, float]:
    reviews = [review for domain in domains for review in read_dmaste(folder / domain / "dev.txt")]
    reader = Reader(load_settings())
    reader.judge([["The model is loaded before the clock starts."]])
    started = time.monotonic()
    judged = [
        each for review in reader.judge([[s.text for s in review] for review in reviews]) for each in review
    ]
    figures = {"sentences": len(judged), "sentences_per_second": len(judged) / (time.monotonic() - started)}
    for name, mark in (("praise", "+"), ("complaint", "-")):
        found = np.array([sentence.has(name) for sentence in judged])
        labelled = np.array(
            [mark in (span[0] for span in each.spans) for review in reviews for each in review]
        )
        figures |= {f"{name}_precision": labelled[found].mean(), f"{name}_recall": found[labelled].mean()}
    return {name: round(value, 3) for name, value in figures.items()}


def measure_languages(folder: Path) -> dict[str, dict[str, float]]:
    """`LANGUAGE.jsonl.gz` has a `text`, and whether it holds `praise` and a `complaint`, on each line."""
    reader = MultilingualReader(load_settings())
    files = {file.name.partition(".")[0]: file for file in sorted(folder.glob("*.jsonl.gz"))}
    figures = {code: _f1(reader.others, file) for code, file in files.items()}
    return {"english_reader": _f1(reader, files["en"])} | figures


def _f1(reader: Reader, file: Path) -> dict[str, float]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    judged, figures = reader.judge([[row["text"]] for row in rows]), {}
    for name in ("praise", "complaint"):
        found = np.array([any(sentence.has(name) for sentence in own) for own in judged])
        labelled = np.array([row[name] for row in rows])
        figures[f"{name}_f1"] = round(2 * (found & labelled).sum() / (found.sum() + labelled.sum()), 3)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="DMASTE, with a folder for each domain")
    parser.add_argument("--domains", nargs="+", default=TEST_DOMAINS)
    parser.add_argument("--languages", action="store_true", help="the folder is M-ABSA, a file a language")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    figures = measure_languages(args.folder) if args.languages else measure(args.folder, args.domains)
    print(json.dumps(figures, indent=None if args.json else 2))


if __name__ == "__main__":
    main()

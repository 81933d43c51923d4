"""Blind grading of served explanations: `sample` writes sheets for graders, and `score` reads their answers.

DIR is a round of `benchmarks.highlights`. Give a grader one file of DIR/explanation-sheets, which holds its
whole instruction, and nothing else of DIR.
"""

import argparse
import json
from pathlib import Path

from benchmarks.explanations.sample import sample
from benchmarks.explanations.score import render, score
from rexha_backend.cli import describe


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.explanations", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    sampling = commands.add_parser("sample", help="explain the round's items, and write sheets and a key")
    sampling.add_argument("--titles", type=Path, help="a table with item_id and title, for untitled items")
    scoring = commands.add_parser("score", help="read the answers in DIR/explanation-sheets")
    for command in (sampling, scoring):
        command.add_argument("folder", type=Path, metavar="DIR")
        command.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.command == "score":
        result, show = score(args.folder), render
    else:
        result, show = sample(args.folder, args.titles), describe
    print(json.dumps(result) if args.json else show(result))


if __name__ == "__main__":
    main()

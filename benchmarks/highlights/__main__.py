"""Blind grading of highlights: `sample` writes sheets for graders, and `score` reads their answers.

Give a grader one file of DIR/sheets, which holds its whole instruction, and nothing else of DIR.
The writer is whatever the `summariser` setting says.
"""

import argparse
import json
from pathlib import Path

from benchmarks.highlights.sample import sample
from benchmarks.highlights.score import render, score
from rexha_backend.cli import describe


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.highlights", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    sampling = commands.add_parser("sample", help="build some items, and write their sheets and a key")
    add = sampling.add_argument
    add("data", type=Path, nargs="+", metavar="DATA_DIR", help="holds reviews.*, and perhaps products.*")
    add("--items", type=int, default=20, metavar="N", help="from each folder; keep it the same in all rounds")
    add("--round", type=int, default=1, metavar="R", help="from 1; each takes the next N of a seeded order")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, beside those of other rounds")
    scoring = commands.add_parser("score", help="read the answers in DIR/sheets")
    scoring.add_argument("folder", type=Path, metavar="DIR")
    for command in (sampling, scoring):
        command.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.command == "score":
        result, show = score(args.folder), render
    elif min(args.items, args.round) < 1:
        parser.error("--items and --round start at 1")
    else:
        result, show = sample(args.data, args.items, args.round, args.out), describe
    print(json.dumps(result) if args.json else show(result))


if __name__ == "__main__":
    main()

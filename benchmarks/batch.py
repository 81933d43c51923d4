"""The rate of `rexha batch`, with and without the generator, against another release on the same pairs.

python -m benchmarks.batch WORKSPACE --peer CHECKOUT ITS_WORKSPACE --json
"""

import argparse
import csv
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.catalogues import scratch_workspace
from benchmarks.commands import rexha
from benchmarks.load import Slates
from rexha_backend.cli import describe

SLATE = 20


def write_pairs(workspace: Path, count: int, file: Path) -> None:
    slates, pairs = Slates(scratch_workspace(workspace)), []
    while len(pairs) < count:
        user, items = slates.draw(SLATE)
        pairs += [(user, item) for item in items]
    with file.open("w", newline="") as opened:
        csv.writer(opened).writerows([("user_id", "item_id"), *pairs[:count]])


def measure(
    workspace: Path, pairs: Path, seconds: float, *flags: str, checkout: Path | None = None
) -> dict[str, Any]:
    """A whole run counts its start and its output. One that is stopped counts from its first rows."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(workspace, Path(scratch, "workspace"), symlinks=True)
        output, journal = Path(scratch, "out.jsonl"), Path(scratch, "out.jsonl.partial")
        reached: dict[int, float] = {}  # when the journal was first seen at each size

        def watch(elapsed: float) -> None:
            if journal.exists():
                reached.setdefault(journal.stat().st_size, elapsed)

        arguments = "batch", pairs.resolve(), "--output", output, *flags
        run = rexha(copy, *arguments, kill_after=seconds, watch=watch, checkout=checkout)
        if finished := output.exists():
            lines = output.read_bytes().splitlines()
            rate = len(lines) / run["seconds"]
        else:
            written = journal.read_bytes() if journal.exists() else b""
            lines, rate = written.split(b"\n")[1:-1], _steady_rate(written, reached)
    rows = [json.loads(line) for line in lines]
    texts = [row for row in rows if row.get("text")]
    return {
        "per_second": round(rate, 1),
        "rows": len(rows),
        "finished": finished,
        "with_text": round(len(texts) / len(rows), 3),
        "generated": round(fmean(row["source"] == "generated" for row in texts), 3),
        "characters": round(fmean(len(row["text"]) for row in texts)),
        "peak_mb": run["peak_mb"],
    }


def _steady_rate(journal: bytes, reached: dict[int, float]) -> float:
    sizes = [size for size in reached if size > journal.find(b"\n") + 1]  # its first line is a header
    if len(sizes) < 3:
        raise SystemExit("A run was stopped before it had a rate. Raise --seconds.")
    first, last = sizes[1], sizes[-1]  # the very first may have caught a chunk half written
    return journal.count(b"\n", first, last) / (reached[last] - reached[first])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a built one, which is copied")
    parser.add_argument(
        "--peer", nargs=2, type=Path, metavar=("CHECKOUT", "WORKSPACE"), help="built from the same files"
    )
    parser.add_argument("--pairs", type=int, default=20_000, help="random slates of 20")
    parser.add_argument("--seconds", type=float, default=120, help="after which a run is stopped")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    runs = {"composed": (args.workspace, ["--no-generate"], None), "generated": (args.workspace, [], None)}
    if args.peer:
        runs["peer"] = args.peer[1], [], args.peer[0].resolve()
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        write_pairs(args.workspace, args.pairs, pairs := Path(scratch, "pairs.csv"))
        for name, (workspace, flags, checkout) in runs.items():
            figures[name] = measure(workspace, pairs, args.seconds, *flags, checkout=checkout)
            print(name, figures[name], file=sys.stderr)
    for name in ("composed", "generated") if args.peer else ():
        figures[f"{name}_over_peer"] = round(figures[name]["per_second"] / figures["peer"]["per_second"], 2)
    print(json.dumps(figures) if args.json else describe(figures))


if __name__ == "__main__":
    main()

"""Times `rexha ingest` on generated reviews: `python -m benchmarks.ingest [--reviews N] [--format F]`."""

import argparse
import csv
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import rexha
from rexha_backend.reading.sentences import split
from rexha_backend.sample import FOLDER

COLUMNS = ("user_id", "item_id", "rating", "date", "title", "text")


def generate(count: int) -> Iterator[tuple[object, ...]]:
    """Distinct reviews of about 450 characters, in random order, without ids; a fifth carry HTML."""
    with (FOLDER / "reviews.csv").open(encoding="utf-8") as file:
        sample = [sentence for row in csv.DictReader(file) for sentence in split(row["text"])]
    rng = random.Random(0)
    texts = [("<br />" if n % 5 == 0 else " ").join(rng.sample(sample, 6)) for n in range(5000)]
    for number in range(count):
        user, item = (int(count * share * rng.random() ** 2) for share in (0.2, 0.05))  # a few are popular
        date = datetime.fromtimestamp(1.4e9 + int(3e8 * rng.random()), UTC).isoformat(" ")
        yield f"U{user}", f"I{item}", 1 + number % 5, date, f"Review {number}", texts[number % 5000]


def write(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(generate(count))
        else:
            file.writelines(
                json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in generate(count)
            )


def measure(path: Path, workspace: Path) -> dict[str, float]:
    figures = rexha(workspace, "ingest", path)
    report = figures.pop("report")
    totals = {name: report[name] for name in ("reviews", "users", "items")}
    return totals | {"file_mb": round(path.stat().st_size / 1e6)} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"reviews.{args.format}"
        write(path, args.reviews)
        result = measure(path, Path(folder) / "workspace")
    print(json.dumps(result) if args.json else "\n".join(f"{k}: {v:,}" for k, v in result.items()))


if __name__ == "__main__":
    main()

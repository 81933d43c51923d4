"""How the costs grow when a catalogue has ten times the reviews, items and shoppers.

Each review copies the rating and the number of sentences of a real one in DATA_DIR, and draws those
sentences from real reviews of that rating. Each tenth of the large catalogue has its own tenth of the real
reviews, and the small catalogue has the first. So a sentence recurs as often in both, and no cache
favours either. Times are the processor's, and the two catalogues take turns at all but the build.
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from benchmarks.build import export_models
from benchmarks.catalogues import Row, Shop, read_shop, scratch_workspace, stored_tally
from benchmarks.commands import rexha
from rexha_backend import writes
from rexha_backend.building.refresh import Refresher
from rexha_backend.cli import describe
from rexha_backend.explain.explainer import Explainer
from rexha_backend.ingest import ingest
from rexha_backend.jobs.runner import Runner, next_task
from rexha_backend.privacy.erasure import erase
from rexha_backend.reading.sentences import split
from rexha_backend.store.queue import Scope
from rexha_backend.workspace import Workspace

FACTOR, SHOPPER_REVIEWS = 10, 5
SMALL_ITEMS, SMALL_ITEM_REVIEWS = 10, 20
"""In each tenth. The trials are on these, since a large item's own work would hide the store's."""


def recombined(shop: Shop, size: int, parts: int, item_reviews: int) -> Iterator[Row]:
    """`size` reviews for each of the first `parts` tenths."""
    real = [row for own in shop.reviews.values() for row in own if split(row["text"])]
    real.sort(key=lambda row: len(row["text"]))  # dealt in this order, the tenths are equally long
    for part in range(parts):
        rng, moulds, pools = random.Random(part), real[part::FACTOR], defaultdict(list)
        for row in moulds:
            pools[row["rating"]] += split(row["text"])
        for number in range(size):
            mould = rng.choice(moulds)
            sentences = rng.sample(pools[mould["rating"]], len(split(mould["text"])))
            yield {
                "review_id": f"r{part * size + number}",
                "user_id": f"u{rng.randrange(max(1, parts * size // SHOPPER_REVIEWS))}",
                "item_id": f"{part}-{_item(number, item_reviews)}",
                "rating": mould["rating"],
                "text": "\n\n".join(sentences),
            }


def _item(number: int, item_reviews: int) -> int:
    beyond = number - SMALL_ITEMS * SMALL_ITEM_REVIEWS
    return number // SMALL_ITEM_REVIEWS if beyond < 0 else SMALL_ITEMS + beyond // item_reviews


def built(shop: Shop, rows: Sequence[Row], folder: Path) -> dict[str, Any]:
    """The figures of a first build in `folder`, or of the one that was kept there."""
    record = folder.with_suffix(".json")
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        workspace = scratch_workspace(folder, rating_scale=shop.rating_scale)
        ingest(workspace, rows)
        export_models(workspace.settings)
        totals = workspace.store.totals()
        workspace.store.close()
        figures = rexha(folder, "build")
        report = figures["report"]
        record.write_text(
            json.dumps(
                {name: totals[name] for name in ("reviews", "items", "users")}
                | {
                    "words_a_review": round(statistics.mean(len(row["text"].split()) for row in rows), 1),
                    "summariser": workspace.settings.summariser,
                    "writer_calls": report["summariser"]["calls"],
                    "highlights": report["highlights"],
                    "peak_mb": figures["peak_mb"],
                    "disk_mb": sum(f.stat().st_size for f in folder.rglob("*") if f.is_file()) // 10**6,
                    "seconds": {"build": figures["processor_seconds"]},
                }
            )
        )
    return json.loads(record.read_bytes())


class Live:
    """A built catalogue, with a worker's models loaded. Each method is one trial, on that small item."""

    def __init__(self, workspace: Workspace, rows: Sequence[Row], stack: ExitStack) -> None:
        self._workspace, self._rows = workspace, {row["review_id"]: row for row in rows}
        self._runner = stack.enter_context(Runner(workspace))
        self._explainer = stack.enter_context(Explainer(workspace))
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def explain(self, number: int) -> None:
        """A new process, and a pair that is not cached."""
        figures = rexha(self._workspace.path, "explain", self._rows[f"r{number}"]["user_id"], f"0-{number}")
        self.seconds["cold_explain"].append(figures["processor_seconds"])

    def write(self, number: int) -> None:
        """Until the item's and the author's profiles and the index have the review."""
        old, item_id = self._rows[f"r{number}"], f"0-{number}"
        text = f"I have bought it {number + 2} times. {old['text']}"
        review = {"id": f"new{number}", "user_id": f"new{number}", "item_id": item_id, "text": text}
        before = stored_tally(self._workspace, item_id).reviews
        self._timed("live_write", lambda: self._work(writes.put(self._workspace, [review]).job))
        if stored_tally(self._workspace, item_id).reviews != before + 1:
            raise SystemExit("A live write did not reach its item's profile.")
        with closing(Refresher(self._workspace)) as fresh:  # the worker's would put off a second fold
            self._timed("graph_fold", fresh.graph)

    def erase(self, number: int) -> None:
        """Of a review that is being cited, on the next small item that cites any."""
        following = (f"0-{(number + n) % SMALL_ITEMS}" for n in range(SMALL_ITEMS))
        if (item_id := next(filter(self._cited, following), None)) is None:
            raise SystemExit("No small item's explanation cites a review.")
        review_id = self._cited(item_id)[0]
        receipt = self._timed("erasure", lambda: erase(self._workspace, "review", review_id))
        if review_id in self._cited(item_id):
            raise SystemExit("An erased review was served.")
        self._timed("purge", lambda: self._work(receipt.job))

    def _cited(self, item_id: str) -> list[str]:
        evidence = self._explainer.explain("", item_id, generate=False).evidence
        return [each.id for each in evidence if each.kind == "review"]

    def _work(self, job: int) -> None:
        while task := next_task(self._workspace, Scope(job, without=("graph",))):
            if failure := self._runner.run(task.kind, task.keys):
                raise SystemExit(failure)

    def _timed(self, name: str, work: Callable[[], Any]) -> Any:
        started = time.process_time()
        result = work()
        self.seconds[name].append(time.process_time() - started)
        return result


def measure(args: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    shop, result, lives = read_shop(args.data_dir), {}, {}
    with ExitStack() as stack:
        for name, parts in (("small", 1), ("large", FACTOR)):
            rows = list(recombined(shop, args.reviews, parts, args.item_reviews))
            folder = (args.keep or scratch) / f"{args.data_dir.name}-{len(rows)}-{args.item_reviews}"
            result[name] = built(shop, rows, folder)
            lives[name] = Live(scratch_workspace(shutil.copytree(folder, scratch / name)), rows, stack)
        for step in (Live.explain, Live.write, Live.erase):
            for number in range(1 + args.trials):
                for live in lives.values():
                    step(live, number)
    for name, live in lives.items():  # the first trial loads the models, or converts them
        trials = {step: [round(each, 4) for each in own[1:]] for step, own in live.seconds.items()}
        result[name]["seconds"] |= {step: statistics.median(own) for step, own in trials.items()}
        result[name]["trials"] = trials
    small, large = (result[name]["seconds"] for name in lives)
    return result | {"growth": {name: round(large[name] / small[name], 2) for name in small}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--reviews", type=int, default=10_000, help="in the small catalogue")
    parser.add_argument("--item-reviews", type=int, default=1000, help="of each item but the small ones")
    parser.add_argument(
        "--trials", type=int, default=7, choices=range(1, SMALL_ITEMS), help="for each figure but the build's"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build here, and reuse that next time")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.item_reviews < 1 or args.reviews < SMALL_ITEMS * SMALL_ITEM_REVIEWS:
        parser.error(f"--item-reviews starts at 1, and --reviews at {SMALL_ITEMS * SMALL_ITEM_REVIEWS}")
    with tempfile.TemporaryDirectory() as scratch:
        result = measure(args, Path(scratch))
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

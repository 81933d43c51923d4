"""How soon one new review changes a highlight's count on an item with 10,000, and what it asks of the writer.

DATA_DIR holds one `reviews.*` file. Its texts are all put on one item.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.catalogues import read_shop, scratch_workspace, stored_tally
from benchmarks.services import until
from rexha.v1 import explainer_pb2 as pb
from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.cli import describe
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.ingest import ingest
from rexha_backend.jobs.runner import Runner
from rexha_backend.privacy.erasure import erase
from rexha_backend.server.launcher import launch
from rexha_backend.workspace import Workspace
from rexha_client import Client

ITEM = "bestseller"


def prepare(data: Path, folder: Path, size: int, spare: int) -> tuple[Workspace, list[str]]:
    """The built workspace, and `spare` texts that it does not hold."""
    shop = read_shop(data)
    rows = [{k: row[k] for k in ("title", "text", "rating")} for own in shop.reviews.values() for row in own]
    if len(rows) <= spare:
        raise SystemExit(f"{data} needs more than {spare} reviews.")
    workspace = scratch_workspace(folder, rating_scale=shop.rating_scale)
    ingest(workspace, rows[:-spare][:size], about=ITEM)
    build(workspace)
    return workspace, [row["text"] for row in rows[-spare:]]


def count_calls(workspace: Workspace, texts: Sequence[str]) -> dict[str, Any]:
    """The shipped writer is called for each group whose quotes changed, and a strong one once an item."""
    with Runner(workspace) as runner:
        usage = runner.refresher.profiler.usage

        def finish(job: int) -> tuple[int, float]:
            before, started = usage.calls, time.perf_counter()
            runner.finish(job)
            return usage.calls - before, time.perf_counter() - started

        def add(name: str, item_id: str, text: str) -> tuple[int, float]:
            review = {"id": name, "user_id": name, "item_id": item_id, "text": text}
            return finish(writes.put(workspace, [review]).job)

        calls = [add(f"n{n}", ITEM, text)[0] for n, text in enumerate(texts)]
        small = [add(f"m{n}", "small", text) for n, text in enumerate(texts)]
        # The costliest review to erase is one that the writer was shown.
        typical = _highlights(workspace)[0].sources[0].review_id
        erasure = finish(erase(workspace, "review", typical).job)
    return {
        "writer_calls": calls,
        "small_item_writer_calls": [count for count, _ in small],
        "small_item_seconds": round(statistics.median(seconds for _, seconds in small), 2),
        "erasure_writer_calls": erasure[0],
        "erasure_seconds": round(erasure[1], 2),
    }


def time_writes(workspace: Workspace, trials: int) -> dict[str, Any]:
    """Each review is by a new author, and repeats a sentence that supports one of the highlights."""
    with (
        launch(workspace=workspace.path, database_url=None, milvus_uri=None) as server,
        Client(server.address) as client,
    ):
        # The first trial is not counted: the worker starts after the server, and loads its models.
        timed = [_time_write(client, workspace, number) for number in range(1 + trials)][1:]
    seconds = [each for each in timed if each is not None]
    return {
        "seconds_until_counted": timed,
        "never_counted": trials - len(seconds),
        "median_seconds": statistics.median(seconds) if seconds else None,
        "worst_seconds": max(seconds, default=None),
    }


def _time_write(client: Client, workspace: Workspace, number: int) -> float | None:
    """From sending the review until the server gives that highlight a higher count, if it ever does."""
    highlights = _highlights(workspace)
    target = highlights[number % len(highlights)]
    text = f"I have had it for {number + 2} weeks. {target.sources[0].quote}"  # a mere copy would not count
    review = pb.Review(id=f"s{number}", user_id=f"s{number}", item_id=ITEM, text=text)
    started = time.perf_counter()
    job = client.stub.Write(pb.WriteRequest(reviews=[review])).job

    def is_done() -> bool:
        return client.stub.GetJob(pb.GetJobRequest(job=job)).state == "done"

    def is_counted() -> bool:
        served = client.profile(item_id=ITEM).highlights
        return any(each.id == target.id and each.reviewers > target.reviewers for each in served)

    until(lambda: is_counted() or is_done())
    seconds = round(time.perf_counter() - started, 2) if is_counted() else None
    until(is_done)
    return seconds


def _highlights(workspace: Workspace) -> Sequence[Highlight]:
    if not (highlights := stored_tally(workspace, ITEM).highlights):
        raise SystemExit("These reviews give the item no highlight.")
    return highlights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--reviews", type=int, default=10_000, help="that the item starts with")
    parser.add_argument("--trials", type=int, default=5, help="new reviews, for each figure")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build here, and reuse it next time")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if min(args.reviews, args.trials) < 1:
        parser.error("--reviews and --trials start at 1")
    with tempfile.TemporaryDirectory() as scratch:
        built, texts = prepare(args.data, args.keep or Path(scratch, "built"), args.reviews, args.trials)
        built.store.close()
        workspace = scratch_workspace(shutil.copytree(built.path, Path(scratch, "copy")))
        result = {
            "reviews": workspace.store.totals()["reviews"],
            "summariser": workspace.settings.summariser,
            "highlights": len(_highlights(workspace)),
        }
        result |= count_calls(workspace, texts) | time_writes(workspace, args.trials)
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

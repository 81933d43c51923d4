"""The desk's calls on a large catalogue of made-up profiles. It loads no model."""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rexha_backend.desk.detail import get_item
from rexha_backend.desk.editor import save_edits
from rexha_backend.desk.listing import list_items
from rexha_backend.desk.messages import ApplyEditsRequest, Change, GetItemRequest, ListItemsRequest
from rexha_backend.edits.overviews import fill_overviews
from rexha_backend.explain.context import ContextStage
from rexha_backend.highlights.highlight import Highlight, Source, Tally
from rexha_backend.settings import load_settings
from rexha_backend.store.database import batched
from rexha_backend.store.derived import put_profiles
from rexha_backend.store.writer import Writer
from rexha_backend.versions import activate, new_version
from rexha_backend.workspace import Workspace

PARTS = ("handle", "lid", "spout", "cord", "switch", "base")
NUM_TALLIES = 200  # different ones, which the items share


def made_up_tally(chance: random.Random) -> str:
    def highlight(part: str) -> Highlight:
        polarity, statement = chance.choice([(1, f"the {part} is sturdy"), (-1, f"the {part} is flimsy")])
        quote = f"After a month of daily use I can say that {statement}."
        sources = (Source(f"r{n}", "", n, 4.0, 1.7e9, quote, 42, 55) for n in range(chance.randint(2, 8)))
        return Highlight(
            id=f"h{part}", label=part, statement=statement, polarity=polarity, sources=tuple(sources)
        )

    highlights = tuple(map(highlight, PARTS[: chance.randint(0, len(PARTS))]))
    return Tally(reviews=chance.randint(8, 500), highlights=highlights).model_dump_json()


def fill(workspace: Workspace, num_items: int) -> None:
    chance = random.Random(0)
    tallies = [made_up_tally(chance) for _ in range(NUM_TALLIES)]
    with workspace.store.write_in_bulk() as conn:
        writer = Writer(conn)
        for numbers in batched(range(num_items)):
            titles = {f"item-{number}": f"Kettle {chance.randrange(10**6)}" for number in numbers}
            writer.describe_items("title", titles)
            keys, row = writer.items.keys(titles), {"kind": "item", "revision": 1, "recipe": "", "text": ""}
            rows = [row | {"subject_key": keys[id_], "tally": chance.choice(tallies)} for id_ in titles]
            put_profiles(conn, "item", rows)
    with new_version(workspace, None) as staging:
        pass
    activate(workspace, staging.name)


def cpu_ms(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return round(1000 * statistics.median(once() for _ in range(repeats)), 1)


def measure(workspace: Workspace, num_items: int) -> dict[str, float]:
    store = workspace.store

    def approve(numbers: range) -> None:
        changes = [Change(action="approve_item", item_id=f"item-{number}") for number in numbers]
        save_edits(store, "benchmark", ApplyEditsRequest(edits=changes))

    results = {"index the catalogue, once": cpu_ms(lambda: fill_overviews(store), 1)}
    results["approve 1,000 items"] = cpu_ms(lambda: approve(range(1, min(1001, num_items))), 1)
    results["approve one"] = cpu_ms(lambda: approve(range(1)), 1)
    pages = {
        "first page": ListItemsRequest(),
        "last page": ListItemsRequest(offset=max(0, num_items - 25)),
        "unreviewed, by complaints": ListItemsRequest(filter="unreviewed", sort="complaints"),
        "search": ListItemsRequest(search="kettle 77"),
    }
    with closing(ContextStage(workspace)) as context:
        for name, request in pages.items():
            results[name] = cpu_ms(partial(list_items, context, request))
        results["one item"] = cpu_ms(partial(get_item, context, GetItemRequest(item_id="item-0")))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        workspace = Workspace(load_settings(workspace=Path(folder), database_url=None, milvus_uri=None))
        fill(workspace, args.items)
        results = measure(workspace, args.items)
    lines = (f"{name}: {ms:,} ms of CPU" for name, ms in results.items())
    print(json.dumps(results) if args.json else "\n".join(lines))


if __name__ == "__main__":
    main()

"""Records what the product asks of its language models, for `benchmarks.generator --prompts`.

It builds some items of DATA_DIR, which holds `reviews.*`, then explains random pairs as a batch does.
OUTPUT gets writer.json and generator.json. They hold the reviews' words, as token ids.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.catalogues import read_shop
from rexha_backend.explain.explainer import Explainer
from rexha_backend.llm.contract import Request
from rexha_backend.llm.numba_engine import NumbaEngine
from rexha_backend.llm.scheduler import Scheduler
from rexha_backend.types import Query


class Recording(NamedTuple):
    model: str
    requests: list[Request]
    """In the order of their first asking. Repeats are left out, so that no engine gains by them."""


@contextmanager
def recorded(file: Path) -> Iterator[None]:
    """Saves the requests that the engine gets meanwhile."""
    with (
        patch.object(NumbaEngine, "__init__", autospec=True, side_effect=NumbaEngine.__init__) as opened,
        patch.object(Scheduler, "submit", autospec=True, side_effect=Scheduler.submit) as submitted,
    ):
        yield
    if not submitted.called:
        raise SystemExit(f"Nothing was asked of the numba engine, so there is no {file.name}.")
    requests = [asdict(call.args[1]) for call in submitted.call_args_list]
    content = {"model": str(opened.call_args.args[1]), "requests": requests}
    file.write_text(json.dumps(content, default=np.ndarray.tolist))


def read_recording(file: Path) -> Recording:
    content = json.loads(file.read_bytes())
    requests = []
    for fields in {json.dumps(fields): fields for fields in content["requests"]}.values():
        table = fields["prompt_table"] and np.array(fields["prompt_table"], np.float32)
        arrays = {"input_ids": np.array(fields["input_ids"], np.int32), "prompt_table": table}
        requests.append(Request(**fields | arrays | {"favoured_ids": tuple(fields["favoured_ids"])}))
    return Recording(content["model"], requests)


def record(data_dir: Path, output: Path, num_items: int, num_pairs: int) -> None:
    shop, rng = read_shop(data_dir), random.Random(0)
    item_ids = rng.sample(sorted(shop.reviews), min(num_items, len(shop.reviews)))
    authors = [review["user_id"] or "" for item_id in item_ids for review in shop.reviews[item_id]]
    queries = [Query(user_id=rng.choice(authors), item_id=rng.choice(item_ids)) for _ in range(num_pairs)]
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        with recorded(output / "writer.json"):
            workspace, _ = shop.build({id_: shop.reviews[id_] for id_ in item_ids}, Path(scratch))
        with recorded(output / "generator.json"), Explainer(workspace) as explainer:
            list(explainer.explain_many(queries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--items", type=int, default=80)
    parser.add_argument("--pairs", type=int, default=800)
    args = parser.parse_args()
    record(args.data_dir, args.output, args.items, args.pairs)


if __name__ == "__main__":
    main()

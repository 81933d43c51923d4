"""Latency, throughput, overload and healing of `rexha serve`, over loopback.

python -m benchmarks.serving DATA_DIR --json
"""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.catalogues import ingest_folder, scratch_workspace
from benchmarks.load import Result, Slates, ask, at_rate, by_callers, until_idle
from rexha.v1.explainer_pb2 import Options
from rexha_backend.building import build
from rexha_backend.cli import describe
from rexha_backend.explain.explainer import Explainer
from rexha_backend.hub import model_folder
from rexha_backend.server.launcher import Launched, launch
from rexha_backend.types import Query
from rexha_backend.versions import LLM_FOLDER, activate, active_version, new_version
from rexha_backend.workspace import Workspace
from rexha_client import AsyncClient

PARTS = ("throughput", "cached", "composed", "deadline", "overload", "healing")
SLATE = 20
WARMING_SLATES = 100
# What marks each child's command line.
CHILDREN = {
    "triton": "bin/tritonserver --backend",
    "context": "context/1/model.py",
    "generator": "generator/1/model.py",
    "verify": "verify/1/model.py",
    "worker": "cli worker",
}
Figures = dict[str, Any]


class Run:
    def __init__(self, workspace: Workspace, server: Launched, args: argparse.Namespace) -> None:
        self.workspace, self.server, self.args = workspace, server, args
        self.client = AsyncClient(server.address, retries=False)
        self.slates = Slates(workspace)

    async def throughput(self) -> Figures:
        """The same pairs in process and as concurrent slates, in turns. The first round only warms both."""
        seconds: Counter[str] = Counter()
        with Explainer(self.workspace) as explainer:
            for round_ in range(1 + self.args.rounds):
                slates = [self.slates.draw(SLATE) for _ in range(12 if round_ else 2)]
                queries = [Query(user_id=user, item_id=item) for user, some in slates for item in some]
                for way in ("in_process", "served")[:: 1 if round_ % 2 else -1]:
                    started = time.perf_counter()
                    if way == "served":
                        served = await by_callers(self.client, partial(next, iter(slates), None), callers=5)
                    else:
                        local = list(explainer.explain_many(queries))
                    seconds[way] += (time.perf_counter() - started) * bool(round_)
                texts = {(e.user_id, e.item_id): e.text for result in served for e in result.explanations}
                if texts != {(e.user_id, e.item_id): e.text for e in local}:
                    raise SystemExit("The server and the in-process stages gave different texts.")
        pairs = self.args.rounds * len(queries)
        return {
            "in_process_per_second": round(pairs / seconds["in_process"], 2),
            "served_per_second": round(pairs / seconds["served"], 2),
            "served_over_in_process": round(seconds["in_process"] / seconds["served"], 3),
        }

    async def cached(self) -> Figures:
        slates = [self.slates.draw(SLATE) for _ in range(4)]
        await asyncio.gather(*(ask(self.client, slate, 120) for slate in slates))
        await asyncio.sleep(2)  # for the cache's writes to end
        results = [await ask(self.client, slates[number % len(slates)], 10) for number in range(2000)]
        if not all(result.whole for result in results):
            raise SystemExit("A cached slate failed.")
        return {"cached_p50_ms": milliseconds(results, 50), "cached_p99_ms": milliseconds(results, 99)}

    async def composed(self) -> Figures:
        """Each new slate with `generate = false`, and then again from the cache."""
        results = []
        for _ in range(WARMING_SLATES + self.args.slates):
            slate = self.slates.draw(SLATE)
            results.append([await ask(self.client, slate, 120, Options(generate=False)) for _ in range(2)])
        if not all(result.whole for both in results for result in both):
            raise SystemExit("A composed slate failed.")
        new, again = map(list, zip(*results[WARMING_SLATES:], strict=True))
        return {
            "composed_p50_ms": milliseconds(new, 50),
            "composed_p99_ms": milliseconds(new, 99),
            "composed_again_p50_ms": milliseconds(again, 50),
            "composed_personalised": round(np.mean([e.personalised for r in new for e in r.explanations]), 3),
            "composed_over_cached": round(milliseconds(new, 50) / milliseconds(again, 50), 2),
        }

    async def deadline(self) -> Figures:
        """No slate is cached, so the generator is busy with the earlier ones throughout."""
        draw, deadline = partial(self.slates.draw, SLATE), self.args.deadline
        results = await at_rate(self.client, draw, self.args.rate, self.args.slates, deadline)
        answers = [one for result in results for one in result.explanations]
        await until_idle(self.client)
        # The first slate found room in the background queue. The same deadline shows that it is now cached.
        again = await ask(self.client, results[0].slate, deadline)
        return {
            "deadline_load_slates_per_second": self.args.rate,
            "deadline_met": float(np.mean([r.whole and r.seconds <= deadline for r in results])),
            # A late plan is answered with the item's own highlights, which would show here.
            "deadline_personalised": round(np.mean([one.personalised for one in answers]), 3),
            "deadline_calls": dict(Counter(result.status for result in results)),
            "deadline_p50_ms": milliseconds(results, 50),
            "deadline_p99_ms": milliseconds(results, 99),
            "later_final": sum(not one.provisional for one in again.explanations) / len(again.slate[1]),
            "later_generated": sum(one.source == "generated" for one in again.explanations)
            / len(again.slate[1]),
        }

    async def overload(self) -> Figures:
        draw, seconds = partial(self.slates.draw, 5), 60 * self.args.overload_minutes
        started = time.perf_counter()
        warm = await by_callers(
            self.client, lambda: draw() if time.perf_counter() < started + 15 else None, 16
        )
        capacity = len(warm) / (time.perf_counter() - started)
        load = asyncio.create_task(at_rate(self.client, draw, 5 * capacity, int(5 * capacity * seconds), 60))
        memory = []
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            memory.append(round(sum(process.memory_info().rss for process in self.family()) / 2**20))
        results = await load
        refused = [result for result in results if result.status == "RESOURCE_EXHAUSTED"]
        return {
            "overload_minutes": self.args.overload_minutes,
            "overload_capacity_pairs_per_second": round(5 * capacity, 1),
            "overload_calls": dict(
                Counter(r.status if r.whole or r.status != "OK" else "PART" for r in results)
            ),
            "overload_refusal_p99_ms": milliseconds(refused, 99),
            "overload_memory_mb": memory,
            "overload_recovered": (await ask(self.client, draw(), 60)).whole,
        }

    async def healing(self) -> Figures:
        """Under load: `kill -9` of each child in turn, then a switch to a copy of the model, and back."""
        running, healed = True, {}
        load = asyncio.create_task(
            by_callers(self.client, lambda: self.slates.draw(2) if running else None, 4)
        )
        for name, mark in CHILDREN.items():
            await asyncio.sleep(6)  # a child that dies again sooner is restarted after a pause
            victim, started = self.child(mark), time.perf_counter()
            if victim is None:
                raise SystemExit(f"The server has no {name} process.")
            victim.kill()
            while self.child(mark) in (None, victim):
                await asyncio.sleep(0.25)
            await self.until_final(active_version(self.workspace).id)
            healed[name] = round(time.perf_counter() - started, 1)
        old = active_version(self.workspace)
        with new_version(self.workspace, old) as staging:
            await asyncio.to_thread(shutil.copytree, model_folder(old.llm), staging / LLM_FOLDER)
        for version in (staging.name, old.id):
            activate(self.workspace, version)
            await self.until_final(version)
        running = False
        results = await load
        return {
            "healed_seconds": healed,
            "calls_during_kills_and_switch": len(results),
            "failed_during_kills_and_switch": sum(not result.whole for result in results),
        }

    async def until_final(self, version: str) -> None:
        async with asyncio.timeout(600):
            while True:
                answer = await ask(self.client, self.slates.draw(1), 120)
                if any(one.model_version == version and not one.provisional for one in answer.explanations):
                    return

    def family(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.pid)
        return [server, *server.children(recursive=True)]

    def child(self, mark: str) -> psutil.Process | None:
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                if mark in " ".join(process.cmdline()):
                    return process
        return None


def milliseconds(results: list[Result], percentile: int) -> float | None:
    return round(1000 * np.percentile([r.seconds for r in results], percentile), 2) if results else None


def prepare(args: argparse.Namespace, folder: Path) -> Workspace:
    if args.workspace:
        return scratch_workspace(shutil.copytree(args.workspace, folder, symlinks=True))
    from rexha_backend.training.explainer import train_explainer

    workspace = ingest_folder(args.data_dir, folder)
    build(workspace)
    if args.train_minutes:
        train_explainer(workspace, args.train_minutes)
    return workspace


async def measure(workspace: Workspace, server: Launched, args: argparse.Namespace) -> Figures:
    run = Run(workspace, server, args)
    figures = {"triton": server.triton_address is not None, "trained": active_version(workspace).trained}
    async with run.client:
        for part in args.parts:
            await until_idle(run.client)
            figures |= (found := await getattr(run, part)())
            print(part, found, file=sys.stderr)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="a folder of reviews, which are ingested and built")
    parser.add_argument("--workspace", type=Path, help="copy this built workspace instead")
    parser.add_argument("--train-minutes", type=float, default=5, help="0 serves the untrained model")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=2, help="of 240 pairs each way, for throughput")
    parser.add_argument("--rate", type=float, default=10, help="uncached slates a second, under the deadline")
    parser.add_argument("--slates", type=int, default=200, help="how many of them, and of composed ones")
    parser.add_argument("--deadline", type=float, default=0.1, help="in seconds")
    parser.add_argument("--overload-minutes", type=float, default=10)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = prepare(args, Path(scratch) / "workspace")
        with launch(workspace=workspace.path, database_url=None, milvus_uri=None) as server:
            figures = asyncio.run(measure(workspace, server, args))
    print(json.dumps(figures) if args.json else describe(figures))


if __name__ == "__main__":
    main()

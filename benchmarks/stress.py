"""Tries to crash `rexha serve`: with a generator kept full, and with HTTP clients that give up.

python -m benchmarks.stress --json
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
from tritonclient.grpc import InferInput
from tritonclient.grpc.aio import InferenceServerClient
from tritonclient.utils import InferenceServerException

from benchmarks.catalogues import scratch_workspace
from benchmarks.load import Slates
from rexha_backend.building import build
from rexha_backend.cli import describe
from rexha_backend.sample import ingest_sample
from rexha_backend.server.launcher import Launched, launch

GENERATIONS = 64
CLIENTS = 200
HUNG_SECONDS = 120
# A deadline and an overload are answers. Anything else is a fault.
EXPECTED = {"ok", "cancelled", "200", "429", "504"}


async def keep_busy(callers: int, seconds: float, call: Callable[[], Awaitable[str]]) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    end = time.monotonic() + seconds

    async def caller() -> None:
        while time.monotonic() < end:
            try:
                outcome = await asyncio.wait_for(call(), HUNG_SECONDS)
            except TimeoutError:
                outcome = "hung"
            outcomes[outcome] += 1

    await asyncio.gather(*(caller() for _ in range(callers)))
    return outcomes


async def generations(server: Launched, seconds: float) -> Counter[str]:
    """One token each, so that replies race with the generator's look-out for cancellations."""
    inputs = [
        InferInput(name, [1, 1], "INT32").set_data_from_numpy(np.array([[value]], np.int32))
        for name, value in {"input_ids": 5, "input_lengths": 1, "request_output_len": 1}.items()
    ]

    async def generate() -> str:
        try:
            await triton.infer("generator", inputs)
        except InferenceServerException as error:
            return str(error.status())
        return "ok"

    async with InferenceServerClient(server.triton_address) as triton:
        return await keep_busy(GENERATIONS, seconds, generate)


async def impatient_clients(server: Launched, seconds: float, slates: Slates) -> Counter[str]:
    rng = random.Random(0)

    async def ask() -> str:
        await asyncio.sleep(rng.uniform(0, 1))
        user, items = slates.draw(rng.randint(1, 3))
        # An interest of its own keeps each pair out of the cache.
        body = {"user_id": user, "item_ids": items, "options": {"interests": [str(rng.random())]}}
        path = f"/v1/{rng.choice(['explain', 'stream-explain'])}?timeout_ms={rng.randint(20, 1000)}"
        try:
            async with asyncio.timeout(rng.choice([None, rng.uniform(0.01, 0.5)])):
                return str((await http.post(path, json=body)).status_code)
        except TimeoutError:
            return "cancelled"
        except httpx.TransportError as error:
            return type(error).__name__

    # No connection is kept, because the server may close an idle one just as it is reused.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(base_url=server.http_address, limits=limits, timeout=None) as http:
        return await keep_busy(CLIENTS, seconds, ask)


def watched(server: Launched, load: Callable[[], Any]) -> dict[str, Any]:
    """The server replaces a child that crashes, so the processes themselves are compared."""
    parent = psutil.Process(server.pid)
    family = [parent, *parent.children(recursive=True)]
    outcomes = asyncio.run(load())
    crashed = any(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in family)
    print(run := {"crashed": crashed, "outcomes": dict(outcomes)}, file=sys.stderr)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator-runs", type=int, default=10)
    parser.add_argument("--http-runs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=45, help="of each run")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = scratch_workspace(Path(scratch) / "workspace")
        ingest_sample(workspace)
        build(workspace)
        with launch(workspace=workspace.path, database_url=None, milvus_uri=None) as server:
            if server.triton_address is None:
                sys.exit("This needs Triton: install rexha with the `triton` extra.")
            loads = [lambda: generations(server, args.seconds)] * args.generator_runs
            loads += [lambda: impatient_clients(server, args.seconds, Slates(workspace))] * args.http_runs
            runs = [watched(server, load) for load in loads]
    figures = {
        "crashes": sum(run["crashed"] for run in runs),
        "faults": sum(n for run in runs for outcome, n in run["outcomes"].items() if outcome not in EXPECTED),
        "generator_runs": runs[: args.generator_runs],
        "http_runs": runs[args.generator_runs :],
    }
    print(json.dumps(figures) if args.json else describe(figures))
    sys.exit(bool(figures["crashes"] or figures["faults"]))


if __name__ == "__main__":
    main()

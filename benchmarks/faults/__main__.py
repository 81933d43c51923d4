"""Kills every kind of process at random during writes and explanations, then counts the damage.

The kills are shared equally between two set-ups, both with Triton: `default` is `rexha serve` alone, and
`scaled` has PostgreSQL, Redis, a Milvus server and two workers. Each part of a run starts afresh from a seed.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.faults import damage
from benchmarks.faults.calls import HUNG_SECONDS, insisting
from benchmarks.faults.deployment import STAGES, TARGETS, Deployment
from benchmarks.faults.shop import ITEMS
from benchmarks.faults.shoppers import Shoppers
from benchmarks.faults.visitors import Ask, ask_api, ask_triton, visiting
from benchmarks.faults.witness import Witness
from benchmarks.services import until
from rexha.v1 import explainer_pb2 as pb
from rexha_backend.cli import describe
from rexha_backend.errors import Unavailable
from rexha_backend.jobs import status

WRITES_A_KILL = 4
KILLS_A_PART = 50
VERDICT = ("lost", "resurrected", "hangs")


class Part(NamedTuple):
    setup: str
    kills: int
    seed: int


def victims(setup: str, rng: random.Random) -> Iterator[str]:
    """Each kind once, in a random order, before any comes again."""
    stages = cycle(rng.sample(STAGES, len(STAGES)))
    while True:
        for target in rng.sample(TARGETS[setup], len(TARGETS[setup])):
            yield next(stages) if target == "stage" else target


@contextmanager
def watchdog() -> Iterator[None]:
    def bark(*_: object) -> None:
        raise TimeoutError(f"No recovery within {HUNG_SECONDS} s.")

    signal.signal(signal.SIGALRM, bark)
    signal.alarm(HUNG_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


class Run:
    def __init__(self, part: Part, deployment: Deployment) -> None:
        self._part, self._deployment, self._rng = part, deployment, random.Random(part.seed)
        self._call = insisting(lambda: deployment.client)
        self.witness = Witness()
        self.shoppers = Shoppers(self._call, self.witness, random.Random(part.seed))
        self.killed: Counter[str] = Counter()
        self.mid_task = 0

    def play(self) -> None:
        interfaces: dict[str, Ask] = {
            "Explain": lambda *pair: ask_api(self._deployment.client, *pair),
            "Triton": lambda *pair: ask_triton(self._deployment.triton_address, *pair),
        }
        with visiting(self.witness, interfaces, self._part.seed), ThreadPoolExecutor(1) as writer:
            for target in islice(victims(self._part.setup, self._rng), self._part.kills):
                with watchdog():
                    self._round(target, writer)

    def _round(self, target: str, writer: ThreadPoolExecutor) -> None:
        writes = [writer.submit(self.shoppers.act) for _ in range(WRITES_A_KILL)]
        self._rng.choice(writes).result()
        time.sleep(self._rng.expovariate(1 / 0.2))
        with suppress(Unavailable):
            self.mid_task += bool(status.backlog(self._deployment.workspace).running)
        self._deployment.kill(target, self._rng)
        self.killed[target] += 1
        print(f"{self._part}: kill {self.killed.total()}, {target}", file=sys.stderr)
        for write in writes:
            write.result()
        # So that the next kill meets processes at work, and not ones that are still starting.
        until(self._has_recovered, pause=0.5)

    def _has_recovered(self) -> bool:
        """The last write's job is done, and a pair passes through all of Triton's stages."""
        self._deployment.restart_exited()
        if self._call("GetJob", pb.GetJobRequest(job=self.shoppers.job)).state != "done":
            return False
        return self.witness.check(
            "Triton", lambda: ask_triton(self._deployment.triton_address, "", ITEMS[0], False)
        )


def run(part: Part) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        with ExitStack() as stack:
            deployment = Deployment(stack, Path(folder), part.setup)
            one = Run(part, deployment)
            try:
                one.play()
                remains = damage.settle(deployment.workspace)
            except TimeoutError as error:
                return {"kills": one.killed.total(), "hangs": 1, "findings": [f"A hang: {error}"]}
        counted = damage.count(deployment.workspace, remains, one.shoppers, one.witness)
    details = {"killed": one.killed, "kills_with_a_task_leased": one.mid_task}
    return {"kills": one.killed.total(), "hangs": 0} | counted | details


def run_or_recall(part: Part, record: Path | None) -> dict[str, Any]:
    if record is None:
        return run(part)
    record.mkdir(exist_ok=True)
    if not (file := record / f"{part.setup}-{part.kills}-{part.seed}.json").exists():
        file.write_text(json.dumps(run(part)))
    return json.loads(file.read_text())


def total(results: list[dict[str, Any]]) -> dict[str, Any]:
    summed: dict[str, Any] = {}
    for name, value in (field for result in results for field in result.items()):
        value = Counter(value) if isinstance(value, dict) else value
        summed[name] = summed[name] + value if name in summed else value
    return summed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300, help="over both set-ups")
    parser.add_argument("--setup", choices=TARGETS, help="run only this one's share")
    parser.add_argument("--seed", type=int, default=0, help="of the first part")
    parser.add_argument("--record", type=Path, metavar="DIR", help="keep finished parts here, and skip them")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    setups = {}
    for n, setup in enumerate(TARGETS):
        if args.setup in (None, setup):
            share = len(range(n, args.kills, len(TARGETS)))
            sizes = [min(KILLS_A_PART, share - done) for done in range(0, share, KILLS_A_PART)]
            parts = [Part(setup, size, args.seed + n + len(TARGETS) * k) for k, size in enumerate(sizes)]
            setups[setup] = total([run_or_recall(part, args.record) for part in parts])
    both = total(list(setups.values()))
    result = {name: both.get(name, 0) for name in ("kills", *VERDICT)}
    result |= {"converged": not both.get("findings"), "setups": setups}
    print(json.dumps(result) if args.json else describe(result))
    sys.exit(any(result[name] for name in VERDICT) or not result["converged"])


if __name__ == "__main__":
    main()

"""Kills workers, the broker, Milvus and the server at random during writes, then counts the damage.

The kills are shared equally between two set-ups, both on the sample catalogue:
`default` is `rexha serve` alone, and `scaled` has PostgreSQL, Redis, a Milvus server and two workers.
"""

import argparse
import json
import random
import string
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import grpc
import psutil

from benchmarks import services
from benchmarks.postgres import run_postgres
from benchmarks.services import until
from rexha.v1 import explainer_pb2 as pb
from rexha_backend.building import build
from rexha_backend.cli import describe
from rexha_backend.jobs import status
from rexha_backend.operations.doctor import examine
from rexha_backend.sample import ingest_sample
from rexha_backend.server.launcher import launch
from rexha_backend.settings import load_settings
from rexha_backend.store import queue
from rexha_backend.store.contents import all_reviews, all_rows, table_names
from rexha_backend.store.owners import keys_by_id
from rexha_backend.workspace import Workspace
from rexha_client import Client

WRITES_A_KILL = 6
PRAISE = ("The handle is very comfortable", "It is easy to clean", "The motor is quiet", "The lid is flimsy")


class Deployment:
    def __init__(self, stack: ExitStack, folder: Path, scaled: bool) -> None:
        self._chosen: dict[str, Any] = {
            "workspace": folder / "workspace",
            "triton": False,
            "worker": not scaled,
        }
        self._services: dict[str, list[services.Service]] = {}
        if scaled:
            broker = stack.enter_context(services.redis(load_settings()))
            milvus = stack.enter_context(services.milvus(load_settings(), folder / "milvus"))
            self._services = {"broker": [broker], "milvus": [milvus]}
            self._chosen["database_url"] = stack.enter_context(run_postgres())()
            self._chosen["broker_url"] = f"redis://127.0.0.1:{broker.port}/0"
            self._chosen["milvus_uri"] = f"http://127.0.0.1:{milvus.port}"
        self.workspace = Workspace(
            load_settings(**{"database_url": None, "milvus_uri": None, "broker_url": None} | self._chosen)
        )
        self._chosen = dict(self.workspace.settings)
        ingest_sample(self.workspace)
        build(self.workspace)
        if scaled:
            self._services["worker"] = [
                stack.enter_context(services.worker(self.workspace.settings)) for _ in range(2)
            ]
        self._serving = stack.enter_context(ExitStack())
        self._serve()

    def _serve(self) -> None:
        self._serving.close()
        server = self._serving.enter_context(
            launch(**self._chosen | {"port": 0, "http_port": 0, "log_level": "warning"})
        )
        self._server = psutil.Process(server.pid)
        self.client = Client(server.address)

    def kill(self, target: str, rng: random.Random) -> None:
        if target in self._services:
            rng.choice(self._services[target]).kill_and_restart()
            return
        # By default the broker is in the worker's memory, and Milvus in whichever process needed it first.
        victim = (
            self._server
            if target == "server"
            else until(self._holder if target == "milvus" else self._worker)
        )
        victim.kill()
        if victim == self._server:
            self._serve()

    def _worker(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            return next((child for child in self._server.children() if "worker" in child.cmdline()), None)
        return None

    def _holder(self) -> psutil.Process | None:
        pid = int((self.workspace.path / "milvus" / "address").read_text().rpartition(":")[2] or 0)
        return next((one for one in (self._server, self._worker()) if one and one.pid == pid), None)

    def call(self, method: str, request: Any) -> Any:
        """Repeat a call until the server acknowledges it."""

        def attempt() -> list[Any]:
            try:
                return [getattr(self.client.stub, method)(request, timeout=120)]
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                return []

        return until(attempt, pause=0.25)[0]

    def tasks_running(self) -> int:
        with self.workspace.store.read() as conn:
            return queue.count_entries(conn).running


class Shoppers:
    """Writes at random, and remembers what the store should hold. Each text has a word of its own."""

    def __init__(self, deployment: Deployment, rng: random.Random) -> None:
        self._deployment, self._call, self._rng = deployment, deployment.call, rng
        with deployment.workspace.store.read() as conn:
            self._items = list(keys_by_id(conn, "item"))
        self.stored: dict[str, pb.Review] = {}
        self.deleted: set[str] = set()
        self.erased: dict[str, pb.Review] = {}
        self.words: dict[str, list[str]] = {}
        self.served_again: set[str] = set()
        self.acknowledged: Counter[str] = Counter()
        self.job = 0

    def act(self) -> None:
        actions: list[Callable[[], None]] = [self.add] * 4
        if self.stored:
            actions += [self.edit, self.edit, self.delete, self.erase_review, self.erase_user]
        action = self._rng.choice(actions + [self.replay] * bool(self.erased))
        action()
        self.acknowledged[action.__name__] += 1

    def _write(self, review_id: str, user_id: str, item_id: str) -> None:
        word = "".join(self._rng.choices(string.ascii_lowercase, k=12))
        self.words.setdefault(review_id, []).append(word)
        text = f"{self._rng.choice(PRAISE)} on my {word}."
        review = pb.Review(
            id=review_id, user_id=user_id, item_id=item_id, text=text, rating=self._rng.randint(1, 5)
        )
        self.job = max(self.job, self._call("Write", pb.WriteRequest(reviews=[review])).job)
        self.stored[review_id] = review

    def _any(self, reviews_by_id: dict[str, pb.Review]) -> pb.Review:
        return self._rng.choice(list(reviews_by_id.values()))

    def add(self) -> None:
        self._write(
            f"new-{len(self.words)}", f"shopper-{self._rng.randrange(40)}", self._rng.choice(self._items)
        )

    def edit(self) -> None:
        old = self._any(self.stored)
        self._write(old.id, old.user_id, old.item_id)

    def delete(self) -> None:
        review = self.stored.pop(self._any(self.stored).id)
        self._call("Delete", pb.DeleteRequest(review_ids=[review.id]))
        self.deleted.add(review.id)

    def erase_review(self) -> None:
        review = self._any(self.stored)
        self._erase(pb.EraseRequest(review_id=review.id), [review])

    def erase_user(self) -> None:
        user_id = self._any(self.stored).user_id
        self._erase(
            pb.EraseRequest(user_id=user_id), [r for r in self.stored.values() if r.user_id == user_id]
        )

    def _erase(self, request: pb.EraseRequest, gone: list[pb.Review]) -> None:
        self._call("Erase", request)
        for review in gone:
            self.erased[review.id] = self.stored.pop(review.id)
            served = str(self._call("GetProfile", pb.GetProfileRequest(item_id=review.item_id)))
            if any(word in served for word in self.words[review.id]):
                self.served_again.add(review.id)

    def replay(self) -> None:
        self._call("Write", pb.WriteRequest(reviews=[self._any(self.erased)]))


def read_store(workspace: Workspace) -> tuple[dict[str, str], str]:
    """The reviews' texts by id, and every row of every table."""
    with workspace.store.read() as conn:
        held = {row.id: row.text for row in all_reviews(conn)}
        rows = "".join(str(tuple(row)) for table in table_names() for row in all_rows(conn, table))
    return held, rows


def count_damage(workspace: Workspace, shoppers: Shoppers, held: dict[str, str], rows: str) -> dict[str, int]:
    everything = rows.encode() + b"".join(
        file.read_bytes() for file in workspace.path.rglob("*") if file.is_file()
    )
    traces = {
        id_
        for id_ in shoppers.erased
        if id_ in held or any(w.encode() in everything for w in shoppers.words[id_])
    }
    return {
        "lost": sum(held.get(id_) != review.text for id_, review in shoppers.stored.items()),
        "resurrected": len(traces | shoppers.served_again | (shoppers.deleted & held.keys())),
    }


def run(scaled: bool, kills: int, seed: int) -> dict[str, Any]:
    rng, killed, mid_task = random.Random(seed), Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        with ExitStack() as stack, ThreadPoolExecutor(1) as writer:
            deployment = Deployment(stack, Path(folder), scaled)
            workspace, shoppers = deployment.workspace, Shoppers(deployment, random.Random(seed))
            for number in range(kills):
                writes = [writer.submit(shoppers.act) for _ in range(WRITES_A_KILL)]
                rng.choice(writes).result()
                time.sleep(rng.expovariate(1 / 0.2))
                mid_task += bool(deployment.tasks_running())
                deployment.kill(target := rng.choice(("worker", "broker", "milvus", "server")), rng)
                killed[target] += 1
                print(f"Kill {number + 1} of {kills}: {target}", file=sys.stderr)
                for write in writes:
                    write.result()
                # So that the next kill meets workers at work, and not ones that are still starting.
                until(lambda: status.job_state(workspace, shoppers.job).state == "done", pause=0.5)
            until(lambda: not any(dict(status.backlog(workspace)).values()), pause=0.5)
            findings = examine(workspace, repair=False)
            held, rows = read_store(workspace)
        # Reading SQLite's file drops this process's locks on it, so everybody else has stopped by now.
        damage = count_damage(workspace, shoppers, held, rows)
    details = {"killed": killed, "kills_with_a_task_leased": mid_task, "writes": shoppers.acknowledged}
    return {
        "kills": kills,
        **damage,
        "converged": not findings,
        "findings": [f.problem for f in findings],
        **details,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--setup", choices=("default", "scaled"), help="only this one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    names = [args.setup] if args.setup else ["default", "scaled"]
    runs = {
        name: run(name == "scaled", len(range(n, args.kills, len(names))), args.seed + n)
        for n, name in enumerate(names)
    }
    totals = {name: sum(one[name] for one in runs.values()) for name in ("kills", "lost", "resurrected")}
    result = totals | {"converged": all(one["converged"] for one in runs.values()), "setups": runs}
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

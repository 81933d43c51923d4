"""Cuts servers and workers off from their services during writes and explanations, then counts the damage.

Two servers, each with its Triton, and two workers have a network namespace each. They share one PostgreSQL,
one Redis, one Milvus address and the workspace's folder. It needs root, iproute2 and util-linux.
"""

import argparse
import json
import random
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import services
from benchmarks.faults import damage
from benchmarks.faults.calls import HUNG_SECONDS, insisting
from benchmarks.faults.shop import ITEMS, open_shop
from benchmarks.faults.shoppers import Shoppers
from benchmarks.faults.visitors import ask_api, visiting
from benchmarks.faults.witness import Witness
from benchmarks.namespaces import HUB, Host, leave_the_machines_network
from benchmarks.postgres import run_postgres
from benchmarks.services import Service, until
from rexha.v1 import explainer_pb2 as pb
from rexha_backend.cli import describe
from rexha_backend.plugins.keys import create_key
from rexha_backend.processes.children import REXHA, Child, environment_for
from rexha_backend.settings import load_settings
from rexha_backend.workspace import Workspace
from rexha_client import Client

SERVERS, WORKERS = ("server 1", "server 2"), ("worker 1", "worker 2")
PORT = 50051
WRITES_A_CUT = 16
# Who is cut off, and for at least how many seconds: some connections give up after 30.
CUTS = (
    (("server 1", "worker 1"), 45),
    (("server 2", "worker 2"), 10),
    (WORKERS, 45),
    ((*SERVERS, *WORKERS), 15),
)
HOLD_THE_WRITE_LOCK = """
import signal
from rexha_backend.workspace import Workspace
with Workspace().store.write():
    print(flush=True)
    signal.pause()
"""


class Cluster:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        password = secrets.token_hex(8)
        broker = stack.enter_context(services.redis(load_settings(), HUB, password))
        milvus = stack.enter_context(services.milvus(load_settings(), folder / "milvus", HUB))
        settings = load_settings(
            workspace=folder / "workspace",
            database_url=stack.enter_context(run_postgres(HUB))(),
            broker_url=f"redis://:{password}@{HUB}:{broker.port}/0",
            milvus_uri=f"http://{HUB}:{milvus.port}",
            retrieval_steers=True,  # so that a request can miss Milvus
            worker=False,
            log_level="warning",
        )
        self._stack, self.workspace = stack, Workspace(settings)
        open_shop(self.workspace)
        key = create_key(self.workspace.store, "benchmark", "admin")
        self.hosts = {name: Host(stack, number) for number, name in enumerate(SERVERS + WORKERS)}
        self.clients: dict[str, Client] = {}
        for name in WORKERS:
            stack.enter_context(Service([*self.hosts[name].enter, *REXHA, "worker"], settings))
        for name in SERVERS:
            host = self.hosts[name]
            own = settings.model_copy(update={"host": host.address, "port": PORT})
            stack.enter_context(Service([*host.enter, *REXHA, "serve"], own, PORT, host.address))
            self.clients[name] = stack.enter_context(Client(f"{host.address}:{PORT}", key=key, retries=False))

    def connected(self) -> list[Client]:
        return [client for name, client in self.clients.items() if not self.hosts[name].is_cut]

    def hold_the_write_lock(self, name: str) -> Child:
        """As a writer on that host does in the middle of a transaction."""
        command = [*self.hosts[name].enter, sys.executable, "-c", HOLD_THE_WRITE_LOCK]
        child = Child(command, environment_for(self.workspace.settings), stdout=subprocess.PIPE)
        self._stack.callback(child.stop, 0)
        assert child.process.stdout
        with child.process.stdout as output:
            assert output.readline()
        return child


class Run:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self._cluster, self._seed, rng = cluster, seed, random.Random(seed)
        self._call = insisting(lambda: rng.choice(cluster.connected() or list(cluster.clients.values())))
        self.witness = Witness()
        self.shoppers = Shoppers(self._call, self.witness, random.Random(seed))
        self.sent_to_the_cut_off: dict[str, Future[Any]] = {}  # by review id
        self.cuts: list[dict[str, Any]] = []

    def play(self) -> None:
        interfaces = {name: partial(ask_api, client) for name, client in self._cluster.clients.items()}
        with visiting(self.witness, interfaces, self._seed), ThreadPoolExecutor(1) as writer:
            for _ in range(WRITES_A_CUT):
                self.shoppers.add()
            self._recover()
            for names, seconds in CUTS:
                self._cut(names, seconds, writer)
                print(self.cuts[-1], file=sys.stderr)

    def _cut(self, names: tuple[str, ...], seconds: float, writer: ThreadPoolExecutor) -> None:
        cluster, before = self._cluster, self.shoppers.acknowledged.copy()
        holder = None if self.cuts else cluster.hold_the_write_lock(names[-1])
        writes = [writer.submit(self.shoppers.act) for _ in range(WRITES_A_CUT)]
        time.sleep(0.1)  # so that one is in flight
        with ThreadPoolExecutor() as strays:
            for name in names:
                cluster.hosts[name].cut()
            started = time.monotonic()
            for name in set(names) & set(SERVERS):
                self._write_through(cluster.clients[name], f"stray-{len(self.cuts)}-{name[-1]}", strays)
            try:
                # The rest of the cluster must go on taking writes.
                for write in writes if cluster.connected() else ():
                    write.result(HUNG_SECONDS)
                time.sleep(max(started + seconds - time.monotonic(), 0))
                during: Counter[str] = self.shoppers.acknowledged - before
            finally:
                healed = time.monotonic()
                for name in names:
                    cluster.hosts[name].heal()
                if holder:
                    holder.stop(0)
        for write in writes:
            write.result()
        self._recover()
        times = {"seconds": round(healed - started), "recovery_seconds": round(time.monotonic() - healed)}
        self.cuts.append({"cut_off": names, **times, "writes_meanwhile": dict(during)})

    def _write_through(self, client: Client, review_id: str, threads: ThreadPoolExecutor) -> None:
        request = pb.WriteRequest(reviews=[pb.Review(id=review_id, item_id=ITEMS[0], rating=3)])
        self.sent_to_the_cut_off[review_id] = threads.submit(insisting(lambda: client), "Write", request)

    def _recover(self) -> None:
        """Until the workers have caught up, and each server has explained each item into the cache."""
        job = pb.GetJobRequest(job=self.shoppers.job)
        until(lambda: self._call("GetJob", job).state == "done", HUNG_SECONDS, pause=0.5)
        for name, client in self._cluster.clients.items():
            for item in ITEMS:
                explain = partial(self.witness.check, name, partial(ask_api, client, "", item, False))
                until(explain, HUNG_SECONDS, pause=0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    leave_the_machines_network()
    with tempfile.TemporaryDirectory() as folder:
        with ExitStack() as stack:
            cluster = Cluster(stack, Path(folder))
            run = Run(cluster, args.seed)
            run.play()
            remains = damage.settle(cluster.workspace)
        result = damage.count(cluster.workspace, remains, run.shoppers, run.witness) | {"cuts": run.cuts}
    for review_id, acknowledged in run.sent_to_the_cut_off.items():
        acknowledged.result()
        result["lost"] += review_id not in remains.texts
    print(json.dumps(result) if args.json else describe(result))
    sys.exit(bool(result["lost"] or result["resurrected"] or result["findings"]))


if __name__ == "__main__":
    main()

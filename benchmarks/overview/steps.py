"""The timed steps. Each takes a workspace that the steps before it have left."""

import csv
import json
import random
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.build import first_build, peer
from benchmarks.commands import resident_mb, rexha
from benchmarks.load import Slates
from benchmarks.services import until
from rexha.v1 import explainer_pb2 as pb
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.explainer import CHUNK, Explainer
from rexha_backend.retrieval.index import Index
from rexha_backend.retrieval.queries import combine, count_candidates
from rexha_backend.server.launcher import launch
from rexha_backend.store.contents import all_reviews
from rexha_backend.store.database import batched
from rexha_backend.store.vectors import review_vectors, unpack
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from rexha_client import Client

Figures = dict[str, Any]

SLATE = 20
BATCH_SLATES, SERVED_SLATES = 40, 4
PAPER_PAIRS = 12
CONTEXT_PAIRS = 256


class Steps:
    def __init__(self, workspace: Workspace, files: list[object], train_minutes: float) -> None:
        self._workspace, self._files, self._train_minutes = workspace, files, train_minutes
        self._slates: Slates | None = None

    def ingest(self) -> Figures:
        return self._command("ingest", *self._files, keep=("reviews", "users", "items"))

    def build(self) -> Figures:
        figures, theirs = first_build(self._workspace), peer(self._workspace)
        report = figures.pop("report")
        figures |= {"highlights": report["highlights"], "writer_calls": report["summariser"]["calls"]}
        ratio = round(figures["seconds"] / theirs["seconds"], 2)
        return figures | {"sentence_transformers": theirs, "time_ratio": ratio}

    def train(self) -> Figures:
        figures = self._command("train", "--minutes", self._train_minutes, keep=("run",))
        run = figures.pop("run")
        return figures | {
            "examples": run["examples"],
            "tokens_per_second": round(run["tokens"] / run["seconds"]),
        }

    def context(self) -> Figures:
        """Lookups, the plan and the prompt, for unrelated pairs that nothing has seen before."""
        queries = self._reviewed_pairs(3 * CONTEXT_PAIRS)
        with closing(ContextStage(self._workspace)) as stage:
            stage.prepare(queries[:CHUNK])
            alone = [_milliseconds(stage.prepare, [query]) for query in queries[CHUNK:CONTEXT_PAIRS]]
            rest = queries[CONTEXT_PAIRS:]
            batched = sum(
                _milliseconds(stage.prepare, rest[at : at + CHUNK]) for at in range(0, len(rest), CHUNK)
            )
            slates = [_milliseconds(stage.prepare, self._queries(SLATE)) for _ in range(10)]
            return {
                "alone_ms": round(float(np.mean(alone)), 1),
                "alone_p99_ms": round(float(np.percentile(alone, 99)), 1),
                "batched_ms": round(batched / len(rest), 1),
                "slate_ms": round(median(slates), 1),
            } | self._recall(stage, queries[:100])

    def explain(self) -> Figures:
        (user, (item,)), (other, (again,)) = self._draw(1), self._draw(1)
        self._command("explain", user, item)  # a model is exported once, by whatever uses it first
        cold = self._command("explain", other, again)
        with Explainer(self._workspace) as explainer:
            warm = [
                _milliseconds(explainer.explain, user, item) for user, (item,) in map(self._draw, [1] * 21)
            ]
        return {
            "cold_seconds": cold["seconds"],
            "peak_mb": cold["peak_mb"],
            "warm_ms": round(median(warm[1:])),
        }

    def batch(self) -> Figures:
        from benchmarks.overview.procedure import paper_procedure

        pairs, output = (self._workspace.path.with_name(name) for name in ("pairs.csv", "explained.jsonl"))
        slates = [self._draw(SLATE) for _ in range(BATCH_SLATES)]
        with pairs.open("w", newline="") as file:
            csv.writer(file).writerows(
                [("user_id", "item_id"), *((u, i) for u, some in slates for i in some)]
            )
        figures = self._command("batch", pairs, "--output", output, keep=("rows",))
        rows = [json.loads(line) for line in output.read_text().splitlines()]
        written = [row for row in rows if row["text"]]
        theirs = paper_procedure(self._workspace, random.Random(0).sample(written, PAPER_PAIRS + 1))
        rate = (
            len(written) / figures["seconds"]
        )  # a pair with nothing to say takes time, and counts for nothing
        return figures | {
            "per_second": round(rate, 1),
            "with_text": round(len(written) / len(rows), 3),
            "generated": round(sum(row["source"] == "generated" for row in written) / len(written), 3),
            "paper": theirs,
            "end_to_end_ratio": round(rate / theirs["per_second"], 1),
        }

    def serve(self) -> Figures:
        started = time.perf_counter()
        with (
            launch(workspace=self._workspace.path, database_url=None, milvus_uri=None) as server,
            Client(server.address) as client,
            httpx.Client(base_url=server.http_address, timeout=60, trust_env=False) as http,
        ):
            figures: Figures = {"start_seconds": round(time.perf_counter() - started, 1)}

            def over_http(user: str, some: list[str]) -> None:
                http.post("/v1/explain", json={"user_id": user, "item_ids": some}).raise_for_status().json()

            self._update(client, "first")  # the worker loads its models
            client.explain(*self._draw(SLATE))
            for name, call in (("grpc", client.explain), ("http", over_http)):
                slates = [self._draw(SLATE) for _ in range(SERVED_SLATES)]
                uncached = [_milliseconds(call, *slate) for slate in slates]
                time.sleep(1)  # for the cache's writes to end
                cached = [_milliseconds(call, *slate) for slate in slates * 125]
                figures[name] = {
                    "slate_ms": round(median(uncached)),
                    "cached_ms": round(median(cached), 1),
                    "cached_p99_ms": round(float(np.percentile(cached, 99)), 1),
                }
            updates = [_milliseconds(self._update, client, f"live-{number}") for number in range(3)]
            figures["live_update_ms"] = round(median(updates))
            return figures | {"peak_mb": resident_mb(psutil.Process(server.pid))}

    def erase(self) -> Figures:
        return self._command("erase", "--user", self._reviewed_pairs(1)[0].user_id)

    def _command(self, *arguments: object, keep: tuple[str, ...] = ()) -> Figures:
        figures = rexha(self._workspace.path, *arguments)
        report = figures.pop("report")
        return figures | {name: report[name] for name in keep}

    def _draw(self, size: int) -> tuple[str, list[str]]:
        self._slates = self._slates or Slates(self._workspace)
        return self._slates.draw(size)

    def _queries(self, size: int) -> list[Query]:
        user, some = self._draw(size)
        return [Query(user_id=user, item_id=item) for item in some]

    def _reviewed_pairs(self, count: int) -> list[Query]:
        """One random review's author with another's item, so that the popular are asked for most."""
        with self._workspace.store.read() as conn:
            rows = [(row.user_id, row.item_id) for row in all_reviews(conn) if row.user_id]
        rng = random.Random(0)
        return [Query(user_id=rng.choice(rows)[0], item_id=rng.choice(rows)[1]) for _ in range(count)]

    def _update(self, client: Client, review_id: str) -> None:
        """From the write until its profiles are rebuilt."""
        user, (item,) = self._draw(1)
        review = pb.Review(id=review_id, user_id=user, item_id=item, text="It is easy to clean.", rating=5)
        job = client.stub.Write(pb.WriteRequest(reviews=[review])).job
        until(lambda: client.stub.GetJob(pb.GetJobRequest(job=job)).state == "done", pause=0.02)

    def _recall(self, stage: ContextStage, queries: list[Query]) -> Figures:
        """Milvus's best eight against an exact search of every review's vector."""
        workspace, version = self._workspace, active_version(self._workspace)
        sides = (
            [s for s in (pair.taste, pair.item.mean) if s is not None]
            for pair in stage.catalogue.lookup(queries)
        )
        points = np.stack([combine(both) for both in sides if both])
        keys, scores = [], []
        with workspace.store.read() as conn:
            for batch in batched([row.key for row in all_reviews(conn)]):
                rows = review_vectors(conn, version.encoder_key, batch)
                keys += [row.subject_key for row in rows]
                scores.append(unpack((row.data for row in rows), points.shape[1]) @ points.T)
        exact = np.concatenate(scores).T
        with Index(workspace, version.collection, points.shape[1]) as index:
            found = index.search(points, count_candidates(8))
        ours = np.stack(
            [row[np.searchsorted(keys, hits[:8])] for row, hits in zip(exact, found, strict=True)]
        )
        best = np.partition(exact, -8)[:, -8:]
        return {
            "recall": round(float(np.mean(ours >= best.min(axis=1, keepdims=True) - 1e-6)), 3),
            "mean_cosine": round(float(ours.mean()), 4),
            "exact_mean_cosine": round(float(best.mean()), 4),
        }


def _milliseconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def find_files(folder: Path) -> list[object]:
    """The arguments of `rexha ingest` for a folder."""
    arguments: list[object] = [*sorted(folder.glob("reviews.*")), *sorted(folder.glob("ratings.*"))]
    for flag, pattern in (("--items", "items.*"), ("--items", "products.*"), ("--facts", "facts.*")):
        arguments += [part for file in folder.glob(pattern) for part in (flag, file)]
    return arguments

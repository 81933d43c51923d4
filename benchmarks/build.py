"""`rexha build` against sentence-transformers embedding every sentence of the same reviews.

DATA_DIR holds one `reviews.*` file. Both sides are timed with their models already on disk; the build's time
includes starting Python and loading everything, the peer's does not.
Needs `pip install sentence-transformers`.
"""

import argparse
import json
import re
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from benchmarks.commands import rexha
from rexha_backend.cli import describe
from rexha_backend.ingest import ingest
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings
from rexha_backend.store.schema import items, nodes, profiles, reviews, users, vectors
from rexha_backend.workspace import Workspace

SAMPLE_SENTENCES, PEER_BATCH = 5000, 32


def scratch_workspace(folder: Path, **settings: Any) -> Workspace:
    return Workspace(load_settings(workspace=folder, database_url=None, milvus_uri=None, **settings))


def ingested(data_dir: Path, folder: Path, share: float = 1.0) -> Workspace:
    """With a `share`, only that many of the items, with all their reviews."""
    workspace = scratch_workspace(folder)
    ingest(workspace, reviews=sorted(data_dir.glob("reviews.*")))
    with workspace.store.write() as conn:
        step = round(1 / share)
        conn.execute(reviews.delete().where(reviews.c.item_key % step != 0))
        conn.execute(items.delete().where(items.c.key % step != 0))
        conn.execute(users.delete().where(~select(1).where(reviews.c.user_key == users.c.key).exists()))
    workspace.store.close()
    return workspace


def run_build(workspace: Workspace, kill_after: float = float("inf")) -> dict[str, Any]:
    return rexha(workspace.path, "build", kill_after=kill_after)


def peer(workspace: Workspace) -> dict[str, Any]:
    from sentence_transformers import SentenceTransformer

    with workspace.store.read() as conn:
        texts = conn.scalars(select(reviews.c.text)).all()
    # The library batches by length, so the sample is of whole batches: it pads as the full job would.
    ordered = sorted((s for text in texts for s in re.split(r"(?<=[.!?])\s+", text) if s), key=len)
    batches = [ordered[start : start + PEER_BATCH] for start in range(0, len(ordered), PEER_BATCH)]
    step = max(1, len(ordered) // SAMPLE_SENTENCES)
    sample = [sentence for batch in batches[step // 2 :: step] for sentence in batch]
    model = SentenceTransformer(workspace.settings.encoder, device="cpu")
    model.encode(sample[:PEER_BATCH])
    started = time.monotonic()
    model.encode(sample, batch_size=PEER_BATCH)
    seconds = (time.monotonic() - started) * len(ordered) / len(sample)
    return {"sentences": len(ordered), "sampled": len(sample), "seconds": round(seconds, 1)}


def derived(workspace: Workspace) -> list[int]:
    with workspace.store.read() as conn:
        return [
            hash(tuple(map(repr, conn.execute(select(table).order_by(*table.primary_key)))))
            for table in (nodes, profiles, vectors)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the items, to see how the cost grows")
    parser.add_argument("--kill", action="store_true", help="also kill a build halfway, and resume it")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        workspace = ingested(args.data_dir, Path(scratch, "whole"), args.share)
        twin = scratch_workspace(shutil.copytree(workspace.path, Path(scratch, "killed")))
        Encoder(
            workspace.settings.encoder, workspace.settings
        )  # downloads and exports it, once for all builds
        first = run_build(workspace)
        result = {
            **workspace.store.totals(),
            "rexha": first,
            "unchanged_seconds": run_build(workspace)["seconds"],
        }
        if not args.no_peer:
            theirs = result["sentence_transformers"] = peer(workspace)
            result["time_ratio"] = round(first["seconds"] / theirs["seconds"], 2)
        if args.kill:
            run_build(twin, kill_after=first["seconds"] / 2)
            with twin.store.read() as conn:
                kept = conn.scalar(select(func.count()).select_from(profiles))
            resumed = run_build(twin)
            same = derived(twin) == derived(workspace)
            result["killed"] = {
                "profiles_kept": kept,
                "resume_seconds": resumed["seconds"],
                "same_result": same,
            }
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

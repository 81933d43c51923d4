"""`rexha build` against sentence-transformers embedding every sentence of the same reviews.

DATA_DIR holds `reviews.*`, and perhaps `products.*`. Both sides are timed with their models already on disk;
the build's time includes starting Python and loading everything, the peer's does not. The peer is timed on
a random sample of the sentences, and its time is scaled to all of them.
Needs `pip install sentence-transformers`.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.catalogues import ingest_folder, scratch_workspace
from benchmarks.commands import rexha
from rexha_backend.cli import describe
from rexha_backend.highlights.checker import Checker, Question
from rexha_backend.highlights.writer import Commission, ShippedWriter
from rexha_backend.reading.opinions import Opinion
from rexha_backend.reading.reader import Reader
from rexha_backend.reading.sentences import split_review
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import Settings
from rexha_backend.store.contents import all_reviews, all_rows, keep_every_nth_item
from rexha_backend.store.database import batched
from rexha_backend.store.families import family_keys
from rexha_backend.store.owners import built_keys
from rexha_backend.versions import current_version
from rexha_backend.workspace import Workspace

SAMPLE_SENTENCES, PEER_BATCH = 5000, 32


def keep_share(workspace: Workspace, share: float) -> None:
    """Only that many of the items, with all their reviews."""
    with workspace.store.write() as conn:
        keep_every_nth_item(conn, round(1 / share))


def export_models(settings: Settings) -> None:
    """A model is downloaded and exported on its first use, which must come before any timing."""
    text = "The lid is tight."
    Encoder(settings.encoder, settings)
    reader = Reader(settings)
    reader.read([("", text)])
    reader.matcher.of_texts([text])
    Checker(settings).probabilities([Question.supports(text, text)])
    if settings.summariser == "shipped" and settings.prompt != "paper":
        with closing(ShippedWriter(settings)) as writer:
            writer.write([Commission("", [(Opinion(text, 0, len(text), 1),)])])


def count_item_profiles(workspace: Workspace) -> int:
    with workspace.store.read() as conn:
        return len(built_keys(conn, "item"))


def first_build(workspace: Workspace) -> dict[str, Any]:
    """With the shares of its time after which the first items, and all, could be served from a profile."""
    with workspace.store.read() as conn:
        total = len(set(family_keys(conn).values()))
    wanted, reached = {"first_items_served_share": 1, "all_items_served_share": total}, {}

    def watch(seconds: float) -> None:
        if len(reached) < len(wanted) and current_version(workspace):
            built = count_item_profiles(workspace)
            reached.update({name: seconds for name in wanted.keys() - reached if built >= wanted[name]})

    figures = rexha(workspace.path, "build", watch=watch)
    seconds = figures["seconds"]
    return figures | {name: round(reached.get(name, seconds) / seconds, 3) for name in wanted}


def peer(workspace: Workspace) -> dict[str, Any]:
    import torch
    from sentence_transformers import SentenceTransformer

    with workspace.store.read() as conn:
        rows = [(row.title, row.text) for row in all_reviews(conn)]
    # The library batches by length, so the sample is of whole batches, one from each band of lengths:
    # it pads as the full job would.
    ordered = sorted((sentence for row in rows for sentence in split_review(*row)), key=len)
    bands = batched(batched(ordered, PEER_BATCH), max(1, len(ordered) // SAMPLE_SENTENCES))
    rng = random.Random(0)
    sample = [sentence for band in bands for sentence in rng.choice(band)]
    if threads := workspace.settings.threads:
        torch.set_num_threads(threads)
    model = SentenceTransformer(workspace.settings.encoder, device="cpu")
    model.encode(sample[:PEER_BATCH])
    started = time.monotonic()
    model.encode(sample, batch_size=PEER_BATCH)
    seconds = time.monotonic() - started
    return {
        "seconds": round(seconds * len(ordered) / len(sample), 2),
        "sentences": len(ordered),
        "sampled": len(sample),
        "note": f"Timed at {seconds:.1f} s on a random sample of {len(sample):,} sentences, and scaled.",
    }


def derived(workspace: Workspace) -> list[int]:
    with workspace.store.read() as conn:
        return [
            hash(tuple(map(repr, all_rows(conn, table))))
            for table in ("readings", "nodes", "profiles", "vectors")
        ]


def kill_and_resume(twin: Workspace, whole: Workspace, seconds: float) -> dict[str, Any]:
    rexha(twin.path, "build", kill_after=seconds)
    return {
        "item_profiles_kept": count_item_profiles(twin),
        "resume_seconds": rexha(twin.path, "build")["seconds"],
        "same_result": derived(twin) == derived(whole),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the items, to see how the cost grows")
    parser.add_argument("--kill", action="store_true", help="also kill a build halfway, and resume it")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if not 0 < args.share <= 1:
        parser.error("--share is above 0, and at most 1")

    with tempfile.TemporaryDirectory() as scratch:
        workspace = ingest_folder(args.data_dir, Path(scratch, "whole"))
        keep_share(workspace, args.share)
        workspace.store.close()
        twin = scratch_workspace(shutil.copytree(workspace.path, Path(scratch, "killed")))
        export_models(workspace.settings)
        result = {**workspace.store.totals(), "summariser": workspace.settings.summariser}
        result |= first_build(workspace)
        result["unchanged_seconds"] = rexha(workspace.path, "build")["seconds"]
        if not args.no_peer:
            theirs = result["sentence_transformers"] = peer(workspace)
            result["time_ratio"] = round(result["seconds"] / theirs["seconds"], 2)
        if args.kill:
            result["killed"] = kill_and_resume(twin, workspace, result["seconds"] / 2)
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

"""The tree of summaries against the Rexha paper's comparisons, or with --llm, against its token bill.

These are the trees that `prompt = "paper"` builds. DATA_DIR holds one `reviews.*` file.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.catalogues import ingest_folder, scratch_workspace
from rexha_backend.building import hold_out
from rexha_backend.building.estimate import StandIn
from rexha_backend.building.readings import Readings
from rexha_backend.building.trees import Trees
from rexha_backend.cli import describe
from rexha_backend.evaluation.statistics import interval
from rexha_backend.llm.chat import LocalModel
from rexha_backend.reading.reader import Reader
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.store.contents import all_reviews
from rexha_backend.store.database import batched
from rexha_backend.store.owners import CHUNK_REVIEWS, KINDS, Owner, all_keys, chunks, load_owners
from rexha_backend.summaries.abstractive import open_summariser, prompt
from rexha_backend.summaries.extractive import ExtractiveSummariser
from rexha_backend.summaries.summariser import Job, Summariser
from rexha_backend.types import Subject
from rexha_backend.workspace import Workspace

JUDGE = "sentence-transformers/all-MiniLM-L12-v2"  # not the product's encoder
METHODS = ("random", "tree", "direct", "second-layer")


def shown(values: np.ndarray) -> str:
    estimate = interval(values)
    return f"{estimate.mean:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"


def read_reviews(workspace: Workspace) -> None:
    """Stores every review's summary, once for all methods."""
    store = workspace.store
    readings = Readings(store, Reader(workspace.settings), save=True)
    with store.read() as conn:
        keys = list(all_keys(conn, "item"))
    for chunk in chunks(store, "item", keys, CHUNK_REVIEWS):
        with store.read() as conn:
            owners = load_owners(conn, "item", chunk)
        readings.of_owners(owners)


def roots(workspace: Workspace, summariser: Summariser, kind: Subject, owners: list[Owner]) -> dict[int, str]:
    """By owner's key. It saves nothing, so reuses nothing."""
    summaries = {row.key: row.summary for owner in owners for row in owner.reviews}
    return Trees(workspace, summariser, dry_run=True).texts(kind, owners, summaries)


def compare(workspace: Workspace, pairs: int, seed: int) -> dict[str, Any]:
    """How close each profile is to a review that it has not seen: a user's last."""
    with workspace.store.read() as conn:
        by_pair = {(row.user_key, row.item_key): row for row in all_reviews(conn)}
        targets = [by_pair[pair] for pair in hold_out(conn, pairs, seed=seed)]
        keys = {"user": [row.user_key for row in targets], "item": [row.item_key for row in targets]}
        owners = {kind: load_owners(conn, kind, keys[kind]) for kind in KINDS}
    hidden = {row.digest for row in targets}
    judge = Encoder(JUDGE, workspace.settings)
    truth = judge.encode([row.text for row in targets])
    result: dict[str, Any] = defaultdict(dict, pairs=len(targets))
    for kind in KINDS:
        for owner in owners[kind]:
            owner.reviews = [row for row in owner.reviews if row.digest not in hidden]
        texts = []
        for method in METHODS:
            variant = scratch_workspace(workspace.path, aggregation=method)
            by_key = roots(variant, ExtractiveSummariser(), kind, owners[kind])
            texts.append([by_key[key] for key in keys[kind]])
        found = judge.encode([text for row in texts for text in row]).reshape(len(METHODS), *truth.shape)
        closeness = (found * truth).sum(axis=2)  # [methods, pairs]
        specificity = closeness - found @ truth.mean(axis=0)  # less the closeness to everyone's reviews
        for row, method in enumerate(METHODS):
            result[kind][method] = {
                "characters": round(np.mean(list(map(len, texts[row])))),
                "closeness": round(float(closeness[row].mean()), 3),
                "closeness_over_random": shown(closeness[row] - closeness[0]),
                "specificity": round(float(specificity[row].mean()), 3),
                "specificity_over_random": shown(specificity[row] - specificity[0]),
            }
    return result


def paper_bill(
    model: LocalModel, kind: Subject, title: str, texts: list[str], size: int, reply: float
) -> np.ndarray:
    """Calls and tokens when every group of whole reviews, then of summaries, is a call under our prompt.

    Counted, not run: each reply is taken to be as long as ours. The paper's summary of each single review,
    and the item profiles in its user prompts, are left out in its favour.
    """
    job, bill = Job(kind, title, ()), np.zeros(2)
    groups = batched(texts, size)
    sizes = [model.count(prompt(job, group)) for group in groups]
    bill += len(sizes), sum(sizes) + reply * len(sizes)
    summaries = len(sizes)
    while summaries > 1:
        merges = [len(group) for group in batched(range(summaries), size)]
        for children in (count for count in merges if count > 1):
            bill += 1, model.count(prompt(job, [""] * children)) + reply * (children + 1)
        summaries = len(merges)
    return bill


def spend(
    workspace: Workspace, summariser: Summariser, model: LocalModel, owners: dict[Subject, list[Owner]]
) -> tuple[dict[str, Any], list[str]]:
    texts = [text for kind in owners for text in roots(workspace, summariser, kind, owners[kind]).values()]
    usage, size = summariser.usage, workspace.settings.group_size
    reply = usage.completion_tokens / max(1, usage.calls)
    with workspace.store.read() as conn:
        raw = {row.key: row.text or row.title for row in all_reviews(conn)}
    calls, tokens = sum(
        paper_bill(model, kind, owner.title, [raw[row.key] for row in owner.reviews], size, reply)
        for kind in owners
        for owner in owners[kind]
    )
    result = {
        "profiles": len(texts),
        "reviews": sum(len(owner.reviews) for group in owners.values() for owner in group),
        "rexha": usage.model_dump() | {"tokens": usage.tokens},
        "paper": {"calls": round(calls), "tokens": round(tokens)},
        "token_ratio": round(usage.tokens / tokens, 3),
    }
    return result, texts


def bill(folder: Path, llm: str, trees: int, seed: int) -> dict[str, Any]:
    """Runs the model on the whole trees of a random few users and items, and counts the whole file."""
    workspace = scratch_workspace(folder, summariser="local", summariser_llm=llm)
    model, stand_in = LocalModel(llm, workspace.settings), StandIn()
    stand_in.count = model.count  # type: ignore[method-assign]
    with workspace.store.read() as conn:
        everyone = {kind: load_owners(conn, kind, list(all_keys(conn, kind))) for kind in KINDS}
    counted, _ = spend(workspace, open_summariser(workspace.settings, stand_in), model, everyone)
    if not trees:
        return {"whole_file_counted": counted}
    sample = {kind: random.Random(seed).sample(owners, trees) for kind, owners in everyone.items()}
    estimated, _ = spend(workspace, open_summariser(workspace.settings, StandIn()), model, sample)
    with closing(open_summariser(workspace.settings)) as summariser:
        measured, texts = spend(workspace, summariser, model, sample)
    measured |= {"dry_run_tokens": estimated["rexha"]["tokens"], "texts": texts}
    return {"slice": measured, "whole_file_counted": counted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--pairs", type=int, default=500, help="held-out reviews to compare profiles with")
    parser.add_argument("--llm", help="measure this model's tokens instead")
    parser.add_argument("--trees", type=int, default=6, help="items, and as many users, that the LLM sums up")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        workspace = ingest_folder(args.data_dir, Path(scratch))
        read_reviews(workspace)
        if args.llm:
            result = bill(workspace.path, args.llm, args.trees, args.seed)
        else:
            result = compare(workspace, args.pairs, args.seed)
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

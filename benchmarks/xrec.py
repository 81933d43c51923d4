"""Train on an XRec set through Rexha's own code, and explain its test pairs as the paper does.

DATA_DIR holds train.jsonl.gz, test.jsonl.gz and interactions.csv.gz. Every set gets the same recipe. The last
training pairs are kept for --tune, and only the scorer sees their references or those of the test pairs.
With --workspace, a finished training is reused and an interrupted one resumes.
"""

import argparse
import csv
import gzip
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rexha_backend.building import build
from rexha_backend.errors import RexhaError
from rexha_backend.evaluation.bertscore import BertScore, Scores
from rexha_backend.evaluation.statistics import interval
from rexha_backend.explain.explainer import Explainer
from rexha_backend.graph import Interactions, train_graph
from rexha_backend.ingest import ingest
from rexha_backend.progress import progress
from rexha_backend.settings import Settings, load_settings
from rexha_backend.training.explainer import train_explainer
from rexha_backend.types import Query
from rexha_backend.versions import current_version
from rexha_backend.workspace import Workspace

Rows = Sequence[dict[str, str]]

SETTINGS: dict[str, Any] = {
    "prompt": "paper",
    "verify": False,
    "query": "profile",
    "retrieved_opinions": 1,
    "profile_tokens": 64,
    "opinion_tokens": 32,
    "max_new_tokens": 96,
    "batch_size": 4,
    "epochs": 1,
    "learnable_references": True,
    "copy_weight": 32,
    "copy_bias": 0.5,
    "repeat_penalty": 1,
    "candidates": 16,
    "name_item": True,
}
TUNING_PAIRS = 200


def read_rows(file: Path) -> list[dict[str, str]]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_lines(file: Path, rows: Sequence[dict[str, Any]]) -> None:
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def load(workspace: Workspace, training: Rows, everyone: Rows) -> None:
    """The training references are ingested as reviews too, which makes them the retrieval corpus."""

    def table(rows: Rows, *names: str, **renamed: str) -> list[dict[str, str]]:
        columns = {name: name for name in names} | renamed
        return [{name: row[source] for name, source in columns.items()} for row in rows]

    ingest(
        workspace,
        reviews=table(training, "user_id", "item_id", text="reference"),
        items=table(everyone, "item_id", "title"),
        profiles=table(everyone, "user_id", "item_id", "user_profile", "item_profile"),
        references=table(training, "user_id", "item_id", "reference"),
    )


def embed(data_dir: Path, everyone: Rows, settings: Settings, blank: bool) -> list[dict[str, Any]]:
    """LightGCN's vectors, from a graph with none of these pairs. If `blank`, everyone has the same one."""
    ids = {kind: sorted({row[f"{kind}_id"] for row in everyone}) for kind in ("user", "item")}
    if blank:
        return [{"kind": kind, "id": id_, "embedding": [1.0] * 64} for kind in ids for id_ in ids[kind]]
    with gzip.open(data_dir / "interactions.csv.gz", "rt", encoding="utf-8") as lines:
        edges = {(row["user_id"], row["item_id"]) for row in csv.DictReader(lines)}
    edges -= {(row["user_id"], row["item_id"]) for row in everyone}
    ends = np.array(sorted(edges)).astype(np.int64).T
    graph = train_graph(Interactions(*ends), settings.seed, threads=settings.threads)
    return [
        {"kind": kind, "id": id_, "embedding": vector.tolist()}
        for kind, find in (("user", graph.user), ("item", graph.item))
        for id_ in ids[kind]
        if (vector := find(int(id_))) is not None
    ]


def explain(workspace: Workspace, rows: Rows) -> list[str]:
    queries = [Query(user_id=row["user_id"], item_id=row["item_id"], max_length=1000) for row in rows]
    texts = []
    with Explainer(workspace) as explainer, progress("Explaining", len(rows), "pair") as bar:
        for answer in explainer.explain_many(queries):
            if isinstance(answer, RexhaError):
                raise answer
            texts.append(answer.text if answer.source == "generated" else "")
            bar.update()
    return texts


def summarise(texts: Sequence[str], scores: Scores, baseline: Scores | None = None) -> dict[str, Any]:
    """Means with 95% intervals; with a `baseline`, also the differences from it, pair by pair."""
    summary: dict[str, Any] = {name: str(interval(values)) for name, values in vars(scores).items()}
    if baseline:
        summary["f1_change"] = str(interval(scores.f1 - baseline.f1))
        summary["specificity_change"] = str(interval(scores.specificity - baseline.specificity))
    return summary | {"distinct": round(len(set(texts)) / len(texts), 3)}


def score(
    scorer: BertScore, texts: Sequence[str], rows: Rows, tuning: Rows, against: Path | None
) -> dict[str, Any]:
    """Rexha's changes are from the texts in `against`, or else from XRec's, which only test pairs have."""
    references = [row["reference"] for row in rows]
    systems = {"constant": [scorer.most_central([row["reference"] for row in tuning])] * len(rows)}
    if against:
        systems["baseline"] = [json.loads(line)["text"] for line in against.read_text("utf-8").splitlines()]
    elif "xrec_output" in rows[0]:
        systems["xrec"] = [row["xrec_output"] for row in rows]
    scores = {name: scorer.score(each, references) for name, each in systems.items()}
    result = {name: summarise(each, scores[name]) for name, each in systems.items()}
    baseline = scores.get("baseline", scores.get("xrec"))
    return result | {"rexha": summarise(texts, scorer.score(texts, references), baseline)}


def run(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    settings = load_settings(workspace=folder, **SETTINGS | dict(args.set))
    workspace = Workspace(settings)
    known, test = (read_rows(args.data_dir / f"{name}.jsonl.gz") for name in ("train", "test"))
    training, tuning = known[:-TUNING_PAIRS], known[-TUNING_PAIRS:]
    rows = tuning if args.tune else test
    result: dict[str, Any] = {"pairs": len(rows)}

    if not (version := current_version(workspace)):
        everyone = [*known, *test]
        load(workspace, training, everyone)
        if not (graph := args.graph or folder / "graph.jsonl").exists():
            write_lines(graph, embed(args.data_dir, everyone, settings, args.no_graph))
        build(workspace, embeddings=graph)
    if not (version and version.trained):
        started = time.process_time()
        result["training"] = train_explainer(workspace, args.minutes, args.pairs, reserve=False).model_dump()
        result["training"]["cpu_seconds"] = round(time.process_time() - started)
    if not args.output:
        return result
    started = time.process_time()
    texts = explain(workspace, rows)
    result["explaining_cpu_seconds"] = round(time.process_time() - started)
    pairs = ({"user_id": row["user_id"], "item_id": row["item_id"]} for row in rows)
    write_lines(args.output, [pair | {"text": text} for pair, text in zip(pairs, texts, strict=True)])
    if args.score and all("reference" in row for row in rows):
        result |= score(BertScore(settings, bfloat16=args.bfloat16), texts, rows, tuning, args.against)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--output", type=Path, help="JSON Lines: user_id, item_id, text. Default: only train")
    parser.add_argument("--minutes", type=float, default=60, help="time limit of the training steps")
    parser.add_argument("--pairs", type=int, default=900, help="train on at most this many pairs")
    parser.add_argument("--workspace", type=Path, help="keep the workspace in this folder")
    graph = parser.add_mutually_exclusive_group()
    graph.add_argument("--graph", type=Path, help="keep the set's graph embeddings in this .jsonl file")
    graph.add_argument("--no-graph", action="store_true", help="give everyone the same graph embedding")
    parser.add_argument("--tune", action="store_true", help=f"test on the last {TUNING_PAIRS} training pairs")
    parser.add_argument("--against", type=Path, help="another run's output, to compare with pair by pair")
    parser.add_argument("--bfloat16", action="store_true", help="score with bfloat16 products")
    parser.add_argument("--no-score", dest="score", action="store_false", help="only write the output")
    parser.add_argument(
        "--set", action="append", default=[], type=lambda text: text.split("=", 1), metavar="SETTING=VALUE"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.output:
        args.output.touch()  # a bad path should fail before the training, not after
    with tempfile.TemporaryDirectory() as scratch:
        result = run(args, args.workspace or Path(scratch))
    print(json.dumps(result, indent=None if args.json else 2))


if __name__ == "__main__":
    main()

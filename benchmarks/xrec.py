"""Train on an XRec set through Rexha's own code, and explain its test pairs as the paper does.

DATA_DIR holds train.jsonl.gz, test.jsonl.gz and interactions.csv.gz. Only the scorer sees the test
references. With --workspace, a finished training is reused and an interrupted one resumes.
"""

import argparse
import csv
import gzip
import json
import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.xrec_references import targets
from rexha_backend.building import build
from rexha_backend.errors import RexhaError
from rexha_backend.evaluation.bertscore import BertScore, Scores
from rexha_backend.evaluation.statistics import interval
from rexha_backend.explain.explainer import Explainer
from rexha_backend.ingest import ingest
from rexha_backend.progress import progress
from rexha_backend.settings import load_settings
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
    "copy_weight": 64,
    "copy_bias": 2.5,
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "opinions_0": {"retrieved_opinions": 0},
    "opinions_4": {"retrieved_opinions": 4},
    "latent_query": {"query": "latent"},
    "shuffled_embeddings": {},
}
# "Based on ..., this user is likely to enjoy businesses that offer" would take a third of a profile's tokens.
PREAMBLE = re.compile(r"^.{0,120}?\benjoys? ((businesses|books) (that )?(offer\w*|featur\w+|with) )?")
USER_WORDS = 20


def gist(user_profile: str) -> str:
    return " ".join(PREAMBLE.sub("", user_profile).split()[:USER_WORDS])


def read_rows(file: Path) -> list[dict[str, str]]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load(workspace: Workspace, training: Rows, test: Rows, args: argparse.Namespace) -> None:
    """The training references are ingested as reviews too, which makes them the retrieval corpus."""

    def table(rows: Rows, *names: str, **renamed: str) -> list[dict[str, str]]:
        columns = {name: name for name in names} | renamed
        return [{name: row[source] for name, source in columns.items()} for row in rows]

    everyone = [row | {"user_profile": gist(row["user_profile"])} for row in (*training, *test)]
    held_out = {(row["user_id"], row["item_id"]) for row in test}
    with gzip.open(args.data_dir / "interactions.csv.gz", "rt", encoding="utf-8") as lines:
        edges = {(row["user_id"], row["item_id"]): "" for row in csv.DictReader(lines)}
    if args.subgraph:
        users = {row["user_id"] for row in everyone}
        edges = {edge: text for edge, text in edges.items() if edge[0] in users}
    edges |= {(row["user_id"], row["item_id"]): row["reference"] for row in training}
    ingest(
        workspace,
        reviews=[
            {"user_id": user, "item_id": item, "text": text}
            for (user, item), text in edges.items()
            if (user, item) not in held_out
        ],
        items=table(everyone, "item_id", "title"),
        profiles=table(everyone, "user_id", "item_id", "user_profile", "item_profile"),
        references=table(targets(training, args.references), "user_id", "item_id", "reference"),
    )


def explain(workspace: Workspace, rows: Rows, shuffle: bool = False) -> list[str]:
    """With `shuffle`, each pair gets the graph embeddings of another pair."""
    queries = [Query(user_id=row["user_id"], item_id=row["item_id"], max_length=1000) for row in rows]
    texts = []
    with Explainer(workspace) as explainer, progress("Explaining", len(rows), "pair") as bar:
        if shuffle:
            catalogue = explainer.context.catalogue
            pairs = catalogue.lookup(queries)
            others = zip(pairs, pairs[1:] + pairs[:1], strict=True)
            swapped = {pair.query: replace(pair, embeddings=other.embeddings) for pair, other in others}
            catalogue.lookup = lambda asked: [swapped[query] for query in asked]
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


def ablate(workspace: Workspace, rows: Rows, texts: Sequence[str], scorer: BertScore) -> dict[str, Any]:
    """Change one thing at a time when explaining, with the model left as it was trained."""
    references = [row["reference"] for row in rows]
    baseline = scorer.score(texts, references)
    result = {"as_trained": summarise(texts, baseline)}
    for name, changes in ABLATIONS.items():
        variant = Workspace(workspace.settings.model_copy(update=changes))
        changed = explain(variant, rows, shuffle=name == "shuffled_embeddings")
        result[name] = summarise(changed, scorer.score(changed, references), baseline)
        result[name]["same_text"] = round(float(np.mean(np.equal(changed, texts))), 3)
    return result


def run(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    settings = load_settings(workspace=folder, **SETTINGS | dict(args.set))
    workspace = Workspace(settings)
    training, test = (read_rows(args.data_dir / f"{name}.jsonl.gz") for name in ("train", "test"))
    if args.tune:
        training, test = training[: -args.tune], training[-args.tune :]
    result: dict[str, Any] = {"pairs": len(test)}

    if not (version := current_version(workspace)):
        load(workspace, training, test, args)
        build(workspace)
    if not (version and version.trained):
        started = time.process_time()
        result["training"] = train_explainer(workspace, args.minutes, args.pairs, reserve=False).model_dump()
        result["training"]["cpu_seconds"] = round(time.process_time() - started)
    texts = explain(workspace, test)
    with args.output.open("w", encoding="utf-8") as file:
        for row, text in zip(test, texts, strict=True):
            print(json.dumps({"user_id": row["user_id"], "item_id": row["item_id"], "text": text}), file=file)

    if args.score and all("reference" in row for row in test):
        scorer, references = BertScore(settings), [row["reference"] for row in test]
        xrec = None
        if all(published := [row.get("xrec_output", "") for row in test]):
            xrec = scorer.score(published, references)
            result["xrec"] = summarise(published, xrec)
        result["rexha"] = summarise(texts, scorer.score(texts, references), xrec)
        if args.ablate:
            result["ablations"] = ablate(workspace, test[: args.ablate], texts[: args.ablate], scorer)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="JSON Lines: user_id, item_id, text")
    parser.add_argument("--minutes", type=float, default=45, help="time limit of the training steps")
    parser.add_argument("--references", type=int, default=1500, help="how many are chosen as targets")
    parser.add_argument("--pairs", type=int, help="train on at most this many pairs")
    parser.add_argument("--workspace", type=Path, help="keep the workspace in this folder")
    parser.add_argument("--subgraph", action="store_true", help="keep only the edges of the pairs' users")
    parser.add_argument("--tune", type=int, metavar="N", help="test on the last N training pairs instead")
    parser.add_argument("--ablate", type=int, metavar="N", help="also run the ablations, on N pairs")
    parser.add_argument("--no-score", dest="score", action="store_false", help="only write the output")
    parser.add_argument(
        "--set", action="append", default=[], type=lambda text: text.split("=", 1), metavar="SETTING=VALUE"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    args.output.touch()  # a bad path should fail before the training, not after
    with tempfile.TemporaryDirectory() as scratch:
        result = run(args, args.workspace or Path(scratch))
    print(json.dumps(result, indent=None if args.json else 2))


if __name__ == "__main__":
    main()

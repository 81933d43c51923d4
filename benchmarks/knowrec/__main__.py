"""Train KnowRec through Rexha's own code, and judge it on films that it has never seen.

DATA_DIR holds items.csv (item_id, title, reference, split), facts.csv and ratings.csv.gz. The workspace
gets only the training films. The others arrive after training, as new items with a title and facts.
"""

import argparse
import csv
import gzip
import json
import math
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.knowrec.entities import coverage, unsupported
from benchmarks.knowrec.reference import Reference, shortfalls
from rexha_backend.building import build
from rexha_backend.evaluation import overlap
from rexha_backend.explain.explainer import Explainer
from rexha_backend.hub import model_folder
from rexha_backend.ingest import ingest
from rexha_backend.ingest.attributes import relation_name
from rexha_backend.progress import progress
from rexha_backend.settings import load_settings
from rexha_backend.store.database import batched
from rexha_backend.training.knowrec import train_knowrec
from rexha_backend.types import Query
from rexha_backend.versions import active_version, current_version
from rexha_backend.workspace import Workspace

Rows = list[dict[str, str]]

FEW_SHOT_SHARE = 0.01
FEW_SHOT: dict[str, dict[str, Any]] = {
    "few_shot": {},
    "few_shot_without_graph_attention": {"graph_attention": False},
    "few_shot_without_rating": {"rating_weight": 0},
}
FEW_SHOT_EPOCHS = 20
REFERENCE_PAIRS = 12


class Films:
    def __init__(self, folder: Path, split: str) -> None:
        self.items, self.facts, self.ratings = map(
            _read, (folder / "items.csv", folder / "facts.csv", folder / "ratings.csv.gz")
        )
        self.training, self.test = (
            [i for i in self.items if i["split"] == name] for name in ("train", split)
        )
        self.known, self.unseen = _of(self.ratings, self.training), _of(self.ratings, self.test)
        self.triples = defaultdict(list)
        for fact in self.facts:
            self.triples[fact["item_id"]].append(
                (relation_name(fact["relation"]), " ".join(fact["value"].split()))
            )

    def queries(self, **options: Any) -> list[Query]:
        """Each test film, for one of the people who went on to rate it."""
        rng, raters = random.Random(0), defaultdict(list)
        for row in self.unseen:
            raters[row["item_id"]].append(row["user_id"])
        return [
            Query(user_id=rng.choice(raters[id_] or [""]), item_id=id_, method="knowrec", **options)
            for id_ in (item["item_id"] for item in self.test)
        ]


def _read(file: Path) -> Rows:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def _of(rows: Rows, films: Rows) -> Rows:
    ids = {film["item_id"] for film in films}
    return [row for row in rows if row["item_id"] in ids]


def prepare(workspace: Workspace, films: Films, described: Rows, minutes: float) -> dict[str, Any]:
    """Only the films in `described` get their reference. A finished training is reused."""

    def catalogue(some: Rows) -> dict[str, Rows]:
        rows = [
            {
                "item_id": f["item_id"],
                "title": f["title"],
                "description": f["reference"] if f in described else "",
            }
            for f in some
        ]
        return {"items": rows, "facts": _of(films.facts, some)}

    report: dict[str, Any] = {}
    if not (version := current_version(workspace)):
        ingest(workspace, reviews=films.known, **catalogue(films.training))
        build(workspace)
    if not (version and version.knowrec):
        started = time.monotonic()
        report = train_knowrec(workspace, minutes).model_dump(include={"training_items", "run"})
        report["minutes"] = round((time.monotonic() - started) / 60, 1)
    ingest(workspace, **catalogue(films.test))
    build(workspace)
    return {"training": report}


def own_texts(workspace: Workspace, films: Films) -> dict[str, Any]:
    """What the serving engine writes, before verification cuts it."""
    with Explainer(Workspace(workspace.settings.model_copy(update={"verify": False}))) as explainer:
        answers = list(explainer.explain_many(films.queries(max_length=1000)))
    texts = [answer.text if answer.source == "generated" else "" for answer in answers]
    return _text_scores(texts, films) | {"examples": texts[:3]}


def _text_scores(texts: Sequence[str], films: Films) -> dict[str, Any]:
    references = [" ".join(film["reference"].split()) for film in films.test]
    covered = (
        coverage(text, films.triples[film["item_id"]]) for text, film in zip(texts, films.test, strict=True)
    )
    return {
        "bleu4": round(overlap.bleu(overlap.bleu_counts(texts, references)), 2),
        "rouge_l": round(float(overlap.rouge(texts, references)["rouge_l"].mean()), 2),
        "entity_coverage": round(fmean(covered), 3),
        "unique_sentence_ratio": round(overlap.unique_ratio(texts), 3),
        "words": round(fmean(len(text.split()) for text in texts), 1),
    }


def served_texts(explainer: Explainer, films: Films) -> dict[str, Any]:
    answers = list(explainer.explain_many(films.queries()))
    faults = [fault for answer in answers for fault in unsupported(answer, films.triples[answer.item_id])]
    return {
        "unsupported_entities": len(faults),
        "unsupported": faults[:10],
        "generated": round(fmean(answer.source == "generated" for answer in answers), 3),
        "linked_to_user": round(fmean(answer.personalised for answer in answers), 3),
        "served": _text_scores([a.text for a in answers], films)
        | {"examples": [a.text for a in answers[:5]]},
    }


def ratings(explainer: Explainer, films: Films, limit: int | None) -> dict[str, Any]:
    """The first output id is the rating, so no text is generated."""
    rows = random.Random(0).sample(films.unseen, min(limit or len(films.unseen), len(films.unseen)))
    rows.sort(key=lambda row: row["user_id"])
    predicted = []
    with progress("Rating", len(rows), "pair") as bar:
        for part in batched(rows, 128):
            queries = [Query(user_id=r["user_id"], item_id=r["item_id"], method="knowrec") for r in part]
            requests, drafts = zip(*explainer.context.prepare(queries), strict=True)
            futures = [
                explainer.generator.submit(drafts[0].model_version, replace(one, max_new_tokens=1), "knowrec")
                for one in requests
            ]
            predicted += [
                a.predicted_rating for a in explainer.verifier.finish(drafts, [f.result() for f in futures])
            ]
            bar.update(len(part))
    given = defaultdict(list)
    for row in films.known:
        given[row["user_id"]].append(float(row["rating"]))
    usual = fmean(float(row["rating"]) for row in films.known)
    truth = np.array([float(row["rating"]) for row in rows])
    errors, baseline = predicted - truth, [fmean(given[row["user_id"]] or [usual]) for row in rows] - truth
    figures = {
        "rmse": np.sqrt(np.mean(errors**2)),
        "mae": np.mean(abs(errors)),
        "user_mean_rmse": np.sqrt(np.mean(baseline**2)),
        "user_mean_mae": np.mean(abs(baseline)),
    }
    return {name: round(float(value), 4) for name, value in figures.items()} | {"ratings": len(rows)}


def speed(explainer: Explainer, films: Films) -> dict[str, Any]:
    """Whole explanations, against the model alone under transformers. Both may write as many tokens."""
    workspace, queries = explainer.workspace, films.queries()
    version = active_version(workspace)
    reference = Reference(model_folder(workspace.settings.knowrec_model), version.knowrec)
    requests = [request for request, _ in explainer.context.prepare(queries[: REFERENCE_PAIRS + 1])]
    reference.generate(requests.pop().input_ids, 4)
    started = time.perf_counter()
    list(explainer.explain_many(queries))
    ours = len(queries) / (time.perf_counter() - started)
    started = time.perf_counter()
    for request in requests:
        reference.generate(request.input_ids, request.max_new_tokens - 1)
    theirs = len(requests) / (time.perf_counter() - started)
    futures = [explainer.generator.submit(version.id, request, "knowrec") for request in requests]
    agreed = [
        gap == 0
        for request, future in zip(requests, futures, strict=True)
        for gap in shortfalls(reference.model, request.input_ids, future.result()[1:], reference.expected)
    ]
    return {
        "per_second": round(ours, 2),
        "transformers_per_second": round(theirs, 2),
        "times_transformers": round(ours / theirs, 1),
        "top1": round(fmean(agreed), 3),
    }


def run(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    films, result = Films(args.data_dir, "valid" if args.tune else "test"), {}
    if "full" in args.parts or "speed" in args.parts:
        workspace = Workspace(load_settings(workspace=folder / "full", **dict(args.set)))
        result |= {"films": len(films.test)} | prepare(workspace, films, films.training, args.minutes)
        with Explainer(workspace) as explainer:
            result |= served_texts(explainer, films)
            if "full" in args.parts:
                result |= own_texts(workspace, films) | ratings(explainer, films, args.ratings)
            if "speed" in args.parts:
                result |= speed(explainer, films)
    few = random.Random(0).sample(films.training, math.ceil(FEW_SHOT_SHARE * len(films.training)))
    for name, changes in FEW_SHOT.items() if "few-shot" in args.parts else ():
        chosen = dict(args.set) | {"knowrec_epochs": FEW_SHOT_EPOCHS} | changes
        workspace = Workspace(load_settings(workspace=folder / name, **chosen))
        result[name] = prepare(workspace, films, few, args.minutes / 10) | own_texts(workspace, films)
    return result


def main() -> None:
    parts = ["full", "speed", "few-shot"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--minutes", type=float, default=42, help="limit of the full run's training steps")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--workspace", type=Path, help="keep the workspaces in this folder")
    parser.add_argument("--tune", action="store_true", help="score the validation films instead")
    parser.add_argument("--ratings", type=int, metavar="N", help="score a sample of the ratings")
    parser.add_argument(
        "--set", action="append", default=[], type=lambda text: text.split("=", 1), metavar="SETTING=VALUE"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = run(args, args.workspace or Path(scratch))
    print(json.dumps(result, indent=None if args.json else 2))


if __name__ == "__main__":
    main()

"""Train KnowRec through Rexha's own code, and judge it on films that it has never seen.

DATA_DIR holds items.csv (item_id, title, reference, split), facts.csv and ratings.csv.gz. The workspace
gets only the training films. The others arrive after training, as new items with a title and facts.
"""

import argparse
import json
import math
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.knowrec.entities import coverage, unsupported
from benchmarks.knowrec.films import Films, Rows, rows_of
from benchmarks.knowrec.ratings import ratings
from benchmarks.knowrec.reference import Reference, shortfalls
from rexha_backend.building import build
from rexha_backend.evaluation import overlap
from rexha_backend.evaluation.scoring import Measured
from rexha_backend.explain.explainer import Explainer
from rexha_backend.hub import model_folder
from rexha_backend.ingest import ingest
from rexha_backend.settings import load_settings
from rexha_backend.training.knowrec import train_knowrec
from rexha_backend.types import Explanation
from rexha_backend.versions import active_version, current_version
from rexha_backend.workspace import Workspace

FEW_SHOT_SHARE, FEW_SHOT_EPOCHS = 0.01, 20
ABLATIONS: dict[str, dict[str, Any]] = {
    "without_graph_attention": {"graph_attention": False},
    "without_rating_task": {"rating_weight": 0},
}
REFERENCE_PAIRS = 12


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
        return {"items": rows, "facts": rows_of(films.facts, some)}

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


def _measured(texts: Sequence[str], films: Films) -> Measured:
    references = [" ".join(film["reference"].split()) for film in films.test]
    counts = overlap.bleu_counts(texts, references)
    return Measured(overlap.rouge(texts, references), counts, overlap.unique_ratio(texts))


def _text_scores(texts: Sequence[str], films: Films) -> dict[str, Any]:
    measured = _measured(texts, films)
    covered = (
        coverage(text, films.triples[film["item_id"]]) for text, film in zip(texts, films.test, strict=True)
    )
    return {
        "bleu4": round(overlap.bleu(measured.bleu_counts), 2),
        "rouge_l": round(float(measured.values["rouge_l"].mean()), 2),
        "entity_coverage": round(fmean(covered), 3),
        "unique_sentence_ratio": round(measured.unique_ratio, 3),
        "words": round(fmean(len(text.split()) for text in texts), 1),
    }


def served_texts(answers: Sequence[Explanation], films: Films) -> dict[str, Any]:
    faults = [fault for answer in answers for fault in unsupported(answer, films.triples[answer.item_id])]
    scores = _text_scores([answer.text for answer in answers], films)
    return {
        **{f"served_{name}": score for name, score in scores.items()},
        "unsupported_entities": len(faults),
        "unsupported": faults[:10],
        "generated": round(fmean(answer.source == "generated" for answer in answers), 3),
        "linked_to_user": round(fmean(any(c.about == "user" for c in a.claims) for a in answers), 3),
        "examples": [answer.text for answer in answers[:5]],
    }


def gains(answers: Sequence[Explanation], whole: Sequence[Explanation], films: Films) -> dict[str, str]:
    """What is gained over the whole model on the same pairs, with its 95% interval."""
    own, other = (_measured([answer.text for answer in each], films) for each in (answers, whole))
    gains = own.gains_over(other)
    return {f"{name}_gain": str(gains[name]) for name in ("bleu_4", "rouge_l")}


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
        for gap in shortfalls(reference.model, request.input_ids, future.result()[1:], reference.ordinary)
    ]
    return {
        "per_second": round(ours, 2),
        "transformers_per_second": round(theirs, 2),
        "times_transformers": round(ours / theirs, 1),
        "top1": round(fmean(agreed), 3),
    }


def run(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    films = Films(args.data_dir, "valid" if args.tune else "test")

    def trained(name: str, described: Rows, **changes: Any) -> tuple[Workspace, dict[str, Any]]:
        workspace = Workspace(load_settings(workspace=folder / name, **dict(args.set) | changes))
        return workspace, prepare(workspace, films, described, args.minutes)

    def variant(name: str, described: Rows, **changes: Any) -> dict[str, Any]:
        workspace, report = trained(name, described, **changes)
        with Explainer(workspace) as explainer:
            own = list(explainer.explain_many(films.queries()))
        return {name: report | served_texts(own, films) | gains(own, answers, films)}

    workspace, result = trained("full", films.training)
    with Explainer(workspace) as explainer:
        answers = list(explainer.explain_many(films.queries()))
        result |= {"films": len(films.test)} | served_texts(answers, films)
        if "texts" in args.parts:
            strangers = explainer.explain_many(films.queries(personalise=False))
            result["without_a_shopper"] = _text_scores([answer.text for answer in strangers], films)
            result["unchecked"] = own_texts(workspace, films)
        if "ratings" in args.parts:
            result |= ratings(explainer, films, args.ratings)
        if "speed" in args.parts:
            result |= speed(explainer, films)
    for name, changes in ABLATIONS.items() if "ablations" in args.parts else ():
        result |= variant(name, films.training, **changes)
    if "few-shot" in args.parts:
        few = random.Random(0).sample(films.training, math.ceil(FEW_SHOT_SHARE * len(films.training)))
        result |= variant("few_shot", few, knowrec_epochs=FEW_SHOT_EPOCHS)
    return result


def main() -> None:
    parts = ["texts", "ratings", "speed", "ablations", "few-shot"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--minutes", type=float, default=42, help="limit of each run's training steps")
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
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

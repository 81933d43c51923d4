"""Whether explanations are particular, true, personal and fair, with no training unless --minutes is given.

`telling` builds from every other review of the items that have ten. `support` and `personal` share a build
without each shopper's last review. `planted` builds a small catalogue of its own.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.catalogues import add_titles, ingest_folder, read_shop, scratch_workspace
from benchmarks.quality.judge import Judge
from benchmarks.quality.personal import win_rate
from benchmarks.quality.planted import planted_reviews, right_aspect
from benchmarks.quality.premises import TITLE, cited_claims, served_sentences
from benchmarks.quality.ratings import bias_baseline, rmse
from benchmarks.quality.telling import telling
from benchmarks.quality.variants import lacking, without_graph, without_words
from rexha_backend import Explainer
from rexha_backend.building import build, hold_out, snapshot
from rexha_backend.cli import describe
from rexha_backend.errors import RexhaError
from rexha_backend.evaluation.overlap import unique_ratio
from rexha_backend.evaluation.statistics import Estimate, interval
from rexha_backend.ingest import ingest
from rexha_backend.store import Row
from rexha_backend.store.contents import all_reviews
from rexha_backend.types import Explanation, Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

PARTS = ("telling", "support", "personal", "planted")
MOST_HELD_OUT = 1500
MIN_REVIEWS = 5  # coverage counts items with at least this many
MIN_USERS = 100  # with fewer returning shoppers than this, a win rate says nothing
MIN_PAST = 3  # items, from which a shopper may expect a named link


def split(workspace: Workspace, folder: Path) -> tuple[Workspace, list[Row[Any]]]:
    """A snapshot without the last reviews, and those reviews. Shoppers with a history come first."""
    with workspace.store.read() as conn:
        pairs = list(dict.fromkeys(hold_out(conn) + hold_out(conn, min_history=0)))[:MOST_HELD_OUT]
        in_time = sorted(all_reviews(conn), key=lambda row: row.time or 0)
    rows = {(row.user_key, row.item_key): row for row in in_time}
    return snapshot(workspace, pairs, folder), [rows[pair] for pair in pairs]


def explain(
    explainer: Explainer, pairs: Sequence[tuple[str, str]], generate: bool = True
) -> list[Explanation]:
    queries = [Query(user_id=user, item_id=item, generate=generate) for user, item in pairs]
    explanations = []
    for answer in explainer.explain_many(queries):
        if isinstance(answer, RexhaError):
            raise SystemExit(answer)
        explanations.append(answer)
    return explanations


def texts(seen: Workspace, pairs: Sequence[tuple[str, str]], judge: Judge, folder: Path) -> dict[str, Any]:
    """A text that repeats the composed one word for word does not count as generated."""
    with seen.store.read() as conn:
        counts = Counter(row.item_id for row in all_reviews(conn))
    with Explainer(seen) as explainer:
        served, plain = explain(explainer, pairs), explain(explainer, pairs, generate=False)
    own = [a.source == "generated" and a.text != b.text for a, b in zip(served, plain, strict=True) if a.text]
    claims, sentences = cited_claims(seen, served), served_sentences(seen, served)
    result = {
        "pairs": len(pairs),
        **judge.support(claims, sentences),
        "judge_false_acceptance": judge.false_acceptance(claims),
        "coverage": interval([bool(e.text) for e in served if counts[e.item_id] >= MIN_REVIEWS]).mean,
        "generated": interval(own).mean,
        "distinct": unique_ratio([each.text for each in served if each.text]),
    }
    folder.mkdir(exist_ok=True)
    _write_lines(folder / "explanations.jsonl", (each.model_dump(mode="json") for each in served))
    failed = (
        {"cited": premise, "claim": claim} for premise, claim in judge.unsupported([*claims, *sentences])
    )
    _write_lines(folder / "unsupported.jsonl", failed)
    return result


def ratings(seen: Workspace, held: Sequence[Row[Any]], explanations: Sequence[Explanation]) -> dict[str, Any]:
    rated = [
        (row.user_key, row.item_key, row.rating, explanation.predicted_rating)
        for row, explanation in zip(held, explanations, strict=True)
        if row.rating is not None and explanation.predicted_rating is not None
    ]
    if not rated:
        return {"rmse": None}
    with seen.store.read() as conn:
        stars = [row for row in all_reviews(conn) if row.rating is not None]
    known = np.array([(row.user_key or 0, row.item_key, row.rating) for row in stars])
    table = np.array(rated)
    actual, ours, baseline = table[:, 2], table[:, 3], bias_baseline(known, table[:, :2])
    return {
        "rmse": rmse(ours, actual),
        "baseline_rmse": rmse(baseline, actual),
        "squared_error_saved": interval((baseline - actual) ** 2 - (ours - actual) ** 2).model_dump(),
    }


def personal(explainer: Explainer, held: Sequence[Row[Any]]) -> dict[str, Any]:
    """The graph acts only through a trained generator's soft tokens, so only then are texts generated."""
    with explainer.workspace.store.read() as conn:
        returning = {row.user_key for row in all_reviews(conn)}
    eligible = [at for at, row in enumerate(held) if row.user_key in returning]
    if len(eligible) < MIN_USERS:
        return {"win_rate": None}
    rivals = [(held[eligible[n - 1]].user_id, held[at].item_id) for n, at in enumerate(eligible)]
    written = [f"{held[at].title} {held[at].text}" for at in eligible]
    pairs = [(held[at].user_id, held[at].item_id) for at in eligible]
    generate = active_version(explainer.workspace).trained

    def measured(explainer: Explainer) -> Estimate:
        own, theirs = explain(explainer, pairs, generate), explain(explainer, rivals, generate)
        return win_rate(written, own, theirs, explainer.workspace.settings)

    rate = measured(explainer)
    result = {"win_rate": rate.mean, "win_rate_interval": [rate.low, rate.high], "win_rate_users": rate.count}
    with lacking(explainer, without_graph):
        result["win_rate_without_graph"] = measured(explainer).mean
    settings = explainer.workspace.settings.model_copy(update={"retrieval_steers": True})
    with Explainer(Workspace(settings)) as retrieving:
        result["win_rate_with_retrieval"] = measured(retrieving).mean
    return result


def named_links(explainer: Explainer, held: Sequence[Row[Any]]) -> dict[str, Any]:
    """The share of shoppers with a few past items whose text names one."""
    with explainer.workspace.store.read() as conn:
        past = Counter(user for user, _ in {(row.user_key, row.item_key) for row in all_reviews(conn)})
    pairs = [(row.user_id, row.item_id) for row in held if past[row.user_key] >= MIN_PAST]

    def linked() -> float | None:
        return interval(
            [
                any(evidence.id == TITLE and evidence.item_id != each.item_id for evidence in each.evidence)
                for each in explain(explainer, pairs, generate=False)
            ]
        ).mean

    result = {"named_link_users": len(pairs), "named_link": linked()}
    with lacking(explainer, without_words):
        return result | {"named_link_without_words": linked()}


def worst_item(explainer: Explainer) -> dict[str, Any] | None:
    stars = defaultdict(list)
    with explainer.workspace.store.read() as conn:
        for row in all_reviews(conn):
            if row.rating is not None:
                stars[row.item_id].append(row.rating)
    means = [(fmean(own), item_id) for item_id, own in stars.items() if len(own) >= MIN_REVIEWS]
    if not means:
        return None
    rating, item_id = min(means)
    return {"id": item_id, "rating": rating, "fit": explainer.explain("", item_id, generate=False).fit}


def planted(folder: Path) -> float:
    workspace = scratch_workspace(folder)
    written, pairs = planted_reviews()
    ingest(workspace, written)
    build(workspace)
    with Explainer(workspace) as explainer:
        return right_aspect(explain(explainer, pairs, generate=False))


def _write_lines(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    file.write_text("".join(json.dumps(row, sort_keys=True) + "\n" for row in rows))


def measure(args: argparse.Namespace, folder: Path) -> Iterator[dict[str, Any]]:
    if "telling" in args.parts:
        yield telling(read_shop(args.data), args.items, folder / "halved")
    if "planted" in args.parts:
        yield {"planted": planted(folder / "planted")}
    if not {"support", "personal"} & set(args.parts):
        return
    whole = ingest_folder(args.data, folder / "whole")
    if args.titles:
        add_titles(whole, args.titles)
    # The snapshot needs a built workspace to copy, but would word most items afresh.
    build(Workspace(whole.settings.model_copy(update={"summariser": "extractive"})))
    seen, held = split(whole, folder / "test")
    if args.development:
        seen, held = split(seen, folder / "development")
    if not held:
        raise SystemExit("`support` and `personal` need reviews that have authors.")
    pairs = [(row.user_id, row.item_id) for row in held]
    if "personal" in args.parts:
        with Explainer(seen) as explainer:
            plain = explain(explainer, pairs, generate=False)
            yield ratings(seen, held, plain) | personal(explainer, held)
            yield named_links(explainer, held) | {"worst_item": worst_item(explainer)}
    if "support" in args.parts:
        judge, sample = Judge(), random.Random(0).sample(pairs, min(args.pairs, len(pairs)))
        yield texts(seen, sample, judge, folder / "texts")
        if args.minutes:
            from rexha_backend.training.explainer import train_explainer

            report = train_explainer(seen, args.minutes)
            trained = texts(seen, sample, judge, folder / "trained-texts")
            if "personal" in args.parts:
                with Explainer(seen) as explainer:
                    trained |= personal(explainer, held)
            yield {"trained": trained | {"training": report and report.model_dump(mode="json")}}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with reviews.* and, if it has them, products.*")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--pairs", type=int, default=200, help="whose support is judged")
    parser.add_argument("--items", type=int, default=200, help="the most whose telling is measured")
    parser.add_argument(
        "--minutes", type=float, help="train for this long, and measure support and the win rate again"
    )
    parser.add_argument("--titles", type=Path, help="a table with item_id and title, for untitled items")
    parser.add_argument("--development", action="store_true", help="use the second-last reviews, for tuning")
    parser.add_argument("--keep", type=Path, help="a folder for the workspaces and the texts; a run resumes")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if min(args.pairs, args.items) < 1:
        parser.error("--pairs and --items start at 1")
    if args.minutes and "support" not in args.parts:
        parser.error("--minutes needs the part `support`")
    result: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for figures in measure(args, args.keep or Path(scratch)):
            print(json.dumps(figures), file=sys.stderr)
            result |= figures
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()

"""Retrieval on a built workspace: what re-ranking and diversity add, and the speed of its two models."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rexha_backend.building import hold_out
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.retrieval.queries import choose, combine, count_candidates
from rexha_backend.settings import load_settings
from rexha_backend.store.contents import all_reviews, all_rows
from rexha_backend.store.database import batched
from rexha_backend.store.vectors import review_vectors, unpack
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

OPINIONS = 8
BATCH = 32
TIMED_PAIRS = 128
CHOICES = {"paper": (False, 0.0), "rerank": (True, 0.0), "diversity": (False, 0.3), "both": (True, 0.3)}


class Corpus:
    """The workspace's review vectors, and users' last reviews with queries that leave them out."""

    def __init__(self, catalogue: Catalogue) -> None:
        workspace = catalogue.workspace
        encoder_key = active_version(workspace).encoder_key
        with workspace.store.read() as conn:
            signed = [row for row in all_reviews(conn) if row.user_id]
            data = {
                row.subject_key: row.data
                for keys in batched(row.key for row in signed)
                for row in review_vectors(conn, encoder_key, keys)
            }
            self.summaries = {row.review_key: row.summary for row in all_rows(conn, "readings")}
            pairs = hold_out(conn, 1000)
        self.rows = [row for row in signed if row.key in data and row.key in self.summaries]
        self.points = unpack((data[row.key] for row in self.rows), catalogue.encoder.dimensions)
        self.users, self.items = np.array([(row.user_key, row.item_key) for row in self.rows]).T
        self.cases = []  # the review's row, and the two halves of its query
        for user, item in pairs:
            by_user, of_item = self.users == user, self.items == item
            others = by_user & ~of_item, of_item & ~by_user
            if (own := np.flatnonzero(by_user & of_item)).size == 1 and all(rows.any() for rows in others):
                self.cases.append((own[0], [self.points[rows].mean(0) for rows in others]))


def choice_quality(corpus: Corpus) -> dict[str, Any]:
    """Cosines between the chosen opinions and the held-out review, and among the chosen opinions."""
    scores: dict[str, list] = {name: [] for name in CHOICES}
    for own, sides in corpus.cases:
        order = np.argsort(-corpus.points @ combine(sides))
        candidates = corpus.points[order[order != own][: count_candidates(OPINIONS)]]
        for name, options in CHOICES.items():
            chosen = candidates[choose(candidates, sides, OPINIONS, *options)]
            near, among = chosen @ corpus.points[own], (chosen @ chosen.T)[np.triu_indices(len(chosen), 1)]
            scores[name].append((near.max(), near.mean(), among.mean()))
    result: dict[str, Any] = {"pairs": len(corpus.cases)}
    for name, rows in scores.items():
        result[name] = dict(zip(("closest", "mean", "among"), np.mean(rows, 0).tolist(), strict=True))
        gains = np.subtract(rows, scores["paper"])[:, 0]
        result[name]["closest_gain_error"] = float(gains.std() / np.sqrt(len(gains)))
    return result


def milliseconds_each(call: Callable[[Any], object], inputs: Sequence, batch: int) -> float:
    call(inputs[:1])
    started = time.perf_counter()
    for start in range(0, len(inputs), batch):
        call(inputs[start : start + batch])
    return round(1000 * (time.perf_counter() - started) / len(inputs), 2)


def speed(catalogue: Catalogue, corpus: Corpus) -> dict[str, float]:
    rows = [corpus.rows[own] for own, _ in corpus.cases]
    texts = [corpus.summaries[row.key] for row in rows]
    claims = [(" ".join(text.split()[:16]), "The item is well made.") for text in texts[:TIMED_PAIRS]]
    settings = catalogue.workspace.settings
    return {
        "encode_summary_ms": milliseconds_each(catalogue.encoder.encode, texts, len(texts)),
        "check_claim_ms": milliseconds_each(Entailment(settings.verifier, settings).score, claims, BATCH),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a built workspace")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with closing(Catalogue(Workspace(load_settings(workspace=args.workspace)))) as catalogue:
        corpus = Corpus(catalogue)
        result = {"choice": choice_quality(corpus), "speed": speed(catalogue, corpus)}
    print(json.dumps(result, indent=None if args.json else 2))


if __name__ == "__main__":
    main()

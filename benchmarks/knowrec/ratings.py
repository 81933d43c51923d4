"""KnowRec's served ratings of unseen films, against the same with fewer of their parts."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.knowrec.films import Films, Rows
from rexha_backend.evaluation.statistics import bootstrap
from rexha_backend.explain.explainer import Explainer
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.methods.knowrec.describe import Extra
from rexha_backend.progress import progress
from rexha_backend.rating_norms import load_norms
from rexha_backend.store.database import batched
from rexha_backend.types import Query
from rexha_backend.versions import active_version

LOW, HIGH = 1, 5


def ratings(explainer: Explainer, films: Films, limit: int | None) -> dict[str, Any]:
    """No part is fitted to what another leaves but the biases, so leaving one out is training without it."""
    rows = random.Random(0).sample(films.unseen, min(limit or len(films.unseen), len(films.unseen)))
    rows.sort(key=lambda row: row["user_id"])
    served, without_encoder = _served(explainer, rows)
    user_mean, biases = _baselines(explainer, films, rows)
    truth = np.array([float(row["rating"]) for row in rows])
    film = np.unique([row["item_id"] for row in rows], return_inverse=True)[1]

    def squares(predicted: np.ndarray) -> np.ndarray:
        """By film, since one film's ratings err together."""
        return np.bincount(film, (predicted.clip(LOW, HIGH) - truth) ** 2)

    def rise(sums: np.ndarray) -> float:
        own, whole, count = sums.sum(axis=0)
        return float(np.sqrt(own / count) - np.sqrt(whole / count))

    result: dict[str, Any] = {
        "ratings": len(rows),
        "rmse": round(float(np.sqrt(squares(served).sum() / len(rows))), 4),
        "mae": round(float(np.mean(abs(served - truth))), 4),
    }
    for name, predicted in {
        "without_encoder": without_encoder,
        "without_taste": biases + served - without_encoder,
        "biases_alone": biases,
        "user_mean": user_mean,
    }.items():
        sums = np.stack([squares(predicted), squares(served), np.bincount(film)], axis=1)
        result[f"{name}_rmse"] = round(float(np.sqrt(sums[:, 0].sum() / len(rows))), 4)
        result[f"{name}_rmse_rise"] = str(bootstrap(sums, rise))
    return result


def _served(explainer: Explainer, rows: Rows) -> np.ndarray:
    """[2, rows]: with the encoder's part, and without. It is the first output id, so no text is generated."""
    predicted = []
    with progress("Rating", len(rows), "pair") as bar:
        for part in batched(rows, 128):
            queries = [Query(user_id=r["user_id"], item_id=r["item_id"], method="knowrec") for r in part]
            requests, drafts = zip(*explainer.context.prepare(queries), strict=True)
            futures = [
                explainer.generator.submit(drafts[0].model_version, replace(one, max_new_tokens=1), "knowrec")
                for one in requests
            ]
            answers = explainer.verifier.finish(drafts, [future.result() for future in futures])
            predicted += [
                (answer.predicted_rating, Extra.model_validate(draft.plan.extra).rating)
                for answer, draft in zip(answers, drafts, strict=True)
            ]
            bar.update(len(part))
    return np.array(predicted).T


def _baselines(explainer: Explainer, films: Films, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The user's mean, and the facts' biases plus the user's, net of the facts of what they rated."""
    card = load_model(active_version(explainer.workspace).knowrec)[1]
    with explainer.workspace.store.read() as conn:
        prior = load_norms(conn).user_prior
    usual = fmean(float(row["rating"]) for row in films.known)
    expected = {id_: usual + (HIGH - LOW) * card.biases(facts) for id_, facts in films.triples.items()}
    given, over = defaultdict(list), defaultdict(float)
    for row in films.known:
        given[row["user_id"]].append(float(row["rating"]))
        over[row["user_id"]] += float(row["rating"]) - expected[row["item_id"]]
    means = [fmean(given[row["user_id"]] or [usual]) for row in rows]
    biases = [expected[r["item_id"]] + over[r["user_id"]] / (len(given[r["user_id"]]) + prior) for r in rows]
    return np.array(means), np.array(biases)

"""Fits the two forecasts, on items that neither the checker nor the critic has learnt from."""

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax

from recipes.verdicts import STANCES
from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.critic import Line
from rexha_backend.highlights.forecast import shipped_weights
from rexha_backend.highlights.matching import Claim, candidates, sides
from rexha_backend.highlights.prospects import signs
from rexha_backend.highlights.voices import voices_of
from rexha_backend.highlights.workings import Statement

GRADES = {"v": 0, "s": 0, "u": 1, "e": 2, "m": 3}
ANSWERS = 4
PENALTY = 4.0  # on the squares of the weights, with every sign scaled alike


def matched(judged, reader):
    """Each of an item's verdicts, with its claim and the sentences that the product would check."""
    listing, verdicts = judged
    vectors = reader.matcher.of_texts([each.statement for each in verdicts])
    claims = [
        Claim(each.statement, each.polarity, vector, each.quotes)
        for each, vector in zip(verdicts, vectors, strict=True)
    ]
    return zip(verdicts, claims, candidates(voices_of(listing.read(reader).reviews), claims), strict=True)


def stance_of(verdict, candidate):
    return verdict.stances.get((candidate.voice.review.key, candidate.voice.opinion.quote))


def _asked(items, reader, ask):
    rows = [(item.listing.title, *each) for item in items for each in matched(item, reader)]
    return rows, ask([question for *_, found in rows for each in found for question in each.questions])


def fit_stance(items, reader, ask):
    """The adapter's tensor. `ask` gives each question's probability."""
    rows, answers = _asked(items, reader, ask)
    stances = [
        (each.signs(answers), (*STANCES, None).index(stance_of(verdict, each)))
        for _, verdict, _, found in rows
        if verdict.grade != "e"  # it is hard to say who supports a garbled statement
        for each in found
    ]
    return {"forecast.stance": torch.tensor(_regression(stances))}


def fit_grade(items, reader, ask, criticise):
    """The same, with the shipped stances. `criticise` gives each line's criticism."""
    rows, answers = _asked(items, reader, ask)
    gates = [Question.gate(title, verdict.quotes, verdict.statement) for title, verdict, *_ in rows]
    lines = [Line.of_statement(title, verdict.statement) for title, verdict, *_ in rows]
    gated, criticised, grades = ask([question for own in gates for question in own]), criticise(lines), []
    for (_, verdict, claim, found), own, line in zip(rows, gates, lines, strict=True):
        said = {question.topic: gated[question] for question in own}
        written = Statement(text=claim.text, label="", passed=True, health=False, sources=(), **said)
        taken = sides(found, answers, shipped_weights("stance"))
        grades.append((signs(written, criticised[line], claim, found, taken), GRADES[verdict.grade]))
    return {"forecast.grade": torch.tensor(_regression(grades))}


def _regression(examples):
    """[signs + 1, ANSWERS], whose last row is the bias."""
    inputs = np.array([own for own, _ in examples], float)
    wanted = np.eye(ANSWERS)[[answer for _, answer in examples]]
    mean, spread = inputs.mean(0), inputs.std(0)
    scaled = (inputs - mean) / spread

    def loss(flat):
        weights = flat.reshape(-1, ANSWERS)
        logs = log_softmax(scaled @ weights[:-1] + weights[-1], axis=1)
        errors = np.exp(logs) - wanted
        gradient = np.vstack([scaled.T @ errors + PENALTY * weights[:-1], errors.sum(0)])
        return PENALTY * (weights[:-1] ** 2).sum() / 2 - (wanted * logs).sum(), gradient.ravel()

    weights = minimize(loss, np.zeros((len(mean) + 1) * ANSWERS), jac=True).x.reshape(-1, ANSWERS)
    return np.vstack([weights[:-1] / spread[:, None], weights[-1] - (mean / spread) @ weights[:-1]])

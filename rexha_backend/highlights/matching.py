"""Who supports and who disputes each of an item's statements, among all of its opinions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.voices import Voice
from rexha_backend.highlights.work import Work
from rexha_backend.words import stems

# The cosine from which the checker is asked, for an opinion of the statement's polarity and of the other.
MAY_SUPPORT, MAY_DISPUTE = 0.47, 0.53
NEAREST_STATEMENTS = 2  # that an opinion is checked against
# The three models err differently, so their evidence is added up, as log odds.
CHECKER, COSINE, POLARITY, EVEN_COSINE = 0.55, 6.5, 0.9, 0.6
WORDS = 2.0  # for a sentence with all of the statement's words, beyond one with none
MEMBER = 0.7  # for an opinion of the group that the statement was written for
SUPPORT_PRIOR, DISPUTE_PRIOR = -0.9, -1.2


class Candidate(NamedTuple):
    voice: Voice
    cosine: float
    leaning: float  # by the reader: 1 for the statement's polarity, -1 for the other, and half if faint
    is_member: bool
    supports: Question
    disputes: Question


class Sides(NamedTuple):
    supporters: list[tuple[Voice, float]]  # each with how plainly it does, on the scale of log odds
    disputers: list[Voice]


def candidates(each: Work, vectors: Mapping[str, np.ndarray]) -> dict[str, list[Candidate]]:
    """For each statement, the opinions near enough to bear on it, from whichever group."""
    found: dict[str, list[Candidate]] = {key: [] for key in vectors}
    if not vectors:
        return found
    keys, statements = list(vectors), np.stack(list(vectors.values()))
    homes = {id(voice): key for key in keys for voice in each.groups[key].voices}
    for voice in each.voices:
        cosines = statements @ voice.vector
        for at in np.argsort(-cosines, kind="stable")[:NEAREST_STATEMENTS]:
            leaning = voice.opinion.polarity * each.groups[keys[at]].polarity / (1 + voice.opinion.faint)
            if cosines[at] >= (MAY_SUPPORT if leaning > 0 else MAY_DISPUTE):
                pair = voice.opinion.quote, each.workings.statements[keys[at]].text
                questions = Question.supports(*pair), Question.disputes(*pair)
                is_member = homes.get(id(voice)) == keys[at]
                found[keys[at]].append(Candidate(voice, float(cosines[at]), leaning, is_member, *questions))
    return found


def sides(found: list[Candidate], answers: Mapping[Question, float]) -> Sides:
    supporters, disputers = [], []
    for voice, cosine, leaning, is_member, supports, disputes in found:
        supporting = SUPPORT_PRIOR + MEMBER * is_member + _evidence(answers[supports], cosine, leaning)
        disputing = DISPUTE_PRIOR + _evidence(answers[disputes], cosine, -leaning)
        if supporting >= max(0, disputing):
            claimed = stems(supports.claim)
            shared = len(claimed & stems(supports.premise)) / max(len(claimed), 1)
            supporters.append((voice, supporting + WORDS * (shared - 0.5)))
        elif disputing >= 0:
            disputers.append(voice)
    return Sides(supporters, disputers)


def _evidence(probability: float, cosine: float, leaning: float) -> float:
    checked = float(logit(np.clip(probability, 0.001, 0.999)))
    return CHECKER * checked + COSINE * (cosine - EVEN_COSINE) + POLARITY * leaning

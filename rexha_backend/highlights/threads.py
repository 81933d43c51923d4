"""Threads: a concrete opinion with its nearest echoes.

A group is worded from what its opinions have in common, which is often bland. Its threads give the writer
further tries, at the particulars.
"""

import math
from collections.abc import Sequence

import numpy as np

from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import THREAD_QUOTES, Group, can_start_a_group
from rexha_backend.highlights.highlight import WELL_REVIEWED
from rexha_backend.highlights.voices import Voice

MOST_THREADS, MOST_COMPLAINTS = 8, 3
MOST_SEEDS = 256  # which keeps the time linear in the opinions
ECHOES, SAME_SEED = 0.55, 0.75  # cosines to a seed
# Without this limit, all of a bestseller's threads would be on its main subject.
MOST_A_SUBJECT, SAME_SUBJECT = 3, 0.8  # threads, and the cosine between their centres
SAME_AS_GROUP = 0.8  # the cosine between centres from which a thread is another wording of its group


def choose_threads(groups: Sequence[Group], worded: Sequence[Group], title: str, reviews: int) -> list[Group]:
    """The most promising, on different points. `worded` are those of `groups` that the writer gets too."""
    shown = set(map(_lead_quotes, worded))
    chosen: list[Group] = []
    taken: list[Voice] = []
    for thread in sorted(_threads(groups), key=lambda each: -_promise(each, title)):
        seed, *echoes = thread.authors
        is_repeat = any(seed is each or seed.vector @ each.vector > SAME_SEED for each in taken)
        has_room = thread.polarity > 0 or sum(each.polarity < 0 for each in chosen) < MOST_COMPLAINTS
        has_room &= sum(each.centre @ thread.centre >= SAME_SUBJECT for each in chosen) < MOST_A_SUBJECT
        if is_repeat or not has_room or (reviews >= WELL_REVIEWED and not thread.is_shared):
            continue
        taken += [seed, *echoes[:1]]
        if _lead_quotes(thread) not in shown:
            chosen.append(thread)
        if len(chosen) == MOST_THREADS:
            break
    return chosen


def parent_of(thread: Group, groups: Sequence[Group]) -> Group | None:
    """The group that makes the same point, if one does."""
    alike = (each for each in groups if each.polarity == thread.polarity and not each.safety)
    nearest = max(alike, key=lambda each: float(each.centre @ thread.centre), default=None)
    return nearest if nearest and nearest.centre @ thread.centre >= SAME_AS_GROUP else None


def _lead_quotes(group: Group) -> frozenset[str]:
    return frozenset(voice.opinion.quote for voice in group.best_quotes(THREAD_QUOTES))


def _threads(groups: Sequence[Group]) -> list[Group]:
    voices = [voice for each in groups if not each.safety for voice in each.voices if not voice.opinion.faint]
    voices.sort(key=lambda voice: voice.review.key)
    if not voices:
        return []
    vectors, polarities = np.stack([v.vector for v in voices]), np.array([v.opinion.polarity for v in voices])
    seeds = sorted(filter(can_start_a_group, voices), key=lambda v: -detail(v.vector) - v.opinion.strength)
    return [
        Group([voices[row] for row in np.flatnonzero(echoing)], groups[0].vocabulary, seed)
        for seed in seeds[:MOST_SEEDS]
        for echoing in [(vectors @ seed.vector >= ECHOES) & (polarities == seed.opinion.polarity)]
    ]


def _promise(thread: Group, title: str) -> float:
    seed, *echoes = thread.authors
    echo = sum(min(1.0, (float(each.vector @ seed.vector) - 0.45) / 0.3) for each in echoes)
    own_words = thread.vocabulary.distinction(seed.opinion.span, title)
    fair = seed.opinion.strength - 0.4 * (thread.polarity < 0)
    return 1.2 * detail(seed.vector) + 0.8 * math.log1p(echo) + own_words + fair

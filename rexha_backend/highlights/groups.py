"""The aggregation tree, which merges opinions of one polarity into groups, and each group's best quotes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from rexha_backend.highlights.detail import BROAD, EMPTY, detail
from rexha_backend.highlights.highlight import are_several
from rexha_backend.highlights.vocabulary import Vocabulary
from rexha_backend.highlights.voices import Voice, one_each
from rexha_backend.retrieval.encoder import unit
from rexha_backend.store.database import batched

JOINS = 0.6  # the cosine to a group's centre from which a faint or gushing opinion joins it
ALIKE = 0.44  # the mean cosine between two groups' opinions from which they merge
NODE_GROUPS = 256  # that a node hands to its parent, which keeps the time linear in the opinions
CHILDREN = 4
THREAD_QUOTES = 3
USUAL_WORDS = 18  # in a quote; each further one makes it a little less suitable


def merge(vectors: np.ndarray) -> list[np.ndarray]:
    """The rows of each group of unit `vectors`, the largest group first."""
    nodes = [[np.array([row]) for row in rows] for rows in batched(range(len(vectors)), NODE_GROUPS)]
    while nodes:
        nodes = [
            _merge_node(vectors, list(chain.from_iterable(child[:NODE_GROUPS] for child in children)))
            for children in batched(nodes, CHILDREN)
        ]
        if len(nodes) == 1:
            return nodes[0]
    return []


def _merge_node(vectors: np.ndarray, groups: list[np.ndarray]) -> list[np.ndarray]:
    if len(groups) == 1:
        return groups
    # The product of two groups' means is the mean cosine between their members.
    means = np.stack([vectors[rows].mean(0) for rows in groups]).astype(np.float64)
    distances = (1 - means @ means.T)[np.triu_indices(len(groups), 1)].clip(0).round(6)
    merged = defaultdict(list)
    for rows, label in zip(
        groups, fcluster(linkage(distances, "average"), 1 - ALIKE, "distance"), strict=True
    ):
        merged[label].append(rows)
    return sorted((np.sort(np.concatenate(parts)) for parts in merged.values()), key=len, reverse=True)


@dataclass(frozen=True, eq=False)
class Group:
    voices: list[Voice]  # in the order of the reviews
    vocabulary: Vocabulary
    seed: Voice | None = None  # if it is a thread: the opinion that the others echo

    @property
    def polarity(self) -> int:
        return self.voices[0].opinion.polarity

    @cached_property
    def centre(self) -> np.ndarray:
        return unit(np.mean([voice.vector for voice in self.voices], axis=0))

    @cached_property
    def authors(self) -> list[Voice]:
        """Each author's most typical opinion, the most typical of all first. A thread's seed is."""
        if seed := self.seed:
            return one_each([seed, *sorted(self.voices, key=lambda voice: -voice.vector @ seed.vector)])
        return one_each(sorted(self.voices, key=self.typicality, reverse=True))

    def best_quotes(self, most: int) -> list[Voice]:
        """Without strays, which a writer would mix into the point."""
        if self.seed:
            return self.authors[: min(most, THREAD_QUOTES)]
        lead, *others = self.authors
        near = [voice for voice in others if voice.vector @ lead.vector >= ALIKE]
        return [lead, *(near or others[:1])][:most]

    @property
    def is_shared(self) -> bool:
        return are_several([voice.review.user_key for voice in self.authors])

    @property
    def safety(self) -> bool:
        return self.voices[0].opinion.safety

    def typicality(self, voice: Voice) -> float:
        """Near the centre, plainly read, concrete, short, and in words that others use too."""
        opinion = voice.opinion
        excess = max(0, opinion.quote.count(" ") - USUAL_WORDS)
        mixed = any(
            other.quote == opinion.quote and other.polarity != opinion.polarity and not other.faint
            for other in voice.review.reading.opinions
        )
        faults = 0.005 * excess + 0.05 * mixed + 0.03 * self.vocabulary.lone_words(opinion.quote)
        faults += opinion.faint
        return (
            float(voice.vector @ self.centre) + 0.2 * opinion.strength + 0.15 * detail(voice.vector) - faults
        )


def group(voices: Sequence[Voice], vocabulary: Vocabulary) -> list[Group]:
    """Safety complaints are kept apart from the others, so that none is absorbed by a milder one."""
    kinds = defaultdict(list)
    for voice in voices:
        kinds[voice.opinion.polarity, voice.opinion.safety].append(voice)
    return [
        Group([members[row] for row in rows], vocabulary)
        for members in kinds.values()
        for rows in _rows_of_groups(members)
    ]


def _rows_of_groups(voices: Sequence[Voice]) -> list[np.ndarray]:
    """An opinion that can start no group may still join the nearest, as "excellent tacos!" does."""
    vectors = np.stack([voice.vector for voice in voices])
    starts = np.array([can_start_a_group(voice) for voice in voices])
    firm, others = np.flatnonzero(starts), np.flatnonzero(~starts)
    groups = [firm[rows] for rows in merge(vectors[firm])]
    if not groups:
        return []
    centres = unit(np.stack([vectors[rows].mean(0) for rows in groups]))
    # Otherwise all the gush would gather on the vaguest group, and make it look like the main point.
    cosines = vectors[others] @ centres.T * [detail(centre) >= BROAD for centre in centres]
    nearest = np.where(cosines.max(axis=1) >= JOINS, cosines.argmax(axis=1), -1)
    return [np.sort(np.append(rows, others[nearest == at])) for at, rows in enumerate(groups)]


def can_start_a_group(voice: Voice) -> bool:
    """The reader and the matcher each judge whether it has substance, and the matcher can overrule."""
    opinion = voice.opinion
    has_substance = opinion.safety or detail(voice.vector) >= (BROAD if opinion.generic else EMPTY)
    return has_substance and not opinion.faint

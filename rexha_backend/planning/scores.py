"""How much each of an item's highlights is worth to one shopper, and why."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.choice import ENOUGH_TO_AGREE
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.plan import Link, Why
from rexha_backend.planning.translated import is_poor_quote
from rexha_backend.words import opening_pronoun

TOO_MANY_TO_DOUBT = 5  # authors, from which two that likely make a point are enough
MAY_INTEREST = 0.3  # a cosine

# Weights in a highlight's score, beside its importance.
BROAD, SHAKY, LONE_QUOTE, POOR_QUOTE, RISK = 4.0, 1.5, 4.5, 3.5, 6.0
RANK, TASTE, KINSHIP, RETRIEVED, INTEREST = 0.05, 2.0, 2.0, 0.3, 100.0
UNNAMED = 0.5  # taken from a statement about "they", which may leave a shopper asking who


class Scores:
    """`highlights` are by their place among the item's. `interests` is float32 [n, dimensions]."""

    def __init__(
        self,
        pair: Pair,
        highlights: Mapping[int, Highlight],
        holds: Callable[[Question], bool],
        interests: np.ndarray | None,
    ) -> None:
        self._pair, self._highlights, self._holds, self._interests = pair, highlights, holds, interests

    @cached_property
    def of(self) -> dict[int, float]:
        return {
            at: self._for_a_stranger[at]
            + sum(pull[at] for pull in self._pulls.values())
            + INTEREST * self.is_of_interest(at)
            for at in self._highlights
        }

    def ranked(self) -> list[int]:
        return sorted(self._highlights, key=lambda at: -self.of[at])

    def is_of_interest(self, at: int) -> bool:
        if self._interests is None:
            return False
        cosines = self._interests @ self._pair.item.vectors[at]
        stated, text = zip(self._pair.query.interests, cosines, strict=True), self._highlights[at].text
        return any(
            cosine >= MAY_INTEREST and self._holds(Question.meets(text, wish)) for wish, cosine in stated
        )

    def is_asked_for(self, at: int) -> bool:
        return self.is_of_interest(at) or self._pair.item.overlay.pins(self._highlights[at])

    def is_lone(self, at: int) -> bool:
        """One author's, in English, on an item with enough reviews for others to have agreed."""
        each = self._highlights[at]
        has_enough = self._pair.item.tally.written >= ENOUGH_TO_AGREE
        return each.reviewers == 1 and each.language == ENGLISH and has_enough

    def why_praise(self, at: int, chosen: Sequence[int], link: Link | None) -> Why:
        """Without an interest or a link: whatever lifted it most above the praise that it overtook."""
        if self.is_of_interest(at):
            return "interest"
        if self._pair.item.overlay.pins(self._highlights[at]):
            return "pinned"
        if link:
            return "own_words" if link.kind == "praised" else "past_item"
        before = chosen[: chosen.index(at)]
        overtaken = [
            other
            for other, each in self._highlights.items()
            if (each.polarity, each.named) == (1, self._highlights[at].named)
            and other not in before
            and self.of[other] < self.of[at]
            and self._for_a_stranger[other] > self._for_a_stranger[at]
        ]
        if not overtaken:
            return "agreement"
        return max(self._pulls, key=lambda why: self._pulls[why][at] - self._pulls[why][overtaken].mean())

    @cached_property
    def _for_a_stranger(self) -> dict[int, float]:
        return {at: self._strangers_score(at) for at in self._highlights}

    def _strangers_score(self, at: int) -> float:
        each = self._highlights[at]
        faults = BROAD * each.broad + RISK * each.risk + UNNAMED * (opening_pronoun(each.statement) == "they")
        # On a well-reviewed item, "one reviewer says" is a poor showing.
        faults += SHAKY * is_shaky(each) * (1 + (self._pair.item.tally.written >= WELL_REVIEWED))
        faults += POOR_QUOTE * is_poor_quote(each)
        if self.is_lone(at):
            faults += LONE_QUOTE if each.quoted else SHAKY
        return each.importance - RANK * at - faults

    @cached_property
    def _pulls(self) -> dict[Why, np.ndarray]:
        """What each thing that is known of the shopper adds to each highlight's score."""
        pair, vectors = self._pair, self._pair.item.vectors
        own, earlier, similar = np.zeros((3, len(vectors)))
        if pair.taste is not None:
            # What all of the item's reviewers write about says less about this shopper.
            taste = pair.taste - (0.0 if pair.item.mean is None else pair.item.mean / 2)
            source = own if pair.user and pair.user.mean is not None else earlier
            source += TASTE * vectors @ taste
        known = [
            past.profile.vectors
            for past in pair.past
            if past.kind and past.profile.family != pair.item.family
        ]
        num_earlier = sum(map(len, known))
        known += [pair.user.vectors] if pair.user else []
        if sum(map(len, known)):
            cosines = vectors @ np.concatenate(known).T
            is_own = cosines.argmax(axis=1) >= num_earlier
            own += KINSHIP * cosines.max(axis=1) * is_own
            earlier += KINSHIP * cosines.max(axis=1) * ~is_own
        if pair.retrieved:  # opinions on other items only steer, and are never cited
            similar += RETRIEVED * vectors @ np.mean([opinion.vector for opinion in pair.retrieved], axis=0)
        return {"own_words": own, "past_item": earlier, "similar_shoppers": similar}


def is_shaky(highlight: Highlight) -> bool:
    """A statement that has several authors, though only one of them may really make it."""
    if highlight.quoted or highlight.named or highlight.reviewers == 1 or highlight.sure_reviewers > 1:
        return False
    return highlight.reviewers < TOO_MANY_TO_DOUBT or sum(each.typical for each in highlight.sources) < 2

"""Chooses which of an item's highlights to tell this shopper."""

from collections.abc import Callable

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.links import Links
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedHighlight
from rexha_backend.planning.rating import judge_fit, predict_rating
from rexha_backend.plugins import Policy
from rexha_backend.words import stems, words

MAX_HIGHLIGHTS, MAX_CAVEATS = 3, 2
LINKED_CANDIDATES = 5  # the best highlights, for which a link is sought
# The share of written reviews from which a complaint is a caveat, and from which every shopper is told it.
FREQUENT, WIDESPREAD = 0.015, 0.12
# Cosines between statements.
SAME_SUBJECT, SHARED_WORD, MAY_INTEREST = 0.6, 0.2, 0.3

# Weights in a highlight's score, beside its importance.
RANK, TASTE, KINSHIP, RETRIEVED, LINK, INTEREST = 0.05, 2.0, 2.0, 0.3, 1.0, 100.0


class Planner:
    """`holds` asks the checker. `interests` is float32 [n, dimensions], for the query's interests."""

    def __init__(
        self, pair: Pair, policy: Policy, holds: Callable[[Question], bool], interests: np.ndarray | None
    ) -> None:
        self._pair, self._holds, self._interests = pair, holds, interests
        self._links = Links(pair, policy, holds)
        self._vectors = pair.item.vectors
        self._user_key = pair.user.key if pair.user else None
        self._highlights: dict[int, Highlight] = {
            at: admitted
            for at, admitted in enumerate(policy.screen(pair.item.tally.highlights, "review"))
            if admitted and pair.item.may_show(admitted) and self._is_news(admitted)
        }

    def outline(self) -> Plan:
        """The rating, the fit and the caveats, for a method that gives reasons of its own."""
        return self._outline(self._complaints(self._ranked(self._scores())))

    def plan(self) -> Plan:
        item, scores = self._pair.item.tally, self._scores()
        ranked = self._ranked(scores)
        complaints = self._complaints(ranked)
        plan = self._outline(complaints)
        fit = plan.fit
        drawback = next(
            (at for at, planned in complaints.items() if self._is_drawback(at, planned, fit == "mixed")), None
        )
        praise = [] if fit == "poor" else [at for at in ranked if self._is_reason(at, drawback)]
        if not praise:
            blame = [self._planned(at) for at in self._apart(list(complaints))] if fit != "good" else []
            return plan.model_copy(update={"highlights": tuple(blame[:2])})
        links = {
            at: self._links.find(self._highlights[at], self._vectors[at]) for at in praise[:LINKED_CANDIDATES]
        }
        praise.sort(key=lambda at: -scores[at] - LINK * bool(links.get(at)))
        lead, *others = self._apart(praise)[:MAX_HIGHLIGHTS]
        if not self._highlights[lead].quoted:  # a quote's "it" would seem to mean the lead's subject
            others = [at for at in others if not self._highlights[at].quoted]
        # A third reason has to earn its room.
        others = others[:1] + [
            at for at in others[1:] if self._highlights[at].reviewers > 2 and not self._highlights[at].quoted
        ]
        highlights = (
            self._planned(lead).model_copy(update={"link": links.get(lead)}),
            *map(self._planned, others),
        )
        told = None if drawback is None else complaints[drawback]
        if fit == "good" and told and told.link and told.reviewers >= WIDESPREAD * item.written:
            fit = "mixed"
        if told and told not in plan.caveats:  # a short text may have no room for it
            plan = plan.model_copy(update={"caveats": (*plan.caveats[:-1], told)})
        return plan.model_copy(update={"fit": fit, "highlights": highlights, "drawback": told})

    def _outline(self, complaints: dict[int, PlannedHighlight]) -> Plan:
        pair, item = self._pair, self._pair.item.tally
        predicted = predict_rating(
            pair.user.tally if pair.user else None, item, pair.norms, pair.rating_scale
        )
        return Plan.of(
            pair,
            fit=judge_fit(predicted, item, pair.rating_scale),
            predicted_rating=predicted,
            reviews=item.written,
            caveats=tuple(complaints.values())[:MAX_CAVEATS],
        )

    def _ranked(self, scores: dict[int, float]) -> list[int]:
        return sorted(self._highlights, key=lambda at: -scores[at])

    def _is_news(self, highlight: Highlight) -> bool:
        """The shopper is not told what only they have said."""
        own = [
            self._user_key is not None and source.user_key == self._user_key for source in highlight.sources
        ]
        return not (own[0] if highlight.quoted else all(own))

    def _scores(self) -> dict[int, float]:
        pair, vectors = self._pair, self._vectors
        personal = np.zeros(len(vectors))
        if pair.taste is not None:
            # What all of the item's reviewers write about says less about this shopper.
            personal += (
                TASTE * vectors @ (pair.taste - (0.0 if pair.item.mean is None else pair.item.mean / 2))
            )
        known = [
            past.profile.vectors
            for past in pair.past
            if past.kind and past.profile.family != pair.item.family
        ]
        known += [pair.user.vectors] if pair.user else []
        if sum(map(len, known)):
            personal += KINSHIP * (vectors @ np.concatenate(known).T).max(axis=1)
        if pair.retrieved:  # opinions on other items only steer, and are never cited
            personal += RETRIEVED * vectors @ np.mean([opinion.vector for opinion in pair.retrieved], axis=0)
        return {
            at: each.importance - RANK * at + personal[at] + INTEREST * self._is_of_interest(at)
            for at, each in self._highlights.items()
        }

    def _is_of_interest(self, at: int) -> bool:
        if self._interests is None:
            return False
        stated = zip(self._pair.query.interests, self._interests @ self._vectors[at], strict=True)
        text = self._highlights[at].text
        return any(
            cosine >= MAY_INTEREST and self._holds(Question.meets(text, wish)) for wish, cosine in stated
        )

    def _complaints(self, ranked: list[int]) -> dict[int, PlannedHighlight]:
        """Those that several make, safety first. One stranger's complaint is left out."""
        found = {}
        for at in sorted(ranked, key=lambda at: not self._highlights[at].safety):
            each = self._highlights[at]
            frequent = each.safety or each.reviewers >= FREQUENT * self._pair.item.tally.written
            if each.polarity < 0 and each.is_shared and frequent:
                link = self._links.find(each, self._vectors[at])
                found[at] = self._planned(at).model_copy(update={"link": link})
        return found

    def _is_drawback(self, at: int, planned: PlannedHighlight, is_mixed: bool) -> bool:
        widespread = planned.reviewers >= WIDESPREAD * self._pair.item.tally.written
        return (
            widespread
            or is_mixed
            or bool(planned.link)
            or self._highlights[at].safety
            or self._is_of_interest(at)
        )

    def _is_reason(self, at: int, drawback: int | None) -> bool:
        contradicted = drawback is not None and self._vectors[at] @ self._vectors[drawback] >= SAME_SUBJECT
        return self._highlights[at].polarity > 0 and not contradicted

    def _apart(self, ranked: list[int]) -> list[int]:
        """Without those that would read badly after an earlier one."""
        kept: list[int] = []
        for at in ranked:
            if not any(self._clashes(at, other) for other in kept):
                kept.append(at)
        return kept

    def _clashes(self, at: int, other: int) -> bool:
        """The two are on one subject, or call the item "it" and "they"."""
        first, second = (self._highlights[each].statement for each in (at, other))
        cosine = self._vectors[at] @ self._vectors[other] + (
            SHARED_WORD if stems(first) & stems(second) else 0
        )
        return bool(cosine >= SAME_SUBJECT) or {*words(first)[:1], *words(second)[:1]} == {"it", "they"}

    def _planned(self, at: int) -> PlannedHighlight:
        each = self._highlights[at]
        claim = PlannedClaim(about="item", text=each.text, evidence=each.cited(without_user=self._user_key))
        return PlannedHighlight(
            label=each.label,
            statement=each.statement,
            polarity=each.polarity,
            quoted=each.quoted,
            reviewers=each.reviewers,
            claim=claim,
            author=each.sources[0].user_key,
        )

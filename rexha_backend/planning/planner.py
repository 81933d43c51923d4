"""Chooses which of an item's highlights to tell this shopper."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.choice import ENOUGH_TO_AGREE
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.links import Links, usable_title
from rexha_backend.planning.plan import Link, Plan, PlannedClaim, PlannedHighlight, Why
from rexha_backend.planning.rating import judge_fit, predict_rating
from rexha_backend.planning.translated import foreign_danger, is_poor_quote, is_spare_quote
from rexha_backend.plugins import Policy
from rexha_backend.words import opening_pronoun, stems

MAX_HIGHLIGHTS, MAX_CAVEATS = 3, 2
LINKED_CANDIDATES = 5  # the best highlights, for which a link is sought
# The share of written reviews from which a complaint is a caveat, and from which every shopper is told it.
FREQUENT, WIDESPREAD = 0.015, 0.12
FEWEST_WIDESPREAD = 3  # authors
TOO_MANY_TO_DOUBT = 5  # authors, from which a point is shared even if only one makes it plainly
# Cosines between statements.
SAME_SUBJECT, SHARED_TOPIC, MAY_INTEREST = 0.6, 0.15, 0.3

# Weights in a highlight's score, beside its importance.
BROAD, SHAKY, LONE_QUOTE, RISK = 4.0, 1.0, 4.5, 6.0
POOR_QUOTE = 3.5
RANK, TASTE, KINSHIP, RETRIEVED, LINK, INTEREST = 0.05, 2.0, 2.0, 0.3, 1.5, 100.0
UNNAMED = 0.5  # taken from a statement about "they", which may leave a shopper asking who
# One fault spoils a text, so these are the risks up to which a statement may be its second reason, its third,
# and its drawback.
SAFE, SAFEST, SAFE_TO_WARN = 0.08, 0.03, 0.15
SAFE_IF_FEW = 0.2  # for a second reason, on an item with few reviews and so little else


class Planner:
    """`holds` asks the checker. `interests` is float32 [n, dimensions], for the query's interests."""

    def __init__(
        self, pair: Pair, policy: Policy, holds: Callable[[Question], bool], interests: np.ndarray | None
    ) -> None:
        self._pair, self._policy, self._holds, self._interests = pair, policy, holds, interests
        self._links = Links(pair, policy, holds)
        self._title = usable_title(pair.item, policy)
        self._vectors = pair.item.vectors
        self._user_key = pair.user.key if pair.user else None
        self._highlights: dict[int, Highlight] = {
            at: admitted
            for at, admitted in enumerate(policy.screen(pair.item.tally.highlights, "review"))
            if admitted and pair.item.may_show(admitted) and self._is_news(admitted)
        }

    def outline(self) -> Plan:
        """The rating, the fit and the caveats, for a method that gives reasons of its own."""
        return self._warned(self._outline(self._complaints(self._ranked())))

    def plan(self) -> Plan:
        return self._warned(self._plan())

    def _warned(self, plan: Plan) -> Plan:
        """If only other languages report a danger, that is the drawback and the first caveat."""
        if any(each.safety for each in self._highlights.values()):
            return plan
        if not (danger := foreign_danger(self._pair, self._policy)):
            return plan
        caveats = tuple(dict.fromkeys(filter(None, [danger, plan.drawback, *plan.caveats])))[:MAX_CAVEATS]
        reviews = max(plan.reviews, danger.reviewers)
        return plan.model_copy(update={"drawback": danger, "caveats": caveats, "reviews": reviews})

    def _plan(self) -> Plan:
        item, scores = self._pair.item.tally, self._scores
        ranked = self._ranked()
        complaints = self._complaints(ranked)
        plan = self._outline(complaints)
        fit = plan.fit
        drawback = next(
            (at for at, each in complaints.items() if fit == "mixed" or each.why != "agreement"), None
        )
        praise = [] if fit == "poor" else [at for at in ranked if self._is_reason(at, drawback)]
        if fit == "mixed" and complaints:  # one author's praise may not stand before what several blame
            praise = [at for at in praise if not (self._is_lone(at) or _is_shaky(self._highlights[at]))]
        if not praise:
            blame = self._apart(list(complaints))[:2] if fit != "good" else []
            unlinked = (complaints[at].model_copy(update={"link": None}) for at in blame)
            return plan.model_copy(update={"highlights": tuple(unlinked)})
        links = {
            at: self._links.find(self._highlights[at], self._vectors[at]) for at in praise[:LINKED_CANDIDATES]
        }
        praise.sort(key=lambda at: -scores[at] - LINK * bool(links.get(at)))
        lead = praise[0]
        chosen = self._apart([lead, *(at for at in praise[1:] if self._may_follow(at, lead))])[
            :MAX_HIGHLIGHTS
        ]
        if len(chosen) == MAX_HIGHLIGHTS and not self._may_share_a_sentence(*chosen[1:]):
            chosen.pop()
        if self._should_lead(chosen, links.get(lead)):
            chosen[:2] = chosen[1], chosen[0]
            lead = chosen[0]
        # After another subject in the same sentence, "it" would seem to mean that.
        further = sorted(chosen[1:], key=lambda at: not self._pronoun(at))
        highlights = tuple(
            self._planned(
                at, links.get(at) if at == lead else None, self._why_praise(at, chosen, links.get(at))
            )
            for at in (lead, *further)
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
            title=self._title,
            caveats=tuple(complaints.values())[:MAX_CAVEATS],
        )

    def _ranked(self) -> list[int]:
        return sorted(self._highlights, key=lambda at: -self._scores[at])

    def _is_news(self, highlight: Highlight) -> bool:
        """The shopper is not told what only they have said."""
        own = [
            self._user_key is not None and source.user_key == self._user_key for source in highlight.sources
        ]
        return not (own[0] if highlight.quoted else all(own))

    @cached_property
    def _scores(self) -> dict[int, float]:
        return {
            at: self._strangers_score(at)
            + sum(pull[at] for pull in self._pulls.values())
            + INTEREST * self._is_of_interest(at)
            for at in self._highlights
        }

    def _strangers_score(self, at: int) -> float:
        each = self._highlights[at]
        faults = BROAD * each.broad + RISK * each.risk + UNNAMED * (self._pronoun(at) == "they")
        faults += SHAKY * _is_shaky(each) + POOR_QUOTE * is_poor_quote(each)
        if self._is_lone(at):
            faults += LONE_QUOTE if each.quoted else SHAKY
        return each.importance - RANK * at - faults

    def _is_lone(self, at: int) -> bool:
        """One author's, in English, on an item with enough reviews for others to have agreed."""
        each = self._highlights[at]
        has_enough = self._pair.item.tally.written >= ENOUGH_TO_AGREE
        return each.reviewers == 1 and each.language == ENGLISH and has_enough

    def _pronoun(self, at: int) -> str:
        return opening_pronoun(self._highlights[at].statement)

    def _may_follow(self, at: int, lead: int) -> bool:
        """A quote's "it", or a statement's "they", would seem to mean the lead's subject or its reviewers."""
        if self._highlights[at].quoted:
            is_spare = is_spare_quote(self._highlights[at], self._highlights[lead])
            return self._highlights[lead].quoted and (not is_spare or self._is_asked_for(at))
        most_risk = SAFE if self._pair.item.tally.written >= ENOUGH_TO_AGREE else SAFE_IF_FEW
        if self._highlights[at].risk > most_risk and not self._is_asked_for(at):
            return False
        return self._pronoun(at) != "they" or self._pronoun(lead) == "they" or self._is_of_interest(at)

    def _should_lead(self, chosen: list[int], link: Link | None) -> bool:
        """Whether the second reason's "it" would seem to mean the first's subject, as after "the strings"."""
        if len(chosen) < 2 or link or self._is_asked_for(chosen[0]):
            return False
        second = self._highlights[chosen[1]]
        return (
            not self._pronoun(chosen[0])
            and bool(self._pronoun(chosen[1]))
            and not (second.broad or second.quoted)
        )

    def _is_asked_for(self, at: int) -> bool:
        return self._is_of_interest(at) or self._pair.item.overlay.pins(self._highlights[at])

    def _may_share_a_sentence(self, second: int, third: int) -> bool:
        """The two get one speaker, and a third reason has to earn its room."""
        one, other = self._highlights[second], self._highlights[third]
        is_worth_it = other.sure_reviewers > 2 and other.risk <= SAFEST and not other.broad
        return not (one.quoted or other.quoted) and one.sure_reviewers > 1 and is_worth_it

    @cached_property
    def _pulls(self) -> dict[Why, np.ndarray]:
        """What each thing that is known of the shopper adds to each highlight's score."""
        pair, vectors = self._pair, self._vectors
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

    def _why_praise(self, at: int, chosen: list[int], link: Link | None) -> Why:
        """Without an interest or a link: whatever lifted it most above the praise that it overtook."""
        if self._is_of_interest(at):
            return "interest"
        if self._pair.item.overlay.pins(self._highlights[at]):
            return "pinned"
        if link:
            return "own_words" if link.kind == "praised" else "past_item"
        before = chosen[: chosen.index(at)]
        overtaken = [
            other
            for other, each in self._highlights.items()
            if each.polarity > 0
            and other not in before
            and self._strangers_score(other) > self._strangers_score(at)
            and self._scores[other] < self._scores[at]
        ]
        if not overtaken:
            return "agreement"
        return max(self._pulls, key=lambda why: self._pulls[why][at] - self._pulls[why][overtaken].mean())

    def _why_complaint(self, at: int, link: Link | None) -> Why:
        each = self._highlights[at]
        if each.safety:
            return "safety"
        if self._is_of_interest(at):
            return "interest"
        if self._pair.item.overlay.pins(each):
            return "pinned"
        if link:
            return "own_words"
        enough = max(FEWEST_WIDESPREAD, WIDESPREAD * self._pair.item.tally.written)
        is_sure = each.sure_reviewers > 1 and (each.quoted or each.risk <= SAFE_TO_WARN)
        return "widespread" if each.reviewers >= enough and is_sure else "agreement"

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
            if each.polarity < 0 and each.is_shared and (frequent or self._pair.item.overlay.pins(each)):
                link = self._links.find(each, self._vectors[at])
                found[at] = self._planned(at, link, self._why_complaint(at, link))
        return found

    def _is_reason(self, at: int, drawback: int | None) -> bool:
        contradicted = drawback is not None and self._nearness(at, drawback) >= SAME_SUBJECT
        return self._highlights[at].polarity > 0 and not contradicted

    def _nearness(self, at: int, other: int) -> float:
        same_topic = self._highlights[at].shared_topic(self._highlights[other])
        return float(self._vectors[at] @ self._vectors[other]) + SHARED_TOPIC * bool(same_topic)

    def _apart(self, ranked: list[int]) -> list[int]:
        """Without those that would read badly after an earlier one."""
        kept: list[int] = []
        for at in ranked:
            if not any(self._clashes(at, other) for other in kept):
                kept.append(at)
        return kept

    def _clashes(self, at: int, other: int) -> bool:
        """The two are on one subject, repeat a word, or call the item "it" and "they"."""
        first, second = (self._highlights[each].statement for each in (at, other))
        repeats = self._nearness(at, other) >= SAME_SUBJECT or bool(stems(first) & stems(second))
        return repeats or {self._pronoun(at), self._pronoun(other)} == {"it", "they"}

    def _planned(self, at: int, link: Link | None, why: Why) -> PlannedHighlight:
        each = self._highlights[at]
        # To say "some reviewers" of what only one may have said would be false.
        reviewers = 1 if _is_shaky(each) and each.polarity > 0 else each.reviewers
        claim = PlannedClaim(about="item", text=each.text, evidence=each.cited(without_user=self._user_key))
        return PlannedHighlight(
            id=each.id,
            label=each.label,
            statement=each.statement,
            polarity=each.polarity,
            quoted=each.quoted,
            reviewers=reviewers,
            doubtful=reviewers - each.sure_reviewers if reviewers > 1 else 0,
            claim=claim,
            link=link,
            why=why,
            author=each.sources[0].user_key,
        )


def _is_shaky(highlight: Highlight) -> bool:
    """It has several authors, but only one of them may really make it."""
    return (
        1 < highlight.reviewers < TOO_MANY_TO_DOUBT and highlight.sure_reviewers < 2 and not highlight.quoted
    )

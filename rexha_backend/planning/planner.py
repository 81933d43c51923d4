"""Chooses which of an item's highlights to tell this shopper."""

from collections.abc import Callable

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.choice import ENOUGH_TO_AGREE
from rexha_backend.highlights.feature_words import praised_for
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.highlights.vocabulary import SHORTEST
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.feature_lists import two_lists
from rexha_backend.planning.kind import usable_kind, with_kind
from rexha_backend.planning.links import Links, usable_title
from rexha_backend.planning.plan import Link, Plan, PlannedClaim, PlannedHighlight, Why
from rexha_backend.planning.rating import judge_fit, predict_rating
from rexha_backend.planning.scores import Scores, is_shaky
from rexha_backend.planning.translated import foreign_danger, is_spare_quote
from rexha_backend.plugins import Policy
from rexha_backend.types import Fit
from rexha_backend.words import opening_pronoun, sentence, stems, words

MAX_HIGHLIGHTS, MAX_FEATURES, MAX_CAVEATS = 3, 4, 2
FULL_TEXT = 2  # statements and features
# The share of written reviews from which a complaint is a caveat, and from which every shopper is told it.
FREQUENT, WIDESPREAD = 0.015, 0.12
FEWEST_WIDESPREAD = 3  # authors
SAME_SUBJECT, SAME_SUBJECT_IN_WORDS, SAME_FEATURE, SHARED_TOPIC = 0.6, 0.5, 0.55, 0.15  # cosines
# One fault spoils a text, so these are the risks up to which a statement may be its second reason, its third,
# and its drawback.
SAFE, SAFEST, SAFE_TO_WARN = 0.07, 0.03, 0.15
SAFE_IF_FEW = 0.1  # for a second reason, on an item with few reviews and so little else
SAFE_TO_LEAD = 0.15  # if a feature that several praise could lead instead


class Planner:
    """`holds` asks the checker. `interests` is float32 [n, dimensions], for the query's interests."""

    def __init__(
        self, pair: Pair, policy: Policy, holds: Callable[[Question], bool], interests: np.ndarray | None
    ) -> None:
        self._pair, self._policy, self._holds, self._interests = pair, policy, holds, interests
        self._links = Links(pair, policy, holds)
        self._title = usable_title(pair.item, policy)
        self._kind = usable_kind(pair, policy) if pair.language == ENGLISH else None
        self._vectors = pair.item.vectors
        self._user_key = pair.user.key if pair.user else None
        self._highlights: dict[int, Highlight] = {
            at: admitted
            for at, admitted in enumerate(policy.screen(pair.item.tally.highlights, "review"))
            if admitted and pair.item.may_show(admitted) and self._is_news(admitted)
        }
        self._scores = Scores(pair, self._highlights, holds, interests)

    def outline(self) -> Plan:
        """The rating, the fit and the caveats, for a method that gives reasons of its own."""
        return self._warned(self._outline(self._complaints(self._scores.ranked())))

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
        ranked = self._scores.ranked()
        complaints = self._complaints(ranked)
        plan = self._outline(complaints)
        fit = plan.fit
        drawback = next((at for at, each in complaints.items() if self._is_drawback(each, fit)), None)
        praise = [] if fit == "poor" else [at for at in ranked if self._is_reason(at, drawback)]
        if fit == "mixed" and drawback is not None:  # one author's praise is no match for it
            praise = [at for at in praise if not self._is_doubtful(at)]
        features = self._fresh([at for at in praise if self._highlights[at].named], list(complaints))
        statements = [at for at in praise if not self._highlights[at].named]
        if not (statements or features):
            blame = self._blame(list(complaints)) if fit != "good" else []
            unlinked = (complaints[at].model_copy(update={"link": None}) for at in blame)
            return plan.model_copy(update={"highlights": tuple(unlinked)})
        reasons = self._reasons(statements, features)
        named = self._features(self._fresh(features, list(reasons)), len(reasons))
        if not any(reasons.values()):
            named = self._with_link(named, [at for at in praise if at not in reasons], list(reasons))
        told = None if drawback is None else complaints[drawback]
        if fit == "good" and told and told.link and told.reviewers >= WIDESPREAD * plan.reviews:
            fit = "mixed"
        if told and told not in plan.caveats:  # a short text may have no room for it
            plan = plan.model_copy(update={"caveats": (*plan.caveats[:-1], told)})
        update = {
            "highlights": tuple(map(_with_topic_claim, self._praised(reasons))),
            "features": self._listed(named),
            "drawback": told,
        }
        return with_kind(plan.model_copy(update=update | {"fit": fit}), self._kind)

    def _blame(self, complaints: list[int]) -> list[int]:
        """For a text without praise. A quote follows only a quote, unless it reports a danger."""
        first, further = complaints[:1], []
        for at in filter(self._may_warn, complaints[1:]):
            each = self._highlights[at]
            if each.safety or not each.quoted or self._highlights[first[0]].quoted:
                further.append(at)
        return self._apart([*first, *further])[:2]

    def _reasons(self, statements: list[int], features: list[int]) -> dict[int, Link | None]:
        """In the text's order. Only the first can be a feature, or have a link."""
        lead = self._lead(statements, features)
        if features:  # they say more than a broad point does
            statements = [
                at for at in statements if not self._highlights[at].broad or self._scores.is_asked_for(at)
            ]
        chosen = self._apart([lead, *(at for at in statements if at != lead and self._may_follow(at, lead))])
        chosen = chosen[:MAX_HIGHLIGHTS]
        if len(chosen) == MAX_HIGHLIGHTS and not self._may_share_a_sentence(*chosen[1:]):
            chosen.pop()
        links = {at: link for at in chosen if (link := self._link(at))}
        if not self._scores.is_asked_for(lead):
            lead = next(iter(links), chosen[self._should_swap(chosen)])
        # After another subject in the same sentence, "it" would seem to mean that.
        further = sorted((at for at in chosen if at != lead), key=lambda at: not self._pronoun(at))
        return {lead: links.get(lead)} | dict.fromkeys(at for at in further if not self._highlights[at].named)

    def _lead(self, statements: list[int], features: list[int]) -> int:
        """A statement says more than a feature does, unless it is likely to be at fault."""
        best = max([*statements[:1], *features[:1]], key=self._scores.of.__getitem__)
        shared = [at for at in features if self._highlights[at].sure_reviewers > 1]
        if self._scores.is_asked_for(best):
            return best
        if not shared:
            return [*statements, *features][0]
        return [*(at for at in statements if self._is_sound(at)), *shared][0]

    def _features(self, ranked: list[int], reasons: int) -> dict[int, Link | None]:
        """One author's is more often an odd phrase, so it only fills a short text."""
        shared = [at for at in ranked if not self._scores.is_lone(at) or self._scores.is_asked_for(at)]
        room = min(MAX_FEATURES, max(len(shared), FULL_TEXT - reasons))
        return dict.fromkeys(list(dict.fromkeys([*shared, *ranked]))[:room])

    def _listed(self, named: dict[int, Link | None]) -> tuple[PlannedHighlight, ...]:
        planned = dict(zip(named, self._praised(named), strict=True))
        first, second = two_lists([at for at, link in named.items() if not link], self._vectors)
        return (
            *(_by_name(each, each.link) for each in planned.values() if each.link),
            *(planned[at] for at in first),
            *(planned[at].model_copy(update={"apart": True}) for at in second),
        )

    def _with_link(
        self, named: dict[int, Link | None], untold: list[int], told: list[int]
    ) -> dict[int, Link | None]:
        """Any praise that has a link can be told in that alone, unless its topic is as vague as "flavor"."""
        for at in (at for at in untold if not self._highlights[at].everyday):
            if (link := self._link(at)) and not any(self._clashes(at, other) for other in told):
                return {at: link} | dict.fromkeys(self._fresh(list(named), [at]))
        return named

    def _fresh(self, features: list[int], told: list[int]) -> list[int]:
        """Without those that would repeat one another, or something that is told."""
        kept: list[int] = []
        for at in features:
            own = stems(self._highlights[at].statement, SHORTEST)
            if not any(
                own & stems(self._highlights[other].statement, SHORTEST)
                or self._nearness(at, other) >= SAME_FEATURE
                for other in (*told, *kept)
            ):
                kept.append(at)
        return kept

    def _praised(self, chosen: dict[int, Link | None]) -> tuple[PlannedHighlight, ...]:
        order = list(chosen)
        return tuple(
            self._planned(at, link, self._scores.why_praise(at, order, link)) for at, link in chosen.items()
        )

    def _link(self, at: int) -> Link | None:
        return self._links.find(self._highlights[at], self._vectors[at])

    def _is_drawback(self, complaint: PlannedHighlight, fit: Fit) -> bool:
        is_sure = complaint.reviewers - complaint.doubtful > 1 or complaint.reviewers > FEWEST_WIDESPREAD
        return complaint.why != "agreement" or (fit == "mixed" and is_sure)

    def _is_doubtful(self, at: int) -> bool:
        return self._scores.is_lone(at) or is_shaky(self._highlights[at])

    def _may_warn(self, at: int) -> bool:
        each = self._highlights[at]
        most_risk = SAFE_TO_WARN if each.sure_reviewers >= FEWEST_WIDESPREAD else SAFE
        return each.quoted or each.safety or each.risk <= most_risk

    def _is_sound(self, at: int) -> bool:
        each = self._highlights[at]
        return not each.quoted and each.risk <= SAFE_TO_LEAD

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

    def _is_news(self, highlight: Highlight) -> bool:
        """The shopper is not told what only they have said."""
        own = [
            self._user_key is not None and source.user_key == self._user_key
            for source in highlight.sources
            if source.sure or not highlight.named
        ]
        return not (own[0] if highlight.quoted else all(own))

    def _pronoun(self, at: int) -> str:
        return opening_pronoun(self._highlights[at].statement)

    def _may_follow(self, at: int, lead: int) -> bool:
        """A quote's "it", or a statement's "they", would seem to mean the lead's subject or its reviewers."""
        if self._highlights[at].quoted:
            is_spare = is_spare_quote(self._highlights[at], self._highlights[lead])
            return self._highlights[lead].quoted and (not is_spare or self._scores.is_asked_for(at))
        most_risk = SAFE if self._pair.item.tally.written >= ENOUGH_TO_AGREE else SAFE_IF_FEW
        if self._highlights[at].risk > most_risk and not self._scores.is_asked_for(at):
            return False
        # A broad statement never changes places with the lead, so its "it" would mislead too.
        unclear = ("they", "it") if self._highlights[at].broad else ("they",)
        is_clear = self._pronoun(at) not in unclear or self._pronoun(at) == self._pronoun(lead)
        return is_clear or self._scores.is_of_interest(at)

    def _should_swap(self, chosen: list[int]) -> bool:
        """Whether the second reason's "it" would seem to mean the first's subject, as after "the strings"."""
        told = [self._highlights[at].statement for at in chosen]
        if len(chosen) < 2 or (self._kind and self._kind.can_stand_for_it(told[1], told)):
            return False
        second = self._highlights[chosen[1]]
        return (
            not self._pronoun(chosen[0])
            and bool(self._pronoun(chosen[1]))
            and not (second.broad or second.quoted)
        )

    def _may_share_a_sentence(self, second: int, third: int) -> bool:
        """The two get one speaker, and a third reason has to earn its room."""
        one, other = self._highlights[second], self._highlights[third]
        is_worth_it = other.sure_reviewers > 2 and other.risk <= SAFEST and not other.broad
        return not (one.quoted or other.quoted) and one.sure_reviewers > 1 and is_worth_it

    def _why_complaint(self, at: int, link: Link | None) -> Why:
        each = self._highlights[at]
        if each.safety:
            return "safety"
        if self._scores.is_of_interest(at):
            return "interest"
        if self._pair.item.overlay.pins(each):
            return "pinned"
        if link:
            return "own_words"
        enough = max(FEWEST_WIDESPREAD, WIDESPREAD * self._pair.item.tally.written)
        is_sure = each.sure_reviewers > 1 and self._may_warn(at)
        return "widespread" if each.reviewers >= enough and is_sure else "agreement"

    def _complaints(self, ranked: list[int]) -> dict[int, PlannedHighlight]:
        """Those that several make, safety first. One stranger's complaint is left out."""
        found = {}
        for at in sorted(ranked, key=lambda at: not self._highlights[at].safety):
            each = self._highlights[at]
            frequent = each.safety or each.reviewers >= FREQUENT * self._pair.item.tally.written
            if each.polarity < 0 and each.is_shared and (frequent or self._pair.item.overlay.pins(each)):
                link = self._link(at)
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
        """The two are on one subject, end alike, or call the item "it" and "they"."""
        first, second = (self._highlights[each].statement for each in (at, other))
        shares_words = bool(stems(first) & stems(second) - {"they"})
        if shares_words and self._highlights[at].quoted:  # its sentence may go on to repeat more
            return True
        nearest = SAME_SUBJECT_IN_WORDS if shares_words else SAME_SUBJECT
        repeats = self._nearness(at, other) >= nearest or words(first)[-1:] == words(second)[-1:]
        return repeats or {self._pronoun(at), self._pronoun(other)} == {"it", "they"}

    def _planned(self, at: int, link: Link | None, why: Why) -> PlannedHighlight:
        each = self._highlights[at]
        # To say "some reviewers" of what only one may have said would be false.
        reviewers = 1 if is_shaky(each) and each.polarity > 0 else each.reviewers
        claim = PlannedClaim(about="item", text=each.text, evidence=each.cited(without_user=self._user_key))
        return PlannedHighlight(
            id=each.id,
            label=each.label,
            statement=each.statement,
            polarity=each.polarity,
            quoted=each.quoted,
            named=each.named,
            reviewers=reviewers,
            doubtful=reviewers - each.sure_reviewers if reviewers > 1 else 0,
            claim=claim,
            link=link,
            why=why,
            author=each.sources[0].user_key,
        )


def _with_topic_claim(planned: PlannedHighlight) -> PlannedHighlight:
    if planned.named or not planned.link:
        return planned
    return planned.model_copy(update={"topic_claim": _topic_claim(planned, planned.link)})


def _by_name(planned: PlannedHighlight, link: Link) -> PlannedHighlight:
    """A statement that is told only in its link claims no more than the link does."""
    update = {"statement": link.topic, "named": True, "claim": _topic_claim(planned, link)}
    return planned.model_copy(update=update)


def _topic_claim(planned: PlannedHighlight, link: Link) -> PlannedClaim:
    return planned.claim.model_copy(update={"text": sentence(praised_for([link.topic]))})

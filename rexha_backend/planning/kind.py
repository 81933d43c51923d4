"""Calls an item by its kind, as in "this capo", where that reads better than "it"."""

from collections.abc import Sequence
from typing import NamedTuple

from rexha_backend.highlights.feature_words import is_plural
from rexha_backend.highlights.highlight import names
from rexha_backend.highlights.vocabulary import SHORTEST
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedHighlight
from rexha_backend.planning.plural import in_plural, may_have_an_empty_it
from rexha_backend.plugins import Policy
from rexha_backend.types import Evidence
from rexha_backend.words import opening_pronoun, sentence, stems


class Kind(NamedTuple):
    words: str  # like "this capo"
    evidence: Evidence  # a sentence that calls the item so

    @property
    def noun(self) -> str:
        return self.words.partition(" ")[2]

    def is_in(self, statement: str) -> bool:
        return bool(stems(self.noun, SHORTEST) & stems(statement, SHORTEST))

    def can_stand_for_it(self, statement: str, told: Sequence[str]) -> bool:
        return not (is_plural(self.words) or may_have_an_empty_it(statement) or any(map(self.is_in, told)))

    def cited_in(self, claim: PlannedClaim) -> PlannedClaim:
        if any(names(each.quote, self.noun) for each in claim.evidence):
            return claim
        return claim.model_copy(update={"evidence": (*claim.evidence, self.evidence)})


def usable_kind(pair: Pair, policy: Policy) -> Kind | None:
    """No editor sees it, so nobody could have approved it."""
    tally = pair.item.tally
    if not tally.kind or pair.item.overlay.approved_only:
        return None
    others = (each for each in tally.kind_sources if not pair.user or each.user_key != pair.user.key)
    evidence = next(filter(policy.admits, (each.evidence() for each in others)), None)
    return Kind(tally.kind, evidence) if evidence else None


def with_kind(plan: Plan, kind: Kind | None) -> Plan:
    """It is used once: in the link, else for a statement's pronoun, else before the features."""
    if not kind:
        return plan
    pronoun = "they" if is_plural(kind.words) else "it"
    if is_plural(kind.words):
        plan = _in_plural(plan)
    told = [each.statement for each in (*plan.highlights, *filter(None, [plan.drawback]))]
    if any(opening_pronoun(each) not in ("", pronoun) for each in told):
        return plan
    for each in (plan.highlights[0], *plan.features):
        if each.link:
            return _replaced(plan, each, _cited_in_link(each, kind), kind=kind.words)
    having_noun = [at for at, each in enumerate(told) if kind.is_in(each)]
    for at, each in enumerate(plan.highlights):
        first, _, rest = each.statement.partition(" ")
        if first != pronoun or each.quoted:
            continue
        if pronoun == "they":  # it could mean the reviewers, unless the noun has come before
            may_name = all(other > at for other in having_noun)
        else:
            may_name = kind.can_stand_for_it(each.statement, told)
        if may_name:
            statement = f"{kind.words} {rest}"
            claim = kind.cited_in(each.claim).model_copy(update={"text": sentence(statement)})
            return _replaced(plan, each, each.model_copy(update={"statement": statement, "claim": claim}))
    if having_noun or not plan.features:
        return plan
    return _replaced(plan, plan.features[0], _cited(plan.features[0], kind), kind=kind.words)


def _cited(highlight: PlannedHighlight, kind: Kind) -> PlannedHighlight:
    return highlight.model_copy(update={"claim": kind.cited_in(highlight.claim)})


def _cited_in_link(highlight: PlannedHighlight, kind: Kind) -> PlannedHighlight:
    if not highlight.topic_claim:
        return _cited(highlight, kind)
    return highlight.model_copy(update={"topic_claim": kind.cited_in(highlight.topic_claim)})


def _replaced(plan: Plan, old: PlannedHighlight, new: PlannedHighlight, kind: str = "") -> Plan:
    highlights, features = (
        tuple(new if each is old else each for each in own) for own in (plan.highlights, plan.features)
    )
    return plan.model_copy(update={"highlights": highlights, "features": features, "kind": kind})


def _in_plural(plan: Plan) -> Plan:
    """Unchanged if an "it" would be left beside a "they"."""

    def agreed(each: PlannedHighlight) -> PlannedHighlight:
        return each if each.quoted else each.model_copy(update={"statement": in_plural(each.statement)})

    highlights, drawback = tuple(map(agreed, plan.highlights)), plan.drawback and agreed(plan.drawback)
    if any(opening_pronoun(each.statement) == "it" for each in filter(None, [*highlights, drawback])):
        return plan
    return plan.model_copy(update={"highlights": highlights, "drawback": drawback})

"""Turns KnowRec's output into a rating and a wording."""

from pathlib import Path

from rexha_backend.lookup.facts import Fact
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.grounding import ground
from rexha_backend.methods.knowrec.inputs import UNTITLED
from rexha_backend.planning.plan import Plan, PlannedClaim
from rexha_backend.ratings import Scale, shown_rating
from rexha_backend.types import Record
from rexha_backend.wording.compose import Wording

MIN_FACTS = 2  # a text that states fewer says less than the fallback


class Extra(Record):
    """KnowRec's `Plan.extra`: what its text and rating are made from, and checked against."""

    model: Path | None
    title: str
    facts: tuple[Fact, ...]
    usual_rating: float | None
    rating_scale: Scale


def with_rating(plan: Plan, extra: Extra, card: Card, surprise: float) -> Plan:
    """An item's own ratings say more than its facts can, so the model's is used only where it has none."""
    if plan.predicted_rating is not None or extra.usual_rating is None:
        return plan
    low, high = extra.rating_scale
    surprise += card.biases(fact.triple for fact in extra.facts)
    rating = shown_rating(extra.usual_rating + surprise * (high - low), extra.rating_scale)
    return plan.model_copy(update={"predicted_rating": rating})


def described(plan: Plan, extra: Extra, card: Card, text: str, label: str) -> Wording | None:
    """The true part of the model's text, then what links the item to the shopper. None if too little is."""
    by_triple = {fact.triple: fact for fact in extra.facts}
    for link in dict.fromkeys([plan.fact_link, None]):
        room = plan.query.max_length - (len(link.text) + 1 if link else 0)
        sentences = ground(text, extra.title, list(by_triple), card.lexicon, room)
        if sum(len(sentence.facts) for sentence in sentences) < min(MIN_FACTS, len(by_triple)):
            continue
        claims = []
        for sentence in sentences:
            cited = [by_triple[triple] for triple in sentence.facts]
            if sentence.names_item and extra.title != UNTITLED:
                cited.insert(0, Fact.of_title(extra.title))
            if cited:
                evidence = tuple(fact.evidence(plan.query.item_id) for fact in cited)
                claims.append(PlannedClaim(about="item", text=sentence.text, evidence=evidence))
        kept = " ".join(claim.text for claim in claims)
        if link:
            return Wording(f"{kept} {link.text}", label, [*claims, *link.claims])
        return Wording(kept, label, claims)
    return None

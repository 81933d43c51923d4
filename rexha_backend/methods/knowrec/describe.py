"""Turns KnowRec's output into a rating and a wording."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rexha_backend.lookup.facts import Fact, Triple
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.entries import entries
from rexha_backend.methods.knowrec.inputs import UNTITLED
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.sentences import TITLE, Sentence
from rexha_backend.methods.knowrec.targets import MAX_LISTED
from rexha_backend.planning.plan import Plan, PlannedClaim
from rexha_backend.ratings import Scale, shown_rating
from rexha_backend.types import Record
from rexha_backend.wording.compose import Wording

MIN_FACTS = 2  # a text that states fewer says less than the fallback
MIN_LISTED = 3  # values that a list keeps when room is short. A list that was one long value has no more.


class Extra(Record):
    """KnowRec's `Plan.extra`: what its text and rating are made from, and checked against."""

    model: Path | None
    title: str
    facts: tuple[Fact, ...]
    rating: float | None  # without the encoder's part
    rating_scale: Scale

    @property
    def entries(self) -> dict[Triple, Triple]:
        return entries(fact.triple for fact in self.facts)

    @property
    def listed_relations(self) -> set[str]:
        """Those with a long list for a value. A part of it must not pass for the whole."""
        return {fact[0] for entry, fact in self.entries.items() if entry != fact}


def with_rating(plan: Plan, extra: Extra, surprise: float) -> Plan:
    if extra.rating is None:
        return plan
    low, high = extra.rating_scale
    rating = shown_rating(extra.rating + surprise * (high - low), extra.rating_scale)
    return plan.model_copy(update={"predicted_rating": rating})


def described(
    plan: Plan, extra: Extra, card: Card, sentences: Sequence[Sentence], label: str
) -> Wording | None:
    """As much as fits of the checked sentences, the description's own, and the link. None if too little."""
    for quotes in ([fact.claim for fact in plan.facts if fact.quoted], []):
        room = plan.query.max_length - sum(len(quote.text) + 1 for quote in quotes)
        news = _besides(" ".join(quote.text for quote in quotes), sentences, extra.title)
        introduces = bool(news) and TITLE in news[0].frame
        told = list(_fitting(news, extra, room, card.lexicon))
        link = plan.fact_link
        if link:
            left = room - len(link.text) - 1
            beside = list(_fitting(news, extra, left, Lexicon()))
            # A link through what descriptions seldom state is not worth the facts that it would displace.
            is_telling = link.relation in card.expected or not card.expected
            if left >= -1 and (beside == told or (is_telling and (beside or (quotes and not introduces)))):
                told = beside
            else:
                link = None
        enough = sum(len(each.facts) for each in told) >= min(MIN_FACTS, len(extra.facts))
        if enough or (quotes and sentences and room >= -1 and not introduces):
            own = [_claim(each, extra, plan.query.item_id) for each in told]
            claims = [*own, *quotes] if introduces else [*quotes, *own]
            text = " ".join([*(claim.text for claim in claims), *([link.text] if link else [])])
            return Wording(text, label, [*claims, *(link.claims if link else ())])
    return None


def _besides(quoted: str, sentences: Sequence[Sentence], title: str) -> list[Sentence]:
    """Those that add to the quote, and do not introduce the item a second time."""
    said = quoted.casefold()
    return [
        each
        for each in sentences
        if any(value.casefold() not in said for _, value in each.facts)
        and not (TITLE in each.frame and title.casefold() in said)
    ]


def _fitting(sentences: Sequence[Sentence], extra: Extra, room: int, lexicon: Lexicon) -> Iterator[Sentence]:
    """Up to the first that does not fit, even with shorter lists or ended early as the `lexicon` allows."""
    partial = extra.listed_relations
    for sentence in sentences:
        longest = MIN_LISTED if any(relation in partial for relation, _ in sentence.facts) else MAX_LISTED
        shorter = (
            each.cut(most)
            for each in (sentence, *lexicon.beginnings(sentence))
            for most in range(longest, MIN_LISTED - 1, -1)
        )
        if not (short := next((s for s in shorter if len(s.worded(extra.title, partial)) <= room), None)):
            return
        room -= len(short.worded(extra.title, partial)) + 1
        yield short


def _claim(sentence: Sentence, extra: Extra, item_id: str) -> PlannedClaim:
    by_triple, sources = {fact.triple: fact for fact in extra.facts}, extra.entries
    cited = [Fact.of_title(extra.title)] if TITLE in sentence.frame and extra.title != UNTITLED else []
    cited += dict.fromkeys(by_triple[sources[entry]] for entry in sentence.facts)
    text = sentence.worded(extra.title, extra.listed_relations)
    return PlannedClaim(about="item", text=text, evidence=tuple(fact.evidence(item_id) for fact in cited))

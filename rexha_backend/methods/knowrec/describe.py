"""Turns KnowRec's output into a rating and a wording."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from rexha_backend.lookup.facts import Fact, Triple
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.entries import entries, unqualified
from rexha_backend.methods.knowrec.inputs import UNTITLED
from rexha_backend.methods.knowrec.link import linked
from rexha_backend.methods.knowrec.sentences import TITLE, Mention, Sentence, modifier_slots
from rexha_backend.methods.knowrec.targets import MAX_LISTED, MIN_LISTED
from rexha_backend.planning.plan import FactLink, Plan, PlannedClaim
from rexha_backend.ratings import Scale, shown_rating
from rexha_backend.types import Record
from rexha_backend.wording.compose import Wording
from rexha_backend.words import stems

MIN_FACTS = 2  # a text that states fewer says less than the fallback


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


class _Text(NamedTuple):
    told: Sequence[Sentence]
    worded: Sequence[str]  # with the link, if it is an aside
    ending: str  # the link, if it is a sentence
    link: FactLink | None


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
        said = " ".join(quote.text for quote in quotes)
        news = _besides(said, [_sampled(each, extra, said) for each in sentences], extra, card)
        introduces = bool(news) and TITLE in news[0].frame
        # The description's sentence may stand alone, unless it would take the place of an opening.
        least = 0 if quotes and sentences and not introduces else min(MIN_FACTS, len(extra.facts))
        room = plan.query.max_length - sum(len(quote.text) + 1 for quote in quotes)
        if not (text := _fitting(news, None, extra, card, room, least)):
            continue
        if link := plan.fact_link:
            beside = _fitting(news, link, extra, card, room, least)
            # Only a telling link is worth the facts that it would displace.
            if beside and (card.is_telling((link.relation, link.value)) or beside.told == text.told):
                text = beside
        own = [_claim(each, extra, plan.query.item_id) for each in text.told]
        quoted = [quote.text for quote in quotes]
        parts = [*text.worded, *quoted] if introduces else [*quoted, *text.worded]
        claims = [*own, *quotes] if introduces else [*quotes, *own]
        claims += text.link.claims if text.link else ()
        return Wording(" ".join(filter(None, [*parts, text.ending])), label, claims)
    return None


def _sampled(sentence: Sentence, extra: Extra, quoted: str) -> Sentence:
    """A long list gives the entries that the title or the quote names, and its first, in its own order.

    Its order is its author's, such as by weight, and an entry from far down would pass for a main one.
    """
    named, partial = stems(f"{extra.title} {quoted}", 1), extra.listed_relations

    def sample(slot: Sequence[Mention], is_modifier: bool) -> Sequence[Mention]:
        if partial.isdisjoint(relations := slot[0].relations):
            return slot
        if is_modifier or len(relations) > 1:
            return slot[:MIN_LISTED]
        listed = [entry for entry in extra.entries if entry[0] in relations]
        # An allergen that the item lacks must never move up among what it has.
        movable = {
            each for fact in extra.facts if fact.relation in relations for each in unqualified(fact.value)
        }
        known = {entry for entry in listed if entry[1] in movable and stems(entry[1], 1) <= named}
        chosen = sorted(listed, key=lambda entry: entry not in known)[:MIN_LISTED]
        return [Mention(entry[1], (entry,)) for entry in listed if entry in chosen]

    return sentence._replace(slots=list(map(sample, sentence.slots, modifier_slots(sentence.frame))))


def _besides(quoted: str, sentences: Sequence[Sentence], extra: Extra, card: Card) -> list[Sentence]:
    """Those that add to the quote, and do not introduce the item a second time."""
    said, partial = quoted.casefold(), extra.listed_relations
    return [
        each
        for each in sentences
        if any(value.casefold() not in said for _, value in each.facts)
        and not (TITLE in each.frame and extra.title.casefold() in said)
        # "It contains water, sugar, salt, and more" would be true of much of the catalogue.
        and not (said and all(fact[0] in partial and card.is_common(fact) for fact in each.facts))
    ]


def _fitting(
    sentences: Sequence[Sentence], link: FactLink | None, extra: Extra, card: Card, room: int, least: int
) -> _Text | None:
    """The fullest text that fits the room, if it states the `least` facts."""
    partial, triples = extra.listed_relations, [fact.triple for fact in extra.facts]
    keep = (link.relation, link.value) if link else None
    for told in _ever_shorter(sentences, card, keep):
        shown, ending = linked(link, told, triples, card.lexicon) if link else (told, "")
        worded = [each.worded(extra.title, partial) for each in shown]
        if sum(len(part) + 1 for part in (*worded, ending) if part) - 1 <= room:
            return (
                _Text(told, worded, ending, link) if sum(len(each.facts) for each in told) >= least else None
            )
    return None


def _ever_shorter(sentences: Sequence[Sentence], card: Card, keep: Triple | None) -> Iterator[list[Sentence]]:
    """Lists shrink, and then start again without the clause or sentence that descriptions state least."""
    while sentences:
        lost, rest = min(_omissions(sentences, card), key=itemgetter(0))
        longest = max((slot for each in sentences for slot in each.slots), key=len)
        # A list's later values are worth ever less. It shrinks until its last is worth the clause.
        fewest = int(MIN_LISTED * (card.worth(longest[0].facts) / lost))
        for most in range(MAX_LISTED, min(max(fewest, MIN_LISTED), MAX_LISTED) - 1, -1):
            yield [each.cut(most, keep) for each in sentences]
        sentences = rest
    yield []


def _omissions(sentences: Sequence[Sentence], card: Card) -> Iterator[tuple[float, list[Sentence]]]:
    """What each clause or sentence is worth, and the text without it. The last comes first."""
    for at, sentence in reversed(list(enumerate(sentences))):
        before, after = sentences[:at], sentences[at + 1 :]
        if before or not after:  # the others follow on from the first
            yield card.worth(sentence.facts), [*before, *after]
        for number, slot in reversed(list(enumerate(sentence.slots))):
            if shorter := card.lexicon.without(sentence, number):
                yield card.worth(slot[0].facts), [*before, shorter, *after]


def _claim(sentence: Sentence, extra: Extra, item_id: str) -> PlannedClaim:
    by_triple, sources = {fact.triple: fact for fact in extra.facts}, extra.entries
    cited = [Fact.of_title(extra.title)] if TITLE in sentence.frame and extra.title != UNTITLED else []
    cited += dict.fromkeys(by_triple[sources[entry]] for entry in sentence.facts)
    text = sentence.worded(extra.title, extra.listed_relations)
    return PlannedClaim(about="item", text=text, evidence=tuple(fact.evidence(item_id) for fact in cited))

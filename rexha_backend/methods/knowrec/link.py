"""The link to the shopper, worded so that it does not repeat what the text has said."""

import re
from collections.abc import Collection, Sequence

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.sentences import TITLE, Sentence, modifier_slots
from rexha_backend.methods.rexha.fact_frames import plain_frame
from rexha_backend.planning.fact_clauses import VALUE
from rexha_backend.planning.plan import FactLink
from rexha_backend.words import NO_NOUN

_INTRODUCTION = re.compile(rf"{TITLE} is a ((?:{VALUE} )+)(\w+)(?: (\w+))?")


def linked(
    link: FactLink, told: Sequence[Sentence], facts: Collection[Triple], lexicon: Lexicon
) -> tuple[Sequence[Sentence], str]:
    """The sentences, and the one to end with. That is empty if the link has gone into one of them."""
    fact = link.relation, link.value
    earlier = f"{link.title}, which you {'bought' if link.deed == 'bought' else 'liked'}"
    is_sole = sum(relation == link.relation for relation, _ in facts) == 1
    for at, sentence in enumerate(told):
        noun, modifiers = _introduction(sentence.frame, lexicon)
        is_of_item = sentence.frame.startswith((TITLE, "it ", *(f"the {kind} " for kind in lexicon.kinds)))
        for slot, is_modifier in zip(sentence.slots, modifier_slots(sentence.frame), strict=True):
            if not (own := next((each for each in slot if fact in each.facts), None)):
                continue
            if slot in sentence.slots[:modifiers]:
                return told, Sentence(f"{TITLE} , is also a {VALUE} {noun}", [[own]]).worded(earlier)
            if is_sole and not NO_NOUN.search(link.relation):
                return told, f"It has the same {link.relation.replace('_', ' ').lower()} as {earlier}."
            # After "written and directed by A", an aside would claim both of the earlier item.
            if (
                is_of_item
                and not is_modifier
                and own.facts == (fact,)
                and (verb := _auxiliary(link.relation))
            ):
                # It leads its list, or it would seem to speak of the values before it too.
                led = [own._replace(aside=f" (as {verb} {earlier})"), *(each for each in slot if each != own)]
                slots = [led if each is slot else each for each in sentence.slots]
                return [*told[:at], sentence._replace(slots=slots), *told[at + 1 :]], ""
    return told, link.text


def _introduction(frame: str, lexicon: Lexicon) -> tuple[str, int]:
    """The noun of "X is a <value> film", and the slots before it. "Ice cream" has no such noun."""
    if not (found := _INTRODUCTION.match(frame)):
        return "", 0
    slots, noun, following = found.groups("")
    # A participle or a preposition ends a noun phrase.
    is_whole = not following or following.endswith("en") or NO_NOUN.search(following)
    return (noun, slots.count(VALUE)) if is_whole and noun in lexicon.kinds else ("", 0)


def _auxiliary(relation: str) -> str | None:
    """What stands for the relation's verb, if any: "was" for "was written by", and "does" for "stars"."""
    subject, verb, *_ = plain_frame(relation).split()
    if subject != "it":
        return None
    return verb if verb in ("is", "was") else "does"

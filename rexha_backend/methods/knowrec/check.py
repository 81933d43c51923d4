"""What may be served of a text. Names, numbers and roles are tested exactly, and the rest by entailment."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.base import Entails
from rexha_backend.methods.knowrec.lexicon import Lexicon, Roles
from rexha_backend.methods.knowrec.sentences import TITLE, Mention, Sentence, read
from rexha_backend.words import sentence as as_sentence

MAX_TRIED = 3  # frames in place of one, each at the cost of an entailment


def checked(
    text: str, title: str, facts: Sequence[Triple], lexicon: Lexicon, entails: Entails
) -> list[Sentence]:
    """The sentences that pass, each with only the values that are new and in their right roles."""
    kept: list[Sentence] = []
    for sentence in read(text, title, facts, lexicon.aliases):
        said = {fact for each in kept for fact in each.facts}
        # A model of release 0.2.0 learnt whole descriptions, so its sentences run on into inventions.
        parts = [sentence, *(sentence.heads() if lexicon.cues else ())]
        candidates = (each for part in parts for each in _candidates(part, lexicon, said))
        kept += islice((each for each in candidates if follows(each, title, lexicon, entails)), 1)
    return kept


def in_roles(sentence: Sentence, roles: Roles, said: Collection[Triple]) -> Sentence | None:
    """None if a slot is left empty."""
    slots = [_holding(slot, role, said) for slot, role in zip(sentence.slots, roles, strict=True)]
    return sentence._replace(slots=slots) if all(slots) else None


def follows(sentence: Sentence, title: str, lexicon: Lexicon, entails: Entails) -> bool:
    """Whether the frame's own words add nothing, as "chair" would to a table. One value a slot shows that."""
    short = sentence.cut(1)
    spelled = [(relation, slot[0].text) for slot in short.slots for relation, _ in slot[0].facts]
    item = f"{title} is a {' '.join(sorted(lexicon.kinds))}" if lexicon.kinds else f"This is {title}"
    premise = " ".join([f"{item}.", *(as_sentence(f"{relation}: {value}") for relation, value in spelled)])
    return entails([(premise, short.worded(title))])[0]


def _candidates(sentence: Sentence, lexicon: Lexicon, said: Collection[Triple]) -> list[Sentence]:
    """The sentence with its values in their roles, and other known frames where that reads badly."""
    own = list(filter(None, (in_roles(sentence, roles, said) for roles in lexicon.roles(sentence))))
    if sentence.frame not in lexicon.frames:
        return own
    mentions = [mention for slot in sentence.slots for mention in slot]
    filled = (
        in_roles(Sentence(frame, [mentions] * len(roles)), roles, said)
        for frame, roles in lexicon.frames.items()
        if (TITLE in frame) == (TITLE in sentence.frame)
    )
    others = sorted(filter(None, filled), key=lambda each: (-len({v for _, v in each.facts}), each.repeats))
    if not own:  # such as "written by", of a film without a writer
        return others[:MAX_TRIED]
    # "Written and directed by A" is better than "directed by A and written by A".
    terser = [each for each in others if each.repeats < own[0].repeats and {*each.facts} == {*own[0].facts}]
    return [*terser[:1], *own]


def _holding(slot: Iterable[Mention], role: frozenset[str], said: Collection[Triple]) -> list[Mention]:
    held: dict[tuple[Triple, ...], Mention] = {}
    for mention in slot:
        facts = tuple(fact for fact in mention.facts if fact[0] in role)
        if role <= mention.relations and any(fact not in said for fact in facts):
            held.setdefault(facts, mention._replace(facts=facts))
    return list(held.values())

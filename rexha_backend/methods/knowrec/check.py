"""What may be served of a text. Names, numbers and roles are tested exactly, and the rest by entailment."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.base import Entails
from rexha_backend.methods.knowrec.lexicon import Lexicon, Roles
from rexha_backend.methods.knowrec.sentences import TITLE, Mention, Sentence, modifier_slots, read
from rexha_backend.words import sentence as as_sentence

MAX_TRIED = 3  # frames in place of one, each at the cost of an entailment


def checked(
    text: str, title: str, facts: Sequence[Triple], lexicon: Lexicon, entails: Entails
) -> list[Sentence]:
    """The sentences that pass, each with only the values that are new and in their right roles."""
    kept: list[Sentence] = []
    sentences = read(text, title, facts, lexicon.aliases)
    for at, sentence in enumerate(sentences, 1):
        said = {fact for each in kept for fact in each.facts}
        later = {
            name for each in sentences[at:] for role in lexicon.frames.get(each.frame, ()) for name in role
        }
        # An opening that runs on is cut short, since the rest needs it. So is any sentence of a model of
        # release 0.2.0, which learnt whole descriptions.
        parts = [sentence, *(sentence.heads() if lexicon.cues or TITLE in sentence.frame else ())]
        candidates = (each for part in parts for each in _candidates(part, facts, lexicon, said, later))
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


def mentions_of(facts: Sequence[Triple], relations: Collection[str]) -> list[Mention]:
    """The values of these relations, each with all of its facts."""
    values = dict.fromkeys(value for relation, value in facts if relation in relations)
    return [Mention(value, tuple(fact for fact in facts if fact[1] == value)) for value in values]


def _candidates(
    sentence: Sentence, facts: Sequence[Triple], lexicon: Lexicon, said: Collection[Triple], later: set[str]
) -> list[Sentence]:
    """The sentence with its values in their roles, and other known frames where that reads badly.

    Those take on no relation that is left for a `later` sentence.
    """
    own = list(filter(None, (in_roles(sentence, roles, said) for roles in lexicon.roles(sentence))))
    if sentence.frame not in lexicon.frames:
        return own
    meant = lexicon.frames[sentence.frame]
    mentions = [mention for slot in sentence.slots for mention in slot]
    if not own:  # such as "written and directed by A", of a film that B wrote
        listed = (
            role
            for role, is_modifier in zip(meant, modifier_slots(sentence.frame), strict=True)
            if not is_modifier
        )
        mentions += mentions_of(facts, frozenset().union(*listed).difference(dict(said)))
    taken = later.difference(*meant)
    filled = (
        in_roles(Sentence(frame, [mentions] * len(roles)), roles, said)
        for frame, roles in lexicon.frames.items()
        if (TITLE in frame) == (TITLE in sentence.frame) and all(map(taken.isdisjoint, roles))
    )
    others = sorted(filter(None, filled), key=_merit, reverse=True)
    if not own:
        return others[:MAX_TRIED]
    # "Written and directed by A" is better than "directed by A and written by A".
    terser = [each for each in others if each.repeats < own[0].repeats and _merit(each) > _merit(own[0])]
    return [*terser[:1], *own]


def _merit(sentence: Sentence) -> tuple[float, int]:
    """Its different values count most, and then what it says of them."""
    values, relations = {value for _, value in sentence.facts}, dict(sentence.facts)
    return len(values) + len(relations) / 2 - sentence.stale, -sentence.repeats


def _holding(slot: Iterable[Mention], role: frozenset[str], said: Collection[Triple]) -> list[Mention]:
    held: dict[tuple[Triple, ...], Mention] = {}
    for mention in slot:
        facts = tuple(fact for fact in mention.facts if fact[0] in role)
        if role <= mention.relations and any(fact not in said for fact in facts):
            held.setdefault(facts, mention._replace(facts=facts))
    return list(held.values())

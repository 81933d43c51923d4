"""A training target: the sentences nearest to an item's description, of those that its facts support.

The description itself would teach the model to invent plots, nationalities and casts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.base import Entails
from rexha_backend.methods.knowrec.check import follows, in_roles
from rexha_backend.methods.knowrec.lexicon import Described, Lexicon, Roles, plain_frame
from rexha_backend.methods.knowrec.sentences import TITLE, Mention, Sentence, modifier_slots, read
from rexha_backend.words import words

MAX_LISTED = 8
MIN_RELATIONS = 3
# A sentence gains 1 for each pair of words that the description has too.
ASTRAY, REPEATED, EXPECTED = -0.25, -3, 4  # for any other pair, a value named twice, and an expected relation


def target_of(described: Described, lexicon: Lexicon, expected: Collection[str], entails: Entails) -> str:
    """The facts come in the order to state them. Those of an `expected` relation are always stated."""
    description, title, facts = described
    pairs = set(pairwise(words(description)))

    def nearness(sentence: Sentence) -> float:
        own = pairwise(words(sentence.cut(1).worded(title)))
        return (
            sum(1 if pair in pairs else ASTRAY for pair in own)
            + REPEATED * sentence.repeats
            + EXPECTED * len({relation for relation, _ in sentence.facts if relation in expected})
        )

    chosen: list[Sentence] = []
    said: set[str] = set()
    learnt, plain = _sentences(described, lexicon)
    for sentence in [*sorted(learnt, key=lambda each: (TITLE not in each.frame, -nearness(each))), *plain]:
        own = {relation for relation, _ in sentence.facts}
        # "Its ... is" shows a column's name, which may be the shop's jargon, so it only saves a bare text.
        enough = 1 if sentence.frame.startswith("its ") else MIN_RELATIONS
        wanted = len(said) < enough or not own.isdisjoint(expected)
        if wanted and said.isdisjoint(own) and follows(sentence, title, lexicon, entails):
            chosen.append(sentence)
            said |= own
    relations = [relation for relation, _ in facts]
    chosen.sort(key=lambda each: (TITLE not in each.frame, relations.index(each.facts[0][0])))
    return " ".join(sentence.worded(title) for sentence in chosen)


def _sentences(described: Described, lexicon: Lexicon) -> tuple[list[Sentence], list[Sentence]]:
    """The catalogue's frames that the item's facts can fill, and a plain frame for each relation."""
    facts = described[2]
    by_value: dict[str, list[Triple]] = defaultdict(list)
    for fact in facts:
        by_value[fact[1]].append(fact)
    stated = [
        each for sentence in read(*described, lexicon.aliases) for slot in sentence.slots for each in slot
    ]

    def slot(role: frozenset[str], is_modifier: bool) -> Sequence[Mention]:
        values = [
            Mention(value, tuple(by_value[value])) for relation, value in facts if relation == min(role)
        ]
        if not is_modifier:
            return values
        # Only the description knows which modifiers go together, and how they are spelled.
        return [each for each in stated if role <= each.relations] or values[:1]

    def filled(frames: Mapping[str, Roles]) -> Iterator[Sentence]:
        for frame, roles in frames.items():
            slots = list(map(slot, roles, modifier_slots(frame)))
            if sentence := in_roles(Sentence(frame, slots), roles, ()):
                yield sentence.cut(MAX_LISTED)

    plain = {plain_frame(relation): (frozenset([relation]),) for relation, _ in facts}
    return list(filled(lexicon.frames)), list(filled(plain))

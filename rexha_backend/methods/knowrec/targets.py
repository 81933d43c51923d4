"""A training target: an item's facts, in the catalogue's usual frames.

The description itself would teach the model to invent plots, nationalities and casts. The frames nearest to
it would teach a blend of many wordings, which scatters the facts and repeats names.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.base import Entails
from rexha_backend.methods.knowrec.check import follows, in_roles, mentions_of
from rexha_backend.methods.knowrec.lexicon import Described, Lexicon, Roles
from rexha_backend.methods.knowrec.sentences import TITLE, Mention, Sentence, modifier_slots, read
from rexha_backend.methods.rexha.fact_frames import plain_frame

MIN_LISTED, MAX_LISTED = 3, 8  # values that a list keeps when room is short, and when it is not
MIN_RELATIONS = 3
# A sentence gains 1 for each expected relation, and loses these.
REPEATED = 0.25  # for a value that it names twice
PARTIAL = 0.5  # for a list with values left out, as "written and directed by A" leaves out a second writer
CROWDED = 1.25  # for a list that reads better in a sentence of its own
STALE = 2  # for a slot that names nothing new


def target_of(described: Described, lexicon: Lexicon, expected: Collection[str], entails: Entails) -> str:
    """The facts come in the order to state them. An `expected` relation is stated if it adds a name."""
    _, title, facts = described
    learnt, plain = _sentences(described, lexicon)
    learnt.sort(key=lambda each: (TITLE not in each.frame, -_gain(each, facts, expected)))
    chosen: list[Sentence] = []
    said: set[str] = set()
    named: set[str] = set()
    for sentence in [*learnt, *plain]:
        own, values = ({fact[at] for fact in sentence.facts} for at in (0, 1))
        # "Its ... is" shows a column's name, which may be the shop's jargon, so it only saves a bare text.
        enough = 1 if sentence.frame.startswith("its ") else MIN_RELATIONS
        wanted = len(said) < enough or not own.isdisjoint(expected)
        if wanted and said.isdisjoint(own) and values - named and follows(sentence, title, lexicon, entails):
            chosen.append(sentence)
            said |= own
            named |= values
    relations = [relation for relation, _ in facts]
    chosen.sort(key=lambda each: (TITLE not in each.frame, relations.index(each.facts[0][0])))
    return " ".join(sentence.worded(title) for sentence in chosen)


def _gain(sentence: Sentence, facts: Sequence[Triple], expected: Collection[str]) -> float:
    gain = sum(relation in expected for relation in dict(sentence.facts))
    sizes, lost = (
        Counter(relation for relation, _ in facts),
        REPEATED * sentence.repeats + STALE * sentence.stale,
    )
    for slot, is_modifier in zip(sentence.slots, modifier_slots(sentence.frame), strict=True):
        if not is_modifier:
            lost += PARTIAL * any(len(slot) < min(sizes[name], MAX_LISTED) for name in slot[0].relations)
            lost += CROWDED * (len(slot) >= MIN_LISTED and len(sentence.slots) > 1)
    return gain - lost


def _sentences(described: Described, lexicon: Lexicon) -> tuple[list[Sentence], list[Sentence]]:
    """The catalogue's frames that the item's facts can fill, and a plain frame for each relation."""
    facts = described[2]
    stated = [
        each for sentence in read(*described, lexicon.aliases) for slot in sentence.slots for each in slot
    ]

    def slot(role: frozenset[str], is_modifier: bool) -> Sequence[Mention]:
        values = mentions_of(facts, [min(role)])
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

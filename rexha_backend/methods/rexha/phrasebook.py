"""How the generator's training texts commonly join their notes. Its recipe learns this, and ships it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from rexha_backend.adapters import shipped
from rexha_backend.methods.rexha.frames import MOVED, Frame, may_lose_its_verb, moves, read, spaced
from rexha_backend.methods.rexha.notes import FACT, PLURAL_SPEAKERS, Note
from rexha_backend.planning.fact_clauses import RELATION
from rexha_backend.types import Record

METADATA_KEY = "phrasebook"
OFTEN_LOST = 0.0072  # the share of texts on reviews that must lose a word of their notes, for it to be light
COMMON = 2  # sentences of a role with a word
NEVER_NAMED = 2  # texts with a relation, none of which names it, as "its care is dishwasher safe" would
GENERAL = 15  # relations with a fact's frame, for it to suit any relation
ANY_FACT, ANY_FLAG = "any fact", "any flag"


class Phrasebook(Record):
    light: frozenset[str]
    words: dict[str, frozenset[str]]  # by role. They hold a frame to its polarity and its speaker.
    copulas: frozenset[str]
    moving: frozenset[str]  # words that mostly go with a moved predicate, as in "praise the thin crust"
    trimming: frozenset[str]  # words that mostly go with a lost copula, as in "find the crust thin"
    runs: frozenset[str]  # of three parts of a frame, which hold it to grammar
    facts: dict[str, frozenset[str]]  # whole frames, by relation
    unnamed: frozenset[str]  # relations that have only their own frames

    @classmethod
    def learn(cls, examples: Sequence[tuple[Sequence[Note], str]]) -> "Phrasebook":
        lost: Counter[str] = Counter()
        for notes, text in examples:
            said = " ".join(note.text for note in notes if note.head != FACT)
            lost.update(set(spaced(said).split()) - set(spaced(text).split()))
        often = OFTEN_LOST * sum(any(note.head != FACT for note in notes) for notes, _ in examples)
        light = {word for word, count in lost.items() if count >= often}
        # A note that was not found would leave its own words in a frame.
        readings = [
            reading
            for notes, text in examples
            if (reading := read(notes, text, light)) and len(reading.told) == len(notes)
        ]
        frames = [frame for reading in readings for frame in reading.frames]
        words = Counter((frame.role, word) for frame in frames for word in set(frame.words))
        moved = Counter(
            verb for frame in frames for verb in re.findall(rf"<([a-z]+){MOVED}", str(frame.parts))
        )
        copulas = {verb for verb, count in moved.items() if count >= often}
        # A relation has few examples, so each of its own frames counts.
        facts = Counter(fact for reading in readings for fact in reading.facts)
        uses = Counter(relation for relation, _ in facts.elements())
        named = {relation for relation, frame in facts if RELATION in frame}
        general = Counter((_any_relation(role), frame) for role, frame in facts if RELATION in frame)
        spared = light.union(*(frame.split() for _, frame in facts))
        anywhere = {each for each, count in general.items() if count >= GENERAL}
        # A flag need not list the frames that suit any flag.
        own = [each for each in facts if not (each[0].endswith(": yes") and (ANY_FLAG, each[1]) in anywhere)]
        return cls(
            light=light,
            words=_by_role(each for each, count in words.items() if count >= COMMON),
            copulas=copulas,
            moving=_mostly_with(MOVED, frames) - spared,
            trimming=_mostly_with(rf"(?:{'|'.join(copulas)}):>", frames) - spared,
            runs={run for frame in frames for run in _runs(frame)},
            facts=_by_role([*own, *anywhere]),
            unnamed={relation for relation, count in uses.items() if count >= NEVER_NAMED} - named,
        )

    def has(self, frame: Frame) -> bool:
        known = self.light.union(*(self.words.get(role, ()) for role in (frame.role, *frame.kin)))
        return known.issuperset(frame.words) and self.runs.issuperset(_runs(frame))

    def dead_ends(self, notes: Sequence[Note]) -> list[str]:
        """Words to keep the model from. It reaches for them before it sees that a note cannot follow."""
        statements = [note for note in notes if note.head != FACT]
        avoided: set[str] = set()
        if any(self.copulas.isdisjoint(moves(note, self.light)) for note in statements):
            avoided |= {*self.moving, PLURAL_SPEAKERS[0]}  # "Others" is nearly always followed by "like the"
        if not all(may_lose_its_verb(note) and self.copulas & set(note.text.split()) for note in statements):
            avoided |= self.trimming
        return sorted(avoided)

    def has_fact(self, relation: str, frame: str) -> bool:
        general = () if relation in self.unnamed else self.facts[_any_relation(relation)]
        return frame in self.facts.get(relation, ()) or frame in general


@cache
def shipped_phrasebook() -> Phrasebook:
    return Phrasebook.model_validate_json(shipped("generator").metadata[METADATA_KEY])


def _runs(frame: Frame) -> set[str]:
    parts = ["^", *frame.parts, "$"]
    return {" ".join(run) for run in zip(parts, parts[1:], parts[2:], strict=False)} | set(frame.moved)


def _mostly_with(pattern: str, frames: Sequence[Frame]) -> set[str]:
    """The words whose frames match more often than not."""
    lead: Counter[str] = Counter()
    for frame in frames:
        lead.update(dict.fromkeys(frame.words, 1 if re.search(pattern, " ".join(frame.parts)) else -1))
    return {word for word, count in lead.items() if count >= COMMON}


def _by_role(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for role, each in pairs:
        found[role].add(each)
    return found


def _any_relation(relation: str) -> str:
    return ANY_FLAG if relation.endswith(": yes") else ANY_FACT

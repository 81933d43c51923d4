"""The sentences in which a catalogue's descriptions state its facts, learnt by counting.

Nothing here knows any domain. In films, "it stars <value>" turns out to list a cast, because the names in
it nearly always are one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

from pydantic import Field

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.sentences import MAX_TEXT, NAME, TITLE, Mention, Sentence, read
from rexha_backend.methods.rexha.fact_frames import plain_frame
from rexha_backend.planning.fact_clauses import VALUE
from rexha_backend.types import Record
from rexha_backend.words import words

MIN_COUNT = 3  # items. What one item alone has is its own data, which must go when it is erased.
RELIABLE = 0.8  # the share of a slot's or a word's uses that must agree with the facts
UNIVERSAL = 0.95  # the share of descriptions from which a noun is taken to fit every item
SHARED_LETTERS = 5
MAX_FRAMES = 200
MAX_CLAUSES = 6  # that are combined, two at a time
USUAL = 0.25  # the share of descriptions from which a pair of words counts for a frame, and not against it

Described = tuple[str, str, Sequence[Triple]]  # the description, the title and the facts
Roles = Sequence[frozenset[str]]  # for each slot, the relations that its values must all have

_NOUN = re.compile(rf" a (?:{VALUE} )*(\w+)")
_PLAIN_WORD = re.compile(rf"{VALUE}|{TITLE}|,|[^\W\d]+(?:-[^\W\d]+)*")


class Lexicon(Record):
    frames: dict[str, tuple[frozenset[str], ...]] = Field(default_factory=dict)
    """With their roles, the most like the descriptions first."""
    kinds: frozenset[str] = frozenset()
    """'film': what any item may be called."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """'romantic' to 'Romance'."""
    cues: dict[str, str] = Field(default_factory=dict)
    """'directed by' to 'director'. Release 0.2.0 stored this and `modifiers` in place of frames."""
    modifiers: frozenset[str] = frozenset()

    def roles(self, sentence: Sentence) -> Iterator[Roles]:
        """Each way to take the sentence. There is none for a frame that is not known."""
        if sentence.frame in self.frames:
            yield self.frames[sentence.frame]
        elif self.cues and _is_plain(sentence.frame):
            yield list(map(self._cued, sentence.frame.split(VALUE), sentence.slots))
        for relation in dict.fromkeys(relation for relation, _ in sentence.facts):
            if sentence.frame == plain_frame(relation):
                yield [frozenset([relation])]

    def without(self, sentence: Sentence, at: int) -> Sentence | None:
        """The sentence less one slot and the words before it, if that leaves a known frame."""
        if sentence.frame not in self.frames:
            return None
        leads, roles = _leads(sentence.frame), self.frames[sentence.frame]
        rest = [*leads[:at], *leads[at + 1 :]], (*roles[:at], *roles[at + 1 :])
        for frame, own in self.frames.items():
            if own == rest[1] and _leads(frame) == rest[0]:
                return Sentence(frame, [*sentence.slots[:at], *sentence.slots[at + 1 :]])
        return None

    def wordings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for frame, roles in self.frames.items():
            for relation in sorted(frozenset().union(*roles)):
                found[relation].append(frame)
        return dict(found)

    def _cued(self, before: str, slot: Sequence[Mention]) -> frozenset[str]:
        cued = {role for cue, role in self.cues.items() if set(cue.split()) <= set(before.split())}
        return frozenset(cued or slot[0].relations & self.modifiers)


def learn_lexicon(catalogue: Sequence[Described]) -> Lexicon:
    aliases = _aliases(catalogue)
    uses: dict[str, list[Sentence]] = defaultdict(list)
    for described in catalogue:
        for frame, sentence in {each.frame: each for each in read(*described, aliases)}.items():
            if _is_plain(frame):
                uses[frame].append(sentence)
    frames = {}
    for frame in sorted(uses, key=lambda frame: -len(uses[frame]))[:MAX_FRAMES]:
        roles = tuple(map(_usual_relations, zip(*(each.slots for each in uses[frame]), strict=True)))
        if len(uses[frame]) >= MIN_COUNT and all(roles):
            frames[frame] = roles
    holders = Counter(word for text, _, _ in catalogue for word in set(words(text[:MAX_TEXT])))
    nouns = {noun for frame in frames for noun in _NOUN.findall(frame)}
    kinds = {noun for noun in nouns if holders[noun] >= UNIVERSAL * len(catalogue)}
    frames |= {frame: roles for frame, roles in _combined(frames) if frame not in frames}
    pairs = Counter(pair for text, _, _ in catalogue for pair in set(pairwise(words(text[:MAX_TEXT]))))

    def likeness(frame: str) -> float:
        own = (pair for lead in _leads(frame) for pair in pairwise(words(lead.replace(TITLE, ""))))
        return sum(pairs[pair] / len(catalogue) - USUAL for pair in own)

    ranked = {frame: frames[frame] for frame in sorted(frames, key=likeness, reverse=True)}
    return Lexicon(frames=ranked, kinds=frozenset(kinds), aliases=aliases)


def _combined(frames: Mapping[str, Roles]) -> Iterator[tuple[str, tuple[frozenset[str], ...]]]:
    """Few descriptions state several facts in just the same way, but many add one clause to a frame.

    "F and made by <value>" and "F and sold by <value>" give "F, made by <value>, and sold by <value>".
    Frames that go on with one clause in common can take each other's.
    """
    added = {
        stem: {
            frame.removeprefix(f"{stem} and "): roles[len(own) :]
            for frame, roles in frames.items()
            if frame.startswith(f"{stem} and ") and len(roles) > len(own) and roles[: len(own)] == own
        }
        for stem, own in frames.items()
        if stem.endswith(VALUE)
    }
    for stem, own in added.items():
        shared = dict(pair for other in added.values() if own.keys() & other.keys() for pair in other.items())
        clauses = list(shared)[:MAX_CLAUSES]
        for chosen in (*combinations(clauses, 1), *combinations(clauses, 2)):
            roles = (*frames[stem], *(role for clause in chosen for role in shared[clause]))
            if sum(map(len, roles)) == len(frozenset().union(*roles)):
                joined = " , ".join([stem, *chosen[:-1], ""]) if chosen[1:] else f"{stem} "
                yield f"{joined}and {chosen[-1]}", roles


def _leads(frame: str) -> list[str]:
    """The words before each slot and after the last, less those that only join clauses."""
    return [lead.strip().removeprefix(",").strip().removeprefix("and ") for lead in frame.split(VALUE)]


def _is_plain(frame: str) -> bool:
    """Whether it has a slot, and otherwise only words and commas."""
    return VALUE in frame and NAME not in frame and all(map(_PLAIN_WORD.fullmatch, frame.split()))


def _usual_relations(slots: Sequence[Sequence[Mention]]) -> frozenset[str]:
    mentions = [mention for slot in slots for mention in slot]
    counts = Counter(relation for mention in mentions for relation in mention.relations)
    return frozenset(relation for relation, count in counts.items() if count >= RELIABLE * len(mentions))


def _aliases(catalogue: Sequence[Described]) -> dict[str, str]:
    """Words that start as a value does, and that only its items' descriptions open with."""
    uses: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for described in catalogue:
        opening = {word for each in read(*described, {})[:1] for word in each.frame.split() if word.isalpha()}
        values = {value for _, value in described[2] if value.isalpha() and len(value) >= SHARED_LETTERS}
        uses.update(opening)
        together.update((w, v) for w in opening for v in values if w.startswith(v[:SHARED_LETTERS].lower()))
    return {w: v for (w, v), count in sorted(together.items()) if count >= max(MIN_COUNT, RELIABLE * uses[w])}

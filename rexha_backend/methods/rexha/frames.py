"""Takes the notes out of a text. What is left of each sentence is its frame.

"[n] reviewers single out the thin, crisp crust" has the frame "[n] reviewers single out <is:moved>".
The angle brackets stand for the note, and say what became of its light words: those, such as "is" and "the",
that a rewording may lose. All its other words, among them negations and numbers, must stand together and
in order, except that a short predicate may come before its subject.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rexha_backend.methods.rexha.notes import DRAWBACKS, FACT, PLURAL_SPEAKERS, SPEAKERS, Note
from rexha_backend.planning.fact_clauses import RELATION, VALUE, shipped_clauses
from rexha_backend.wording.slots import COMPLAINTS, COUNT, REVIEWS, SLOT
from rexha_backend.words import sentence

MOVED = ":moved"
MOST_AFTER_AND = 2  # words
MOST_MOVED = 2  # words together, as in "very good"

_TOKEN = re.compile(r"\[\w*\]|\w+(?:[.,']\w+)*|\S")
_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")
_NOUN_PREDICATE = re.compile(r"\b(?:is|are) (?:an?|the) ")
_END = r"(?= |$)"
_GAP = r"((?: [^ .]+){0,3}?)"
_LIST_BREAK = re.compile(rf"(?: ;)? and{_END}| [,;]{_END}")
_FACT_END = re.compile(rf"(?: ,)? (?:and|with){_END}| [,.]{_END}")


class Told(NamedTuple):
    note: Note
    plainly: str  # the note as a sentence
    words: str  # the text's words for it, or empty if they are the note's own or the composed text's


class Frame(NamedTuple):
    role: str  # what kind of notes it holds
    kin: Sequence[str]  # roles whose words suit it too
    parts: Sequence[str]
    moved: Sequence[str]  # what became of the light words within a predicate that was moved

    @property
    def words(self) -> list[str]:
        return [part for part in self.parts if part.isalpha()]


class Reading(NamedTuple):
    frames: list[Frame]
    facts: list[tuple[str, str]]  # each relation, and its frame
    told: list[Told]


class _Unreadable(Exception):
    """The text does not tell its notes."""


def spaced(text: str) -> str:
    """In lower case, with a space before each word, slot and mark."""
    plain = _HYPHEN.sub(" ", text.lower().replace("\u2019", "'").replace(", and ", " and "))
    return "".join(f" {token}" for token in _TOKEN.findall(plain))


def read(notes: Sequence[Note], text: str, light: Collection[str]) -> Reading | None:
    """None unless the text has its slots, and tells the notes in order. It may leave further points out."""
    if SLOT.findall(text) != _slots(notes) or text != " ".join(text.split()) or set("<>") & set(text):
        return None
    reader = _Reader(spaced(text), light)
    opening = [note for note in notes if note.head not in (*SPEAKERS, FACT, *DRAWBACKS)]
    try:
        if opening:
            (lead,) = opening
            reader.sentence(lead)
            reader.further(lead, [note for note in notes if note.head in SPEAKERS])
        reader.facts([note for note in notes if note.head == FACT])
        for note in notes:
            if note.head in DRAWBACKS:
                reader.sentence(note)
    except _Unreadable:
        return None
    return None if reader.rest else reader.reading


def moves(note: Note, light: Collection[str]) -> list[str]:
    """For each way to put the note's predicate first, the light words that this would lose."""
    runs = _runs(spaced(note.text), light)
    return [runs[turn].light.strip() for turn, _ in _patterns(runs) if turn]


def may_lose_its_verb(note: Note) -> bool:
    """Not before a noun, nor before a long second half: "find the staff kind and always help you"."""
    is_short = len(note.text.partition(" and ")[2].split()) <= MOST_AFTER_AND
    return is_short and not _NOUN_PREDICATE.search(note.text)


def _slots(notes: Sequence[Note]) -> list[str]:
    heads = [note.head for note in notes]
    slots = [COUNT] * any(COUNT in head for head in heads)
    return slots + [COMPLAINTS, REVIEWS] * any(head in DRAWBACKS for head in heads)


class _Reader:
    """Each method takes its sentence from the start of `rest`."""

    def __init__(self, line: str, light: Collection[str]) -> None:
        self.rest, self._light = line, light
        self.reading = Reading([], [], [])
        self._moved: list[str] = []

    def sentence(self, note: Note) -> None:
        if not (frame := self._statement(note, "")):
            raise _Unreadable
        frame += self._ending()
        kind, _, count = note.head.partition(", ")
        if frame.count(" one reviewer") != (count == "one"):
            raise _Unreadable
        self._add(kind, [DRAWBACKS[0]] if kind in DRAWBACKS else [], frame)

    def further(self, lead: Note, notes: Sequence[Note]) -> None:
        frame = previous = ""
        for note in notes:
            if part := self._statement(note, previous):
                frame, previous = frame + part, spaced(note.text)
        if not frame:
            return
        head = notes[0].head
        plural = head in PLURAL_SPEAKERS
        no_stronger = PLURAL_SPEAKERS[: PLURAL_SPEAKERS.index(head) + 1] if plural else [head]
        who = re.match(rf"(?:{'|'.join(map(spaced, no_stronger))}){_END}", frame)
        frame += self._ending()
        if not who or any(f"{spaced(each)} " in frame[who.end() :] for each in SPEAKERS):
            raise _Unreadable
        kind = lead.head.partition(", ")[0]
        self._add(f"{kind}, further", [], f" <{'some' if plural else 'one'}>{frame[who.end() :]}")

    def facts(self, notes: Sequence[Note]) -> None:
        """Each fact has a frame of its own, with the subject and verb that it borrows from the one before."""
        joint = before = ""
        for note in notes:
            relation, _, value = note.text.partition(": ")
            is_flag = value.lower() == "yes"
            said = spaced(relation if is_flag else value)
            entries = map(re.escape, _LIST_BREAK.split(said.removesuffix(" .")))
            # The stop of a closing "Jr." may also be the sentence's.
            stop = r"(?: \.(?= and | ,))?" * said.endswith(" .")
            found = re.search(f"(?:{_LIST_BREAK.pattern})".join(entries) + stop + _END, self.rest)
            if not (found and (end := _FACT_END.search(self.rest, found.end()))):
                raise _Unreadable
            if found[0].count(" and ") > max(1, value.count(" and ")):  # "milk and cocoa and more"
                raise _Unreadable
            if found[0].count(" and ") < said.count(" and "):  # "drama, comedy"
                raise _Unreadable
            borrowed = _borrowed(before, joint, self.rest[: found.start()])
            opening, closing = borrowed + self.rest[: found.start()], self.rest[found.end() : end.start()]
            before, joint, self.rest = opening + found[0] + closing, end[0], self.rest[end.end() :]
            frame = f"{opening} {RELATION if is_flag else VALUE}{closing} "
            frame = frame.replace(f"{spaced(relation)} ", f" {RELATION} ", 1).replace(" an ", " a ")
            self.reading.facts.append((note.text if is_flag else relation, frame.strip()))
            plainly = f"it is {relation}" if is_flag else f"its {relation} is {value}"
            is_composed = before.rstrip(" .") == spaced(shipped_clauses().of(relation, value)).rstrip(" .")
            self.reading.told.append(Told(note, sentence(plainly), "" if is_composed else before))
        if notes and joint != " .":
            raise _Unreadable

    def _statement(self, note: Note, previous: str) -> str:
        """The frame up to the end of the note, or nothing if it is not told."""
        runs = _runs(spaced(note.text), self._light)
        for turn, pattern in _patterns(runs):
            if found := re.search(pattern, self.rest):
                edits, moved = _edits(runs, turn, found.groups(), previous)
                if any(edit.endswith(":") for edit in edits) and not may_lose_its_verb(note):
                    continue
                self._moved += moved
                before, self.rest = self.rest[: found.start()], self.rest[found.end() :]
                self.reading.told.append(Told(note, sentence(note.text), found[0] if edits else ""))
                return f"{before} <{'/'.join(edits).replace(' ', '_')}>"
        return ""

    def _add(self, role: str, kin: Sequence[str], frame: str) -> None:
        self.reading.frames.append(Frame(role, kin, frame.split(), self._moved))
        self._moved = []

    def _ending(self) -> str:
        ending, stop, self.rest = self.rest.partition(" .")
        if not stop:
            raise _Unreadable
        return ending


def _borrowed(before: str, joint: str, opening: str) -> str:
    """In "it has a lid and a strap", the strap borrows "it has". In "it is tall and holds 2 l", only "it"."""
    first = "".join(opening.split()[:1])
    if joint in ("", " .") or first in ("it", "its", "the") or not before.startswith(" it "):
        return ""
    if joint.endswith("with"):
        return " it has"
    verb = before.split()[1]
    has_verb = first.endswith("s") if verb == "is" else first not in ("", "a", "an")
    return " it" if has_verb else f" it {verb}"


class _Run(NamedTuple):
    light: str
    telling: str  # the words that follow them


def _runs(line: str, light: Collection[str]) -> list[_Run]:
    parts = ["".join(f" {word}" for word in run) for _, run in groupby(line.split(), light.__contains__)]
    if not parts or line.split()[0] not in light:
        parts.insert(0, "")
    if len(parts) % 2:  # a statement that ends in light words keeps them
        parts[-2:] = ["".join(parts[-2:])] if len(parts) > 1 else ["", *parts]
    return [_Run(*pair) for pair in zip(parts[::2], parts[1::2], strict=True)]


def _patterns(runs: Sequence[_Run]) -> Iterator[tuple[int, str]]:
    """Each with the run that it starts from. Its groups are the opening, and the gaps between the runs."""
    opening = runs[0].light.split()
    kept = "|".join(re.escape(spaced(" ".join(opening[start:]))) for start in range(len(opening) + 1))
    telling = [re.escape(run.telling) for run in runs]
    yield 0, f"({kept}){_GAP.join(telling)}{_END}"
    for turn in range(1, len(runs)):
        if all(_may_precede_a_noun(run.telling.split()) for run in runs[turn:]):
            yield turn, f"({kept}){_GAP.join(telling[turn:] + telling[:turn])}{_END}"


def _may_precede_a_noun(predicate: Sequence[str]) -> bool:
    """ "Very good" may, but not "cooked perfectly"."""
    return len(predicate) <= MOST_MOVED and not (len(predicate) > 1 and predicate[0].endswith("ed"))


def _edits(
    runs: Sequence[_Run], turn: int, groups: Sequence[str], previous: str
) -> tuple[list[str], list[str]]:
    """What became of the light words. Those within a predicate that was moved come apart."""
    kept, *gaps = groups
    edits = [f"{runs[turn].light.strip()}{MOVED}{gaps.pop(len(runs) - turn - 1)}"] if turn else []
    if lost := runs[0].light.removesuffix(kept):
        # A subject may be left out after a statement that has the same one.
        edits.append(f"{lost.strip()}:{'shared' if previous.startswith(f'{lost} ') else ''}")
    order = [*range(turn + 1, len(runs)), *range(1, turn)]
    moved = []
    for at, gap in zip(order, gaps, strict=True):
        edit = f"{runs[at].light.strip()}:{gap.strip()}"
        if 0 < turn < at:
            moved.append(edit)
        elif gap != runs[at].light:
            edits.append(edit)
    return edits, moved

"""Traces a generated text back to the plan's notes, clause by clause and word by word.

A clause must have every meaningful word of one note, negations and numbers included, and otherwise only
words that say who holds the opinion. So a text can reword the plan, but cannot add to it.
"""

import re

from rexha_backend.explain.notes import Note, Plan, listed
from rexha_backend.profiles.words import content, words

_PEOPLE = "reviewer buyer shopper customer"
_REPORTING = "say said find found call describe report note mention add agree consider also same one"
_APPROVING = "praise like love enjoy appreciate single out highlight commend"
_OBJECTING = "complain warn"
_HISTORY = "you've since another past earlier previous purchase product before once how"
ALLOWED_WORDS = f"{_PEOPLE} {_REPORTING} {_APPROVING} {_OBJECTING} {_HISTORY}".split()

_APPROVES, _OBJECTS = content(_APPROVING), content(_OBJECTING)
_ITEM_FRAME = content(f"{_PEOPLE} {_REPORTING}") | _APPROVES | _OBJECTS
_VERBS = (content(_REPORTING) - content("also same one")) | _APPROVES | _OBJECTS
_NEED_A_LINK = content("say describe report note mention add agree") | _OBJECTS
_NAME_A_QUALITY = content("call describe")
_USER_FRAME = content(f"{_HISTORY} found call describe say said note")

_SHAPE = re.compile(r"[A-Z][\w ,;'-]+\.(?: [A-Z][\w ,;'-]+\.)?")
_BREAK = re.compile(r"([.,;]|\b(?:and|but|while|though|although|however)\b)")
_WHO = "|".join(_PEOPLE.split())
_VOICES = {
    "you": re.compile(r"\b(?:you|your|you've)\b"),
    "many": re.compile(rf"\b(?:{_WHO})s\b"),
    "one": re.compile(rf"^(?:one|another|an?(?= (?:{_WHO})))\b"),
}
_ITEM = re.compile(r"\b(?:it|its|this|these|they|them|their)\b")
_EARLIER = re.compile(r"\b(?:past|earlier|previous|before|another|once)\b")
_GARBLED = re.compile(  # the first person, a stutter, or a connective with nothing after it
    r"\b(?:i|my|me|we|our|or)\b|\b(\w+) \1\b"
    r"|\b(?:and|but|while|though|although)\b(?:[.,;]| however)|however[.;]"
)


def trace(text: str, plan: Plan) -> list[Note] | None:
    """The notes that `text` states, in order. None if it says anything else, or less than it must."""
    if (fact := plan.notes[-1]).voice == "catalogue":  # it must be copied exactly, or left out
        opinions = text.removesuffix(f" {listed([fact])}")
        reviewed = plan.model_copy(update={"notes": plan.notes[:-1]})
        traced = trace(opinions, reviewed) if reviewed.notes else None
        return [*traced, fact] if traced and opinions != text else traced
    lowered = text.lower()
    if not _SHAPE.fullmatch(text) or _GARBLED.search(lowered):
        return None
    said: list[Note] = []
    previous, approving = None, False
    for clause in map(str.strip, _BREAK.split(lowered)):
        if clause == ".":
            previous = None  # a new sentence must name its speaker
        if not clause or _BREAK.fullmatch(clause):
            continue
        voice = next((voice for voice, pattern in _VOICES.items() if pattern.search(clause)), None)
        another = clause.startswith("another")
        clause = _VOICES["one"].sub("one", clause)
        stems = content(clause)
        if not (stems & _VERBS if voice else previous):
            return None
        if stems & _ITEM_FRAME:
            approving = bool(stems & _APPROVES)
        if voice == "you":
            note = plan.link if plan.link and _states_link(clause, plan.link) else None
        else:
            options = [note for note in plan.notes if _states(clause, note, plan, previous, approving)]
            note = next((note for note in options if _is_speaker(note, voice, another, previous, said)), None)
        if note is None or note in said:
            return None
        said.append(note)
        previous = note
    needed = [*plan.required, *([plan.link] if plan.link else [])]
    return said if all(note in said for note in needed) else None


def _meaning(note: Note, approving: bool, stems: frozenset[str]) -> frozenset[str]:
    """The stems that a clause needs. In 'praise its tone', the verb stands for 'great'."""
    judgement = content(note.predicate)
    implied = approving and note.is_bare_praise and not judgement & stems
    return content(note.verb) | (frozenset() if implied else judgement)


def _states_link(clause: str, link: Note) -> bool:
    stems = content(clause)
    needed = content(link.part) | _meaning(link, bool(stems & _APPROVES), stems)
    about_this_item = {"this", "these"}.intersection(words(clause))
    frame = _USER_FRAME | _APPROVES if link.is_bare_praise else _USER_FRAME  # its claim says no more
    return needed <= stems <= needed | frame and bool(_EARLIER.search(clause)) and not about_this_item


def _states(clause: str, note: Note, plan: Plan, previous: Note | None, approving: bool) -> bool:
    stems, part = content(clause), content(note.part)
    if (approving and note.polarity < 0) or (stems & _OBJECTS and note.polarity > 0):
        return False
    frame = _ITEM_FRAME | content(plan.kind)
    if "the same" in clause and previous is not None and previous.voice == "you":
        return stems <= frame and note.says_the_same_as(previous)
    if not _is_well_formed(clause, note, stems):
        return False
    if part and part <= stems:
        needed = part | _meaning(note, approving, stems)
    elif not part and _ITEM.search(clause):
        needed = _meaning(note, False, stems)
    elif previous is not None and previous.part == note.part and not _ITEM.search(clause):
        needed = _meaning(note, False, stems)  # "... and clear" goes on about the same part
    else:
        return False
    return needed <= stems <= needed | (frame - {"same"})


def _is_well_formed(clause: str, note: Note, stems: frozenset[str]) -> bool:
    """Refuses the right words in a broken shape, such as "likes its sturdy" or "finds its price"."""
    if note.noun_phrase and re.search(
        rf"(?:its|their|the|'s) {re.escape(note.noun_phrase)}(?: of .*)?$", clause
    ):
        return bool(stems & _APPROVES) or not stems & _ITEM_FRAME
    if not note.part and re.search(r"\b(?:its|their)\b|'", clause.replace(note.predicate, "")):
        return False
    if not clause.endswith(note.predicate) or (
        note.part and re.search(rf"\bth(?:is|ese) {re.escape(note.part)}", clause)
    ):
        return False
    linked = re.search(r"\b(?:is|are|being|as)\b", clause.removesuffix(note.predicate))
    verbs = stems - content(f"{note.part} {note.verb} {note.predicate}")
    if verbs & _NAME_A_QUALITY and re.search(r"\b(?:that|is|are)\b", clause.removesuffix(note.predicate)):
        return False  # "calls that it is sturdy"
    if verbs & _APPROVES and not re.search(r"\b(?:that|how|as|for being)\b", clause):
        return False
    return note.verb != "is" or bool(linked) or not verbs & _NEED_A_LINK


def _is_speaker(
    note: Note, voice: str | None, another: bool, previous: Note | None, said: list[Note]
) -> bool:
    if voice is None:  # the previous clause's speaker goes on
        return (
            previous is not None
            and note.voice == previous.voice
            and (note.voice == "many" or note.shares_author(previous))
        )
    if another:
        earlier = [each for each in said if each.voice == "one"]
        return note.voice == "one" and bool(earlier) and not any(map(note.shares_author, earlier))
    return note.voice == voice

"""How each note's clause begins: who speaks, and with which verb.

A small model garbles these choices when left to make them. Given each opening, it only has to pick
among the later notes and fit their words to it.
"""

from typing import Literal, NamedTuple

from rexha_backend.explain.notes import Note, Plan
from rexha_backend.profiles.words import singular_verb

Form = Literal["history", "same", "bare", "praise", "judge", "report", "fact"]

_PEOPLE = ("reviewer", "buyer", "shopper")
_VERBS = {
    "praise": ("praise", "like", "single out"),  # its warm tone
    "judge": ("find", "call", "describe"),  # it sturdy
    "report": ("say", "report that", "note that"),  # it stays in tune
}
_RECALLING = {"praise": ("praised", "liked"), "judge": ("called", "found"), "report": ("said", "noted that")}


class Cue(NamedTuple):
    opening: str  # with a capital if it begins a sentence
    form: Form
    note: Note


def cues(plan: Plan, style: int) -> tuple[list[Cue], list[Cue]]:
    """The clauses that a text must begin with, and the alternatives for its last one."""
    lead, *others = plan.notes
    person, link = _PEOPLE[style // 2], plan.link
    form, verb = _verb(lead, style)
    if link and link.says_the_same_as(lead):
        form, verb = "same", "say the same of"
    opening = _speak(lead, f"one {person}", person, verb)
    if link:
        verbs = _RECALLING["praise" if link.is_bare_praise else "judge" if link.verb == "is" else "report"]
        history = Cue(f"You {verbs[style % 2]}", "history", link)
        first = [history, Cue(f"and {opening}", form, lead)]
    else:
        first = [Cue(opening.capitalize(), form, lead)]
    return first, [_following(plan, note, person, style) for note in others]


def _following(plan: Plan, note: Note, person: str, style: int) -> Cue:
    if note.voice == "catalogue":
        return Cue("The catalogue lists", "fact", note)
    lead = plan.notes[0]
    form, verb = _verb(note, style + 1)
    opposite = note.polarity != lead.polarity
    same_voice = lead.voice == note.voice and (note.voice == "many" or note.shares_author(lead))
    another = lead.voice == note.voice and not same_voice
    if plan.link or (lead.voice, note.voice) == ("one", "many"):
        also = "" if opposite or another else "also "
        opening = _speak(note, "another" if another else f"one {person}", person, verb, also)
        return Cue(f"However, {opening}" if opposite else opening.capitalize(), form, note)
    if not same_voice:
        joint = "though" if opposite else ("and", "while")[style % 2]
        return Cue(f"{joint} {_speak(note, 'another' if another else 'one', person, verb)}", form, note)
    if not opposite and form == _verb(lead, style)[0] == "judge" and note.part == lead.part:
        return Cue("and", "bare", note)
    verb = verb if note.voice == "many" else singular_verb(verb)
    return Cue(f"{'but' if opposite else 'and'} {verb}", form, note)


def _verb(note: Note, style: int) -> tuple[Form, str]:
    form: Form = "judge" if note.verb == "is" else "report"
    if note.polarity > 0 and note.noun_phrase:
        form = "praise"
    return form, _VERBS[form][style % 3]


def _speak(note: Note, one: str, person: str, verb: str, also: str = "") -> str:
    return f"{person}s {also}{verb}" if note.voice == "many" else f"{one} {also}{singular_verb(verb)}"

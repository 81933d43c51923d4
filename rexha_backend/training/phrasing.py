"""Completes each cue, to teach the explainer when no teacher model is configured.

Unlike `explain.compose`, this reshapes the notes, so its texts are used only after verification.
"""

from rexha_backend.explain.cues import Cue, cues
from rexha_backend.explain.notes import Note, Plan


def phrase(plan: Plan, second: Note | None, style: int) -> str:
    """The link, the first note and `second`."""
    first, alternatives = cues(plan, style)
    text = ", ".join(f"{cue.opening} {_complete(cue, plan, named=False)}" for cue in first)
    for cue in alternatives:
        if cue.note == second:
            new_speaker = not {"one", "another"}.isdisjoint(cue.opening.split())
            pause = "." if cue.opening[0].isupper() else "," * new_speaker
            text += f"{pause} {cue.opening} {_complete(cue, plan, named=True)}"
    return f"{text}."


def _complete(cue: Cue, plan: Plan, named: bool) -> str:
    """Once the item is `named`, it gets a pronoun."""
    note = cue.note
    match cue.form:
        case "history":
            return _history(note)
        case "same":
            return plan.item
        case "bare":
            return note.predicate
        case "fact":
            return note.listing.rstrip(".")
        case "praise":
            return _owned(note.noun_phrase or note.part, plan, named)
        case "judge":
            item = ("them" if plan.pronoun == "they" else "it") if named else plan.item
            subject = f"the {note.part}" if note.part else item
            return f"{subject} {'as ' * ('describe' in cue.opening)}{note.predicate}"
        case "report":
            return note.clause(plan.pronoun if named else plan.item)


def _history(link: Note) -> str:
    subject = f"the {link.part} of a past purchase" if link.part else "a past purchase"
    if link.is_bare_praise:
        return subject
    return f"{subject} {link.predicate}" if link.verb == "is" else f"{subject} {link.verb} {link.predicate}"


def _owned(noun: str, plan: Plan, named: bool) -> str:
    # Straight after the link, "its" would mean the earlier purchase.
    if plan.link and not named:
        return f"the {noun} of {plan.item}"
    return f"{'their' if plan.pronoun == 'they' else 'its'} {noun}"

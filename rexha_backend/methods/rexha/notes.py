"""A plan as the notes that the generator is given: checked statements, and nothing that a reviewer wrote."""

from typing import NamedTuple

from rexha_backend.languages import ENGLISH
from rexha_backend.planning.plan import Plan
from rexha_backend.wording.compose import fitted, speaker, style_of
from rexha_backend.wording.slots import COUNT, SLOT

FACT = "Fact"
DRAWBACKS = ("Against", "Minded")
PLURAL_SPEAKERS = ("Others", "Some", "Several", "Many")  # the weakest first
SPEAKERS = (*PLURAL_SPEAKERS, "One", "Another", "The same reviewer")


class Note(NamedTuple):
    """`recipes/guides/explaining.md` lists the heads."""

    head: str
    text: str

    @classmethod
    def parse(cls, line: str) -> "Note":
        head, _, text = line.partition(": ")
        return cls(head, text)

    def __str__(self) -> str:
        return f"{self.head}: {self.text}"


def notes_of(plan: Plan) -> list[Note]:
    notes = []
    if plan.highlights:
        lead, *further = plan.highlights
        head = f"{'Praise' if lead.polarity > 0 else 'Complaint'}, {COUNT if lead.reviewers > 1 else 'one'}"
        notes.append(Note(head, lead.statement))
        notes += [Note(speaker(further, lead).capitalize(), each.statement) for each in further]
    notes += [Note(FACT, f"{fact.relation}: {fact.value}") for fact in plan.facts if not fact.quoted]
    if plan.drawback:
        notes.append(Note(DRAWBACKS[bool(plan.drawback.link)], plan.drawback.statement))
    return notes


def plan_to_word(plan: Plan) -> Plan | None:
    """As much as the text has room for. None if a model has nothing to word, as with a quote or a name."""
    if plan.language != ENGLISH or plan.has_foreign_danger:
        return None
    told = fitted(plan, style_of(plan.query.item_id), plan.query.max_length)
    if not told or any(each and (each.quoted or each.named) for each in (*told.highlights, told.drawback)):
        return None
    notes = notes_of(told)
    return told if notes and not any(SLOT.search(note.text) for note in notes) else None

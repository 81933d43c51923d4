"""The check of a generated text: it says the plan, each statement on the right people's word, and no more.

Once its notes are taken out, what is left of a sentence must be as the training texts commonly join such
notes. So it holds no other note's words, and no word, count or speaker of its own.
"""

from collections.abc import Sequence

from rexha_backend.methods.base import Entails
from rexha_backend.methods.rexha.frames import read
from rexha_backend.methods.rexha.notes import Note, notes_of
from rexha_backend.methods.rexha.phrasebook import Phrasebook, shipped_phrasebook
from rexha_backend.planning.plan import Plan
from rexha_backend.wording.compose import Wording, feature_words, opening_words, style_of, word_plan
from rexha_backend.wording.slots import fill
from rexha_backend.words import sentence


def checked(text: str, plan: Plan, entails: Entails) -> Wording | None:
    """`text`, which has slots, as it may be served. It claims only the highlights that it tells."""
    told = {note.text for note in notes_told(notes_of(plan), text, shipped_phrasebook(), entails)}
    if not told:
        return None
    highlights = tuple(each for each in plan.highlights if each.statement in told)
    said = plan.model_copy(update={"highlights": highlights, "title": ""})  # no note has the title
    return word_plan(said, 0)._replace(text=completed(text, said))


def notes_told(notes: Sequence[Note], text: str, phrasebook: Phrasebook, entails: Entails) -> list[Note]:
    """Empty if the text fails."""
    reading = read(notes, text, phrasebook.light)
    if not reading or not all(map(phrasebook.has, reading.frames)):
        return []
    if not all(phrasebook.has_fact(*each) for each in reading.facts):
        return []
    reworded = [
        (sentence(each.words.strip().replace(" ,", ",")), each.plainly) for each in reading.told if each.words
    ]
    both_ways = [*reworded, *((plainly, words) for words, plainly in reworded)]
    return [each.note for each in reading.told] if all(entails(both_ways)) else []


def completed(text: str, plan: Plan) -> str:
    """With what only code writes: the slots, the links, the features, and a description's sentence."""
    if features := feature_words(plan, style_of(plan.query.item_id)):
        # They are praise, so they come before the drawback. That is last, and may hold a "Dr. X".
        stops = 1 + plan.drawback.statement.count(". ") if plan.drawback else 0
        reasons, *drawback = text.rsplit(". ", stops)
        text = " ".join([reasons + "." * bool(drawback), *features, ". ".join(drawback)]).strip()
    quotes = [fact.claim.text for fact in plan.facts if fact.quoted]
    fact_link = [plan.fact_link.text] if plan.fact_link else []
    return " ".join([*opening_words(plan), *quotes, fill(text, plan), *fact_link])

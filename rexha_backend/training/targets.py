"""Training targets for shops that have no reference explanations.

A held-out review shows what its author went on to care about. The target says the plan's notes that are
closest to it, so the model learns which to choose, and never learns to say what its prompt does not support.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from rexha_backend.errors import RexhaError
from rexha_backend.explain.check import checked
from rexha_backend.explain.compose import style_of, word_plan
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.plan import Note, Plan
from rexha_backend.explain.prompt import EXAMPLES, can_generate, grounded_prompt, with_slots, written_notes
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.llm.tokens import Tokens
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.training.example import Example
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace

STRANGERS = 8  # one example in this many is for an unknown shopper, who has no soft tokens
MARGIN = 0.1  # how much nearer to the review a later note must be, to displace the planner's choice
MAX_REVIEW = 600  # characters embedded

TEACHER = (
    "Tell a shopper the notes, in one sentence for each, as in the examples. Keep every word of each "
    "note, and each slot in square brackets. Add nothing. Reply with the sentences alone."
)


class _Lesson(NamedTuple):
    plan: Plan
    told: Plan  # with only the notes that the target says
    style: int
    embeddings: np.ndarray | None


def grounded_examples(snapshot: Workspace, reviews: Sequence[Any], tokens: Tokens) -> Iterator[Example]:
    """`reviews` have `user_id`, `item_id`, `title` and `text`, and are not in `snapshot`."""
    with closing(ContextStage(snapshot)) as context:
        for chunk in batched(list(enumerate(reviews)), 64):
            queries = [
                Query(
                    user_id=review.user_id or "", item_id=review.item_id, personalise=bool(number % STRANGERS)
                )
                for number, review in chunk
            ]
            lessons = []
            for (_, review), pair in zip(chunk, context.catalogue.lookup(queries), strict=True):
                try:
                    if isinstance(pair, RexhaError):
                        continue
                    plan = context.plan(pair)
                except RexhaError:  # on the block list
                    continue
                if can_generate(plan):
                    notes = _notes_to_tell(plan, f"{review.title} {review.text}", context.catalogue.encoder)
                    told = plan.model_copy(update={"notes": notes})
                    lessons.append(_Lesson(plan, told, style_of(review.item_id), pair.embeddings))
            for lesson, taught in zip(lessons, _taught(lessons, snapshot.settings), strict=True):
                plan, soft = lesson.plan, lesson.embeddings is not None
                texts = (taught, with_slots(word_plan(lesson.told, lesson.style).text, plan))
                if text := next((text for text in texts if checked(text, plan, lambda _: [True])), None):
                    prompt = grounded_prompt(plan, tokens, trained=True, soft=soft)
                    target = np.array(tokens.encode_answer(text), np.int32)
                    yield Example(prompt, target, lesson.embeddings, prompt[prompt < tokens.vocab_size])


def _notes_to_tell(plan: Plan, review: str, encoder: Encoder) -> tuple[Note, ...]:
    lead, *options = plan.notes
    if len(options) < 2:
        return plan.notes
    written, *notes = encoder.encode([review[:MAX_REVIEW], *(note.statement for note in options)])
    return lead, options[int(np.argmax(np.array(notes) @ written - MARGIN * np.arange(len(options))))]


def _taught(lessons: Sequence[_Lesson], settings: Settings) -> list[str]:
    """The teacher's wording of each lesson, or "" where there is no teacher."""
    if not settings.teacher:
        return [""] * len(lessons)
    shown = [turn for example in EXAMPLES for turn in zip(("user", "assistant"), example, strict=True)]
    chats = [[("system", TEACHER), *shown, ("user", written_notes(lesson.told))] for lesson in lessons]
    with Endpoint(settings) as endpoint:
        return [reply.text.strip() for reply in endpoint.complete_many(chats, settings.max_new_tokens)]

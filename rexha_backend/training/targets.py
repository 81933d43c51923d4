"""Training targets for shops that have no reference explanations.

A held-out review shows what its author went on to care about. The target says the plan's notes that are
closest to it, so the model learns which to choose, and never learns to say what its prompt does not support.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from rexha_backend.errors import RexhaError
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.notes import Note, Plan, style_of
from rexha_backend.explain.prompt import grounded_prompt, written_notes
from rexha_backend.explain.wording import ALLOWED_WORDS, trace
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.llm.tokens import Tokens
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.training.example import Example
from rexha_backend.training.phrasing import phrase
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace

STRANGERS = 8  # one example in this many is for an unknown shopper, who has no soft tokens
MARGIN = 0.1  # how much nearer to the review a later note must be, to displace the planner's choice
MAX_REVIEW = 600  # characters embedded

TEACHER = (
    "Reword the notes as one or two fluent sentences for a shopper. 'You' is what the shopper praised in an "
    "earlier purchase; the other notes are by one or several reviewers of this item. Say who holds each "
    "opinion. Keep every word of each note. Besides articles, pronouns and conjunctions, use only forms of: "
    f"{', '.join(ALLOWED_WORDS)}. Reply with the sentences alone."
)


class _Lesson(NamedTuple):
    item_id: str
    plan: Plan
    second: Note | None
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
                if plan.notes and plan.notes[0].voice != "catalogue":
                    second = _second_note(plan, f"{review.title} {review.text}", context.catalogue.encoder)
                    lessons.append(_Lesson(review.item_id, plan, second, pair.embeddings))
            for lesson, taught in zip(lessons, _taught(lessons, snapshot.settings), strict=True):
                plan, soft = lesson.plan, lesson.embeddings is not None
                texts = (taught, phrase(plan, lesson.second, style_of(lesson.item_id)))
                if text := next((text for text in texts if trace(text, plan)), None):
                    prompt = grounded_prompt(plan, lesson.item_id, tokens, trained=True, soft=soft)
                    target = np.array(tokens.encode_answer(text), np.int32)
                    yield Example(prompt, target, lesson.embeddings, prompt[prompt < tokens.vocab_size])


def _second_note(plan: Plan, review: str, encoder: Encoder) -> Note | None:
    options = plan.notes[1:]
    if len(options) < 2:
        return options[0] if options else None
    written, *notes = encoder.encode([review[:MAX_REVIEW], *(note.clause() for note in options)])
    return options[int(np.argmax(np.array(notes) @ written - MARGIN * np.arange(len(options))))]


def _taught(lessons: Sequence[_Lesson], settings: Settings) -> list[str]:
    """The teacher's wording of each lesson, or "" where there is no teacher."""
    if not settings.teacher:
        return [""] * len(lessons)
    chats = []
    for item_id, plan, second, _ in lessons:
        chosen = plan.model_copy(update={"notes": (plan.notes[0], *filter(None, [second]))})
        chats.append([("system", TEACHER), ("user", written_notes(chosen, item_id))])
    with Endpoint(settings) as endpoint:
        return [reply.text.strip() for reply in endpoint.complete_many(chats, settings.max_new_tokens)]

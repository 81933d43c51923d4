"""Training targets for shops that have no reference explanations.

A held-out review shows what its author went on to care about. The target says the plan's highlights that are
closest to it, so the model learns which to choose, and never learns to say what its prompt does not support.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rexha_backend.errors import RexhaError
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.llm.example import STRANGERS, Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.methods.rexha.check import checked
from rexha_backend.methods.rexha.prompt import (
    EXAMPLES,
    can_generate,
    grounded_prompt,
    with_slots,
    written_plan,
)
from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.planning.planners import Planners
from rexha_backend.plugins import load_policy
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.store.targets import Target
from rexha_backend.types import Query
from rexha_backend.wording.compose import style_of, word_plan
from rexha_backend.workspace import Workspace

MARGIN = 0.1  # how much nearer to the review a later highlight must be, to displace the planner's choice
MAX_REVIEW = 600  # characters embedded

TEACHER = (
    "Tell a shopper the notes, in one sentence for each, as in the examples. Keep every word of each "
    "note, and each slot in square brackets. Add nothing. Reply with the sentences alone."
)


class _Lesson(NamedTuple):
    plan: Plan
    told: Plan  # with only the highlights that the target says
    style: int
    embeddings: np.ndarray | None


def grounded_examples(snapshot: Workspace, reviews: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
    with closing(Catalogue(snapshot)) as catalogue, closing(load_policy(snapshot)) as policy:
        planners = Planners(catalogue, policy)
        for chunk in batched(enumerate(reviews), 64):
            queries = [
                Query(user_id=review.user_id, item_id=review.item_id, personalise=number % STRANGERS != 0)
                for number, review in chunk
            ]
            lessons = []
            for (_, review), pair in zip(chunk, catalogue.lookup(queries), strict=True):
                if isinstance(pair, RexhaError):
                    continue
                try:
                    policy.check(pair.query)
                    plan = planners.plan(pair)
                except RexhaError:  # on the block list
                    continue
                if can_generate(plan):
                    highlights = _highlights_to_tell(plan, f"{review.title} {review.text}", catalogue.encoder)
                    told = plan.model_copy(update={"highlights": highlights})
                    lessons.append(_Lesson(plan, told, style_of(review.item_id), pair.embeddings))
            for lesson, taught in zip(lessons, _taught(lessons, snapshot.settings), strict=True):
                plan, soft = lesson.plan, lesson.embeddings is not None
                texts = (taught, with_slots(word_plan(lesson.told, lesson.style).text, plan))
                if text := next((text for text in texts if checked(text, plan, lambda _: [True])), None):
                    prompt = grounded_prompt(plan, tokens, trained=True, soft=soft)
                    target = np.array(tokens.encode_answer(text), np.int32)
                    yield Example(prompt, target, lesson.embeddings, prompt[prompt < tokens.vocab_size])


def _highlights_to_tell(plan: Plan, review: str, encoder: Encoder) -> tuple[PlannedHighlight, ...]:
    lead, *options = plan.highlights
    if len(options) < 2:
        return plan.highlights
    written, *vectors = encoder.encode([review[:MAX_REVIEW], *(highlight.statement for highlight in options)])
    return lead, options[int(np.argmax(np.array(vectors) @ written - MARGIN * np.arange(len(options))))]


def _taught(lessons: Sequence[_Lesson], settings: Settings) -> list[str]:
    """The teacher's wording of each lesson, or "" where there is no teacher."""
    if not settings.teacher:
        return [""] * len(lessons)
    shown = [turn for example in EXAMPLES for turn in zip(("user", "assistant"), example, strict=True)]
    chats = [[("system", TEACHER), *shown, ("user", written_plan(lesson.told))] for lesson in lessons]
    with Endpoint(settings) as endpoint:
        return [reply.text.strip() for reply in endpoint.complete_many(chats, settings.max_new_tokens)]

"""Training targets for shops that have no reference explanations.

A held-out review shows what its author went on to care about, so the target leaves out a further point
that is far from it. The shipped generator words the target, and training thus keeps that style. Every
target passes the check, so the model never learns to say what its prompt does not support.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

import numpy as np

from rexha_backend.adapters import shipped
from rexha_backend.errors import RexhaError
from rexha_backend.llm import open_generator
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.llm.example import STRANGERS, Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.methods.rexha.check import notes_told
from rexha_backend.methods.rexha.notes import Note, notes_of, plan_to_word
from rexha_backend.methods.rexha.phrasebook import shipped_phrasebook
from rexha_backend.methods.rexha.prompt import chat_of, grounded_prompt, grounded_request
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.plugins import load_policy
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.store.targets import Target
from rexha_backend.types import Query
from rexha_backend.wording.compose import style_of, text_of
from rexha_backend.wording.slots import QUANTIFIERS, UNFILLED, quantifier
from rexha_backend.workspace import Workspace

MARGIN = 0.1  # how much nearer to the review one further point must be, for the other to be left out
MAX_REVIEW = 600  # characters embedded

Notes = tuple[Note, ...]


class _Lesson(NamedTuple):
    notes: Notes
    told: Notes  # those that the target says
    composed: str
    embeddings: np.ndarray | None


def grounded_examples(snapshot: Workspace, reviews: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
    settings = snapshot.settings
    lessons = list(_lessons(snapshot, reviews))
    # An item's shoppers often have the same notes, which are worded once.
    wanted = list(dict.fromkeys(lesson.told for lesson in lessons))
    taught = dict(zip(wanted, _taught(wanted, settings), strict=True))
    verifier = Entailment(settings.verifier, settings)

    @cache
    def passes(notes: Notes, text: str) -> bool:
        return bool(notes_told(notes, text, shipped_phrasebook(), verifier.entails))

    for lesson in lessons:
        texts = (taught[lesson.told], lesson.composed)
        if text := next((text for text in texts if passes(lesson.told, text)), None):
            prompt = grounded_prompt(lesson.notes, tokens, taught=True, soft=lesson.embeddings is not None)
            target = np.array(tokens.encode_answer(text), np.int32)
            yield Example(prompt, target, lesson.embeddings, prompt[prompt < tokens.vocab_size])


def _lessons(snapshot: Workspace, reviews: Sequence[Target]) -> Iterator[_Lesson]:
    with closing(Catalogue(snapshot)) as catalogue, closing(load_policy(snapshot)) as policy:
        planners = Planners(catalogue, policy)
        for chunk in batched(enumerate(reviews), 64):
            queries = [
                Query(user_id=review.user_id, item_id=review.item_id, personalise=number % STRANGERS != 0)
                for number, review in chunk
            ]
            for (_, review), pair in zip(chunk, catalogue.lookup(queries), strict=True):
                if isinstance(pair, RexhaError):
                    continue
                try:
                    policy.check(pair.query)
                    plan = plan_to_word(planners.plan(pair))
                except RexhaError:  # on the block list
                    continue
                if plan:
                    told = _to_tell(plan, f"{review.title} {review.text}", catalogue.encoder)
                    composed = text_of(
                        told.model_copy(update={"title": "", "features": ()}),
                        style_of(review.item_id),
                        UNFILLED,
                    )
                    yield _Lesson(tuple(notes_of(plan)), tuple(notes_of(told)), composed, pair.embeddings)


def _to_tell(plan: Plan, review: str, encoder: Encoder) -> Plan:
    further = plan.highlights[1:]
    if len(further) < 2:
        return plan
    written, *vectors = encoder.encode([review[:MAX_REVIEW], *(each.statement for each in further)])
    nearness = np.array(vectors) @ written
    # So that the speaker is still the prompt's.
    weakest = min(further, key=lambda each: QUANTIFIERS.index(quantifier(each)))
    kept = [
        each.model_copy(update={"reviewers": weakest.reviewers, "doubtful": weakest.doubtful})
        for each, cosine in zip(further, nearness, strict=True)
        if cosine > nearness.max() - MARGIN
    ]
    return plan.model_copy(update={"highlights": (plan.highlights[0], *kept)})


def _taught(wanted: Sequence[Notes], settings: Settings) -> list[str]:
    """The wording of the endpoint, with `teacher`, and otherwise of the shipped generator."""
    if settings.teacher:
        chats = [chat_of(notes, taught=False) for notes in wanted]
        with Endpoint(settings) as endpoint:
            return [reply.text.strip() for reply in endpoint.complete_many(chats, settings.max_new_tokens)]
    return shipped_texts(wanted, settings)


def shipped_texts(wanted: Sequence[Sequence[Note]], settings: Settings) -> list[str]:
    """What the shipped generator writes for each list of notes, unchecked."""
    folder = shipped("generator").merged(settings)
    tokens = Tokens(folder)
    requests = (grounded_request(notes, tokens, True, settings.max_new_tokens) for notes in wanted)
    with open_generator(folder, settings) as generator:
        outputs = generator.generate(requests)
    return [tokens.decode(ids).strip() for ids in outputs]

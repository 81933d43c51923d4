"""The grounded prompt. The shipped adapter was trained on exactly this chat, without the examples."""

from collections.abc import Sequence

import numpy as np

from rexha_backend.llm.contract import MAX_FAVOUR, Request
from rexha_backend.llm.tokens import Tokens, Turn
from rexha_backend.methods.rexha.notes import Note
from rexha_backend.methods.rexha.phrasebook import shipped_phrasebook

INSTRUCTION = "Tell a shopper these notes. Add nothing."

# Model-written, for a model that has not been taught. Requests share them, so they are computed once.
EXAMPLES = (
    (
        "Praise, [n]: the light is bright enough to read by\nSeveral: the switch feels solid",
        "The light is bright enough to read by, say [n] reviewers. Several add that the switch feels solid.",
    ),
    (
        "Praise, [n]: it stays warm in snow\nAgainst: the laces fray",
        "It stays warm in snow, say [n] reviewers. However, [m] of [all] reviewers say the laces fray.",
    ),
    (
        "Praise, one: the mat is thick\nAnother: it rolls up small",
        "The mat is thick, says one reviewer. Another adds that it rolls up small.",
    ),
    (
        "Fact: material: oak\nFact: warranty: 2 years",
        "It is made of oak and has a warranty of 2 years.",
    ),
    (
        "Praise, [n]: the tea is smooth\nMany: it smells of mint\nMany: the tin seals well\n"
        "Minded: the bags tear",
        "According to [n] reviewers, the tea is smooth. "
        "Many add that it smells of mint and that the tin seals well. "
        "Since you have minded this before, note that [m] of [all] reviewers say the bags tear.",
    ),
)


def chat_of(notes: Sequence[Note], taught: bool) -> list[tuple[str, str]]:
    turns = [("system", INSTRUCTION)]
    for request, reply in () if taught else EXAMPLES:
        turns += [("user", request), ("assistant", reply)]
    return [*turns, ("user", "\n".join(map(str, notes)))]


def grounded_request(
    notes: Sequence[Note], tokens: Tokens, taught: bool, length: int, table: np.ndarray | None = None
) -> Request:
    """It bars the tokens that could only begin a text that the check refuses."""
    spelt = (tokens.encode(f" {word}") for word in shipped_phrasebook().dead_ends(notes))
    needed = tokens.encode(" ".join(f" {note}" for note in notes))
    barred = tuple(ids[0] for ids in spelt if len(ids) == 1 and ids[0] not in needed)
    prompt = grounded_prompt(notes, tokens, taught, soft=table is not None)
    return Request(prompt, length, tokens.end_id, table, favoured_ids=barred, favour=-MAX_FAVOUR)


def grounded_prompt(notes: Sequence[Note], tokens: Tokens, taught: bool, soft: bool = False) -> np.ndarray:
    """int32 [length]. Soft tokens come last, so that the text before them is reused across shoppers."""
    *earlier, (role, request) = chat_of(notes, taught)
    turns: list[Turn] = [(who, [text]) for who, text in earlier]
    return tokens.chat([*turns, (role, [request, *((0, 1) if soft else ())])])

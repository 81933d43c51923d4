"""The paper's prompt (section 2.4): both profiles, the retrieved opinions and two soft tokens.

The item's facts are added to it.
"""

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.settings import TextSettings

INSTRUCTION = "Explain why the user would enjoy the item, in at most 50 words."
TITLE_TOKENS = 32
FRAME_TOKENS = 96  # covers the instruction, the labels and the chat template
MAX_DESCRIBED = 20_000  # characters
MAX_TOKEN_CHARACTERS = 32  # so that a huge text is not tokenised only to be cut


def paper_prompt(pair: Pair, tokens: Tokens, soft: bool, settings: TextSettings) -> np.ndarray:
    """int32 [length], cut to leave room for `settings.max_new_tokens` in the model's context."""
    wanted = (2 + bool(pair.facts)) * settings.profile_tokens + len(pair.retrieved) * settings.opinion_tokens
    frame = FRAME_TOKENS + TITLE_TOKENS + 3 * len(pair.retrieved)
    room = tokens.context_length - settings.max_new_tokens - frame
    if room < 2 + len(pair.retrieved):
        raise InvalidInput(
            f"The model's context of {tokens.context_length} tokens cannot hold the prompt. "
            "Lower max_new_tokens or retrieved_opinions."
        )
    share = min(1.0, room / wanted)
    profile_limit = int(settings.profile_tokens * share)
    opinion_limit = int(settings.opinion_tokens * share)

    lines = [
        f"User: {_cut(pair.user.text, profile_limit, tokens) if pair.user else ''}",
        "Opinions:",
        *(f"- {_cut(opinion.text, opinion_limit, tokens)}" for opinion in pair.retrieved),
        f"Item: {_cut(pair.item.title, TITLE_TOKENS, tokens)}",
        f"Profile: {_cut(pair.item.text or pair.item.description, profile_limit, tokens)}",
    ]
    if pair.facts:
        facts = "; ".join(f"{fact.relation}: {fact.value}" for fact in pair.facts[:profile_limit])
        lines.append(f"Facts: {_cut(facts, profile_limit, tokens)}")
    # Soft tokens come last: no gradient has to pass through the text that precedes them.
    request: list[str | int] = ["\n".join(lines) + "\n", *((0, 1) if soft else ())]
    return tokens.chat([("system", [INSTRUCTION]), ("user", request)])


def _cut(text: str, limit: int, tokens: Tokens) -> str:
    """`text` on one line, so that it cannot pose as another field, in at most `limit` tokens."""
    line = " ".join(text[: limit * MAX_TOKEN_CHARACTERS].split())
    ids = tokens.encode(line)
    return line if len(ids) <= limit else tokens.decode(ids[:limit]).rstrip("\ufffd")


def particular(pair: Pair, prompt: np.ndarray, tokens: Tokens) -> np.ndarray:
    """The prompt's tokens that describe the item. Its name says nothing about it."""
    about = " ".join([pair.item.text or pair.item.description, *(fact.value for fact in pair.facts)])
    described = np.intersect1d(tokens.encode(about[:MAX_DESCRIBED]), prompt)
    return np.setdiff1d(described, tokens.encode(f" {pair.item.title}")).astype(np.int32)

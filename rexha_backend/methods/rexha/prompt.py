"""The grounded prompt: the plan's checked statements, and nothing that a reviewer wrote.

Counts and the earlier item's title are slots that code fills in, so the model cannot alter them.
"""

import re
from itertools import pairwise

import numpy as np

from rexha_backend.llm.tokens import Tokens, Turn
from rexha_backend.planning.plan import Plan
from rexha_backend.wording.compose import speaker

INSTRUCTION = "Tell a shopper these notes. Add nothing."
TITLE, COUNT, COMPLAINTS, REVIEWS = "[item]", "[n]", "[m]", "[all]"
SLOT = re.compile(r"\[\w*\]")

# Model-written. An untrained model needs them; requests share them, so they are computed once.
EXAMPLES = (
    (
        "[n] reviewers: the light is bright enough to read by\nSeveral: the switch feels solid",
        "The light is bright enough to read by, say [n] reviewers. Several also say the switch feels solid.",
    ),
    (
        "Like [item], rated\n[n] reviewers: it stays warm in snow\nAgainst, [m] of [all]: the laces fray",
        "As with [item], which you rated highly, it stays warm in snow, according to [n] reviewers. "
        "However, [m] of [all] reviewers say the laces fray.",
    ),
    (
        "One reviewer: the mat is thick\nAnother: it rolls up small",
        "One reviewer says the mat is thick. Another adds that it rolls up small.",
    ),
    (
        "Like [item], praised\nTwo reviewers: the tea is smooth\nMany: it smells of fresh mint",
        "As you found with [item], the tea is smooth, say two reviewers. "
        "Many add that it smells of fresh mint.",
    ),
)


def can_generate(plan: Plan) -> bool:
    """Quotes and facts are copied, which leaves a model nothing to word."""
    highlights = [*plan.highlights, *([plan.drawback] if plan.drawback else [])]
    return (
        bool(plan.highlights)
        and not plan.facts
        and not any(n.quoted or SLOT.search(n.statement) for n in highlights)
    )


def slots(plan: Plan) -> dict[str, str]:
    """Each slot that the text must have, in order, with what fills it."""
    lead, filled = plan.highlights[0], {}
    if lead.link:
        filled[TITLE] = lead.link.title or "an earlier purchase"
    if lead.reviewers > 2:
        filled[COUNT] = f"{lead.reviewers:,}"
    if plan.drawback:
        filled |= {COMPLAINTS: f"{plan.drawback.reviewers:,}", REVIEWS: f"{plan.reviews:,}"}
    return filled


def with_slots(text: str, plan: Plan) -> str:
    """A composed text, as the model should write it."""
    filled = slots(plan)
    if TITLE in filled:
        text = text.replace(filled[TITLE], TITLE, 1)
    if plan.drawback:
        text = text.replace(f"{filled[COMPLAINTS]} of {filled[REVIEWS]} reviewers", "[m] of [all] reviewers")
    return text.replace(f"{filled[COUNT]} reviewers", "[n] reviewers", 1) if COUNT in filled else text


def written_plan(plan: Plan) -> str:
    lead = plan.highlights[0]
    lines = [f"Like {TITLE}, {lead.link.kind}"] if lead.link else []
    who = {1: "One reviewer", 2: "Two reviewers"}.get(lead.reviewers, f"{COUNT} reviewers")
    lines.append(f"{who}: {lead.statement}")
    lines += [
        f"{speaker(highlight, before).capitalize()}: {highlight.statement}"
        for before, highlight in pairwise(plan.highlights)
    ]
    if drawback := plan.drawback:
        lines.append(
            f"{'Minded' if drawback.link else 'Against'}, {COMPLAINTS} of {REVIEWS}: {drawback.statement}"
        )
    return "\n".join(lines)


def grounded_prompt(plan: Plan, tokens: Tokens, trained: bool, soft: bool) -> np.ndarray:
    """int32 [length]. Soft tokens come last, so that the text before them is reused across shoppers."""
    turns: list[Turn] = [("system", [INSTRUCTION])]
    for request, reply in () if trained else EXAMPLES:
        turns += [("user", [request]), ("assistant", [reply])]
    return tokens.chat([*turns, ("user", [written_plan(plan), *((0, 1) if soft else ())])])

"""The grounded prompt: the plan's notes with their cues, and nothing else that a reviewer wrote."""

import numpy as np

from rexha_backend.explain.cues import Cue, cues
from rexha_backend.explain.notes import Plan, style_of
from rexha_backend.llm.tokens import Tokens, Turn

INSTRUCTION = "Join the notes for a shopper. Add nothing."

# Model-written. An untrained model needs them; requests share them, so they are computed once.
# Shown an example of the other kind, it invents or drops the shopper's history.
LINKED_EXAMPLES = (
    (
        "Item: these boots\nYou found: it is warm\nand buyers say the same of: these boots\n"
        "One buyer also reports that: it fits well",
        "You found a past purchase warm, and buyers say the same of these boots. "
        "One buyer also reports that they fit well.",
    ),
    (
        "Item: this tea\nYou liked: the aroma is great\nand one shopper likes: the aroma is fresh\n"
        "Shoppers also describe: it is smooth",
        "You liked the aroma of a past purchase, and one shopper likes the fresh aroma of this tea. "
        "Shoppers also describe it as smooth.",
    ),
    (
        "Item: this one\nYou called: it is quiet\nand one reviewer finds: it is silent\n"
        "Another praises: the cord is long",
        "You called a past purchase quiet, and one reviewer finds this one silent. "
        "Another praises its long cord.",
    ),
)
EXAMPLES = (
    (
        "Item: this lamp\nReviewers find: it is bright\nand like: the switch is solid",
        "Reviewers find this lamp bright and like its solid switch.",
    ),
    (
        "Item: this one\nOne buyer singles out: the handle is great\n"
        "while another finds: it is easy to clean",
        "One buyer singles out its handle, while another finds it easy to clean.",
    ),
    ("Item: this mat\nOne shopper describes: it is thick", "One shopper describes this mat as thick."),
    (
        "Item: these socks\nBuyers praise: the fabric is soft\nand one reports that: it washes well",
        "Buyers praise their soft fabric, and one reports that they wash well.",
    ),
)
FACT_EXAMPLE = (
    "Item: this bag\nShoppers call: it is roomy\nThe catalogue lists: its colour as olive green",
    "Shoppers call this bag roomy. The catalogue lists its colour as olive green.",
)


def written_notes(plan: Plan, item_id: str) -> str:
    first, alternatives = cues(plan, style_of(item_id))

    def line(cue: Cue) -> str:
        content = {"same": plan.item, "fact": cue.note.listing}.get(cue.form) or cue.note.clause()
        return f"{cue.opening}: {content}"

    lines = [f"Item: {plan.item}", *map(line, first), "\nOr ".join(map(line, alternatives))]
    return "\n".join(filter(None, lines))


def grounded_prompt(plan: Plan, item_id: str, tokens: Tokens, trained: bool, soft: bool) -> np.ndarray:
    """int32 [length]. Soft tokens come last, so that the notes before them are reused across shoppers."""
    turns: list[Turn] = [("system", [INSTRUCTION])]
    if not trained:
        plan = plan.model_copy(update={"notes": plan.notes[:2]})  # it has not learnt to choose
        with_fact = [FACT_EXAMPLE] * (plan.notes[-1].voice == "catalogue")
        for request, reply in (*(LINKED_EXAMPLES if plan.link else EXAMPLES), *with_fact):
            turns += [("user", [request]), ("assistant", [reply])]
    return tokens.chat([*turns, ("user", [written_notes(plan, item_id), *((0, 1) if soft else ())])])

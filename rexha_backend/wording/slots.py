"""The parts of a text that only code writes: the counts, and the earlier item's title."""

import re

from rexha_backend.planning.plan import Plan
from rexha_backend.words import capitalised

TITLE, COUNT, COMPLAINTS, REVIEWS = "[item]", "[n]", "[m]", "[all]"
SLOT = re.compile(r"\[\w*\]")
UNFILLED = {slot: slot for slot in (TITLE, COUNT, COMPLAINTS, REVIEWS)}
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def count_words(count: int) -> str:
    return _SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else f"{count:,}"


def slot_values(plan: Plan) -> dict[str, str]:
    values = {REVIEWS: count_words(plan.reviews)}
    for lead in plan.highlights[:1]:
        values[COUNT] = count_words(lead.reviewers)
        if lead.link:
            values[TITLE] = lead.link.title or "an earlier purchase"
    if plan.drawback:
        values[COMPLAINTS] = count_words(plan.drawback.reviewers)
    return values


def fill(text: str, plan: Plan) -> str:
    values = slot_values(plan)

    def value(slot: re.Match[str]) -> str:
        words = values.get(slot[0], "")
        return capitalised(words) if text.endswith(". ", 0, slot.start()) else words

    return capitalised(SLOT.sub(value, text))

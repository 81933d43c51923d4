"""The parts of a text that only code writes: the counts, and the earlier item's title."""

import re

from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.words import capitalised

TITLE, COUNT, COMPLAINTS, REVIEWS = "[item]", "[n]", "[m]", "[all]"
SLOT = re.compile(r"\[\w*\]")
UNFILLED = {slot: slot for slot in (TITLE, COUNT, COMPLAINTS, REVIEWS)}
QUANTIFIERS = ("one", "some", "several", "many")  # the weakest first
MANY, SURE_MANY, SEVERAL, SURE_SEVERAL = 10, 6, 4, 3
MARGIN, WORTH_COUNTING = 0.7, 5
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def count_words(count: int) -> str:
    return _SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else f"{count:,}"


def quantifier(highlight: PlannedHighlight) -> str:
    """How many make it, in a word that stays true if the count is somewhat too high."""
    if highlight.reviewers == 1:
        return "one"
    sure = highlight.reviewers - highlight.doubtful
    if highlight.reviewers >= MANY and sure >= SURE_MANY:
        return "many"
    return "several" if highlight.reviewers >= SEVERAL and sure >= SURE_SEVERAL else "some"


def how_many(highlight: PlannedHighlight) -> str:
    """A wrong number is a false claim, so among doubtful supporters only sure ones count, with a margin."""
    sure = highlight.reviewers - highlight.doubtful
    if not highlight.doubtful:
        return count_words(sure)
    least = int(MARGIN * sure)
    return f"at least {count_words(least)}" if least >= WORTH_COUNTING else quantifier(highlight)


def out_of(highlight: PlannedHighlight, reviews: int) -> tuple[str, str]:
    """The two sides of "… of … reviewers"."""
    part = how_many(highlight)
    return part, f"the {count_words(reviews)}" if part in QUANTIFIERS[1:] else count_words(reviews)


def slot_values(plan: Plan) -> dict[str, str]:
    values = {REVIEWS: count_words(plan.reviews)}
    for lead in plan.highlights[:1]:
        values[COUNT] = how_many(lead)
        if lead.link:
            values[TITLE] = lead.link.title or "an earlier purchase"
    if plan.drawback:
        values[COMPLAINTS], values[REVIEWS] = out_of(plan.drawback, plan.reviews)
    return values


def fill(text: str, plan: Plan) -> str:
    values = slot_values(plan)

    def value(slot: re.Match[str]) -> str:
        words = values.get(slot[0], "")
        return capitalised(words) if text.endswith(". ", 0, slot.start()) else words

    return capitalised(SLOT.sub(value, text))

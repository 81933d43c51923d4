"""The parts of a text that only code writes: its counts."""

import re

from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.words import capitalised, count_words

COUNT, COMPLAINTS, REVIEWS = "[n]", "[m]", "[all]"
SLOT = re.compile(r"\[\w*\]")
_SLOT_AND_WORD = re.compile(rf"({SLOT.pattern})( ?\w*)")
UNFILLED = {slot: slot for slot in (COUNT, COMPLAINTS, REVIEWS)}
QUANTIFIERS = ("one", "some", "several", "many")  # the weakest first
MANY, SURE_MANY, SEVERAL, SURE_SEVERAL = 10, 6, 4, 3
MARGIN, WORTH_COUNTING = 0.7, 5
TRUSTED = 0.25  # the share of a count that holds, however few of its authors are sure


def quantifier(highlight: PlannedHighlight) -> str:
    """How many make it, in a word that stays true if the count is somewhat too high."""
    if highlight.reviewers == 1:
        return "one"
    sure = highlight.reviewers - highlight.doubtful
    counted = max(sure, int(TRUSTED * highlight.reviewers)) if sure > 1 else sure
    if highlight.reviewers >= MANY and counted >= SURE_MANY:
        return "many"
    return "several" if highlight.reviewers >= SEVERAL and counted >= SURE_SEVERAL else "some"


def how_many(highlight: PlannedHighlight) -> str:
    """A wrong number is a false claim, so among doubtful supporters only sure ones count, with a margin."""
    sure = highlight.reviewers - highlight.doubtful
    if not highlight.doubtful:
        return count_words(sure)
    least = int(MARGIN * sure)
    is_worth_giving = least >= max(WORTH_COUNTING, TRUSTED * highlight.reviewers)
    return f"at least {count_words(least)}" if is_worth_giving else quantifier(highlight)


def out_of(highlight: PlannedHighlight, reviews: int) -> tuple[str, str]:
    """The two sides of "… of … reviewers"."""
    part = how_many(highlight)
    if part not in QUANTIFIERS[1:]:
        return part, count_words(reviews)
    return "a few" if highlight.reviewers < SEVERAL else part, f"the {count_words(reviews)}"


def slot_values(plan: Plan) -> dict[str, str]:
    values = {REVIEWS: count_words(plan.reviews)}
    if plan.highlights:
        lead, *further = plan.highlights
        # "Reviewers say … Some add …" reads better than "Some reviewers say … Some add …".
        count = how_many(lead)
        is_repeated = lead.reviewers > 1 and further and count in ("some", *map(quantifier, further))
        values[COUNT] = "" if is_repeated else count
    if plan.drawback:
        values[COMPLAINTS], values[REVIEWS] = out_of(plan.drawback, plan.reviews)
    return values


def fill(text: str, plan: Plan) -> str:
    values = slot_values(plan)

    def value(slot: re.Match[str]) -> str:
        words = f"{values.get(slot[1], '')}{slot[2]}".lstrip()
        return capitalised(words) if text.endswith(". ", 0, slot.start()) else words

    return capitalised(_SLOT_AND_WORD.sub(value, text))

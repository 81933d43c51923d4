"""The composed text: a plan's checked statements in plain frames. It needs no model."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rexha_backend.highlights.highlight import label_of
from rexha_backend.planning.plan import Link, Plan, PlannedClaim, PlannedFact, PlannedHighlight
from rexha_backend.words import capitalised, sentence

MANY, SEVERAL = 10, 4  # with a margin, since a count can be one too high
# Each item has one of these styles, so that a slate is not worded all alike.
_OPENINGS = ("{who} {say} {statement}", "{statement}, {say} {who}", "{statement}, according to {who}")
_ADDITIONS = ("{who} add that {statement}", "{who} also say {statement}")
NUM_STYLES = len(_OPENINGS) * len(_ADDITIONS)
_LINKS = {
    "rated": "as with {title}, which you rated highly, ",
    "bought": "as with {title}, which you bought, ",
    "viewed": "as with {title}, which you looked at, ",
    "praised": "as you found with {title}, ",
    "minded": "since you have minded this before: ",
}


class Wording(NamedTuple):
    text: str
    label: str
    claims: Sequence[PlannedClaim]


def style_of(item_id: str) -> int:
    return zlib.crc32(item_id.encode()) % NUM_STYLES


def compose(plan: Plan, style: int, max_length: int) -> Wording | None:
    """The fullest text that fits."""
    return next((each for each in _wordings(plan, style) if len(each.text) <= max_length), None)


def _wordings(plan: Plan, style: int) -> Iterator[Wording]:
    if not plan.highlights:
        yield from _fact_wordings(plan)
        return
    lead, drawback = plan.highlights[0], plan.drawback
    plain_lead, plain_drawback = (
        highlight and highlight.model_copy(update={"link": None}) for highlight in (lead, drawback)
    )
    assert plain_lead
    for first, last in dict.fromkeys([(lead, drawback), (plain_lead, plain_drawback)]):
        for count in range(len(plan.highlights), 0, -1):
            highlights = (first, *plan.highlights[1:count])
            for facts in dict.fromkeys([plan.facts[:1], ()]):
                yield word_plan(
                    plan.model_copy(update={"highlights": highlights, "drawback": last, "facts": facts}),
                    style,
                )
    # Where there is no room for the drawback, it is still among the caveats.
    yield word_plan(
        plan.model_copy(update={"highlights": (plain_lead,), "drawback": None, "facts": ()}), style
    )
    label = f"\u201c{lead.label}\u201d" if lead.quoted else lead.label
    for text in (sentence(_opening(_OPENINGS[1], lead.reviewers, label)), sentence(label), lead.label):
        yield Wording(text, lead.label, [lead.claim])


def word_plan(plan: Plan, style: int) -> Wording:
    """All of the plan's highlights, its facts and its drawback."""
    claims = [claim for highlight in plan.highlights for claim in _claims(highlight)]
    claims += [fact.claim for fact in plan.facts]
    claims += _claims(plan.drawback) if plan.drawback else []
    return Wording(" ".join(sentences_of(plan, style)), plan.highlights[0].label, claims)


def sentences_of(plan: Plan, style: int) -> list[str]:
    sentences = [_lead(plan.highlights[0], style)]
    sentences += [
        _addition(highlight, before, style + at)
        for at, (before, highlight) in enumerate(pairwise(plan.highlights))
    ]
    if plan.facts:
        sentences.append(_listed(plan.facts))
    if plan.drawback:
        opening = _link_words(plan.drawback.link) or "however, "
        sentences.append(capitalised(opening + complaint_words(plan.drawback, plan.reviews)))
    return sentences


def _claims(highlight: PlannedHighlight) -> list[PlannedClaim]:
    return [*(highlight.link.claims if highlight.link else ()), highlight.claim]


def complaint_words(highlight: PlannedHighlight, reviews: int) -> str:
    if highlight.quoted:
        return f"one of several such complaints reads: {_quotation(highlight)}"
    return f"{highlight.reviewers:,} of {reviews:,} reviewers say {highlight.statement}."


def _lead(highlight: PlannedHighlight, style: int) -> str:
    if highlight.quoted:
        opening = "One reviewer writes" if highlight.reviewers == 1 else "A typical review says"
        return f"{opening}: {_quotation(highlight)}"
    frame = _OPENINGS[1 + style % 2 if highlight.link else style % len(_OPENINGS)]
    return sentence(_link_words(highlight.link) + _opening(frame, highlight.reviewers, highlight.statement))


def _opening(frame: str, reviewers: int, statement: str) -> str:
    who = {1: "one reviewer", 2: "two reviewers"}.get(reviewers, f"{reviewers:,} reviewers")
    return frame.format(who=who, say="says" if reviewers == 1 else "say", statement=statement)


def speaker(highlight: PlannedHighlight, previous: PlannedHighlight) -> str:
    """Who says a highlight that follows another."""
    if highlight.reviewers > 1 and not highlight.quoted:
        return (
            "many" if highlight.reviewers >= MANY else "several" if highlight.reviewers >= SEVERAL else "some"
        )
    if previous.reviewers > 1 and not previous.quoted:
        return "one"
    same_review = previous.claim.evidence[0].id == highlight.claim.evidence[0].id
    same_author = highlight.author is not None and highlight.author == previous.author
    return "the same reviewer" if same_review or same_author else "another"


def _addition(highlight: PlannedHighlight, previous: PlannedHighlight, style: int) -> str:
    who = speaker(highlight, previous)
    if highlight.quoted:
        return capitalised(f"{who} writes: {_quotation(highlight)}")
    if highlight.reviewers == 1:
        return sentence(f"{who} adds that {highlight.statement}")
    return sentence(_ADDITIONS[style % len(_ADDITIONS)].format(who=who, statement=highlight.statement))


def _quotation(highlight: PlannedHighlight) -> str:
    quote = highlight.claim.text
    return f"\u201c{quote}{'.' if quote[-1].isalnum() else ''}\u201d"


def _link_words(link: Link | None) -> str:
    return _LINKS[link.kind].format(title=link.title or "an earlier purchase") if link else ""


def _fact_wordings(plan: Plan) -> Iterator[Wording]:
    choices = [plan.facts[:2], *((fact,) for fact in plan.facts)] if plan.facts else []
    for link in dict.fromkeys([plan.fact_link, None]):
        for facts in choices:
            text = _listed(facts) + (f" {link.text}" if link else "")
            claims = [*(fact.claim for fact in facts), *(link.claims if link else ())]
            yield Wording(text, label_of(f"{facts[0].relation}: {facts[0].value}"), claims)
    for fact in plan.facts:
        bare = f"{fact.relation}: {fact.value}"
        yield Wording(sentence(bare), label_of(bare), [fact.claim])


def _listed(facts: Sequence[PlannedFact]) -> str:
    return sentence(f"the catalogue lists {' and '.join(f'its {e.relation} as {e.value}' for e in facts)}")

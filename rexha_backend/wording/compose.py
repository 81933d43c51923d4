"""The composed text: a plan's checked statements in plain frames. It needs no model."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

from rexha_backend.highlights.feature_words import agreeing, praised_for
from rexha_backend.highlights.highlight import label_of
from rexha_backend.lookup.facts import Fact
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedHighlight
from rexha_backend.wording.facts import fact_words
from rexha_backend.wording.slots import (
    COMPLAINTS,
    COUNT,
    QUANTIFIERS,
    REVIEWS,
    how_many,
    quantifier,
    slot_values,
)
from rexha_backend.words import capitalised, opening_pronoun, sentence

# Each item has one of these styles, so that a slate is not worded all alike.
_OPENINGS = ("{who} {say} {statement}", "{statement}, {say} {who}", "according to {who}, {statement}")
_VERBS = (("add", "adds"), ("note", "notes"))
KEPT_FEATURES = 2
NUM_STYLES = len(_OPENINGS) * len(_VERBS)
_CAUTION = "Before you choose this one:"
_LINKS = {
    "rated": "Like {title}, which you rated highly, {item} {is} praised for {its} {topic}.",
    "bought": "Like {title}, which you bought, {item} {is} praised for {its} {topic}.",
    "viewed": "Like {title}, which you looked at, {item} {is} praised for {its} {topic}.",
    "rated, by title": "You rated {title} highly, and {item} {is} praised for {its} {topic}.",
    "bought, by title": "You bought {title}, and {item} {is} praised for {its} {topic}.",
    "viewed, by title": "You looked at {title}, and {item} {is} praised for {its} {topic}.",
    "praised": "You praised the {topic} of {title}, and that is a strength of {item} too.",
}


class Wording(NamedTuple):
    text: str
    label: str
    claims: Sequence[PlannedClaim]


def style_of(item_id: str) -> int:
    return zlib.crc32(item_id.encode()) % NUM_STYLES


def compose(plan: Plan, style: int, max_length: int) -> Wording | None:
    """The fullest text that fits."""
    worded = (word_plan(each, style) for each in _shorter(plan))
    return next((each for each in chain(worded, _labels(plan)) if len(each.text) <= max_length), None)


def fitted(plan: Plan, style: int, max_length: int) -> Plan | None:
    """As much of the plan as a text has room for. None if that is less than a whole statement."""
    return next((each for each in _shorter(plan) if len(word_plan(each, style).text) <= max_length), None)


def word_plan(plan: Plan, style: int) -> Wording:
    """All of the plan's highlights, its facts and its drawback."""
    claims = [claim for highlight in (*plan.highlights, *plan.features) for claim in _claims(highlight)]
    if _names_the_title(plan):
        title = Fact.of_title(plan.title).evidence(plan.query.item_id)
        claims[0] = claims[0].model_copy(update={"evidence": (*claims[0].evidence, title)})
    claims += [fact.claim for fact in plan.facts]
    claims += plan.fact_link.claims if plan.fact_link else []
    claims += _claims(plan.drawback) if plan.drawback else []
    label = plan.highlights[0].label if plan.highlights else plan.facts[0].label
    return Wording(" ".join([*opening_words(plan), text_of(plan, style, slot_values(plan))]), label, claims)


def opening_words(plan: Plan) -> list[str]:
    """What comes before the first statement. Complaints alone would puzzle beside a recommendation."""
    return [_CAUTION] if plan.highlights and plan.highlights[0].polarity < 0 else link_words(plan)


def link_words(plan: Plan) -> list[str]:
    """The sentence that opens a text, if its first reason or a feature has a link. No model words it."""
    links = (each.link for each in (*plan.highlights[:1], *plan.features) if each.link)
    item = {"item": plan.kind or "this one", **agreeing(plan.kind)}
    return [
        _LINKS[link.kind + ", by title" * link.by_title].format(title=link.title, topic=link.topic, **item)
        for link in links
    ]


def feature_words(plan: Plan, style: int) -> list[str]:
    """The sentence that follows the statements. A feature with a link is told in that."""
    plain = [each for each in plan.features if not each.link]
    names, apart = ([each.statement for each in plain if each.apart == own] for own in (False, True))
    kind = "" if link_words(plan) else plan.kind
    return [sentence(praised_for(names, kind, also=True, style=style, apart=apart))] if names else []


def text_of(plan: Plan, style: int, slots: Mapping[str, str]) -> str:
    sentences = [_lead(plan, style, slots), *_further(plan.highlights, style)] if plan.highlights else []
    sentences += feature_words(plan, style)
    sentences += fact_words(plan.facts)
    sentences += [plan.fact_link.text] if plan.fact_link else []
    if plan.drawback and plan.drawback.foreign:
        sentences.append(plan.drawback.claim.text)
    elif plan.drawback:
        opening = "Since you have minded this before, note that" if plan.drawback.link else "However,"
        sentences.append(f"{opening} {complaint_words(plan.drawback, slots[COMPLAINTS], slots[REVIEWS])}")
    return " ".join(sentences)


def complaint_words(highlight: PlannedHighlight, complaints: str, reviews: str) -> str:
    if highlight.foreign:
        return highlight.claim.text
    if highlight.quoted:
        return f"one of several such complaints reads: {_quotation(highlight)}"
    return f"{complaints} of {reviews} reviewers say {highlight.statement}."


def speaker(points: Sequence[PlannedHighlight], previous: PlannedHighlight) -> str:
    """Who says the points that follow `previous`: the weakest of their speakers."""
    weakest = min(points, key=_voices)
    if _voices(weakest) > 1:
        return min(map(quantifier, points), key=QUANTIFIERS.index)
    if _voices(previous) > 1:
        return "one"
    same_review = previous.claim.evidence[0].id == weakest.claim.evidence[0].id
    same_author = weakest.author is not None and weakest.author == previous.author
    return "the same reviewer" if same_review or same_author else "another"


def _voices(highlight: PlannedHighlight) -> int:
    return 1 if highlight.quoted else highlight.reviewers


def _shorter(plan: Plan) -> Iterator[Plan]:
    """The plan, and then with less and less of it."""

    def with_only(**parts: object) -> Iterator[Plan]:
        for title in dict.fromkeys([plan.title, ""]):
            yield plan.model_copy(update={"title": title, **parts})

    if not plan.highlights:
        runs = [plan.facts[:count] for count in range(len(plan.facts), 1, -1)]
        for last, link in dict.fromkeys(product([plan.drawback, None], [plan.fact_link, None])):
            for facts in (*runs, *((fact,) for fact in plan.facts)):
                yield plan.model_copy(update={"facts": facts, "fact_link": link, "drawback": last})
        return
    lead, drawback = plan.highlights[0], plan.drawback
    plain_lead, plain_drawback = (
        highlight and highlight.model_copy(update={"link": None}) for highlight in (lead, drawback)
    )
    plain_features = tuple(each for each in plan.features if not each.link)
    linked, plain = (lead, plan.features, drawback), (plain_lead, plain_features, plain_drawback)
    for first, features, last in dict.fromkeys([linked, plain]):
        kind = plan.kind if (first, features) == linked[:2] else ""  # only the link cited it
        for count, named in _lengths(len(plan.highlights), features):
            for facts in dict.fromkeys([plan.facts[:1], ()]):
                told = first, *plan.highlights[1:count]
                yield from with_only(
                    highlights=told, features=features[:named], drawback=last, facts=facts, kind=kind
                )
    # Where there is no room for the drawback, it is still among the caveats.
    yield from with_only(highlights=(plain_lead,), features=(), drawback=None, facts=())


def _lengths(highlights: int, features: Sequence[PlannedHighlight]) -> Iterator[tuple[int, int]]:
    """How many statements and features to tell, the fullest first. A feature with a link is the first."""
    fewest = sum(bool(each.link) for each in features)
    for count in range(highlights, 0, -1):
        # A later statement gives way before the last two features do.
        least = fewest if count == 1 else min(len(features), KEPT_FEATURES)
        yield from ((count, named) for named in range(len(features), least - 1, -1))


def _labels(plan: Plan) -> Iterator[Wording]:
    for lead in plan.highlights[:1]:
        label = f"\u201c{lead.label}\u201d" if lead.quoted else lead.label
        counted = _opening(_OPENINGS[1], lead, how_many(lead), label)
        for text in (sentence(counted), sentence(label), lead.label):
            yield Wording(text, lead.label, [lead.claim])
    for fact in plan.facts:
        yield Wording(label_of(fact.claim.text), fact.label, [fact.claim])


def _claims(highlight: PlannedHighlight) -> list[PlannedClaim]:
    linking = [*highlight.link.claims, *filter(None, [highlight.topic_claim])] if highlight.link else []
    return [*linking, highlight.claim]


def _lead(plan: Plan, style: int, slots: Mapping[str, str]) -> str:
    lead = plan.highlights[0]
    if lead.quoted:
        opening = "One reviewer writes" if lead.reviewers == 1 else "A typical review says"
        return f"{opening}: {_quotation(lead)}"
    if lead.named:  # a link has already named it
        frame = (
            "{who} {say} so"
            if lead.link
            else "{who} praise" + "s" * (lead.reviewers == 1) + " the {statement}"
        )
        return sentence(_opening(frame, lead, slots[COUNT], lead.statement))
    named = f" of {plan.title}" if _names_the_title(plan) else ""
    frame = _OPENINGS[0 if named else style % len(_OPENINGS)]
    return sentence(_opening(frame, lead, slots[COUNT], lead.statement, named))


def _names_the_title(plan: Plan) -> bool:
    """That gives a first statement's "it" or "they" something to refer to."""
    has_pronoun = any(opening_pronoun(each.statement) and not each.quoted for each in plan.highlights[:1])
    return has_pronoun and bool(plan.title) and not opening_words(plan)


def _opening(frame: str, lead: PlannedHighlight, count: str, statement: str, named: str = "") -> str:
    who, say = ("one reviewer", "says") if lead.reviewers == 1 else (f"{count} reviewers".strip(), "say")
    return frame.format(who=who + named, say=say, statement=statement)


def _further(highlights: Sequence[PlannedHighlight], style: int) -> Iterator[str]:
    """One sentence for the statements after the lead, and one for each quote."""
    previous, *further = highlights
    if written := [each for each in further if not each.quoted]:
        verb = _VERBS[style % len(_VERBS)][min(map(_voices, written)) == 1]
        statements = " and that ".join(each.statement for each in written)
        yield sentence(f"{speaker(written, previous)} {verb} that {statements}")
        previous = written[-1]
    for each in further:
        if each.quoted:
            yield capitalised(f"{speaker([each], previous)} writes: {_quotation(each)}")
            previous = each


def _quotation(highlight: PlannedHighlight) -> str:
    quote = highlight.claim.text
    return f"\u201c{quote}{'.' if quote[-1].isalnum() else ''}\u201d"

"""From groups, their statements and who takes which side, to the highlights that may be shown."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.choice import Point, worth_showing
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.critic import Criticism
from rexha_backend.highlights.detail import EMPTY, detail
from rexha_backend.highlights.forecast import shipped_weights
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import (
    MAX_LABEL,
    WELL_REVIEWED,
    Highlight,
    Source,
    is_panned,
    label_of,
    names,
)
from rexha_backend.highlights.ids import name_points
from rexha_backend.highlights.matching import Candidate, Claim, Sides, Stance, sides
from rexha_backend.highlights.prospects import SLIP, Prospects, of_quote, of_statement
from rexha_backend.highlights.voices import Voice
from rexha_backend.highlights.work import Item, Work
from rexha_backend.highlights.workings import Statement

# Cosines to a quoted opinion, which the checker is not asked about.
ECHOES = 0.75  # from here, an opinion says the same
DISPUTES = 0.6  # from here, an opinion of the other polarity is on the same topic
QUOTE_WORDS = range(4, 25)
# The chance that a sentence must have of supporting a statement: to be cited or make it shared, and for a
# text's count.
LIKELY, SURE = 0.5, 0.85
HALF_SUPPORT = 0.8  # the share of those who make a part of a statement whom a reader would count
BROAD = 0.45  # the chance of being generic from which a highlight is broad
# On the scale of the authors' logarithm.
WORTH, DISTINCTION, COMMONNESS, FEW_COMPLAIN = 7.0, 1.0, 12.0, 1.0
MOST_COMMON = 0.1
RARE = 0.12  # the share of the reviews under which a complaint loses FEW_COMPLAIN

Matched = Mapping[str, tuple[Claim, list[Candidate]]]  # the statements that passed the gate, by their key


class _Form(NamedTuple):
    """One way to show a group: by its statement, or by a quote."""

    statement: Statement | None
    meaning: np.ndarray
    sides: Sides
    prospects: Prospects


def highlights_of(
    each: Work, matched: Matched, answers: Mapping[Question, float], common: Commonness
) -> list[Highlight]:
    points = []
    for (key, chosen), id_ in zip(each.groups.items(), name_points(each), strict=True):
        for form in _forms(each, key, matched, answers):
            if _is_empty(form) and not chosen.safety:
                continue
            highlight = _highlight(id_, chosen, form, common, each)
            if form.statement and highlight.owes_words(
                (v.source() for v in chosen.voices), highlight.sources
            ):
                highlight = highlight.model_copy(update={"borrows": True})
            if highlight.may_be_shown(len(each.item.reviews)):
                if _stands(highlight, form.sides) and not _may_be_sarcasm(highlight, form.sides, each.item):
                    points.append(Point(highlight, *form[1:]))
                break
    return worth_showing(points, len(each.item.reviews))


def _forms(each: Work, key: str, matched: Matched, answers: Mapping[Question, float]) -> Iterator[_Form]:
    chosen, written = each.groups[key], each.workings.statements.get(key)
    if written and written.is_declined and not chosen.safety:
        return
    if written and key in matched:
        claim, found = matched[key]
        taken = sides(found, answers, shipped_weights("stance"))
        if _is_misread(chosen, taken):
            return
        if any(map(_is_citable, taken.authors)):
            prospects = of_statement(written, each.criticisms.of_statement(written.text), claim, found, taken)
            has_slip = chosen.vocabulary.has_slip(written.text)
            yield _Form(written, claim.vector, taken, prospects.doubted(SLIP * has_slip))
    if not chosen.seed and (echoes := _echoed_quote(chosen)):
        meaning = echoes[0].vector
        against = (v for v in each.voices if v.opinion.polarity != chosen.polarity and not v.opinion.faint)
        stances = [Stance(voice, 1, 1, 0) for voice in echoes]
        stances += [Stance(voice, 0, 0, 1) for voice in against if voice.vector @ meaning >= DISPUTES]
        yield _Form(None, meaning, Sides(stances), of_quote(meaning))


def _is_citable(stance: Stance) -> bool:
    return stance.supports >= LIKELY and not stance.voice.opinion.faint


def _is_empty(form: _Form) -> bool:
    """By its level alone, "the burgers are delicious" would go with "the food is great"."""
    return detail(form.meaning) < EMPTY and form.prospects.generic > 0.6 * (1 - form.prospects.risk)


def _is_misread(chosen: Group, sides: Sides) -> bool:
    """Most who make its statement mean it the other way, so the group has the wrong polarity."""
    leaning = sum(each.voice.opinion.polarity for each in sides.stances if _is_citable(each))
    return leaning * chosen.polarity < 0 and not chosen.safety


def _stands(highlight: Highlight, sides: Sides) -> bool:
    """Praise must clearly outnumber those who dispute it. A complaint must at least match them."""
    most = 0.5 if highlight.polarity > 0 or highlight.reviewers == 1 else 1
    return highlight.safety or highlight.disputed_by <= most * round(sides.supporting)


def _may_be_sarcasm(highlight: Highlight, sides: Sides, item: Item) -> bool:
    """Praise that rests on one author, who rated the item far below its best."""
    is_lone_praise = highlight.polarity > 0 and sides.chance(1) < LIKELY
    return is_lone_praise and is_panned(highlight.sources[0].rating, [each.rating for each in item.reviews])


def _echoed_quote(chosen: Group) -> list[Voice]:
    """A quote that can stand alone, then the opinions that echo it."""
    if chosen.safety:
        return chosen.authors
    for lead in chosen.authors[:5]:
        opinion = lead.opinion
        plain = len(opinion.quote.split()) in QUOTE_WORDS and 2 * len(opinion.span) >= len(opinion.quote)
        if plain and opinion.strength >= 0.7 and not chosen.vocabulary.lone_words(opinion.quote):
            firm = (voice for voice in chosen.authors if not voice.opinion.faint)
            return [lead, *(voice for voice in firm if voice.vector @ lead.vector >= ECHOES)]
    return []


def _highlight(id_: str, chosen: Group, form: _Form, common: Commonness, work: Work) -> Highlight:
    item = work.item
    written, supporters = form.statement, _supporters(chosen, form, len(item.reviews))
    lead = supporters[0].voice.opinion
    statement = written.text if written else lead.span
    merit = WORTH * form.prospects.worth + DISTINCTION * chosen.vocabulary.distinction(statement, item.title)
    commonness = common.of(form.meaning)
    merit -= COMMONNESS * min(commonness, MOST_COMMON)
    if chosen.polarity < 0 and len(supporters) < max(3, RARE * len(item.reviews)) and not chosen.safety:
        merit -= FEW_COMPLAIN
    return Highlight(
        id=id_,
        label=_label(written, chosen.polarity, work) if written else label_of(lead.span),
        statement=statement,
        polarity=chosen.polarity,
        topic=written.topic if written else "",
        quoted=not written,
        safety=chosen.safety,
        health=lead.health or bool(written and written.health),
        commonness=commonness,
        merit=round(merit, 2),
        broad=form.prospects.generic >= BROAD and not chosen.safety,
        everyday=bool(written and chosen.vocabulary.is_everyday(written.topic)),
        odd_topic=bool(written and _is_odd_topic(written, work.criticisms.of_name(written.topic))),
        risk=round(form.prospects.risk, 2),
        disputed_by=sum(each.disputes >= LIKELY > each.supports for each in form.sides.authors),
        sources=tuple(_source(each, chosen) for each in supporters),
    )


def _label(written: Statement, polarity: int, work: Work) -> str:
    """A statement that is cut short can say something else, so its topic is better, if that reads well."""
    is_cut = len(written.text) > MAX_LABEL and written.label == label_of(written.text)
    if is_cut and written.topic and work.criticisms.of_name(written.topic).natural >= LIKELY:
        return label_of(f"{'praised' if polarity > 0 else 'criticised'} for its {written.topic}")
    return written.label


def _is_odd_topic(written: Statement, said: Criticism) -> bool:
    """Nothing is praised for its noise. "Flavor" says too little, unless it is the statement's own word."""
    return said.natural < LIKELY or (said.telling < LIKELY and not names(written.text, written.topic))


def _supporters(chosen: Group, form: _Form, reviews: int) -> list[Stance]:
    """As many authors as likely support it, the best to cite first."""
    taken = form.sides
    if not form.statement:
        return [each for each in taken.authors if each.supports]
    count = round(taken.supporting + HALF_SUPPORT * (taken.touching - taken.supporting))
    if taken.chance(1) >= LIKELY or chosen.safety:
        count = max(2, count)
    elif reviews >= WELL_REVIEWED or chosen.polarity < 0:
        count = 1  # those who half agree cannot meet a rule that asks for two
    return sorted(
        sorted(taken.authors, key=lambda each: -each.supports - each.touches)[: max(1, count)],
        key=lambda each: (not _is_citable(each), -chosen.typicality(each.voice) - each.supports),
    )


def _source(stance: Stance, chosen: Group) -> Source:
    typical = _is_citable(stance) and not chosen.vocabulary.lone_words(stance.voice.opinion.span)
    return stance.voice.source(typical, stance.supports >= SURE)

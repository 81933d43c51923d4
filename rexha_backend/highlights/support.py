"""From groups, their statements and who takes which side, to the highlights that may be shown."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.choice import ENOUGH_TO_AGREE, merit, telling_of, worth_showing
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import EMPTY, detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, Source, label_of
from rexha_backend.highlights.ids import members_of, name_groups
from rexha_backend.highlights.matching import Sides
from rexha_backend.highlights.voices import Voice, one_each
from rexha_backend.highlights.work import Item, Work
from rexha_backend.highlights.workings import Statement
from rexha_backend.words import stems

# Cosines to a quoted opinion, which the checker is not asked about.
ECHOES = 0.75  # from here, an opinion says the same
DISPUTES = 0.6  # from here, an opinion of the other polarity is on the same topic
QUOTE_CONFIDENCE = 0.25  # ranks a quote below any statement that passes
LONE_CONFIDENCE, LONE_TELLING = 0.65, 0.5  # that the gate must give to what only one author says
FEW_COMPLAIN, RARE = 1.0, 0.12  # the merit that a complaint loses if one or two make it, or under this share
MANY, LONE_WORD = 5, 1.5  # the merit that so many authors lose by a word that only one of them uses
GATE_SHARE = 0.6  # in how telling a statement is, beside its level of detail
TELLING, COMMON = 0.42, 1.5  # below the first, a highlight is broad; its commonness counts against it
# How plainly a sentence must support a statement: to be cited or make it shared, and for a text's count.
LIKELY, SURE = 1.3, 2.7
PLAUSIBLE = 0.3  # enough to make a statement shared, on an item with few reviews
NAMES_A_PART = 0.45  # how telling the gate finds plain praise of a dish
QUOTE_WORDS = range(4, 25)


class _Form(NamedTuple):
    """One way to show a group: by its statement, or by a quote."""

    statement: Statement | None
    meaning: np.ndarray
    sides: Sides


def highlights_of(
    each: Work, sides: Mapping[str, Sides], vectors: Mapping[str, np.ndarray], common: Commonness
) -> list[Highlight]:
    """`sides` and `vectors` are of the statements that passed the gate."""
    highlights, meanings, doubtful, reviews = [], [], set(), len(each.item.reviews)
    previous = each.item.workings.members or members_of(each.item.previous)
    each.workings.members = ids = name_groups(each.item.id, list(each.groups.values()), previous)
    for (key, chosen), id_ in zip(each.groups.items(), ids, strict=True):
        for form in _forms(each, key, sides, vectors):
            if _is_empty(form) and not chosen.safety:
                continue
            highlight = _highlight(id_, chosen, form, common, each.item)
            if not highlight.may_be_shown(reviews):
                continue
            if _stands(highlight, form.statement, reviews):
                highlights.append(highlight)
                meanings.append(form.meaning)
                if form.statement and form.statement.is_doubtful and not chosen.safety:
                    doubtful.add(id_)
            elif highlight.reviewers == 1 and reviews < ENOUGH_TO_AGREE:
                continue  # a small item has little else, so a quote may stand in
            break
    return worth_showing(highlights, np.array(meanings), reviews, doubtful)


def _forms(
    each: Work, key: str, sides: Mapping[str, Sides], vectors: Mapping[str, np.ndarray]
) -> Iterator[_Form]:
    chosen, statement = each.groups[key], each.workings.statements.get(key)
    if statement and statement.is_declined and not chosen.safety:
        return
    if key in sides and _is_misread(chosen, sides[key]):
        return
    if key in sides and any(not voice.opinion.faint for voice, _ in sides[key].supporters):
        yield _Form(statement, vectors[key], sides[key])
    if echoes := _echoed_quote(chosen):
        meaning = echoes[0].vector
        against = (v for v in each.voices if v.opinion.polarity != chosen.polarity and not v.opinion.faint)
        disputers = [voice for voice in against if voice.vector @ meaning >= DISPUTES]
        yield _Form(None, meaning, Sides([(voice, SURE) for voice in echoes], disputers))


def _is_empty(form: _Form) -> bool:
    """By its level alone, "the burgers are delicious" would go with "the food is great"."""
    return detail(form.meaning) < EMPTY and not (form.statement and form.statement.telling >= NAMES_A_PART)


def _is_misread(chosen: Group, sides: Sides) -> bool:
    """Most who make its statement mean it the other way, so the group has the wrong polarity."""
    leaning = sum(voice.opinion.polarity for voice, _ in sides.supporters if not voice.opinion.faint)
    return leaning * chosen.polarity < 0 and not chosen.safety


def _stands(highlight: Highlight, written: Statement | None, reviews: int) -> bool:
    """Praise must clearly outnumber those who dispute it. A complaint must at least match them."""
    if highlight.safety:
        return True
    if highlight.reviewers == 1:
        least_telling = LONE_TELLING if reviews >= ENOUGH_TO_AGREE else 0
        is_clear = not written or (written.confidence >= LONE_CONFIDENCE and written.telling >= least_telling)
        return is_clear and not highlight.disputed_by
    return highlight.disputed_by <= (0.4 if highlight.polarity > 0 else 1) * highlight.reviewers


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


def _highlight(id_: str, chosen: Group, form: _Form, common: Commonness, item: Item) -> Highlight:
    written, sources = form.statement, _sources(chosen, form, len(item.reviews))
    lead = sources[0][0].opinion
    commonness = common.of(form.meaning)
    telling = telling_of(detail(form.meaning))
    if written:
        telling = GATE_SHARE * written.telling + (1 - GATE_SHARE) * telling
    if written and _only_names_the_item(written.text, item.title):
        telling = 0
    worth = merit(telling, written.confidence if written else QUOTE_CONFIDENCE)
    if written and len(sources) >= MANY and chosen.vocabulary.lone_words(written.text):
        worth -= LONE_WORD
    if chosen.polarity < 0 and len(sources) < max(3, RARE * len(item.reviews)) and not chosen.safety:
        worth -= FEW_COMPLAIN
    return Highlight(
        id=id_,
        label=written.label if written else label_of(lead.span),
        statement=written.text if written else lead.span,
        polarity=chosen.polarity,
        topic=written.topic if written else "",
        quoted=not written,
        safety=chosen.safety,
        health=lead.health or bool(written and written.health),
        commonness=commonness,
        merit=worth,
        broad=telling - COMMON * commonness < TELLING and not chosen.safety,
        disputed_by=len({voice.author for voice in form.sides.disputers} - {v.author for v, _ in sources}),
        sources=tuple(source for _, source in sources),
    )


def _only_names_the_item(statement: str, title: str) -> bool:
    """The gate, which has no title, takes "the rocky road is a favorite" for praise of a part."""
    said, named = stems(statement), stems(title)
    return len(said & named) >= max(2, len(named) / 2) and len(said - named) <= 1


def _sources(chosen: Group, form: _Form, reviews: int) -> list[tuple[Voice, Source]]:
    """One for each author, the best to cite first. Doubtful ones cannot make a lone point shared."""
    ranked = form.sides.supporters
    if form.statement:
        ranked = sorted(
            ranked,
            key=lambda each: (
                each[0].opinion.faint,
                each[1] < LIKELY,
                -chosen.typicality(each[0]) - each[1] / 10,
            ),
        )
    sharing = LIKELY if reviews >= WELL_REVIEWED else PLAUSIBLE
    likely, sure = ({voice.author for voice, odds in ranked if odds >= least} for least in (sharing, SURE))
    citable = {id(voice) for voice, odds in ranked if odds >= LIKELY and not voice.opinion.faint}
    authors = one_each(voice for voice, _ in ranked)
    sources = []
    for voice in authors if len(likely) > 1 or chosen.safety else authors[:1]:
        typical = id(voice) in citable and not chosen.vocabulary.lone_words(voice.opinion.span)
        sources.append((voice, voice.source(typical, voice.author in sure)))
    return sources

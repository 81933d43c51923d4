"""From groups and their statements to highlights: who supports each, and which may be shown."""

from itertools import compress

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.choice import merit, worth_showing
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import EMPTY, detail, topics
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight, label_of
from rexha_backend.highlights.ids import members_of, name_groups
from rexha_backend.highlights.voices import Voice, one_each
from rexha_backend.highlights.work import Work
from rexha_backend.highlights.workings import Statement
from rexha_backend.words import stems

# Cosines between spans and statements.
MAY_SUPPORT = 0.38  # from here, the checker is asked
SHARED_WORDS = 0.3  # added for a sentence that has all of the statement's words, since a span may miss them
ECHOES = 0.75  # from here, an opinion says what a quoted one says
DISPUTES = 0.5  # from here, an opinion of the other polarity is on the same topic
NEAREST_STATEMENTS = 2  # that an opinion is checked against
QUOTE_CONFIDENCE = 0.45  # ranks a quote below any statement that passes
LONE_CONFIDENCE = 0.8  # that the gate needs in what only one author says
FEW_COMPLAIN = 1.0  # taken from the merit of a complaint that one or two make
QUOTE_WORDS = range(4, 25)


def candidates(each: Work, vectors: dict[str, np.ndarray]) -> dict[str, list[tuple[Question, Voice]]]:
    """For each statement, the opinions that may support it, from whichever group."""
    found: dict[str, list[tuple[Question, Voice]]] = {key: [] for key in vectors}
    for polarity in (1, -1):
        keys = [key for key in vectors if each.groups[key].polarity == polarity]
        if not keys:
            continue
        statements = np.stack([vectors[key] for key in keys])
        words = [stems(each.workings.statements[key].text) for key in keys]
        centres = np.stack([each.groups[key].centre for key in keys])
        for voice in (voice for voice in each.voices if voice.opinion.polarity == polarity):
            likeness = np.maximum(statements @ voice.vector, centres @ voice.vector)
            used = stems(voice.opinion.quote)
            likeness += [SHARED_WORDS * len(own & used) / max(len(own), 2) for own in words]
            for at in np.argsort(-likeness, kind="stable")[:NEAREST_STATEMENTS]:
                if likeness[at] >= MAY_SUPPORT:
                    text = each.workings.statements[keys[at]].text
                    found[keys[at]].append((Question.supports(voice.opinion.quote, text), voice))
    return found


def highlights_of(
    each: Work,
    supporters: dict[str, list[Voice]],
    vectors: dict[str, np.ndarray],
    common: Commonness,
) -> list[Highlight]:
    highlights, meanings = [], []
    previous = each.item.workings.members or members_of(each.item.previous)
    each.workings.members = ids = name_groups(each.item.id, list(each.groups.values()), previous)
    subjects = topics(np.array([voice.vector for voice in each.voices])) if each.groups else np.empty(0)
    for (key, chosen), id_ in zip(each.groups.items(), ids, strict=True):
        statement = each.workings.statements.get(key)
        if statement and statement.passed and not statement.text and not chosen.safety:
            continue  # the writer found nothing in it
        for voices, written in ((supporters.get(key, []), statement), (_echoed_quote(chosen), None)):
            if not voices:
                continue
            meaning = vectors[key] if written else voices[0].vector
            if detail(meaning) < EMPTY and not chosen.safety:
                continue
            on_topic = list(compress(each.voices, subjects @ topics(meaning) >= DISPUTES))
            allies = {v.author for v in (*on_topic, *voices) if v.opinion.polarity == chosen.polarity}
            disputing = {voice.author for voice in on_topic if voice.opinion.polarity != chosen.polarity}
            highlight = _highlight(id_, chosen, voices, written, meaning, len(disputing), common)
            if highlight.may_be_shown(len(each.item.reviews)):
                if _stands(highlight, written, len(allies)):
                    highlights.append(highlight)
                    meanings.append(meaning)
                break
    return worth_showing(highlights, np.array(meanings), len(each.item.reviews))


def _stands(highlight: Highlight, written: Statement | None, allies: int) -> bool:
    """Praise must outnumber those who dispute it. A complaint may be a minority's, but not a sliver's.

    Disputes are found by topic alone, so `allies`, who are found in the same way, count for something.
    """
    if highlight.safety:
        return True
    if highlight.reviewers == 1:
        return not highlight.disputed_by and (not written or written.confidence >= LONE_CONFIDENCE)
    weight = max(highlight.reviewers, allies / 2)
    return highlight.disputed_by < (weight if highlight.polarity > 0 else 2.5 * weight)


def _echoed_quote(chosen: Group) -> list[Voice]:
    """A quote that can stand alone, then the opinions that echo it."""
    if chosen.safety:
        return chosen.authors
    for lead in chosen.authors[:5]:
        opinion = lead.opinion
        plain = len(opinion.quote.split()) in QUOTE_WORDS and 2 * len(opinion.span) >= len(opinion.quote)
        if plain and opinion.strength >= 0.7 and not chosen.vocabulary.lone_words(opinion.quote):
            return [lead, *(voice for voice in chosen.authors if voice.vector @ lead.vector >= ECHOES)]
    return []


def _highlight(
    id_: str,
    chosen: Group,
    voices: list[Voice],
    written: Statement | None,
    meaning: np.ndarray,
    disputed_by: int,
    common: Commonness,
) -> Highlight:
    if written:
        voices = sorted(voices, key=lambda voice: -chosen.typicality(voice) - float(voice.vector @ meaning))
    authors, span = one_each(voices), voices[0].opinion.span
    worth = merit(detail(meaning), written.confidence if written else QUOTE_CONFIDENCE)
    return Highlight(
        id=id_,
        label=written.label if written else label_of(span),
        statement=written.text if written else span,
        polarity=chosen.polarity,
        quoted=not written,
        safety=chosen.safety,
        health=voices[0].opinion.health or bool(written and written.health),
        commonness=common.of(chosen.centre),
        merit=worth - FEW_COMPLAIN
        if chosen.polarity < 0 and len(authors) < 3 and not chosen.safety
        else worth,
        disputed_by=disputed_by,
        sources=tuple(
            voice.source(not chosen.vocabulary.lone_words(voice.opinion.span)) for voice in authors
        ),
    )

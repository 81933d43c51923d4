"""Decides whether a writer's statement may be shown. Every writer passes through it."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from scipy.special import expit, logit

from rexha_backend.highlights.checker import THRESHOLDS, Checker, Question
from rexha_backend.highlights.highlight import MAX_LABEL, label_of
from rexha_backend.highlights.workings import Statement
from rexha_backend.highlights.writer import Worded
from rexha_backend.reading.reader import Reader, Sentence
from rexha_backend.reading.sentences import has_address_or_code
from rexha_backend.words import SHORTEST_STEMMED, capitalised, numbers, sentence, stem, stems, words

MAX_STATEMENT = 120  # characters
TOPIC = re.compile(r"[a-z]{2,15}(?:[ -][a-z]{1,15}){0,2}")
# The checker learnt from the default writer, whose rich wordings are mostly faults. A large model's are not.
STRONG_WRITER_ODDS = 1.5


class Submission(NamedTuple):
    worded: Worded | None  # None: the writer's reply was unusable
    polarity: int
    quotes: list[str]
    sources: tuple[int, ...]
    title: str = ""  # the item's


def judge(
    submissions: Sequence[Submission], reader: Reader, checker: Checker, is_strong: bool
) -> list[Statement]:
    formed = {at: each.worded for at, each in enumerate(submissions) if each.worded and _is_formed(each)}
    asked = {
        at: Question.gate(submissions[at].title, submissions[at].quotes, each.statement)
        for at, each in formed.items()
    }
    answers = checker.probabilities(chain(*asked.values()))
    # What the writer says is screened as a review is.
    labels = reader.judge([[worded.label] for worded in formed.values()])
    bodies = reader.judge([[sentence(worded.statement)] for worded in formed.values()])
    screened = {at: [*label, *body] for at, label, body in zip(formed, labels, bodies, strict=True)}
    topics = _topics(formed, reader)
    statements = []
    for at, (worded, polarity, quotes, sources, _) in enumerate(submissions):
        if worded is None or at not in formed:
            declined = worded is not None and not worded.statement
            statements.append(Statement(text="", label="", passed=declined, health=False, sources=sources))
            continue
        *heading, body = screened[at]
        refused = body.is_harmful or _is_reversed(body, polarity, len(quotes))
        sound, natural, telling = (answers[question] for question in asked[at])
        sound, natural = (
            float(expit(logit(each) + STRONG_WRITER_ODDS * is_strong)) for each in (sound, natural)
        )
        statements.append(
            Statement(
                text=worded.statement,
                label=_label(worded, quotes, any(_misleads(each, worded, polarity) for each in heading)),
                topic=topics.get(at, ""),
                worth=worded.worth,
                passed=sound * natural >= THRESHOLDS["sound"] and not refused,
                sound=round(sound, 3),
                natural=round(natural, 3),
                telling=round(telling, 3),
                health=any(each.has("health") for each in screened[at]),
                sources=sources,
            )
        )
    return statements


def _is_reversed(statement: Sentence, polarity: int, num_quotes: int) -> bool:
    """A quote may owe its polarity to a heading, a "not" or sarcasm, which the statement then loses."""
    own, opposite = ("praise", "complaint")[::polarity]
    return statement.has(opposite) and statement.scores[own] < (0.5 if num_quotes == 1 else 0.1)


def _misleads(label: Sentence, worded: Worded, polarity: int) -> bool:
    """A chip that is no complaint by itself is taken for praise. The statement's words are screened there."""
    is_harmful = label.is_harmful and not stems(label.text, 1) <= stems(worded.statement, 1)
    return is_harmful or (polarity < 0 and label.scores["complaint"] < 0.4)


def _is_formed(submission: Submission) -> bool:
    text = submission.worded.statement if submission.worded else ""
    if not (0 < len(text) <= MAX_STATEMENT and text.isprintable()) or has_address_or_code(text):
        return False
    return (
        any(map(str.isalpha, text))
        and not _stutters(text)
        and numbers(text) <= numbers(" ".join(submission.quotes))
    )


def _stutters(text: str) -> bool:
    long = [word for word in words(text) if len(word) >= SHORTEST_STEMMED]
    return any(stem(first) == stem(second) for first, second in pairwise(long))


def _topics(formed: Mapping[int, Worded], reader: Reader) -> dict[int, str]:
    """Those that a link may name. A topic need not be among its statement's words, so it is screened too."""
    topics = {at: topic for at, each in formed.items() if TOPIC.fullmatch(topic := each.topic.lower())}
    distinct = sorted(set(topics.values()))
    judged = reader.judge([[f"It is praised for its {topic}."] for topic in distinct])
    refused = {
        topic for topic, [said] in zip(distinct, judged, strict=True) if said.is_harmful or said.has("health")
    }
    return {at: topic for at, topic in topics.items() if topic not in refused}


def _label(worded: Worded, quotes: Sequence[str], refused: bool) -> str:
    """The writer's, if it is made of words that have been checked."""
    label, known = worded.label, " ".join([worded.statement, *quotes])
    refused = refused or has_address_or_code(label)
    spare = len(worded.statement) > MAX_LABEL  # one new word is better than a statement cut short
    grounded = len(stems(label) - stems(known)) <= spare and numbers(label) <= numbers(known)
    grounded = grounded and not stems(label, 3).isdisjoint(stems(worded.statement, 3))
    usable = (
        grounded and len(label) <= MAX_LABEL and label.isprintable() and not (refused or _stutters(label))
    )
    return capitalised(label) if usable else label_of(worded.statement)

"""Reads a review into opinions: short statements, each with the verbatim words that assert it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rexha_backend.profiles import screening
from rexha_backend.profiles.clauses import assertions
from rexha_backend.profiles.tagging import Tagged, is_english, tag
from rexha_backend.profiles.words import ATTRIBUTES, QUALITIES, USES, words

RECIPE = "patterns-12"
MAX_REVIEW = 20_000  # characters read of one review
MAX_QUOTE = 160
MAX_SUMMARY = 220

_GRAMMAR = "itdabshonRTpfuck,."
_HARMLESS = QUALITIES | ATTRIBUTES | USES
_MENTION = re.compile(r"t([NZv]{1,2}?)(?=$|[.,ckbsphoI])")
# From one of these on, a sentence may describe a wish, a condition, the past or another product.
_UNASSERTED = re.compile(
    r"\b(?:if|unless|wish\w*|hop(?:e|ed|ing)|would\w*|could\w*|should\w*|might|maybe|thought|expect(?:ed|ing)"
    r"|supposed|used to|claims?|said|says?|told|heard|whether|at first|unlike|compared?|versus|vs|doubt"
    r"|others?|previous|old|original\w*|instead|whereas|usually|normally|another|reviews?|reviewers?"
    r"|worr\w+|afraid|prefer\w*|'d)\b"
)
# These take back what came before them, too.
_WITHDRAWN = re.compile(
    r"\b(?:said|kidding|photos?|pictures?|pics|in theory|on paper|as an? (?:rock|brick|board|stone))\b"
    r"|(?<!lasts )\bfor (?:\w+ ){0,3}(?:seconds?|minutes?|hours?|days?|weeks?|months?|while)\b"
    r"|\?|\b(?:until|at first|yeah,? right|not really\W*$|not\W*$|my (?:old|other|previous))"
)
# After one of these, "it" is another product until the review says "this" again.
_DIVERTED = re.compile(
    r"\b(?:(?<!than )(?:my|our) (?:old|previous|other|last)|the (?:old|previous|other) ones?"
    r"|instead(?! of)|switched to|replaced (?:it|them) with)\b"
)
_RIVAL = re.compile(r"[^it]*[am]J?P[^it]*")  # "I had a Breville", but not "I use it on my Strat"


class Opinion(NamedTuple):
    """An `Assertion` and its quote. With no `verb`, the review only calls the item by the noun in `part`."""

    quote: str
    part: str
    verb: str
    predicate: str
    polarity: int


class Reading(NamedTuple):
    summary: str
    opinions: tuple[Opinion, ...]


def read_review(title: str, text: str) -> Reading:
    text = text[:MAX_REVIEW]
    opening = words(f"{title} {text[:400]}")
    english = sum(map(is_english, opening)) >= 0.6 * len(opening)
    opinions: dict[tuple[str, str, str], Opinion] = {}
    scored: list[tuple[int, int, str]] = []
    for sentence, tagged, on_topic in (*_follow(text), *_follow(title[:MAX_REVIEW])):
        found = list(_read_sentence(sentence, tagged)) if english and on_topic else []
        for opinion in found:
            opinions.setdefault(opinion[1:4], opinion)
        if "P" not in tagged.tags or not english:
            scored.append((-sum(bool(opinion.verb) for opinion in found), len(scored), sentence))
        elif quotes := [opinion.quote for opinion in found if opinion.verb]:
            scored.append((-1, len(scored), f"{quotes[0]}."))
    return Reading(_summary(scored), tuple(opinions.values()))


def _follow(text: str) -> Iterator[tuple[str, Tagged, bool]]:
    """Each sentence, and False if it goes on about another product."""
    diverted = named = False
    for sentence in screening.sentences(text):
        tagged = tag(sentence)
        tags = tagged.tags
        refers_back = "i" in tags.partition("t")[0]
        strays = (diverted and "t" not in tags) or ((diverted or named) and refers_back)
        yield sentence, tagged, not strays
        goes_on = strays and refers_back and "t" not in tags
        latest = " ".join(tagged.words[tags.rfind("t") + 1 :])
        diverted = (diverted and goes_on) or bool(_DIVERTED.search(latest))
        named = (named and goes_on) or bool(_RIVAL.fullmatch(tags))


def _summary(scored: list[tuple[int, int, str]]) -> str:
    """The sentences with the most opinions that fit, in their own order."""
    kept, room = [], MAX_SUMMARY
    for _, place, sentence in sorted(scored):
        if len(sentence) <= room:
            kept.append((place, sentence))
            room -= len(sentence) + 1
    if scored and not kept:
        return min(scored)[2][:MAX_SUMMARY].rpartition(" ")[0]
    return " ".join(sentence for _, sentence in sorted(kept))


def _read_sentence(sentence: str, tagged: Tagged) -> Iterator[Opinion]:
    for match in _MENTION.finditer(tagged.tags):
        yield Opinion("", " ".join(tagged.words[slice(*match.span(1))]), "", "", 0)
    if _WITHDRAWN.search(sentence.lower()):
        return
    for assertion, start, end in assertions(tagged):
        # After a name, "it" may be that other product.
        if "P" in tagged.tags[start if tagged.tags[start] == "t" else 0 : end]:
            continue
        if _UNASSERTED.search(" ".join(tagged.words[:end])):
            return
        # The whole sentence is the fairer quote, but words that were not understood could be private.
        around = [*range(start), *range(end, len(tagged.tags))]
        plain = all(tagged.tags[at] in _GRAMMAR or tagged.words[at] in _HARMLESS for at in around)
        whole = plain and len(sentence) <= MAX_QUOTE
        quote = sentence if whole else sentence[tagged.spans[start][0] : tagged.spans[end - 1][1]]
        yield Opinion(quote, *assertion)

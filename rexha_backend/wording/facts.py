"""A plan's facts as sentences."""

from collections.abc import Sequence

from rexha_backend.planning.plan import PlannedFact
from rexha_backend.words import sentence


def fact_words(facts: Sequence[PlannedFact]) -> list[str]:
    """Two clauses about "it" share a sentence, unless the first has an "and" of its own."""
    sentences: list[str] = []
    waiting = ""
    for fact in sorted(facts, key=lambda fact: not (fact.quoted or fact.clause)):  # labels last
        is_of_it = fact.clause.startswith("it ")
        if waiting and is_of_it:
            sentences[-1], waiting = sentence(f"{waiting} and{fact.clause.removeprefix('it')}"), ""
        else:
            sentences.append(sentence(fact.clause) if fact.clause else fact.claim.text)
            waiting = fact.clause if is_of_it and " and " not in fact.clause else ""
    return sentences

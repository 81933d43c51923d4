"""A fact that says in a line what the item is, as a subtitle does.

A description's sentence is often a slogan, or leans on the one before it. Such a line stands alone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from rexha_backend.lookup.facts import Fact
from rexha_backend.methods.knowrec.entries import MAX_WORDS
from rexha_backend.methods.knowrec.lexicon import MIN_COUNT, Described
from rexha_backend.planning.fact_links import NO_NOUN
from rexha_backend.planning.fact_values import sentences_of
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact
from rexha_backend.words import sentence, stems

RESTATED = 1 / 3  # a share of words


def learn_summaries(catalogue: Iterable[Described]) -> frozenset[str]:
    """The relations whose prose restates the title, in words that the title and the description have.

    Only these can do without their heading. A warning or a list of parts does one or the other at most.
    """
    shares = defaultdict(list)
    for description, title, facts in catalogue:
        named, told = stems(title), stems(f"{title} {description}")
        for relation, value in facts:
            if named and _is_prose(value) and (own := stems(value)) and not NO_NOUN.search(relation):
                shares[relation].append((len(own & named) / len(named), len(own & told) / len(own)))
    return frozenset(
        relation
        for relation, pairs in shares.items()
        if len(pairs) >= MIN_COUNT and min(map(fmean, zip(*pairs, strict=True))) >= RESTATED
    )


def with_summary(plan: Plan, facts: Sequence[Fact], summaries: Collection[str]) -> Plan:
    """The item's summary takes the place of the quoted sentence, unless that meets an interest."""
    query = plan.query
    lines = (
        fact._replace(value=line)
        for fact in facts
        if fact.relation in summaries
        for line in sentences_of(fact.value, plan.language, query.max_length)
        if _is_prose(line) and len(line) < query.max_length
    )
    interests = stems(" ".join(query.interests if query.personalise else ()), 3)
    is_wanted = any(each.quoted and interests & stems(each.value, 3) for each in plan.facts)
    if is_wanted or not (line := next(lines, None)):
        return plan
    text = sentence(line.value) if line.value[-1].isalnum() else line.value
    claim = PlannedClaim(about="item", text=text, evidence=(line.evidence(query.item_id),))
    summary = PlannedFact(relation=line.relation_words, value=line.value, quoted=True, claim=claim)
    others = (each for each in plan.facts if not each.quoted and each.relation != summary.relation)
    return plan.model_copy(update={"facts": (summary, *others)})


def _is_prose(value: str) -> bool:
    return len(value.split()) > MAX_WORDS

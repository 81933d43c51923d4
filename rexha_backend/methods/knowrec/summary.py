"""A fact that says in a line what the item is, as a subtitle does.

A description's sentence is often a slogan, or leans on the one before it. Such a line stands alone.
"""

from collections.abc import Collection, Sequence

from rexha_backend.lookup.facts import Fact
from rexha_backend.planning.fact_values import sentences_of
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact
from rexha_backend.store.relations import is_prose
from rexha_backend.words import sentence, stems


def with_summary(plan: Plan, facts: Sequence[Fact], summaries: Collection[str]) -> Plan:
    """The item's summary takes the place of the quoted sentence, unless that meets an interest."""
    query = plan.query
    lines = (
        fact._replace(value=line)
        for fact in facts
        if fact.relation in summaries
        for line in sentences_of(fact.value, plan.language, query.max_length)
        if is_prose(line) and len(line) < query.max_length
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

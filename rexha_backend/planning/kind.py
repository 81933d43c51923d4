"""Calls an item by its kind, as in "this capo", where that reads better than "it"."""

from rexha_backend.highlights.feature_words import is_plural
from rexha_backend.highlights.vocabulary import SHORTEST
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.planning.plural import in_plural
from rexha_backend.plugins import Policy
from rexha_backend.types import Evidence
from rexha_backend.words import opening_pronoun, stems, words

# With one of these, as in "it is easy to get a table", a later clause may be the real subject.
CLAUSE_OPENERS = frozenset({"to", "that", "when", "if"})


def usable_kind(pair: Pair, policy: Policy) -> str:
    """Empty if a text may not use it. No editor sees it, so nobody could have approved it."""
    kind = pair.item.tally.kind
    said = Evidence(kind="fact", id="kind", item_id=pair.item.id, quote=kind)
    return kind if kind and not pair.item.overlay.approved_only and policy.admits(said) else ""


def with_kind(plan: Plan, kind: str) -> Plan:
    """It is used once: in the link, else for a statement's pronoun, else before the features."""
    if not kind:
        return plan
    pronoun = "they" if is_plural(kind) else "it"
    if is_plural(kind):
        plan = _in_plural(plan)
    told = [each.statement for each in (*plan.highlights, *filter(None, [plan.drawback]))]
    if any(opening_pronoun(each) not in ("", pronoun) for each in told):
        return plan
    if any(each.link for each in (plan.highlights[0], *plan.features)):
        return plan.model_copy(update={"kind": kind})
    noun = stems(kind.partition(" ")[2], SHORTEST)
    having_noun = [at for at, each in enumerate(told) if noun & stems(each, SHORTEST)]
    for at, each in enumerate(plan.highlights):
        first, _, rest = each.statement.partition(" ")
        if first != pronoun or each.quoted:
            continue
        if pronoun == "they":  # it could mean the reviewers, unless the noun has come before
            may_name = all(other > at for other in having_noun)
        else:
            may_name = not having_noun and CLAUSE_OPENERS.isdisjoint(words(rest))
        if may_name:
            named = each.model_copy(update={"statement": f"{kind} {rest}"})
            highlights = (*plan.highlights[:at], named, *plan.highlights[at + 1 :])
            return plan.model_copy(update={"highlights": highlights})
    return plan if having_noun else plan.model_copy(update={"kind": kind})


def _in_plural(plan: Plan) -> Plan:
    """Unchanged if an "it" would be left beside a "they"."""

    def agreed(each: PlannedHighlight) -> PlannedHighlight:
        return each if each.quoted else each.model_copy(update={"statement": in_plural(each.statement)})

    highlights, drawback = tuple(map(agreed, plan.highlights)), plan.drawback and agreed(plan.drawback)
    if any(opening_pronoun(each.statement) == "it" for each in filter(None, [*highlights, drawback])):
        return plan
    return plan.model_copy(update={"highlights": highlights, "drawback": drawback})

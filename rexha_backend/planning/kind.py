"""Calls an item by its kind, as in "this capo", where that reads better than "it"."""

from rexha_backend.highlights.feature_words import is_plural
from rexha_backend.highlights.vocabulary import SHORTEST
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.plan import Plan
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
    """It is used once: in the link, else for the first statement's pronoun, else before the features."""
    if not kind:
        return plan
    lead, *further = plan.highlights
    told = [each.statement for each in (*plan.highlights, *filter(None, [plan.drawback]))]
    pronoun = "they" if is_plural(kind) else "it"
    if any(opening_pronoun(each) not in ("", pronoun) for each in told):
        return plan
    if any(each.link for each in (lead, *plan.features)):
        return plan.model_copy(update={"kind": kind})
    if not stems(" ".join(told), SHORTEST).isdisjoint(stems(kind.partition(" ")[2], SHORTEST)):
        return plan
    first, _, rest = lead.statement.partition(" ")
    if first == pronoun and not lead.quoted and CLAUSE_OPENERS.isdisjoint(words(rest)):
        named = lead.model_copy(update={"statement": f"{kind} {rest}"})
        return plan.model_copy(update={"highlights": (named, *further)})
    return plan.model_copy(update={"kind": kind})

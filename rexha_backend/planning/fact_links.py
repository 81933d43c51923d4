"""Finds a fact that ties the item to one that the shopper liked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.fact_clauses import shipped_clauses
from rexha_backend.planning.links import MAX_TITLE
from rexha_backend.planning.plan import FactLink, PlannedClaim
from rexha_backend.plugins import Policy
from rexha_backend.ratings import GOOD, position
from rexha_backend.store.database import Store
from rexha_backend.store.histories import Purchase
from rexha_backend.store.item_facts import facts_of
from rexha_backend.store.relations import Relation
from rexha_backend.types import Evidence
from rexha_backend.words import NO_NOUN

WORTH_TELLING = 0.25  # a relation's prominence, as a share of the greatest among the item's


def find_fact_link(
    pair: Pair, known: Sequence[Fact], relations: Mapping[str, Relation], policy: Policy, store: Store
) -> FactLink | None:
    """Through the most telling of the `known` facts."""
    sharing = _sharing(pair, _reasons(known, relations), store)

    def liking(purchase: Purchase) -> float:
        """A purchase counts as just liked. A review without a rating could say anything."""
        if purchase.rating is None:
            return GOOD if purchase.wordless else 0.0
        return position(purchase.rating, pair.rating_scale)

    def worth(fact: Fact) -> float:
        relation = relations[fact.relation]
        return relation.variety * relation.prominence * len(sharing[fact]) ** 0.5

    for fact in sorted(sharing, key=worth, reverse=True):
        # One good film does not make a fan of someone whose other films they disliked.
        if fmean(liking(purchase) for purchase, _ in sharing[fact]) < GOOD - 1e-9:
            continue
        for purchase, its_fact in sorted(sharing[fact], key=lambda entry: -liking(entry[0])):
            is_apt = 0 < len(purchase.title) <= MAX_TITLE and liking(purchase) >= GOOD
            if is_apt and (link := _link(pair, fact, purchase, its_fact)):
                cited = (evidence for claim in link.claims for evidence in claim.evidence)
                if all(map(policy.admits, cited)) and policy.allows(purchase.item_id):
                    return link
    return None


def _reasons(known: Sequence[Fact], relations: Mapping[str, Relation]) -> list[Fact]:
    """Not a value that much of the catalogue has, nor one of a kind that descriptions seldom mention."""
    named = [(fact, relations[fact.relation]) for fact in known if fact.is_worded and fact.is_short]
    least = WORTH_TELLING * max((relation.prominence for _, relation in named), default=0)
    return [fact for fact, its in named if its.prominence >= least and fact.value not in its.usual]


def _sharing(pair: Pair, known: Sequence[Fact], store: Store) -> dict[Fact, list[tuple[Purchase, Evidence]]]:
    """For each fact, the shopper's other purchases that have it too, with the evidence that they do."""
    history = [purchase for purchase in pair.history if purchase.family != pair.item.family]
    telling = {fact.triple: fact for fact in known}
    if not history or not telling:
        return {}
    families = {purchase.item_key: purchase.family for purchase in history}
    with store.read() as conn:
        held = facts_of(conn, families, values={value for _, value in telling})
    alike = [(row, purchase) for purchase in history for row in held[purchase.item_key]]
    sharing = defaultdict(list)
    for row, purchase in sorted(alike, key=lambda entry: entry[0].key):
        if fact := telling.get((row.relation, row.value)):
            sharing[fact].append((purchase, Fact.of_row(row).evidence(row.item_id)))
    return sharing


def _link(pair: Pair, fact: Fact, earlier: Purchase, its_fact: Evidence) -> FactLink | None:
    """None if English has no sure words for it."""
    if earlier.rating is None:
        did, which = f"bought {earlier.title}", "bought"
    else:
        did, which = f"rated {earlier.title} highly", "rated highly"
    quote = earlier.as_quote(pair.rating_scale)
    history = Evidence(kind="history", id=earlier.review_id, item_id=earlier.item_id, quote=quote)
    title = Fact.of_title(earlier.title).evidence(earlier.item_id)
    relation, value = fact.relation_words, fact.value.rstrip(".")
    clause = shipped_clauses().of(relation, value)
    if not NO_NOUN.search(relation) or (f" {relation} " in clause and clause.startswith(("its ", "it has "))):
        before, after = f"It has the same {relation} as ", f": {value}."
    elif clause.startswith("it "):  # nothing "has the same starring"
        before, after = "Like ", f", {clause}."
    else:
        return None
    return FactLink(
        relation=fact.relation,
        value=fact.value,
        title=earlier.title,
        deed=which,
        text=f"{before}{earlier.title}, which you {which}{after}",
        claims=(
            PlannedClaim(about="user", text=f"You {did}.", evidence=(history, title)),
            PlannedClaim(
                about="item",
                text=f"{before}{earlier.title}{after}",
                evidence=(fact.evidence(pair.query.item_id), its_fact, title),
            ),
        ),
    )

"""Finds a fact that ties the item to one that the shopper liked."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.links import MAX_TITLE
from rexha_backend.planning.plan import FactLink, PlannedClaim
from rexha_backend.plugins import Policy
from rexha_backend.ratings import GOOD, position
from rexha_backend.store.database import Store
from rexha_backend.store.histories import Purchase
from rexha_backend.store.item_facts import facts_of
from rexha_backend.store.relations import Relation
from rexha_backend.types import Evidence

NO_NOUN = re.compile(r"^(?:is|has|can|\w+ed|\w+ing$)\b|\b(?:by|in|of|for|from|with|to|on|at|as)\b")


def find_fact_link(
    pair: Pair, known: Sequence[Fact], relations: Mapping[str, Relation], policy: Policy, store: Store
) -> FactLink | None:
    """Through the most telling of the `known` facts."""
    sharing = _sharing(pair, known, store)

    def liking(purchase: Purchase) -> float:
        """A purchase counts as just liked. A review without a rating could say anything."""
        if purchase.rating is None:
            return GOOD if purchase.wordless else 0.0
        return position(purchase.rating, pair.rating_scale)

    def worth(fact: Fact) -> float:
        variety, prominence = relations[fact.relation]
        return variety * prominence * len(sharing[fact]) ** 0.5

    for fact in sorted(sharing, key=worth, reverse=True):
        # One good film does not make a fan of someone whose other films they disliked.
        if fmean(liking(purchase) for purchase, _ in sharing[fact]) < GOOD - 1e-9:
            continue
        for purchase, its_fact in sorted(sharing[fact], key=lambda entry: -liking(entry[0])):
            if 0 < len(purchase.title) <= MAX_TITLE and liking(purchase) >= GOOD:
                link = _link(pair, fact, purchase, its_fact)
                cited = (evidence for claim in link.claims for evidence in claim.evidence)
                if all(map(policy.admits, cited)) and policy.allows(purchase.item_id):
                    return link
    return None


def _sharing(pair: Pair, known: Sequence[Fact], store: Store) -> dict[Fact, list[tuple[Purchase, Evidence]]]:
    """For each fact, the shopper's other purchases that have it too, with the evidence that they do."""
    history = [purchase for purchase in pair.history if purchase.family != pair.item.family]
    telling = {fact.triple: fact for fact in known if fact.is_worded and fact.is_short}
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


def _link(pair: Pair, fact: Fact, earlier: Purchase, its_fact: Evidence) -> FactLink:
    if earlier.rating is None:
        did, which = f"bought {earlier.title}", "bought"
    else:
        did, which = f"rated {earlier.title} highly", "rated highly"
    quote = earlier.as_quote(pair.rating_scale)
    history = Evidence(kind="history", id=earlier.review_id, item_id=earlier.item_id, quote=quote)
    title = Fact.of_title(earlier.title).evidence(earlier.item_id)
    if NO_NOUN.search(fact.relation):
        before, after = "Like ", f', it is listed with "{fact.relation_words}: {fact.value}".'
    else:
        before, after = f"It has the same {fact.relation_words} as ", f": {fact.value.rstrip('.')}."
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

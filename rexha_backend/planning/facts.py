"""Chooses which of an item's facts to tell, mostly for when its reviews give nothing to say."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from rexha_backend.lookup.facts import MAX_FACTS, Fact, in_rounds
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.fact_links import find_fact_link
from rexha_backend.planning.plan import FactLink, Plan, PlannedClaim, PlannedFact
from rexha_backend.plugins import Policy
from rexha_backend.store.database import Store
from rexha_backend.store.relations import Relation, load_relations
from rexha_backend.words import sentence, stems

MAX_LISTED = 3
LONG_FACTS = "This item's facts are too long to cite."
NO_REVIEWS = "This item has no reviews or catalogue facts to cite."
NO_POINTS = "No review of this item makes a specific point that may be shown. Rexha reads English only."


class FactPlanner:
    def __init__(self, pair: Pair, policy: Policy, store: Store) -> None:
        self._pair, self._policy, self._store = pair, policy, store
        self._interests = stems(" ".join(pair.query.interests), 3) if pair.query.personalise else frozenset()

    @cached_property
    def admitted(self) -> list[Fact]:
        """The item's facts that may be cited."""
        pair = self._pair
        reasons = {fact.triple: fact for fact in pair.facts if fact.value.casefold() != "no"}
        known = (reasons[triple] for triple in in_rounds(reasons)[:MAX_FACTS])
        return [fact for fact in known if self._policy.admits(fact.evidence(pair.query.item_id))]

    def complete(self, plan: Plan) -> Plan:
        """Add facts to what the reviews gave."""
        if not plan.highlights:
            return self.alone(plan, self.admitted, NO_POINTS if self._pair.item.tally.reviews else NO_REVIEWS)
        if len(plan.highlights) == 1 or self._pair.query.interests:
            return self._beside_highlights(plan)
        return plan

    def alone(self, plan: Plan, known: Sequence[Fact], notice: str) -> Plan:
        """For a plan without highlights. `notice` is given if there are no facts either."""
        if plan.fit == "poor":  # nothing else should be said for it
            rating = f"{self._pair.item.tally.mean_rating:.1f} out of {self._pair.rating_scale[1]:g}"
            known = [Fact("fact-rating", "average rating", rating)]
        elif known:
            notice = LONG_FACTS
        facts = self._best(known)
        return plan.model_copy(update={"facts": facts, "notice": "" if facts else notice})

    def link(self) -> FactLink | None:
        return find_fact_link(self._pair, self.admitted, self._relations, self._policy, self._store)

    def _beside_highlights(self, plan: Plan) -> Plan:
        """A fact follows a lone highlight, and displaces the others if it meets a stated interest."""
        if not self._pair.facts or plan.fit == "poor" or any(each.polarity < 0 for each in plan.highlights):
            return plan
        best = self._best(self.admitted)[:1]
        if best and (len(plan.highlights) == 1 or self._interests & stems(best[0].value, 3)):
            return plan.model_copy(update={"highlights": plan.highlights[:1], "facts": best})
        return plan

    @cached_property
    def _relations(self) -> defaultdict[str, Relation]:
        with self._store.read() as conn:
            return defaultdict(Relation, load_relations(conn))

    def _best(self, known: Sequence[Fact]) -> tuple[PlannedFact, ...]:
        tastes = self._pair.user.tally.highlights if self._pair.user else ()
        liked = stems(" ".join(taste.statement for taste in tastes if taste.polarity > 0))

        def rank(fact: Fact) -> tuple[bool, bool, bool, float]:
            words = stems(fact.value, 3)
            prominence = self._relations[fact.relation].prominence
            return not self._interests & words, not liked & words, not fact.is_worded, -prominence

        best: dict[str, PlannedFact] = {}
        for fact in sorted(known, key=rank):
            evidence, relation = (
                fact.evidence(self._pair.query.item_id),
                fact.relation.replace("_", " ").lower(),
            )
            if (
                len(best) < MAX_LISTED
                and fact.is_short
                and relation not in best
                and self._policy.admits(evidence)
            ):
                text = sentence(f"its {relation} is {fact.value}")
                claim = PlannedClaim(about="item", text=text, evidence=(evidence,))
                best[relation] = PlannedFact(relation=relation, value=fact.value, claim=claim)
        return tuple(best.values())

"""Plans an explanation from the item's facts, for when its reviews give nothing to say."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from rexha_backend.explain.plan import Dossier, Listing, Plan, Said, Shared
from rexha_backend.knowrec.inputs import MAX_FACTS, UNTITLED, in_rounds
from rexha_backend.knowrec.shopper import purchase_names, usual_rating
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.plugins import Policy
from rexha_backend.rating_norms import mean_rating
from rexha_backend.ratings import GOOD, position
from rexha_backend.store.database import Store
from rexha_backend.store.histories import Purchase
from rexha_backend.store.item_facts import facts_of
from rexha_backend.store.relations import Relation, load_relations
from rexha_backend.types import Evidence
from rexha_backend.words import sentence, stems

MAX_LISTINGS = 3
MAX_VALUE = 60  # characters; a longer value is a list or a paragraph
EMPTY_VALUES = {"yes", "no", "y", "n", "unknown", "other", "various"}
NO_NOUN = re.compile(r"^(?:is|has|can|\w+ed)\b|\b(?:by|in|of|for|from|with|to|on|at|as)\b")
NO_FACTS = "This item has no catalogue facts to cite."
LONG_FACTS = "This item's facts are too long to cite."
NO_REVIEWS = "This item has no reviews or catalogue facts to cite."
NO_POINTS = "No review of this item makes a specific point that may be shown. Rexha reads English only."


class FactPlanner:
    """For one batch of pairs: it reads the catalogue's relations once."""

    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._admits, self._allows = store, policy.admits, policy.allows

    def complete(self, pair: Pair, plan: Plan) -> Plan:
        """Add facts to what the reviews gave."""
        if len(plan.notes) > 1 and not pair.query.interests:
            return plan
        if plan.notes:
            return self._beside_reviews(pair, plan)
        known, item = self._admitted(pair), pair.item.tally
        update: dict[str, object] = {}
        if plan.fit == "poor":  # nothing else should be said for it
            known = [
                Fact(
                    "fact-rating", "average rating", f"{item.mean_rating:.1f} out of {pair.rating_scale[1]:g}"
                )
            ]
        elif known and _is_for_knowrec(pair):
            update["dossier"] = dossier = self._dossier(pair, known)
            others = [
                fact for fact in known if not dossier.shared or fact.relation != dossier.shared.relation
            ]
            known = others or known
        if pair.query.method == "knowrec" or "dossier" in update:
            update["method"] = "knowrec"
        listings = self._listings(pair, known)
        notice = NO_FACTS if pair.query.method == "knowrec" else NO_POINTS if item.reviews else NO_REVIEWS
        notice = LONG_FACTS if known and plan.fit != "poor" else notice
        return plan.model_copy(
            update=update | {"listings": tuple(listings), "notice": "" if listings else notice}
        )

    def purchases(self, pair: Pair) -> list[str]:
        """The titles that stand for the shopper, with what they have just looked at first."""
        recent = [
            past.profile.title
            for past in pair.past
            if past.kind == "viewed" and past.profile.title and past.profile.family != pair.item.family
        ]
        return [*recent, *purchase_names(pair.history, pair.item.family, pair.rating_scale)]

    def _beside_reviews(self, pair: Pair, plan: Plan) -> Plan:
        """A fact follows a lone note, and displaces the others if it meets a stated interest."""
        if not pair.facts or plan.fit == "poor" or any(n.polarity < 0 for n in plan.notes):
            return plan
        for listing in self._listings(pair, self._admitted(pair))[:1]:
            if len(plan.notes) == 1 or _interests(pair) & stems(listing.value, 3):
                return plan.model_copy(update={"notes": plan.notes[:1], "listings": (listing,)})
        return plan

    def _admitted(self, pair: Pair) -> list[Fact]:
        ids = {fact.triple: fact for fact in pair.facts if fact.value.casefold() != "no"}  # a no is no reason
        known = (ids[triple] for triple in in_rounds(ids)[:MAX_FACTS])
        return [fact for fact in known if self._admits(fact.evidence(pair.query.item_id))]

    @cached_property
    def _relations(self) -> defaultdict[str, Relation]:
        with self._store.read() as conn:
            return defaultdict(Relation, load_relations(conn))

    def _listings(self, pair: Pair, known: Sequence[Fact]) -> list[Listing]:
        praised = (
            [own.statement for own in pair.user.tally.highlights if own.polarity > 0] if pair.user else []
        )
        interests, liked = _interests(pair), stems(" ".join(praised))

        def rank(fact: Fact) -> tuple[bool, bool, bool, float]:
            words = stems(fact.value, 3)
            prominence = self._relations[fact.relation].prominence
            return not interests & words, not liked & words, not _is_worded(fact), -prominence

        listings: dict[str, Listing] = {}
        for fact in sorted(known, key=rank):
            evidence, relation = fact.evidence(pair.query.item_id), fact.relation.replace("_", " ").lower()
            fits = len(listings) < MAX_LISTINGS and len(fact.value) <= MAX_VALUE
            if fits and relation not in listings and self._admits(evidence):
                claim = Said(
                    about="item", text=sentence(f"its {relation} is {fact.value}"), evidence=(evidence,)
                )
                listings[relation] = Listing(relation=relation, value=fact.value, claim=claim)
        return list(listings.values())

    def _dossier(self, pair: Pair, known: Sequence[Fact]) -> Dossier:
        ratings = pair.user.tally.ratings if pair.user else {}
        return Dossier(
            title=pair.item.title or UNTITLED,
            facts=tuple(known),
            shared=self._shared(pair, known),
            usual_rating=usual_rating(sum(ratings.values()), mean_rating(ratings), pair.norms),
            rating_scale=pair.rating_scale,
        )

    def _shared(self, pair: Pair, known: Sequence[Fact]) -> Shared | None:
        """The most telling fact that the item has in common with something that the shopper liked."""
        history = [each for each in pair.history if each.family != pair.item.family]
        telling = {f.triple: f for f in known if _is_worded(f) and len(f.value) <= MAX_VALUE}
        if not history or not telling:
            return None
        with self._store.read() as conn:
            families = {each.item_key: each.family for each in history}
            held = facts_of(conn, families, values={value for _, value in telling})
        alike = [(row, each) for each in history for row in held[each.item_key]]
        sharing: dict[Fact, list[tuple[Purchase, Evidence]]] = defaultdict(list)
        for row, each in sorted(alike, key=lambda entry: entry[0].key):
            if fact := telling.get((row.relation, row.value)):
                sharing[fact].append((each, Fact.of_row(row).evidence(row.item_id)))

        def liking(each: Purchase) -> float:
            """A purchase counts as just liked. A review without a rating could say anything."""
            if each.rating is None:
                return GOOD if each.wordless else 0.0
            return position(each.rating, pair.rating_scale)

        def worth(fact: Fact) -> float:
            variety, prominence = self._relations[fact.relation]
            return variety * prominence * len(sharing[fact]) ** 0.5

        for fact in sorted(sharing, key=worth, reverse=True):
            # One good film does not make a fan of someone whose other films they disliked.
            if fmean(liking(each) for each, _ in sharing[fact]) >= GOOD - 1e-9:
                for each, evidence in sorted(sharing[fact], key=lambda entry: -liking(entry[0])):
                    if each.title and len(each.title) <= MAX_VALUE and liking(each) >= GOOD:
                        link = _link(pair, fact, each, evidence)
                        cited = (evidence for said in link.claims for evidence in said.evidence)
                        if all(map(self._admits, cited)) and self._allows(each.item_id):
                            return link
        return None


def _is_for_knowrec(pair: Pair) -> bool:
    if pair.query.method == "auto":  # the paper's prompt can use any profile, even one without points
        return not (pair.version.prompt == "paper" and pair.item.text)
    return pair.query.method == "knowrec"


def _link(pair: Pair, fact: Fact, earlier: Purchase, its_fact: Evidence) -> Shared:
    if earlier.rating is None:
        did, which = f"bought {earlier.title}", "bought"
    else:
        did, which = f"rated {earlier.title} highly", "rated highly"
    quote = earlier.as_quote(pair.rating_scale)
    history = Evidence(kind="history", id=earlier.review_id, item_id=earlier.item_id, quote=quote)
    title = Fact.of_title(earlier.title).evidence(earlier.item_id)
    if NO_NOUN.search(fact.relation):
        has = f'is listed with "{fact.relation}: {fact.value}"'
    else:
        has = f"has {fact.value} {'' if fact.relation.endswith('ing') else 'as its '}{fact.relation}"
    return Shared(
        relation=fact.relation,
        text=f"Like {earlier.title}, which you {which}, it {has}.",
        claims=(
            Said(about="user", text=f"You {did}.", evidence=(history, title)),
            Said(
                about="item",
                text=f"Like {earlier.title}, it {has}.",
                evidence=(fact.evidence(pair.query.item_id), its_fact, title),
            ),
        ),
    )


def _interests(pair: Pair) -> frozenset[str]:
    return stems(" ".join(pair.query.interests), 3) if pair.query.personalise else frozenset()


def _is_worded(fact: Fact) -> bool:
    return any(map(str.isalpha, fact.value)) and fact.value.casefold() not in EMPTY_VALUES

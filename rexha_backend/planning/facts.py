"""Chooses which of an item's facts to tell, mostly for when its reviews give nothing to say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from rexha_backend.languages import ENGLISH, NAMES
from rexha_backend.lookup.facts import EMPTY_VALUES, MAX_FACTS, Fact, in_rounds
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.fact_clauses import MORE, shipped_clauses
from rexha_backend.planning.fact_links import find_fact_link
from rexha_backend.planning.fact_values import (
    answers_in,
    first_entries,
    is_plain,
    joined,
    listed_in,
    sentences_of,
)
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact
from rexha_backend.plugins import Policy
from rexha_backend.store.database import Store
from rexha_backend.store.relations import Relation, is_prose, load_relations
from rexha_backend.words import sentence, stems

MAX_LISTED = 3
NO_REVIEWS = "This item has no reviews or catalogue facts to cite."
NO_POINTS = "No review of this item makes a specific point that may be shown in {}."
UNBUILT = "This item's highlights are still to be written. Run `rexha build`, or let a running server do it."
_ENDINGS = ("!", '"', "\u201d", "\u3002", "\uff01")  # that take no full stop


class FactPlanner:
    def __init__(self, pair: Pair, policy: Policy, store: Store) -> None:
        self._pair, self._policy, self._store = pair, policy, store
        self._interests = stems(" ".join(pair.query.interests), 3) if pair.query.personalise else frozenset()

    @cached_property
    def admitted(self) -> list[Fact]:
        """The item's facts that may be cited."""
        reasons = {fact.triple: fact for fact in self._pair.facts if fact.value.casefold() != "no"}
        return list(filter(self._admits, (reasons[triple] for triple in in_rounds(reasons)[:MAX_FACTS])))

    def complete(self, plan: Plan) -> Plan:
        """Add facts to what the reviews gave."""
        if not plan.highlights:
            no_points = NO_POINTS.format(NAMES[plan.language]) if self._pair.item.is_built else UNBUILT
            return self.alone(plan, no_points if self._pair.item.tally.reviews else NO_REVIEWS)
        if len(plan.highlights) + len(plan.features) == 1 or self._pair.query.interests:
            return self._beside_highlights(plan)
        return plan

    def alone(self, plan: Plan, notice: str) -> Plan:
        """For a plan without highlights. `notice` is given if there are no facts either."""
        if plan.fit == "poor":  # nothing else should be said for it
            rating = f"{self._pair.item.tally.mean_rating:.1f} out of {self._pair.rating_scale[1]:g}"
            link, facts = None, self._best(list(filter(self._admits, [Fact.of_rating(rating)])))
        else:
            link = find_fact_link(self._pair, self.admitted, self._relations, self._policy, self._store)
            others = [fact for fact in self.admitted if not link or fact.relation != link.relation]
            quotes = self._described()
            said = [each.value for each in quotes if len(each.claim.text) <= plan.query.max_length]
            news = _news(self._listed(others), " ".join([*said, link.value if link else ""]))
            facts = [*quotes, *islice(news, MAX_LISTED)] or self._best(self.admitted)
        update = {"facts": tuple(facts), "fact_link": link} if facts else {"notice": notice}
        return plan.model_copy(update=update)

    def _beside_highlights(self, plan: Plan) -> Plan:
        """A fact follows a lone highlight, and displaces the others if it meets a stated interest."""
        if not self._pair.facts or plan.fit == "poor" or any(each.polarity < 0 for each in plan.highlights):
            return plan
        best = self._best(self.admitted)
        if best and (
            len(plan.highlights) + len(plan.features) == 1 or self._interests & stems(best[0].claim.text, 3)
        ):
            return plan.model_copy(update={"highlights": plan.highlights[:1], "facts": tuple(best)})
        return plan

    def _admits(self, fact: Fact) -> bool:
        return self._policy.admits(fact.evidence(self._pair.query.item_id))

    @cached_property
    def _relations(self) -> defaultdict[str, Relation]:
        with self._store.read() as conn:
            return defaultdict(Relation, load_relations(conn))

    def _best(self, known: Sequence[Fact]) -> list[PlannedFact]:
        return list(islice(self._listed(known), 1))

    def _listed(self, known: Sequence[Fact]) -> Iterator[PlannedFact]:
        """One for each relation, the best first."""
        tastes = self._pair.user.tally.highlights if self._pair.user else ()
        liked = stems(" ".join(taste.statement for taste in tastes if taste.polarity > 0))

        def rank(fact: Fact) -> tuple[bool, bool, bool, float]:
            words = stems(fact.relation if fact.is_flag else fact.value, 3)
            relation = self._relations[fact.relation]
            mentions = relation.prominence * relation.per_item  # in a usual description
            return not self._interests & words, not liked & words, not fact.is_worded, -mentions

        listed: dict[str, dict[str, Fact]] = {}  # by relation, then by entry
        for fact in sorted(known, key=rank):
            is_empty = fact.value.casefold() in EMPTY_VALUES and not fact.is_flag
            if not (is_empty or self._relations[fact.relation].is_summary):
                for entry in listed_in(fact):
                    listed.setdefault(fact.relation_words, {}).setdefault(entry, fact)
        return (self._planned(*each) for each in listed.items())

    def _planned(self, relation: str, entries: dict[str, Fact]) -> PlannedFact:
        shown, language = first_entries(list(entries)), self._pair.language
        cited = list(dict.fromkeys(entries[entry] for entry in shown))
        is_flag = len(entries) == 1 and cited[0].is_flag
        value = "yes" if is_flag else joined(shown, len(shown) < len(entries), language)
        claim = self._claim(sentence(relation if is_flag else f"{relation}: {value}"), cited)
        clause = shipped_clauses().of(relation, value) if language == ENGLISH else ""
        return PlannedFact(relation=relation, value=value, clause=clause, claim=claim)

    def _described(self) -> list[PlannedFact]:
        """One sentence: of a summary, of the description, or of another fact that is prose."""
        item, language, room = self._pair.item, self._pair.language, self._pair.query.max_length
        summaries = [fact for fact in self.admitted if self._relations[fact.relation].is_summary]
        prose = [fact for fact in self.admitted if fact not in summaries and not listed_in(fact)]
        sources = (*summaries, Fact.of_description(item.description), *prose)
        answers = {each for source in sources for each in answers_in(source.value, language)}
        sentences = (
            source._replace(value=each)
            for source in sources
            for each in sentences_of(source.value, language, room)
        )
        known = stems(" ".join([item.title, *(fact.value for fact in self.admitted)]))

        def rank(fact: Fact) -> tuple[bool, bool, bool, bool, int]:
            is_summary = self._relations[fact.relation].is_summary and is_prose(fact.value)
            borne_out = len(known & stems(fact.value)) if fact.is_description else 0
            is_wanted = bool(self._interests & stems(fact.value, 3))
            return not is_wanted, not is_summary, fact.value in answers, not fact.is_description, -borne_out

        ranked = sorted(filter(self._admits, sentences), key=rank)
        return [self._quoted(fact) for fact in ranked[:1]]

    def _quoted(self, fact: Fact) -> PlannedFact:
        # Under another heading, such as "not suitable for", a sentence may mean something else.
        stands_alone = fact.is_description or self._relations[fact.relation].is_summary
        text = fact.value if stands_alone else f"{fact.relation_words}: {fact.value}"
        claim = self._claim(text if text.endswith(_ENDINGS) else sentence(text), [fact])
        return PlannedFact(relation=fact.relation_words, value=fact.value, quoted=True, claim=claim)

    def _claim(self, text: str, cited: Sequence[Fact]) -> PlannedClaim:
        evidence = tuple(fact.evidence(self._pair.query.item_id) for fact in cited)
        return PlannedClaim(about="item", text=text, evidence=evidence)


def _news(facts: Iterable[PlannedFact], said: str) -> Iterator[PlannedFact]:
    """Without a value that the text already has, and a list that opens with a heading of its own."""
    for fact in facts:
        value = fact.relation if fact.value == "yes" else fact.value
        # "Bedrooms: 2" does not repeat "bathrooms: 2".
        is_said = not any(map(str.isdigit, value)) and frozenset() < stems(value, 1) <= stems(said, 1)
        if not is_said and (is_plain(value) or not value.endswith(MORE)):
            said += f" {value}"
            yield fact

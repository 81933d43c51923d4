"""What a method plans with."""

from cachetools import TTLCache

from rexha_backend.highlights.checker import THRESHOLDS, Question
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.facts import FactPlanner
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planner import Planner
from rexha_backend.plugins import Policy

REMEMBERED_SECONDS = 600  # that a check's answer, with its texts, is kept in memory
SURE_LINK = 0.9  # a link rests on one sentence, so the checker must be surer than for a count
NEAR_INTEREST = 0.5  # a cosine, which stands in for the checker in other languages


class Planners:
    def __init__(self, catalogue: Catalogue, policy: Policy) -> None:
        self.catalogue, self.policy = catalogue, policy
        self._answers: TTLCache[Question, bool] = TTLCache(50_000, REMEMBERED_SECONDS)

    def plan(self, pair: Pair) -> Plan:
        """The usual plan: highlights, and facts where they leave room."""
        return self.of_facts(pair).complete(self.of_highlights(pair).plan())

    def of_highlights(self, pair: Pair) -> Planner:
        query = pair.query
        stated = query.personalise and query.interests
        interests = self.catalogue.encoder.encode(list(query.interests)) if stated else None
        holds = self._holds if pair.language == ENGLISH else self._holds_unchecked
        return Planner(pair, self.policy, holds, interests)

    def of_facts(self, pair: Pair) -> FactPlanner:
        return FactPlanner(pair, self.policy, self.catalogue.workspace.store)

    def _holds_unchecked(self, question: Question) -> bool:
        """The checker reads only English. An interest only reorders, but a link would be a claim."""
        if question.topic != "meets":
            return False
        highlight, interest = self.catalogue.encoder.encode(
            [question.premise, question.claim.partition(": ")[2]]
        )
        return bool(highlight @ interest >= NEAR_INTEREST)

    def _holds(self, question: Question) -> bool:
        if (answer := self._answers.get(question)) is None:
            probability = self.catalogue.checker.probabilities([question])[question]
            least = SURE_LINK if question.topic == "supports" else THRESHOLDS[question.topic]
            self._answers[question] = answer = probability >= least
        return answer

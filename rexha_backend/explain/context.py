"""The first stage: from ids to a plan, a prompt, and an answer that needs no model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import TTLCache

from rexha_backend.errors import RexhaError
from rexha_backend.explain.brief import Brief
from rexha_backend.explain.compose import compose, style_of
from rexha_backend.explain.facts import FactPlanner
from rexha_backend.explain.paper_prompt import paper_prompt, particular
from rexha_backend.explain.plan import Plan
from rexha_backend.explain.planner import Planner
from rexha_backend.explain.prompt import can_generate, grounded_prompt
from rexha_backend.highlights.checker import THRESHOLDS, Question
from rexha_backend.knowrec.card import load_model
from rexha_backend.knowrec.inputs import MAX_TEXT_TOKENS
from rexha_backend.llm.contract import Request
from rexha_backend.llm.projector import Projector
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.lookup.pair import Pair
from rexha_backend.plugins import Policy, load_policy
from rexha_backend.types import Explanation, Method, Query, Record
from rexha_backend.workspace import Workspace

REMEMBERED_SECONDS = 600  # that a check's answer, with its texts, is kept in memory
SURE_LINK = 0.92  # a link rests on one sentence, so the checker must be surer than for a count
CHARACTERS_A_TOKEN = 3  # fewer than is usual, since some of KnowRec's text will be cut

# A version's files never change, and a switch keeps two versions in use for a moment.
load_tokens = lru_cache(maxsize=4)(Tokens)
_load_projector = lru_cache(maxsize=4)(Projector.load)


class Draft(Record):
    """What the last stage needs from the first."""

    brief: Brief
    fallback: Explanation
    llm: str
    knowrec: Path | None = None  # set if the request is for that model
    has_slots: bool = False  # the model was asked for a text with slots

    @property
    def model_version(self) -> str:
        return self.brief.model_version

    @property
    def method(self) -> Method:
        """Whose model the request is for."""
        return "knowrec" if self.knowrec else "rexha"


class Prepared(NamedTuple):
    request: Request | None  # None: there is nothing for a model to word
    draft: Draft


class ContextStage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.catalogue = Catalogue(workspace)
        self._answers: TTLCache[Question, bool] = TTLCache(50_000, REMEMBERED_SECONDS)

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self._workspace)

    def prepare(self, queries: Sequence[Query]) -> list[Prepared | RexhaError]:
        """One answer for each query: a bad one fails alone."""
        prepared: list[Prepared | RexhaError] = []
        facts = FactPlanner(self._workspace.store, self.policy)
        for pair in self.catalogue.lookup(queries):
            try:
                prepared.append(pair if isinstance(pair, RexhaError) else self._prepare(pair, facts))
            except RexhaError as error:
                prepared.append(error)
        return prepared

    def plan(self, pair: Pair, facts: FactPlanner | None = None) -> Plan:
        self.policy.check(pair.query)
        return self._plan(pair, facts or FactPlanner(self._workspace.store, self.policy))

    def close(self) -> None:
        self.catalogue.close()
        if "policy" in vars(self):
            self.policy.close()

    def _plan(self, pair: Pair, facts: FactPlanner) -> Plan:
        query = pair.query
        stated = query.personalise and query.interests
        interests = self.catalogue.encoder.encode(list(query.interests)) if stated else None
        return facts.complete(pair, Planner(pair, self.policy, self._holds, interests).plan())

    def _holds(self, question: Question) -> bool:
        if (answer := self._answers.get(question)) is None:
            probability = self.catalogue.checker.probabilities([question])[question]
            least = SURE_LINK if question.topic == "supports" else THRESHOLDS[question.topic]
            self._answers[question] = answer = probability >= least
        return answer

    def _is_personal(self, pair: Pair, plan: Plan, facts: FactPlanner) -> bool:
        query = pair.query
        if not query.personalise or not (pair.user or pair.past or query.interests):
            return False
        stranger = query.model_copy(update={"personalise": False})
        theirs = self._plan(
            replace(pair, query=stranger, user=None, taste=None, past=(), retrieved=[]), facts
        )
        own, other = (compose(each, style_of(query.item_id), query.max_length) for each in (plan, theirs))
        return bool(own and (not other or own.text != other.text))

    def _prepare(self, pair: Pair, facts: FactPlanner) -> Prepared:
        plan, version = self.plan(pair, facts), pair.version
        brief = Brief(
            query=pair.query,
            plan=plan,
            model_version=version.id,
            personalised=self._is_personal(pair, plan, facts),
            provisional=pair.degraded or pair.item.tally.provisional,
        )
        knowrec = version.knowrec if plan.dossier and pair.query.generate else None
        fallback = self.policy.review(brief.composed())
        has_slots = version.prompt == "grounded"
        draft = Draft(brief=brief, fallback=fallback, llm=version.llm, knowrec=knowrec, has_slots=has_slots)
        if knowrec and plan.dossier:
            inputs, card = load_model(knowrec)
            triples = card.prominence.order(fact.triple for fact in plan.dossier.facts)
            ids = inputs.pair(facts.purchases(pair)[: card.purchases], plan.dossier.title, triples)
            length = min(pair.query.max_length // CHARACTERS_A_TOKEN + 2, MAX_TEXT_TOKENS)
            return Prepared(Request(ids, length, inputs.end_id), draft)
        generates = plan.method == "rexha" and pair.query.generate
        return Prepared(self._request(pair, draft) if generates else None, draft)

    def _request(self, pair: Pair, draft: Draft) -> Request | None:
        version, settings, plan = pair.version, self._workspace.settings, draft.brief.plan
        tokens = load_tokens(version.llm)
        table = None
        if pair.embeddings is not None and not version.outdated and (file := version.projector_file):
            table = _load_projector(file)(pair.embeddings)
        favoured: tuple[int, ...] = ()
        if version.prompt == "paper":
            ids = paper_prompt(pair, tokens, table is not None, settings)
            if settings.copy_bias:
                favoured = tuple(np.setdiff1d(particular(pair, ids, tokens), version.common_ids).tolist())
        elif draft.fallback.text and can_generate(plan):
            ids = grounded_prompt(plan, tokens, version.trained and not version.outdated, table is not None)
        else:
            return None
        return Request(
            ids,
            settings.max_new_tokens,
            tokens.end_id,
            table,
            favoured_ids=favoured,
            favour=settings.copy_bias,
        )

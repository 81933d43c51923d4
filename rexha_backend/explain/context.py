"""The first stage: from ids to a plan, a prompt, and an answer that needs no model."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rexha_backend.errors import RexhaError
from rexha_backend.explain.compose import Brief
from rexha_backend.explain.facts import FactPlanner
from rexha_backend.explain.lookup import Catalogue, Pair
from rexha_backend.explain.notes import Plan
from rexha_backend.explain.paper_prompt import paper_prompt, particular
from rexha_backend.explain.planner import Planner
from rexha_backend.explain.prompt import grounded_prompt
from rexha_backend.knowrec.card import load_model
from rexha_backend.knowrec.inputs import MAX_TEXT_TOKENS
from rexha_backend.llm.contract import Request
from rexha_backend.llm.projector import Projector
from rexha_backend.llm.tokens import Tokens
from rexha_backend.plugins import Policy, load_policy
from rexha_backend.types import Explanation, Method, Query, Record
from rexha_backend.workspace import Workspace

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
        query = pair.query
        self.policy.check(query)
        stated = query.personalise and query.interests
        interests = self.catalogue.encoder.encode(list(query.interests)) if stated else None
        facts = facts or FactPlanner(self._workspace.store, self.policy)
        return facts.complete(pair, Planner(pair, self.policy.admits, interests).plan())

    def close(self) -> None:
        self.catalogue.close()
        if "policy" in vars(self):
            self.policy.close()

    def _prepare(self, pair: Pair, facts: FactPlanner) -> Prepared:
        plan, version = self.plan(pair, facts), pair.version
        brief = Brief(query=pair.query, plan=plan, model_version=version.id, provisional=pair.degraded)
        knowrec = version.knowrec if plan.dossier else None
        fallback = self.policy.review(brief.extractive())
        draft = Draft(brief=brief, fallback=fallback, llm=version.llm, knowrec=knowrec)
        if knowrec and plan.dossier:
            inputs, card = load_model(knowrec)
            triples = card.prominence.order(fact.triple for fact in plan.dossier.facts)
            ids = inputs.pair(facts.purchases(pair)[: card.purchases], plan.dossier.title, triples)
            length = min(pair.query.max_length // CHARACTERS_A_TOKEN + 2, MAX_TEXT_TOKENS)
            return Prepared(Request(ids, length, inputs.end_id), draft)
        return Prepared(self._request(pair, draft) if plan.method == "rexha" else None, draft)

    def _request(self, pair: Pair, draft: Draft) -> Request | None:
        version, settings, plan = pair.version, self._workspace.settings, draft.brief.plan
        tokens = load_tokens(version.llm)
        table = None
        if pair.embeddings is not None and (file := version.projector_file):
            table = _load_projector(file)(pair.embeddings)
        favoured: tuple[int, ...] = ()
        if version.prompt == "paper":
            ids = paper_prompt(pair, tokens, table is not None, settings)
            if settings.copy_bias:
                favoured = tuple(np.setdiff1d(particular(pair, ids, tokens), version.common_ids).tolist())
        elif draft.fallback.text and plan.notes[0].voice != "catalogue":
            ids = grounded_prompt(plan, pair.query.item_id, tokens, version.trained, table is not None)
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

"""The first stage: from ids to a plan, a request for the model, and an answer that needs no model."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from cachetools import TTLCache

from rexha_backend.errors import RexhaError
from rexha_backend.explain.screening import screened
from rexha_backend.languages import ENGLISH
from rexha_backend.llm.contract import Request
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods import DEFAULT, OTHERS, method_class, open_method
from rexha_backend.methods.base import Draft, Method
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.planning.translated import translated_plan
from rexha_backend.plugins import load_policy
from rexha_backend.types import Explanation, MethodName, Query
from rexha_backend.versions import ModelVersion
from rexha_backend.workspace import Workspace

REMEMBERED_TEXTS, REMEMBERED_SECONDS = 5000, 60
UNAPPROVED = "Nothing that could be said of this item has been approved."


class Prepared(NamedTuple):
    request: Request | None  # None: there is nothing for a model to word
    draft: Draft


class ContextStage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.catalogue = Catalogue(workspace, _uses_retrieval)
        self.policy = load_policy(workspace)
        self._planners = Planners(self.catalogue, self.policy)
        self._strangers_texts: TTLCache[Hashable, str] = TTLCache(REMEMBERED_TEXTS, REMEMBERED_SECONDS)

    def prepare(self, queries: Sequence[Query]) -> list[Prepared | RexhaError]:
        """One answer for each query: a bad one fails alone."""
        prepared: list[Prepared | RexhaError] = []
        for pair in self.catalogue.lookup(queries):
            try:
                prepared.append(pair if isinstance(pair, RexhaError) else self._prepare(pair))
            except RexhaError as error:
                prepared.append(error)
        return prepared

    def plan(self, pair: Pair) -> Plan:
        """By the method that the query names. For `auto` that is the default, unless another takes over."""
        if pair.query.method != "auto":
            return self._plan_by(pair.query.method, pair)
        usual = self._plan_by(DEFAULT, pair)
        for name in OTHERS:
            if self._method(name, pair.version).takes_over(pair, usual, self._planners):
                return self._plan_by(name, pair)
        return usual

    def compose(self, plan: Plan, version: ModelVersion) -> Explanation:
        return self._method(plan.method, version).compose(plan)

    def close(self) -> None:
        self.catalogue.close()
        self.policy.close()

    def _prepare(self, pair: Pair) -> Prepared:
        self.policy.check(pair.query)
        plan = self.plan(pair)
        composed = self.compose(plan, pair.version)
        if self._is_personal(pair, composed.text):
            plan = plan.model_copy(update={"personalised": True})
            if not composed.personalised:  # one with a link already says so
                composed = self.compose(plan, pair.version)
        fallback = self.policy.review(composed)
        draft = Draft(plan=plan, fallback=fallback, llm=pair.version.llm, prompt=pair.version.prompt)
        # Nobody could have approved what a model is still to write.
        if not pair.query.generate or self._workspace.settings.approved_only:
            return Prepared(None, draft)
        if plan.language != ENGLISH or plan.has_foreign_danger:  # nothing could check a model's text
            return Prepared(None, draft)
        readable = pair if self._workspace.settings.verify else screened(pair, self.policy)
        return Prepared(self._method(plan.method, pair.version).request(readable, draft), draft)

    def _method(self, name: MethodName, version: ModelVersion) -> Method:
        return open_method(name, version.prompt, self._workspace.settings)

    def _plan_by(self, name: MethodName, pair: Pair) -> Plan:
        plan = self._method(name, pair.version).plan(pair, self._planners).model_copy(update={"method": name})
        if plan.language != ENGLISH:
            plan = translated_plan(plan, pair)
        if pair.item.overlay.withholds_facts:
            notice = "" if plan.highlights else UNAPPROVED
            return plan.model_copy(update={"facts": (), "fact_link": None, "notice": notice})
        return plan

    def _is_personal(self, pair: Pair, text: str) -> bool:
        if not pair.query.personalise or not (pair.user or pair.past or pair.query.interests):
            return False
        return bool(text) and text != self._strangers_text(pair.without_shopper())

    def _strangers_text(self, pair: Pair) -> str:
        """It is the same for all of an item's shoppers, so it is seldom planned."""
        catalogue_wide = (
            pair.version.id,
            self.policy.revision(),
            pair.rating_scale,
            pair.norms.model_dump_json(),
        )
        state = pair.query.model_dump_json(), pair.item.revision, catalogue_wide
        if (text := self._strangers_texts.get(state)) is None:
            plan = self.plan(pair)
            text = self.compose(plan, pair.version).text
            if not plan.facts:  # their order follows the other items' facts, which `state` does not
                self._strangers_texts[state] = text
        return text


def _uses_retrieval(query: Query) -> bool:
    return method_class(DEFAULT if query.method == "auto" else query.method).uses_retrieval

"""Asks the language model with the paper's prompt. With `verify` on, Rexha's check applies."""

from collections.abc import Iterator, Sequence

import numpy as np

from rexha_backend.llm.contract import Ids, Request
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft, Entails
from rexha_backend.methods.language_model import load_tokens, soft_tokens
from rexha_backend.methods.paper.examples import paper_examples
from rexha_backend.methods.paper.opening import opening_for
from rexha_backend.methods.paper.prompt import paper_prompt, particular
from rexha_backend.methods.rexha.method import RexhaMethod
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.store.targets import Target
from rexha_backend.wording.compose import Wording
from rexha_backend.workspace import Workspace


class PaperMethod(RexhaMethod):
    def plan(self, pair: Pair, planners: Planners) -> Plan:
        plan = super().plan(pair, planners)
        if self.settings.name_item and (opening := opening_for(pair.item.title, pair.version.opening)):
            return plan.model_copy(update={"extra": {"opening": opening}})
        return plan

    def request(self, pair: Pair, draft: Draft) -> Request:
        settings, tokens, table = self.settings, load_tokens(draft.llm), soft_tokens(pair)
        prompt, opening = paper_prompt(pair, tokens, table is not None, settings), self._opening(draft)
        favoured: tuple[int, ...] = ()
        if settings.copy_bias:
            favoured = tuple(np.setdiff1d(particular(pair, prompt, tokens), pair.version.common_ids).tolist())
        return Request(
            np.concatenate([prompt, opening]),
            settings.max_new_tokens - len(opening),
            tokens.end_id,
            table,
            favoured_ids=favoured,
            favour=settings.copy_bias,
            repeat_penalty=settings.repeat_penalty,
            candidates=settings.candidates,
        )

    def finish(self, draft: Draft, output: Ids, entails: Entails) -> tuple[Plan, Wording | None]:
        return super().finish(draft, np.concatenate([self._opening(draft), output]), entails)

    def unchecked(self, text: str, plan: Plan) -> str:
        return text  # it has no slots

    def examples(self, snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
        return paper_examples(snapshot, [target for target in targets if target.answer], tokens)

    def _opening(self, draft: Draft) -> Ids:
        """The text's first tokens, which the model continues. None if they would take over half of it."""
        ids = load_tokens(draft.llm).encode((draft.plan.extra or {}).get("opening", ""))
        return np.array(ids if 2 * len(ids) <= self.settings.max_new_tokens else [], np.int32)

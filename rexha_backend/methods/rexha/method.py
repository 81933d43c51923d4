"""Asks the language model for the plan, and checks what it writes."""

from collections.abc import Iterator, Sequence

from rexha_backend.llm.contract import Ids, Request
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft, Entails, Method
from rexha_backend.methods.language_model import load_tokens, soft_tokens
from rexha_backend.methods.rexha.check import checked, fill
from rexha_backend.methods.rexha.examples import grounded_examples
from rexha_backend.methods.rexha.prompt import can_generate, grounded_prompt
from rexha_backend.planning.plan import Plan
from rexha_backend.store.targets import Target
from rexha_backend.wording.compose import Wording
from rexha_backend.workspace import Workspace


class RexhaMethod(Method):
    def request(self, pair: Pair, draft: Draft) -> Request | None:
        if not (draft.fallback.text and can_generate(draft.plan)):
            return None
        version, tokens, table = pair.version, load_tokens(draft.llm), soft_tokens(pair)
        ids = grounded_prompt(draft.plan, tokens, version.trained and not version.outdated, table is not None)
        return Request(ids, self.settings.max_new_tokens, tokens.end_id, table)

    def finish(self, draft: Draft, output: Ids, entails: Entails) -> tuple[Plan, Wording | None]:
        plan, text = draft.plan, load_tokens(draft.llm).decode(output).strip()
        if not self.settings.verify:
            return plan, Wording(self.unchecked(text, plan), draft.fallback.label, [])
        wording = checked(text, plan, entails) if can_generate(plan) else None
        return plan, wording if wording and len(wording.text) <= plan.query.max_length else None

    def unchecked(self, text: str, plan: Plan) -> str:
        """The model's text, as it is served when `verify` is off."""
        return fill(text, plan)

    def examples(self, snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
        return grounded_examples(snapshot, targets, tokens)

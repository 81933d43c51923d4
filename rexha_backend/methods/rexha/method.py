"""Asks the language model for the plan, and checks what it writes."""

from collections.abc import Iterator, Sequence

from rexha_backend.llm.contract import Ids, Request
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft, Entails, Method
from rexha_backend.methods.language_model import load_tokens, soft_tokens
from rexha_backend.methods.rexha.check import checked, completed
from rexha_backend.methods.rexha.examples import grounded_examples
from rexha_backend.methods.rexha.notes import notes_of, plan_to_word
from rexha_backend.methods.rexha.prompt import grounded_request
from rexha_backend.planning.plan import Plan
from rexha_backend.store.targets import Target
from rexha_backend.wording.compose import Wording
from rexha_backend.workspace import Workspace


class RexhaMethod(Method):
    def request(self, pair: Pair, draft: Draft) -> Request | None:
        if not (draft.fallback.text and (told := plan_to_word(draft.plan))):
            return None
        tokens, length = load_tokens(draft.llm), self.settings.max_new_tokens
        return grounded_request(notes_of(told), tokens, pair.version.knows_notes, length, soft_tokens(pair))

    def finish(self, draft: Draft, output: Ids, entails: Entails) -> tuple[Plan, Wording | None]:
        plan, text = draft.plan, load_tokens(draft.llm).decode(output).strip()
        told = plan_to_word(plan)
        if not self.settings.verify:
            return plan, Wording(self.unchecked(text, told or plan), draft.fallback.label, [])
        wording = checked(text, told, entails) if told else None
        return plan, wording if wording and len(wording.text) <= plan.query.max_length else None

    def unchecked(self, text: str, plan: Plan) -> str:
        """The model's text, as it is served when `verify` is off."""
        return completed(text, plan)

    def examples(self, snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
        return grounded_examples(snapshot, targets, tokens)

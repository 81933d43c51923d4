"""Asks the language model with the paper's prompt. With `verify` on, Rexha's check applies."""

from collections.abc import Iterator, Sequence

import numpy as np

from rexha_backend.llm.contract import Request
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft
from rexha_backend.methods.language_model import load_tokens, soft_tokens
from rexha_backend.methods.paper.examples import paper_examples
from rexha_backend.methods.paper.prompt import paper_prompt, particular
from rexha_backend.methods.rexha.method import RexhaMethod
from rexha_backend.planning.plan import Plan
from rexha_backend.store.targets import Target
from rexha_backend.workspace import Workspace


class PaperMethod(RexhaMethod):
    def request(self, pair: Pair, draft: Draft) -> Request:
        settings, tokens, table = self.settings, load_tokens(draft.llm), soft_tokens(pair)
        ids = paper_prompt(pair, tokens, table is not None, settings)
        favoured: tuple[int, ...] = ()
        if settings.copy_bias:
            favoured = tuple(np.setdiff1d(particular(pair, ids, tokens), pair.version.common_ids).tolist())
        return Request(
            ids,
            settings.max_new_tokens,
            tokens.end_id,
            table,
            favoured_ids=favoured,
            favour=settings.copy_bias,
        )

    def unchecked(self, text: str, plan: Plan) -> str:
        return text  # it has no slots

    def examples(self, snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
        return paper_examples(snapshot, [target for target in targets if target.answer], tokens)

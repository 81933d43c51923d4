"""The last stage: serves the model's text if it passes the check, and the composed text if not."""

from collections.abc import Sequence
from functools import cached_property

from cachetools import TTLCache

from rexha_backend.errors import RexhaError
from rexha_backend.llm.contract import Ids
from rexha_backend.methods import open_method
from rexha_backend.methods.base import Draft
from rexha_backend.planning.planners import REMEMBERED_SECONDS
from rexha_backend.plugins import load_policy
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.types import Explanation
from rexha_backend.wording.explanation import explanation_of
from rexha_backend.workspace import Workspace


class VerifyStage:
    def __init__(self, workspace: Workspace) -> None:
        self._settings = workspace.settings
        self._policy = load_policy(workspace)
        # An item's sentences recur for all its shoppers, so most checks are made once.
        self._entailed: TTLCache[tuple[str, str], bool] = TTLCache(50_000, REMEMBERED_SECONDS)

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment(self._settings.verifier, self._settings)

    def load(self) -> None:
        if self._settings.verify:
            _ = self._entailment

    def finish(
        self, drafts: Sequence[Draft], output_ids: Sequence[Ids | None]
    ) -> list[Explanation | RexhaError]:
        finished: list[Explanation | RexhaError] = []
        for draft, ids in zip(drafts, output_ids, strict=True):
            try:
                finished.append(self._finish(draft, ids))
            except RexhaError as error:
                finished.append(error)
        return finished

    def close(self) -> None:
        self._policy.close()

    def _finish(self, draft: Draft, output: Ids | None) -> Explanation:
        plan, method = draft.plan, open_method(draft.method, draft.prompt, self._settings)
        if output is not None and len(output):
            plan, wording = method.finish(draft, output, self._entails)
            if (
                wording
                and (generated := self._policy.review(explanation_of(plan, wording, "generated"))).text
            ):
                return generated
        return self._policy.review(method.compose(plan))

    def _entails(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        known = {pair: answer for pair in pairs if (answer := self._entailed.get(pair)) is not None}
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, self._entailment.entails(new), strict=True))
            self._entailed.update(known)
        return [known[pair] for pair in pairs]

"""What a page gets when even the plan is late: the item's own highlights, which need no model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from cachetools import TTLCache

from rexha_backend.answering.cache import Key
from rexha_backend.answering.stages import Outcome
from rexha_backend.errors import DeadlineExceeded, public
from rexha_backend.explain.context import ContextStage
from rexha_backend.lookup.pair import as_stranger
from rexha_backend.planning.plan import Plan
from rexha_backend.types import Query
from rexha_backend.versions import ModelVersion

REMEMBERED, REMEMBERED_SECONDS = 5000, 60


class ItemTexts:
    """Works in the server's own process, since the context stage is what is busy."""

    def __init__(self, context: ContextStage) -> None:
        self._context = context
        self._thread = ThreadPoolExecutor(1, "late")
        self._plans: TTLCache[object, tuple[ModelVersion, Plan]] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)

    async def answer(self, key: Key) -> Outcome:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._compose, key.query)
        except Exception as error:
            return public(error)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _compose(self, query: Query) -> Outcome:
        catalogue, policy = self._context.catalogue, self._context.policy
        policy.check(query)
        anyones = as_stranger(query)
        state = anyones, policy.revision(), *catalogue.revisions([anyones])
        if (planned := self._plans.get(state)) is None:
            pair = catalogue.item_alone(anyones)
            plan = self._context.plan(pair)
            if not (pair.item.is_built or plan.facts):
                return DeadlineExceeded("The deadline passed before the item's reviews were read.")
            self._plans[state] = planned = pair.version, plan
        version, plan = planned
        own = plan.model_copy(update={"query": query, "provisional": True})
        return policy.review(self._context.compose(own, version))

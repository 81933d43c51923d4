"""What a page gets when even the plan is late: the item's own highlights, which need no model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from cachetools import TTLCache

from rexha_backend.answering.cache import Key
from rexha_backend.answering.stages import Outcome
from rexha_backend.errors import DeadlineExceeded, public
from rexha_backend.explain.brief import Brief
from rexha_backend.explain.context import ContextStage
from rexha_backend.types import Query

REMEMBERED, REMEMBERED_SECONDS = 5000, 60


class ItemTexts:
    """Works in the server's own process, since the context stage is what is busy."""

    def __init__(self, context: ContextStage) -> None:
        self._context = context
        self._thread = ThreadPoolExecutor(1, "late")
        self._briefs: TTLCache[object, Brief] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)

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
        anyones = query.model_copy(
            update={"user_id": "", "personalise": False, "recent_item_ids": (), "interests": ()}
        )
        state = anyones, policy.revision(), *catalogue.revisions([anyones])
        if (brief := self._briefs.get(state)) is None:
            pair = catalogue.item_alone(anyones)
            plan = self._context.plan(pair)
            if not (pair.item.is_built or plan.listings):
                return DeadlineExceeded("The deadline passed before the item's reviews were read.")
            brief = Brief(query=anyones, plan=plan, model_version=pair.version.id, provisional=True)
            self._briefs[state] = brief
        return policy.review(brief.model_copy(update={"query": query}).composed())

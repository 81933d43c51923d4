"""What a stranger would be shown of an item, by the same steps that serve them."""

from rexha_backend.desk.messages import Preview
from rexha_backend.errors import Forbidden, NotFound
from rexha_backend.explain.context import ContextStage
from rexha_backend.types import Query

SHORT, FULL = 120, 400  # characters
UNBUILT = "Its highlights are still to be written. `rexha build` or a running server does that."


def preview(context: ContextStage, item_id: str, full: int = FULL) -> Preview:
    """It ignores `approved_only`, since an editor has to see a text to approve it."""
    query = Query(item_id=item_id, personalise=False, generate=False, max_length=full)
    try:
        context.policy.check(query)
        pair = context.catalogue.item_alone(query, as_if_approved=True)
        plan = context.plan(pair)
        brief = plan.model_copy(update={"query": query.model_copy(update={"max_length": SHORT})})
        short, long = (context.policy.review(context.compose(each, pair.version)) for each in (brief, plan))
    except (Forbidden, NotFound) as error:  # it is blocked, or has just been deleted
        return Preview(notice=str(error))
    notice = long.notice if long.text or pair.item.is_built else UNBUILT
    return Preview(
        label=long.label, short=short.text, full=long.text, notice=notice, disclosure=long.disclosure
    )

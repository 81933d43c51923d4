"""Plans from the item's facts, and asks the version's KnowRec to describe it, if it has one."""

from pathlib import Path

from rexha_backend.errors import NotReady
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft, Entails, Method
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.methods.knowrec.describe import Extra, described, with_rating
from rexha_backend.methods.knowrec.inputs import MAX_TEXT_TOKENS, UNTITLED
from rexha_backend.methods.knowrec.shopper import purchase_names, usual_rating
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.rating_norms import mean_rating
from rexha_backend.settings import RuntimeSettings
from rexha_backend.versions import ModelVersion
from rexha_backend.wording.compose import Wording

CHARACTERS_A_TOKEN = 3  # fewer than is usual, since some of the text will be cut
NO_FACTS = "This item has no catalogue facts to cite."


class KnowRecMethod(Method):
    """`training/knowrec.py` trains its model, on what `examples.py` gives."""

    uses_retrieval = False
    generator = "knowrec"

    def takes_over(self, pair: Pair, usual: Plan, planners: Planners) -> bool:
        if usual.highlights or usual.fit == "poor":
            return False
        # The paper's prompt can use any profile, even one without highlights, but it cannot word facts.
        if pair.item.text if pair.version.prompt == "paper" else not pair.version.knowrec:
            return False
        return bool(planners.of_facts(pair).admitted)

    def plan(self, pair: Pair, planners: Planners) -> Plan:
        plan, facts = planners.of_highlights(pair).outline(), planners.of_facts(pair)
        known = facts.admitted
        if not known or plan.fit == "poor":
            return facts.alone(plan, NO_FACTS)
        ratings = pair.user.tally.ratings if pair.user else {}
        extra = Extra(
            model=pair.version.knowrec,
            title=pair.item.title or UNTITLED,
            facts=tuple(known),
            usual_rating=usual_rating(sum(ratings.values()), mean_rating(ratings), pair.norms),
            rating_scale=pair.rating_scale,
        )
        return facts.alone(plan.model_copy(update={"extra": extra.model_dump(mode="json")}), NO_FACTS)

    def request(self, pair: Pair, draft: Draft) -> Request | None:
        if not (pair.version.knowrec and draft.plan.extra):
            return None
        extra = Extra.model_validate(draft.plan.extra)
        inputs, card = load_model(pair.version.knowrec)
        triples = card.prominence.order(fact.triple for fact in extra.facts)
        ids = inputs.pair(_purchases(pair)[: card.purchases], extra.title, triples)
        length = min(pair.query.max_length // CHARACTERS_A_TOKEN + 2, MAX_TEXT_TOKENS)
        return Request(ids, length, inputs.end_id)

    def model(self, version: ModelVersion, settings: RuntimeSettings) -> str:
        if not version.knowrec:
            raise NotReady(f"Model version {version.id} has no KnowRec. Run `rexha train knowrec`.")
        return str(version.knowrec)

    def open_generator(self, model: str, settings: RuntimeSettings) -> Generator:
        from rexha_backend.methods.knowrec.engine import open_knowrec

        return open_knowrec(Path(model), settings)

    def finish(self, draft: Draft, output: Ids, entails: Entails) -> tuple[Plan, Wording | None]:
        extra = Extra.model_validate(draft.plan.extra)
        assert extra.model  # or there would have been no request
        inputs, card = load_model(extra.model)
        plan = with_rating(draft.plan, extra, card, inputs.surprise(output[0]))
        text, label = inputs.decode(output), self.compose(plan).label
        if not self.settings.verify:
            return plan, Wording(text, label, []) if text else None
        return plan, described(plan, extra, card, text, label)


def _purchases(pair: Pair) -> list[str]:
    """The titles that stand for the shopper, with what they have just looked at first."""
    viewed = (past.profile for past in pair.past if past.kind == "viewed")
    recent = [item.title for item in viewed if item.title and item.family != pair.item.family]
    return [*recent, *purchase_names(pair.history, pair.item.family, pair.rating_scale)]

"""Plans from the item's facts, and asks the version's KnowRec to describe it, if it has one."""

from collections.abc import Sequence
from pathlib import Path

from rexha_backend.errors import NotReady
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.lookup.facts import Triple
from rexha_backend.lookup.pair import Pair
from rexha_backend.methods.base import Draft, Entails, Method
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.methods.knowrec.check import checked
from rexha_backend.methods.knowrec.describe import Extra, described, with_rating
from rexha_backend.methods.knowrec.entries import entries
from rexha_backend.methods.knowrec.inputs import MAX_TEXT_TOKENS, UNTITLED
from rexha_backend.methods.knowrec.shopper import purchase_names, usual_rating
from rexha_backend.methods.knowrec.summary import with_summary
from rexha_backend.methods.knowrec.taste import liking, rated_facts
from rexha_backend.methods.rexha.fact_frames import reworded
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.rating_norms import mean_rating
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.database import Store
from rexha_backend.versions import ModelVersion
from rexha_backend.wording.compose import Wording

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
        return bool(entries(fact.triple for fact in planners.of_facts(pair).admitted))

    def plan(self, pair: Pair, planners: Planners) -> Plan:
        plan, facts = planners.of_highlights(pair).outline(), planners.of_facts(pair)
        known = facts.admitted
        if not known or plan.fit == "poor":
            return facts.alone(plan, NO_FACTS)
        # An item's own ratings say more than its facts can, so the model's is used only where it has none.
        rates = plan.predicted_rating is None and pair.query.generate
        store = planners.catalogue.workspace.store
        extra = Extra(
            model=pair.version.knowrec,
            title=pair.item.title or UNTITLED,
            facts=tuple(known),
            rating=_rating(pair, [fact.triple for fact in known], store) if rates else None,
            rating_scale=pair.rating_scale,
        )
        plan = facts.alone(plan, NO_FACTS)
        if extra.model:
            plan = with_summary(plan, known, load_model(extra.model)[1].summaries)
        link = plan.fact_link and reworded(plan.fact_link)
        return plan.model_copy(update={"extra": extra.model_dump(mode="json"), "fact_link": link})

    def request(self, pair: Pair, draft: Draft) -> Request | None:
        if not (pair.version.knowrec and draft.plan.extra):
            return None
        extra = Extra.model_validate(draft.plan.extra)
        inputs, card = load_model(pair.version.knowrec)
        _, title, facts = card.ordered((pair.item.description, extra.title, list(extra.entries)))
        ids = inputs.pair(_purchases(pair)[: card.purchases], title, facts)
        return Request(ids, MAX_TEXT_TOKENS, inputs.end_id)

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
        plan = with_rating(draft.plan, extra, inputs.surprise(output[0]))
        text, label = inputs.decode(output), self.compose(plan).label
        if not self.settings.verify:
            return plan, Wording(text, label, []) if text else None
        sentences = checked(text, extra.title, list(extra.entries), card.lexicon, entails)
        # The composed text may have had room for a link that this one lacks, so only its claims can tell.
        plan = plan.model_copy(update={"personalised": False})
        return plan, described(plan, extra, card, sentences, label)


def _rating(pair: Pair, facts: Sequence[Triple], store: Store) -> float | None:
    """From the facts' biases, and the shopper's bias and taste."""
    mean = mean_rating(pair.norms.ratings)
    if mean is None or not pair.version.knowrec:
        return None
    (low, high), card = pair.rating_scale, load_model(pair.version.knowrec)[1]
    if card.spread:
        with store.read() as conn:
            rated = rated_facts(conn, pair.history, pair.norms, pair.rating_scale)
        own = mean + (high - low) * liking(facts, rated, card.biases, card.spread, pair.norms.user_prior)
    else:
        ratings = pair.user.tally.ratings if pair.user else {}
        own = usual_rating(sum(ratings.values()), mean_rating(ratings), pair.norms) or mean
    return own + (high - low) * card.biases(facts)


def _purchases(pair: Pair) -> list[str]:
    """The titles that stand for the shopper, with what they have just looked at first."""
    viewed = (past.profile for past in pair.past if past.kind == "viewed")
    recent = [item.title for item in viewed if item.title and item.family != pair.item.family]
    return [*recent, *purchase_names(pair.history, pair.item.family, pair.rating_scale)]

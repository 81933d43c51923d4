"""Makes a plan fit for a language other than English."""

from rexha_backend.languages import NAMES
from rexha_backend.languages.messages import Messages
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.facts import NO_POINTS
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact


def translated_plan(plan: Plan, pair: Pair) -> Plan:
    """Without the parts that only English has words for: a link through a fact, and a list cut short."""
    facts = [fact for fact in plan.facts if not fact.value.endswith(" and more")]
    only_praise = plan.highlights and plan.highlights[0].polarity > 0 and not plan.drawback
    # Few complaints can be quoted, so the rating keeps a text from flattering.
    if (plan.fit == "poor" and plan.facts) or (plan.fit == "mixed" and only_praise):
        facts = [_rating(pair)]
    notice = "" if plan.highlights or facts else plan.notice or NO_POINTS.format(NAMES[plan.language])
    return plan.model_copy(update={"facts": tuple(facts), "fact_link": None, "notice": notice})


def _rating(pair: Pair) -> PlannedFact:
    messages, tally = Messages(pair.language), pair.item.tally
    mean, best = round(tally.mean_rating or 0, 1), pair.rating_scale[1]
    text = messages.ngettext(
        "Mean rating: {mean} out of {best}, from {count} rating.",
        "Mean rating: {mean} out of {best}, from {count} ratings.",
        sum(tally.ratings.values()),
        mean=messages.number(mean),
        best=messages.number(best),
    )
    fact = Fact.of_rating(f"{mean:.1f} out of {best:g}")
    claim = PlannedClaim(about="item", text=text, evidence=(fact.evidence(pair.query.item_id),))
    return PlannedFact(relation=fact.relation, value=fact.value, claim=claim)

"""Which facts say in a line what an item is. The products are invented."""

from rexha_backend.lookup.facts import Fact
from rexha_backend.methods.knowrec.summary import with_summary
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact
from rexha_backend.store.relations import learn_summaries
from rexha_backend.types import Query

LINE = "Black Tea with Dried Peach & Ginger Pieces"
SLOGAN = "Some say that mornings were made for it."


def tea(fruit):
    line = LINE.replace("Peach", fruit)
    facts = [
        ("tagline", line),
        ("not sold as", line),
        ("excludes", line),
        ("warning", "Keep the leaves away from heat and damp"),
        ("recipe", f"Pour boiling water over {fruit} slices, cover, strain, chill and serve"),
    ]
    return f"Black leaves with ginger and {fruit}. Keep away from heat and damp.", f"{fruit} Sunrise", facts


def planned(summaries, **options):
    claim = PlannedClaim(about="item", text=SLOGAN, evidence=())
    quote = PlannedFact(relation="description", value=SLOGAN, quoted=True, claim=claim)
    plan = Plan(query=Query(item_id="tea", **options), model_version="v", facts=[quote])
    return [each.claim for each in with_summary(plan, [Fact("fact-1", "tagline", LINE)], summaries).facts]


def test_only_a_line_that_restates_the_item_can_do_without_its_heading():
    teas = [tea(fruit) for fruit in ("Peach", "Mango", "Lemon")]
    assert learn_summaries(teas) == {"tagline"}
    assert not learn_summaries(teas[:2])


def test_a_summary_takes_the_place_of_the_descriptions_sentence():
    (claim,) = planned({"tagline"})
    assert claim.text == f"{LINE}."
    assert [(each.id, each.quote) for each in claim.evidence] == [("fact-1", f"tagline: {LINE}")]


def test_the_sentence_stays_if_it_meets_an_interest_or_no_summary_will_do():
    for claims in (
        planned(set()),
        planned({"tagline"}, interests=["mornings"]),
        planned({"tagline"}, max_length=len(LINE)),
    ):
        assert [claim.text for claim in claims] == [SLOGAN]

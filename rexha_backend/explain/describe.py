"""Turns KnowRec's output into an explanation."""

from pathlib import Path

from rexha_backend.explain.brief import Brief
from rexha_backend.explain.compose import Wording
from rexha_backend.explain.plan import Said
from rexha_backend.knowrec.card import load_model
from rexha_backend.knowrec.grounding import ground
from rexha_backend.knowrec.inputs import UNTITLED
from rexha_backend.llm.contract import Ids
from rexha_backend.lookup.facts import Fact
from rexha_backend.ratings import shown_rating
from rexha_backend.types import Explanation

MIN_FACTS = 2  # a text that states fewer says less than the fallback


def with_rating(brief: Brief, model: Path, output: Ids) -> Brief:
    """An item's own ratings say more than its facts can, so the model's is used only where it has none."""
    plan, dossier = brief.plan, brief.plan.dossier
    if plan.predicted_rating is not None or not dossier or dossier.usual_rating is None:
        return brief
    low, high = dossier.rating_scale
    inputs, card = load_model(model)
    surprise = card.biases(fact.triple for fact in dossier.facts) + inputs.surprise(output[0])
    rating = dossier.usual_rating + surprise * (high - low)
    rated = plan.model_copy(update={"predicted_rating": shown_rating(rating, dossier.rating_scale)})
    return brief.model_copy(update={"plan": rated})


def described(brief: Brief, model: Path, output: Ids, verify: bool) -> Explanation | None:
    """The true part of the model's text, then what links the item to the shopper. None if too little is."""
    (inputs, card), dossier, query = load_model(model), brief.plan.dossier, brief.query
    assert dossier
    text, label = inputs.decode(output), brief.composed().label
    if not verify:
        return brief.explanation(Wording(text, label, []), "generated") if text else None
    by_triple = {fact.triple: fact for fact in dossier.facts}
    for link in dict.fromkeys([dossier.shared, None]):
        room = query.max_length - (len(link.text) + 1 if link else 0)
        sentences = ground(text, dossier.title, list(by_triple), card.lexicon, room)
        if sum(len(sentence.facts) for sentence in sentences) < min(MIN_FACTS, len(by_triple)):
            continue
        said = []
        for sentence in sentences:
            cited = [Fact.of_title(dossier.title)] * (sentence.names_item and dossier.title != UNTITLED)
            cited += [by_triple[triple] for triple in sentence.facts]
            if cited:
                evidence = tuple(fact.evidence(query.item_id) for fact in cited)
                said.append(Said(about="item", text=sentence.text, evidence=evidence))
        kept = " ".join([*(each.text for each in said), *([link.text] if link else [])])
        return brief.explanation(Wording(kept, label, [*said, *(link.claims if link else ())]), "generated")
    return None

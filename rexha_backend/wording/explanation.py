"""Turns a wording into a finished explanation, with its evidence numbered."""

import hashlib
from typing import Literal

from rexha_backend.planning.plan import Plan, PlannedClaim
from rexha_backend.types import Caveat, Claim, Evidence, Explanation
from rexha_backend.wording.compose import Wording, complaint_words, compose, style_of
from rexha_backend.wording.notes import disclosure_of, reasons_of
from rexha_backend.wording.slots import out_of
from rexha_backend.words import capitalised

TOO_SHORT = "Nothing true about this item fits in the length that was asked for."


def composed_explanation(plan: Plan) -> Explanation:
    if wording := compose(plan, style_of(plan.query.item_id), plan.query.max_length):
        return explanation_of(plan, wording, "extractive")
    return explanation_of(plan, Wording("", "", []), "none", plan.notice or TOO_SHORT)


def explanation_of(
    plan: Plan, wording: Wording, source: Literal["generated", "extractive", "none"], notice: str = ""
) -> Explanation:
    cited: dict[Evidence, int] = {}

    def cite(claim: PlannedClaim) -> tuple[int, ...]:
        return tuple(cited.setdefault(evidence, len(cited)) for evidence in claim.evidence)

    query, text = plan.query, wording.text
    claims = tuple(Claim(about=each.about, text=each.text, evidence=cite(each)) for each in wording.claims)
    caveats = tuple(
        Caveat(
            aspect=complaint.label.lower(),
            text=capitalised(complaint_words(complaint, *out_of(complaint, plan.reviews))),
            reviews=complaint.reviewers,
            of_reviews=plan.reviews,
            evidence=cite(complaint.claim),
        )
        for complaint in plan.caveats
    )
    personalised = bool(text) and (plan.personalised or any(claim.about == "user" for claim in claims))
    identity = "\n".join([plan.model_version, query.user_id, query.item_id, text])
    return Explanation(
        explanation_id=hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).hexdigest(),
        user_id=query.user_id,
        item_id=query.item_id,
        text=text,
        label=wording.label,
        source=source,
        method=plan.method,
        language=plan.language,
        fit=plan.fit,
        predicted_rating=plan.predicted_rating,
        personalised=personalised,
        claims=claims,
        evidence=tuple(cited),
        caveats=caveats,
        provisional=plan.provisional,
        notice=notice,
        model_version=plan.model_version,
        disclosure=disclosure_of(plan, source == "generated", personalised) if text else "",
        reasons=reasons_of(plan, wording.claims),
    )

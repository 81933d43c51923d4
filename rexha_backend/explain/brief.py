"""Turns a wording into a finished explanation, with its evidence numbered."""

import hashlib
from typing import Literal

from rexha_backend.explain.compose import Wording, complaint_words, compose, style_of
from rexha_backend.explain.plan import Plan, Said
from rexha_backend.types import Caveat, Claim, Evidence, Explanation, Query, Record
from rexha_backend.words import capitalised

TOO_SHORT = "Nothing true about this item fits in the length that was asked for."


class Brief(Record):
    """Everything that a pair's explanation is made from, besides the model's text."""

    query: Query
    plan: Plan
    model_version: str
    personalised: bool = False  # its composed text differs from a stranger's
    provisional: bool = False

    def composed(self) -> Explanation:
        if wording := compose(self.plan, style_of(self.query.item_id), self.query.max_length):
            return self.explanation(wording, "extractive")
        return self.explanation(Wording("", "", []), "none", self.plan.notice or TOO_SHORT)

    def explanation(
        self, wording: Wording, source: Literal["generated", "extractive", "none"], notice: str = ""
    ) -> Explanation:
        cited: dict[Evidence, int] = {}

        def cite(said: Said) -> tuple[int, ...]:
            return tuple(cited.setdefault(evidence, len(cited)) for evidence in said.evidence)

        plan, text = self.plan, wording.text
        claims = tuple(
            Claim(about=said.about, text=said.text, evidence=cite(said)) for said in wording.claims
        )
        caveats = tuple(
            Caveat(
                aspect=note.label.lower(),
                text=capitalised(complaint_words(note, plan.reviews)),
                reviews=note.reviewers,
                of_reviews=plan.reviews,
                evidence=cite(note.claim),
            )
            for note in plan.caveats
        )
        identity = "\n".join([self.model_version, self.query.user_id, self.query.item_id, text])
        return Explanation(
            explanation_id=hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).hexdigest(),
            user_id=self.query.user_id,
            item_id=self.query.item_id,
            text=text,
            label=wording.label,
            source=source,
            method=plan.method,
            fit=plan.fit,
            predicted_rating=plan.predicted_rating,
            personalised=bool(text) and (self.personalised or any(claim.about == "user" for claim in claims)),
            claims=claims,
            evidence=tuple(cited),
            caveats=caveats,
            provisional=self.provisional,
            notice=notice,
            model_version=self.model_version,
        )

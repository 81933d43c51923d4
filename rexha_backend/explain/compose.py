"""Turns notes into a finished explanation, in their own plain words when no model's text is used."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from rexha_backend.explain.notes import Complaint, Note, Plan, Said, listed, sentence, style_of
from rexha_backend.profiles.words import singular_verb
from rexha_backend.types import Caveat, Evidence, Explanation, Query, Record

TOO_SHORT = "Nothing true about this item fits in the length that was asked for."
UNSUPPORTED = "What this item's reviews seem to say did not pass the check against their words."
_REPORTING = ("say {}", "report that {}", "note that {}")


class Brief(Record):
    """Everything that a pair's explanation is made from, besides the model's text."""

    query: Query
    plan: Plan
    model_version: str
    provisional: bool = False

    def extractive(self) -> Explanation:
        """The longest plain text that fits. It only repeats the notes, so it is safe without a model."""
        plan = self.plan
        if not plan.notes:
            return self.explanation("", "none", [], notice=plan.notice or UNSUPPORTED)
        link = [plan.link] if plan.link else []
        shorter = [[note] for note in plan.notes] if len(plan.required) == 1 else [plan.required[1:]]
        choices = [link + list(plan.notes[:2]), link + plan.required, list(plan.notes[:2]), *shorter]
        for shared in dict.fromkeys([plan.dossier.shared if plan.dossier else None, None]):
            for notes in choices:
                text = _plain(plan, notes, style_of(self.query.item_id)) + (
                    f" {shared.text}" if shared else ""
                )
                if len(text) <= self.query.max_length:
                    said: list[Note | Said] = [*notes, *(shared.claims if shared else ())]
                    return self.explanation(text, "extractive", said)
        return self.explanation("", "none", [], notice=TOO_SHORT)

    def explanation(
        self,
        text: str,
        source: Literal["generated", "extractive", "none"],
        said: Sequence[Note | Said],
        notice: str = "",
    ) -> Explanation:
        cited: dict[Evidence, int] = {}

        def cite(note: Note | Said) -> tuple[int, ...]:
            return tuple(cited.setdefault(evidence, len(cited)) for evidence in note.evidence)

        claims = tuple(note.claim(cite(note)) for note in said)
        caveats = tuple(_caveat(complaint, cite(complaint.note)) for complaint in self.plan.complaints)
        identity = "\n".join([self.model_version, self.query.user_id, self.query.item_id, text])
        return Explanation(
            explanation_id=hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).hexdigest(),
            user_id=self.query.user_id,
            item_id=self.query.item_id,
            text=text,
            source=source,
            method=self.plan.method,
            fit=self.plan.fit,
            predicted_rating=self.plan.predicted_rating,
            personalised=bool(text) and (self.plan.steered or any(c.about == "user" for c in claims)),
            claims=claims,
            evidence=tuple(cited),
            caveats=caveats,
            provisional=self.provisional,
            notice=notice,
            model_version=self.model_version,
        )


def _plain(plan: Plan, notes: list[Note], style: int) -> str:
    if notes[0].voice == "catalogue":
        return listed(notes)
    if notes[-1].voice == "catalogue":
        return f"{_plain(plan, notes[:-1], style)} {listed(notes[-1:])}"
    link = notes[0] if notes[0].voice == "you" else None
    lead, *others = notes[1:] if link else notes
    verb = _REPORTING[style % len(_REPORTING)]
    first = _reported(lead, plan.item, verb)
    if link:
        first = f"{link.claim(()).text[:-1]}, and {first}{' too' * link.says_the_same_as(lead)}"
    if not others:
        return sentence(first)
    (second,) = others
    same_voice = lead.voice == second.voice and (lead.voice == "many" or lead.shares_author(second))
    who = "another" if lead.voice == second.voice == "one" and not same_voice else "one reviewer"
    if second.polarity < lead.polarity:
        return f"{sentence(first)} {sentence('however, ' + _reported(second, plan.pronoun, 'say {}', who))}"
    if link:
        return f"{sentence(first)} {sentence(_reported(second, plan.pronoun, 'add that {}', who))}"
    if not same_voice:
        who = "one" if lead.voice == "many" else who
        return sentence(f"{first}, and {_reported(second, plan.pronoun, 'add that {}', who)}")
    continues = (lead.part, lead.verb) == (second.part, second.verb) and lead.verb == "is"
    return sentence(f"{first} and {second.predicate if continues else second.clause(plan.pronoun)}")


def _reported(note: Note, item: str, verb: str, who: str = "one reviewer") -> str:
    said = verb.format(note.clause(item))
    return f"reviewers {said}" if note.voice == "many" else f"{who} {singular_verb(said)}"


def _caveat(complaint: Complaint, evidence: tuple[int, ...]) -> Caveat:
    note = complaint.note
    said = f"find fault with the {note.aspect}" if note.part else f"say {note.clause()}"
    return Caveat(
        aspect=note.aspect,
        text=f"{complaint.reviews} of {complaint.of_reviews} reviews {said}.",
        reviews=complaint.reviews,
        of_reviews=complaint.of_reviews,
        evidence=evidence,
    )

"""What the judge reads for a claim: the whole sentences that it cites, taken from the reviews themselves."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rexha_backend.lookup.facts import Fact
from rexha_backend.reading.sentences import split
from rexha_backend.store.contents import all_reviews
from rexha_backend.types import Claim, Evidence, Explanation
from rexha_backend.words import stems
from rexha_backend.workspace import Workspace

TITLE = Fact.of_title("").id
_SPEAKER = re.compile(r"(?:[\w,]+ of )?[\w,]+ reviewers|^(?:Many|Several|Some|Others)\b")


class Cited(NamedTuple):
    claim: Claim
    premises: tuple[str, ...]  # a quote that its review does not hold gives none

    @property
    def pair(self) -> tuple[str, str]:
        return "\n".join(self.premises), self.claim.text


def cited_claims(workspace: Workspace, explanations: Sequence[Explanation]) -> list[Cited]:
    ids = {evidence.id for each in explanations for evidence in each.evidence if _is_quote(evidence)}
    with workspace.store.read() as conn:
        sentences = {row.id: split(row.title) + split(row.text) for row in all_reviews(conn) if row.id in ids}
    return [
        Cited(claim, _premises(claim, [each.evidence[at] for at in claim.evidence], sentences))
        for each in explanations
        for claim in each.claims
    ]


def served_sentences(workspace: Workspace, explanations: Sequence[Explanation]) -> list[Cited]:
    """Each sentence of each text, as it is served, with the whole sentences behind the claims that it tells.

    A count is given as a premise, since code writes it and no more than three sentences are cited.
    """
    cited = iter(cited_claims(workspace, explanations))
    served = []
    for explanation in explanations:
        claims = [next(cited) for _ in explanation.claims]
        sentences = [explanation.text] if not explanation.reasons else split(explanation.text)
        told: list[list[Cited]] = [[] for _ in sentences]
        for each in claims:
            own = stems(each.claim.text, 3)
            told[max(range(len(sentences)), key=lambda at: len(own & stems(sentences[at], 3)))].append(each)
        for text, own in zip(sentences, told, strict=True):
            premises = [_attributed(each, premise) for each in own for premise in each.premises]
            if premises:
                premises += [f"{speaker.capitalize()} said so." for speaker in _SPEAKER.findall(text)]
            if text:
                served.append(Cited(Claim(about="item", text=text, evidence=()), tuple(premises)))
    return served


def _attributed(cited: Cited, premise: str) -> str:
    return f'A reviewer wrote: "{premise}"' if cited.claim.about == "item" else premise


def _is_quote(evidence: Evidence) -> bool:
    """History without a span is a deed, such as "rated 5 out of 5"."""
    return evidence.kind == "review" or (evidence.kind == "history" and evidence.end > 0)


def _premises(claim: Claim, cited: Sequence[Evidence], sentences: dict[str, list[str]]) -> tuple[str, ...]:
    """A claim about the shopper says who wrote or did what, and of which item, so its premises do too."""
    titles = {each.item_id: each.quote.partition(": ")[2] for each in cited if each.id == TITLE}
    premises = []
    for evidence in cited:
        item = titles.get(evidence.item_id, "an earlier purchase")
        if _is_quote(evidence):
            own = sentences.get(evidence.id, [])
            who = "you" if evidence.kind == "history" else "a reviewer"
            # A sentence that is the quote comes before one that only holds it.
            for whole in sorted((each for each in own if evidence.quote in each), key=len)[:1]:
                premises.append(whole if claim.about == "item" else f'Of {item}, {who} wrote: "{whole}"')
        elif evidence.kind == "history":
            verb, *rest = evidence.quote.split()
            premises.append(" ".join(["You", verb, item, *rest]) + ".")
        elif evidence.id != TITLE or claim.about == "item":
            premises.append(evidence.quote)
    return tuple(premises)

"""What the judge reads for a claim: the whole sentences that it cites, taken from the reviews themselves."""

from collections.abc import Sequence
from typing import NamedTuple

from rexha_backend.lookup.facts import Fact
from rexha_backend.reading.sentences import split
from rexha_backend.store.contents import all_reviews
from rexha_backend.types import Claim, Evidence, Explanation
from rexha_backend.workspace import Workspace

TITLE = Fact.of_title("").id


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

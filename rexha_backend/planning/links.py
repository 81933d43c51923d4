"""Finds what ties one of an item's highlights to the shopper."""

from collections.abc import Callable, Iterator

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.past import PastItem
from rexha_backend.lookup.profiles import Profile
from rexha_backend.planning.plan import Link, PlannedClaim
from rexha_backend.plugins import Policy
from rexha_backend.types import Evidence
from rexha_backend.words import sentence, stems

MAY_MATCH = 0.5  # the cosine from which the checker is asked whether two highlights say the same
MOST_TRIED = 3
TRIVIAL = 0.09  # a point that makes up this share of all opinions ties nothing together
MAX_TITLE = 60

_DEEDS = {"rated": "You rated {} highly.", "bought": "You bought {}.", "viewed": "You looked at {}."}


class Links:
    """`holds` asks the checker."""

    def __init__(self, pair: Pair, policy: Policy, holds: Callable[[Question], bool]) -> None:
        self._pair, self._policy, self._holds = pair, policy, holds
        self._past = [past for past in pair.past if past.profile.family != pair.item.family]

    def find(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        if highlight.quoted or highlight.health or highlight.safety:
            return None
        link = self._own_words(highlight, vector)
        if link or highlight.polarity < 0 or highlight.broad or highlight.commonness > TRIVIAL:
            return link
        return self._shared_highlight(highlight, vector)

    def _own_words(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        user = self._pair.user
        if not user:
            return None
        this_item = {self._pair.item.id, *(source.item_id for source in highlight.sources)}
        for taste, _ in _nearest(user.tally.highlights, user.vectors @ vector, highlight.polarity):
            source = next((each for each in taste.sources if each.item_id not in this_item), None)
            if not source or not self._policy.admits(evidence := source.evidence("history")):
                continue
            past = next((each for each in self._past if each.profile.id == source.item_id), None)
            if not (past and past.profile.is_built) or past.profile.tally.delicate:
                continue
            if self._says(source.quote, highlight.statement):
                title = self._title(past) if highlight.polarity > 0 else ""
                text = sentence(f"of {title or 'an earlier purchase'}, you said that {highlight.statement}")
                cited = (evidence, Fact.of_title(title).evidence(source.item_id)) if title else (evidence,)
                claims = (PlannedClaim(about="user", text=text, evidence=cited),)
                return Link(
                    kind="praised" if highlight.polarity > 0 else "minded", title=title, claims=claims
                )
        return None

    def _shared_highlight(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        matches = [
            (cosine, past, theirs)
            for past in self._past
            if past.kind and not past.profile.tally.delicate
            for theirs, cosine in _nearest(past.profile.tally.highlights, past.profile.vectors @ vector, 1)
        ]
        for _, past, theirs in sorted(matches, key=lambda match: -match[0])[:MOST_TRIED]:
            admitted = theirs.admitted(self._policy.admits, "review")
            if not (past.kind and admitted and admitted.is_shared and (title := self._title(past))):
                continue
            if quote := next((e for e in admitted.cited() if self._says(e.quote, highlight.statement)), None):
                named = Fact.of_title(title).evidence(past.profile.id)
                deed = PlannedClaim(
                    about="user", text=_DEEDS[past.kind].format(title), evidence=(_deed(past), named)
                )
                alike = PlannedClaim(
                    about="user",
                    text=sentence(f"of {title}, reviewers say {highlight.statement}"),
                    evidence=(quote, named),
                )
                if self._policy.admits(deed.evidence[0]):
                    return Link(kind=past.kind, title=title, claims=(deed, alike))
        return None

    def _says(self, quote: str, statement: str) -> bool:
        """A link says this of another item, and the checker alone takes any swirl for a caramel one."""
        return stems(statement) <= stems(quote) and self._holds(Question.supports(quote, statement))

    def _title(self, past: PastItem) -> str:
        title = usable_title(past.profile, self._policy)
        return title if title != self._pair.item.title else ""


def usable_title(item: Profile, policy: Policy) -> str:
    """Empty if a text may not name the item."""
    title = " ".join(item.title.split())
    fits = 0 < len(title) <= MAX_TITLE
    return (
        title
        if fits and policy.admits(Fact.of_title(title).evidence(item.id)) and policy.allows(item.id)
        else ""
    )


def _nearest(
    highlights: tuple[Highlight, ...], cosines: np.ndarray, polarity: int
) -> Iterator[tuple[Highlight, float]]:
    near = [at for at in np.flatnonzero(cosines >= MAY_MATCH) if highlights[at].polarity == polarity]
    for at in sorted(near, key=lambda at: -cosines[at])[:MOST_TRIED]:
        yield highlights[at], float(cosines[at])


def _deed(past: PastItem) -> Evidence:
    return Evidence(kind="history", id=past.review_id, item_id=past.profile.id, quote=past.deed)

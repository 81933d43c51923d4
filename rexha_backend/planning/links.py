"""Finds what ties one of an item's highlights to the shopper."""

from collections.abc import Callable

import numpy as np

from rexha_backend.highlights.checker import Question
from rexha_backend.highlights.highlight import Highlight, Source, names
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.past import PastItem
from rexha_backend.lookup.profiles import Profile
from rexha_backend.planning.plan import Link, PlannedClaim
from rexha_backend.plugins import Policy
from rexha_backend.types import Evidence
from rexha_backend.words import sentence

MAY_MATCH = 0.45  # the cosine from which two highlights with one topic mean the same by it
SAME_QUALITY = 0.7  # from here, their statements need not name the topic
MOST_TRIED = 3
TRIVIAL = 0.04  # a point that makes up this share of all opinions ties nothing together
MOST_RISK = 0.15
MAX_TITLE = 60

_DEEDS = {"rated": "You rated {} highly.", "bought": "You bought {}.", "viewed": "You looked at {}."}


class Links:
    """`holds` asks the checker."""

    def __init__(self, pair: Pair, policy: Policy, holds: Callable[[Question], bool]) -> None:
        self._pair, self._policy, self._holds = pair, policy, holds
        self._past = [past for past in pair.past if past.profile.family != pair.item.family]

    def find(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        """A link is on the topic alone, since two items seldom deserve the very same statement."""
        if not highlight.topic or highlight.health or highlight.safety:
            return None
        if not self._policy.admits(highlight.sources[0]._replace(quote=highlight.topic).evidence()):
            return None
        if highlight.polarity < 0:
            return self._own_words(highlight, vector)
        if (
            highlight.broad
            or highlight.everyday
            or highlight.risk > MOST_RISK
            or highlight.sure_reviewers < 2
        ):
            return None
        own_words = self._own_words(highlight, vector)
        return own_words or (
            None if highlight.commonness > TRIVIAL else self._shared_topic(highlight, vector)
        )

    def _own_words(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        user, topic, is_praise = self._pair.user, highlight.topic, highlight.polarity > 0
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
            if (
                is_praise
                and names(source.quote[source.start : source.end], topic)
                and (title := self._title(past))
            ):
                cited = evidence, Fact.of_title(title).evidence(source.item_id)
                text = f"You praised {title} for its {topic}."
                claim = PlannedClaim(about="user", text=text, evidence=cited)
                return Link(kind="praised", title=title, topic=topic, claims=(claim,))
            # "Too sweet" and "not sweet" have one topic, so a complaint must be the same one.
            if not is_praise and names(source.quote, topic) and self._says(source, highlight):
                text = sentence(f"of an earlier purchase, you said that {highlight.statement}")
                claim = PlannedClaim(about="user", text=text, evidence=(evidence,))
                return Link(kind="minded", title="", topic=topic, claims=(claim,))
        return None

    def _shared_topic(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        matches = [
            (cosine, past, theirs, topic)
            for past in self._past
            if past.kind and not past.profile.tally.delicate
            for theirs, cosine in _nearest(past.profile.tally.highlights, past.profile.vectors @ vector, 1)
            if (topic := highlight.shared_topic(theirs))
            and not (theirs.health or theirs.broad or theirs.everyday)
            if cosine >= SAME_QUALITY or all(names(each.statement, topic) for each in (highlight, theirs))
        ]
        for _, past, theirs, topic in sorted(matches, key=lambda match: -match[0])[:MOST_TRIED]:
            [admitted] = self._policy.screen([theirs], "review")
            if not (past.kind and admitted and admitted.is_shared and (title := self._title(past))):
                continue
            named = Fact.of_title(title).evidence(past.profile.id)
            deed = PlannedClaim(
                about="user", text=_DEEDS[past.kind].format(title), evidence=(_deed(past), named)
            )
            alike = PlannedClaim(
                about="user",
                text=f"Reviewers praise {title} for its {topic}.",
                evidence=(*admitted.cited(), named),
            )
            if self._policy.admits(deed.evidence[0]):
                return Link(kind=past.kind, title=title, topic=topic, claims=(deed, alike))
        return None

    def _says(self, source: Source, highlight: Highlight) -> bool:
        """The checker reads only English."""
        is_readable = source.language == ENGLISH
        return is_readable and self._holds(Question.supports(source.quote, highlight.statement))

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
) -> list[tuple[Highlight, float]]:
    near = [
        (highlights[at], cosine)
        for at, cosine in enumerate(cosines.tolist())
        if cosine >= MAY_MATCH and highlights[at].polarity == polarity
    ]
    return sorted(near, key=lambda match: -match[1])[:MOST_TRIED]


def _deed(past: PastItem) -> Evidence:
    return Evidence(kind="history", id=past.review_id, item_id=past.profile.id, quote=past.deed)

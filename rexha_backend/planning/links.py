"""Finds what ties one of an item's highlights to the shopper."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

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
from rexha_backend.words import sentence, stem, words

MAY_MATCH = 0.45  # the cosine from which two highlights with one topic mean the same by it
SAME_QUALITY = 0.6  # the same, for a topic that much of the catalogue has, such as "flavor"
# Cosines between two items' reviews. A strap's comfort says nothing of a pedal's. Headphones and a speaker
# are only related, so it takes the same particular quality to link them.
ALIKE, RELATED = 0.75, 0.65
MOST_TRIED = 3
MOST_RISK = 0.2
MAX_TITLE = 60

_DEEDS = {"rated": "You rated {} highly.", "bought": "You bought {}.", "viewed": "You looked at {}."}


class Links:
    """`holds` asks the checker."""

    def __init__(self, pair: Pair, policy: Policy, holds: Callable[[Question], bool]) -> None:
        self._pair, self._policy, self._holds = pair, policy, holds
        self._past = [
            past
            for past in pair.past
            if past.profile.family != pair.item.family
            and past.profile.is_built
            and not past.profile.tally.delicate
        ]

    @cached_property
    def _related(self) -> dict[str, tuple[PastItem, str]]:
        """By id, the earlier items that praise may be linked to, each with its title."""
        near = (past for past in self._past if _likeness(past.profile, self._pair.item) >= RELATED)
        return {past.profile.id: (past, title) for past in near if (title := self._title(past))}

    def find(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        """A link is on the topic alone, since two items seldom deserve the very same statement."""
        if not highlight.topic or highlight.health or highlight.safety:
            return None
        if highlight.polarity > 0 and not (self._related and self._may_link(highlight)):
            return None
        if not self._policy.admits(highlight.sources[0]._replace(quote=highlight.topic).evidence()):
            return None
        if highlight.polarity < 0:
            return self._minded(highlight, vector)
        return (
            self._praised(highlight, vector)
            or self._shared_topic(highlight, vector)
            or self._in_title(highlight)
        )

    def _may_link(self, praise: Highlight) -> bool:
        if praise.broad or praise.odd_topic or praise.risk > MOST_RISK:
            return False
        return praise.is_shared and not _is_the_item(praise.topic, self._pair.item)

    def _is_strained(self, past: PastItem, cosine: float, *points: Highlight) -> bool:
        is_particular = cosine >= SAME_QUALITY and not any(each.broad or each.everyday for each in points)
        return not is_particular and _likeness(past.profile, self._pair.item) < ALIKE

    def _own_words(
        self, highlight: Highlight, vector: np.ndarray
    ) -> Iterator[tuple[Source, Evidence, float]]:
        """The shopper's opinions of other items that are near it, each with its cosine."""
        if not (user := self._pair.user):
            return
        this_item = {self._pair.item.id, *(source.item_id for source in highlight.sources)}
        for taste, cosine in _nearest(user.tally.highlights, user.vectors @ vector, highlight):
            for source in (each for each in taste.sources if each.item_id not in this_item):
                if self._policy.admits(evidence := source.evidence("history")):
                    yield source, evidence, cosine

    def _praised(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        topic = highlight.topic
        for source, evidence, cosine in self._own_words(highlight, vector):
            if source.item_id in self._related and names(source.quote[source.start : source.end], topic):
                past, title = self._related[source.item_id]
                if not (_is_the_item(topic, past.profile) or self._is_strained(past, cosine, highlight)):
                    cited = evidence, Fact.of_title(title).evidence(source.item_id)
                    claim = PlannedClaim(
                        about="user", text=f"You praised the {topic} of {title}.", evidence=cited
                    )
                    return Link(kind="praised", title=title, topic=topic, claims=(claim,))
        return None

    def _minded(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        """ "Too sweet" and "not sweet" have one topic, so a complaint must be the same one."""
        usable = {each.profile.id for each in self._past}
        own = (each for each in self._own_words(highlight, vector) if each[0].item_id in usable)
        for source, evidence, _ in islice(own, MOST_TRIED):
            if names(source.quote, highlight.topic) and self._says(source, highlight):
                text = sentence(f"of an earlier purchase, you said that {highlight.statement}")
                claim = PlannedClaim(about="user", text=text, evidence=(evidence,))
                return Link(kind="minded", title="", topic=highlight.topic, claims=(claim,))
        return None

    def _shared_topic(self, highlight: Highlight, vector: np.ndarray) -> Link | None:
        matches = [
            (cosine, past, title, theirs, topic)
            for past, title in self._related.values()
            for theirs, cosine in _nearest(
                past.profile.tally.highlights, past.profile.vectors @ vector, highlight
            )
            if (topic := highlight.shared_topic(theirs)) and not (theirs.health or theirs.risk > MOST_RISK)
            if not (theirs.odd_topic and topic == theirs.topic)
            if not (_is_the_item(topic, past.profile) or _is_the_item(topic, self._pair.item))
            # A "coffee flavor" and a "flavor" share only the vague half.
            if highlight.everyday >= theirs.everyday
            and not self._is_strained(past, cosine, highlight, theirs)
        ]
        for _, past, title, theirs, topic in sorted(matches, key=lambda match: -match[0]):
            [admitted] = self._policy.screen([theirs], "review")
            if past.kind and admitted and admitted.is_shared and (deed := self._deed(past, title)):
                cited = *admitted.cited(), deed.evidence[1]
                alike = PlannedClaim(
                    about="user", text=f"Reviewers praise the {topic} of {title}.", evidence=cited
                )
                return Link(kind=past.kind, title=title, topic=topic, claims=(deed, alike))
        return None

    def _in_title(self, highlight: Highlight) -> Link | None:
        """As with "caramel", for one who bought the Caramel Cone."""
        topic = highlight.topic
        for past, title in self._related.values():
            # A title's last word says what the item is.
            is_named = names(title.rpartition(" ")[0], topic) and not _is_the_item(topic, past.profile)
            is_alike = _likeness(past.profile, self._pair.item) >= ALIKE
            if is_named and is_alike and past.kind and (deed := self._deed(past, title)):
                return Link(kind=past.kind, title=title, topic=topic, by_title=True, claims=(deed,))
        return None

    def _deed(self, past: PastItem, title: str) -> PlannedClaim | None:
        done = Evidence(kind="history", id=past.review_id, item_id=past.profile.id, quote=past.deed)
        if not (past.kind and self._policy.admits(done)):
            return None
        cited = done, Fact.of_title(title).evidence(past.profile.id)
        return PlannedClaim(about="user", text=_DEEDS[past.kind].format(title), evidence=cited)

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
    highlights: tuple[Highlight, ...], cosines: np.ndarray, ours: Highlight
) -> list[tuple[Highlight, float]]:
    least = SAME_QUALITY if ours.everyday else MAY_MATCH
    near = [
        (highlights[at], cosine)
        for at, cosine in enumerate(cosines.tolist())
        if cosine >= least and highlights[at].polarity == ours.polarity
    ]
    return sorted(near, key=lambda match: -match[1])[:MOST_TRIED]


def _likeness(one: Profile, other: Profile) -> float:
    if one.direction is None or other.direction is None:
        return 0.0
    return float(one.direction @ other.direction)


def _is_the_item(topic: str, item: Profile) -> bool:
    """No ice cream is praised for its ice cream, nor a tuner for its tuning."""
    nouns = [*words(item.tally.kind)[1:], *words(item.title)[-1:]]
    return any(stem(noun).startswith(stem(last)) for noun in nouns for last in words(topic)[-1:])

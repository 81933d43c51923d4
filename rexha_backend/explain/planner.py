"""Chooses what to tell this shopper about this item, from its reviews."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from rexha_backend.explain.lookup import Pair
from rexha_backend.explain.notes import Complaint, Note, Plan
from rexha_backend.explain.rating import GOOD, POOR, judge_fit, position, predict_rating
from rexha_backend.profiles.aspects import Point, Source, Statement
from rexha_backend.profiles.words import ATTRIBUTES, content
from rexha_backend.types import Evidence, Fit

MAX_NOTES = 3
MAX_CAVEATS = 2
SAME_MEANING = 0.8  # the cosine from which two statements are taken to repeat each other
# The share of all reviews from which a complaint is frequent: for a shopper who cares, and for anyone.
# Few complaints are worded plainly enough to be read, so the true shares are several times higher.
FREQUENT, WIDESPREAD = 0.015, 0.08

# Weights in a point's score: for what it says, and for whom.
AGREEMENT, DETAIL, DOUBT = 0.3, 0.2, 0.8
TASTE, HISTORY, LINK, INTEREST, RETRIEVED = 6.0, 2.0, 0.5, 6.0, 0.3


class Planner:
    """`admits` filters evidence. `interests` is float32 [n, dimensions], for the query's interests."""

    def __init__(self, pair: Pair, admits: Callable[[Evidence], bool], interests: np.ndarray | None) -> None:
        self._pair, self._admits, self._interests = pair, admits, interests
        self._points = pair.item.tally.points
        self._history = pair.user.tally.points if pair.user else ()
        self._own_reviews = {source.review_id for own in self._history for source in own.sources}
        self._praised = {
            at: own for at, own in enumerate(self._history) if _is_sayable(own) and self._is_liked(own)
        }
        # [item points, user points]
        self._likeness = (
            pair.item.vectors @ pair.user.vectors.T if pair.user else np.zeros((len(self._points), 0))
        )

    def plan(self) -> Plan:
        pair, item = self._pair, self._pair.item.tally
        user = pair.user.tally if pair.user else None
        predicted = predict_rating(user, item, pair.norms, pair.rating_scale)
        fit = judge_fit(predicted, item, pair.rating_scale)
        relevance = self._relevance()
        complaints = self._complaints(relevance)
        if pair.query.method == "knowrec":
            return Plan(fit=fit, predicted_rating=predicted, complaints=tuple(complaints))
        link, notes = self._choose(fit, relevance)
        if fit == "mixed" and notes:
            faults = [complaint.note for complaint in complaints] or self._choose("poor", relevance)[1]
            notes = [notes[0], faults[0]] if faults else notes
        steered = bool(notes) and (pair.taste is not None or self._interests is not None)
        notes = notes or [complaint.note for complaint in complaints]
        return Plan(
            fit=fit,
            predicted_rating=predicted,
            kind=item.kind,
            link=link,
            notes=tuple(notes),
            complaints=tuple(complaints),
            steered=steered,
        )

    def _relevance(self) -> np.ndarray:
        """[item points]: how much each has to say, and how near it is to what the shopper writes of."""
        pair, vectors = self._pair, self._pair.item.vectors
        reviews = np.array([point.reviews for point in self._points], np.float32)
        detailed = np.array([not point.is_generic for point in self._points], np.float32)
        doubtful = np.array(
            [point.reviews == 1 and not _is_plain(point) for point in self._points], np.float32
        )
        score = AGREEMENT * np.log2(1 + reviews) + DETAIL * detailed - DOUBT * doubtful
        if pair.taste is not None:
            # What all of the item's reviewers write about says less about this shopper.
            common = 0.0 if pair.item.mean is None else pair.item.mean / 2
            score += TASTE * vectors @ (pair.taste - common)
        if self._history:
            score += HISTORY * self._likeness.mean(axis=1)
        if self._interests is not None:
            score += INTEREST * (vectors @ self._interests.T).max(axis=1)
        if pair.retrieved:
            # Opinions on other items only steer. They are never cited.
            score += RETRIEVED * vectors @ np.mean([opinion.vector for opinion in pair.retrieved], axis=0)
        return score

    def _choose(self, fit: Fit, relevance: np.ndarray) -> tuple[Note | None, list[Note]]:
        usable = self._is_complaint if fit == "poor" else self._is_praise
        candidates = [at for at, point in enumerate(self._points) if usable(point)]
        links = {} if fit == "poor" else {at: self._link(at) for at in candidates}
        candidates.sort(key=lambda at: -relevance[at] - (LINK if links.get(at) else 0.0))
        vectors = self._pair.item.vectors
        chosen: dict[int, Note] = {}
        for at in candidates:
            point = self._points[at]
            repeats = any(
                _is_same_quality(point, note) or vectors[at] @ vectors[other] > SAME_MEANING
                for other, note in chosen.items()
            )
            if not repeats and (note := self._note(point, "review")):
                chosen[at] = note
            if len(chosen) == MAX_NOTES:
                break
        return links.get(next(iter(chosen), -1)), list(chosen.values())

    def _is_liked(self, point: Point) -> bool:
        """A quality such as 'thick' is praise only in the mouths of satisfied reviewers."""
        if point.rating is None:
            return point.polarity > 0
        level = position(point.rating, self._pair.rating_scale)
        return point.polarity >= 0 and level >= (0.5 if point.polarity else GOOD)

    def _is_praise(self, point: Point) -> bool:
        # To one who complained that something was too sweet, "it is sweet" is no praise.
        disliked = any(
            own.polarity < 0
            and ("not" in own.verb) == ("not" in point.verb)
            and own.predicate in {point.predicate, f"too {point.predicate}"}
            for own in self._history
        )
        return self._is_liked(point) and point.opposed < point.allied and not disliked

    def _is_complaint(self, point: Point) -> bool:
        if point.polarity or point.rating is None:
            return point.polarity < 0
        return point.reviews > 1 and position(point.rating, self._pair.rating_scale) < POOR

    def _link(self, at: int) -> Note | None:
        """The shopper's own praise of the same quality in another item."""
        point = self._points[at]
        for own_at in np.argsort(-self._likeness[at], kind="stable")[:8].tolist():
            if (own := self._praised.get(own_at)) and _is_same_quality(point, own):
                note = self._note(own, "history")
                if note and note.evidence[0].item_id not in {
                    self._pair.item.id,
                    *(s.item_id for s in point.sources),
                }:
                    return note
        return None

    def _complaints(self, relevance: np.ndarray) -> list[Complaint]:
        total = self._pair.item.tally.reviews
        found: dict[str, Complaint] = {}
        for at in np.argsort(-relevance, kind="stable"):
            point = self._points[at]
            count = point.allied if point.part and point.polarity else min(point.reviews, point.allied)
            if not self._is_complaint(point) or count < 2 or point.topic in found:
                continue
            frequent = count >= total * (FREQUENT if self._matters(at) else WIDESPREAD)
            if frequent and (note := self._note(point, "review")):
                found[point.topic] = Complaint(note=note, reviews=count, of_reviews=total)
        return list(found.values())[:MAX_CAVEATS]

    def _matters(self, at: int) -> bool:
        point = self._points[at]
        aspect = content(point.aspect)
        stated = any(aspect & content(interest) for interest in self._pair.query.interests)
        written = any(point.topic == own.topic for own in self._history)
        return (stated and self._interests is not None) or written or bool((self._likeness[at] > 0.7).any())

    def _is_own(self, source: Source) -> bool:
        """A profile names no authors until `rexha build` has brought it up to date."""
        if source.user_key is None:
            return source.review_id in self._own_reviews
        return self._pair.user is not None and source.user_key == self._pair.user.key

    def _note(self, point: Point, kind: Literal["review", "history"]) -> Note | None:
        authors = {
            Evidence(kind=kind, id=each.review_id, item_id=each.item_id, quote=each.quote): each.user_key
            for each in point.sources
            if kind == "history" or not self._is_own(each)
        }
        evidence = tuple(filter(self._admits, authors))[:2]
        if not evidence:
            return None
        return Note(
            part=point.part,
            verb=point.verb,
            predicate=point.predicate,
            voice="you" if kind == "history" else "many" if len(evidence) > 1 else "one",
            polarity=-1 if self._is_complaint(point) else 1,
            evidence=evidence,
            author=authors[evidence[0]],
        )


def _is_sayable(own: Point) -> bool:
    """Whether it fits in 'you have described a product as ...'."""
    short = own.predicate.count(" ") < 4
    return short and (own.verb == "is" and " " not in own.predicate if own.part else "not" not in own.verb)


def _is_plain(point: Point) -> bool:
    """Clear praise or blame. One reviewer's "it is heavy" or "the paddle is good" may have been misread."""
    if point.part and point.aspect.split()[-1] in ATTRIBUTES:
        return True
    return point.polarity != 0 and not (point.is_generic and point.part)


def _is_same_quality(point: Statement, other: Statement) -> bool:
    """To one who praised a warm tone, a bright tone is no match, though a great one is."""
    if (point.theme or point.is_generic or other.is_generic) and point.topic == other.topic:
        return True
    alike = content(point.predicate) - {"too"} == content(other.predicate) - {"too"}
    return alike and not point.is_generic and ("not" in point.verb) == ("not" in other.verb)

"""What the English writer and checker are given of an item, and what other languages add to their work."""

import numpy as np

from rexha_backend.highlights.highlight import Highlight
from rexha_backend.highlights.multilingual.choice import is_ours
from rexha_backend.highlights.multilingual.points import AGREES, DISPUTES, Opinions, stands
from rexha_backend.highlights.voices import ReadReview, Voice
from rexha_backend.highlights.work import Item
from rexha_backend.languages import ENGLISH


def english_part(item: Item) -> Item:
    """It keeps every review, since the rules for a well-reviewed item count them all."""
    members = {id_: marks for id_, marks in item.workings.members.items() if not is_ours(id_)}
    return item._replace(
        reviews=[_english_opinions(review) for review in item.reviews],
        workings=item.workings.model_copy(update={"members": members}),
        previous=[each for each in item.previous if not is_ours(each.id)],
    )


def _english_opinions(review: ReadReview) -> ReadReview:
    reading = review.reading
    rows = [at for at, opinion in enumerate(reading.opinions) if opinion.language == ENGLISH]
    if len(rows) == len(reading.opinions):
        return review
    opinions, vectors = tuple(reading.opinions[at] for at in rows), reading.matrix()[rows].astype(np.float16)
    return review._replace(reading=reading._replace(opinions=opinions, vectors=vectors.tobytes()))


def joined(highlight: Highlight, meaning: np.ndarray, others: Opinions) -> Highlight | None:
    """With the authors in `others` who agree, or None if too many dispute it.

    The checker has not read them, so they are never cited, and a text's number leaves them out.
    """
    counted = {source.user_key or source.review_id for source in highlight.sources}

    def new(polarity: int, least: float) -> list[Voice]:
        near = others.near(meaning, ENGLISH, polarity, least)
        return [voice for voice in near if (voice.review.user_key or voice.review.id) not in counted]

    agreeing = [voice.source(typical=False, sure=False) for voice in new(highlight.polarity, AGREES)]
    if highlight.named:  # an opinion that is only near a name need not praise it
        agreeing = []
    disputing = len(new(-highlight.polarity, DISPUTES))
    update = {"sources": (*highlight.sources, *agreeing), "disputed_by": highlight.disputed_by + disputing}
    together = highlight.model_copy(update=update)
    return together if not disputing or stands(together) else None

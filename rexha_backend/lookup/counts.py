"""A tally's numbers of reviews and ratings, without the reviews that are blocked or gone."""

from rexha_backend.highlights import voices
from rexha_backend.highlights.highlight import Tally
from rexha_backend.reading.opinions import UNREAD, Opinion
from rexha_backend.store import Connection
from rexha_backend.store.lookups import counted_reviews
from rexha_backend.types import Subject


def recounted(conn: Connection, kind: Subject, owner: int, tally: Tally) -> Tally:
    """For a profile that has yet to be built again."""
    reviews = []
    for row in counted_reviews(conn, kind, owner):
        reading = UNREAD._replace(opinions=tuple(Opinion(*fields) for fields in row.opinions or ()))
        reviews.append(
            voices.ReadReview(row.key, row.id, "", row.user_key, row.rating, row.time, row.digest, reading)
        )
    counts = voices.tally(reviews, ())
    return tally.model_copy(
        update={"reviews": counts.reviews, "wordless": counts.wordless, "ratings": counts.ratings}
    )

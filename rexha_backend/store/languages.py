"""The languages that a build chose for this workspace, and the texts that it chooses from."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from rexha_backend.languages import ENGLISH
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.schema import reviews

META, LOOKED_AT = "languages", "languages_texts"
_WRITTEN = reviews.c.text != ""


class Languages(NamedTuple):
    multilingual: bool = False
    main: str = ENGLISH


def load_languages(conn: Connection) -> Languages:
    return Languages(**get_meta(conn, META, {}))


def put_languages(conn: Connection, languages: Languages) -> None:
    set_meta(conn, META, languages._asdict())
    set_meta(conn, LOOKED_AT, _count_texts(conn))


def have_texts_doubled(conn: Connection) -> bool:
    """Since the languages were chosen."""
    return bool(_count_texts(conn) > 2 * get_meta(conn, LOOKED_AT, 0))


def _count_texts(conn: Connection) -> int:
    return conn.scalar(select(func.count()).where(_WRITTEN)) or 0


def sample_texts(conn: Connection, size: int) -> list[str]:
    """A repeatable sample of the written reviews."""
    query = select(reviews.c.text).where(_WRITTEN).order_by(reviews.c.digest, reviews.c.key)
    return list(conn.scalars(query.limit(size)))

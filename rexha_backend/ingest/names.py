"""The words of a column's name, by which names that no table lists can still be understood."""

import re
import unicodedata
from functools import lru_cache

from rexha_backend.ingest.synonyms import RECBOLE_TYPE

REMARK = re.compile(r"\([^()]*\)|^[a-z]{1,4}:(?=\w)")  # or a namespace, as in im:rating
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(word for entry in words.split() for word in words_of(entry))


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """'votedUp', 'Voted up (Y/N)' and 'VOTED_UP' all give ('voted', 'up'). Accents are dropped."""
    plain = CAMEL.sub(" ", REMARK.sub(" ", RECBOLE_TYPE.sub("", name[:200])))
    letters = (c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W\d_]+", "".join(letters).lower()))

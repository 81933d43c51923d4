"""Facts from a catalogue's columns, leaving out what is private, short-lived or meaningless to a shopper."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from rexha_backend.ingest.records import python_literal
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.synonyms import RECBOLE_TYPE, simplify
from rexha_backend.ingest.text import MISSING, to_title

MAX_DEPTH = 4
MAX_FACT = 2000  # characters in a relation or value

PRIVATE_OR_IDLE_WORDS = """
    id ids key sku asin uuid guid handle slug barcode gtin ean upc isbn index unnamed split position parent
    url urls link links href src image images img photo photos picture pictures thumbnail video videos
    price prices cost costs margin profit wholesale discount sale sales sold tax taxable revenue commission
    pricing msrp rrp srp cogs markup markups margins profits
    supplier internal private secret password token note notes memo remark remarks comment comments meta
    metafields seo admin
    stock inventory qty quantity warehouse availability available backorders fulfillment shipping
    rating ratings stars score review reviews votes rank popularity views
    status state published visibility featured created updated modified timestamp hours
    email mail phone telephone fax contact ip address latitude longitude lat lon lng postal zip
    also related relative similar together upsells tech1 tech2 option1 option2 option3
"""
NOT_FACTS = frozenset(PRIVATE_OR_IDLE_WORDS.split())
NOT_FACT_COLUMNS = frozenset(
    {"isopen", "fit", "date", "giftcard", "variantgrams", "variantweightunit", "markup"}
)
CONTAINERS = frozenset({"attributes", "details", "misc", "specs", "specifications", "properties", "facts"})
LISTS = frozenset({"categories", "category", "genres", "genre", "tags", "keywords", "cast", "actors"})
WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{2})(?=[A-Z][a-z]{2})")  # but not in WiFi
LINK = re.compile(r"https?://|www\.")


@lru_cache(maxsize=4096)
def relation_name(column: str) -> str:
    """'GoodForKids' and 'good_for_kids' both become 'good for kids'."""
    name = RECBOLE_TYPE.sub("", unicodedata.normalize("NFKC", to_title(column[:200])))
    return " ".join(WORD_BREAK.sub(" ", name).lower().strip(" :.").split())


@lru_cache(maxsize=4096)
def is_fact(column: str) -> bool:
    words = re.findall(r"[^\W_]+", relation_name(column))
    return bool(words) and NOT_FACTS.isdisjoint(words) and simplify(column) not in NOT_FACT_COLUMNS


def facts_in(relation: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Relations and values in one cell. An empty cell gives its relation with an empty value."""
    if depth > MAX_DEPTH or (isinstance(value, str) and len(value) > 20 * MAX_FACT):
        return
    if isinstance(value, str) and value.startswith(("{", "['", '["', "u'", "'")):  # Yelp's attributes
        with suppress(BadRow):
            value = python_literal(value)
    if isinstance(value, dict):
        prefix = "" if relation in CONTAINERS else relation
        for key, entry in value.items():
            if is_fact(str(key)):
                yield from facts_in(f"{prefix} {relation_name(str(key))}".strip(), entry, depth + 1)
    elif isinstance(value, list | tuple):
        for entry in value or [None]:
            yield from facts_in(relation, entry, depth + 1)
    elif isinstance(value, str) and relation in LISTS and depth == 0:
        yield from facts_in(relation, re.split(r"\s*[|;>]\s*|,\s*", to_title(value)), depth + 1)
    else:
        text = to_title(value)
        text = {"true": "yes", "false": "no"}.get(text.lower(), text)
        unusable = text.lower() in MISSING or len(text) > MAX_FACT or LINK.search(text)
        yield relation, "" if unusable else text

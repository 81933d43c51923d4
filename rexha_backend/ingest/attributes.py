"""Facts from those of a catalogue's columns that are plainly meant for shoppers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from rexha_backend.ingest.names import vocabulary, words_of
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
# Words of a shop's own affairs, which spoil even a name such as `defect_material`.
BACK_OFFICE = vocabulary("""
    defect defects defective recall recalls recalled return returns returned refund refunds complaint
    complaints failure failures fault faults incident incidents lawsuit legal risk audit qa qc buyer buyers
    customer customers manager owner employee staff competitor competitors contract reason reasons forecast
    reorder order orders lead churn fraud clearance overstock draft
""")
# Qualities of a product, whatever part of it they are said of, as in `heel height`.
QUALITIES = vocabulary("""
    material materials fabric colour color colours colors size sizes weight height width length depth
    diameter thickness dimensions capacity volume finish pattern shape texture flavour flavor flavours
    flavors scent fragrance ingredients allergens composition wattage voltage resolution warranty
    compatibility connectivity farbe größe gewicht couleur taille poids matière colore materiale talla peso
    cor tamanho kleur maat
""")
# Words that make a yes or a no, as in `dishwasher safe`.
ADJECTIVES = vocabulary("""
    safe free resistant friendly compatible washable included adjustable foldable rechargeable reusable
    recyclable recycled biodegradable compostable vegan vegetarian organic halal kosher handmade wireless
    cordless portable insulated accessible allowed stackable reversible removable nonstick hypoallergenic
    bluetooth wifi dimmable breathable unscented decaf fairtrade
""")
# Names that are a shopper's only when no other word turns them, as one does in `risk category`.
TOPICS = vocabulary("""
    brand brands vendor manufacturer maker make model series collection range edition designer category
    categories cat subcategory department type kind style styles theme tags keywords feature features
    highlights benefits bullet bullets subhead subtitle tagline attributes details misc specs specifications
    properties facts care origin country region city neighbourhood neighborhood made gender age season
    occasion use room author authors publisher illustrator translator narrator pages format binding language
    languages year genre genres director directors cast actors starring writer composer producer studio
    artist album label runtime duration platform platforms developer players awards cuisine diet dietary
    nutrition calories protein caffeine roast grape vintage abv alcohol amenities facilities parking
    ambience atmosphere bedrooms bathrooms beds battery power memory storage processor screen display ports
    speed skin sleeve neckline closure certification certifications marke marque marca kategorie catégorie
    categoria hersteller
""")
NEUTRAL = vocabulary("""
    product item main primary sub name names list of in for is has by and number count level life time
    instructions group points release publication suitable recommended good kids pets mm cm m inch inches g
    kg oz lb lbs ml l w v mah gb min minutes
""")
FLAGS = {"1": "yes", "0": "no", "y": "yes", "n": "no"} | {
    "true": "yes",
    "false": "no",
    "yes": "yes",
    "no": "no",
}
CONTAINERS = frozenset({"attributes", "details", "misc", "specs", "specifications", "properties", "facts"})
LISTS = frozenset({"categories", "category", "genres", "genre", "tags", "keywords", "cast", "actors"})
WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{2})(?=[A-Z][a-z]{2})")  # but not in WiFi
LINK_OR_ERROR = re.compile(r"https?://|www\.|^#(?:DIV/0!|REF!|VALUE!|NUM!|NAME\?)")


@lru_cache(maxsize=4096)
def relation_name(column: str) -> str:
    """'GoodForKids' and 'good_for_kids' both become 'good for kids'."""
    name = RECBOLE_TYPE.sub("", unicodedata.normalize("NFKC", to_title(column[:200])))
    return " ".join(WORD_BREAK.sub(" ", name).lower().strip(" :.").split())


@lru_cache(maxsize=4096)
def is_idle(column: str) -> bool:
    """Whether a name is of something that no explanation needs, such as a link, a price or a stock level."""
    words = re.findall(r"[^\W_]+", relation_name(column))
    return not words or not NOT_FACTS.isdisjoint(words) or simplify(column) in NOT_FACT_COLUMNS


def _may_be_fact(name: str) -> bool:
    return not is_idle(name) and BACK_OFFICE.isdisjoint(words_of(name))


def is_fact(column: str) -> bool:
    """Whether a column is plainly meant for shoppers."""
    words = [word for word in words_of(relation_name(column)) if word not in NEUTRAL]
    if not _may_be_fact(column) or not words:
        return False
    known = all(word in TOPICS or word in QUALITIES for word in words)
    return known or words[-1] in QUALITIES or _is_adjective(words[-1])


def _is_adjective(word: str) -> bool:
    return word in ADJECTIVES or (word.endswith("proof") and word != "proof")


@lru_cache(maxsize=4096)
def _asks_yes_or_no(relation: str) -> bool:
    words = words_of(relation)
    return bool(words) and (words[0] in ("is", "has", "can") or _is_adjective(words[-1]))


def holds_flags(relation: str, cells: Iterable[object]) -> bool:
    """Whether a column's 0 and 1 are no and yes, and not a measure or a count such as `ports`."""
    values = {
        to_title(cell).lower().removesuffix(".0") for cell in cells if not isinstance(cell, list | dict)
    } - MISSING
    last = "".join(words_of(relation)[-1:])
    is_number = last in QUALITIES or last in NEUTRAL or last.endswith("s") or relation.startswith("num")
    return values <= FLAGS.keys() and bool(values - {"1"}) and not (is_number and values <= {"0", "1"})


def spell_flag(relation: str, text: str, is_flag: bool = False) -> str:
    return FLAGS.get(text.lower().removesuffix(".0"), text) if is_flag or _asks_yes_or_no(relation) else text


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
            if _may_be_fact(str(key)):
                yield from facts_in(f"{prefix} {relation_name(str(key))}".strip(), entry, depth + 1)
    elif isinstance(value, list | tuple):
        for entry in value or [None]:
            yield from facts_in(relation, entry, depth + 1)
    elif isinstance(value, str) and relation in LISTS and depth == 0:
        yield from facts_in(relation, re.split(r"\s*[|;>]\s*|,\s*", to_title(value)), depth + 1)
    else:
        text = spell_flag(relation, to_title(value))
        text = {"true": "yes", "false": "no"}.get(text.lower(), text)
        unusable = text.lower() in MISSING or len(text) > MAX_FACT or LINK_OR_ERROR.search(text)
        yield relation, "" if unusable else text

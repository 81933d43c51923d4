"""One review's text from any number of columns, with pros and cons under their headings."""

import re
from collections.abc import Callable

from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.names import vocabulary, words_of
from rexha_backend.ingest.rows import MAX_TEXT, BadRow, Row
from rexha_backend.ingest.text import to_text

PROS = vocabulary(
    "pros pro positive positives liked like likes loved love advantages strengths benefits upsides good "
    "best plus pluses vorteile positiv avantages positifs forts ventajas positivo vantagens pregi "
    "voordelen"
)
CONS = vocabulary(
    "cons con negative negatives disliked dislike dislikes hated hate disadvantages weaknesses drawbacks "
    "downsides bad worst minus minuses complaints improve improved improvement improvements nachteile "
    "negativ contra contras contro inconvenients negatifs faibles desventajas negativo desvantagens "
    "difetti nadelen"
)
NEGATIONS = vocabulary("not didn don didnt dont least")
# What forms write in a box that was left empty.
LEFT_EMPTY = re.compile(r"(?:no (?:negative|positive|pros|cons)s?|none|nothing|nil|n/?a|no)?[\s.!-]*", re.I)
HEADINGS = {"pros": "Pros:", "cons": "Cons:"}


def side_of(column: str) -> str:
    """The role that a column's name suggests: pros, cons, or text if it suggests both or neither."""
    words = words_of(column)
    pro, con = not PROS.isdisjoint(words), not CONS.isdisjoint(words)
    if pro == con:
        return "text"
    return "cons" if con or not NEGATIONS.isdisjoint(words) else "pros"


def sort_texts(columns: Columns) -> None:
    """Give the columns named by `--column text=` the role of pros or cons where their names say so."""
    named = columns.roles.get("text", []) if "text" in columns.chosen else []
    if [side_of(name) for name in named] == ["pros"]:
        return  # praise alone is read rightly as it stands, and a heading would change the reviews' ids
    for name in list(named):
        if (side := side_of(name)) != "text" and side not in columns.chosen:
            named.remove(name)
            columns.roles.setdefault(side, []).append(name)


def text_columns(columns: Columns) -> list[str]:
    return [name for role in ("text", *HEADINGS) for name in columns.all(role)]


def make_text_reader(columns: Columns) -> Callable[[Row], str]:
    plain = columns.all("text")
    sides = [(heading, name) for role, heading in HEADINGS.items() for name in columns.all(role)]
    if len(plain) < 2 and not sides:
        only = columns.get("text")
        return lambda row: to_text(row.get(only))

    def read(row: Row) -> str:
        # Plain text goes first, so that it stands under no heading.
        lines = list(dict.fromkeys(text for name in plain if (text := to_text(row.get(name)))))
        for heading, name in sides:
            if not LEFT_EMPTY.fullmatch(points := to_text(row.get(name))):
                lines += [heading, points]
        if len(text := "\n".join(lines)) > MAX_TEXT:
            raise BadRow(f"a text longer than the limit of {MAX_TEXT:,} characters")
        return text

    return read

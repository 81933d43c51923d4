"""Columns that no synonym matched, but whose names or values look like a role's.

Each is used if its name and its values leave no doubt. Otherwise the run stops, and names the flags.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from statistics import fmean

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.names import vocabulary, words_of
from rexha_backend.ingest.ratings import THUMB_NAMES, parse_rating
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.statuses import NO, NOT_SHOWN, YES, bare, is_set, verdict
from rexha_backend.ingest.synonyms import simplify
from rexha_backend.ingest.text import MISSING
from rexha_backend.ingest.times import looks_like_date
from rexha_backend.ingest.wording import CONS, PROS, side_of, text_columns

SAMPLED_ROWS = 2000
SAMPLED_CELLS = 200_000
MAX_CELL = 200  # characters

# Words that change nothing about what a column holds.
FILLERS = vocabulary("my your the is was of review reviews reviewer comment value given full")
COUNTS = vocabulary(
    "id ids count counts num number no nr total sum helpful helpfulness useful funny votes likes quantity "
    "qty index unnamed row rank position page version price amount size age year month day week hours "
    "nights"
)
ABOUT_OTHERS = vocabulary("reply replied replies response responded answer answered developer owner merchant")

STARS = vocabulary(
    "rating ratings rate rated score star stars grade mark bubble bubbles note nota notation bewertung "
    "sterne etoiles puntuacion calificacion valoracion estrellas estrelas avaliacao voto valutazione "
    "stelle beoordeling sterren ocena betyg оценка рейтинг 評価 评分 評分 평점"
)
LOOSE_STARS = vocabulary("rate note nota mark grade")  # also a price, a remark or a class
RATING_FILLERS = FILLERS | vocabulary("user customer guest overall out up would would_you do does number")
NOT_THIS_REVIEWS = vocabulary("average avg mean aggregate weighted")

TIMES = vocabulary(
    "at date time timestamp datetime ts dt created posted submitted written published added add reviewed "
    "when datum fecha data дата 日付 日期"
)
EDITS = vocabulary("updated update upd modified edited last")
TIME_FILLERS = FILLERS | vocabulary("on utc gmt iso unix epoch ms creation publish publication")
OTHER_TIMES = ABOUT_OTHERS | vocabulary("birth birthday dob joined since registered release released expiry")

TEXTS = vocabulary("review text body content comment comments feedback opinion testimonial")
TEXT_FILLERS = FILLERS | vocabulary("user customer guest product written original")
SIDE_FILLERS = (
    TEXT_FILLERS | TEXTS | vocabulary("what did do you i not didn t most least points things about")
)

APPROVALS = vocabulary(
    "approved approval approve validate validated valid moderation moderated published publish visible "
    "visibility shown displayed active enabled status statut estado stato"
)
REMOVALS = vocabulary("hidden hide deleted removed spam rejected banned blocked fake abusive trashed")
SUSPICIONS = REMOVALS | vocabulary("flagged reported archived private abuse fraud suspicious inappropriate")
OTHER_STATUSES = ABOUT_OTHERS | vocabulary(
    "order payment shipping delivery fulfillment stock marital verified verification loyalty member "
    "membership user customer account product item email employment employee job reading purchase year"
)
NO_STATUSES = OTHER_STATUSES | vocabulary(
    "image images photo photos video videos media url urls link by name"
)
PLAIN_APPROVALS = frozenset({"approved", "published"})

BOOKS = vocabulary("isbn publisher authors pages binding bookshelves")
UNSPACED = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{2}"
)  # about a word of Thai, Japanese or Chinese
MANY_REVIEWS_OF_ONE = 5
NUMBERED_DAY = re.compile(r"(?:[34]\d{4}|(?:19|20)\d{6})(?:[.,]\d+)?")  # a spreadsheet's, or 20240506
KNOWN_WORDS = FILLERS.union(
    *(COUNTS, ABOUT_OTHERS, STARS, THUMB_NAMES, RATING_FILLERS, NOT_THIS_REVIEWS, TIMES, EDITS, TIME_FILLERS),
    *(TEXTS, PROS, CONS, APPROVALS, SUSPICIONS, OTHER_STATUSES),
)


class Clues:
    """The first rows of a file of reviews, column by column."""

    def __init__(self, columns: Columns) -> None:
        self.columns, table = columns, columns.table
        self._cells: dict[str, list[str]] = {name: [] for name in table.columns}
        for row in table.preview(min(SAMPLED_ROWS, SAMPLED_CELLS // len(table.columns))):
            for name, cells in self._cells.items():
                cell = str(row.get(name))[:MAX_CELL].strip()
                cells.append("" if cell.lower() in MISSING or cell.startswith("0000-00-00") else cell)

    def values(self, name: str) -> list[str]:
        return list(filter(None, self._cells.get(name, ())))

    @property
    def is_library(self) -> bool:
        """Whether this is one person's list of what they have read or seen, with `My Rating` or the like."""
        own = (words for words in map(_words, self._cells) if words[:1] == ("my",))
        return any(not STARS.isdisjoint(words) or "review" in words for words in own)

    def find_rating(self) -> None:
        if not self._lacks("rating"):
            return
        stars, thumbs, doubtful = list[str](), list[str](), list[str]()
        for name, words, values in self._unused(COUNTS - {"number"} | NOT_THIS_REVIEWS | ABOUT_OTHERS):
            ratings = [rating for value in values if (rating := _rating(value))]
            if 2 * len(ratings) <= len(values):
                if words & STARS - LOOSE_STARS and max(map(len, values)) < 30:
                    doubtful.append(name)
            elif words & STARS:
                sure = words & STARS - LOOSE_STARS or all(value <= 10 for value, _ in ratings)
                (stars if sure and words <= STARS | RATING_FILLERS else doubtful).append(name)
            elif words & THUMB_NAMES:
                plain = words <= THUMB_NAMES | RATING_FILLERS and all(value <= 1 for value, _ in ratings)
                (thumbs if plain else doubtful).append(name)
            elif _look_like_ratings(values, ratings):
                doubtful.append(name)
        self._settle("rating", stars or thumbs, doubtful)

    def find_time(self) -> None:
        if not self._lacks("time"):
            return
        written, edited, doubtful = list[str](), list[str](), list[str]()
        for name, words, values in self._unused(OTHER_TIMES | {"id", "phone", "number", "isbn", "asin"}):
            plain = bool(words & (TIMES | EDITS)) and words <= TIMES | EDITS | TIME_FILLERS
            if self._is_dated(name) or (plain and _mostly(NUMBERED_DAY.fullmatch, values)):
                if plain:
                    (edited if words & EDITS else written).append(name)
                elif words & TIMES or not (values[0].isdigit() and simplify(name).endswith("id")):
                    doubtful.append(name)
            elif plain and words & TIMES - {"data"} and not set(map(bare, values)) <= YES | NO:
                doubtful.append(name)
        self._settle("time", written or edited, doubtful)

    def find_statuses(self) -> None:
        columns = self.columns
        if "status" not in columns.chosen and (known := columns.all("status")):  # `published` may be a date
            columns.roles["status"] = [name for name in known if not self._is_dated(name)]
        for name, words, values in self._unused(COUNTS, empty=True):
            cells = {bare(value) for value in values}
            verdicts = {value: verdict(value) for value in values}
            is_flag, is_dated = cells <= YES | NO, self._is_dated(name)
            meant = words - FILLERS - {"flag", "at", "on", "date", "as", "marked"}
            if words & SUSPICIONS and (is_flag or is_dated):
                role, plain, matters = "hidden", meant <= REMOVALS, any(map(is_set, values))
            elif is_dated or not values or words & NO_STATUSES:
                continue
            elif words & APPROVALS:
                role, plain = "status", meant <= APPROVALS - {"moderated", "valid"}
                matters = not all(verdicts.values())
            else:
                worded = [known for value, known in verdicts.items() if bare(value) not in YES | NOT_SHOWN]
                short = len(verdicts) <= 10 and all(len(value.split()) <= 3 for value in verdicts)
                role, plain = "status", bool(cells & PLAIN_APPROVALS) and None not in worded
                matters = short and False in worded and 2 * worded.count(None) <= len(worded)
            if role in columns.chosen:
                continue
            if plain:
                columns.roles[role] = [*columns.all(role), name]
            elif matters:
                known = columns.all(role)
                raise InvalidInput(
                    f"{columns.table.name}: {name} may say which reviews are unpublished. Add "
                    f"{columns.flag(role, ','.join([*known, name]))} if it does, and "
                    f"{columns.flag(role, ','.join(known))} if not."
                )

    def find_text(self) -> list[str]:
        """Returns the columns of pros and cons that were left out because the file has a text as well."""
        columns = self.columns
        if not columns.chosen.keys().isdisjoint(("text", "pros", "cons")):
            return []
        plain, sides = [], []
        for name, words, values in self._unused(ABOUT_OTHERS | COUNTS - {"likes"}):
            if _mostly(lambda value: value.isdigit() or _rating(value), values) or self._is_dated(name):
                continue
            if side_of(name) != "text" and words <= SIDE_FILLERS | PROS | CONS:
                sides.append(name)
            elif words & TEXTS and words <= TEXTS | TEXT_FILLERS:
                plain.append(name)
        if columns.get("text") in columns.table.examples or (columns.get("text") and not sides):
            return sides
        if len(plain) == 1:
            columns.roles["text"] = plain
        for name in sides:
            columns.roles.setdefault(side_of(name), []).append(name)
        if len(plain) > 1 or not text_columns(columns):
            examples = columns.table.examples
            others = [n for n in columns.unused() if simplify(n) != "title" and is_prose(examples.get(n, []))]
            if likeliest := plain or sorted(others, key=self._lower_case_words, reverse=True)[:3]:
                flags = " or ".join(columns.flag("text", name) for name in likeliest)
                raise columns.fault(
                    f"has no column known to hold the reviews' text. Add {flags}, or "
                    f"{columns.flag('text', '')} if there is none. Repeat the flag to read several."
                )
        return []

    def doubt_author(self) -> None:
        """A column called `author` or `name` may be about the item, as a novelist is."""
        columns = self.columns
        name = columns.get("author")
        if "author" in columns.chosen or simplify(name) not in ("author", "authorname", "name"):
            return
        by_item: dict[str, list[str]] = {}
        items, authors = (self._cells.get(column, []) for column in (columns.get("item"), name))
        for item, author in zip(items, authors, strict=False):
            by_item.setdefault(item, []).append(author)
        if any(len(set(authors)) > 1 for authors in by_item.values()):
            return
        repeated = {authors[0] for authors in by_item.values() if len(authors) > 1 and authors[0]}
        of_books = by_item and any(BOOKS.intersection(words_of(other)) for other in columns.unused())
        if len(repeated) > 1 or (of_books and "author" in words_of(name)):
            raise columns.fault(
                f"has one {name} for each item, so it may not name the reviewers. Add "
                f"{columns.flag('author', name)} if it does, and {columns.flag('user', 'NAME')} or "
                f"{columns.flag('user', '')} if not."
            )

    def crowded_names(self) -> list[str]:
        """Authors with so many different reviews of one item that each is likelier a placeholder."""
        author, item, text = (self._cells.get(self.columns.get(role)) for role in ("author", "item", "text"))
        if not author or not text:
            return []
        reviews = set(zip(author, item or [""] * len(author), text, strict=True))
        counts = Counter(review[:2] for review in reviews)
        return sorted({name for (name, _), count in counts.items() if name and count >= MANY_REVIEWS_OF_ONE})

    def _is_dated(self, name: str) -> bool:
        return _mostly(looks_like_date, self.values(name)[:50])

    def _lacks(self, role: str) -> bool:
        return role not in self.columns.chosen and not self.values(self.columns.get(role))

    def _unused(
        self, unless: frozenset[str], empty: bool = False
    ) -> Iterable[tuple[str, frozenset[str], list[str]]]:
        for name in self.columns.unused():
            words, values = frozenset(_words(name)), self.values(name)
            if (values or empty) and words.isdisjoint(unless):
                yield name, words, values

    def _settle(self, role: str, plain: list[str], doubtful: list[str]) -> None:
        columns = self.columns
        if len(plain) == 1:
            columns.roles[role] = plain
        elif names := plain or doubtful:
            flags = " or ".join(columns.flag(role, name) for name in names[:5])
            raise InvalidInput(
                f"{columns.table.name} may have the reviews' {role} in {' or '.join(names[:5])}. "
                f"Add {flags}, or {columns.flag(role, '')} if it has none."
            )

    def _lower_case_words(self, name: str) -> int:
        """Tells sentences from lists of names."""
        return sum(not word[0].isupper() for value in self.values(name) for word in value.split())


def _words(name: str) -> tuple[str, ...]:
    """Also parts two known words that were run together, as in ISVISIBLE."""
    return tuple(part for word in words_of(name) for part in _parted(word))


def _parted(word: str) -> tuple[str, ...]:
    pairs = () if word in KNOWN_WORDS else ((word[:at], word[at:]) for at in range(2, len(word) - 1))
    return next(filter(KNOWN_WORDS.issuperset, pairs), (word,))


def is_prose(values: list[object]) -> bool:
    texts = [value[:1000] for value in values if isinstance(value, str)]
    return sum(len(text.split()) + len(UNSPACED.findall(text)) for text in texts) > 3 * len(values)


def _mostly(test: Callable[[str], object], values: list[str]) -> bool:
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def _rating(cell: str) -> tuple[float, float | None] | None:
    try:
        rating = parse_rating(cell)
    except BadRow:
        return None
    return rating if rating and rating[0] <= 100 else None


def _look_like_ratings(cells: list[str], ratings: list[tuple[float, float | None]]) -> bool:
    """Cells such as `4/5` and `Recommended`, or small numbers that lean high, as counts do not."""
    if not _mostly(lambda cell: re.fullmatch(r"[-\d.,]+%?", cell), cells):
        return not _mostly(lambda cell: bare(cell) in YES | NO, cells)
    values = [value for value, _ in ratings]
    if len(set(values)) < 2 or (len(values) > 2 and all(b - a == 1 for a, b in pairwise(values))):
        return False
    best = 5 if max(values) <= 5 else 10
    return min(values) >= 1 and max(values) <= best and fmean(values) >= best / 2

"""Cells to seconds since 1970. A time without a zone is taken as UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

from dateutil import parser

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.text import MISSING

DateOrder = Literal["day-first", "month-first"]

NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")
NUMERIC_DATE = re.compile(r"(?<![\d:/.-])(\d{1,2})([/. -]) ?(\d{1,2})(?:\2|,) ?(?:\d{4}|\d{2})(?![\d:])")
MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WHOLE_DATE = re.compile(
    rf"(?:\b\d{{1,2}}(?:st|nd|rd|th)?(?: of)?[ .-]*)?{MONTH}[ .,-]*"
    r"(?:\d{1,2}(?:st|nd|rd|th)?[ ,-]+)?\d{2,4}\b"
    r"|(?<![\d.])(?:(?:19|20)\d\d([/.-])\d\d?\1\d\d?|\d\d?([/-])\d\d?\2\d\d(?:\d\d)?"
    r"|\d\d?\.\d\d?\.(?:19|20)\d\d)(?!\d)",
    re.I,
)
EPOCH = re.compile(r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?")  # 2001 to 2033
GMT_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$")  # dateutil would reverse GMT+2
ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONE_HOURS |= {"BST": 1, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11}
SPREADSHEET_EPOCH_DAYS = 25569
LAST_SECOND = 10**10  # in 2286: a larger number counts milliseconds, or something finer


class Times:
    """Reads one column. Whether 01/02/2024 is in January is settled by the column's other dates."""

    def __init__(self, name: str, column: Callable[[], Iterable[object]], order: DateOrder | None) -> None:
        self.name, self.column, self.order = name, column, order
        self.stated = order is not None
        self._from_text = lru_cache(maxsize=1 << 15)(self._parse)  # dateutil is slow

    def read(self, value: object) -> float | None:
        if isinstance(value, str):
            try:
                return (
                    _seconds(datetime.fromisoformat(value)) if value[4:5] == "-" else self._from_text(value)
                )
            except ValueError:
                return self._from_text(value)
        if value is None or value != value:
            return None
        if isinstance(value, int | float):
            return _from_number(value)
        if isinstance(value, datetime):
            return _seconds(value)
        if isinstance(value, date):
            return _seconds(datetime(value.year, value.month, value.day))
        return self._from_text(str(value))

    def _parse(self, text: str) -> float | None:
        text = text.strip()
        if text.lower() in MISSING or text.startswith("0000-00-00"):
            return None
        if NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        with suppress(ValueError):
            return _seconds(datetime.fromisoformat(text.removesuffix(" UTC")))
        with suppress(ValueError, OverflowError):
            if len(text) < 100:
                return self._parse_freely(GMT_OFFSET.sub(" ", " ".join(text.split())))
        if len(text) < 100 and (found := WHOLE_DATE.search(text)) and found.start():
            with suppress(BadRow):  # as in "Reviewed in Spain on 4 March 2024"
                if not any(map(str.isdigit, text[: found.start()])):
                    return self._parse(text[found.start() :])
        raise BadRow(f"the time {text[:40]!r} is not a date; to ignore the times, add --column time=")

    def _parse_freely(self, text: str) -> float:
        numeric = NUMERIC_DATE.search(text)
        day_first = numeric is not None and self._is_day_first(numeric)
        moment = parser.parse(text, default=datetime(4, 1, 1), dayfirst=day_first, tzinfos=_offset)
        if moment.year == 4:
            raise ValueError("no year")
        return _seconds(moment)

    def _is_day_first(self, numeric: re.Match[str]) -> bool:
        evident = _evident_order(numeric)
        if evident and self.order not in (None, evident):
            if self.stated:
                raise BadRow(f"the date {numeric[0]} is not {self.order}")
            raise InvalidInput(
                f"{self.name} mixes day-first and month-first dates, such as {numeric[0]}. Mend them, "
                "or add --dates day-first or --dates month-first to skip the others."
            )
        if self.order is None and int(numeric[1]) != int(numeric[3]):
            found = (NUMERIC_DATE.search(cell[:100]) for cell in self.column() if isinstance(cell, str))
            self.order = evident or next(filter(None, map(_evident_order, filter(None, found))), None)
            if self.order is None and numeric[2] != ".":
                raise InvalidInput(
                    f"{self.name}: the date {numeric[0]} could have its day or its month first, and no other "
                    "date settles it. Add --dates day-first or --dates month-first."
                )
            self.order = self.order or "day-first"  # nobody writes month.day.year
        return self.order == "day-first"


def looks_like_date(cell: str) -> bool:
    found = WHOLE_DATE.search(cell) if len(cell) < 70 else None
    return bool(EPOCH.fullmatch(cell) or (found and len(cell[: found.start()].split()) < 8))


def _evident_order(numeric: re.Match[str]) -> DateOrder | None:
    first, second = int(numeric[1]), int(numeric[3])
    if second <= 12 < first <= 31:
        return "day-first"
    if first <= 12 < second <= 31:
        return "month-first"
    return None


def _offset(zone: str | None, seconds: int | None) -> int:
    return ZONE_HOURS.get(zone or "", 0) * 3600 if seconds is None else seconds


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _from_number(number: float) -> float:
    if 1e8 < number < LAST_SECOND:
        return float(number)
    if 0 <= number < 100_000:  # a spreadsheet's day number; a plain counter also keeps its order this way
        return float(round((number - SPREADSHEET_EPOCH_DAYS) * 86400))
    for digits, pattern in ((8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
        if 19 * 10 ** (digits - 2) < number < 21 * 10 ** (digits - 2):
            with suppress(ValueError):
                return _seconds(datetime.strptime(str(int(number)), pattern))
    for per_second in (1, 10**3, 10**6, 10**9):
        if abs(number) < LAST_SECOND * per_second:
            return number / per_second
    raise BadRow("the time is too large a number")

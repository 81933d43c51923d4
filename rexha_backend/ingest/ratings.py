"""Cells to ratings on the workspace's one scale."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.text import MISSING

Scale = tuple[float, float]

NUMBER = r"[-+]?\d{1,9}(?:[.,]\d{1,20})?(?:e[-+]?\d{1,2})?"
RATING = re.compile(
    rf"(?:rated )?({NUMBER}) ?(?:stars?|★|\*)? ?(?:(?:/|out of|of) ?({NUMBER})|(%))?(?: stars?)?"
)
WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
THUMBS = {"true": 1, "false": 0}
SET_SCALE = "set rating_scale, as in REXHA_RATING_SCALE='[1, 10]'"


def _parse(cell: str) -> tuple[float, float | None] | None:
    """A rating, and what it is out of if the cell says so."""
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().replace("\ufe0f", "").split())
    if text in MISSING:
        return None
    if text in THUMBS:
        return THUMBS[text], 1
    if (word := text.removesuffix(" stars").removesuffix(" star")) in WORDS:
        return WORDS[word], None
    if not text.strip("★⭐☆*"):
        return len(text) - text.count("☆"), len(text) if "☆" in text else None
    if match := RATING.fullmatch(text):
        value = float(match[1].replace(",", "."))
        out_of = 100.0 if match[3] else float(match[2].replace(",", ".")) if match[2] else None
        if out_of is None or 0 <= value <= out_of > 0:
            return value, out_of
    raise BadRow(f"the rating {cell[:40]!r} is not a number such as 4, 4.5 or 4/5")


def infer_scale(ratings: list[float]) -> Scale:
    """The usual scale that these ratings come from. A few stray values do not stretch it."""
    if min(ratings) <= 0 and max(ratings) <= 1 and any(ratings):  # zeros alone fit any scale
        return (-1 if min(ratings) < 0 else 0), 1
    for best, above, share in ((100, 20, 0.5), (20, 10, 0.4), (10, 5, 0.1)):
        if sum(above < rating <= best for rating in ratings) >= share * len(ratings):
            return (1 if best == 10 else 0), best
    return 1, 5


def _show_their_scale(ratings: list[float], worst: float) -> bool:
    """An update may be small, or hold only the worst ratings, and then it could be on any scale."""
    values, many = set(ratings), len(ratings) >= 20
    thumbs = len(values) > 1 and values <= {-1, 0, 1}
    return (many and len(values) > 2) or (thumbs and (many or min(values) < worst))


class Ratings:
    """Holds the scale, which is the setting, else the store's, else that of the first ratings read."""

    def __init__(self, setting: Scale | None, stored: Scale | None) -> None:
        self.scale, self.is_set = setting or stored, setting is not None
        self.has_zeros = False
        self._from_text = lru_cache(maxsize=4096)(self._convert)

    def survey(self, name: str, cells: Iterable[object]) -> None:
        """Settle the scale from a file's first ratings, or refuse a file that is on another."""
        parsed: list[tuple[float, float | None]] = []
        for cell in cells:
            with suppress(BadRow):
                parsed += filter(None, [_parse(str(cell)[:100])])
        plain = [value for value, out_of in parsed if out_of is None]
        if self.is_set or not parsed:
            return
        if self.scale is None:
            stated = next((out_of for _, out_of in parsed if out_of), 5)
            self.scale = infer_scale(plain) if 2 * len(plain) > len(parsed) else (int(stated > 1), stated)
        elif _show_their_scale(plain, self.scale[0]) and (best := infer_scale(plain)[1]) != self.scale[1]:
            raise InvalidInput(
                f"{name} seems rated out of {best:g}, but earlier ratings are out of {self.scale[1]:g}. "
                f"Write its ratings like 1/{best:g} to have them converted, or {SET_SCALE}."
            )

    def read(self, cell: object) -> float | None:
        return None if cell is None else self._from_text(str(cell)[:100])

    def _convert(self, cell: str) -> float | None:
        if (parsed := _parse(cell)) is None:
            return None
        value, out_of = parsed
        worst, best = self.scale = self.scale or (1, 5)
        if best != 1 and cell.strip().lower() in THUMBS:
            raise BadRow(
                f"the rating {cell.strip()!r} is a thumb, but the scale is {worst:g} to {best:g}; "
                "write 1/1 or 0/1 to have it converted"
            )
        if out_of:
            value = value * best / out_of
        if not worst <= value <= best:
            if self.is_set and 0 <= value < worst and (out_of or value == 0):
                return float(worst) if out_of else None  # off the scale, 0 means "not rated"
            if self.is_set or not 0 <= value < worst:
                raise BadRow(
                    f"the rating {value:g} is outside {worst:g} to {best:g}; if it is right, {SET_SCALE}"
                )
            self.scale = (value, best)
        self.has_zeros |= value == 0
        return round(float(value), 4)

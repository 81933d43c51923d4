"""Cells to ratings on the workspace's one scale."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.names import vocabulary, words_of
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.text import MISSING

Scale = tuple[float, float]

NUMBER = r"[-+]?\d{1,9}(?:[.,]\d{1,20})?(?:e[-+]?\d{1,2})?"
RATING = re.compile(
    rf"(?:rated )?({NUMBER}) ?(?:stars?|★|\*)? ?(?:(?:/|out of|of) ?({NUMBER})|(%))?(?: stars?)?"
)
WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
UP = "true, yes, recommended, recommend, positive, up, thumbs up, thumb up, like, liked, fresh, 👍"
DOWN = "false, no, not recommended, negative, down, thumbs down, thumb down, dislike, disliked, rotten, 👎"
THUMBS = dict.fromkeys(UP.split(", "), 1) | dict.fromkeys(DOWN.split(", "), 0)
THUMB_NAMES = vocabulary("voted recommend recommends recommended recommendation thumb thumbs like liked")
SCALE_IN_NAME = re.compile(r"(?<!\d)([01]) ?(?:-|\u2013|to) ?(\d{1,3})\b|(?:out of|/) ?(\d{1,3})\b")
SET_SCALE = "add --scale WORST:BEST, or set rating_scale, as in REXHA_RATING_SCALE='[1, 10]'"
# For each usual scale: a highest rating that suggests another, and the ratings that it takes to show it.
SHORT_OF = {5: (4, 100), 10: (7, 20), 20: (15, 20), 100: (60, 1)}


def parse_rating(cell: str) -> tuple[float, float | None] | None:
    """A rating, and what it is out of if the cell says so."""
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().replace("\ufe0f", "").split())
    if text in MISSING:
        return None
    if (thumb := _thumb(text)) is not None:
        return thumb, 1
    if (word := text.removesuffix(" stars").removesuffix(" star")) in WORDS:
        return WORDS[word], None
    if not text.strip("★⭐☆*"):
        return len(text) - text.count("☆"), len(text) if "☆" in text else None
    if match := RATING.fullmatch(text):
        value = float(match[1].replace(",", "."))
        if not (match[2] or match[3]):
            return value, None
        out_of = 100.0 if match[3] else float(match[2].replace(",", "."))
        if out_of > 0 and 0 <= value <= out_of:
            return value, out_of
    raise BadRow(f"the rating {cell[:40]!r} is not a number such as 4, 4.5 or 4/5")


def _thumb(cell: str) -> int | None:
    return THUMBS.get(" ".join(cell.lower().replace("_", " ").split()))


def scale_in_name(column: str) -> Scale | None:
    """What `Score (1-10)`, `stars_out_of_4` and `liked` say of themselves."""
    if match := SCALE_IN_NAME.search(column.lower().replace("_", " ")):
        worst, best = int(match[1] or 1), int(match[2] or match[3])
        return (worst, best) if worst < best else None
    return None if THUMB_NAMES.isdisjoint(words_of(column)) else (0, 1)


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


def _agree(inferred: Scale, scale: Scale) -> bool:
    """A scale that was stated, such as 1 to 7, is inferred as the usual one above it."""
    return inferred[1] == scale[1] or (scale[1] > 1 and inferred[1] == infer_scale([scale[1]])[1])


def _doubt_scale(ratings: list[float], scale: Scale) -> str:
    """Why the first ratings of a workspace may not be on the scale inferred from them, with what to add."""
    low, high, best = min(ratings), max(ratings), scale[1]
    if best == 1 or set(ratings) <= {0, 1}:
        return ""
    top, enough = SHORT_OF[int(best)]
    fewest_distinct = 2 if best == 5 else 1
    is_short = high <= top and len(ratings) >= enough and len(set(ratings)) >= fewest_distinct
    if is_short or high <= 1 or sum(rating < 0 for rating in ratings) >= max(2, len(ratings) / 10):
        guess: Scale = (min(low, 1), high)
        if low >= 0 and high <= 1:
            guess = (0, 1)
        elif low >= 0 and 20 < high <= 50:
            guess = (10 if low >= 10 else 0, 50)
        return (
            f"has ratings from {low:g} to {high:g}, which may not be out of {best:g}. Add their worst and "
            f"best, as in {_flag(guess)} or {_flag(scale)}."
        )
    if not scale[0] and ratings.count(0) > sum(0 < rating <= best / 4 for rating in ratings):
        return _doubt_zero(best)
    return ""


def _flag(scale: Scale) -> str:
    return f"--scale{'=' if scale[0] < 0 else ' '}{scale[0]:g}:{scale[1]:g}"  # a lone -1:1 would be an option


def _doubt_zero(best: float) -> str:
    return (
        f"has ratings of 0. Add --scale 1:{best:g} if that means unrated, "
        f"or --scale 0:{best:g} if it is the worst rating."
    )


class Ratings:
    """Holds the scale, which is the setting, else the store's, else that of the first ratings read.

    `stated` is the scale of the files in hand, from which they are converted. With `asks`, a scale in doubt
    is refused.
    """

    def __init__(
        self, setting: Scale | None, stored: Scale | None, stated: Scale | None = None, asks: bool = False
    ) -> None:
        self.scale, self.is_set = setting or stored, setting is not None
        self.has_zeros = self.dropped_zeros = False
        self._stated = self._file_scale = stated
        self._asks, self._file = asks, ""
        self._from_text = lru_cache(maxsize=4096)(self._convert)

    def survey(
        self, name: str, cells: Iterable[object], implied: Scale | None = None, has_text: bool = True
    ) -> None:
        """Settle the scale from a file's first ratings, or refuse a file that is on another.

        `implied` is the scale that the column's name suggests, which counts only if the ratings fit it.
        """
        self._file, self._file_scale = name, self._stated
        self._from_text.cache_clear()
        parsed: list[tuple[float, float | None]] = []
        for cell in cells:
            with suppress(BadRow):
                parsed += filter(None, [parse_rating(str(cell)[:100])])
        plain = [value for value, out_of in parsed if out_of is None]
        if self._stated and parsed:
            self.scale = self.scale or self._stated
            return
        if self.is_set or not parsed:
            return
        if implied and plain and min(plain) >= 0 and max(plain) <= implied[1]:
            self._follow_name(implied, plain)
        elif self.scale is None and 2 * len(plain) <= len(parsed):
            stated = next((out_of for _, out_of in parsed if out_of), 5)
            self.scale = (int(stated > 1), stated)
        elif self.scale is None:
            self._ask(self._doubt_ones(plain, 5 if has_text else 3))
            self.scale = infer_scale(plain)
            self._ask(_doubt_scale(plain, self.scale))
        elif _show_their_scale(plain, self.scale[0]) and not _agree(seen := infer_scale(plain), self.scale):
            raise self._another_scale(seen)
        elif not has_text and self.scale[1] > 1:
            self._ask(self._doubt_ones(plain, 5))

    def read(self, cell: object) -> float | None:
        return None if cell is None else self._from_text(str(cell)[:100])

    def _follow_name(self, implied: Scale, ratings: list[float]) -> None:
        inferred = infer_scale(ratings)
        self.scale = self.scale or (inferred if inferred[1] == implied[1] and all(ratings) else implied)
        if self.scale[1] != implied[1]:
            raise self._another_scale(implied)
        if not all(ratings):
            self.scale = (min(self.scale[0], implied[0]), self.scale[1])
            self._file_scale = implied

    def _another_scale(self, seen: Scale) -> InvalidInput:
        earlier = self.scale[1] if self.scale else 5
        return InvalidInput(
            f"{self._file} seems rated out of {seen[1]:g}, but earlier ratings are out of {earlier:g}. "
            f"Add {_flag(seen)} to have it converted, or the scale that it is on."
        )

    def _doubt_ones(self, ratings: list[float], enough: int) -> str:
        if len(ratings) < enough or set(ratings) != {1}:
            return ""
        return (
            "has only ratings of 1. Add --scale 0:1 if they are likes, --column rating= if they are "
            f"purchases or views, or {_flag(self.scale or (1, 5))} if they are the worst rating."
        )

    def _ask(self, doubt: str) -> None:
        if doubt and self._asks:
            raise InvalidInput(f"{self._file} {doubt}")

    def _convert(self, cell: str) -> float | None:
        if (parsed := parse_rating(cell)) is None:
            return None
        value, out_of = parsed
        worst, best = self.scale = self.scale or self._file_scale or (1, 5)
        is_thumb = _thumb(cell) is not None
        if self._file_scale and (not out_of or (is_thumb and self._file_scale[1] == 1)):
            return _rescale(value, (0, 1) if is_thumb else self._file_scale, self.scale)
        if best != 1 and is_thumb:
            raise BadRow(
                f"the rating {cell.strip()!r} is a thumb, but the scale is {worst:g} to {best:g}; "
                "add --scale 0:1, or write 1/1 or 0/1, to have it converted"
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
            if value == 0 and not out_of:
                self._ask(_doubt_zero(best))
                # A form sends 0 for no stars, and one write must not move the whole catalogue's scale.
                self.dropped_zeros = True
                return None
            self.scale = (value, best)
        self.has_zeros |= value == 0
        return round(float(value), 4)


def _rescale(value: float, old: Scale, new: Scale) -> float | None:
    """In proportion, as 8/10 is 4/5, unless a scale runs below zero."""
    if not old[0] <= value <= old[1]:
        if value == 0:
            return None
        raise BadRow(f"the rating {value:g} is outside {old[0]:g} to {old[1]:g}")
    if min(old[0], new[0]) < 0:
        return round(new[0] + (value - old[0]) * (new[1] - new[0]) / (old[1] - old[0]), 4)
    return round(float(max(value * new[1] / old[1], new[0])), 4)
